"""Runs clang-tidy on C++ files of a finished build, in parallel.

    python3 scripts/tidy.py FILE ...

A file is skipped if it has passed before with the same flags, checks and text, that of its includes too.
Headers are checked through the sources that include them.
"""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
STAMPS = BUILD / "tidy"
CLANG_TIDY = "clang-tidy-22"


@dataclass(frozen=True)
class Job:
    source: Path
    stamp: Path


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=BUILD, capture_output=True, text=True, check=True).stdout


@cache
def digest(path: str) -> str:
    return hashlib.sha256((BUILD / path).read_bytes()).hexdigest()


def includes_by_object() -> dict[str, list[str]]:
    """What the compiler read for each object file, its source included."""
    entries = (entry.splitlines() for entry in output_of("ninja", "-t", "deps").strip().split("\n\n"))
    return {heading.split(":")[0]: [line.strip() for line in lines] for heading, *lines in entries}


def jobs_for(sources: set[Path]) -> list[Job]:
    settings = [output_of(CLANG_TIDY, "--version"), digest(str(ROOT / ".clang-tidy"))]
    includes = includes_by_object()
    jobs = []
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source in sources:
            words = entry["command"].split()
            inputs = map(digest, includes[words[words.index("-o") + 1]])
            key = hashlib.sha256("\n".join([*settings, entry["command"], *inputs]).encode()).hexdigest()
            jobs.append(Job(source, STAMPS / key))
    return jobs


def passes(job: Job) -> bool:
    done = subprocess.run([CLANG_TIDY, "--quiet", "-p", BUILD, job.source], capture_output=True, text=True, check=False)
    if done.returncode == 0:
        job.stamp.touch()
    else:
        print(done.stdout or done.stderr, end="", flush=True)
    return done.returncode == 0


def main() -> int:
    STAMPS.mkdir(exist_ok=True)
    jobs = jobs_for({Path(name).resolve() for name in sys.argv[1:]})
    due = [job for job in jobs if not job.stamp.exists()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failed = list(pool.map(passes, due)).count(False)
    print(f"clang-tidy: {len(due)} files checked, {failed} failed, {len(jobs) - len(due)} unchanged")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())

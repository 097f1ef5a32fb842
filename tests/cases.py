"""Reads the `.cases` files of tests/programs. The format is described in docs/testing.md."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

RUN_SECTIONS = ("output", "error", "stderr")
COMMAND_SECTIONS = ("type", "fmt", "render", "expand", "lex", "parse", "core")
_SETUP_SECTIONS = ("options", "stdin", "devices")

_CASE = re.compile(r"^=== (.*)\n", re.MULTILINE)
_SECTION = re.compile(r"^--- ([a-z]+(?: \S+)?) *(?:\n|\Z)", re.MULTILINE)


@dataclass(frozen=True)
class Case:
    place: str
    name: str
    source: str
    sections: dict[str, str]
    files: dict[str, str]

    @property
    def options(self) -> list[str]:
        return shlex.split(self.sections.get("options", ""))

    def suits(self, device: str) -> bool:
        return "devices" not in self.sections or device in self.sections["devices"].split()

    @property
    def runs(self) -> bool:
        return any(name in self.sections for name in RUN_SECTIONS)

    @property
    def names_its_device(self) -> bool:
        return any(word.startswith("--device") for word in self.options)


def read_cases(path: Path) -> list[Case]:
    """Text before the first case is a comment."""
    comment, *parts = _CASE.split(path.read_text(encoding="utf-8"))
    line = 1 + comment.count("\n")
    cases = []
    for title, body in zip(parts[::2], parts[1::2], strict=True):
        cases.append(_parse_case(f"{path}:{line}", f"{path.stem}: {title.strip()}", body))
        line += 1 + body.count("\n")
    return cases


def _parse_case(place: str, name: str, body: str) -> Case:
    source, *parts = _SECTION.split(body)
    sections: dict[str, str] = {}
    files: dict[str, str] = {}
    for heading, text in zip(parts[::2], parts[1::2], strict=True):
        if heading.startswith("file "):
            files[heading.removeprefix("file ")] = _as_lines(text)
        elif heading in sections or heading not in (*RUN_SECTIONS, *COMMAND_SECTIONS, *_SETUP_SECTIONS):
            raise ValueError(f"{place}: unknown or repeated section `{heading}`")
        else:
            sections[heading] = _as_lines(text) if heading == "stdin" else text.rstrip("\n")
    if not sections.keys() - _SETUP_SECTIONS:
        raise ValueError(f"{place}: the case expects nothing")
    return Case(place, name, source.rstrip("\n"), sections, files)


def _as_lines(text: str) -> str:
    lines = text.rstrip("\n")
    return lines and lines + "\n"

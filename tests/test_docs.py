"""Runs the examples in the pages on the language, and checks that the references leave nothing out.

An example is a fenced `xtl` block whose `#>` comments are its output, or `source` → `output` within a line.
A last line of output of the form `error[code]` stands for that error.
"""

import re
import subprocess
import sys
from collections.abc import Iterator

import pytest

from harness import ROOT, Xetal

DOCS = ROOT / "docs"
LIBRARIES = sorted(path for path in (ROOT / "stdlib").iterdir() if path.suffix in (".xtl", ".xtlm"))

_BLOCK = re.compile(r"^```xtl\n(.*?)^```", re.MULTILINE | re.DOTALL)
_INLINE = re.compile(r"`([^`\n]+)` → `([^`\n]+)`")


def examples(page: str) -> Iterator[object]:
    text = (DOCS / page).read_text(encoding="utf-8")
    for found in [*_BLOCK.finditer(text), *_INLINE.finditer(text)]:
        output = re.findall(r"#> (.*)", found[1]) if found.re is _BLOCK else [found[2]]
        line = 1 + text.count("\n", 0, found.start())
        yield pytest.param(found[1], output, id=f"{page}:{line}")


@pytest.mark.parametrize(
    ("source", "output"),
    [each for page in ("language", "builtins", "libraries", "differences") for each in examples(f"{page}.md")],
)
def test_example(xetal: Xetal, source: str, output: list[str]) -> None:
    got = xetal("eval", "-e", source)
    assert got.output.splitlines() + ([f"error[{got.code}]"] if got.status else []) == output, got.stderr


def test_every_builtin_is_in_the_reference_with_its_type() -> None:
    table = (ROOT / "lang" / "builtins" / "builtins.def").read_text(encoding="utf-8")
    rows = re.findall(r'^XETAL_BUILTIN\(\w+, "(.+?)", .*"(.+)"\)$', table, re.MULTILINE)
    page = (DOCS / "builtins.md").read_text(encoding="utf-8")
    documented = {
        name.replace("\\|", "|"): signature
        for names, signature in re.findall(r"^\| (`.+?`) \| `(.+?)` \|", page, re.MULTILINE)
        for name in re.findall(r"`(.+?)`", names)
    }
    assert rows
    assert documented == {name.replace("\\\\", "\\"): signature for name, signature in rows}


@pytest.mark.parametrize("library", [path.name for path in LIBRARIES])
def test_every_export_is_in_the_reference(xetal: Xetal, library: str) -> None:
    page = (DOCS / "libraries.md").read_text(encoding="utf-8")
    exports = [line.split()[0][2:] for line in xetal("type", ROOT / "stdlib" / library).lines]
    assert exports
    assert [name for name in exports if f"`{name}`" not in page] == []


def test_the_table_of_spellings_is_what_emit_writes() -> None:
    assert subprocess.run([sys.executable, ROOT / "scripts" / "spellings.py", "--check"], check=False).returncode == 0

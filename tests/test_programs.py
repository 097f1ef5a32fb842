"""Runs every case of tests/programs."""

import re

import pytest

from cases import COMMAND_SECTIONS, Case, read_cases
from conftest import FULL_DEVICES
from harness import ROOT, Outcome, Xetal

CASES = [case for path in sorted((ROOT / "tests" / "programs").glob("*.cases")) for case in read_cases(path)]
LONGEST_ARGUMENT = 100_000  # Linux allows 128 KiB

RUNS = [
    pytest.param(case, device, id=f"{case.name} on {device}")
    for case in CASES
    if case.runs
    for device in (["eval"] if case.names_its_device else FULL_DEVICES)
    if case.suits(device)
]
COMMANDS = [
    pytest.param(case, command, id=f"{case.name} by {command}")
    for case in CASES
    for command in COMMAND_SECTIONS
    if command in case.sections
]


def call(xetal: Xetal, case: Case, *words: str) -> Outcome:
    for name, text in case.files.items():
        xetal.write(name, text)
    fits = len(case.source.encode()) <= LONGEST_ARGUMENT
    source = ["-e", case.source] if fits else [xetal.write("case.xtl", case.source).name]
    return xetal(*words, *source, *case.options, stdin=case.sections.get("stdin", ""))


@pytest.mark.parametrize(("case", "device"), RUNS)
def test_run(xetal: Xetal, case: Case, device: str) -> None:
    got = call(xetal, case, "eval", *([] if case.names_its_device else [f"--device={device}"]))
    context = f"{case.place}\n{got.stderr}"
    if "error" in case.sections:
        code, _, words = case.sections["error"].partition(":")
        assert (got.code, got.status) == (code.strip(), 1), context
        assert words.strip() in got.stderr, context
    else:
        fails = "error[" in case.sections.get("stderr", "")
        assert got.status == int(fails), context
    assert got.output.rstrip("\n") == case.sections.get("output", ""), context
    if "stderr" in case.sections:
        assert got.stderr.rstrip("\n") == case.sections["stderr"], case.place


@pytest.mark.parametrize(("case", "command"), COMMANDS)
def test_command(xetal: Xetal, case: Case, command: str) -> None:
    got = call(xetal, case, command)
    assert got.status == 0, f"{case.place}\n{got.stderr}"
    assert got.output.rstrip("\n") == case.sections[command], case.place


def test_every_builtin_is_in_some_case() -> None:
    table = (ROOT / "lang" / "builtins" / "builtins.def").read_text(encoding="utf-8")
    names = [name.replace("\\\\", "\\") for name in re.findall(r'^XETAL_BUILTIN\(\w+, "(.+?)",', table, re.MULTILINE)]
    text = "\n".join(part for case in CASES for part in (case.source, *case.files.values()))
    assert names
    assert [name for name in names if name not in text] == []

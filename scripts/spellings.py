"""Rewrites the table of spellings in docs/backends.md from what `xetal emit` writes today.

python3 scripts/spellings.py [--check]
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "backends.md"
HEADING = "| Target | `n m_od 2` | Instructions in the kernel |\n|---|---|---|\n"
PROGRAM = ["-e", "n m_od 2", "--bind=n=-3,-2,-1,0,1,2,3,4"]


@dataclass(frozen=True)
class Spelling:
    options: str
    mod: str
    """Finds the line that takes the remainder."""
    instruction: str
    """Finds each instruction, or each statement of a source language."""


C_STATEMENT = r"^  +(const |if |buffer\d+\[)"
LLVM_INSTRUCTION = r"^  [%a-z]"
MACHINE_INSTRUCTION = r"^\t(?!s_code_end|s_nop)[a-z@]"
SPELLINGS = [
    Spelling("xir", r"map mod", r"^%"),
    Spelling("kir --arch x86-64-v3", r"bit_and", r"^ +(%|store)"),
    Spelling("llvm --arch x86-64-v3", r"= and <", LLVM_INSTRUCTION),
    Spelling("asm --arch x86-64-v2", r"andp", MACHINE_INSTRUCTION),
    Spelling("asm --arch x86-64-v3", r"andp", MACHINE_INSTRUCTION),
    Spelling("asm --arch x86-64-v4", r"andp", MACHINE_INSTRUCTION),
    Spelling("asm --arch arm64", r"\band\b", MACHINE_INSTRUCTION),
    Spelling("opencl", r"& 1L", C_STATEMENT),
    Spelling("cuda", r"& 1LL", C_STATEMENT),
    Spelling("metal", r"& 1L", C_STATEMENT),
    Spelling("mojo", r"& Int64", r"^    (var v|buffer\d+\[)"),
    Spelling("spirv", r"OpBitwiseAnd", r"\bOp(?!Function|Label)(?=(?s:.*)OpFunctionEnd)(?!(?s:.*)OpFunction )"),
    Spelling("ptx --arch sm_90", r"and\.b64", MACHINE_INSTRUCTION),
    Spelling("amdgcn --arch gfx942", r"v_and_b32\w* v\d+, 1,", MACHINE_INSTRUCTION),
    Spelling("air --arch apple-m1", r"= and i64", LLVM_INSTRUCTION),
]


def row(spelling: Spelling) -> str:
    command = [str(ROOT / "build" / "bin" / "xetal"), "emit", *PROGRAM, "--target", *spelling.options.split()]
    code = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    line = next(line for line in code.splitlines() if re.search(spelling.mod, line))
    count = len(re.findall(spelling.instruction, code, re.MULTILINE))
    return f"| `{spelling.options}` | `{' '.join(line.split())}` | {count} |\n"


def main() -> int:
    page = PAGE.read_text()
    before, _, rest = page.partition(HEADING)
    fresh = before + HEADING + "".join(map(row, SPELLINGS)) + re.sub(r"\A(\|.*\n)*", "", rest)
    if "--check" in sys.argv:
        return int(fresh != page)
    PAGE.write_text(fresh)
    return 0


if __name__ == "__main__":
    sys.exit(main())

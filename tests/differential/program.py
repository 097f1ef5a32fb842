"""Programs as trees of typed expressions, which can be printed, joined and cut down."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum

Shape = tuple[int, ...]

RAGGED: Shape = (-1,)
"""The shape of a vector whose length depends on data."""

_HOLE = re.compile(r"\$(\d+)")
_ATOM = re.compile(r"[a-z0-9]+|( ?-?\d[-\d.e]*+)+")
_ENDS_EXPRESSION = re.compile(r"$|[;,)]| [}?]")


class Kind(Enum):
    BOOL = "Bool"
    INT = "Int"
    FLOAT = "Float"
    OTHER = "text or a tuple"


@dataclass(frozen=True)
class Node:
    """An expression. `$0`, `$1` and so on in its template stand for its children."""

    template: str
    children: tuple["Node", ...] = ()
    kind: Kind = Kind.OTHER
    shape: Shape = ()

    def __str__(self) -> str:
        def fill(hole: re.Match[str]) -> str:
            text = str(self.children[int(hole[1])])
            is_bare = _ATOM.fullmatch(text) or _ENDS_EXPRESSION.match(self.template, hole.end())
            return text if is_bare else f"({text})"

        return _HOLE.sub(fill, self.template)

    def descendants(self) -> Iterator["Node"]:
        for child in self.children:
            yield child
            yield from child.descendants()


def form(template: str, *children: Node) -> Node:
    """An expression whose type is yet to be recorded."""
    return Node(template, children)


def strand(items: Sequence[object]) -> str:
    return " ".join(map(str, items))


@dataclass(frozen=True)
class Statement:
    """Binds `target`, or prints when that is empty."""

    target: str
    value: Node

    def __str__(self) -> str:
        return f"{self.target} := {self.value}" if self.target else str(self.value)

    @property
    def defines_function(self) -> bool:
        return self.target.startswith("u:")


@dataclass(frozen=True)
class Program:
    statements: tuple[Statement, ...]

    def __str__(self) -> str:
        return "".join(f"{statement}\n" for statement in self.statements)

    def in_trap(self) -> "Program":
        """The same work, but an error is printed and does not end the run."""
        functions = [statement for statement in self.statements if statement.defines_function]
        rest = [statement for statement in self.statements if not statement.defines_function]
        steps = "; ".join(f"{s.target} := ${i}" if s.target else f"p_rint! ${i}" for i, s in enumerate(rest))
        trap = form(reporting_trap(f'{steps}; "done"'), *(statement.value for statement in rest))
        return Program((*functions, Statement("", trap)))


def reporting_trap(body: str) -> str:
    """Gives the body's text, or else the code, message and place of its error."""
    report = '([]E_CODE e) c_at " " c_at ([]E_MESSAGE e) c_at " " c_at []E_WHERE e'
    return f"'{{ @ -> {body} }} []T_RAP '{{ e -> []R_ECOVER {report} }}"


def join(programs: Sequence[Program]) -> Program:
    """Programs made from different seeds share no names."""
    return Program(tuple(statement for program in programs for statement in program.statements))

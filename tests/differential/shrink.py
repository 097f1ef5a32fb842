"""Cuts a program down while it keeps a property. A candidate need not be valid: the property rejects it."""

import math
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

from differential.program import RAGGED, Kind, Node, Program, Statement, strand

_LONG_NUMBER = re.compile(r"(?<![\w.$])\d{2,4}(?![\w.])")


def shrink(program: Program, holds: Callable[[Program], bool], seconds: float) -> Program:
    deadline = time.monotonic() + seconds
    rejected: set[str] = set()
    while True:
        size = len(str(program))
        for candidate in _smaller_programs(program):
            text = str(candidate)
            if time.monotonic() > deadline:
                return program
            if len(text) >= size or text in rejected:
                continue
            if holds(candidate):
                program = candidate
                break
            rejected.add(text)
        else:
            return program


def _smaller_programs(program: Program) -> Iterator[Program]:
    """The boldest cuts come first."""
    statements = program.statements

    def spliced(start: int, end: int, *new: Statement) -> Program:
        return Program((*statements[:start], *new, *statements[end:]))

    length = len(statements) - 1
    while length > 0:
        for end in range(len(statements), length - 1, -length):
            yield spliced(end - length, end)
        length //= 2
    for index, statement in enumerate(statements):
        for part in (statement.value, *statement.value.descendants()):
            yield spliced(index, len(statements), Statement("", part))
    for index, statement in enumerate(statements):
        for value in _smaller_nodes(statement.value):
            yield spliced(index, index + 1, Statement(statement.target, value))
    for number in sorted(set(_LONG_NUMBER.findall(str(program))), key=int, reverse=True):
        for smaller in ("2", "3", "9", "17", "65"):
            yield Program(tuple(Statement(s.target, _renumbered(s.value, number, smaller)) for s in statements))


def _smaller_nodes(node: Node) -> Iterator[Node]:
    if node.kind != Kind.OTHER:
        yield from (part for part in node.descendants() if (part.kind, part.shape) == (node.kind, node.shape))
        if node.shape != RAGGED:
            yield from (Node(text, (), node.kind, node.shape) for text in _plain_data(node))
    for index, child in enumerate(node.children):
        for smaller in _smaller_nodes(child):
            yield replace(node, children=(*node.children[:index], smaller, *node.children[index + 1 :]))


def _plain_data(node: Node) -> Iterator[str]:
    reshape = f"{strand(node.shape)} r_eshape " if node.shape else ""
    yield reshape + {Kind.BOOL: "1 = 1", Kind.INT: "1", Kind.FLOAT: "1.0"}[node.kind]
    if node.shape:
        convert = {Kind.BOOL: "1 < ", Kind.INT: "", Kind.FLOAT: "f_loat "}[node.kind]
        yield f"{reshape if len(node.shape) > 1 else ''}{convert}r_ange {math.prod(node.shape)}"


def _renumbered(node: Node, old: str, new: str) -> Node:
    return Node(
        _LONG_NUMBER.sub(lambda found: new if found[0] == old else found[0], node.template),
        tuple(_renumbered(child, old, new) for child in node.children),
        node.kind,
        tuple(int(new) if extent == int(old) else extent for extent in node.shape),
    )

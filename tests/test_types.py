"""The checker on what a `.cases` file cannot hold: sessions, generated programs, and whole libraries."""

import itertools
import re

import pytest

from harness import ROOT, Outcome, Xetal

_LISTED = (ROOT / "tests" / "stdlib_types.txt").read_text(encoding="utf-8")
LIBRARY_TYPES = dict(re.findall(r"^\[(\w+)\]\n((?:l:.*\n)+)", _LISTED, re.MULTILINE))


def session(xetal: Xetal, *entries: str) -> Outcome:
    return xetal("repl", stdin="".join(f"{entry}\n" for entry in entries))


def run(xetal: Xetal, *lines: str) -> Outcome:
    return xetal("run", xetal.write("program.xtl", "\n".join(lines)), "--device=eval", timeout=60)


@pytest.mark.parametrize("library", LIBRARY_TYPES)
def test_library_types(xetal: Xetal, library: str) -> None:
    functions = [line for line in xetal("type", ROOT / "stdlib" / f"{library}.xtl").lines if "_" in line]
    assert sorted(functions) == sorted(LIBRARY_TYPES[library].splitlines())


def test_a_later_entry_uses_an_old_function_at_a_new_type(xetal: Xetal) -> None:
    got = session(
        xetal,
        "calls! := 0",
        "one := '{ @ -> calls! := calls! + 1; 1 }",
        "u:n_ext := { x -> x + (one)_ @ }",
        "u:n_ext 1",
        "u:n_ext 1.5",
        "calls!",
    )
    assert (got.lines, got.stderr) == (["2", "2.5", "2"], "")


def test_copies_made_for_a_failed_entry_are_made_again(xetal: Xetal) -> None:
    got = session(xetal, "u:n_ext := { _r + 1 }", "(u:n_ext 0.5) / 0", "u:n_ext 0.5")
    assert (got.lines, got.code) == (["1.5"], "division-by-zero")


@pytest.mark.parametrize("failing", ['u:b_ack "ab"; 1 + "x"', '_ := u:b_ack "ab"; 1 / 0'])
def test_a_failed_entry_fixes_no_type(xetal: Xetal, failing: str) -> None:
    got = session(xetal, "u:b_ack := 'r_ev", failing, ")fns", "u:b_ack 1 2", ")fns")
    assert got.lines == ["u:b_ack : a -> a", "2 1", "u:b_ack : Int -> Int"]


def test_a_long_chain_of_polymorphic_functions(xetal: Xetal) -> None:
    chain = [f"u:f_{n}x := {{ 1 + u:f_{n - 1}x _r }}" for n in range(1, 20_001)]
    assert run(xetal, "u:f_0x := { _r }", *chain, "u:f_20000x 0.5").lines == ["20000.5"]


def test_a_long_group_of_functions_used_before_their_definitions(xetal: Xetal) -> None:
    chain = [f"u:f_{n}x := {{ 1 + u:f_{n + 1}x _r }}" for n in range(20_000)]
    got = run(xetal, *chain, "u:f_20000x := { _r }", "u:f_0x 0.5", "u:f_0x 1")
    assert got.lines == ["20000.5", "20001"]


def test_a_wide_pattern_of_conditions(xetal: Xetal) -> None:
    names = ", ".join(f"c{n}" for n in range(20_000))
    conditions = ", ".join(f"{n} > 3" for n in range(20_000))
    assert run(xetal, f"({names}) := ({conditions})", "c3 + c4 + c5").lines == ["2"]


def test_a_type_that_is_too_deep(xetal: Xetal) -> None:
    boxes = [f"b{n} := e_nclose b{n - 1}" for n in range(1, 5000)]
    assert run(xetal, "b0 := 0", *boxes).code == "too-complex"


def test_exponentially_many_copies(xetal: Xetal) -> None:
    """Each function calls the next with one more of its numbers as it is, and as a Float."""
    names = [f"x{n}" for n in range(24)]
    parts = ", ".join(names)
    lines = [f"u:f_0x := {{ ({parts}) -> _ := ({', '.join(f'{x} + 1' for x in names)}); @ }}"]
    for n, name in enumerate(names):
        changed = ", ".join("0.5" if other == name else other for other in names)
        lines.append(f"u:f_{n + 1}x := {{ ({parts}) -> u:f_{n}x ({parts}); u:f_{n}x ({changed}) }}")
    assert run(xetal, *lines, f"u:f_24x ({', '.join('1' * 24)})").code == "too-complex"


def test_too_many_copies_of_a_local_function(xetal: Xetal) -> None:
    calls = [f"f_ ({', '.join(numbers)})" for numbers in itertools.product(["1", "0.5"], repeat=6)]
    function = "f_ := { (a, b, c, d, e, f) -> (a + 1, b + 1, c + 1, d + 1, e + 1, f + 1) }"
    assert run(xetal, "{ @ ->", function, *calls[:32], "@ } @").lines == ["@"]
    assert run(xetal, "{ @ ->", function, *calls, "@ } @").code == "too-complex"

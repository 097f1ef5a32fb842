"""`xetal repl` on piped input."""

import re
import subprocess

import pytest

from harness import PROGRAM, Xetal


def session(xetal: Xetal, text: str, *options: str) -> tuple[list[str], list[str]]:
    """The lines of output, and the codes of the errors."""
    got = xetal("repl", *options, stdin=text)
    return got.lines, re.findall(r"^error\[(.*?)\]", got.stderr, re.MULTILINE)


def test_names_and_imports_persist(xetal: Xetal, device: str) -> None:
    text = '"s:" u_se< "Stats"\nv := 2 * r_ange 3\nu:t_wice := { 2 * _r }\nu:t_wice v\ns:m_ean v\nv\n'
    assert session(xetal, text, f"--device={device}") == (["4 8 12", "4.0", "2 4 6"], [])


def test_a_name_keeps_its_value_after_an_update_of_it(xetal: Xetal, device: str) -> None:
    text = "v := 1 + 1 2 3\nv a_mend (1, 9)\nv c_at 5\nv\n"
    assert session(xetal, text, f"--device={device}") == (["9 3 4", "2 3 4 5", "2 3 4"], [])


def test_a_failed_entry_is_undone(xetal: Xetal, device: str) -> None:
    text = "n! := 1 2\nk := 5; n! := n! + 1; n!; n! d_iv 0\nn!\nk\nk := 6\nk\n"
    assert session(xetal, text, f"--device={device}") == (["2 3", "1 2", "6"], ["division-by-zero", "undefined-name"])


def test_a_failed_entry_gives_its_random_numbers_back(xetal: Xetal) -> None:
    roll = "r_oll! 1000000000"
    (failed, again, later), _ = session(xetal, f"{roll}; 1 d_iv 0\n{roll}\n{roll}\n")
    assert failed == again != later


def test_the_seed_variable_is_ignored(xetal: Xetal) -> None:
    first, second = (xetal("repl", stdin="r_oll! 1000000000", env={"XETAL_SEED": 1}).lines for _ in range(2))
    assert first != second


def test_an_open_bracket_continues(xetal: Xetal) -> None:
    assert session(xetal, "u:f_ := { n ->\n  n < 0 ? 0\n\n  n\n}\n(u:f_\n3\n)\n(1 +") == (["3"], ["unclosed"])


def test_places_count_from_the_entry(xetal: Xetal) -> None:
    assert " --> repl:2:3\n" in xetal("repl", stdin="1\n2\n(1 +\n  absent)\n").stderr


def test_erasing_frees_a_name(xetal: Xetal) -> None:
    assert session(xetal, 'n := 1\nn := 2\n[]E_X "n"\nn\nn := "a"\nn\n') == (["a"], ["rebind", "erased"])


def test_workspace_commands(xetal: Xetal) -> None:
    text = "## Not this.\n\nw := 1.5\n## Halves.\nu:h_ := { _r d_iv 2 }\n)fns\n  )vars\n)def u:h_\n)def w\n"
    function, variable = "u:h_ : Int -> Int", "w : Float"
    definitions = ["⍝│ Halves.", "ᵘh̲ ← { ⍵ d̲iv 2 }", function, "w ← 1.5", variable]
    assert session(xetal, text) == ([function, variable, *definitions], [])


@pytest.mark.parametrize(
    ("command", "code"), [(")def n", "unknown-name"), (")def", "unknown-command"), (")quit", "unknown-command")]
)
def test_bad_commands(xetal: Xetal, command: str, code: str) -> None:
    assert session(xetal, f"{command}\n1\n") == (["1"], [code])


def test_a_program_reads_the_next_line_or_the_events(xetal: Xetal) -> None:
    assert session(xetal, "r_ev []R_EAD @\n12\n") == (["21"], [])
    xetal.write("events", "ab\n")
    assert session(xetal, "r_ev []R_EAD @\n12\n", "--events=events") == (["ba", "12"], [])


def test_bound_inputs(xetal: Xetal, device: str) -> None:
    assert session(xetal, "x + 1\nx\n", "--bind=x=1,2", f"--device={device}") == (["2 3", "1 2"], [])


def test_each_answer_comes_before_the_next_entry_is_read(xetal: Xetal) -> None:
    with subprocess.Popen([PROGRAM, "repl"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=xetal.env) as process:
        for n in range(3):
            process.stdin.write(b"%d + 1\n" % n)
            process.stdin.flush()
            assert process.stdout.readline() == b"%d\n" % (n + 1)


def test_a_long_session_takes_linear_time(xetal: Xetal) -> None:
    text = "n0 := 0\n" + "".join(f"n{i + 1} := n{i} + 1\n" for i in range(50_000)) + "n50000\n"
    assert xetal("repl", stdin=text, timeout=30).lines == ["50000"]

"""What a table of cases cannot show about printing, drawing and the terminal."""

import base64
import math
import os
import pty
import random
import re
import select
import struct
import subprocess
import zlib
from decimal import Decimal

from harness import PROGRAM, ROOT, Xetal


def positional(number: float) -> str:
    digits = f"{Decimal(repr(number)):f}"
    return digits if "." in digits else digits + ".0"


def test_floats_print_shortest_and_read_back(xetal: Xetal) -> None:
    chance = random.Random(41)
    numbers = [struct.unpack("<d", chance.randbytes(8))[0] for _ in range(3000)]
    numbers += [round(chance.uniform(-1000, 1000), chance.randrange(8)) for _ in range(3000)]
    numbers += [2.0**power for power in range(-1074, 1024, 7)]
    numbers = [number for number in numbers if math.isfinite(number)]
    xetal.write("numbers.txt", " ".join(map(repr, numbers)))
    got = xetal.eval('v := n_umbers []N_GET "numbers.txt"\nv\nv m_atch n_umbers f_ormat v', "--device=eval").lines
    assert got[0].split() == [positional(number) for number in numbers]
    assert got[1] == "1"


def test_a_large_heat_map_is_an_embedded_png(xetal: Xetal) -> None:
    svg = xetal.eval("[]G_RID 150 200 r_eshape 0 2", "--device=eval").output
    png = base64.b64decode(re.findall(r'href="data:image/png;base64,([^"]+)"', svg)[0], validate=True)
    assert png.startswith(b"\x89PNG\r\n\x1a\n")
    chunks, rest = {}, png[8:]
    while rest:
        end = 8 + int.from_bytes(rest[:4])
        assert zlib.crc32(rest[4:end]) == int.from_bytes(rest[end : end + 4])
        chunks[rest[4:8]], rest = rest[8:end], rest[end + 4 :]
    assert list(chunks) == [b"IHDR", b"IDAT", b"IEND"]
    assert struct.unpack(">IIBB", chunks[b"IHDR"][:10]) == (200, 150, 8, 2)
    assert zlib.decompress(chunks[b"IDAT"]) == (b"\0" + bytes.fromhex("440154fde725") * 100) * 150


def test_a_file_must_be_utf8(xetal: Xetal) -> None:
    (xetal.folder / "latin.txt").write_bytes(b"caf\xe9")
    assert xetal.eval('[]N_GET "latin.txt"').code == "io"


def test_a_toml_path_starts_at_the_source_file(xetal: Xetal) -> None:
    xetal.write("sub/words.toml", 'words = ["near"]')
    xetal.write("words.toml", 'words = ["far"]')
    xetal.write("sub/main.xtl", 'm_ix "words.toml" []L_IST "words"')
    assert xetal("run", "sub/main.xtl").lines == ["near"]


def test_keys_are_read_raw_from_a_terminal(xetal: Xetal) -> None:
    keyboard, terminal = pty.openpty()
    source = '"ready"\n' + "[]K_EY @\n" * 3
    command = [PROGRAM, "eval", "-e", source]
    with subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE, env=xetal.env, text=True) as process:
        assert process.stdout is not None
        assert select.select([process.stdout], [], [], 30)[0], "output must appear before input is awaited"
        os.write(keyboard, "\x1b[Aé\t".encode())
        assert process.communicate(timeout=30)[0].split() == ["ready", "UP", "é", "TAB"]
    os.close(keyboard)
    os.close(terminal)


ODD_ARGUMENTS = r"""0; 1; -1; 2 1; 1 = 1 0; -9223372036854775808; 9223372036854775807; 0.5; n_umbers "nan inf"; @; 'n_eg
    ""; "ab"; f_irst "é"; "a" "b"; e_nclose 3; 0 t_ake "a" "b"; 1 c_at "a"; 1 d_rop "a" c_at 1 2; (1, 2); (1 2, "xy")
    (r_ange 0, ""); (1, 2 2 r_eshape 0.5); m_ix (e_nclose (1, 2)) c_at e_nclose (3, 4); []C_OLOR 1; []S_CALE 2
    []K_NAMED 1; r_ange 0; r_ange 2; r_ange 9223372036854775807; 0 * r_ange 300000000; 2 2 r_eshape 1 2
    2 0 r_eshape 0.5; 0 2 r_eshape "a"; 4611686018427387904 0 r_eshape 1; 0 4611686018427387904 4 r_eshape 1
    2 1 2 r_eshape "ab" "c"
"""


def test_no_argument_crashes_a_pure_builtin(xetal: Xetal) -> None:
    """Without the checker, every one meets every odd argument or pair of them, and gives a value or an error."""
    table = (ROOT / "lang/builtins/builtins.def").read_text().replace("\\\\", "\\")
    calls = [(name, int(arity)) for name, arity in re.findall(r'"(\S+)", ([12]), pure', table)]
    calls += [("c_at_2", 2), ("a_mend_2", 2), ("o_-_21", 2), ("o_\\_12", 1)]
    thunks = [f"(e_nclose '{{ @ -> {text.strip()} }})" for text in re.split(r"[;\n]", ODD_ARGUMENTS.strip())]
    source = [
        f"odd := {' c_at '.join(thunks)}",
        "u:g_et := { box -> (d_isclose box)_ @ }",
        'u:i_sFault := { e -> []R_ECOVER "internal" m_atch []E_CODE e }',
        "u:f_aults := { f_ -> '{ @ -> 0 l_eft f_ormat f_ @ } []T_RAP 'u:i_sFault }",
    ]
    for name, arity in calls:
        call = f"{name} u:g_et y" if arity == 1 else f"(u:g_et x) {name} u:g_et y"
        source.append(
            f"'+ r_/ r_avel {'0' if arity == 1 else 'odd'} '{{ x y -> u:f_aults '{{ @ -> {call} }} }} t_able odd"
        )
    assert len(calls) > 50
    assert xetal.eval("\n".join(source), "--untyped", "--device=eval").lines == ["0"] * len(calls)

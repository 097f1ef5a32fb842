#!/usr/bin/env python3
"""Writes lang/numerics/tables.h: the constants, polynomials and tables of the elementary functions."""

import struct
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import mpmath as mp  # type: ignore[import-untyped,import-not-found,unused-ignore]

Number: TypeAlias = Any  # mpmath has no annotations
Function = Callable[[Number], Number]

OUTPUT = Path(__file__).resolve().parent.parent / "lang/numerics/tables.h"
COLUMNS = 110
mp.mp.prec = 400


def bits_of(x: float) -> int:
    return int(struct.unpack("<Q", struct.pack("<d", x))[0])


def from_bits(bits: int) -> float:
    return float(struct.unpack("<d", struct.pack("<Q", bits))[0])


def pieces(x: Number, count: int) -> list[float]:
    """Doubles that add up to x, each the nearest to what is left."""
    return [float(x), *pieces(x - float(x), count - 1)] if count else []


def cut_at(x: Number, places: int) -> list[float]:
    """x to so many binary places, and the rest."""
    high = float(mp.nint(x * 2**places) / 2**places)
    return [high, float(x - high)]


def packed(fraction: Number) -> int:
    """A number in [0, 1) as `unpack` reads it."""
    word = int(mp.nint(fraction * 2**64)) + 0x800
    assert 0 <= word < 2**64
    return word


def literal(x: float | int) -> str:
    if isinstance(x, int):
        return f"0x{x:016x}"
    digits, exponent = x.hex().split("p")
    return f"{digits.rstrip('0').rstrip('.')}p{exponent}"


def array(name: str, comment: str, items: Sequence[float] | Sequence[int]) -> str:
    kind = "uint64_t" if isinstance(items[0], int) else "double"
    lines = ["   "]
    for word in (f" {literal(item)}," for item in items):
        if len(lines[-1] + word) > COLUMNS:
            lines.append("   ")
        lines[-1] += word
    return "\n".join([f"/// {comment}", f"inline constexpr {kind} {name}[] = {{", *lines, "};"])


def pair(name: str, comment: str, halves: Sequence[float]) -> str:
    return f"/// {comment}\ninline constexpr Pair<double> {name} = {{{', '.join(map(literal, halves))}}};"


def fit(name: str, formula: str, target: Function, weight: Function, ends: tuple[Number, Number], terms: int) -> str:
    """Weighted least squares at Chebyshev nodes, which comes within a bit or two of minimax.

    Each coefficient is rounded in turn, and the later ones make up for it.
    """
    low, high = map(mp.mpf, ends)
    count = 16 * terms
    nodes = [(low + high + (high - low) * mp.cospi((i + mp.mpf(0.5)) / count)) / 2 for i in range(count)]
    columns = [[weight(x) * x**power for x in nodes] for power in range(terms)]
    residues = [weight(x) * target(x) for x in nodes]
    gram = mp.matrix([[mp.fdot(a, b) for a in columns] for b in columns])
    coefficients = []
    for first in range(terms):
        moments = mp.matrix([mp.fdot(column, residues) for column in columns[first:]])
        coefficients.append(float(mp.lu_solve(gram[first:, first:], moments)[0]))
        residues = [r - coefficients[-1] * c for r, c in zip(residues, columns[first], strict=True)]
    error = float(mp.log(max(map(abs, residues)), 2))
    return array(name, f"P in {formula}, with a relative error of 2^{error:.0f}.", coefficients)


def exponential() -> Iterator[str]:
    step = mp.ln2 / 256
    powers = [mp.exp(j * step) for j in range(256)]
    words = [packed(power - 1) for power in powers]
    yield pair("exp_step", "log 2 / 256, with a high part whose multiples up to 2^19 are exact.", cut_at(step, 42))
    yield array("exp_powers", "2^(j / 256), packed.", words)
    tails = [float(power - 1 - mp.mpf(word >> 12) / 2**52) for power, word in zip(powers, words, strict=True)]
    yield array("exp_tails", "The low parts of exp_powers in full.", tails)

    def target(r: Number) -> Number:
        return (mp.expm1(r) - r) / r**2

    small, large = (-0.501 * step, 0.501 * step), (-0.501 * mp.ln2, 0.501 * mp.ln2)
    yield fit("exp_series", "exp r = 1 + r + r^2 P(r)", target, lambda r: r**2, small, 4)
    yield fit("expm1_series", "expm1 r = r + r^2 P(r)", target, lambda r: r, small, 5)
    yield fit("fast_exp_series", "exp r = 1 + r + r^2 P(r)", target, lambda r: r**2 / mp.exp(r), large, 10)
    yield fit("fast_expm1_series", "expm1 r = r + r^2 P(r)", target, lambda r: r, large, 10)


def logarithm() -> Iterator[str]:
    heads, tails, reach = [], [], mp.mpf(0)
    for j in range(256):
        centre = bits_of(181 / 256) + (j << 44)
        low, high = (mp.mpf(from_bits(centre + side)) for side in (-(1 << 43), 1 << 43))
        with mp.workprec(9):
            # Next to 1, any other inverse would make the sum cancel.
            inverse = 1.0 if 1 - 2**-8 < low < 1 else float(2 / (low + high))
        reach = max(reach, abs(low * inverse - 1), abs(high * inverse - 1))
        head, tail = cut_at(-mp.log(inverse), 42)
        heads.append(bits_of(head) | (bits_of(inverse) - bits_of(0.5)) >> 44)
        tails.append(tail)
    assert reach <= 2**-8, "z / c - 1 must fit a double"
    yield pair("log_two", "log 2, with a high part of 42 binary places.", cut_at(mp.ln2, 42))
    yield array("log_heads", "log c to 42 binary places, with the 9 bits of 1 / c in place of its last.", heads)
    yield array("log_tails", "The rest of log c.", tails)
    ends = (-reach, reach)
    yield fit("log_series", "log1p r = r + r^2 P(r)", lambda r: (mp.log1p(r) - r) / r**2, lambda r: r, ends, 6)

    def cubic(r: Number) -> Number:
        return (mp.log1p(r) - r + r**2 / 2) / r**3

    def of_ratio(z: Number) -> Number:
        return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z

    yield fit("pow_series", "log1p r = r - r^2 / 2 + r^3 P(r)", cubic, lambda r: r**2, ends, 6)
    yield fit("fast_log_series", "2 atanh s = 2 s + s^3 P(s^2)", of_ratio, lambda z: z / 2, (0, 0.173**2), 7)


def sine_or_cosine(name: str, formula: str, function: Function, first: int) -> Iterator[str]:
    ends = (0, (1.001 * mp.pi / 4) ** 2)
    linear, square = -1 / mp.factorial(first), 1 / mp.factorial(first + 2)
    yield array(f"{name}_leading", f"a and b in {name}_series, as pairs.", pieces(linear, 2) + pieces(square, 2))

    def rest(z: Number) -> Number:
        return (function(z) - 1 - linear * z - square * z**2) / z**3

    yield fit(f"{name}_series", f"{formula} = 1 + a z + b z^2 + z^3 P(z), z = r^2", rest, lambda z: z**3, ends, 5)
    short = f"{formula} = 1 + z P(z), z = r^2"
    yield fit(f"fast_{name}_series", short, lambda z: (function(z) - 1) / z, lambda z: z, ends, 6)


def trigonometric() -> Iterator[str]:
    yield array("half_pi", "pi / 2, as a sum.", pieces(mp.pi / 2, 3))
    with mp.workprec(1400):
        digits = int(mp.floor(2 / mp.pi * 2 ** (64 * 19)))
    words = [digits >> 64 * (19 - i) & 2**64 - 1 for i in range(20)]
    yield array("two_over_pi", "The bits of 2 / pi, after a word for its whole part.", words)
    yield from sine_or_cosine("sin", "sin r / r", lambda z: mp.sinc(mp.sqrt(z)), 3)
    yield from sine_or_cosine("cos", "cos r", lambda z: mp.cos(mp.sqrt(z)), 2)

    centres = [0.0] + [from_bits(bits_of(2.0**-5) + (j << 48)) for j in range(161)]
    angles = [piece for centre in centres for piece in pieces(mp.atan(centre), 2)]
    yield array("atan_angles", "atan c as pairs, for 0 and for each c of 5 bits from 1 / 32 to 32.", angles)

    def target(z: Number) -> Number:
        return (mp.atan(mp.sqrt(z)) / mp.sqrt(z) - 1) / z

    yield fit("atan_series", "atan t = t + t^3 P(t^2)", target, lambda z: z, (0, 2**-10), 5)


def error_function() -> Iterator[str]:
    slope = 2 / mp.sqrt(mp.pi)
    yield pair("erf_slope", "2 / sqrt pi.", pieces(slope, 2))
    words = []
    for centre in (mp.mpf(j) / 128 for j in range(761)):
        ratio = mp.erf(centre) / centre if centre else slope
        words += [packed(ratio / 2), packed(slope * mp.exp(-(centre**2)) / 2)]
    yield array("erf_knots", "2 + erf c / c and 2 + erf' c, packed, for c = j / 128.", words)
    scaled = [piece for j in range(438) for piece in pieces(mp.erfc(j / 16) * mp.exp(j * j / 256), 2)]
    yield array("erfc_knots", "exp(c^2) erfc c as pairs, for c = j / 16.", scaled)

    def target(x: Number) -> Number:
        return -mp.log(mp.erfc(x)) / x - 1

    def weight(x: Number) -> Number:
        return x * mp.erfc(x) / mp.erf(x)

    yield fit("fast_erf_series", "erf x = -expm1(-x - x P(x))", target, weight, (0, 5.9375), 23)


def main() -> None:
    sections = [
        f"// Written by scripts/{Path(__file__).name}. Do not edit.\n// clang-format off\n#pragma once",
        "#include <cstdint>",
        '#include "lang/numerics/pairs.h"',
        "namespace xetal::numerics::tables {",
        "using generic::Pair;",
        *exponential(),
        *logarithm(),
        *trigonometric(),
        *error_function(),
        "}  // namespace xetal::numerics::tables",
    ]
    OUTPUT.write_text("\n\n".join(sections) + "\n")


if __name__ == "__main__":
    main()

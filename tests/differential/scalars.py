"""Rules for the scalar functions, traps and discarded results."""

from differential.builder import NUMBERS, Builder, Want, converted, rule
from differential.program import Kind, Node, form

COMPARISONS = ("=", "!=", "<", ">", "<=", ">=")
ARITHMETIC = ("+", "+", "-", "*", "m_ax", "m_in")
LOGIC = ("&", "|", "=", "!=")


@rule("scalars", 14, NUMBERS, keeps_shape=True)
def arithmetic(b: Builder, want: Want) -> Node:
    return form(f"$0 {b.pick(*ARITHMETIC)} $1", *b.pair(want))


@rule("scalars", 2, NUMBERS, keeps_shape=True)
def sign(b: Builder, want: Want) -> Node:
    return form(b.pick("n_eg $0", "a_bs $0"), b.below(want))


@rule("scalars", 4, [Kind.INT], keeps_shape=True)
def floored_division(b: Builder, want: Want) -> Node:
    name = b.pick("d_iv", "m_od")
    if b.chance(0.6):
        return form(f"$0 {name} {b.pick(1, 2, 3, 7, 8, 10, 256, 1000003, 2**32, -1, -2, -5)}", b.below(want))
    divisor = "$1" if b.risky() else b.pick("1 + a_bs $1", "-1 - a_bs $1", "1 + 2 * $1")
    return form(f"$0 {name} {divisor}", *b.pair(want))


@rule("scalars", 3, [Kind.FLOAT], keeps_shape=True)
def division(b: Builder, want: Want) -> Node:
    kind = b.pick(*NUMBERS)
    return form("$0 / $1" if b.risky() else b.pick("$0 / 1 + a_bs $1", "$0 / -3 - a_bs $1"), *b.pair(want, kind))


@rule("scalars", 1, [Kind.INT], keeps_shape=True)
def whole_power(b: Builder, want: Want) -> Node:
    if b.chance(0.5):
        return form(f"($0 m_od 1000) ^ {b.between(0, 4)}", b.below(want))
    return form("$0 ^ $1" if b.risky() else "(($0 m_od 9) - 4) ^ $1 m_od 12", *b.pair(want))


@rule("scalars", 3, keeps_shape=True)
def conversion(b: Builder, want: Want) -> Node:
    if want.kind == Kind.INT and b.chance(0.5):
        bounded = "$0" if b.risky() else "($0 m_ax -1e6) m_in 1e6"
        return form(f"{b.pick('f_loor', 'c_eiling')} {bounded}", b.below(want, Kind.FLOAT))
    return converted(b.below(want, b.pick(*(kind for kind in (Kind.BOOL, *NUMBERS) if kind != want.kind))), want.kind)


@rule("scalars", 2, NUMBERS, keeps_shape=True)
def blend(b: Builder, want: Want) -> Node:
    mask = converted(b.below(want, Kind.BOOL), want.kind)
    return form("($0 * $1) + (1 - $0) * $2", mask, *b.pair(want))


@rule("scalars", 18, [Kind.BOOL], keeps_shape=True)
def comparison(b: Builder, want: Want) -> Node:
    return form(f"$0 {b.pick(*COMPARISONS, 'e_q~')} $1", *b.pair(want, b.pick(*NUMBERS)))


@rule("scalars", 8, [Kind.BOOL], keeps_shape=True)
def logic(b: Builder, want: Want) -> Node:
    if b.chance(0.3):
        return form("n_ot $0", b.below(want, Kind.INT if b.risky() else Kind.BOOL))
    return form(f"$0 {b.pick(*LOGIC)} $1", *b.pair(want))


@rule("elementary", 6, [Kind.FLOAT], keeps_shape=True)
def elementary(b: Builder, want: Want) -> Node:
    name = b.pick("e_xp", "e_xpm1", "s_in", "c_os", "a_tan", "t_anh", "e_rf", "e_rfc", "l_og", "l_og1p", "s_qrt")
    in_domain = {"l_og": "1 + a_bs $0", "l_og1p": "a_bs $0", "s_qrt": "a_bs $0"}.get(name, "$0")
    return form(f"{name} {'$0' if b.risky() else in_domain}", b.below(want, b.pick(Kind.FLOAT, *NUMBERS)))


@rule("elementary", 1.5, [Kind.FLOAT], keeps_shape=True)
def real_power(b: Builder, want: Want) -> Node:
    if b.chance(0.5):
        return form(b.pick("$0 ^ 2.0", "$0 ^ 3.0", "$0 ^ -1.0", "(a_bs $0) ^ 0.5"), b.below(want))
    return form("$0 ^ $1" if b.risky() else "(a_bs $0) ^ $1", *b.pair(want))


@rule("errors", 0.7, keeps_shape=True)
def discard(b: Builder, want: Want) -> Node:
    unused = b.below(want, b.kind(), b.shape())
    return form(b.pick("$0 l_eft $1", "$1 r_ight $0"), b.below(want), unused)


@rule("errors", 0.4, keeps_shape=True)
def trap(b: Builder, want: Want) -> Node:
    with b.daring():
        body = b.below(want)
    return form("'{ @ -> $0 } []T_RAP '{ e -> []R_ECOVER $1 }", body, b.leaf(want.kind, want.shape))

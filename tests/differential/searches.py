"""Rules for selection, search, order and radix."""

from differential.builder import NUMBERS, Builder, Want, removed, resized, rule, subscript
from differential.program import RAGGED, Kind, Node, Shape, form, strand


def _repetitive(b: Builder, want: Want, kind: Kind, shape: Shape) -> Node:
    """Data in which equal items are likely."""
    data = b.below(want, kind, shape)
    return form(f"$0 m_od {b.pick(2, 3, 7)}", data) if kind == Kind.INT and b.chance(0.5) else data


def ragged(b: Builder, want: Want) -> Node:
    """A vector whose length depends on data."""
    shape = b.shape(1)
    style = b.between(0 if want.kind == Kind.INT else 1, 4)
    if style == 0:
        node = form("w_here $0", b.below(want, Kind.INT if b.risky() else Kind.BOOL, shape))
    elif style == 1:
        node = form("u_nique $0", _repetitive(b, want, want.kind, shape))
    elif style == 2:
        counts = "($0 m_od 4) - 1" if b.risky() else "$0 m_od 3"
        node = form(f"({counts}) r_eplicate $1", b.below(want, Kind.INT, shape), b.below(want, shape=shape))
    else:
        node = form("$0 r_eplicate $1", b.below(want, Kind.BOOL, shape), b.below(want, shape=shape))
    return Node(node.template, node.children, want.kind, RAGGED)


@rule("searches", 2)
def from_ragged(b: Builder, want: Want) -> Node:
    if not want.shape:
        return form("'!= r_/ $0" if want.kind == Kind.BOOL else "'+ r_/ $0", ragged(b, want))
    return form(f"{strand(want.shape)} r_eshape $0 c_at $1", ragged(b, want), b.leaf(want.kind, ()))


@rule("searches", 0.7)
def from_ragged_cells(b: Builder, want: Want) -> Node | None:
    if want.rank not in (1, 2):
        return None
    axis, tally = b.between(0, want.rank), b.extent(want.shape)
    data = _repetitive(b, want, want.kind, (*want.shape[:axis], tally, *want.shape[axis:]))
    fold = f"'{'!=' if want.kind == Kind.BOOL else '-'} r_/{subscript(axis)}"
    if b.chance(0.4):
        return form(f"{fold} u_nique{subscript(axis)} $0", data)
    return form(f"{fold} $0 r_eplicate{subscript(axis)} $1", b.below(want, Kind.BOOL, (tally,)), data)


@rule("searches", 4)
def select(b: Builder, want: Want) -> Node | None:
    if not want.shape:
        return None
    axis = b.between(0, want.rank - 1)
    end = b.between(1, want.rank) if axis == 0 else axis + 1
    tally = b.extent(want.shape[:axis] + want.shape[end:], least=1)
    data = b.below(want, shape=(*want.shape[:axis], tally, *want.shape[end:]))
    return form(f"$0 s_elect{subscript(axis)} $1", b.positions(want, want.shape[axis:end], tally), data)


@rule("searches", 0.7)
def select_windows(b: Builder, want: Want) -> Node | None:
    if want.rank < 2:
        return None
    rows, columns, *rest = want.shape
    data = b.below(want, shape=(max(0, rows + columns - (2 if b.risky() else 1)), *rest))
    return form(f"((r_ange {rows}) '+ t_able o_ffsets {columns}) s_elect $0", data)


@rule("searches", 2.5)
def amend(b: Builder, want: Want) -> Node | None:
    if not want.shape or want.count == 0:
        return None
    axis = b.between(0, want.rank - 1)
    cell = removed(want.shape, axis)
    places = b.pick((), (b.extent(cell),))
    cells = b.below(want, shape=b.pick(cell, places + cell))
    positions = b.positions(want, places, want.shape[axis])
    return form(f"$0 a_mend{subscript(axis)} ($1, $2)", b.below(want), positions, cells)


@rule("searches", 0.7)
def replicate_unevenly(b: Builder, want: Want) -> Node | None:
    if not want.shape:
        return None
    axis = b.between(0, want.rank - 1)
    cuts = sorted(b.between(0, want.shape[axis]) for _ in range(b.between(1, 4)))
    counts = [end - start for start, end in zip([0, *cuts], [*cuts, want.shape[axis]], strict=True)]
    data = b.below(want, shape=resized(want.shape, axis, len(counts)))
    return form(f"{strand(counts)} r_eplicate{subscript(axis)} $0", data)


@rule("searches", 1.5, NUMBERS, keeps_shape=True)
def sort(b: Builder, want: Want) -> Node | None:
    return form(f"s_ort{subscript(b.between(0, want.rank - 1))} $0", b.below(want)) if want.shape else None


@rule("searches", 3, [Kind.INT])
def grade(b: Builder, want: Want) -> Node | None:
    if want.rank != 1:
        return None
    cell = b.shape(b.pick(0, 0, 1), want.shape)
    return form("g_rade $0", _repetitive(b, want, b.pick(*NUMBERS), want.shape + cell))


@rule("searches", 2, [Kind.INT])
def index_of(b: Builder, want: Want) -> Node:
    kind = b.kind()
    cell = (b.extent(want.shape, most=3),) if want.rank < 3 and b.chance(0.25) else ()
    sides = (_repetitive(b, want, kind, frame + cell) for frame in ((b.extent(cell),), want.shape))
    return form("$0 i_ndexOf $1", *sides)


@rule("searches", 4, [Kind.BOOL])
def member(b: Builder, want: Want) -> Node:
    kind = b.pick(*NUMBERS)
    return form("$0 m_ember? $1", _repetitive(b, want, kind, want.shape), b.below(want, kind, b.shape()))


@rule("searches", 4, [Kind.BOOL])
def match(b: Builder, want: Want) -> Node | None:
    if want.shape:
        return None
    left = b.below(want, b.kind(), b.shape())
    right = b.pick(left, form("r_ev $0", left), b.below(want, left.kind, b.pick(left.shape, b.shape())))
    return form("$0 m_atch $1", left, right)


@rule("searches", 1.5, [Kind.INT])
def encode(b: Builder, want: Want) -> Node | None:
    if want.rank > 2:
        return None
    cut = b.between(max(0, want.rank - 1), min(want.rank, 1))
    radixes = b.constant(Kind.INT, want.shape[:cut], lambda: str(b.pick(2, 2, 3, 10, 16, 60, 0, 1, -2)))
    return form("$0 e_ncode $1", radixes, b.below(want, shape=want.shape[cut:]))


@rule("searches", 1, NUMBERS)
def decode(b: Builder, want: Want) -> Node | None:
    if want.rank > 1:
        return None
    digits = b.extent(want.shape, most=64 if want.kind == Kind.FLOAT or b.risky() else 5)
    radixes = b.data(want.kind, b.pick((), (digits,)))
    return form("$0 d_ecode $1", radixes, b.below(want, shape=(digits, *want.shape)))

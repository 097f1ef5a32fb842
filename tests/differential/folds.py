"""Rules for reductions, scans, windows and products whose operands are built-ins."""

from differential.builder import MOST_RANK, NUMBERS, Builder, Want, inserted, resized, rule, subscript
from differential.program import Kind, Node, Shape, form
from differential.scalars import ARITHMETIC, COMPARISONS, LOGIC


def fold_function(b: Builder, kind: Kind, length: int) -> str:
    """One that is unlikely to fail on that many cells."""
    if kind == Kind.BOOL:
        return b.pick(*LOGIC)
    if b.risky():
        return b.pick("*", "m_ax", "/" if kind == Kind.FLOAT else "m_od")
    names = ["+", "+", "+", "-"]
    names += ["m_ax", "m_in"] if length > 0 else []
    names += ["*"] if length <= 4 or kind == Kind.FLOAT else []
    return b.pick(*names)


def pair_function(b: Builder, kind: Kind) -> tuple[str, Kind]:
    """A dyadic scalar function that gives `kind`, and the type of its arguments."""
    if kind == Kind.FLOAT or (kind == Kind.INT and b.chance(0.85)):
        return b.pick(*ARITHMETIC, "*"), kind
    return (b.pick(*COMPARISONS), b.pick(*NUMBERS)) if b.chance(0.6) else (b.pick(*LOGIC), Kind.BOOL)


def product_shapes(b: Builder, want: Want, length: int) -> tuple[Shape, Shape]:
    cut = b.between(max(0, want.rank - MOST_RANK + 1), min(want.rank, MOST_RANK - 1))
    cut = 1 if want.rank == 2 and b.chance(0.7) else cut
    return (*want.shape[:cut], length), (length, *want.shape[cut:])


@rule("folds", 8)
def reduce(b: Builder, want: Want) -> Node | None:
    if want.rank >= MOST_RANK:
        return None
    axis, length = b.between(0, want.rank), b.extent(want.shape)
    data = b.below(want, shape=inserted(want.shape, axis, length))
    return form(f"'{fold_function(b, want.kind, length)} r_/{subscript(axis)} $0", data)


@rule("folds", 1.5)
def reduce_two_axes(b: Builder, want: Want) -> Node | None:
    if want.rank + 2 > MOST_RANK:
        return None
    axes = b.random.sample(range(want.rank + 2), 2)
    lengths = b.shape(2, want.shape)
    shape = inserted(inserted(want.shape, min(axes), lengths[0]), max(axes), lengths[1])
    function = fold_function(b, want.kind, lengths[0] * lengths[1])
    return form(f"'{function} r_/{subscript(*axes)} $0", b.below(want, shape=shape))


@rule("folds", 1)
def stencil(b: Builder, want: Want) -> Node | None:
    if want.rank not in (1, 2) or b.room(want.shape) < 9:
        return None
    axes = subscript(*range(want.rank))
    return form(f"'{fold_function(b, want.kind, 9)} r_/{axes} -1 0 1 o_-{axes} $0", b.below(want))


@rule("folds", 3)
def scan(b: Builder, want: Want) -> Node | None:
    if not want.shape:
        return None
    axes = b.random.sample(range(want.rank), 2 if want.rank > 1 and b.chance(0.1) else 1)
    length = max(want.shape[axis] for axis in axes)
    if want.count * length > 1000 * b.budget:
        return None  # A scan may take quadratic time.
    return form(f"'{fold_function(b, want.kind, length ** len(axes))} s_\\{subscript(*axes)} $0", b.below(want))


@rule("folds", 2)
def windows(b: Builder, want: Want) -> Node | None:
    if not want.shape:
        return None
    axis = b.between(0, want.rank - 1)
    size = b.pick(2, 2, 3, 3, 1, 4, 9, 0 if want.shape[axis] > 0 else 2)
    data = b.below(want, shape=resized(want.shape, axis, want.shape[axis] + size - 1))
    return form(f"{b.pick(size, size, -size)} '{fold_function(b, want.kind, size)} n_wise{subscript(axis)} $0", data)


@rule("folds", 5)
def table(b: Builder, want: Want) -> Node | None:
    if not want.shape or (want.rank == 1 and b.chance(0.9)):
        return None
    cut = b.between(1, max(1, want.rank - 1))
    function, kind = pair_function(b, want.kind)
    sides = b.below(want, kind, want.shape[:cut]), b.below(want, kind, want.shape[cut:])
    return form(f"$0 '{function} t_able $1", *sides)


@rule("folds", 3)
def inner(b: Builder, want: Want) -> Node:
    with b.scope():
        b.budget *= 4
        length = b.extent(want.shape)
    function, kind = pair_function(b, want.kind)
    functions = f"'{fold_function(b, want.kind, length)} '{function}"
    if kind == want.kind != Kind.BOOL and b.chance(0.5):
        functions = "'+ '*"
    return form(f"$0 {functions} i_nner $1", *(b.below(want, kind, shape) for shape in product_shapes(b, want, length)))

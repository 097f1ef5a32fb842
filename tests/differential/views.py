"""Rules for the built-ins that move items about."""

from differential.builder import MOST_RANK, Builder, Want, inserted, removed, resized, rule, subscript
from differential.program import Kind, Node, Shape, form, strand


def _factored(b: Builder, count: int) -> Shape:
    """A shape of that many items."""
    extents = []
    for _ in range(b.between(0, 2)):
        extents.append(b.pick(*(factor for factor in range(1, 18) if count % factor == 0)))
        count //= extents[-1]
    extents.insert(b.between(0, len(extents)), count)
    return tuple(extents)


@rule("views", 4)
def reshape(b: Builder, want: Want) -> Node | None:
    if not want.shape:
        return None
    least = 0 if b.risky() else 1
    source = b.pick(_factored(b, want.count), want.shape[b.between(1, want.rank) :], b.shape(least=least))
    if b.chance(0.15):
        return form("(s_hape $0) r_eshape $1", b.leaf(b.kind(), want.shape), b.below(want, shape=source))
    return form(f"{strand(want.shape)} r_eshape $0", b.below(want, shape=source))


@rule("views", 2)
def ravel(b: Builder, want: Want) -> Node | None:
    if want.rank != 1:
        return None
    source = _factored(b, want.count)
    return form("r_avel_2 $0" if len(source) == 2 and b.chance(0.3) else "r_avel $0", b.below(want, shape=source))


@rule("views", 4)
def take(b: Builder, want: Want) -> Node | None:
    if not want.shape:
        return None
    axis = b.between(0, want.rank - 1)
    kept = want.shape[axis]
    source = b.between(1, kept) if want.count and b.chance(0.4) else kept + b.between(0, 3)
    data = b.below(want, shape=resized(want.shape, axis, source))
    return form(f"{b.pick(kept, -kept)} t_ake{subscript(axis)} $0", data)


@rule("views", 3)
def drop(b: Builder, want: Want) -> Node | None:
    if not want.shape:
        return None
    axis, dropped = b.between(0, want.rank - 1), b.between(0, 3)
    data = b.below(want, shape=resized(want.shape, axis, want.shape[axis] + dropped))
    dropped += b.between(0, 2) if want.shape[axis] == 0 else 0
    return form(f"{b.pick(dropped, -dropped)} d_rop{subscript(axis)} $0", data)


@rule("views", 2.5)
def one_cell(b: Builder, want: Want) -> Node | None:
    if want.rank >= MOST_RANK:
        return None
    axis, tally = b.between(0, want.rank), b.extent(want.shape, least=0 if b.risky() else 1)
    data = b.below(want, shape=inserted(want.shape, axis, tally))
    if b.chance(0.4):
        return form(f"f_irst{subscript(axis)} $0", data)
    return form(f"$0 s_elect{subscript(axis)} $1", b.positions(want, (), tally), data)


@rule("views", 2, keeps_shape=True)
def reverse(b: Builder, want: Want) -> Node | None:
    return form(f"r_ev{subscript(b.between(0, want.rank - 1))} $0", b.below(want)) if want.shape else None


@rule("views", 3, keeps_shape=True)
def rotate(b: Builder, want: Want) -> Node | None:
    if not want.shape:
        return None
    axes = b.random.sample(range(want.rank), b.between(1, min(want.rank, 2)))
    amount = b.below(want, Kind.INT, ()) if b.chance(0.3) else form(str(b.pick(1, -1, 1, -1, 2, 0, -3, 17)))
    return form(f"$0 o_-{subscript(*axes)} $1", amount, b.below(want))


@rule("views", 2)
def rotated_copies(b: Builder, want: Want) -> Node | None:
    if want.rank < 2:
        return None
    added = 2 if want.rank == 4 and want.shape[0] == want.shape[1] else 1
    axes = b.random.sample(range(want.rank - added), added)
    amounts = b.constant(Kind.INT, want.shape[:1], lambda: str(b.between(-2, 2)))
    return form(f"$0 o_-{subscript(*axes)} $1", amounts, b.below(want, shape=want.shape[added:]))


@rule("views", 6)
def transpose(b: Builder, want: Want) -> Node | None:
    if want.rank < 2:
        return None
    places = list(range(want.rank))
    style = b.between(0, 2)
    if style == 0:
        places.reverse()
        function = "o_\\"
    elif style == 1:
        j, k = b.random.sample(places, 2)
        places[j], places[k] = k, j
        function = "o_\\" + subscript(j, k)
    else:
        b.random.shuffle(places)
        function = f"{strand([place + 1 for place in places])} t_ranspose"
    return form(f"{function} $0", b.below(want, shape=tuple(want.shape[place] for place in places)))


@rule("views", 4)
def join(b: Builder, want: Want) -> Node | None:
    if not want.shape:
        return None
    axis = b.between(0, want.rank - 1)
    total = want.shape[axis]
    if total > 0 and b.chance(0.4):
        shapes = [resized(want.shape, axis, total - 1), b.pick((), removed(want.shape, axis))]
    else:
        cut = b.between(0, total)
        shapes = [resized(want.shape, axis, cut), resized(want.shape, axis, total - cut)]
    b.random.shuffle(shapes)
    return form(f"$0 c_at{subscript(axis)} $1", *(b.below(want, shape=shape) for shape in shapes))


@rule("views", 3)
def spread(b: Builder, want: Want) -> Node | None:
    if want.rank < 2:
        return None
    cut = b.between(1, want.rank - 1)
    front, back = want.shape[:cut], want.shape[cut:]
    if b.chance(0.5):
        return form("$0 'l_eft t_able $1", b.below(want, shape=front), b.leaf(Kind.INT, back))
    return form("$0 'r_ight t_able $1", b.leaf(Kind.INT, front), b.below(want, shape=back))


@rule("views", 1.5)
def replicate_evenly(b: Builder, want: Want) -> Node | None:
    if not want.shape:
        return None
    axis = b.between(0, want.rank - 1)
    copies = b.pick(*(count for count in range(1, 6) if want.shape[axis] % count == 0))
    data = b.below(want, shape=resized(want.shape, axis, want.shape[axis] // copies))
    return form(f"{copies} r_eplicate{subscript(axis)} $0", data)


@rule("views", 2, [Kind.INT])
def ranges(b: Builder, want: Want) -> Node | None:
    if want.rank == 0:
        return form("t_ally $0", b.below(want, b.kind(), b.shape()))
    if want.rank == 1 and want.count <= MOST_RANK and b.chance(0.3):
        return form("s_hape $0", b.below(want, b.kind(), b.shape(want.count)))
    return form(f"{b.pick('r_ange', 'o_ffsets')} {want.count}") if want.rank == 1 else None


@rule("views", 0.3)
def require_shape(b: Builder, want: Want) -> Node | None:
    shape = (*want.shape, 1) if b.risky() else want.shape
    return form(f"{strand(shape)} r_equireShape $0", b.below(want)) if shape else None

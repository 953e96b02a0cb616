"""Chains of ops on a tensor of any rank, which test views, reductions and the planner's layouts.

A shape is a list of ints and of the names of run-time sizes. Each move takes a tensor's name, its
shape and an axis. It returns an expression and that one's shape, or None if it does not apply.
"""

import math

MOST_RANK = 5
MOST_ELEMENTS = 200


def with_size(shape, axis, *sizes):
    return [*shape[:axis], *sizes, *shape[axis + 1 :]]


def fixed_elements(shape):
    return math.prod(size for size in shape if isinstance(size, int))


# Moves along any axis.


def permuted(w, y, shape, axis):
    order = w.random.sample(range(len(shape)), len(shape))
    return f"{y}.permute({order}){w.pick(('', '', '.contiguous()'))}", [shape[k] for k in order]


def along(w, y, shape, axis):
    smooth = (
        "{0}.flip({1})", "{0}.softmax({1})", "{0}.roll(-1, {1})", "{0}.cumsum({1}).tanh()",
        "{0} * {0}.narrow({1}, 0, 1).tanh()", "{0} - {0}.select({1}, -1).unsqueeze({1})",
        "F.normalize({0}.sigmoid(), dim={1})", "{0}.sigmoid().cumprod({1})",
        "{0}.diff(dim={1}, prepend={0}.narrow({1}, 0, 1))",
    )  # fmt: skip
    return w.form(smooth, ("{0}.sort({1}, True)[0]",)).format(y, axis), shape


def centred(w, y, shape, axis):
    axes = w.random.sample(range(len(shape)), w.random.randint(1, len(shape)))
    return f"{y} - {y}.{w.form(('mean', 'logsumexp'), ('amin',))}({axes}, True) / 2", shape


def multiplied_out(w, y, shape, axis):
    sizes = [size if isinstance(size, int) and w.chance(0.6) else 1 for size in shape]
    return f"{y} {w.pick('+*-')} {w.parameter(*sizes)}.tanh()", shape


def stacked(w, y, shape, axis):
    forms = ("torch.stack([{0}, {0}.cos()], {1})", "{0}.unsqueeze({1}).repeat_interleave(2, {1})")
    return w.pick(forms).format(y, axis), with_size(shape, axis, 2, shape[axis])


def merged(w, y, shape, axis):
    if axis + 1 < len(shape):
        flat = f"{y}.flatten({axis}, {axis + 1}).{w.pick(('roll(1, {})', 'flip({})')).format(axis)}"
        return f"{flat}.reshape({y}.shape)", shape
    return None


# Moves along an axis of fixed size.


def reduced(w, y, shape, axis):
    kind = w.form(("mean", "logsumexp", "tanh().prod"), ("amax",))
    return f"{y}.{kind}({axis})", with_size(shape, axis)


def cut(w, y, shape, axis):
    start, step = w.random.randrange(shape[axis]), w.pick((1, 1, 2))
    size = len(range(start, shape[axis], step))
    return f"{y}[{':, ' * axis}{start}::{step}]", with_size(shape, axis, size)


def picked(w, y, shape, axis):
    rows = [w.random.randrange(shape[axis]) for _ in range(w.random.randint(1, 4))]
    return f"{y}[{':, ' * axis}{rows}]", with_size(shape, axis, len(rows))


def extended(w, y, shape, axis):
    sides = [0, 0] * (len(shape) - 1 - axis) + [w.pick((0, 1)), w.pick((1, 2))]
    if w.chance(0.5):
        return f"F.pad({y}, {sides})", with_size(shape, axis, shape[axis] + sum(sides))
    return f"torch.cat([{y}.sin(), {y}], {axis})", with_size(shape, axis, 2 * shape[axis])


def windowed(w, y, shape, axis):
    size, step = w.random.randint(1, min(shape[axis], 3)), w.pick((1, 2))
    count = (shape[axis] - size) // step + 1
    return f"{y}.unfold({axis}, {size}, {step})", [*with_size(shape, axis, count), size]


def parted(w, y, shape, axis):
    count = w.pick([count for count in range(1, 5) if shape[axis] % count == 0])
    sizes = (count, shape[axis] // count)
    return f"{y}.unflatten({axis}, {sizes})", with_size(shape, axis, *sizes)


def contracted(w, y, shape, axis):
    size = w.width()
    weight = w.parameter(size, shape[axis])
    if w.chance(0.5):
        return f"torch.tensordot({y}, {weight}, ([{axis}], [1]))", [*with_size(shape, axis), size]
    return f"torch.tensordot({weight}, {y}, ([1], [{axis}]))", [size, *with_size(shape, axis)]


def paired(w, y, shape, axis):
    if axis + 1 == len(shape):
        return None
    rows = f"{y}.movedim({axis}, -2).tanh()"
    if isinstance(shape[-1], int):
        return f"{rows} @ {rows}.mT / {shape[-1]}", [
            *with_size(shape, axis)[:-1],
            *[shape[axis]] * 2,
        ]
    return None


def overwritten(w, y, shape, axis):
    copy, at = w.define(f"{y}.clone()", None).name, w.random.randrange(shape[axis])
    w.write(f"{copy}.movedim({axis}, 0)[{at}:] {w.pick(('=', '-='))} {y}.select({axis}, 0).sin()")
    return copy, shape


ANY_AXIS = (permuted, permuted, along, along, centred, multiplied_out, stacked, merged)
FIXED_AXIS = (reduced, cut, picked, extended, windowed, parted, contracted, paired, overwritten)


def scrambled(w, value, names):
    """`value` has the run-time axes `names` and then its width, and so has the result."""
    y, shape = value.name, [*names, value.width]
    for _ in range(w.random.randint(2, 6)):
        axis = w.random.randrange(len(shape))
        is_fixed = isinstance(shape[axis], int)
        moved = w.pick(ANY_AXIS + FIXED_AXIS * 2 * is_fixed)(w, y, shape, axis)
        if moved and len(moved[1]) <= MOST_RANK and fixed_elements(moved[1]) <= MOST_ELEMENTS:
            y, shape = w.define(moved[0], None).name, moved[1]
    places, width = [shape.index(name) for name in names], fixed_elements(shape)
    front = f"{y}.movedim({places}, {list(range(len(names)))})"
    return w.define(f"{front}.reshape(*{value.name}.shape[:-1], {width})", width)

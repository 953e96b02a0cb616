"""Loops over time: how they walk, what they carry, and how they collect their results."""

from .steps import statements
from .writer import CONDITIONS, Value

# What comes before the loop, its header, and the first lines of its body. Each defines t and frame.
LOOPS = (
    ("", "for t in range(len({0})):", "frame = {0}[t]"),
    ("", "for t in range({0}.size(0)):", "frame = {0}[{0}.size(0) - 1 - t]"),
    ("", "for t in reversed(range(len({0}))):", "frame = {0}[t, :, :]"),
    ("", "for t in range(len({0}) - 1, -1, -1):", "frame = {0}.transpose(0, 1)[:, t]"),
    ("", "for t, frame in enumerate({0}):", ""),
    ("", "for t, frame in enumerate({0}.flip(0).unbind(0)):", ""),
    ("", "for t, frame in zip(range(len({0})), {0}):", ""),
    ("", "for t, piece in enumerate({0}.split(1)):", "frame = piece[0]"),
    ("", "for t, piece in enumerate({0}.split(3)):", "frame = piece.mean(0)"),
    ("", "for t in range(0, len({0}), 2):", "frame = {0}[t]"),
    ("", "for t in range(len({0})):", "frame = {0}[max(t - 1, 0)] - {0}[t // 2]"),
    ("", "for t in range(len({0})):", "frame = {0}[: t + 1].mean(0)"),
    ("", "for t in range(len({0})):", "frame = {0}[t - 1] - {0}[t : t + 2].sum(0) / 2"),
    ("", "for t in range(len({0})):", "frame = {0}[(t + int(words[0, 0])) % len({0})]"),
    ("", "for t in range(min(len({0}), 3)):", "frame = {0}[-1 - t]"),
    ("", "for t in range(max(1, min(len({0}), int(lengths.max())))):", "frame = {0}.select(0, t)"),
    ("z = {0}.permute(1, 2, 0).contiguous()", "for t in range(len({0})):", "frame = z[..., t]"),
    ("t = -1", "while t + 1 < len({0}):", "t += 1\nframe = {0}[t]"),
)  # fmt: skip
# The start, the step and the end of collecting `value` in `out`.
WHOLE = "{out} = {zeros}.repeat(len({source}), 1, 1)"
COLLECTORS = (
    ("{out} = []", "{out}.append({value})", "torch.stack({out})"),
    ("{out} = []", "{out} += [{value}]", "torch.stack({out}, 1).transpose(0, 1)"),
    ("{out} = []", "{out}.append({value}.t())", "torch.stack({out}, 2).permute(2, 1, 0)"),
    ("{out} = []", "{out} = [{value}] + {out}", "torch.stack({out})"),
    ("{out} = []", "{out}.insert(0, {value}[None])", "torch.cat({out})"),
    ("{out} = []", "{out}.append({value})", "torch.stack({out}[::-1])"),
    ("{out} = []", "{out}.append({value})", "torch.cat({out}).view(len({out}), x.size(1), -1)"),
    ("{out} = []", "{out}.append(({value}, t))", "torch.stack([y / (k + 1) for y, k in {out}])"),
    ("{out} = []", "{out} = {out}[-2:] + [{value}]", "torch.stack({out})"),
    ("{out} = []", "{out}.extend([{value}, -{value}])", "torch.stack({out})"),
    ("{out} = [{zeros}]", "{out}.append({value} - 0.5 * {out}[-1])", "torch.stack({out})"),
    ("{out} = [{zeros}]", "{out}.append({value} - {out}[0])", "torch.stack({out}[1:])"),
    ("{out} = [{zeros}]", "if words[0, 0] != t % 3: {out}.append({value})", "torch.stack({out})"),
    ("{out} = [{zeros}] * len({source})", "{out}[t] = {value}", "torch.stack({out})"),
    ("{out} = {zeros}[None]", "{out} = torch.cat([{out}, {value}[None]])", "{out}"),
    ("{out} = {zeros}.t()[None]", "{out} = torch.cat([{value}.t()[None], {out}])", "{out}.mT"),
    (WHOLE, "{out}[t] = {value}", "{out}"),
    (WHOLE, "{out}[t // 2] += {value}", "{out}"),
    (WHOLE, "{out}[t] = {value} - {out}[t - 1] / 2", "{out}"),
    (WHOLE, "{out}[t:] += {value} / 4", "{out}"),
    (WHOLE, "{out}.permute(2, 0, 1)[:, -1 - t] = {value}.t()", "{out}"),
    (WHOLE + ".permute(1, 2, 0) + 0", "{out}[:, :, t] = {value}", "{out}.permute(2, 0, 1)"),
    ("{out} = {zeros}.repeat(2, 1, 1)", "{out}[t % 2] = {value}", "{out}"),
    ("{out} = {zeros}.repeat(3, 1, 1)", "{out} = torch.cat([{out}[1:], {value}[None]])", "{out}"),
    ("{out} = {zeros}.repeat(3, 1, 1)", "{out} = {out}.roll(1, 0)\n{out}[0] = {value}", "{out}"),
    ("{out} = {zeros}", "{out} = {out} + {value}", "({out} / len({source}))[None]"),
    ("{out} = 0", "{out} += {value} / len({source})", "{out}[None]"),
)  # fmt: skip
# Steps of a square matrix {m} for each row, which is fed the outer product {outer}.
MATRIX_STEPS = (
    "{m} = 0.8 * {m} + {outer}",
    "{m} = 0.7 * {m}.mT - {outer}",
    "{m} = ({m} @ {m} / 4 + {outer}).tanh()",
    "{m} = ({m} - {m}.mT) / 3 + {outer}",
    "{m} = ({m}.flip(1) + {outer}).softmax(1)",
    "{m} = {m}.clone()\n{m}.mT.mul_(0.5).add_({outer})",
    "{m} = {m}.mT + 0\n{m}[:, 0] = {outer}[:, -1]",
)


class State:
    """A value that a loop carries. It may be an attribute, which the next call then sees."""

    def __init__(self, w, width):
        self.w, self.width = w, width
        first = w.pick(("zeros",) * 4 + ("learned", "row", "None") + ("kept",) * 9 * w.has_state)
        self.starts_as_none = first in ("None", "kept")
        self.attribute = w.member("None") if first == "kept" else None
        if first == "learned":
            first = f"{w.parameter(1, width)}.expand(x.size(1), -1)"
        elif first in ("zeros", "row"):
            first = w.zeros(width) + (".t().contiguous().t()" if first == "row" else "")
        self.value = w.define(self.attribute or first, width)
        self.name = self.value.name

    def begin_step(self):
        if self.starts_as_none:
            with self.w.block(f"if {self.name} is None:"):
                self.w.write(f"{self.name} = {self.w.zeros(self.width)}")

    def update(self, values):
        fed = self.w.of_width(values, self.width)
        self.w.write(f"{self.name} = ({fed} + 0.3 * {self.name} + 0.1).tanh()")
        return self.value

    def keep(self):
        if self.attribute:
            self.w.write(f"{self.attribute} = {self.name}.detach()")


def shuffle_states(w, states, values):
    """Makes states delay lines, aliases or swaps of one another, or changes one in place."""
    if not states or w.chance(0.6):
        return
    first = w.pick(states)
    other = w.pick([value for value in values if value.width == first.width])
    forms = ["{0} = {1}", "{0} = {1}.flip(0)", "{0} = {0}.clone(); {0}[:, :1] = {1}[:, -1:]"]
    forms += ["{0} = {0}.t().reshape({0}.shape)", "{0} = torch.cat([{0}[:, 1:], {1}[:, :1]], 1)"]
    forms += ["{0}, {1} = {1}, {0}"] * 3 * (other in states)
    w.write(w.pick(forms).format(first.name, other.name))


def step_matrix(w, matrix, values):
    row, column = (f"{w.of_width(values, matrix.width)}.tanh()" for _ in range(2))
    outer = f"({row}[:, :, None] * {column}[:, None])"
    w.write(w.pick(MATRIX_STEPS).format(m=matrix.name, outer=outer))
    return w.define(f"({matrix.name} @ {row}[..., None])[..., 0] / 4", matrix.width)


def step(w, frame, states, matrix):
    """Writes a loop's body after its frame, and returns the values in it."""
    for state in states:
        state.begin_step()
    values = [frame]
    for state in states:
        values = statements(w, [*values, frame, state.value], w.pick((0, 0, 1, 1, 2)))
        values.append(state.update(values))
    shuffle_states(w, [state.value for state in states], values)
    if matrix:
        values.append(step_matrix(w, matrix, values))
    return statements(w, values, w.pick((0, 0, 1, 1)) + (not states))


def loop(w, source):
    """Writes a loop over a sequence, and returns a new sequence and the names that it carried."""
    widths = [w.pick((source.width, w.width())) for _ in range(2)]
    states = [State(w, w.pick(widths)) for _ in range(w.pick((0, 0, 1, 1, 1, 1, 1, 1, 1, 2, 2, 3)))]
    matrix = None
    if w.chance(0.07):
        size = w.pick((2, 3, 4, 8, 9, 16))
        matrix = w.define(f"x.new_zeros(x.size(1), {size}, {size})", size)
    names = {"out": w.fresh("out"), "source": source.name}
    start, collect, end = w.pick(COLLECTORS)
    before, header, opening = (text.format(source.name) for text in w.pick(LOOPS))
    w.write(before)
    place = len(w.lines)
    with w.block(header):
        w.write(opening)
        values = step(w, Value("frame", source.width), states, matrix)
        value = w.recent(values)
        w.write(collect.format(value=value.name, **names))
        if w.chance(0.1):
            with w.block(f"if {w.pick(CONDITIONS)}:"):
                w.write(w.pick(("break", "continue")))
            for state in states[:1]:
                w.write(f"{state.name} = {state.name} * 0.5")
    w.lines.insert(place, start.format(zeros=w.zeros(value.width), **names))
    for state in states:
        state.keep()
    carried = [each.name for each in (*states, matrix) if each]
    return w.define(end.format(**names), value.width), carried

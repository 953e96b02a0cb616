"""Writes random recurrent programs, each a module with forward(x, words, lengths).

x is [T, B, FEATURES], words [T, B] and lengths [B]. A program depends on its seed alone. Values
stay of order 1 and branch only on the inputs, so that rounding cannot change a result by much.
"""

import random
from contextlib import contextmanager
from typing import NamedTuple

FEATURES = 6
VOCABULARY = 4
WIDTHS = (1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 31, 33)
UNARY = (
    "{}.tanh()", "torch.sigmoid({})", "F.relu({})", "-{}", "{}.abs()", "{} * 0.5", "1 - {}",
    "{} / 3", "{} * 1", "{}.clamp(-0.7, 0.9)", "F.softplus({})", "F.silu({})", "F.gelu({})",
    "{}.sin()", "{}.tanh() ** 2", "(-{}.abs()).exp()", "{}.softmax(-1)", "{}.log_softmax(1) / 4",
    "{}.flip(1)", "{}.flip(0)", "{}.roll(1, 1)", "{}.cumsum(1) / 4", "{}.t().tanh().t()",
    "{}.double().cos().to(x.dtype)", "{}.unsqueeze(1).squeeze(1)", "{}.detach()",
    "{0}.reshape(-1).tanh().view({0}.shape)", "{0} - {0}.mean(0)",
    "{0} - {0}.amax(1, keepdim=True)",
    "{0} * torch.rsqrt({0}.pow(2).mean(-1, keepdim=True) + 0.5)",
)  # fmt: skip
BINARY = (
    "{} + {}", "{} - {}", "{} * {}.tanh()", "{} / (1 + {}.abs())", "torch.maximum({}, {})",
    "{0} + 0.5 * ({1} - {0})", "torch.where((lengths > 1)[:, None], {}, {})",
)  # fmt: skip
# The header, and the first lines of the body. Each defines t and frame.
LOOPS = (
    ("for t in range(len({0})):", "frame = {0}[t]"),
    ("for t in range({0}.size(0)):", "frame = {0}[{0}.size(0) - 1 - t]"),
    ("for t in reversed(range(len({0}))):", "frame = {0}[t, :, :]"),
    ("for t in range(len({0}) - 1, -1, -1):", "frame = {0}.transpose(0, 1)[:, t]"),
    ("for t, frame in enumerate({0}):",),
    ("for t, frame in enumerate({0}.flip(0).unbind(0)):",),
    ("for t, frame in zip(range(len({0})), {0}):",),
    ("for t, piece in enumerate({0}.split(1)):", "frame = piece[0]"),
    ("for t in range(0, len({0}), 2):", "frame = {0}[t]"),
    ("for t in range(len({0})):", "frame = {0}[max(t - 1, 0)] - {0}[t // 2]"),
    ("for t in range(len({0})):", "frame = {0}[: t + 1].mean(0)"),
    ("for t in range(min(len({0}), 3)):", "frame = {0}[-1 - t]"),
)
CONDITIONS = ("t % 2 == 0", "t == 0", "t > 1", "x[0, 0, 0] > 0", "words[0, 0] != t", "len(x) > 3")
# The start, the step and the end of collecting `value` in `out`.
COLLECTORS = (
    ("{out} = []", "{out}.append({value})", "torch.stack({out})"),
    ("{out} = []", "{out} += [{value}]", "torch.stack({out}, 1).transpose(0, 1)"),
    ("{out} = []", "{out} = [{value}] + {out}", "torch.stack({out})"),
    ("{out} = []", "{out}.insert(0, {value}[None])", "torch.cat({out})"),
    ("{out} = []", "{out}.append({value})", "torch.stack({out}[::-1])"),
    ("{out} = [{zeros}]", "{out}.append({value} - 0.5 * {out}[-1])", "torch.stack({out})"),
    ("{out} = {zeros}[None]", "{out} = torch.cat([{out}, {value}[None]])", "{out}"),
    ("{out} = {zeros}.repeat(len({source}), 1, 1)", "{out}[t] = {value}", "{out}"),
    ("{out} = {zeros}.repeat(len({source}), 1, 1)", "{out}[t // 2] += {value}", "{out}"),
    (
        "{out} = {zeros}.repeat(len({source}), 1, 1)",
        "{out}[t] = {value} - {out}[t - 1] / 2",
        "{out}",
    ),
    ("{out} = {zeros}.repeat(2, 1, 1)", "{out}[t % 2] = {value}", "{out}"),
    ("{out} = {zeros}.repeat(3, 1, 1)", "{out} = torch.cat([{out}[1:], {value}[None]])", "{out}"),
    ("{out} = []", "{out}.extend([{value}, -{value}])", "torch.stack({out})"),
    ("{out} = [{zeros}]", "if words[0, 0] != t % 3: {out}.append({value})", "torch.stack({out})"),
    ("{out} = {zeros}", "{out} = {out} + {value}", "({out} / len({source}))[None]"),
)
SEQUENCE_VIEWS = ("{}", "{}", "{}.flip(0)", "{}[::2]", "{}[-1:]", "torch.cat([{0}, {0}.flip(0)])")
ENDINGS = ("{}", "{}", "{}[-1]", "{}.permute(1, 2, 0)", "{}.mean(0)", "{}.flatten(1)", "{}[:, -1]")


class Value(NamedTuple):
    """A tensor of shape [B, width], or a sequence of them."""

    name: str
    width: int


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.members, self.lines, self.layers = [], [], {}
        self.depth = self.count = 0
        self.wants_gradients = self.chance(0.25)

    def chance(self, probability):
        return self.random.random() < probability

    def pick(self, choices):
        return self.random.choice(choices)

    def recent(self, values):
        return self.pick(values[-3:] if self.chance(0.6) else values)

    def fresh(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def write(self, line):
        self.lines.append("    " * self.depth + line)

    @contextmanager
    def block(self, header):
        self.write(header)
        self.depth += 1
        yield
        self.depth -= 1

    def define(self, expression, width):
        value = Value(self.fresh("v"), width)
        self.write(f"{value.name} = {expression}")
        return value

    def member(self, expression):
        name = f"self.{self.fresh('m')}"
        self.members.append(f"{name} = {expression}")
        return name

    def parameter(self, *shape):
        return self.member(f"nn.Parameter(torch.zeros{shape})")

    def product(self, value, width):
        form = self.random.randrange(5)
        if form == 0:
            return f"({value.name} @ {self.parameter(width, value.width)}.t())"
        if form == 1:
            return f"({self.parameter(width, value.width)} @ {value.name}.t()).t()"
        shape = (value.width, width)
        if shape not in self.layers or self.chance(0.6):
            self.layers[shape] = self.member(f"nn.Linear(*{shape}, bias={self.chance(0.7)})")
        return f"{self.layers[shape]}({value.name})"

    def of_width(self, values, width):
        fitting = [value for value in values if value.width == width]
        if fitting and self.chance(0.7):
            return self.recent(fitting).name
        return self.product(self.recent(values), width)

    # Each of these writes some statements and returns the values that they define.

    def unary(self, values):
        value = self.recent(values)
        return [self.define(self.pick(UNARY).format(value.name), value.width)]

    def binary(self, values):
        value = self.recent(values)
        other = self.of_width(values, value.width)
        if self.chance(0.15):
            other = f"{self.pick(values).name}.mean(1, keepdim=True)"
        elif self.chance(0.15):
            other = self.parameter(value.width)
        return [self.define(self.pick(BINARY).format(value.name, other), value.width)]

    def gates(self, values):
        width, count = self.pick(WIDTHS[:8]), self.random.randint(1, 4)
        terms = [self.product(self.pick(values), width * count) for _ in range(2)]
        terms += [self.parameter(width * count)] * self.chance(0.5)
        self.random.shuffle(terms)
        names = [self.fresh("v") for _ in range(count)]
        self.write(f"{', '.join(names)}, = ({' + '.join(terms)}).chunk({count}, 1)")
        return [Value(name, width) for name in names]

    def joined(self, values):
        parts = [self.pick(values) for _ in range(self.random.randint(2, 3))]
        names = ", ".join(part.name for part in parts)
        whole = self.define(f"torch.cat([{names}], -1)", sum(part.width for part in parts))
        widths = self.random.sample(WIDTHS, self.random.randint(1, 2))
        return [self.define(self.product(whole, width), width) for width in widths]

    def sliced(self, values):
        value = self.recent(values)
        start, step = self.random.randrange(value.width), self.pick((1, 1, 2))
        width = len(range(start, value.width, step))
        return [self.define(f"{value.name}[:, {start}::{step}]", width)]

    def normalised(self, values):
        width = self.pick(WIDTHS[3:])
        layer = self.member(f"nn.{self.pick(('LayerNorm', 'BatchNorm1d'))}({width}, eps=0.1)")
        return [self.define(f"{layer}({self.product(self.recent(values), width)})", width)]

    def written(self, values):
        value = self.recent(values)
        copy = self.define(f"{value.name}.clone()", value.width)
        start = self.random.randrange(value.width)
        source = self.of_width(values, value.width - start)
        part = f"{copy.name}[:, {start}:]"
        forms = ("{} = {}", "{} += {}", "{}.sub_({})", "{}[0] = {}[-1]", "{}.copy_({}).mul_(0.5)")
        self.write(self.pick(forms).format(part, source))
        return [copy]

    def scaled(self, values):
        width = self.pick(WIDTHS)
        expression = self.product(self.recent(values), width)
        for _ in range(self.random.randint(1, 3)):
            operator, shape = self.pick("+-*/"), self.pick(((width,), (1, width), (1,)))
            expression = f"({expression} {operator} ({self.parameter(*shape)}.abs() + 0.7))"
        return [self.define(expression, width)]

    def mixed_across_rows(self, values):
        a, b = self.recent(values).name, self.recent(values)
        return [self.define(f"{a}.tanh() @ ({a}.tanh().t() @ {b.name}) / {a}.numel()", b.width)]

    def masked(self, values):
        value = self.recent(values)
        other = self.of_width(values, value.width)
        expression = f"torch.where((t < lengths)[:, None], {value.name}, {other})"
        return [self.define(expression, value.width)]

    def embedded(self, values):
        width = self.pick(WIDTHS)
        table = self.member(f"nn.Embedding({VOCABULARY}, {width})")
        return [self.define(f"{table}(words[min(t, len(words) - 1)])", width)]

    def attended(self, values):
        query = self.of_width(values, FEATURES)
        weights = f"torch.einsum('tbf,bf->bt', x, {query}).mul(0.3).softmax(1)"
        return [self.define(f"torch.bmm({weights}[:, None], x.transpose(0, 1))[:, 0]", FEATURES)]

    def branched(self, values):
        result = self.define(*self.recent(values))
        for header in [f"if {self.pick(CONDITIONS)}:", "else:"][: self.random.randint(1, 2)]:
            with self.block(header):
                inner = self.statements(values, self.random.randint(0, 2))
                self.write(f"{result.name} = {self.of_width(inner, result.width)}")
        return [result]

    def repeated(self, values):
        result, counter = self.define(*self.recent(values)), self.fresh("k")
        limit = self.pick(("2", "t % 3", "int(words[0, 0])"))
        is_while = self.chance(0.4)
        self.write(f"{counter} = 0")
        header = f"while {counter} < {limit}:" if is_while else f"for {counter} in range({limit}):"
        with self.block(header):
            inner = self.statements([*values, result], self.random.randint(1, 2))
            self.write(f"{result.name} = {self.of_width(inner, result.width)}.tanh()")
            self.write(f"{counter} += 1")
        return [result]

    def statements(self, values, count):
        kinds = [self.unary, self.binary] * 4 + [self.gates, self.joined] * 2
        kinds += [self.sliced, self.normalised, self.written, self.masked, self.embedded]
        kinds += [self.scaled, self.mixed_across_rows]
        kinds += [self.attended, self.branched, self.repeated] * (self.depth < 3)
        values = list(values)
        for _ in range(count):
            values += self.pick(kinds)(values)
        return values

    def zeros(self, width):
        return f"x.new_zeros(x.size(1), {width})"

    def first_state(self, width):
        """Returns the state, and whether it starts as None."""
        forms = (self.zeros(width), f"{self.parameter(1, width)}.expand(x.size(1), -1)", "None")
        first = self.random.choices(forms, (3, 1, 1))[0]
        return self.define(first, width), first == "None"

    def shuffle_states(self, states, values):
        """Makes states delay lines, aliases or swaps of one another, or changes one in place."""
        if not states or self.chance(0.6):
            return
        first = self.pick(states)
        other = self.pick([value for value in values if value.width == first.width])
        forms = ["{0} = {1}", "{0} = {1}.flip(0)", "{0} = {0}.clone(); {0}[:, :1] = {1}[:, -1:]"]
        forms += ["{0}, {1} = {1}, {0}"] * 3 * (other in states)
        self.write(self.pick(forms).format(first.name, other.name))

    def step(self, source, states):
        """Writes a loop's body after its frame, and returns the values in it."""
        for state, starts_as_none in states:
            if starts_as_none:
                with self.block(f"if {state.name} is None:"):
                    self.write(f"{state.name} = {self.zeros(state.width)}")
        frame = Value("frame", source.width)
        values = [frame]
        for state, _ in states:
            values = self.statements([*values, frame, state], self.random.randint(1, 3))
            fed = self.of_width(values, state.width)
            self.write(f"{state.name} = ({fed} + 0.3 * {state.name} + 0.1).tanh()")
            values.append(state)
        self.shuffle_states([state for state, _ in states], values)
        return self.statements(values, self.random.randint(0, 2))

    def layer(self, source):
        """Writes a loop over a sequence, and returns a new sequence and the last states."""
        count = self.pick((0, 1, 1, 1, 2, 2, 3))
        widths = self.random.sample(WIDTHS, 2)
        states = [self.first_state(self.pick(widths)) for _ in range(count)]
        width = self.pick(WIDTHS)
        names = {"out": self.fresh("out"), "zeros": self.zeros(width), "source": source.name}
        start, collect, end = self.pick(COLLECTORS)
        header, *opening = self.pick(LOOPS)
        self.write(start.format(**names))
        with self.block(header.format(source.name)):
            for line in opening:
                self.write(line.format(source.name))
            value = self.of_width(self.step(source, states), width)
            self.write(collect.format(value=value, **names))
            if self.chance(0.08):
                with self.block(f"if {self.pick(CONDITIONS)}:"):
                    self.write(self.pick(("break", "continue")))
                for state, _ in states[:1]:
                    self.write(f"{state.name} = {state.name} * 0.5")
        whole = self.define(end.format(**names), width)
        return self.define(self.pick(SEQUENCE_VIEWS).format(whole.name), width), states

    def library_layer(self, source):
        """Applies a module to the whole sequence."""
        width, kind = self.pick(WIDTHS), self.pick(("LSTM", "GRU", "RNN", "Conv1d", "Linear"))
        if kind == "Linear":
            layer = self.member(f"nn.Linear({source.width}, {width})")
            return self.define(f"{layer}({source.name})", width)
        if kind == "Conv1d":
            conv = f"nn.Conv1d({source.width}, {width}, 3, {self.pick((1, 2))}, 1)"
            layer = self.member(f"nn.Sequential({conv}, nn.BatchNorm1d({width}))")
            return self.define(f"{layer}({source.name}.permute(1, 2, 0)).permute(2, 0, 1)", width)
        both = self.chance(0.4)
        layer = self.member(f"nn.{kind}({source.width}, {width}, bidirectional={both})")
        return self.define(f"{layer}({source.name})[0]", width * (1 + both))

    def forward(self):
        if self.wants_gradients:
            self.write("x = x.detach().requires_grad_()")
        sequence, results = Value("x", FEATURES), []
        for _ in range(self.pick((1, 1, 1, 2))):
            sequence, states = self.layer(sequence)
            if self.chance(0.15):
                sequence = self.library_layer(sequence)
            results += [state.name for state, _ in states if self.chance(0.6)]
        results.append(self.pick(ENDINGS).format(sequence.name))
        if self.wants_gradients:
            self.write(f"loss = x.mean() + {' + '.join(f'{y}.sin().sum()' for y in results)}")
            gradients = "torch.autograd.grad(loss, [x, *self.parameters()], materialize_grads=True)"
            results.append(f"torch.cat([g.flatten() for g in {gradients}])")
        self.write(f"return [{', '.join(results)}]")


def generate(seed):
    """The source of `class Program<seed>`."""
    writer = Writer(seed)
    writer.forward()
    lines = [f"class Program{seed}(nn.Module):", "    def __init__(self):"]
    lines += [f"        {line}" for line in ["super().__init__()", *writer.members]]
    lines += ["", "    def forward(self, x, words, lengths):"]
    lines += [f"        {line}" for line in writer.lines]
    return "\n".join(lines) + "\n"

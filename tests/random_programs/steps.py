"""The statements of one time step. Each kind takes the values so far, and returns new ones."""

from .integers import counted
from .shapes import scrambled
from .writer import CONDITIONS, FEATURES, VOCABULARY, WIDTHS, Value

UNARY = (
    "{}.tanh()", "torch.sigmoid({})", "-{}", "{} * 0.5", "1 - {}", "{} / 3", "{} * 1",
    "F.softplus({})", "F.silu({})", "F.gelu({})", "{}.sin()", "{}.tanh() ** 2", "{}.softmax(-1)",
    "{}.log_softmax(1) / 4", "{}.flip(1)", "{}.flip(0)", "{}.roll(1, 1)", "{}.cumsum(1) / 4",
    "{}.t().tanh().t()", "{}.t().contiguous().t()", "{}.double().cos().to(x.dtype)",
    "{}.unsqueeze(1).squeeze(1)", "{}.detach()", "{0}.reshape(-1).tanh().view({0}.shape)",
    "{0}.t().reshape({0}.shape)", "{0} - {0}.mean(0)", "{0} - {0}.mean()", "{0} - {0}[0]",
    "{0} * torch.rsqrt({0}.pow(2).mean(-1, keepdim=True) + 0.5)", "{} / (t + 1)", "{} * 0.9**t",
    "{0} - {0}.logsumexp(1, True)", "{0} / ({0}.var(1, False, True) + 1).sqrt()", "{}.tril(1)",
    "{0}[:, -1:].expand_as({0})", "F.pad({}, (1, -1), value=0.25)", "{} * (words[0] > 1)[:, None]",
    "{0}[words[0] % len({0})]", "({0} * {0}).log1p()", "{}.masked_fill(x[0, :, :1] > 0, 0.5)",
    "{0} + torch.arange({0}.size(1)).eq(t % 3)", "{0} - {0}.gather(1, words[:1].T % {0}.size(1))",
)  # fmt: skip
KINKED_UNARY = (
    "F.relu({})", "{}.abs()", "{}.clamp(-0.7, 0.9)", "(-{}.abs()).exp()", "F.hardtanh({})",
    "{0} - {0}.amax(1, keepdim=True)", "{0} - {0}.min(0).values", "{}.sort(1).values",
    "{}.cummax(1)[0]", "F.leaky_relu({}, 0.2)", "F.elu({})", "F.max_pool1d({}, 3, 1, 1)",
)  # fmt: skip
BINARY = (
    "{} + {}", "{} - {}", "{} * {}.tanh()", "{} / (1 + {}.square())", "{0} + 0.5 * ({1} - {0})",
    "torch.where((lengths > 1)[:, None], {}, {})", "{0}.lerp({1}, {0}.sigmoid())",
    "torch.where((t < lengths)[:, None], {}, {})", "torch.logaddexp({}, {})",
)  # fmt: skip
KINKED_BINARY = ("torch.maximum({}, {})", "{} / (1 + {}.abs())")
# Each keeps the size of {0}, which is [B, heads, size].
HEADS = (
    "{0}.transpose(1, 2)", "{0}.softmax(1)", "{0} - {0}.mean(2, True)", "{0}.flip(1, 2)",
    "{0} * {0}.sum(1, True).tanh()", "({0} @ {0}.mT).softmax(-1) @ {0}", "{0}.roll(1, 1)",
    "{0} - {0}.mean((0, 2), True)", "torch.stack({0}.unbind(1)[::-1], 2)", "{0}.cumsum(1) / 2",
    "torch.einsum('bhd,bg->bhd', {0}, {0}[:, :, 0].tanh()) / 2", "{0}.permute(2, 0, 1).sin()",
    "F.group_norm({0}, 1, eps=0.1)", "F.avg_pool1d({0}, 3, 1, 1)",
)  # fmt: skip
# {a} is written in place, and {b} has its shape.
WRITES = (
    "{a}[:, {k}:] = {b}[:, {k}:]", "{a}[:, {k}:] += {b}[:, :1]", "{a}[0] = {b}[-1]",
    "{a}[:, {k}:].copy_({b}[:, {k}:]).mul_(0.5)", "{a}.t()[{k}] = {b}[:, 0]",
    "{a}.t().sub_({b}.t())",
    "{a}.t().copy_({b}.t() * 0.5)", "{a}[:, ::2] *= -1", "{a}[::2, {k}] = 0.25", "{a}.sub_({b})",
    "{a}[:, 1:] = {a}[:, :-1].clone()", "{a}[:] = {a}.flip(1)", "{a}[:] = {a}.flip(0) - {b}",
    "{a}.diagonal().zero_()", "{a}[lengths > 1] = 0.5", "{a}[:, t % {n}] = {b}[:, {k}]",
    "{a}[torch.arange(len({a})), words[0] % {n}] = {b}[:, {k}]", "{a} -= {a}.mean(0)",
    "{a}.scatter_add_(1, words[:1].T % {n}, {b}[:, :1])", "{a}.narrow(1, {k}, 1).neg_()",
    "{a}.masked_fill_(x[-1, :, :1] < 0, -0.5)", "{a}.unsqueeze(0)[0, -1].add_(1)",
    "for j in range({k}): {a}[:, j + 1] += {a}[:, j] / 4",
)  # fmt: skip
ALIASES = ("{}[:]", "{}.t().t()", "{}[None][0]", "{}", "{}.clone()", "{}.flip(1)", "{} + 0")


def unary(w, values):
    value = w.recent(values)
    return [w.define(w.form(UNARY, KINKED_UNARY).format(value.name), value.width)]


def binary(w, values):
    value = w.recent(values)
    if w.chance(0.15):
        other = f"{w.pick(values).name}.mean(1, keepdim=True)"
    elif w.chance(0.15):
        other = w.parameter(value.width)
    else:
        other = w.of_width(values, value.width)
    return [w.define(w.form(BINARY, KINKED_BINARY).format(value.name, other), value.width)]


def gates(w, values):
    width, count = w.pick(WIDTHS[:10]), w.random.randint(1, 4)
    terms = [w.product(w.pick(values), width * count) for _ in range(2)]
    terms += [w.parameter(width * count)] * w.chance(0.5)
    w.random.shuffle(terms)
    names = [w.fresh("v") for _ in range(count)]
    parts = (f"chunk({count}, 1)", f"split({width}, -1)", f"unflatten(1, (-1, {count})).unbind(2)")
    w.write(f"{', '.join(names)}, = ({' + '.join(terms)}).{w.pick(parts)}")
    mixed = " + ".join(f"{a}.sigmoid() * {b}.tanh()" for a, b in zip(names, names[1:] or names))
    return [Value(names[0], width), w.define(mixed, width)]


def joined(w, values):
    parts = [w.pick(values) for _ in range(w.random.randint(2, 3))]
    names = ", ".join(part.name for part in parts)
    whole = w.define(f"torch.cat([{names}], -1)", sum(part.width for part in parts))
    widths = [w.width() for _ in range(w.random.randint(0, 2))]
    return [whole, *(w.define(w.product(whole, width), width) for width in widths)]


def sliced(w, values):
    value = w.recent(values)
    start, step = w.random.randrange(value.width), w.pick((1, 1, 2, 3))
    return [w.define(f"{value.name}[:, {start}::{step}]", len(range(start, value.width, step)))]


def normalised(w, values):
    width = w.width(least=4)
    layer = w.member(f"nn.{w.pick(('LayerNorm', 'BatchNorm1d', 'RMSNorm'))}({width}, eps=0.1)")
    return [w.define(f"{layer}({w.of_width(values, width)})", width)]


def written(w, values):
    """Writes into a copy, of which another name may or may not be a view."""
    value = w.recent(values)
    copy = w.define(w.pick(("{}.clone()", "{} + 1", "(-{}.t()).t()")).format(value.name), value[1])
    alias = w.define(w.pick(ALIASES).format(copy.name), value.width)
    other = w.of_width(values, value.width)
    for _ in range(w.random.randint(1, 2)):
        names = {"a": w.pick((copy, alias)).name, "k": w.random.randrange(value.width)}
        w.write(w.pick(WRITES).format(b=other, n=value.width, **names))
    return [w.define(f"{copy.name} - 0.5 * {alias.name}", value.width)]


def scaled(w, values):
    width = w.width()
    expression = w.product(w.recent(values), width)
    for _ in range(w.random.randint(1, 3)):
        operator, shape = w.pick("+-*/"), w.pick(((width,), (1, width), (1,)))
        expression = f"({expression} {operator} ({w.parameter(*shape)}.square() + 0.7))"
    return [w.define(expression, width)]


def headed(w, values):
    heads, size = w.pick((1, 2, 3, 4)), w.pick((1, 2, 3, 4, 8, 17))
    whole = w.define(f"{w.of_width(values, heads * size)}.reshape(-1, {heads}, {size})", None).name
    if w.chance(0.3):
        w.write(
            f"{whole} = torch.einsum('bhd,hed->bhe', {whole}, {w.parameter(heads, size, size)})"
        )
    return [w.define(f"({w.pick(HEADS).format(whole)}).reshape(-1, {heads * size})", heads * size)]


def rearranged(w, values):
    return [scrambled(w, w.recent(values), ["B"])]


def convolved(w, values):
    """As in a convolutional cell, whose channels are its input and its state."""
    value = w.recent(values)
    channels = f"torch.stack([{value.name}, {w.of_width(values, value.width)}], 1)"
    layer = w.member(f"nn.Conv1d(2, 2, 3, padding=1, groups={w.pick((1, 1, 2))})")
    return [w.define(f"{layer}({channels}).flatten(1)", 2 * value.width)]


def descended(w, values):
    """A gradient that is taken within the step."""
    value = w.recent(values)
    leaf = w.define(f"{value.name}.detach().requires_grad_()", value.width).name
    energy = (
        f"({leaf}.sin() * {w.of_width(values, value.width)}.detach()).softmax(1).square().sum()"
    )
    return [w.define(f"{value.name} - torch.autograd.grad({energy}, {leaf})[0]", value.width)]


def mixed_across_rows(w, values):
    a, b = w.recent(values).name, w.recent(values)
    return [w.define(f"{a}.tanh() @ ({a}.tanh().t() @ {b.name}) / {a}.numel()", b.width)]


def embedded(w, values):
    width = w.width()
    table = w.member(f"nn.Embedding({VOCABULARY}, {width})")
    return [w.define(f"{table}(words[min(t, len(words) - 1)])", width)]


def attended(w, values):
    query, memory = w.of_width(values, FEATURES), w.pick(("x", "x[: t + 1]", "x.flip(0)[:3]"))
    weights = f"torch.einsum('tbf,bf->bt', {memory}, {query}).mul(0.3).softmax(1)"
    return [w.define(f"torch.bmm({weights}[:, None], {memory}.transpose(0, 1))[:, 0]", FEATURES)]


def branched(w, values):
    result = w.define(*w.recent(values))
    for header in [f"if {w.pick(CONDITIONS)}:", "else:"][: w.random.randint(1, 2)]:
        with w.block(header):
            inner = statements(w, values, w.random.randint(0, 1))
            w.write(f"{result.name} = {w.of_width(inner, result.width)}")
    return [result]


def repeated(w, values):
    result, counter = w.define(*w.recent(values)), w.fresh("k")
    limit = w.pick(("2", "t % 3", "int(words[0, 0])", "len(x) // 6"))
    w.write(f"{counter} = 0")
    headers = (f"while {counter} < {limit}:", f"for {counter} in range({limit}):")
    with w.block(w.pick(headers)):
        inner = statements(w, [*values, result], 1)
        w.write(f"{result.name} = {w.of_width(inner, result.width)}.tanh()")
        w.write(f"{counter} += 1")
    return [result]


FLAT = (
    *[unary] * 6, *[binary] * 4, *[written] * 3, *[gates, joined, headed] * 2, sliced, normalised,
    embedded, convolved, descended, scaled, mixed_across_rows, *[rearranged] * 4, *[counted] * 2,
)  # fmt: skip
NESTED = (attended, branched, branched, repeated)


def statements(w, values, count):
    values = list(values)
    for _ in range(count):
        values += w.pick(FLAT + NESTED * (w.depth < 3))(w, values)
    return values

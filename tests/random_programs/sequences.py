"""Work on whole sequences, of shape [T, B, width], before and after the loops."""

from .loops import loop
from .shapes import scrambled

FORMS = (
    "{}.flip(0)", "{}[::2]", "{}[-1:]", "torch.cat([{0}, {0}.flip(0)])", "{}.cumsum(0) / 3",
    "{}.softmax(0)", "{0} - {0}.mean(0)", "{0} - {0}.mean((0, 1))", "{}.roll(1, 0)", "{}[:3]",
    "F.pad({}, (0, 0, 0, 0, 2, 1))", "{}.repeat_interleave(2, 0)", "{}.repeat(2, 1, 1)",
    "{0} * (torch.arange(len({0}))[:, None] < lengths)[..., None]", "{0} + {0}[-1].tanh()",
    "F.pad({}, (0, 0, 0, 0, 2, 0)).unfold(0, 3, 2).mean(-1)", "{}.mT.contiguous().mT.sin()",
    "{}.transpose(0, 1).contiguous().tanh().transpose(0, 1)", "{0}[words[:, 0] % len({0})]",
    "F.avg_pool1d({}.permute(1, 2, 0), 2, ceil_mode=True).permute(2, 0, 1)",
    "F.scaled_dot_product_attention(*[{}.transpose(0, 1)] * 3, is_causal=True).transpose(0, 1)",
)  # fmt: skip
KINKED_FORMS = ("{}.cummax(0).values", "{0} - {0}.amax((0, 2), True)", "{}.relu()")
ENDINGS = (
    "{}", "{}", "{}", "{}[-1]", "{}[0]", "{}.permute(1, 2, 0)", "{}.mean(0)", "{}.flatten(1)",
    "{}[:, -1]", "{}.transpose(0, 1)", "{}.mT", "{}.square().mean()", "{0}, {0}[-1], {0}",
    "{0}[(lengths - 1) % len({0}), torch.arange(x.size(1))]", "{}[1:, :, ::2]", "{}.flip(2)",
)  # fmt: skip


def reshaped(w, source):
    return w.define(w.form(FORMS, KINKED_FORMS).format(source.name), source.width)


def rearranged(w, source):
    return scrambled(w, source, ["T", "B"])


def dense(w, source):
    width = w.width(least=2)
    after = w.pick(("nn.Identity()", f"nn.LayerNorm({width}, 0.1)", "nn.Tanh()", "nn.Softmax(-1)"))
    layer = w.member(f"nn.Sequential(nn.Linear({source.width}, {width}), {after})")
    return w.define(f"{layer}({source.name})", width)


def convolved(w, source):
    groups = w.pick([count for count in (1, 1, 2, 3, source.width) if source.width % count == 0])
    width = w.width() if groups == 1 else groups * w.pick((1, 2))
    size, stride, dilation = w.pick((1, 2, 3, 5)), w.pick((1, 1, 2)), w.pick((1, 1, 2))
    if w.chance(0.25):
        conv = f"nn.ConvTranspose1d({source.width}, {width}, {size}, {stride}, groups={groups})"
    else:
        window = f"{size}, {stride}, {dilation * (size // 2)}, {dilation}, {groups}"
        conv = f"nn.Conv1d({source.width}, {width}, {window})"
    after = w.pick(("nn.Tanh()", f"nn.BatchNorm1d({width})", f"nn.GroupNorm(1, {width}, 0.1)"))
    layer = w.member(f"nn.Sequential({conv}, {after})")
    return w.define(f"{layer}({source.name}.permute(1, 2, 0)).permute(2, 0, 1)", width)


def recurrent(w, source):
    width, both, kind = w.width(), w.chance(0.3), w.pick(("LSTM", "GRU", "RNN"))
    layer = w.member(f"nn.{kind}({source.width}, {width}, bidirectional={both})")
    if w.chance(0.8):
        return w.define(f"{layer}({source.name})[0]", width * (1 + both))
    rows = f"{source.name}, lengths.clamp(max=len({source.name})), enforce_sorted=False"
    packed = f"{layer}(nn.utils.rnn.pack_padded_sequence({rows}))[0]"
    return w.define(f"nn.utils.rnn.pad_packed_sequence({packed})[0]", width * (1 + both))


def transformed(w, source):
    return w.pick((*[reshaped, rearranged] * 3, dense, convolved, recurrent))(w, source)


def layer(w, source):
    """A loop, or two that do not depend on each other. Returns a sequence and what was carried."""
    first, carried = loop(w, source)
    if w.chance(0.95):
        return first, carried
    second, more = loop(w, source)
    w.write(f"steps = min(len({first.name}), len({second.name}))")
    both = f"torch.cat([{first.name}[:steps], {second.name}[-steps:]], 2)"
    return w.define(both, first.width + second.width), carried + more

"""Exact arithmetic in the other element types. Its values stay small, or wrap as PyTorch's do."""

INTEGERS = ("int64", "int32", "int16", "int8", "uint8")
FLOATS = ("float16", "bfloat16", "float64")
ANY_TYPE = (
    "{0} + 3", "{0} * 2 + {1}", "{0}.flip(1)", "torch.minimum({0}, {1})", "{0}.clamp(2, 9)",
    "torch.where({0} > {1}, {0}, {1} + 1)", "{0} % 5", "{0} // 3", "{0}.t().contiguous().t()",
    "{0} * ({1} != 2)", "{0}.amax(1, True) + {1}", "{0}.amin(0) + {1}", "{0}.sort(1)[0]",
    "{0} * ({0} > 9).any(1, True)", "{0} + ({1} < 12).all(0)", "(({0} > 3) ^ ({1} <= 5)) + {1}",
    "{0}.argmax(1, True) % 4 + {1}", "({0} >= {1}).cumsum(1) % 7",
    "({0} == {1}).sum(1, True) % 7 + {0}",
)  # fmt: skip
FLOAT_ONLY = ("({0} / 4).floor()", "({0} / -4).ceil()", "({0} / 2).round()", "({0} / 8).trunc()")
INTEGER_ONLY = (
    "{0} & {1}", "{0} | 5", "~{0} ^ {1}", "{0} << 5", "{0} >> 1", "{0} * 77 - {1}", "-{0} // 3",
    "({0} - 9).abs()", "({0} - 9).sign()", "({0} - 9).fmod(4)", "{0} // ({1} + 1)", "{0} ** 2",
)  # fmt: skip


def counted(w, values):
    width, dtype = w.width(), w.pick(INTEGERS + FLOATS)
    grid = f"(words[t % len(words), :, None] + 2) * torch.arange(1, {width + 1})"
    names = [w.define(f"(({grid} + t) % 13).to(torch.{dtype})", width).name]
    for _ in range(w.random.randint(1, 3)):
        form = w.pick(ANY_TYPE + (INTEGER_ONLY if dtype in INTEGERS else FLOAT_ONLY))
        names.append(w.define(f"({form.format(names[-1], w.pick(names))}) % 17", width).name)
    return [w.define(f"{names[-1]}.to(x.dtype) / 8 - 1", width)]

"""keras.ops, but for the windowed ops and attention, against Keras itself where Keras is right."""

import math

import pytest
import torch
from harness import ROOT, all_of, rnnc
from inputs import integers, normal
from torch.testing import assert_close

ACTIVATIONS = """
    relu relu6 sigmoid sparse_sigmoid tanh tanh_shrink softplus softsign soft_shrink sparse_plus
    silu swish squareplus log_sigmoid leaky_relu hard_sigmoid hard_silu hard_swish elu selu gelu
    celu hard_tanh hard_shrink
""".split()
WITH_OPTIONS = [
    "soft_shrink(x, 1.5)", "squareplus(x, b=0.5)", "leaky_relu(x, 1.5)", "elu(x, alpha=2.0)",
    "gelu(x, approximate=False)", "celu(x, 0.3)", "hard_shrink(x, threshold=2)",
    "threshold(x, 0.1, -2.0)",
]  # fmt: skip
POINTWISE = [f"{name}(x)" for name in ACTIVATIONS] + WITH_OPTIONS
SIZES = [{"B": 2, "T": 5}, {"B": 1, "T": 1}, {"B": 3, "T": 37}]
EMPTY = [{"B": 0, "T": 3}]


def test_activations(harness):
    harness.check(
        all_of("x", POINTWISE, "ops."), "f32[B,T,7]", sizes=SIZES + EMPTY, data={"x": normal(0, 4)}
    )


@pytest.mark.parametrize("dtype", ["f16", "bf16", "f64"])
def test_activations_in_other_precisions(harness, dtype):
    calls = [*POINTWISE, "softmax(x)", "log_softmax(x)", "glu(x)"]
    harness.check(all_of("x", calls, "ops."), f"{dtype}[3,22]", data={"x": normal(0, 3)})


def test_activations_at_kinks_and_extremes(harness):
    kinks = torch.tensor([0, 0.5, 1, 1.5, 2, 3, 6, 20, 21, 90])
    harness.check(all_of("x", POINTWISE, "ops."), "f32[20]", data={"x": torch.cat([kinks, -kinks])})


def test_activations_of_nan_and_infinity(harness):
    x = torch.tensor([math.nan, math.inf, -math.inf, 1.0], dtype=torch.float64)
    harness.check(all_of("x", POINTWISE, "ops."), "f32[4]", data={"x": x})


def test_activations_along_an_axis(harness):
    axes = [0, 1, -1, None, (0, 2)]
    calls = [f"{name}(x, {axis})" for name in ("softmax", "log_softmax") for axis in axes]
    calls += ["glu(x)", "glu(x, axis=2)"]
    harness.check(
        all_of("x", calls, "ops."), "f32[B,T,6,4]", sizes=SIZES, data={"x": normal(50, 5)}
    )


RECURRENCE = """
def recurrence(x, w):
    h = x[0]
    for step in x:
        h = {}
    return h
"""


def test_activations_fuse_into_a_recurrent_step(harness):
    def kernels(calls):
        step = "(lambda x: " + " + ".join(f"ops.{call}" for call in calls) + ")(step + h @ w)"
        source = RECURRENCE.format(step)
        model = harness.model("recurrence", "f32[T,1,16], f32[16,16]", source)
        plan = rnnc("compile", *model.arguments, "--emit", "plan").stdout
        return plan.count("nest [")

    assert kernels([*POINTWISE, "softmax(x)", "log_softmax(x)"]) == kernels(["tanh(x)"]) > 0


def test_gradients(harness):
    source = """
        def gradients(x, y):
            x.requires_grad_()
            results = ({})(x, y).items()
            return {{name: torch.autograd.grad(z.sin().sum(), x)[0] for name, z in results}}
    """
    calls = [
        *POINTWISE,
        "glu(x)",
        "softmax(x, None)",
        "log_softmax(x, (0, 2))",
        "categorical_crossentropy(x.exp(), x * y, True)",
        "categorical_crossentropy(y.exp(), x.exp(), axis=1)",
        "sparse_categorical_crossentropy(y.argmax(-1), x, True)",
        "sparse_categorical_crossentropy(y.argmax(-1), x.exp())",
        "binary_crossentropy(y.sigmoid(), x, True)",
        "binary_crossentropy(y.sigmoid(), x.sigmoid())",
        "batch_normalization(y, x[0, 0], x[0, 1].exp(), -1, x[0, 2], x[0, 3])",
        "moments(x, [0, 1])[1]",
        "psnr(x, y, 2.0)",
    ]
    source = source.format(all_of("x, y", calls, "ops."))
    harness.check("gradients", "f32[2,5,6], f32[2,5,6]", source, data={"x": normal(0, 2)})


def test_the_gradient_of_sparsemax(harness):
    def oracle(x, dy):
        support = project_onto_simplex(x, -1) > 0
        return support * (dy - (dy * support).sum(-1, True) / support.sum(-1, True))

    model = "lambda x, dy: torch.autograd.grad(ops.sparsemax(x.requires_grad_()), x, dy)[0]"
    harness.check(model, "f32[B,T], f32[B,T]", oracle=oracle, data={"x": normal(0, 0.5)})


def project_onto_simplex(x, axis):
    """By bisection on the threshold, which shares nothing with the method under test."""
    high = x.double().amax(axis, keepdim=True)
    low = high - 1
    for _ in range(60):
        middle = (low + high) / 2
        too_low = (x - middle).relu().sum(axis, keepdim=True) > 1
        low, high = middle.where(too_low, low), high.where(too_low, middle)
    return (x - low).relu().to(x.dtype)


def test_sparsemax(harness):
    def scores(shape, sizes):
        x = 100 + torch.randn(shape) / 3
        x[1:, 1:, 2] = -math.inf
        return x

    harness.check(
        "lambda x: [ops.sparsemax(x, axis) for axis in (0, 1, -1)]",
        "f32[B,T,5]",
        oracle=lambda x: [project_onto_simplex(x, axis) for axis in (0, 1, -1)],
        sizes=SIZES,
        data={"x": scores},
    )


def test_one_hot_and_multi_hot(harness):
    def oracle(n):
        hot = n[..., None] == torch.arange(6)
        rows = hot.float()
        return rows, rows.movedim(-1, 0), hot.mT.int(), rows.amax(1), hot[0].any(0)

    harness.check(
        "lambda n: (ops.one_hot(n, 6), ops.one_hot(n, 6, 0), ops.one_hot(n, 6, -2, 'int32'), "
        "ops.multi_hot(n, 6), ops.multi_hot(n[0], num_tokens=6, dtype='bool'))",
        "i32[B,T]",
        oracle=oracle,
        sizes=SIZES,
        data={"n": integers(-2, 5)},
    )


def test_cross_entropies(harness):
    calls = [
        "categorical_crossentropy(y.softmax(-1), x, True)",
        "categorical_crossentropy(y.softmax(1), x.exp(), axis=1)",
        "categorical_crossentropy(y.softmax(-1), x.relu() + (y == y.amax(-1, True)))",
        "sparse_categorical_crossentropy(n, x, from_logits=True)",
        "sparse_categorical_crossentropy(n[..., None], x.exp())",
        "sparse_categorical_crossentropy(n, x.mT, True, axis=1)",
        "binary_crossentropy(y.sigmoid(), x.sigmoid())",
        "binary_crossentropy(y.sigmoid(), x.clamp(0, 0.9))",
        "binary_crossentropy(y.sigmoid(), 60 * x, from_logits=True)",
    ]
    inputs = "f32[B,T,6], f32[B,T,6], i64[B,T]"
    harness.check(
        all_of("x, y, n", calls, "ops."), inputs, sizes=SIZES + EMPTY, data={"n": integers(0, 5)}
    )


def test_an_empty_axis(harness):
    calls = ["softmax(x)", "log_softmax(x)", "categorical_crossentropy(x, x)", "psnr(x, x, 1.0)"]
    harness.check(all_of("x", calls, "ops."), "f32[B,T]", sizes=[{"B": 2, "T": 0}])


def test_moments(harness):
    def oracle(x):
        cases = [([0, 1], False), ([-1], True), ([1], False), ([0, 1, 2], True)]
        return [(x.mean(axes, keep), x.var(axes, False, keep)) for axes, keep in cases]

    harness.check(
        "lambda x: [ops.moments(x, [0, 1]), ops.moments(x, (-1,), True), ops.moments(x, 1), "
        "ops.moments(x, [0, 1, 2], keepdims=True)]",
        "f32[B,T,6]",
        oracle=oracle,
        sizes=SIZES,
        data={"x": normal(1000)},
    )


def test_batch_normalization_and_psnr(harness):
    calls = [
        "batch_normalization(x, m, v.exp(), -1)",
        "batch_normalization(x, m, v.exp(), 2, 2 * m, v)",
        "batch_normalization(x.mT, m, v.exp(), 1, scale=v, epsilon=0.5)",
        "psnr(x, x.tanh(), 2.0)",
        "psnr(x, x, 255)",
    ]
    harness.check(all_of("x, m, v", calls, "ops."), "f32[B,T,6], f32[6], f32[6]", sizes=SIZES)


# Where Keras, or a version of it, is wrong.
KNOWN = """
def known(x):
    kernel = torch.tensor([1.0, 10, 100]).reshape(3, 1, 1)
    logits = torch.cat([x[:2] * 0, x[:1] - math.inf])
    return {
        "sparsemax": ops.sparsemax(0.7 - 0.2 * x),
        "average": ops.average_pool(10 * x[None, :2, None], 3, 2, "same").flatten(),
        "variance": ops.moments(39999 + torch.cat([x, x[2:] + 1]), [0])[1][None],
        "transposed": ops.conv_transpose(x[None, :, None], kernel, 2, "same").flatten(),
        "entropy": ops.categorical_crossentropy((x == 1).float(), logits, True)[None],
        "sparse": ops.sparse_categorical_crossentropy(x[0].long(), logits, True)[None],
    }
"""
ANSWERS = {
    "sparsemax": [0.5333333, 0.3333333, 0.1333333],
    "average": [15.0],
    "variance": [1.25],
    "transposed": [1.0, 10, 102, 20, 203, 30],
    "entropy": [math.log(2)],
    "sparse": [math.log(2)],
}


def test_known_answers(harness, engine):
    y = harness.model("known", "f32[3]", KNOWN).run(engine, {"x": torch.tensor([1.0, 2, 3])})
    assert_close(y, {f"out.{name}": torch.tensor(answer) for name, answer in ANSWERS.items()})


def test_the_example_in_the_manual(harness):
    page = (ROOT / "docs" / "keras.md").read_text()
    source = page.partition("```python")[2].partition("```")[0]
    harness.check("front_end", "f32[B,T,3], f32[5,3,4]", source, engines=["vm"])


def test_every_way_to_import(harness):
    source = """
        import keras.ops.nn
        from keras.ops import nn as functions, relu

        def f(x):
            return keras.ops.tanh(x), keras.ops.nn.elu(x), functions.selu(x), relu(x)
    """
    harness.check("f", "f32[5]", source, engines=["vm"])


@pytest.mark.parametrize(
    ("call", "fragments"),
    [
        ("softmax(x, 3)", ["softmax", "3"]),
        ("sparsemax(x, -4)", ["sparsemax", "-4"]),
        ("glu(x)", ["glu", "5"]),
        ("moments(x, [0, 7])", ["moments", "7"]),
        ("moments(x, [0], synchronized=True)", ["moments", "synchronized"]),
        ("one_hot(x, 4, axis=4)", ["one_hot", "4"]),
        ("one_hot(x, 4, dtype='float33')", ["one_hot", "float33"]),
        ("one_hot(x, 4, sparse=True)", ["one_hot", "sparse"]),
        ("one_hot([1, 9], 4)", ["one_hot", "9", "4"]),
        ("multi_hot(x)", ["multi_hot", "num_classes"]),
        ("categorical_crossentropy(x, x[..., :1])", ["categorical_crossentropy", "5", "1"]),
        ("sparse_categorical_crossentropy(x[0, 0], x)", ["sparse_categorical_crossentropy"]),
        ("batch_normalization(x, x[0, 0, :4], x[0, 0], -1)", ["batch_normalization", "4", "5"]),
        ("psnr(x, x[0], 1.0)", ["psnr", "[2, 3, 5]", "[3, 5]"]),
        ("softmx(x)", ["softmx", "softmax"]),
    ],
)
def test_errors_at_compile_time(harness, call, fragments):
    harness.check_error(f"lambda x: ops.{call}", "f32[2,3,5]", *fragments)


@pytest.mark.parametrize(
    ("call", "index"),
    [
        ("one_hot(n, 5)", 17),
        ("multi_hot(n, 5)", 17),
        ("sparse_categorical_crossentropy(n, x)", 17),
        ("sparse_categorical_crossentropy(n, x)", -17),
    ],
)
def test_a_class_out_of_range(harness, call, index):
    fragments = call.partition("(")[0], str(index), "5"
    model, inputs = f"lambda x, n: ops.{call}", "x=f32[2,5], n=i64[2]"
    harness.check_error(model, inputs, *fragments, data={"n": [1, index]})

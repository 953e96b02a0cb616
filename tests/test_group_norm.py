"""nn.GroupNorm, F.group_norm and rnnc.ops.group_norm."""

import itertools

import pytest
import torch
from harness import all_of
from inputs import normal

SIZES = [{"B": 2, "T": 5}, {"B": 1, "T": 1}, {"B": 3, "T": 35}]


def by_definition(x, groups, weight=None, bias=None, eps=1e-5, strided=False, channels_last=False):
    dtype = x.dtype
    x = (x.movedim(-1, 1) if channels_last else x).to(torch.promote_types(dtype, torch.float32))
    channels = torch.arange(x.size(1))
    owner = channels % groups if strided else channels // (len(channels) // groups)
    members = torch.stack([x[:, owner == group].flatten(1) for group in range(groups)], 1)
    mean, scale = members.mean(-1), (members.var(-1, correction=0) + eps).rsqrt()
    y = (x.movedim((0, 1), (-2, -1)) - mean[:, owner]) * scale[:, owner]
    y = y * (1 if weight is None else weight) + (0 if bias is None else bias)
    y = y.movedim(-2, 0) if channels_last else y.movedim((-2, -1), (0, 1))
    return y.to(dtype), mean.to(dtype), scale.to(dtype)


def check_calls(harness, calls, inputs, **options):
    oracle = eval(all_of("x, w, b", calls, "by_definition"))
    harness.check(all_of("x, w, b", calls, "rnnc.ops.group_norm"), inputs, oracle=oracle, **options)


@pytest.mark.parametrize("shape", ["B,6", "B,6,T", "B,6,T,2", "B,6,2,T,3"])
def test_module(harness, shape):
    model = "nn.Sequential(nn.GroupNorm(2, 6, 0.1), nn.GroupNorm(1, 6, affine=False))"
    harness.check(model, f"f32[{shape}]", sizes=SIZES)


def test_an_empty_batch(harness):
    harness.check("nn.GroupNorm(3, 6)", "f32[B,6,T]", sizes=[{"B": 0, "T": 3}])


@pytest.mark.parametrize("mean", [0, 1000])
def test_every_grouping(harness, mean):
    calls = ["(x, 6)", "(x, 1, None, b, 0.2)", "(x[:, :, 0, 0], 2, w, strided=True)"]
    for groups, strided, last in itertools.product((2, 3), (False, True), (False, True)):
        calls.append(f"(x, {groups}, w, b, strided={strided}, channels_last={last})")
    check_calls(
        harness, calls, "f32[B,6,T,6], f32[6], f32[6]", sizes=SIZES, data={"x": normal(mean)}
    )


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
def test_halves_whose_squares_would_overflow(harness, dtype):
    inputs = f"{dtype}[B,6,T], {dtype}[6], {dtype}[6]"
    check_calls(harness, ["(x, 3, w, b)"], inputs, data={"x": normal(0, 300)})


def test_groups_of_millions(harness):
    calls = ["(x, 1, w, b)", "(x.mT, 2, w, b, channels_last=True)"]
    check_calls(harness, calls, "f32[1,2,2000003], f32[2], f32[2]", data={"x": normal(1000)})


GRADIENTS = """
def gradients(x, w, b, dy):
    inputs = [value.requires_grad_() for value in (x, w, b)]
    y = rnnc.ops.group_norm(x, 3, w, b)[0] + rnnc.ops.group_norm(x, 2, w, b, strided=True)[0]
    return torch.autograd.grad(y, inputs, dy)
"""


@pytest.mark.parametrize("mean", [0, 1000])
def test_gradients(harness, mean):
    def oracle(x, w, b, dy):
        inputs = [value.requires_grad_() for value in (x, w, b)]
        y = by_definition(x, 3, w, b)[0] + by_definition(x, 2, w, b, strided=True)[0]
        return torch.autograd.grad(y, inputs, dy)

    inputs = "f32[B,6,T,2], f32[6], f32[6], f32[B,6,T,2]"
    harness.check("gradients", inputs, GRADIENTS, oracle=oracle, data={"x": normal(mean)})


@pytest.mark.parametrize(
    ("call", "fragments"),
    [
        ("F.group_norm(x, 4)", ["group_norm", "6 channels", "4 groups"]),
        ("nn.GroupNorm(4, 6)(x)", ["6 channels", "4 groups"]),
        ("rnnc.ops.group_norm(x, 0)", ["group_norm", "0 groups"]),
        ("rnnc.ops.group_norm(x, 2, channels_last=True)", ["5 channels", "2 groups"]),
        ("F.group_norm(x, 2, x[0, 0])", ["group_norm", "weight", "[5]", "6"]),
        ("F.group_norm(x[0, 0], 1)", ["group_norm", "[5]"]),
    ],
)
def test_errors(harness, call, fragments):
    harness.check_error(f"lambda x: {call}", "f32[2,6,5]", *fragments)

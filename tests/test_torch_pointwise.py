"""Elementwise operations of torch: values, types, and what happens to NaN and infinity."""

import math

import pytest
import torch
from inputs import integers, normal
from sweep import sweep

SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 90.0, -90.0, math.inf, -math.inf, math.nan]

ARITHMETIC = """
    x + y; x - y; x * y; x / y; 2 - x; 3 / x; -x; +x; abs(x); x.add(y, alpha=2); torch.rsub(x, y)
    x.sub(y, alpha=0.5); x // y; x % y; x.fmod(y); x.div(y, rounding_mode='trunc'); x.sign()
    x.maximum(y); x.minimum(y); x.fmax(y); x.fmin(y); torch.max(x, y); x.min(y); x.reciprocal()
    x.floor(); x.ceil(); x.round(); x.trunc(); x.frac(); x.square(); x**3; x**0; x**-2
    x.clamp(-1, 2); x.clamp(min=y); x.clamp_max(0.5); x.clip(y, 1.5 + y); x.copysign(y)
    x < y; x <= 1; x > y; 0 >= x; x == y; x != y; x.isnan(); x.isinf(); x.isfinite(); x.signbit()
    x.isposinf(); x.isclose(y); x.nan_to_num(1, 2, 3); torch.where(x > 0, x, 2.0)
    x.where(y > 0, y); x.masked_fill(y > 0, -math.inf); x.logical_xor(y); x.logical_not()
"""

ACTIVATIONS = """
    x.relu(); F.relu6(x); F.leaky_relu(x, 0.2); F.elu(x, 0.5); F.celu(x, 2); F.selu(x)
    x.sigmoid(); x.tanh(); F.softplus(x); F.softplus(x, 2, 3); F.logsigmoid(x); F.softsign(x)
    F.hardtanh(x, -2, 0.5); F.hardsigmoid(x); F.hardshrink(x); F.softshrink(x, 0.7)
    F.tanhshrink(x); F.threshold(x, 0.5, 7); F.rrelu(x); F.silu(x); F.mish(x); F.hardswish(x)
"""


def special_pairs():
    values = torch.tensor(SPECIAL)
    return {"x": values[:, None], "y": values}


def test_arithmetic(harness):
    more = "x.addcmul(y, y, value=2); x.addcdiv(x, y); x.lerp(y, 0.3); x.lerp(y, y.sigmoid())"
    sweep(harness, "x=f32[T,B,5], y=f32[B,5]", ARITHMETIC + more, data={"x": normal(0, 3)})


def test_special_values(harness):
    more = "x.logaddexp(y); x.hypot(y.nan_to_num(0, 1, 2)); x.xlogy(y); x.asinh(); x.erfc()"
    sweep(harness, "x=f32[12,1], y=f32[12]", ARITHMETIC + ACTIVATIONS + more, data=special_pairs())


@pytest.mark.parametrize("dtype", ["f32", "f64"])
def test_functions(harness, dtype):
    text = """
        x.exp(); x.expm1(); x.exp2(); p.log(); p.log1p(); p.log2(); p.log10(); p.sqrt(); p.rsqrt()
        x.sin(); x.cos(); p.tan(); p.asin(); p.acos(); x.atan(); x.atan2(p - 0.5); x.sinh()
        x.cosh(); x.asinh(); (p + 1).acosh(); p.atanh(); x.erf(); x.erfc(); (2 * p - 1).erfinv()
        x.lgamma(); x.sinc(); p.logit(); x.logit(0.1); x.deg2rad(); x.hypot(p); x.logaddexp2(p)
        p**x; 2**x; p**1.7; p**-0.5; x.round(decimals=1); torch.special.expit(x); F.gelu(x)
        F.gelu(x, approximate='tanh'); F.glu(x); F.prelu(x, p[0, :, 0]); F.softplus(x * 50)
    """
    uniform = {"x": normal(0, 2), "p": lambda shape, _: 0.01 + 0.98 * torch.rand(shape)}
    sweep(harness, f"x={dtype}[T,3,6], p={dtype}[T,3,6]", text + ACTIVATIONS, data=uniform)


def test_integers_and_booleans(harness):
    text = """
        n + k; n * 3; n / k; n // k; n % k; n // -3; n % -3; n.fmod(k); 7 // k; n**2; n**k; 2**k
        n.div(k, rounding_mode='trunc'); n & k; n | 5; n ^ k; ~n; n << k; n >> k; n.abs()
        n.sign(); n.floor(); n.clamp(-2, 3); n.clamp(min=0.5); n.relu(); n.exp(); n.sigmoid()
        m & (n > 0); m | False; m ^ m; ~m; m + m; m * m; m.maximum(n > 0); m < (n > 0); m * n
        m + 1; m * 2.5; 1 - m.float(); n.isnan(); n.isfinite(); torch.isin(n, k); ~n.byte()
    """
    data = {"n": integers(-9, 9), "k": integers(1, 5)}
    sweep(harness, "n=i64[T,4], k=i64[4], m=bool[T,4]", text, data=data)


def test_type_promotion(harness):
    operands = ["h", "b", "x", "d", "u", "i", "n", "m", "d[0]", "n[0]", "x[0]", "2", "2.5", "True"]
    pairs = [f"{a} * {b}" for k, a in enumerate(operands[:11]) for b in operands[k + 1 :]]
    casts = "x.to(n); x.type(torch.IntTensor); n.type_as(d); x.to('cpu', torch.half); x.bool()"
    inputs = "h=f16[3], b=bf16[3], x=f32[3], d=f64[3], u=u8[3], i=i32[3], n=i64[3], m=bool[3]"
    sweep(harness, inputs, ";".join([*pairs, casts, "u.char() + u"]), engines=["vm"])


def test_halves_are_rounded_once(harness):
    text = "F.silu(x); F.gelu(x); x.softmax(-1); F.layer_norm(x, [40]); x.mean(1); x @ x.T; x * 0.1"
    sweep(harness, "x=f16[T,40]", text, data={"x": normal(0, 3)})


def test_run_time_scalars(harness):
    text = """
        x * s; x / len(x); x + n; x.clamp(max=s); x**n; x.add(x, alpha=s); x.new_full([2], s)
        x / math.sqrt(x.size(0)); torch.tensor([n, len(x)]); x.masked_fill(x > s, n)
    """
    sweep(harness, "x=f32[T,3], s=float, n=int", text, sizes=[{"T": 4, "s": 0.25, "n": 3}])


def test_in_place_forms_and_keywords(harness):
    source = """
        def changed(x, change):
            x = x.clone()
            change(x[1:])
            return x
    """
    text = """
        changed(x, lambda v: v.add_(1).mul_(v)); changed(x, lambda v: v.clamp_(min=0))
        changed(x, torch.relu_); changed(x, lambda v: F.elu(v, inplace=True))
        changed(x, lambda v: v.masked_fill_(v > 0, 3)); changed(x, lambda v: v.zero_())
        changed(x, lambda v: torch.tanh(v, out=v)); changed(x, lambda v: v.data.fill_(2))
        changed(x, lambda v: v.contiguous().neg_()); changed(x, lambda v: v.t().flatten().neg_())
        changed(x, lambda v: v.to(v).exp_()); changed(x, lambda v: v.flip(0).exp_())
        x.clone().unsqueeze_(1); x.sum(axis=1, keepdims=True); torch.cat([x, x], axis=1)
        torch.sigmoid(input=x); x.clone().add_(2, x); torch.addcmul(x, 2, x, x)
        torch.addmm(3, x, 2, x, x.T @ x); x.float_power(2)
    """
    sweep(harness, "x=f32[T,3]", text, source)

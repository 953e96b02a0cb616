"""Attention under PyTorch's names and Keras'."""

import math
import re

import pytest
import torch
from harness import all_of, rnnc

# The last is longer than a block of queries, and no multiple of one.
SIZES = [{"B": 2, "T": 5, "S": 9}, {"B": 1, "T": 1, "S": 1}, {"B": 2, "T": 203, "S": 150}]


def test_scaled_dot_product_attention(harness):
    calls = [
        "(q, k, v, enable_gqa=True)",
        "(q, k[:, :1], v[:, :1], is_causal=True, scale=0.7)",
        "(q[:, :2], k, v, mask)",
        "(q[:, :2], k, v, bias[:, :1])",
        "(q[:, 0], k[:, 0], v[:, 0], bias.masked_fill(~mask[0, 0], -math.inf))",
        "(q[0, 0], k[0, 0], v[0, 0])",
    ]
    model = all_of("q, k, v, mask, bias", calls, "F.scaled_dot_product_attention")
    inputs = "f32[B,4,T,8], f32[B,2,S,8], f32[B,2,S,3], bool[B,1,T,S], f32[T,S]"
    harness.check(model, inputs, sizes=SIZES)


def keras_attention(q, k, v, bias=0, mask=None, scale=None, is_causal=False, cap=None):
    k, v = (x.repeat_interleave(q.size(2) // x.size(2), 2) for x in (k, v))
    scores = torch.einsum("bthd,bshd->bhts", q, k) * (scale or q.size(-1) ** -0.5) + bias
    scores = cap * (scores / cap).tanh() if cap else scores
    if mask is not None:
        scores = scores.masked_fill(~mask, -1e30)
    if is_causal:
        scores = scores.masked_fill(torch.ones_like(scores).triu(1).bool(), -math.inf)
    return torch.einsum("bhts,bshd->bthd", scores.softmax(-1), v)


def test_keras_attention(harness):
    calls = [
        "(q, k, v)",
        "(q, k, v, bias, scale=0.3)",
        "(q, k, v, mask=mask)",
        "(q, k, v, bias[0], mask[:, :, :1], is_causal=True)",
    ]
    parameters = "q, k, v, mask, bias"
    harness.check(
        all_of(parameters, calls, "ops.dot_product_attention"),
        "f32[B,T,4,8], f32[B,S,2,8], f32[B,S,2,8], bool[B,1,T,S], f32[4,T,S]",
        oracle=eval(all_of(parameters, calls, "keras_attention")),
        sizes=SIZES,
    )


def test_keras_attention_with_a_soft_cap(harness):
    harness.check(
        "lambda x: ops.dot_product_attention(x, x, x, attn_logits_soft_cap=1.5)",
        "f32[B,T,2,4]",
        oracle=lambda x: keras_attention(x, x, x, cap=1.5),
    )


@pytest.mark.parametrize("options", ["", "is_causal=True", "mask=mask"])
def test_memory_is_linear_in_the_length(harness, options):
    call = f"lambda x, mask: ops.dot_product_attention(x, x, x, {options})"
    model = harness.model(call, "f32[1,T,2,8], bool[T,T]", oracle=keras_attention)

    def workspace(length):
        report = rnnc("inspect", *model.target("vm"), "--size", f"T={length}").stdout
        return int(re.search(r"workspace bytes\s+(\d+)", report)[1])

    assert 0 < workspace(100_000) <= 10.1 * workspace(10_000)


def test_half_precision(harness):
    harness.check("lambda x: F.scaled_dot_product_attention(x, 50 * x, x)", "f16[B,2,T,8]")


def test_gradients(harness):
    source = """
        def gradients(q, k, v):
            inputs = [x.requires_grad_() for x in (q, k, v)]
            y = F.scaled_dot_product_attention(*inputs, is_causal=True)
            return torch.autograd.grad(y.sin().sum(), inputs)
    """
    harness.check("gradients", "f32[B,2,T,4], f32[B,2,S,4], f32[B,2,S,3]", source, sizes=SIZES[::2])


ATTENTION = """
class Attention(nn.MultiheadAttention):
    def forward(self, q, k, v, bias, padding):
        padding = padding & (torch.arange(padding.size(-1)) > 0)
        attend = super().forward
        return (
            attend(q, k, v),
            attend(q, k, v, padding, attn_mask=bias > 9, average_attn_weights=False),
            attend(q, k, v, need_weights=False, attn_mask=bias.expand(2 * len(padding), -1, -1)),
        )
"""


@pytest.mark.parametrize(
    ("options", "inputs"),
    [
        ("", "f32[T,B,8], f32[S,B,8], f32[S,B,8]"),
        ("bias=False, kdim=3, vdim=5, batch_first=True", "f32[B,T,8], f32[B,S,3], f32[B,S,5]"),
        ("add_bias_kv=True, add_zero_attn=True", "f32[T,B,8], f32[S,B,8], f32[S,B,8]"),
    ],
)
def test_multihead_attention(harness, options, inputs):
    model, inputs = f"Attention(8, 2, {options})", f"{inputs}, f32[T,S], bool[B,S]"
    harness.check(model, inputs, ATTENTION, sizes=SIZES[:2])


def test_multihead_attention_as_a_function(harness):
    model = (
        "lambda x, w: F.multi_head_attention_forward(x[:1], x, x, 6, 2, w / 3, w[:, 0], None, "
        "None, False, 0.5, w[:4], None, training=False)"
    )
    harness.check(model, "f32[T,B,6], f32[18,6]", engines=["vm"])


def test_unbatched_multihead_attention(harness):
    harness.check("nn.MultiheadAttention(6, 3)", "f32[T,6], f32[S,6], f32[S,6]", sizes=SIZES[:1])


@pytest.mark.parametrize(
    ("call", "fragments"),
    [
        ("ops.dot_product_attention(x[0], x, x)", ["dot_product_attention", "[5, 4, 8]"]),
        ("ops.dot_product_attention(x, x[:, :, :3], x[:, :, :3])", ["4", "3", "heads"]),
        ("ops.dot_product_attention(x, x[..., :7], x)", ["dot_product_attention", "8", "7"]),
        ("ops.dot_product_attention(x, x, x, mask=x[0, 0] > 0)", ["mask", "[4, 8]"]),
        ("F.scaled_dot_product_attention(x, x, x, dropout_p=0.1)", ["dropout_p"]),
        ("F.scaled_dot_product_attention(x, x, x[:, :, :3])", ["4", "3"]),
    ],
)
def test_errors(harness, call, fragments):
    harness.check_error(f"lambda x: {call}", "f32[2,5,4,8]", *fragments)

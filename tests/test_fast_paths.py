"""Sizes and forms at which a kernel or a pass takes a shorter way to the same result."""

import math

import torch
from sweep import sweep


def awkward_rows(length):
    """Rows that are random, rising, falling, full of ties, and strewn with NaN and infinities."""
    x = torch.randn(7, length, generator=torch.Generator().manual_seed(0))
    x[1], x[2], x[3] = x[1].sort().values, x[2].sort(descending=True).values, x[3].round()
    x[4, 40::9], x[5, ::7], x[6, :50], x[6, 90::31] = math.nan, -math.inf, -math.inf, math.inf
    return x


def test_a_few_of_many(harness):
    text = """
        x.topk(1).values; x.topk(5).values; x.topk(20).values; x.topk(3, largest=False).values
        x.topk(19, largest=False).values; x[:3].topk(4).indices; x[:3].topk(18, 1, False).indices
    """
    sweep(harness, "x=f32[7,333]", text, data={"x": awkward_rows(333)})


def test_scans(harness):
    text = """
        x.cumsum(0); x.cumprod(0); x.logcumsumexp(0); x.logcumsumexp(1); (x > 0).cumsum(1)
        (x * 300).logcumsumexp(1); x.T.contiguous().logcumsumexp(0); x[:4].cumsum(1)
        x.cummax(0); x.cummax(1); x.cummin(0); x.cummin(1)
        (x[1:2].T.expand(-1, 99).flatten() * 1e-3).sort().values.logcumsumexp(0)
    """
    sweep(harness, "x=f32[7,141]", text, data={"x": awkward_rows(141)})


def test_reductions_down_an_odd_number_of_columns(harness):
    text = """
        x.max(1); x[..., :20].logsumexp(1); x[..., :7].softmax(1); x[..., ::2].mean(1)
        x.double().var(1); (x > 1).any(1); x.flip(2).amin(1); (x.abs() ** x).sum(1)
        (x.long() // (x.long() * 2 + 1)).sum(1); x.half().amax(1); x[..., :33].sin().mean(1)
    """
    sweep(harness, "x=f32[B,T,45]", text)


def test_products_of_repeated_rows(harness):
    text = """
        q.expand(-1, x.size(1), -1) @ w[:9]; torch.cat([q.expand_as(x), x], 2) @ w[:18]
        torch.cat([x, q.expand_as(x), x[:1].expand_as(x)], 2) @ w
        F.conv1d(torch.cat([q.expand_as(x), x], 2).mT, w[:18].T[..., None].expand(-1, -1, 2))
        torch.cat([q.expand_as(x), x], 2).mT @ x; q[..., :1].expand_as(x) @ w[:9]
        F.cosine_similarity(x, q, -1); q.expand_as(x).sum(1); q.expand_as(x).amax((0, 2))
    """
    sweep(harness, "x=f32[B,6,9], q=f32[B,1,9], w=f32[27,5]", text)

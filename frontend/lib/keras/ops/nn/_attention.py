"""Attention over [B, T, heads, D]."""

from typing import Any

import torch
from torch import Tensor, as_tensor
from torch._attention import Attention, share_heads
from torch._checks import require_rank

# Finite, so that a query whose keys are all masked weighs them equally, as in Keras.
_MASKED_SCORE = -0.7 * 3.38953e38


def dot_product_attention(
    query: Any,
    key: Any,
    value: Any,
    bias: Any = None,
    mask: Any = None,
    scale: float | None = None,
    is_causal: bool = False,
    flash_attention: bool | None = None,
    attn_logits_soft_cap: float | None = None,
) -> Tensor:
    """`flash_attention` chooses nothing: memory is always linear in the sequence length."""
    op, cap = "dot_product_attention", attn_logits_soft_cap

    def heads_first(name: str, x: Any) -> Tensor:
        x = as_tensor(x)
        require_rank(op, name, x, 4)
        return x.transpose(1, 2)

    def adjust(scores: Tensor, bias: Tensor | None, mask: Tensor | None) -> Tensor:
        if bias is not None:
            scores = scores + bias.to(scores.dtype)
        if cap is not None:
            scores = (scores / cap).tanh() * cap
        return scores if mask is None else torch.where(mask.bool(), scores, _MASKED_SCORE)

    query = heads_first("the query", query)
    key = share_heads(op, query, heads_first("the key", key))
    value = share_heads(op, query, heads_first("the value", value))
    bias, mask = [None if x is None else as_tensor(x) for x in (bias, mask)]
    attention = Attention(op, query, key, value, scale, is_causal, adjust, bias=bias, mask=mask)
    return attention.result().transpose(1, 2)

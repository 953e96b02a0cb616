"""Attention with its projections, over [length, N, features]."""

from typing import Any

import _prim

from ._attention import Attention
from ._checks import conform, require, require_rank
from ._compare import INFINITY
from ._join import cat
from ._padding import pad
from ._products import linear
from ._tensor import Tensor

_OP = "MultiheadAttention"


def _apply_masks(scores: Tensor, **masks: Tensor) -> Tensor:
    """Here, unlike in scaled_dot_product_attention, True forbids."""
    for mask in masks.values():
        scores = scores + mask if mask.is_floating_point() else scores.masked_fill(mask, -INFINITY)
    return scores


def _masks(
    shape: list[int], added: int, padding: Tensor | None, mask: Tensor | None
) -> dict[str, Tensor]:
    """The masks, made to broadcast to scores of this `shape`. The last `added` keys stay open."""
    batch, heads, rows, columns = shape
    columns -= added
    masks = {}
    if padding is not None:
        masks["key_padding_mask"] = conform(_OP, "key_padding_mask", padding, [batch, columns])[
            :, None, None
        ]
    if mask is not None and mask.dim() == 3:
        mask = conform(_OP, "attn_mask", mask, [batch * heads, rows, columns])
        masks["attn_mask"] = mask.view(batch, heads, rows, columns)
    elif mask is not None:
        masks["attn_mask"] = conform(_OP, "attn_mask", mask, [rows, columns])
    return {name: pad(x, (0, added)) if added else x for name, x in masks.items()}


def _heads(x: Tensor, weight: Any, bias: Any, extra: Tensor | None, count: int) -> Tensor:
    """Projects, appends the row `extra`, and splits: [N, heads, length, features / heads]."""
    x = linear(x.transpose(0, 1), weight, bias)
    if extra is not None:
        x = cat([x, extra.expand(len(x), 1, -1)], 1)
    return x.unflatten(2, (count, x.size(2) // count)).transpose(1, 2)


def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Any,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Tensor, Any]:
    require_rank(_OP, "the query", query, 2, 3)
    require_rank(_OP, "the key", key, query.dim())
    require_rank(_OP, "the value", value, query.dim())
    message = _OP + ": the query has {} features, but needs {}"
    require(query.size(-1) == embed_dim_to_check, message, query.size(-1), embed_dim_to_check)
    if training and dropout_p > 0:
        _prim.unsupported(_OP + ": dropout in training mode is not supported")
    if static_k is not None or static_v is not None:
        _prim.unsupported(_OP + ": static_k and static_v are not supported")
    if is_causal and attn_mask is None:
        raise RuntimeError(_OP + ": is_causal only describes attn_mask, which is missing")
    batched = query.dim() == 3
    if not batched:
        query, key, value = query[:, None], key[:, None], value[:, None]
        key_padding_mask = None if key_padding_mask is None else key_padding_mask[None]

    matrices = (
        (q_proj_weight, k_proj_weight, v_proj_weight)
        if use_separate_proj_weight
        else in_proj_weight.chunk(3)
    )
    biases = [None] * 3 if in_proj_bias is None else in_proj_bias.chunk(3)
    query = _heads(query, matrices[0], biases[0], None, num_heads)
    key = _heads(key, matrices[1], biases[1], bias_k, num_heads)
    value = _heads(value, matrices[2], biases[2], bias_v, num_heads)
    if add_zero_attn:
        key, value = pad(key, (0, 0, 0, 1)), pad(value, (0, 0, 0, 1))

    causal = is_causal and key_padding_mask is None and not need_weights
    shape, added = [*query.shape[:3], key.size(2)], int(bias_k is not None) + int(add_zero_attn)
    masks = _masks(shape, added, key_padding_mask, None if causal else attn_mask)
    attention = Attention(_OP, query, key, value, None, causal, _apply_masks, **masks)
    y = attention.result(blind_is_zero=not need_weights)
    y = _prim.copy(
        linear(y.transpose(1, 2).flatten(2), out_proj_weight, out_proj_bias).transpose(0, 1)
    )
    weights = None
    if need_weights:
        weights = attention.scores(0, shape[2], shape[3]).softmax(-1)
        weights = (weights.mean(1) if average_attn_weights else weights).to(y.dtype)
    return (y, weights) if batched else (y[:, 0], None if weights is None else weights[0])

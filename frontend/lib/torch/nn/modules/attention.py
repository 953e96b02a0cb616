"""Attention with its projections."""

from typing import Any

import _prim

from ..._attention import Attention
from ..._checks import conform, require_rank
from ..._compare import INFINITY
from ..._join import cat
from ..._tensor import Tensor
from .. import functional as F
from .. import init
from ..parameter import blank
from .linear import Linear
from .module import Module

_OP = "MultiheadAttention"


def _apply_masks(scores: Tensor, **masks: Tensor | None) -> Tensor:
    """Here, unlike in scaled_dot_product_attention, True forbids."""
    for mask in masks.values():
        if mask is not None:
            scores = (
                scores + mask if mask.is_floating_point() else scores.masked_fill(mask, -INFINITY)
            )
    return scores


class MultiheadAttention(Module):
    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if num_heads <= 0 or embed_dim % num_heads:
            raise ValueError(f"{_OP}: embed_dim {embed_dim} does not divide into {num_heads} heads")
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim = embed_dim if kdim is None else kdim
        self.vdim = embed_dim if vdim is None else vdim
        self.dropout, self.add_zero_attn, self.batch_first = dropout, add_zero_attn, batch_first
        joined = self._qkv_same_embed_dim = self.kdim == self.vdim == embed_dim
        self.in_proj_weight = blank((3 * embed_dim, embed_dim), dtype) if joined else None
        self.q_proj_weight = None if joined else blank((embed_dim, embed_dim), dtype)
        self.k_proj_weight = None if joined else blank((embed_dim, self.kdim), dtype)
        self.v_proj_weight = None if joined else blank((embed_dim, self.vdim), dtype)
        self.in_proj_bias = blank((3 * embed_dim,), dtype) if bias else None
        self.bias_k = blank((1, 1, embed_dim), dtype) if add_bias_kv else None
        self.bias_v = blank((1, 1, embed_dim), dtype) if add_bias_kv else None
        self.out_proj = Linear(embed_dim, embed_dim, bias, dtype=dtype)
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for name, parameter in self.named_parameters():
            if name.endswith("proj_weight"):
                init.xavier_uniform_(parameter)
            elif name.startswith("bias_"):
                init.xavier_normal_(parameter)
            elif name.endswith("bias"):
                init.zeros_(parameter)

    def _project(self, inputs: list[Tensor]) -> list[Tensor]:
        """The query, key and value, from [N, length, features] to [N, heads, length, head_dim]."""
        weights: Any = self.q_proj_weight, self.k_proj_weight, self.v_proj_weight
        if self.in_proj_weight is not None:
            weights = self.in_proj_weight.chunk(3)
        biases = [None] * 3 if self.in_proj_bias is None else self.in_proj_bias.chunk(3)
        projected = [F.linear(inputs[k], weights[k], biases[k]) for k in range(3)]
        for k, extra in (1, self.bias_k), (2, self.bias_v):
            if extra is not None:
                projected[k] = cat([projected[k], extra.expand(len(projected[k]), 1, -1)], 1)
            if self.add_zero_attn:
                projected[k] = F.pad(projected[k], (0, 0, 0, 1))
        return [x.unflatten(2, (self.num_heads, self.head_dim)).transpose(1, 2) for x in projected]

    def _masks(self, query: Tensor, key: Tensor, padding: Any, mask: Any) -> dict[str, Any]:
        """Both masks in shapes that broadcast to the scores, with the added keys left open."""
        batch, rows, columns = len(query), query.size(1), key.size(1)
        if padding is not None:
            padding = conform(_OP, "key_padding_mask", padding, [batch, columns])[:, None, None]
        if mask is not None and mask.dim() == 3:
            mask = conform(_OP, "attn_mask", mask, [batch * self.num_heads, rows, columns])
            mask = mask.view(batch, self.num_heads, rows, columns)
        elif mask is not None:
            mask = conform(_OP, "attn_mask", mask, [rows, columns])
        added = int(self.bias_k is not None) + int(self.add_zero_attn)
        masks = {"key_padding_mask": padding, "attn_mask": mask}
        return {
            name: F.pad(x, (0, added)) if added else x for name, x in masks.items() if x is not None
        }

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Any]:
        require_rank(_OP, "the query", query, 2, 3)
        require_rank(_OP, "the key", key, query.dim())
        require_rank(_OP, "the value", value, query.dim())
        if self.training and self.dropout > 0:
            _prim.unsupported(_OP + ": dropout in training mode is not supported")
        if is_causal and attn_mask is None:
            raise RuntimeError(_OP + ": is_causal only describes attn_mask, which is missing")
        batched, inputs = query.dim() == 3, [query, key, value]
        if not batched:
            inputs = [x[None] for x in inputs]
            key_padding_mask = None if key_padding_mask is None else key_padding_mask[None]
        elif not self.batch_first:
            inputs = [x.transpose(0, 1) for x in inputs]

        causal = is_causal and key_padding_mask is None and not need_weights
        masks = self._masks(inputs[0], inputs[1], key_padding_mask, None if causal else attn_mask)
        query, key, value = self._project(inputs)
        attention = Attention(_OP, query, key, value, None, causal, _apply_masks, **masks)
        y = attention.result(blind_is_zero=not need_weights)
        y = self.out_proj(y.transpose(1, 2).flatten(2))
        weights = None
        if need_weights:
            weights = attention.scores(0, query.size(2), key.size(2)).softmax(-1)
            weights = (weights.mean(1) if average_attn_weights else weights).to(y.dtype)
        if not batched:
            return y[0], None if weights is None else weights[0]
        return y if self.batch_first else y.transpose(0, 1).contiguous(), weights

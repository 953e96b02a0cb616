"""Attention, a block of queries at a time, so that memory is linear in the sequence length."""

from collections.abc import Callable

import _prim

from ._checks import broadcast, is_one, require, require_same_dtype
from ._compare import INFINITY, where
from ._creation import arange
from ._promotion import as_tensor_of, operands
from ._tensor import Tensor
from ._views import strip

_BLOCK = 48  # queries


def share_heads(op: str, query: Tensor, x: Tensor) -> Tensor:
    """Repeats each head of a key or a value for the heads of the query that share it."""
    wanted, heads = query.size(-3), x.size(-3)
    if is_one(heads) or _prim.proves(heads == wanted):
        return x
    message = op + ": {} query heads cannot share {} key and value heads"
    require(heads > 0, message, wanted, heads)
    require(wanted % heads == 0, message, wanted, heads)
    repeated = x.unsqueeze(-3).expand(*x.shape[:-2], wanted // heads, *x.shape[-2:])
    return _prim.reshape(repeated, [*x.shape[:-3], wanted, *x.shape[-2:]])


def _spread(op: str, name: str, x: Tensor | None, shape: list[int]) -> Tensor | None:
    if x is None:
        return None
    message = op + ": the " + name + " has shape {}, which does not broadcast to the scores' {}"
    require(x.dim() <= len(shape), message, list(x.shape), shape)
    for have, want in zip(list(x.shape), shape[len(shape) - x.dim() :]):
        require(is_one(have) or have == want, message, list(x.shape), shape)
    return _prim.expand(x, shape)


def _rows(x: Tensor, first: int, count: int) -> Tensor:
    return strip(x, x.dim() - 2, first, count)


class Attention:
    """softmax(query @ key.mT * scale) @ value, over [..., T, D], [..., S, D] and [..., S, E].

    `adjust(scores, **masks)` may change the scores of some rows. It is given those rows of each of
    `masks`, which are None or broadcast to [..., T, S].
    """

    def __init__(
        self,
        op: str,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        scale: float | None,
        causal: bool,
        adjust: Callable[..., Tensor],
        **masks: Tensor | None,
    ) -> None:
        shapes = list(query.shape), list(key.shape), list(value.shape)
        message = op + ": a query of shape {}, a key of {} and a value of {} do not fit"
        require(min([len(shape) for shape in shapes]) >= 2, message, *shapes)
        (rows, width), (columns, key_width) = shapes[0][-2:], shapes[1][-2:]
        message = op + ": the query has width {}, but the key has {}"
        require(width == key_width, message, width, key_width)
        require(
            columns == value.size(-2),
            op + ": there are {} keys, but {} values",
            columns,
            value.size(-2),
        )
        outer = broadcast(op, *[shape[:-2] for shape in shapes])

        self.kind, query, key, value = operands(op, query, key, value, floating=True)
        factor = query.new_full((), width).rsqrt() if scale is None else scale
        self.query = _prim.expand(query * factor, [*outer, rows, width])
        self.key = _prim.expand(key, [*outer, columns, width])
        self.value = _prim.expand(value, [*outer, columns, value.size(-1)])
        self.masks = {
            name: _spread(op, name, mask, [*outer, rows, columns]) for name, mask in masks.items()
        }
        self.causal, self.adjust = causal, adjust

    def scores(self, first: int, count: int, keys: int) -> Tensor:
        """Of `count` queries from `first` on, for the first `keys` keys."""
        masks = {
            name: None
            if mask is None
            else strip(_rows(mask, first, count), mask.dim() - 1, 0, keys)
            for name, mask in self.masks.items()
        }
        query, key = _rows(self.query, first, count), _rows(self.key, 0, keys)
        scores = self.adjust(_prim.matmul(query, key.mT, key.dim() - 2, 1), **masks)
        if self.causal:
            positions = arange(count).int()[:, None] + first
            scores = where(arange(keys).int() <= positions, scores, -INFINITY)
        return scores

    def _block(self, first: int, count: int, blind_is_zero: bool) -> Tensor:
        keys = self.key.size(-2)
        if self.causal:
            keys = _prim.minimum(keys, first + count)
        scores = self.scores(first, count, keys)
        last = [scores.dim() - 1]
        peak = _prim.reduce("max", scores.detach(), last)
        weights = (scores - where(peak == -INFINITY, 0, peak)).exp()
        total = _prim.reduce("sum", weights, last)
        if blind_is_zero:
            total = where(total == 0, 1, total)
        return _prim.matmul(weights, _rows(self.value, 0, keys), scores.dim() - 2, 1) / total

    def result(self, blind_is_zero: bool = True) -> Tensor:
        """A query that may look at no key gives zeros, or else NaN."""
        rows = self.query.size(-2)
        if _prim.proves(rows <= _BLOCK):
            return as_tensor_of(self._block(0, rows, blind_is_zero), self.kind)
        y = self.value.new_empty([*self.query.shape[:-1], self.value.size(-1)])
        for first in range(0, rows, _BLOCK):
            count = _prim.minimum(rows - first, _BLOCK)
            _prim.assign(_rows(y, first, count), self._block(first, count, blind_is_zero))
        return as_tensor_of(y, self.kind)


def _apply_mask(scores: Tensor, attn_mask: Tensor | None) -> Tensor:
    if attn_mask is None:
        return scores
    if attn_mask.is_floating_point():
        return scores + as_tensor_of(attn_mask, scores.dtype)
    return where(attn_mask, scores, -INFINITY)


def scaled_dot_product_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    op = "scaled_dot_product_attention"
    if not _prim.proves(dropout_p == 0):
        _prim.unsupported(op + ": a dropout_p other than 0 is not supported")
    require_same_dtype(op, query, key)
    require_same_dtype(op, query, value)
    if enable_gqa:
        key, value = share_heads(op, query, key), share_heads(op, query, value)
    return Attention(
        op, query, key, value, scale, is_causal, _apply_mask, attn_mask=attn_mask
    ).result()

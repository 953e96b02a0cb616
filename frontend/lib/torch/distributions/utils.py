"""Conversions of parameters."""

from functools import cached_property
from typing import Any

from .._creation import as_tensor
from .._dtype import finfo, get_default_dtype
from .._random import randn
from .._tensor import Tensor
from .._views import broadcast_tensors

lazy_property = cached_property


def broadcast_all(*values: Any) -> tuple[Tensor, ...]:
    kinds = [x.dtype for x in values if isinstance(x, Tensor)]
    kind = kinds[0] if kinds else get_default_dtype()
    return broadcast_tensors(*[x if isinstance(x, Tensor) else as_tensor(x, kind) for x in values])


def clamp_probs(probs: Tensor) -> Tensor:
    eps = finfo(probs.dtype).eps
    return probs.clamp(eps, 1 - eps)


def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    return logits.sigmoid() if is_binary else logits.softmax(-1)


def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    return clamp_probs(probs).logit() if is_binary else clamp_probs(probs).log()


def _require_one(name: str, probs: Any, logits: Any) -> None:
    if (probs is None) == (logits is None):
        raise ValueError(f"{name}: needs either probs or logits")


def _binary_forms(name: str, probs: Any, logits: Any) -> tuple[Tensor, Tensor]:
    """Both the probability and its logit, from the one that is given."""
    _require_one(name, probs, logits)
    (given,) = broadcast_all(logits if probs is None else probs)
    return (given.sigmoid(), given) if probs is None else (given, probs_to_logits(given, True))


def _standard_normal(shape: Any, dtype: Any, device: Any) -> Tensor:
    return randn(shape, dtype=dtype)


def _sum_rightmost(value: Tensor, dim: int) -> Tensor:
    return value.sum(list(range(-dim, 0))) if dim else value

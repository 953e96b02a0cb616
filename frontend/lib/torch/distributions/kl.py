"""The Kullback-Leibler divergence."""

from typing import Any

from .._compare import INFINITY
from .._tensor import Tensor
from .categorical import Categorical
from .independent import Independent
from .normal import Normal
from .one_hot_categorical import OneHotCategorical
from .utils import _sum_rightmost


def kl_divergence(p: Any, q: Any) -> Tensor:
    def both(kind: type) -> bool:
        return isinstance(p, kind) and isinstance(q, kind)

    if both(Normal):
        ratio = (p.scale / q.scale).square()
        return 0.5 * (ratio - 1 - ratio.log() + ((p.loc - q.loc) / q.scale).square())
    if both(Categorical) or both(OneHotCategorical):
        terms = (p.probs * (p.logits - q.logits)).masked_fill(q.probs == 0, INFINITY)
        return terms.masked_fill(p.probs == 0, 0).sum(-1)
    if both(Independent) and p.reinterpreted_batch_ndims == q.reinterpreted_batch_ndims:
        return _sum_rightmost(kl_divergence(p.base_dist, q.base_dist), p.reinterpreted_batch_ndims)
    raise NotImplementedError(
        f"kl_divergence of {type(p).__name__} and {type(q).__name__} is not supported"
    )

"""Losses on elements and on classes."""

from collections.abc import Callable
from typing import Any

from ._activation import logsigmoid
from ._checks import conform, require_option
from ._compare import where
from ._gather import bounded, gather
from ._math import PI, xlogy
from ._products import cosine_similarity, pairwise_distance
from ._promotion import as_tensor_of, floating_type, widen
from ._tensor import Tensor


def reduction_of(size_average: Any, reduce: Any, reduction: str) -> str:
    """Takes the two older options into account."""
    if size_average is None and reduce is None:
        return reduction
    return "none" if reduce is False else "sum" if size_average is False else "mean"


def _reduced(name: str, losses: Tensor, like: Tensor, reduction: str, total: Any = None) -> Tensor:
    """`total` is what a mean divides by, if not the number of losses."""
    require_option(name, "reduction", reduction, "none", "mean", "sum")
    if reduction == "mean":
        losses = losses.mean() if total is None else losses.sum() / total
    return as_tensor_of(losses.sum() if reduction == "sum" else losses, floating_type(like))


def _weighted(losses: Tensor, weight: Tensor | None) -> Tensor:
    return losses if weight is None else losses * weight


def _of_error(name: str, measure: Callable[[Tensor], Tensor]) -> Callable[..., Tensor]:
    def loss(
        input: Tensor,
        target: Tensor,
        size_average: Any = None,
        reduce: Any = None,
        reduction: str = "mean",
        weight: Tensor | None = None,
    ) -> Tensor:
        losses = _weighted(measure(widen(input) - widen(target)), weight)
        total = None if weight is None else weight.sum()
        return _reduced(
            name, losses, input - target, reduction_of(size_average, reduce, reduction), total
        )

    return loss


l1_loss = _of_error("l1_loss", lambda error: error.abs())
mse_loss = _of_error("mse_loss", lambda error: error * error)


def _huber(input: Tensor, target: Tensor, delta: float) -> Tensor:
    error = (widen(input) - widen(target)).abs()
    return where(error < delta, 0.5 * error * error, delta * (error - 0.5 * delta))


def huber_loss(
    input: Tensor,
    target: Tensor,
    reduction: str = "mean",
    delta: float = 1.0,
    weight: Tensor | None = None,
) -> Tensor:
    return _reduced("huber_loss", _weighted(_huber(input, target, delta), weight), input, reduction)


def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    reduction = reduction_of(size_average, reduce, reduction)
    if beta == 0:
        return l1_loss(input, target, reduction=reduction)
    return _reduced("smooth_l1_loss", _huber(input, target, beta) / beta, input, reduction)


def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    x, y = widen(input), widen(target)
    losses = y.exp() * (y - x) if log_target else xlogy(y, y) - y * x
    reduction = reduction_of(size_average, reduce, reduction)
    if reduction == "batchmean":
        return _reduced("kl_div", losses, input, "mean", len(input) if input.dim() else 1)
    return _reduced("kl_div", losses, input, reduction)


def gaussian_nll_loss(
    input: Tensor,
    target: Tensor,
    var: Any,
    full: bool = False,
    eps: float = 1e-6,
    reduction: str = "mean",
) -> Tensor:
    var = as_tensor_of(var, input.dtype)
    var = var[..., None] if 0 < var.dim() < input.dim() else var
    var = var + (var.clamp(min=eps) - var).detach()
    losses = 0.5 * ((var * (2 * PI if full else 1)).log() + (input - target).square() / var)
    return _reduced("gaussian_nll_loss", losses, input, reduction)


def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: Any = None,
    eps: float = 1e-8,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    losses = input.exp() - target * input if log_input else input - target * (input + eps).log()
    if full:
        stirling = target * target.log() - target + 0.5 * (2 * PI * target).log()
        losses = losses + where(target > 1, stirling, 0)
    return _reduced(
        "poisson_nll_loss", losses, input, reduction_of(size_average, reduce, reduction)
    )


def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    losses = (margin - target * (input1 - input2)).clamp(min=0)
    return _reduced(
        "margin_ranking_loss", losses, input1, reduction_of(size_average, reduce, reduction)
    )


def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    losses = where(target != 1, (margin - input).clamp(min=0), 0) + where(target != -1, input, 0)
    return _reduced(
        "hinge_embedding_loss", losses, input, reduction_of(size_average, reduce, reduction)
    )


def soft_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    losses = -logsigmoid(widen(input) * target)
    return _reduced(
        "soft_margin_loss", losses, input, reduction_of(size_average, reduce, reduction)
    )


def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    name, right = "multi_margin_loss", target.view(*input.shape[:-1], 1)
    require_option(name, "p", p, 1, 2)
    excess = (margin - gather(input, -1, right) + input).clamp(min=0).scatter(-1, right, 0) ** p
    losses = _weighted(excess, None if weight is None else weight[right]).mean(-1)
    return _reduced(name, losses, input, reduction_of(size_average, reduce, reduction))


def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    cosine = cosine_similarity(input1, input2, -1, 1e-6)
    losses = where(target == 1, 1 - cosine, where(target == -1, (cosine - margin).clamp(min=0), 0))
    return _reduced(
        "cosine_embedding_loss", losses, input1, reduction_of(size_average, reduce, reduction)
    )


def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    apart = pairwise_distance(anchor, negative, p, eps)
    if swap:
        apart = apart.minimum(pairwise_distance(positive, negative, p, eps))
    losses = (margin + pairwise_distance(anchor, positive, p, eps) - apart).clamp(min=0)
    return _reduced(
        "triplet_margin_loss", losses, anchor, reduction_of(size_average, reduce, reduction)
    )


def _floored_log(p: Tensor, log: Callable[[Tensor], Tensor], pole: int) -> Tensor:
    return where(p == pole, -100, log(where(p == pole, 0.5, p)).clamp(min=-100))


def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    name = "binary_cross_entropy"
    p, y = widen(input), widen(conform(name, "the target", target, input.shape))
    losses = (y - 1) * _floored_log(p, lambda q: (-q).log1p(), 1) - y * _floored_log(
        p, lambda q: q.log(), 0
    )
    return _reduced(
        name, _weighted(losses, weight), input, reduction_of(size_average, reduce, reduction)
    )


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    name = "binary_cross_entropy_with_logits"
    x, y = widen(input), widen(conform(name, "the target", target, input.shape))
    losses = (y - 1) * logsigmoid(-x) - _weighted(y, pos_weight) * logsigmoid(x)
    return _reduced(
        name, _weighted(losses, weight), input, reduction_of(size_average, reduce, reduction)
    )


def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Any = None,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    losses = binary_cross_entropy_with_logits(input, target, weight, reduction="none").mean(-1)
    return _reduced(
        "multilabel_soft_margin_loss", losses, input, reduction_of(size_average, reduce, reduction)
    )


def _classes_last(x: Tensor) -> Tensor:
    return widen(x).movedim(1, -1) if x.dim() > 1 else widen(x)


def _class_loss(
    name: str,
    input: Tensor,
    scores: Tensor,
    target: Tensor,
    weight: Any,
    ignore_index: int,
    smoothing: float,
    reduction: str,
) -> Tensor:
    """From log-probabilities with the classes last, and class numbers."""
    target = conform(name, "the target", target, scores.shape[:-1])
    counted = target != ignore_index
    classes = bounded(name, where(counted, target, 0), scores.size(-1))
    shares = counted.to(scores.dtype) if weight is None else where(counted, weight[classes], 0)
    losses = -gather(scores, -1, classes[..., None])[..., 0] * shares
    if smoothing:
        losses = (1 - smoothing) * losses - smoothing * _weighted(scores, weight).mean(-1)
    return _reduced(name, where(counted, losses, 0), input, reduction, shares.sum())


def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Any = None,
    ignore_index: int = -100,
    reduce: Any = None,
    reduction: str = "mean",
) -> Tensor:
    reduction = reduction_of(size_average, reduce, reduction)
    return _class_loss(
        "nll_loss", input, _classes_last(input), target, weight, ignore_index, 0.0, reduction
    )


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: Any = None,
    ignore_index: int = -100,
    reduce: Any = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    name, reduction = "cross_entropy", reduction_of(size_average, reduce, reduction)
    scores = _classes_last(input).log_softmax(-1)
    if not target.dtype.is_floating_point:
        return _class_loss(
            name, input, scores, target, weight, ignore_index, label_smoothing, reduction
        )
    wanted = _classes_last(conform(name, "the target", target, input.shape))
    wanted = wanted * (1 - label_smoothing) + label_smoothing / scores.size(-1)
    return _reduced(name, -_weighted(scores * wanted, weight).sum(-1), input, reduction)

"""Connectionist temporal classification: the loss and the decoders."""

from typing import Any

import _prim

from ._checks import as_int, conform, require, require_option, require_rank
from ._compare import where
from ._creation import arange
from ._promotion import widen
from ._tensor import Tensor
from .autograd.function import Function, once_differentiable

# The targets, the input and target lengths, and the blank.
_Arguments = tuple[Tensor, Tensor, Tensor, int]


def integers(op: str, what: str, values: Any) -> Tensor:
    """An i64 tensor, from an integer tensor or from Python's ints."""
    tensor = values if isinstance(values, Tensor) else _prim.tensor(values, None)
    if tensor.is_floating_point():
        raise TypeError(f"{op}: {what} is {tensor.dtype}, but must hold integers")
    return tensor.long()


def lengths(op: str, what: str, values: Any, batch: int) -> Tensor:
    return conform(op, what, integers(op, what, values).flatten(), [batch])


def real_scores(op: str, what: str, scores: Tensor, *ranks: int) -> Tensor:
    """`scores` in the type that they are computed in."""
    require_rank(op, what, scores, *ranks)
    if not scores.is_floating_point():
        raise TypeError(f"{op}: {what} is {scores.dtype}, but must be floating-point")
    return widen(scores)


def checked_blank(op: str, blank: Any, classes: int) -> int:
    blank = as_int(blank)
    require(
        (blank >= 0) & (blank < classes),
        op + ": the blank is {}, but there are {} classes",
        blank,
        classes,
    )
    return blank


def _run(log_probs: Tensor, arguments: _Arguments, kept: int) -> tuple[Tensor, ...]:
    """The losses, and the posterior of `kept` frames: all or none."""
    targets, frames, counts, blank = arguments
    steps, batch, classes = log_probs.shape
    if targets.dim() == 2:
        stride = longest = targets.size(1)
    else:
        stride = -1
        longest = _prim.item(_prim.reduce("max", counts, [0]))
    longest = _prim.maximum(_prim.minimum(longest, steps), 0)
    dtype = _prim.dtype(log_probs)
    results = [
        ((batch,), dtype),
        ((kept, batch, classes), dtype),
        ((kept + 2, 2 * longest + 1, 2), "f64"),
    ]
    operands = [log_probs, targets.flatten(), frames, counts]
    return _prim.call("ctc", operands, [blank, stride], results, "ctc_loss")


class _Loss(Function):
    """The gradient is PyTorch's: the derivative plus exp(log_probs), which log_softmax cancels."""

    @staticmethod
    def forward(ctx: Any, log_probs: Tensor, arguments: _Arguments, zero_infinity: bool) -> Tensor:
        losses = _run(log_probs, arguments, 0)[0]
        ctx.saved = log_probs, arguments, losses.isposinf(), zero_infinity
        return where(losses.isposinf(), 0.0, losses) if zero_infinity else losses

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, weights: Tensor) -> tuple[Any, ...]:
        log_probs, arguments, is_impossible, zero_infinity = ctx.saved
        steps, frames = log_probs.size(0), arguments[1]
        posterior = _run(log_probs, arguments, steps)[1]
        gradient = (log_probs.exp() - posterior) * weights[:, None]
        gradient = where(is_impossible[:, None], 0.0 if zero_infinity else float("nan"), gradient)
        return where((arange(steps)[:, None] < frames)[:, :, None], gradient, 0.0), None, None


def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    op = "ctc_loss"
    require_option(op, "reduction", reduction, "none", "mean", "sum")
    scores = real_scores(op, "log_probs", log_probs, 2, 3)
    require_rank(op, "targets", targets, 1, 2)
    if log_probs.dim() == 2:
        scores = scores.unsqueeze(1)
    _, batch, classes = scores.shape
    if targets.dim() == 2:
        targets = conform(op, "targets", targets, [batch, targets.size(1)])
    frames = lengths(op, "input_lengths", input_lengths, batch)
    counts = lengths(op, "target_lengths", target_lengths, batch)

    arguments = (targets.long(), frames, counts, checked_blank(op, blank, classes))
    losses = _Loss.apply(scores, arguments, zero_infinity)
    if reduction == "mean":
        losses = (losses / counts.clamp(min=1)).mean()
    elif reduction == "sum" or log_probs.dim() == 2:
        losses = losses.sum()
    return losses.to(log_probs.dtype)


def greedy_decode(
    op: str, scores: Tensor, frames: Tensor, blank: int, merge: bool
) -> tuple[Tensor, ...]:
    """For scores [B, T, C]: the paths [B, T], and the sums [B] of the best scores."""
    batch, steps, _ = scores.shape
    results = [((batch, steps), "i32"), ((batch,), _prim.dtype(scores))]
    return _prim.call("ctc_greedy", [scores, frames], [blank, int(merge)], results, op)


def beam_search(
    op: str, log_probs: Tensor, frames: Tensor, blank: int, merge: bool, width: int, paths: int
) -> tuple[Tensor, ...]:
    """For log_probs [B, T, C]: the best paths [P, B, T], and their log-probabilities [B, P]."""
    batch, steps, classes = log_probs.shape
    scratch = 5 * (steps * width + 1) + 4 * (width + 1) * (classes + 1) + 8 * width
    results = [
        ((paths, batch, steps), "i32"),
        ((batch, paths), _prim.dtype(log_probs)),
        ((scratch,), "i64"),
    ]
    return _prim.call("ctc_beam", [log_probs, frames], [blank, int(merge), width], results, op)[:2]

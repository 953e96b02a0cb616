"""The transducer's loss and lattice.

The kernel sees only two scores of each node. All work on the full logits is ordinary tensor code,
which fuses into one sweep for the loss and one for the gradient.
"""

from typing import Any

import _prim

from ._checks import as_int, conform, require, require_option, require_rank
from ._compare import where
from ._creation import arange
from ._ctc import checked_blank, integers, lengths, real_scores
from ._gather import take_rows
from ._promotion import widen
from ._tensor import Tensor
from .autograd.function import Function, once_differentiable


class _Lattice:
    """The checked arguments of a call, for logits [B, T, U + 1, classes]."""

    def __init__(
        self,
        op: str,
        logits: Tensor,
        targets: Tensor,
        logit_lengths: Tensor,
        target_lengths: Tensor,
        blank: int,
        is_fused: bool,
    ) -> None:
        batch, _, width, classes = real_scores(op, "logits", logits, 4).shape
        require_rank(op, "targets", targets, 2)
        self.op, self.is_fused = op, is_fused
        self.targets = conform(
            op, "targets", integers(op, "targets", targets), [batch, targets.size(1)]
        )
        self.counts = lengths(op, "target_lengths", target_lengths, batch)
        self.frames = integers(op, "logit_lengths", logit_lengths).flatten()
        sources = self.frames.size(0)
        require(
            batch // _prim.maximum(sources, 1) * sources == batch,
            op + ": a batch of {} does not divide among {} logit_lengths",
            batch,
            sources,
        )
        blank = as_int(blank)
        self.blank = checked_blank(op, _prim.select(blank < 0, blank + classes, blank), classes)

        # The label that leaves each node. The kernel rejects a bad one, unless it is padding.
        padded = _prim.concat([self.targets, self.targets.new_zeros(batch, width)], 1)
        self.next_labels = _prim.view(
            padded, (batch, 1, width), (_prim.axis(0), _prim.axis(2))
        ).clamp(0, classes - 1)

    def normaliser(self, logits: Tensor) -> Any:
        return widen(logits).logsumexp(3) if self.is_fused else 0.0

    def run(self, logits: Tensor, normaliser: Any, wants_logs: bool) -> tuple[Tensor, ...]:
        batch, steps, width, classes = logits.shape
        nodes = (batch, steps, width)
        starts = _prim.iota(
            nodes, ((_prim.axis(0) * steps + _prim.axis(1)) * width + _prim.axis(2)) * classes
        )
        skip = widen(logits.select(3, self.blank)) - normaliser
        emit = widen(take_rows(self.op, logits.flatten(), starts + self.next_labels)) - normaliser
        dtype = _prim.dtype(skip)
        results = [((batch,), dtype), (nodes, dtype), (nodes, dtype), ((3, steps, width, 2), "f64")]
        operands = [skip, emit, self.targets, self.frames, self.counts]
        return _prim.call(
            "transducer", operands, [classes, self.blank, int(wants_logs)], results, self.op
        )[:3]


class _Loss(Function):
    @staticmethod
    def forward(ctx: Any, logits: Tensor, lattice: _Lattice, clamp: float) -> Tensor:
        normaliser = lattice.normaliser(logits)
        costs, skips, emits = lattice.run(logits, normaliser, False)
        ctx.saved = logits, lattice, clamp, normaliser, skips.unsqueeze(3), emits.unsqueeze(3)
        return costs

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, weights: Tensor) -> tuple[Any, ...]:
        logits, lattice, clamp, normaliser, skips, emits = ctx.saved
        classes = arange(logits.size(3)).int()
        is_label = classes == lattice.next_labels.int().unsqueeze(3)
        gradient = where(classes == lattice.blank, -skips, where(is_label, -emits, 0.0))
        if lattice.is_fused:
            visits = skips + emits
            expected = (widen(logits) - normaliser.unsqueeze(3)).exp() * visits
            gradient = gradient + where(visits == 0, 0.0, expected)  # padding may hold anything
        if clamp > 0:
            gradient = gradient.clamp(-clamp, clamp)
        return (gradient * weights[:, None, None, None]).to(logits.dtype), None, None


def rnnt_loss(
    logits: Tensor,
    targets: Tensor,
    logit_lengths: Tensor,
    target_lengths: Tensor,
    blank: int = -1,
    clamp: float = -1,
    reduction: str = "mean",
    fused_log_softmax: bool = True,
) -> Tensor:
    require_option("rnnt_loss", "reduction", reduction, "none", "mean", "sum")
    lattice = _Lattice(
        "rnnt_loss", logits, targets, logit_lengths, target_lengths, blank, fused_log_softmax
    )
    costs = _Loss.apply(logits, lattice, clamp)
    if reduction != "none":
        costs = costs.mean() if reduction == "mean" else costs.sum()
    return costs.to(logits.dtype)


def rnnt_lattice(
    logits: Tensor,
    targets: Tensor,
    logit_lengths: Tensor,
    target_lengths: Tensor,
    blank: int = -1,
    fused_log_softmax: bool = True,
) -> tuple[Tensor, Tensor]:
    """The alphas and the betas, as logarithms [B, T, U + 1], with -inf outside each sample."""
    lattice = _Lattice(
        "rnnt_lattice", logits, targets, logit_lengths, target_lengths, blank, fused_log_softmax
    )
    _, alphas, betas = lattice.run(logits, lattice.normaliser(logits), True)
    return alphas.to(logits.dtype), betas.to(logits.dtype)

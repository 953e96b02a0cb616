"""rnnc's own ops in eager PyTorch, so that a model which uses them also runs without compiling."""

import torch
from torch import Tensor

__all__ = ["group_norm", "rnnt_lattice"]


def _widened(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def group_norm(
    x: Tensor,
    groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    strided: bool = False,
    channels_last: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    """The result, then the mean and the inverse standard deviation, which are [N, groups].

    With `strided`, channel c belongs to group c % groups.
    """
    wide = _widened(x if channels_last else x.movedim(1, -1))
    channels = wide.size(-1)
    if groups <= 0 or channels % groups:
        raise RuntimeError(f"group_norm: {channels} channels do not divide into {groups} groups")
    grouped = wide.unflatten(-1, (-1, groups) if strided else (groups, -1))
    group_axis = grouped.dim() - (1 if strided else 2)
    members = [axis for axis in range(1, grouped.dim()) if axis != group_axis]
    variance, mean = torch.var_mean(grouped, members, correction=0, keepdim=True)
    scale = (variance + eps).rsqrt()
    y = ((grouped - mean) * scale).flatten(-2)
    y = y if weight is None else y * weight
    y = y if bias is None else y + bias
    y = y if channels_last else y.movedim(-1, 1)
    return y.to(x.dtype), mean.flatten(1).to(x.dtype), scale.flatten(1).to(x.dtype)


def _path_sums(down: Tensor, across: Tensor) -> Tensor:
    """The log-sum over paths from [0, 0] to each node, given the score of each edge."""
    sums = down.new_zeros(len(across), down.size(1))
    for t in range(sums.size(0)):
        for u in range(sums.size(1)):
            ways = [sums[t - 1, u] + down[t - 1, u]] if t else []
            ways += [sums[t, u - 1] + across[t, u - 1]] if u else []
            if ways:
                sums[t, u] = torch.stack(ways).logsumexp(0)
    return sums


@torch.no_grad()
def rnnt_lattice(
    logits: Tensor,
    targets: Tensor,
    logit_lengths: Tensor,
    target_lengths: Tensor,
    blank: int = -1,
    fused_log_softmax: bool = True,
) -> tuple[Tensor, Tensor]:
    """The transducer's alphas and betas: logarithms [B, T, U + 1], with -inf outside a sample."""
    scores = _widened(logits).log_softmax(3) if fused_log_softmax else _widened(logits)
    alphas, betas = (scores.new_full(scores.shape[:3], -torch.inf) for _ in range(2))
    hypotheses = len(scores) // max(len(logit_lengths), 1)
    for b, sample in enumerate(scores):
        frames, count = int(logit_lengths[b // hypotheses]), int(target_lengths[b])
        if frames == 0:
            continue
        skip = sample[:frames, : count + 1, blank]
        emit = sample[:frames, torch.arange(count), targets[b, :count].long()]
        alphas[b, :frames, : count + 1] = _path_sums(skip[:-1], emit)
        backwards = _path_sums(skip[:-1].flip(0, 1), emit.flip(0, 1))
        betas[b, :frames, : count + 1] = backwards.flip(0, 1) + skip[-1, -1]
    return alphas.to(logits.dtype), betas.to(logits.dtype)

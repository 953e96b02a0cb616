"""Group norm with its statistics."""

from torch import Tensor
from torch._group_norm import normalise_groups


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
    return normalise_groups(x, groups, weight, bias, eps, strided, channels_last)

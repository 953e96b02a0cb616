"""Group norm, for groups of adjacent or of strided channels."""

import _prim

from ._checks import conform, require
from ._norm import moments, standardize
from ._promotion import as_tensor_of, floating_type, widen
from ._reduction import mean_over
from ._tensor import Tensor


def require_groups(op: str, channels: int, groups: int) -> None:
    message = op + ": {} channels do not divide into {} groups"
    require(groups > 0, message, channels, groups)
    require(channels % groups == 0, message, channels, groups)


def normalise_groups(
    x: Tensor,
    groups: int,
    weight: Tensor | None,
    bias: Tensor | None,
    eps: float,
    strided: bool,
    channels_last: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    """The result, and each group's mean and 1 / sqrt(variance + eps), which are [N, groups]."""
    op = "group_norm"
    require(x.dim() >= 2, op + ": the input has shape {}, but needs a channel axis", list(x.shape))
    kind, x = floating_type(x), widen(x)
    channel_axis = x.dim() - 1 if channels_last else 1
    batch, channels = len(x), x.size(channel_axis)
    require_groups(op, channels, groups)
    spatial = [k for k in range(1, x.dim()) if k != channel_axis]
    channel_shape = [channels if k == channel_axis else 1 for k in range(1, x.dim())]
    grouped = (
        [batch, channels // groups, groups] if strided else [batch, groups, channels // groups]
    )
    members = [1 if strided else 2]

    def for_each_channel(statistic: Tensor) -> Tensor:
        return _prim.reshape(statistic.expand(grouped), [batch, *channel_shape])

    def parameter(what: str, value: Tensor) -> Tensor:
        return as_tensor_of(conform(op, what, value, [channels]), x.dtype).view(channel_shape)

    if spatial:
        # Channel by channel first, so that the long sums are vectors in either layout. A group's
        # variance is that between its channels plus that within them.
        centred, channel_means, channel_variances = moments(x, spatial)
        # What rounding took from a large mean would otherwise count as spread between channels.
        lost = _prim.reshape(mean_over(centred.detach(), spatial), grouped)
        offsets, mean, _ = moments(_prim.reshape(channel_means, grouped), members)
        between = moments(offsets + lost, members)[2]
        within = mean_over(_prim.reshape(channel_variances, grouped), members)
        scale = (between + within + eps).rsqrt()
        y = (x - for_each_channel(mean)) * for_each_channel(scale)
    else:
        y, mean, scale = standardize(_prim.reshape(x, grouped), members, eps)
        y = _prim.reshape(y, x.shape)
    if weight is not None:
        y = y * parameter("the weight", weight)
    if bias is not None:
        y = y + parameter("the bias", bias)
    return (
        as_tensor_of(y, kind),
        as_tensor_of(mean.view(batch, groups), kind),
        as_tensor_of(scale.view(batch, groups), kind),
    )


def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Tensor:
    return normalise_groups(input, num_groups, weight, bias, eps, False, False)[0]

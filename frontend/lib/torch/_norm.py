"""Softmax and the normalisations."""

from collections.abc import Callable
from typing import Any

import _prim

from ._checks import Shape, as_ints, axes, axis, conform, require
from ._compare import where
from ._dtype import as_dtype, finfo
from ._op import op, real_op
from ._padding import pad
from ._promotion import as_tensor_of, widen
from ._reduction import count_of, mean_over
from ._tensor import Tensor


def _over_axis(
    name: str, finish: Callable[[Tensor, int], Tensor], x: Tensor, dim: int | None, dtype: Any
) -> Tensor:
    x = as_tensor_of(x, as_dtype(dtype, x.dtype))
    if not x.dtype.is_floating_point:
        raise RuntimeError(f"{name}: the input is {x.dtype}, but must be floating point")
    if not x.dim():
        return _over_axis(name, finish, x[None], dim, None)[0]
    k = axis(name, (0 if x.dim() in (1, 3) else 1) if dim is None else dim, x.dim())
    wide = widen(x)
    return as_tensor_of(finish(wide - _prim.reduce("max", _prim.detach(wide), [k]), k), x.dtype)


def _shares(shifted: Tensor, k: int) -> Tensor:
    weights = shifted.exp()
    return weights * (1 / _prim.reduce("sum", weights, [k]))


def _log_shares(shifted: Tensor, k: int) -> Tensor:
    return shifted - _prim.reduce("sum", shifted.exp(), [k]).log()


@op
def softmax(input: Tensor, dim: int | None = None, dtype: Any = None) -> Tensor:
    return _over_axis("softmax", _shares, input, dim, dtype)


@op
def log_softmax(input: Tensor, dim: int | None = None, dtype: Any = None) -> Tensor:
    return _over_axis("log_softmax", _log_shares, input, dim, dtype)


def _functional(operation: op) -> Callable[..., Tensor]:
    """The signature in torch.nn.functional, whose third argument only places a warning."""
    return lambda input, dim=None, _stacklevel=3, dtype=None: operation(input, dim, dtype)


functional_softmax = _functional(softmax)
functional_log_softmax = _functional(log_softmax)


def softmin(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: Any = None
) -> Tensor:
    return softmax(-input, dim, dtype)


def moments(x: Tensor, reduced: list[int]) -> tuple[Tensor, Tensor, Tensor]:
    """x - mean, the mean and the biased variance, in f32 or f64, with the axes kept."""
    x = widen(x)
    mean = mean_over(x, reduced)
    centred = x - mean
    return centred, mean, mean_over(centred * centred, reduced)


def standardize(x: Tensor, reduced: list[int], eps: float) -> tuple[Tensor, Tensor, Tensor]:
    """The standardised values, the mean and 1 / sqrt(variance + eps), as `moments` gives them."""
    centred, mean, variance = moments(x, reduced)
    scale = (variance + eps).rsqrt()
    return centred * scale, mean, scale


def _trailing(name: str, x: Tensor, normalized_shape: Any) -> tuple[Tensor, list[int], list[int]]:
    shape = as_ints([normalized_shape])
    first = x.dim() - len(shape)
    message = name + ": the input has shape {}, which does not end in {}"
    require(first >= 0 and len(shape) > 0, message, list(x.shape), shape)
    for k, size in enumerate(shape, first):
        require(x.size(k) == size, message, list(x.shape), shape)
    return _prim.conform(x, [*x.shape[:first], *shape]), shape, list(range(first, x.dim()))


def _affine(name: str, x: Tensor, weight: Any, bias: Any, shape: Shape, spatial: int = 0) -> Tensor:
    if weight is not None:
        x = x * _parameter(name, "the weight", weight, x, shape, spatial)
    return x if bias is None else x + _parameter(name, "the bias", bias, x, shape, spatial)


def _parameter(
    name: str, what: str, value: Tensor, x: Tensor, shape: Shape, spatial: int
) -> Tensor:
    value = as_tensor_of(conform(name, what, value, shape), x.dtype)
    return value.view(*shape, *[1] * spatial) if spatial else value


@real_op
def layer_norm(
    input: Tensor,
    normalized_shape: Shape,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    x, shape, reduced = _trailing("layer_norm", input, normalized_shape)
    return _affine("layer_norm", standardize(x, reduced, eps)[0], weight, bias, shape)


@real_op
def rms_norm(
    input: Tensor, normalized_shape: Shape, weight: Tensor | None = None, eps: float | None = None
) -> Tensor:
    x, shape, reduced = _trailing("rms_norm", input, normalized_shape)
    power = mean_over(x * x, reduced) + (finfo(x.dtype).eps if eps is None else eps)
    return _affine("rms_norm", x * power.rsqrt(), weight, None, shape)


def _track(running: Tensor | None, seen: Tensor, momentum: Any) -> None:
    if running is not None:
        running.copy_(running + momentum * (seen.detach().mean(0).flatten() - running))


def _channel_norm(
    name: str,
    x: Tensor,
    over: list[int] | None,
    running_mean: Any,
    running_var: Any,
    weight: Any,
    bias: Any,
    momentum: Any,
    eps: float,
) -> Tensor:
    """Normalises over the axes `over`, or if that is None by the running statistics."""
    require(
        x.dim() >= 2, name + ": the input has shape {}, but needs a channel axis", list(x.shape)
    )
    channels, spatial = [x.size(1)], x.dim() - 2
    if over is not None:
        count = count_of(x, over)
        require(
            count != 1, name + ": an input of shape {} has one value per channel", list(x.shape)
        )
        centred, mean, variance = moments(x, over)
        _track(running_mean, mean, momentum)
        _track(running_var, variance * count / (count - 1), momentum)
        return _affine(name, centred * (variance + eps).rsqrt(), weight, bias, channels, spatial)
    if running_mean is None or running_var is None:
        raise RuntimeError(f"{name}: evaluation needs running_mean and running_var")
    # One scale and one shift, both constant, which fold into a product that comes before.
    variance = _parameter(name, "running_var", running_var, x, channels, spatial)
    scale = _affine(name, (variance + eps).rsqrt(), weight, None, channels, spatial)
    shift = -_parameter(name, "running_mean", running_mean, x, channels, spatial) * scale
    return x * scale + _affine(name, shift, None, bias, channels, spatial)


@real_op
def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: Any = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    over = [0, *range(2, input.dim())] if training else None
    return _channel_norm(
        "batch_norm", input, over, running_mean, running_var, weight, bias, momentum, eps
    )


@real_op
def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
) -> Tensor:
    over = list(range(2, input.dim())) if use_input_stats else None
    return _channel_norm(
        "instance_norm", input, over, running_mean, running_var, weight, bias, momentum, eps
    )


@real_op
def local_response_norm(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    squares = pad(input.square().movedim(1, -1), (size // 2, (size - 1) // 2))
    return input / (squares.unfold(-1, size, 1).mean(-1).movedim(-1, 1) * alpha + k) ** beta


@real_op
def normalize(input: Tensor, p: float = 2.0, dim: Any = 1, eps: float = 1e-12) -> Tensor:
    return input / input.norm(p, dim, True).clamp(min=eps)


@real_op
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    norms = norm_except_dim(input, p, axis("renorm", dim, input.dim()))
    return input * where(norms > maxnorm, maxnorm / (norms + 1e-7), 1)


def norm_except_dim(v: Tensor, pow: float = 2, dim: int = 0) -> Tensor:
    """The norm of each slice along `dim`, or with -1, of the whole."""
    if dim == -1:
        return v.norm(pow)
    others = [k for k in list(range(v.dim())) if k not in axes("weight_norm", dim, v.dim())]
    return v.norm(pow, others, True) if others else v.abs()


def weight_norm(v: Tensor, g: Tensor, dim: int = 0) -> Tensor:
    return v * (g / norm_except_dim(v, 2, dim))

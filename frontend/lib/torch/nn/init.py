"""Initialisers. The random ones give placeholders, which the weight file replaces."""

from typing import Any

import _prim

from .._checks import product, require_option, require_rank
from .._creation import eye
from .._tensor import Tensor


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    if tensor.dim() < 2:
        raise ValueError(f"a tensor of shape {list(tensor.shape)} has no fan in or fan out")
    window = product(tensor.shape[2:])
    return tensor.size(1) * window, tensor.size(0) * window


def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    require_option("init", "mode", mode, "fan_in", "fan_out")
    return _calculate_fan_in_and_fan_out(tensor)[mode == "fan_out"]


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    if nonlinearity == "leaky_relu":
        return (2 / (1 + (0.01 if param is None else param) ** 2)) ** 0.5
    if nonlinearity.startswith("conv"):
        return 1.0
    gains = {"linear": 1.0, "sigmoid": 1.0, "tanh": 5 / 3, "relu": 2**0.5, "selu": 0.75}
    require_option("calculate_gain", "nonlinearity", nonlinearity, *gains)
    return gains[nonlinearity]


def constant_(tensor: Tensor, val: float) -> Tensor:
    return tensor.fill_(val)


def zeros_(tensor: Tensor) -> Tensor:
    return tensor.fill_(0)


def ones_(tensor: Tensor) -> Tensor:
    return tensor.fill_(1)


def eye_(tensor: Tensor) -> Tensor:
    require_rank("eye_", "the tensor", tensor, 2)
    return tensor.copy_(eye(*tensor.shape))


def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    centre = tensor.zero_()[(..., *[size // 2 for size in tensor.shape[2:]])]
    centre.unflatten(0, (groups, -1)).diagonal(0, 1, 2).fill_(1)
    return tensor


def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Any = None) -> Tensor:
    return tensor.uniform_(a, b, generator=generator)


def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Any = None) -> Tensor:
    return tensor.normal_(mean, std, generator=generator)


def trunc_normal_(
    tensor: Tensor,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Any = None,
) -> Tensor:
    low, high = (tensor.new_tensor([a - mean, b - mean]) / (std * 2**0.5)).erf()
    spread = tensor.uniform_(low, high, generator=generator).erfinv()
    return tensor.copy_((spread * (std * 2**0.5) + mean).clamp(a, b))


def _centred_uniform(tensor: Tensor, std: float, generator: Any) -> Tensor:
    return uniform_(tensor, -std * 3**0.5, std * 3**0.5, generator)


def _xavier(tensor: Tensor, gain: float) -> float:
    return gain * (2 / max(sum(_calculate_fan_in_and_fan_out(tensor)), 1)) ** 0.5


def xavier_uniform_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    return _centred_uniform(tensor, _xavier(tensor, gain), generator)


def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Any = None) -> Tensor:
    return normal_(tensor, 0.0, _xavier(tensor, gain), generator)


def _kaiming(tensor: Tensor, a: float, mode: str, nonlinearity: str) -> float:
    return calculate_gain(nonlinearity, a) / max(_calculate_correct_fan(tensor, mode), 1) ** 0.5


def kaiming_uniform_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Any = None,
) -> Tensor:
    return _centred_uniform(tensor, _kaiming(tensor, a, mode, nonlinearity), generator)


def kaiming_normal_(
    tensor: Tensor,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Any = None,
) -> Tensor:
    return normal_(tensor, 0.0, _kaiming(tensor, a, mode, nonlinearity), generator)


def orthogonal_(tensor: Tensor, gain: float = 1, generator: Any = None) -> Tensor:
    """A placeholder with the scale of an orthogonal matrix; drawn, it is only nearly orthogonal."""
    if not _prim.in_setup():
        _prim.unsupported("orthogonal_ is supported only while a model is being built")
    return normal_(
        tensor, 0.0, gain / max(len(tensor), product(tensor.shape[1:]), 1) ** 0.5, generator
    )


def sparse_(tensor: Tensor, sparsity: float, std: float = 0.01, generator: Any = None) -> Tensor:
    places = tensor.uniform_(generator=generator).argsort(0)
    return normal_(tensor, 0.0, std, generator).masked_fill_(places < sparsity * len(tensor), 0)


# The names from before the trailing underscore.
constant, uniform, normal, orthogonal = constant_, uniform_, normal_, orthogonal_
xavier_uniform, xavier_normal = xavier_uniform_, xavier_normal_
kaiming_uniform, kaiming_normal = kaiming_uniform_, kaiming_normal_

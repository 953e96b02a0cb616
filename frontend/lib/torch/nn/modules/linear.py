"""Linear maps."""

from typing import Any

from ..._tensor import Tensor
from .. import functional as F
from .. import init
from ..parameter import blank
from .lazy import LazyModuleMixin
from .module import Module


def _initialise(module: Module, fan_in: int) -> None:
    bound = fan_in**-0.5 if fan_in > 0 else 0.0
    init.uniform_(module.weight, -bound, bound)
    if module.bias is not None:
        init.uniform_(module.bias, -bound, bound)


class Identity(Module):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def forward(self, input: Any) -> Any:
        return input


class Linear(Module):
    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.in_features = in_features
        self.out_features = out_features
        self.weight = blank((out_features, in_features), dtype)
        self.bias = blank((out_features,), dtype) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        _initialise(self, self.in_features)

    def forward(self, input: Tensor) -> Tensor:
        return F.linear(input, self.weight, self.bias)

    def extra_repr(self) -> str:
        return f"{self.in_features}, {self.out_features}"


class Bilinear(Module):
    def __init__(
        self,
        in1_features: int,
        in2_features: int,
        out_features: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.in1_features = in1_features
        self.in2_features = in2_features
        self.out_features = out_features
        self.weight = blank((out_features, in1_features, in2_features), dtype)
        self.bias = blank((out_features,), dtype) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        _initialise(self, self.in1_features)

    def forward(self, input1: Tensor, input2: Tensor) -> Tensor:
        return F.bilinear(input1, input2, self.weight, self.bias)


class LazyLinear(LazyModuleMixin, Linear):
    cls_to_become = Linear
    _width_name, _input_axis = "in_features", -1

    def _saved_width(self, name: str, shape: tuple[int, ...]) -> int | None:
        return shape[1] if name == "weight" and len(shape) == 2 else None

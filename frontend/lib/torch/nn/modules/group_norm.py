"""The norm over groups of channels."""

from typing import Any

from ..._group_norm import group_norm, require_groups
from ..._tensor import Tensor
from .. import init
from ..parameter import blank
from .module import Module


class GroupNorm(Module):
    def __init__(
        self,
        num_groups: int,
        num_channels: int,
        eps: float = 1e-5,
        affine: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        require_groups("GroupNorm", num_channels, num_groups)
        self.num_groups, self.num_channels, self.eps, self.affine = (
            num_groups,
            num_channels,
            eps,
            affine,
        )
        self.weight = blank((num_channels,), dtype) if affine else None
        self.bias = blank((num_channels,), dtype) if affine and bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for parameter, fill in (self.weight, init.ones_), (self.bias, init.zeros_):
            if parameter is not None:
                fill(parameter)

    def forward(self, input: Tensor) -> Tensor:
        return group_norm(input, self.num_groups, self.weight, self.bias, self.eps)

    def extra_repr(self) -> str:
        return f"{self.num_groups}, {self.num_channels}"

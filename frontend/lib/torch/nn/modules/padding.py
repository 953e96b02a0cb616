"""Padding as modules."""

from typing import Any

from ..._tensor import Tensor
from .. import functional as F
from .module import Module
from .utils import _ntuple


class _PadNd(Module):
    _mode = "constant"
    _axes = 0
    value: float | None = None

    def __init__(self, padding: Any) -> None:
        super().__init__()
        self.padding = _ntuple(2 * self._axes)(padding)

    def forward(self, input: Tensor) -> Tensor:
        return F.pad(input, self.padding, self._mode, self.value)


class _ConstantPadNd(_PadNd):
    def __init__(self, padding: Any, value: float) -> None:
        super().__init__(padding)
        self.value = value


class ConstantPad1d(_ConstantPadNd):
    _axes = 1


class ConstantPad2d(_ConstantPadNd):
    _axes = 2


class ConstantPad3d(_ConstantPadNd):
    _axes = 3


class ZeroPad1d(_PadNd):
    _axes = 1


class ZeroPad2d(_PadNd):
    _axes = 2


class ZeroPad3d(_PadNd):
    _axes = 3


class ReflectionPad1d(_PadNd):
    _mode, _axes = "reflect", 1


class ReflectionPad2d(_PadNd):
    _mode, _axes = "reflect", 2


class ReflectionPad3d(_PadNd):
    _mode, _axes = "reflect", 3


class ReplicationPad1d(_PadNd):
    _mode, _axes = "replicate", 1


class ReplicationPad2d(_PadNd):
    _mode, _axes = "replicate", 2


class ReplicationPad3d(_PadNd):
    _mode, _axes = "replicate", 3


class CircularPad1d(_PadNd):
    _mode, _axes = "circular", 1


class CircularPad2d(_PadNd):
    _mode, _axes = "circular", 2


class CircularPad3d(_PadNd):
    _mode, _axes = "circular", 3

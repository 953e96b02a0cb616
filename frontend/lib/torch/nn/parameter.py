"""Tensors that a module saves in its state_dict."""

from collections.abc import Sequence
from typing import Any

import _inspect
import _prim

from .._creation import empty
from .._tensor import ComplexTensor, Tensor


class Parameter(Tensor):
    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Any:
        if _inspect.awaits_file(data):
            return data
        if data is not None and data.dtype.is_complex:
            return _ComplexParameter(data, requires_grad)
        result = _prim.alias(empty(0) if data is None else data, cls)
        result.requires_grad = requires_grad
        return result


class _ComplexParameter(ComplexTensor, Parameter):
    """It loads and computes like any other, but cannot be trained."""

    requires_grad = False  # a plain attribute, in place of the property

    def __new__(cls, data: Tensor, requires_grad: bool) -> Any:
        result = object.__new__(cls)
        result.requires_grad = requires_grad
        return result.set_(data)

    def __init__(self, data: Tensor, requires_grad: bool = True) -> None:
        pass

    @property
    def _stored_grad(self) -> Any:
        if self.requires_grad:
            _prim.unsupported("the gradient of a complex Parameter is not supported")


class ParameterFromFile(Parameter):
    """Its `__init__` could not make it, so whether that would have frozen it is not known."""

    @property
    def _stored_grad(self) -> Any:
        _prim.unsupported(
            "the gradient of a Parameter whose first value is not known is not supported"
        )


class Buffer(Tensor):
    persistent = True

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Any:
        result = _prim.alias(empty(0) if data is None else data, cls)
        result.persistent = persistent
        return result


def blank(shape: Sequence[int], dtype: Any = None) -> Parameter:
    """A parameter for `reset_parameters` to fill."""
    return Parameter(empty(shape, dtype=dtype))

"""Tensors that a module saves in its state_dict."""

from collections.abc import Sequence
from typing import Any

import _prim

from .._creation import empty
from .._tensor import Tensor


class Parameter(Tensor):
    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Any:
        if data is not None and data.dtype.is_complex:
            _prim.unsupported("a complex Parameter is not supported")
        result = _prim.alias(empty(0) if data is None else data, cls)
        result.requires_grad = requires_grad
        return result


class Buffer(Tensor):
    persistent = True

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Any:
        result = _prim.alias(empty(0) if data is None else data, cls)
        result.persistent = persistent
        return result


def blank(shape: Sequence[int], dtype: Any = None) -> Parameter:
    """A parameter for `reset_parameters` to fill."""
    return Parameter(empty(shape, dtype=dtype))

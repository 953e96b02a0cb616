"""The older constructors, each of which fixes an element type."""

from typing import Any

from . import _dtype
from ._tensor import Tensor


class _OfOneType(type):
    def __instancecheck__(cls, value: Any) -> bool:
        return isinstance(value, Tensor) and value.dtype is _dtype.as_dtype(cls)


class HalfTensor(Tensor, metaclass=_OfOneType):
    element_type = _dtype.float16


class BFloat16Tensor(Tensor, metaclass=_OfOneType):
    element_type = _dtype.bfloat16


class FloatTensor(Tensor, metaclass=_OfOneType):
    element_type = _dtype.float32


class DoubleTensor(Tensor, metaclass=_OfOneType):
    element_type = _dtype.float64


class ByteTensor(Tensor, metaclass=_OfOneType):
    element_type = _dtype.uint8


class CharTensor(Tensor, metaclass=_OfOneType):
    element_type = _dtype.int8


class ShortTensor(Tensor, metaclass=_OfOneType):
    element_type = _dtype.int16


class IntTensor(Tensor, metaclass=_OfOneType):
    element_type = _dtype.int32


class LongTensor(Tensor, metaclass=_OfOneType):
    element_type = _dtype.int64


class BoolTensor(Tensor, metaclass=_OfOneType):
    element_type = _dtype.boolean

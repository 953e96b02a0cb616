"""PyTorch's rules for the type of a result, and the wider types that halves are computed in."""

from typing import Any

import _prim

from . import _dtype
from ._dtype import BOOLEAN, COMPLEX, FLOATING, INTEGER, dtype, dtype_of, get_default_dtype
from ._tensor import Tensor


def promote_types(type1: dtype, type2: dtype) -> dtype:
    if type1 is type2:
        return type1
    if type1.kind != type2.kind:
        low, high = (type1, type2) if type1.kind < type2.kind else (type2, type1)
        return _dtype.complex128 if high.kind == COMPLEX and low is _dtype.float64 else high
    if type1.itemsize != type2.itemsize:
        return type1 if type1.itemsize > type2.itemsize else type2
    return _dtype.float32 if type1.kind == FLOATING else _dtype.int16


def can_cast(from_: dtype, to: dtype) -> bool:
    return from_.kind <= to.kind


def number_type(op: str, value: Any) -> dtype:
    if isinstance(value, bool):
        return _dtype.boolean
    if isinstance(value, int):
        return _dtype.int64
    if isinstance(value, float):
        return get_default_dtype()
    raise TypeError(f"{op}: expected a tensor or a number, but got {type(value).__name__}")


def common_type(op: str, *values: Any) -> dtype:
    """Tensors with axes decide, then those without, then numbers; a higher kind always wins."""
    tiers: list[Any] = [None, None, None]
    for value in values:
        if isinstance(value, Tensor):
            tier, kind = (0 if value.dim() else 1), value.dtype
        else:
            tier, kind = 2, number_type(op, value)
        tiers[tier] = kind if tiers[tier] is None else promote_types(tiers[tier], kind)
    result: Any = None
    for kind in tiers:
        if kind is not None and (result is None or kind.kind > result.kind):
            result = kind
    return result


def result_type(tensor1: Any, tensor2: Any) -> dtype:
    return common_type("result_type", tensor1, tensor2)


def at_least_floating(kind: dtype) -> dtype:
    return kind if kind.kind >= FLOATING else get_default_dtype()


def floating_type(x: Tensor) -> dtype:
    return at_least_floating(dtype_of(x))


def computing_type(kind: dtype) -> dtype:
    return _dtype.float32 if kind.kind == FLOATING and kind.itemsize == 2 else kind


def summing_type(kind: dtype) -> dtype:
    return _dtype.int64 if kind.kind in (BOOLEAN, INTEGER) else kind


def as_tensor_of(value: Any, kind: dtype) -> Tensor:
    """A tensor or a number, as a tensor of this type."""
    if not _prim.is_tensor(value):
        return _prim.full((), value, kind.code)
    return value if _prim.dtype(value) == kind.code else _prim.cast(value, kind.code)


def widen(x: Tensor) -> Tensor:
    """`x` as f32 or f64."""
    return as_tensor_of(x, computing_type(floating_type(x)))


def widen_half(x: Tensor) -> Tensor:
    return as_tensor_of(x, computing_type(dtype_of(x)))


def orderable(x: Tensor) -> Tensor:
    """`x` in a type that the ordering primitives take."""
    return _prim.cast(x, "u8") if _prim.dtype(x) == "bool" else widen_half(x)


def operands(op: str, *values: Any, floating: bool = False) -> tuple[Any, ...]:
    """The type of an op's result, then each value as a tensor of the type that it computes in."""
    kind = common_type(op, *values)
    if floating:
        kind = at_least_floating(kind)
    wide = computing_type(kind)
    return kind, *[as_tensor_of(value, wide) for value in values]

"""Comparisons, logic, bits, and choices between values."""

from typing import Any

import _prim

from ._checks import require_same_dtype
from ._dtype import BOOLEAN, FLOATING, finfo
from ._op import op
from ._promotion import as_tensor_of, common_type, operands, orderable
from ._tensor import Tensor

INFINITY = float("inf")


def _compare(name: str, a: Any, b: Any) -> Tensor:
    kind = common_type(name, a, b)
    a, b = as_tensor_of(a, kind), as_tensor_of(b, kind)
    if name in ("lt", "le"):
        a, b = orderable(a), orderable(b)
    return _prim.pointwise(name, a, b)


@op
def eq(input: Tensor, other: Any) -> Tensor:
    return _compare("eq", input, other)


@op
def ne(input: Tensor, other: Any) -> Tensor:
    return _compare("ne", input, other)


@op
def lt(input: Tensor, other: Any) -> Tensor:
    return _compare("lt", input, other)


@op
def le(input: Tensor, other: Any) -> Tensor:
    return _compare("le", input, other)


@op
def gt(input: Tensor, other: Any) -> Tensor:
    return _compare("lt", other, input)


@op
def ge(input: Tensor, other: Any) -> Tensor:
    return _compare("le", other, input)


@op
def isnan(input: Tensor) -> Tensor:
    return input != input


def _equals_float(x: Tensor, value: float) -> Tensor:
    return x == value if x.dtype.is_floating_point else x != x


@op
def isposinf(input: Tensor) -> Tensor:
    return _equals_float(input, INFINITY)


@op
def isneginf(input: Tensor) -> Tensor:
    return _equals_float(input, -INFINITY)


@op
def isinf(input: Tensor) -> Tensor:
    return _equals_float(input.abs(), INFINITY)


@op
def isfinite(input: Tensor) -> Tensor:
    return input.abs() < INFINITY


@op
def isclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Tensor:
    require_same_dtype("isclose", input, other)
    _, a, b = operands("isclose", input, other, floating=True)
    error = (a - b).abs()
    close = (a == b) | (isfinite(error) & (error <= atol + rtol * b.abs()))
    return close | (isnan(a) & isnan(b)) if equal_nan else close


@op
def allclose(
    input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    return isclose(input, other, rtol, atol, equal_nan).all().item()


@op
def equal(input: Tensor, other: Tensor) -> bool:
    return input.shape == other.shape and (input == other).all().item()


@op
def isin(
    elements: Any, test_elements: Any, *, assume_unique: bool = False, invert: bool = False
) -> Tensor:
    kind = common_type("isin", elements, test_elements)
    candidates = as_tensor_of(test_elements, kind).flatten()
    found = (as_tensor_of(elements, kind)[..., None] == candidates).any(-1)
    return ~found if invert else found


def _bitwise(name: str, a: Any, b: Any) -> Tensor:
    kind, a, b = operands("bitwise_" + name, a, b)
    if kind.kind == FLOATING:
        raise RuntimeError(f"bitwise_{name}: needs integers or booleans, but got {kind}")
    return _prim.pointwise(name, a, b)


@op
def bitwise_and(input: Any, other: Any) -> Tensor:
    return _bitwise("and", input, other)


@op
def bitwise_or(input: Any, other: Any) -> Tensor:
    return _bitwise("or", input, other)


@op
def bitwise_xor(input: Any, other: Any) -> Tensor:
    return _bitwise("xor", input, other)


@op
def bitwise_not(input: Tensor) -> Tensor:
    kind = input.dtype
    return _bitwise("xor", input, True if kind.kind == BOOLEAN else -1 if kind.is_signed else 255)


@op
def bitwise_left_shift(input: Any, other: Any) -> Tensor:
    return input * 2**other


@op
def bitwise_right_shift(input: Any, other: Any) -> Tensor:
    kind, a, b = operands("bitwise_right_shift", input, other)
    # 2**b must fit, so the widest shifts go in two steps.
    half = b.long().clamp(max=62)
    return as_tensor_of(a.long() // 2**half // 2 ** (b - half).clamp(max=1), kind)


@op
def logical_and(input: Tensor, other: Tensor) -> Tensor:
    return input.bool() & other.bool()


@op
def logical_or(input: Tensor, other: Tensor) -> Tensor:
    return input.bool() | other.bool()


@op
def logical_xor(input: Tensor, other: Tensor) -> Tensor:
    return input.bool() ^ other.bool()


@op
def logical_not(input: Tensor) -> Tensor:
    return ~input.bool()


def as_mask(name: str, mask: Tensor) -> Tensor:
    if not isinstance(mask, Tensor) or mask.dtype.code not in ("bool", "u8"):
        found = mask.dtype if isinstance(mask, Tensor) else type(mask).__name__
        raise TypeError(f"{name}: the mask is {found}, but must be a torch.bool tensor")
    return mask.bool()


@op
def where(condition: Tensor, input: Any = None, other: Any = None) -> Any:
    if input is None and other is None:
        return condition.nonzero(as_tuple=True)
    kind = common_type("where", input, other)
    return _prim.pointwise(
        "select", as_mask("where", condition), as_tensor_of(input, kind), as_tensor_of(other, kind)
    )


@op
def masked_fill(input: Tensor, mask: Tensor, value: Any) -> Tensor:
    return where(as_mask("masked_fill", mask), as_tensor_of(value, input.dtype), input)


def _limit(x: Tensor, beyond: Tensor, bound: Any) -> Tensor:
    # Unlike maximum, this passes the whole gradient to x where the two are equal.
    return where(beyond | isnan(bound) if isinstance(bound, Tensor) else beyond, bound, x)


@op
def clamp(input: Tensor, min: Any = None, max: Any = None) -> Tensor:
    if min is None and max is None:
        raise RuntimeError("clamp: needs min, max or both")
    if min is not None:
        input = _limit(input, input < min, min)
    return input if max is None else _limit(input, input > max, max)


@op
def clamp_min(input: Tensor, min: Any) -> Tensor:
    return clamp(input, min)


@op
def clamp_max(input: Tensor, max: Any) -> Tensor:
    return clamp(input, None, max)


@op
def heaviside(input: Tensor, values: Tensor) -> Tensor:
    return where(input == 0, values, (input > 0).to(input.dtype))


@op
def nan_to_num(
    input: Tensor, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Tensor:
    if not input.dtype.is_floating_point:
        return input.clone()
    largest = finfo(input.dtype).max
    result = where(isposinf(input), largest if posinf is None else posinf, input)
    result = where(isneginf(input), -largest if neginf is None else neginf, result)
    return where(isnan(input), nan or 0.0, result)

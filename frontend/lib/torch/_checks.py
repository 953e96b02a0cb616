"""Validation of arguments. `op` is the name that an error gives."""

from collections.abc import Sequence
from typing import Any

import _prim

from ._tensor import Tensor

Shape = Sequence[int]

require = _prim.check


def as_int(value: Any) -> int:
    """An int, known or not, from an int or from an integer tensor of one element."""
    if isinstance(value, int):
        return value
    if not hasattr(value, "__index__"):
        raise TypeError(f"expected an integer, but got {type(value).__name__}")
    return value.__index__()


def as_number(value: Any) -> Any:
    return _prim.item(value) if _prim.is_tensor(value) else value


def as_ints(values: Sequence[Any]) -> list[int]:
    """From the arguments of a function that takes either several integers or one sequence."""
    if len(values) == 1 and isinstance(values[0], (tuple, list, range)):
        values = values[0]
    return [as_int(value) for value in list(values)]


def as_shape(op: str, values: Sequence[Any]) -> list[int]:
    shape = as_ints(values)
    for size in shape:
        require(size >= 0, op + ": the shape {} has a negative size", shape)
    return [_prim.maximum(size, 0) for size in shape]


def each_axis(op: str, name: str, value: Any, count: int) -> list[Any]:
    """An option that is given once, or once for each of `count` axes."""
    values = list(value) if isinstance(value, (tuple, list)) else [value]
    if len(values) not in (1, count):
        raise ValueError(f"{op}: {name} has {len(values)} values, but needs {count}")
    return values * count if len(values) == 1 else values


def axis(op: str, dim: Any, rank: int) -> int:
    """`dim` counted from the front. As in PyTorch, a scalar has an axis 0."""
    dim = _prim.known(as_int(dim))
    limit = rank or 1
    if not -limit <= dim < limit:
        raise IndexError(f"{op}: dim {dim} is outside [{-limit}, {limit - 1}]")
    return dim + limit if dim < 0 else dim


def axes(op: str, dims: Any, rank: int) -> list[int]:
    """Distinct axes in the order given. None and an empty list mean all."""
    if not isinstance(dims, (tuple, list, range)):
        dims = [] if dims is None else [dims]
    found = [axis(op, dim, rank) for dim in list(dims)]
    if len(found) > 1 and len(set(found)) < len(found):
        raise RuntimeError(f"{op}: dim {list(dims)} names an axis twice")
    return found if found and rank else list(range(rank))


def position(op: str, index: int, size: int, dim: int) -> int:
    """`index` counted from the front of an axis, and checked."""
    message = op + ": index {} is out of bounds for dimension {} with size {}"
    if _prim.is_known(index) and _prim.is_known(size) and not -size <= index < size:
        raise IndexError(message.format(index, dim, size))
    if not _prim.proves(index < 0):
        require(index < size, message, index, dim, size)
    if _prim.proves(index >= 0):
        return index
    require(index >= -size, message, index, dim, size)
    return _prim.select(index < 0, index + size, index)


def require_rank(op: str, what: str, x: Tensor, *ranks: int) -> None:
    if not isinstance(x, Tensor):
        raise TypeError(f"{op}: {what} is a {type(x).__name__}, not a tensor")
    if x.dim() not in ranks:
        wanted = " or ".join([str(rank) for rank in ranks])
        raise RuntimeError(f"{op}: {what} has shape {list(x.shape)}, but needs {wanted} axes")


def require_option(op: str, name: str, value: Any, *choices: Any) -> None:
    if value not in choices:
        raise ValueError(f"{op}: {name} is {value!r}, but must be one of {list(choices)}")


def require_same_dtype(op: str, a: Tensor, b: Tensor) -> None:
    if a.dtype is not b.dtype:
        raise RuntimeError(
            f"{op}: the operands must have one type, but are {a.dtype} and {b.dtype}"
        )


def conform(op: str, what: str, x: Tensor, shape: Shape) -> Tensor:
    """`x`, checked to have this shape, and from here on known to have it."""
    own, shape = list(_prim.shape(x)), list(shape)
    message = op + ": " + what + " has shape {}, but needs {}"
    require(len(own) == len(shape), message, own, shape)
    for have, want in zip(own, shape, strict=True):
        require(have == want, message, own, shape)
    return _prim.conform(x, shape)


def is_one(size: int) -> bool:
    return _prim.proves(size == 1)


def broadcast(op: str, *shapes: Shape) -> list[int]:
    """The shape that these broadcast to. Only a size that is known to be 1 stretches."""
    result = [1] * max([len(shape) for shape in shapes])
    for shape in shapes:
        before = list(result)
        for k, size in enumerate(list(shape), len(result) - len(shape)):
            if is_one(result[k]):
                result[k] = size
            elif not is_one(size):
                require(
                    size == result[k],
                    op + ": shapes {} and {} do not broadcast",
                    before,
                    list(shape),
                )
                result[k] = size if _prim.is_known(size) else result[k]
    return result


def product(sizes: Shape) -> int:
    result = 1
    for size in list(sizes):
        result *= size
    return result

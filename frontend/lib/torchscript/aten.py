"""`torch` as an archive's code means it: ATen's operators, which also apply to numbers, lists,
dicts and strings. Those that are not here go to `call`."""

import builtins
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import _prim
import torch
import torch.nn.functional as F
from torch import Tensor

from .calls import call, dtype_of, python_options
from .scalars import are_sizes, as_scalar

_END = 9223372036854775807


def __getattr__(name: str) -> Callable[..., Any]:
    return partial(call, name)


# Operators.


def _binary(name: str, plain: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def apply(a: Any, b: Any, **options: Any) -> Any:
        if not isinstance(a, Tensor) and not isinstance(b, Tensor):
            return plain(a, b)
        if options in ({}, {"alpha": 1}) and are_sizes(a, b):
            result = plain(int(a), int(b))
            if type(result) is int:
                return as_scalar(result)
        return call(name, a, b, **options)

    return apply


add = _binary("add", operator.add)
sub = _binary("sub", operator.sub)
rsub = _binary("rsub", lambda a, b: b - a)
mul = _binary("mul", operator.mul)
floordiv = floor_divide = _binary("floor_divide", operator.floordiv)
remainder = _binary("remainder", operator.mod)
pow = _binary("pow", lambda a, b: float(a) ** b)
eq, ne = _binary("eq", operator.eq), _binary("ne", operator.ne)
lt, le = _binary("lt", operator.lt), _binary("le", operator.le)
gt, ge = _binary("gt", operator.gt), _binary("ge", operator.ge)
__and__, __or__, __xor__ = operator.and_, operator.or_, operator.xor
__lshift__, __rshift__ = operator.lshift, operator.rshift
__is__, __isnot__, __not__ = operator.is_, operator.is_not, operator.not_
__contains__ = operator.contains


def div(a: Any, b: Any, rounding_mode: str | None = None) -> Any:
    if not isinstance(a, Tensor) and not isinstance(b, Tensor):
        return a / b
    if rounding_mode is not None and are_sizes(a, b):
        if rounding_mode == "floor" or _prim.proves((int(a) >= 0) & (int(b) > 0)):
            return floor_divide(a, b)
    return torch.div(a, b, rounding_mode=rounding_mode)


def _augmented(name: str, compute: Callable[..., Any]) -> Callable[..., Any]:
    def apply(a: Any, b: Any, **options: Any) -> Any:
        if isinstance(a, builtins.list):
            a[:] = compute(a, b)
            return a
        if are_sizes(a, b):
            return a.copy_(compute(a, b, **options))
        return call(name, a, b, **options)

    return apply


add_, sub_, mul_ = _augmented("add_", add), _augmented("sub_", sub), _augmented("mul_", mul)


def neg(a: Any) -> Any:
    return sub(0, a) if are_sizes(a) else -a


def round(a: Any, *digits: int, **options: Any) -> Any:
    return a.round(**options) if isinstance(a, Tensor) else float(builtins.round(a, *digits))


# Python's own.

len, dict, sorted, ord, chr = (
    builtins.len,
    builtins.dict,
    builtins.sorted,
    builtins.ord,
    builtins.chr,
)
divmod, list = builtins.divmod, builtins.list
_set_item, Delete = operator.setitem, operator.delitem


def _reduction(name: str) -> Callable[..., Any]:
    def reduce(x: Any, *args: Any, **options: Any) -> Any:
        if isinstance(x, Tensor):
            return call(name, x, *args, **options)
        return getattr(builtins, name)(x)

    return reduce


sum, any, all = _reduction("sum"), _reduction("any"), _reduction("all")


def keys(table: Any) -> Any:
    return list(table)


def format(template: str, *values: Any) -> str:
    first, *rest = template.split("{}")
    return first + "".join([str(value) + text for value, text in zip(values, rest)])


def percentFormat(template: str, *values: Any) -> str:
    return template % values


def __range_length(start: int, stop: int, step: int) -> int:
    return len(range(start, stop, step))


def __derive_index(index: int, start: int, step: int) -> int:
    return start + index * step


def _unchanged(value: Any = None, *rest: Any) -> Any:
    return value


wait = _unwrap_optional = warn = _unchanged


def _never(*args: Any) -> bool:
    return False


is_autocast_enabled = is_autocast_cpu_enabled = has_torch_function = _never


def _assert(condition: Any, message: str) -> None:
    assert condition, message


# Indexing.


def slice(x: Any, *args: Any) -> Any:
    """(tensor, dim, start, end, step), or a list or a string and the last three."""
    dim, *bounds = (args or (0,)) if isinstance(x, Tensor) else (0, *args)
    start, end, step = (*bounds, None, None, None)[:3]
    part = builtins.slice(start, None if _prim.proves(end == _END) else end, step)
    if not isinstance(x, Tensor):
        return x[part]
    return x[(*[builtins.slice(None)] * (dim + x.dim() if dim < 0 else dim), part)]


def _subscript(indices: Any) -> tuple:
    return tuple([builtins.slice(None) if part is None else part for part in indices])


def index(x: Any, indices: Any, *bounds: int) -> Any:
    return x[_subscript(indices)] if isinstance(x, Tensor) else x.index(indices, *bounds)


def index_put(x: Tensor, indices: Any, values: Tensor, accumulate: bool = False) -> Tensor:
    return index_put_(x.clone(), indices, values, accumulate)


def index_put_(x: Tensor, indices: Any, values: Tensor, accumulate: bool = False) -> Tensor:
    return x.index_put_(_subscript(indices), values, accumulate)


def sort(x: Any, *args: Any, **options: Any) -> Any:
    return x.sort(*args, **options) if isinstance(x, Tensor) else x.sort(reverse=args == (True,))


# Where Python gives a tuple and ATen a list.


def size(x: Tensor, dim: int | None = None) -> Any:
    return list(x.shape) if dim is None else x.size(dim)


def _listing(name: str) -> Callable[..., Any]:
    return lambda *args, **options: list(call(name, *args, **options))


chunk = unsafe_chunk = _listing("chunk")
split = unsafe_split = _listing("split")
split_with_sizes = unsafe_split_with_sizes = _listing("split_with_sizes")
unbind, tensor_split, meshgrid = _listing("unbind"), _listing("tensor_split"), _listing("meshgrid")


def broadcast_tensors(tensors: Any) -> Any:
    return list(torch.broadcast_tensors(*tensors))


# Element types by position.


def to(x: Tensor, *args: Any, **options: Any) -> Tensor:
    """Of the positional arguments, an int is the type and the second bool asks for a copy."""
    kinds = [dtype_of(value) for value in args[:2] if type(value) is int]
    flags = [value for value in args if isinstance(value, bool)]
    others = [value for value in args if isinstance(value, Tensor)]
    return x.to(*kinds, *others, **{"copy": flags[1:] == [True], **python_options(options)})


def softmax(x: Tensor, dim: int, dtype: int | None = None) -> Tensor:
    return F.softmax(x, dim, dtype=dtype_of(dtype))


def log_softmax(x: Tensor, dim: int, dtype: int | None = None) -> Tensor:
    return F.log_softmax(x, dim, dtype=dtype_of(dtype))

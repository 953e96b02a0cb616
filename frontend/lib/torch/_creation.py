"""New tensors."""

from typing import Any

import _prim

from . import _dtype
from ._checks import Shape, as_number, as_shape, require, require_option
from ._device import contiguous_format, strided
from ._dtype import as_dtype
from ._op import op
from ._promotion import number_type
from ._tensor import ComplexTensor, Size, Tensor


def finish(
    x: Tensor,
    *,
    device: Any = None,
    layout: Any = None,
    pin_memory: bool = False,
    memory_format: Any = None,
    requires_grad: bool = False,
    out: Tensor | None = None,
) -> Tensor:
    """Takes the options that every way to make a tensor has."""
    if layout not in (None, strided):
        _prim.unsupported("only dense tensors are supported")
    if out is not None:
        x = out.set_(x.to(out.dtype))
    return x.requires_grad_() if requires_grad else x


def part_type(kind: _dtype.dtype) -> _dtype.dtype:
    return _dtype.float64 if kind is _dtype.complex128 else _dtype.float32


def convert(x: Tensor, kind: _dtype.dtype) -> Tensor:
    """`x` in storage of its own, with this type."""
    if kind is _dtype.boolean and x.dtype.is_complex:
        return x != 0
    if not kind.is_complex:
        return _prim.cast(x.real, kind.code)
    real = convert(x.real, part_type(kind))
    return ComplexTensor(
        real, convert(x.imag, real.dtype) if x.dtype.is_complex else zeros_like(real)
    )


def _filled(name: str, sizes: Any, value: Any, kind: _dtype.dtype) -> Tensor:
    if kind.is_complex:
        parts = (value.real, value.imag) if isinstance(value, complex) else (value, 0)
        return ComplexTensor(*[_filled(name, sizes, part, part_type(kind)) for part in parts])
    return _prim.full(as_shape(name, sizes), value, kind.code)


def full(size: Shape, fill_value: Any, *, dtype: Any = None, **options: Any) -> Tensor:
    value = as_number(fill_value)
    natural = _dtype.complex64 if isinstance(value, complex) else number_type("full", value)
    return finish(_filled("full", [size], value, as_dtype(dtype, natural)), **options)


def zeros(*sizes: Any, size: Any = None, dtype: Any = None, **options: Any) -> Tensor:
    return finish(_filled("zeros", sizes or [size], 0, as_dtype(dtype)), **options)


def ones(*sizes: Any, size: Any = None, dtype: Any = None, **options: Any) -> Tensor:
    return finish(_filled("ones", sizes or [size], 1, as_dtype(dtype)), **options)


def empty(*sizes: Any, size: Any = None, dtype: Any = None, **options: Any) -> Tensor:
    kind = as_dtype(dtype)
    if kind.is_complex:
        return zeros(*sizes, size=size, dtype=kind, **options)
    return finish(_prim.empty(as_shape("empty", sizes or [size]), kind.code), **options)


def _laid_out_like(new: Tensor, x: Tensor, memory_format: Any) -> Tensor:
    if memory_format == contiguous_format:
        return new
    _prim.lay_out_like(new.real, x.real)
    return new


def full_like(input: Tensor, fill_value: Any, *, dtype: Any = None, **options: Any) -> Tensor:
    new = full(input.shape, fill_value, dtype=dtype or input.dtype, **options)
    return _laid_out_like(new, input, options.get("memory_format"))


def zeros_like(input: Tensor, **options: Any) -> Tensor:
    return full_like(input, 0, **options)


def ones_like(input: Tensor, **options: Any) -> Tensor:
    return full_like(input, 1, **options)


def empty_like(input: Tensor, *, dtype: Any = None, **options: Any) -> Tensor:
    new = empty(input.shape, dtype=dtype or input.dtype, **options)
    return _laid_out_like(new, input, options.get("memory_format"))


@op
def fill(input: Tensor, value: Any) -> Tensor:
    return full_like(input, value)


@op
def clone(input: Tensor, *, memory_format: Any = None) -> Tensor:
    return _laid_out_like(_prim.copy(input), input, memory_format)


def _unwrapped(data: Any) -> Any:
    """The tensor inside a NumPy array."""
    return getattr(data, "__tensor__", data)


def from_numpy(ndarray: Any) -> Tensor:
    if not hasattr(ndarray, "__tensor__"):
        raise TypeError(f"from_numpy: expected a NumPy array, but got {type(ndarray).__name__}")
    return ndarray.__tensor__


def tensor(data: Any, *, dtype: Any = None, **options: Any) -> Tensor:
    data = _unwrapped(data)
    if isinstance(data, complex):
        return full((), data, dtype=dtype, **options)
    if isinstance(data, Tensor):
        return finish(convert(data.detach(), as_dtype(dtype, data.dtype)), **options)
    data = list(data) if isinstance(data, range) else data
    if dtype is None:
        result = _prim.tensor(data, None)
        if result.dtype is _dtype.float32 and _dtype.get_default_dtype() is not _dtype.float32:
            result = _prim.tensor(data, _dtype.get_default_dtype().code)
    else:
        kind = as_dtype(dtype)
        result = _prim.tensor(data, (part_type(kind) if kind.is_complex else kind).code).to(kind)
    if result.dtype.is_floating_point:
        result = _prim.copy(result.detach())
    return finish(result, **options)


def as_tensor(data: Any, dtype: Any = None, device: Any = None) -> Tensor:
    data = _unwrapped(data)
    return data.to(dtype=dtype) if isinstance(data, Tensor) else tensor(data, dtype=dtype)


def scalar_tensor(s: Any, *, dtype: Any = None, **options: Any) -> Tensor:
    return full((), s, dtype=as_dtype(dtype), **options)


def construct(kind: _dtype.dtype, args: tuple[Any, ...]) -> Tensor:
    """What torch.Tensor(...) means: sizes, or else data."""
    args = tuple([_unwrapped(value) for value in args])
    if len(args) == 1 and isinstance(args[0], Tensor) and args[0].dim():
        return args[0].to(kind)
    if (
        len(args) == 1
        and isinstance(args[0], (list, tuple, range))
        and not isinstance(args[0], Size)
    ):
        return tensor(args[0], dtype=kind)
    return empty(*args or [0], dtype=kind)


def positions(shape: Shape, k: int) -> Tensor:
    """The position along axis k, as a tensor that broadcasts to this shape."""
    return _prim.iota(
        [size if other == k else 1 for other, size in enumerate(list(shape))], _prim.axis(k)
    )


def arange(
    start: Any = None, end: Any = None, step: Any = 1, *, dtype: Any = None, **options: Any
) -> Tensor:
    if end is None:
        start, end = 0, start
    start, end, step = as_number(0 if start is None else start), as_number(end), as_number(step)
    require(step != 0, "arange: step must not be 0")
    require(
        (end - start) * step >= 0,
        "arange: step {} leads away from {}, starting at {}",
        step,
        end,
        start,
    )
    if isinstance(start, int) and isinstance(end, int) and isinstance(step, int):
        count = _prim.maximum(-((start - end) // step), 0)
        result = _prim.iota([count], start + step * _prim.axis(0))
        return finish(result.to(as_dtype(dtype, _dtype.int64)), **options)
    steps = (end - start) / step
    count = _prim.maximum(int(steps) + (int(steps) < steps), 0)
    return finish((positions([count], 0).double() * step + start).to(as_dtype(dtype)), **options)


def inclusive_range(start: Any, end: Any, step: Any = 1, **options: Any) -> Tensor:
    steps = int((end - start) / step)
    return linspace(start, start + steps * step, steps + 1, **options)


def linspace(start: Any, end: Any, steps: int, *, dtype: Any = None, **options: Any) -> Tensor:
    start, end = as_number(start), as_number(end)
    (count,) = as_shape("linspace", [steps])
    index = positions([count], 0).double()
    step = (end - start) / _prim.maximum(count - 1, 1)
    # Each half counts from its own end, so that both ends are exact.
    result = (start + step * index).where(2 * index < count, end - step * (count - 1 - index))
    return finish(result.to(as_dtype(dtype)), **options)


def logspace(
    start: Any, end: Any, steps: int, base: float = 10.0, *, dtype: Any = None, **options: Any
) -> Tensor:
    exponents = linspace(start, end, steps, dtype=_dtype.float64)
    return finish((base**exponents).to(as_dtype(dtype)), **options)


def eye(n: int, m: int | None = None, *, dtype: Any = None, **options: Any) -> Tensor:
    shape = as_shape("eye", [n, n if m is None else m])
    return finish((positions(shape, 0) == positions(shape, 1)).to(as_dtype(dtype)), **options)


def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    require_option("meshgrid", "indexing", indexing, None, "ij", "xy")
    vectors = [x.flatten() for x in (tensors if isinstance(tensors[0], Tensor) else tensors[0])]
    places = list(range(len(vectors)))
    if indexing == "xy" and len(vectors) > 1:
        places[:2] = [1, 0]
    shape = [len(vectors[k]) for k in places]
    return tuple(
        [_prim.view(x, shape, [_prim.axis(k)]) for x, k in zip(vectors, places, strict=True)]
    )


def cartesian_prod(*tensors: Tensor) -> Tensor:
    if len(tensors) == 1:
        return tensors[0]
    return _prim.stack([grid.flatten() for grid in meshgrid(*tensors)]).t()


@op
def is_floating_point(input: Tensor) -> bool:
    return input.dtype.is_floating_point


@op
def is_complex(input: Tensor) -> bool:
    return input.dtype.is_complex


def numel(input: Tensor) -> int:
    return input.numel()

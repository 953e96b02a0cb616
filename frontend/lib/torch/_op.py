"""What all public operations share: NumPy's keywords, `out=`, and dispatch on complex operands."""

from collections.abc import Callable
from typing import Any

import _prim

from . import _complex
from ._checks import conform
from ._promotion import can_cast, floating_type, widen
from ._tensor import ComplexTensor, Tensor

_NUMPY_KEYWORDS = {"axis": "dim", "keepdims": "keepdim", "x": "input", "a": "input"}

# Before PyTorch 1.5 these factors came by position, among the tensors: x.add_(-rate, gradient).
_POSITIONAL_FACTORS: dict[str, tuple[Any, ...]] = {
    "add": (2, "alpha"),
    "sub": (2, "alpha"),
    "addcmul": (3, "value"),
    "addcdiv": (3, "value"),
    "addmm": (3, "beta", "alpha"),
    "addmv": (3, "beta", "alpha"),
    "addr": (3, "beta", "alpha"),
    "addbmm": (3, "beta", "alpha"),
    "baddbmm": (3, "beta", "alpha"),
}


def _named_factors(name: str, args: tuple[Any, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    count, *keywords = _POSITIONAL_FACTORS[name]
    tensors = tuple([value for value in args if isinstance(value, Tensor)])
    numbers = [value for value in args if not isinstance(value, Tensor)]
    if len(tensors) != count or len(numbers) > len(keywords):
        return args, {}
    return tensors, dict(zip(keywords, numbers))


def _is_complex(value: Any) -> bool:
    if isinstance(value, (tuple, list)):
        return any([isinstance(item, ComplexTensor) for item in _prim.samples(value)])
    return isinstance(value, (ComplexTensor, complex))


class op:
    """Decorates a function that is also a method of its first argument."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function = function
        self.__name__ = function.__name__

    def __call__(self, *args: Any, **options: Any) -> Any:
        if options:
            options = {_NUMPY_KEYWORDS.get(name, name): options[name] for name in options}
            if not args and "input" in options:
                args = (options.pop("input"),)
            out = options.pop("out", None)
            if out is not None:
                return _store(self.__name__, out, self(*args, **options))
        if len(args) > 2 and self.__name__ in _POSITIONAL_FACTORS:
            args, factors = _named_factors(self.__name__, args)
            options.update(factors)
        for value in args:
            if not _prim.is_tensor(value) and _is_complex(value):
                return _complex.dispatch(self, args, options)
        return self.function(*args, **options)

    def __deepcopy__(self, memo: Any) -> "op":
        return self


def _store(name: str, out: Any, result: Any) -> Any:
    if isinstance(out, Tensor):
        if _prim.proves(out.numel() == 0):
            _prim.rebind(out, result.to(out.dtype))
            return out
        return write(name, out, conform(name, "the result", result, out.shape))
    return tuple([_store(name, *pair) for pair in zip(out, result, strict=True)])


def write(name: str, target: Tensor, value: Tensor) -> Tensor:
    """Ends an in-place operation."""
    if not can_cast(value.dtype, target.dtype):
        raise RuntimeError(f"{name}: a {value.dtype} result does not fit a {target.dtype} tensor")
    if value.dim() > target.dim():
        raise RuntimeError(
            f"{name}: a result of shape {list(value.shape)} does not fit {list(target.shape)}"
        )
    return target.copy_(value)


def in_place(operation: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def run(input: Tensor, *args: Any, **options: Any) -> Tensor:
        return write(operation.__name__ + "_", input, operation(input, *args, **options))

    return run


def real_op(function: Callable[..., Tensor]) -> op:
    """An op whose input arrives as f32 or f64, and whose result is rounded once to its type."""

    def widened(input: Tensor, *args: Any, **options: Any) -> Tensor:
        if not _prim.is_tensor(input):
            raise TypeError(
                f"{function.__name__}: the input is a {type(input).__name__}, not a tensor"
            )
        return _prim.cast(function(widen(input), *args, **options), floating_type(input).code)

    widened.__name__ = function.__name__
    return op(widened)

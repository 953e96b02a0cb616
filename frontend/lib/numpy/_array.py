"""NumPy's array over a tensor, with only the methods whose NumPy meaning is kept."""

import builtins
from collections.abc import Callable, Iterator
from typing import Any

import _math
import torch


class ScalarType:
    """Both a dtype and the function that converts to it, such as `float32`."""

    def __init__(self, name: str, convert: Callable[[Any], Any]) -> None:
        self.name = name
        self._convert = convert

    def __call__(self, value: Any = 0) -> Any:
        return self._convert(value) if is_scalar(value) else array(value, self)

    def __repr__(self) -> str:
        return f"dtype('{self.name}')"


float32 = ScalarType("float32", lambda value: _math.round_to_single(float(value)))
float64 = ScalarType("float64", float)
int32 = ScalarType("int32", int)
int64 = ScalarType("int64", int)
bool_ = ScalarType("bool", bool)


def is_scalar(value: Any) -> bool:
    return isinstance(value, (int, float))


def torch_type(dtype: Any) -> Any:
    if dtype is None:
        return None
    name = dtype.name if isinstance(dtype, ScalarType) else getattr(dtype, "__name__", dtype)
    return getattr(torch, {"float": "float64", "int": "int64"}.get(name, name))


def tensor_of(value: Any) -> torch.Tensor:
    if isinstance(value, ndarray):
        return value.__tensor__
    if torch.is_tensor(value):
        return value
    if not is_scalar(value) and len(value) > 0 and not is_scalar(value[0]):
        return torch.stack([tensor_of(row) for row in value])
    is_real = builtins.any([isinstance(x, float) for x in ([value] if is_scalar(value) else value)])
    return torch.tensor(value, dtype=torch.float64 if is_real else None)


def real_tensor_of(value: Any) -> torch.Tensor:
    tensor = tensor_of(value)
    return tensor if tensor.is_floating_point() else tensor.double()


def wrap(tensor: torch.Tensor) -> Any:
    """NumPy's own scalars are plain numbers here."""
    return ndarray(tensor) if tensor.dim() > 0 else tensor.item()


def array(values: Any, dtype: Any = None) -> "ndarray":
    return ndarray(tensor_of(values).to(dtype=torch_type(dtype), copy=True))


def combine(name: str, a: Any, b: Any) -> Any:
    """A binary function of torch's. Where integers must become floats, they become float64."""
    left, right = tensor_of(a), tensor_of(b)
    if name == "div" or left.is_floating_point() or right.is_floating_point():
        left, right = [
            x if x.dtype is torch.bool and name != "div" else real_tensor_of(x)
            for x in (left, right)
        ]
    return wrap(getattr(torch, name)(left, right))


def _operators(name: str) -> tuple[Callable[..., Any], ...]:
    """The plain, reflected and augmented forms."""

    def augmented(self: "ndarray", other: Any) -> "ndarray":
        self[...] = combine(name, self, other)
        return self

    return lambda a, b: combine(name, a, b), lambda b, a: combine(name, a, b), augmented


def _index(index: Any) -> Any:
    if isinstance(index, tuple):
        return tuple([_index(part) for part in index])
    return index.__tensor__ if isinstance(index, ndarray) else index


def _reduction(name: str, convert: Callable = tensor_of, **options: Any) -> Callable[..., Any]:
    def reduce(self: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
        return wrap(getattr(torch, name)(convert(self), dim=axis, keepdim=keepdims, **options))

    return reduce


class ndarray:
    def __init__(self, tensor: torch.Tensor) -> None:
        self.__tensor__ = tensor

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.__tensor__.shape)

    @property
    def ndim(self) -> int:
        return self.__tensor__.dim()

    @property
    def size(self) -> int:
        return self.__tensor__.numel()

    @property
    def T(self) -> "ndarray":
        return ndarray(self.__tensor__.T)

    def __len__(self) -> int:
        return len(self.__tensor__)

    def __iter__(self) -> Iterator:
        return (self[i] for i in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.__tensor__)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice) and index == slice(None, None, -1):
            return ndarray(self.__tensor__.flip(0))
        return wrap(self.__tensor__[_index(index)])

    def __setitem__(self, index: Any, value: Any) -> None:
        self.__tensor__[_index(index)] = tensor_of(value).to(self.__tensor__.dtype)

    def __neg__(self) -> "ndarray":
        return ndarray(-self.__tensor__)

    def __abs__(self) -> "ndarray":
        return ndarray(self.__tensor__.abs())

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("sub")
    __mul__, __rmul__, __imul__ = _operators("mul")
    __truediv__, __rtruediv__, __itruediv__ = _operators("div")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("pow")
    __matmul__, __rmatmul__ = _operators("matmul")[:2]
    __lt__, __gt__ = _operators("lt")[:2]
    __le__, __ge__ = _operators("le")[:2]
    __eq__, __ne__ = _operators("eq")[0], _operators("ne")[0]

    sum, prod = _reduction("sum"), _reduction("prod")
    max, min = _reduction("amax"), _reduction("amin")
    argmax, argmin = _reduction("argmax"), _reduction("argmin")
    all, any = _reduction("all"), _reduction("any")
    mean = _reduction("mean", real_tensor_of)
    std = _reduction("std", real_tensor_of, correction=0)
    var = _reduction("var", real_tensor_of, correction=0)
    astype = copy = array

    def item(self) -> Any:
        return self.__tensor__.item()

    def tolist(self) -> Any:
        return self.__tensor__.tolist()

    def reshape(self, *shape: Any) -> "ndarray":
        return ndarray(self.__tensor__.reshape(*shape))

    def transpose(self, *axes: Any) -> "ndarray":
        return ndarray(self.__tensor__.permute(*axes)) if axes else self.T

    def repeat(self: Any, repeats: int, axis: int | None = None) -> "ndarray":
        return ndarray(tensor_of(self).repeat_interleave(repeats, axis))

    def flatten(self) -> "ndarray":
        return ndarray(self.__tensor__.flatten().clone())

"""The tensor class. Most of its methods are the operations in `torch`, found when first used."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator
from typing import Any

import _prim
import numpy

import torch

from . import _checks, _creation, _device, _dtype, _indexing, _op, _random, _views, autograd

# In-place methods that change which view a tensor is, not its elements.
_REBINDING = ("squeeze_", "unsqueeze_", "transpose_", "t_", "swapaxes_", "swapdims_")


class Size(tuple[int, ...]):
    def numel(self) -> int:
        return _checks.product(self)

    def __getitem__(self, index: Any) -> Any:
        found = tuple(self)[index]
        return Size(found) if isinstance(index, slice) else found

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


def _operator(name: str, reflected: bool = False) -> Callable[..., Any]:
    def method(self: Tensor, other: Any) -> Any:
        if not isinstance(other, (Tensor, int, float, complex)):
            return NotImplemented
        return getattr(torch, name)(other, self) if reflected else getattr(torch, name)(self, other)

    return method


def _operators(name: str) -> tuple[Callable[..., Any], ...]:
    """The plain, reflected and augmented forms."""

    def augmented(self: Tensor, other: Any) -> Tensor:
        return _op.in_place(getattr(torch, name))(self, other)

    return _operator(name), _operator(name, True), augmented


def _cast(code: str) -> Callable[..., Tensor]:
    return lambda self, memory_format=None: self.to(_dtype.BY_CODE[code])


def _new(name: str) -> Callable[..., Tensor]:
    def method(self: Tensor, *args: Any, dtype: Any = None, **options: Any) -> Tensor:
        return getattr(_creation, name)(*args, dtype=dtype or self.dtype, **options)

    return method


def _sampler(name: str) -> Callable[..., Tensor]:
    return lambda self, *args, **options: getattr(_random, name)(self, *args, **options)


class Tensor(autograd.Differentiable):
    element_type: Any = None  # of the classes such as FloatTensor
    is_cpu = True
    is_cuda = is_mps = is_meta = is_sparse = is_nested = is_quantized = False

    def __new__(cls, *args: Any, device: Any = None) -> Any:
        return _creation.construct(_dtype.as_dtype(cls), args)

    def __getattr__(self, name: str) -> Any:
        in_place = name.endswith("_")
        operation = None if name.startswith("_") else getattr(torch, name.removesuffix("_"))
        if not isinstance(operation, _op.op):
            raise AttributeError(f"'Tensor' object has no attribute {name!r}")
        if name in _REBINDING:
            return lambda *args, **options: self.set_(operation(self, *args, **options))
        function = _op.in_place(operation) if in_place else operation
        return lambda *args, **options: function(self, *args, **options)

    # Description.

    @property
    def shape(self) -> Size:
        return Size(_prim.shape(self))

    @property
    def dtype(self) -> _dtype.dtype:
        return _dtype.BY_CODE[_prim.dtype(self)]

    @property
    def ndim(self) -> builtins.int:
        return self.dim()

    @property
    def device(self) -> _device.device:
        return _device.CPU

    @property
    def layout(self) -> str:
        return _device.strided

    def dim(self) -> builtins.int:
        return _prim.rank(self)

    def size(self, dim: builtins.int | None = None) -> Any:
        if dim is None:
            return self.shape
        return _prim.shape(self)[_checks.axis("size", dim, _prim.rank(self))]

    def numel(self) -> builtins.int:
        return self.shape.numel()

    def element_size(self) -> builtins.int:
        return self.dtype.itemsize

    def get_device(self) -> builtins.int:
        return -1

    def is_contiguous(self, memory_format: Any = None) -> builtins.bool:
        return _prim.is_contiguous(self)

    def stride(self, dim: builtins.int | None = None) -> Any:
        strides = _prim.strides(self)
        if strides is None or not _prim.has_known_layout(self):
            return _prim.unsupported("stride: the layout is not known; call contiguous() first")
        return strides if dim is None else strides[dim]

    def __repr__(self) -> str:
        return f"tensor(shape={list(self.shape)}, dtype={self.dtype})"

    ndimension = dim
    nelement = numel

    # Python values.

    def item(self) -> Any:
        _checks.require(
            self.numel() == 1, "item: a tensor of shape {} is not one number", list(self.shape)
        )
        return _prim.item(self.detach())

    def tolist(self) -> Any:
        return [row.tolist() for row in self] if self.dim() else self.item()

    def numpy(self, *, force: builtins.bool = False) -> Any:
        return numpy.ndarray(self)

    def __bool__(self) -> builtins.bool:
        message = "a tensor of shape {} is neither true nor false; use any() or all()"
        _checks.require(self.numel() == 1, message, list(self.shape))
        return self.bool().item()

    def __int__(self) -> builtins.int:
        return self.long().item()

    def __float__(self) -> builtins.float:
        return self.double().item()

    def __index__(self) -> builtins.int:
        if self.dtype.is_floating_point:
            raise TypeError(f"a {self.dtype} tensor is not an integer")
        return self.__int__()

    def __len__(self) -> builtins.int:
        if not self.dim():
            raise TypeError("len() of a tensor without axes")
        return self.size(0)

    def __iter__(self) -> Iterator[Tensor]:
        return iter(self.unbind())

    def __reversed__(self) -> Tensor:
        return self.flip(0)

    def __contains__(self, element: Any) -> builtins.bool:
        return (self == element).any().item()

    def __hash__(self) -> builtins.int:
        return id(self)

    # Conversion.

    def to(self, *args: Any, **options: Any) -> Tensor:
        kind = (
            args[0]
            if args and isinstance(args[0], _dtype.dtype)
            else _dtype.requested_dtype(args, options)
        )
        if kind is None or kind is self.dtype:
            return self.clone() if options.get("copy") else self
        return _creation.convert(self, kind)

    def type(self, dtype: Any = None, non_blocking: builtins.bool = False) -> Any:
        if dtype is None:
            return f"torch.{_dtype.CLASS_NAMES[self.dtype.code]}Tensor"
        return self.to(_dtype.as_dtype(dtype))

    def type_as(self, other: Tensor) -> Tensor:
        return self.to(other.dtype)

    def cpu(self, *args: Any, **options: Any) -> Tensor:
        return self

    def contiguous(self, memory_format: Any = None) -> Tensor:
        return _views.contiguous(self)

    def cfloat(self) -> Tensor:
        return self.to(_dtype.complex64)

    def cdouble(self) -> Tensor:
        return self.to(_dtype.complex128)

    cuda = pin_memory = share_memory_ = cpu
    half, bfloat16, float, double = _cast("f16"), _cast("bf16"), _cast("f32"), _cast("f64")
    byte, char, short, bool = _cast("u8"), _cast("i8"), _cast("i16"), _cast("bool")
    int, long = _cast("i32"), _cast("i64")

    # New tensors of the same type.

    def new(self, *args: Any, device: Any = None) -> Tensor:
        return _creation.construct(self.dtype, args)

    new_empty, new_zeros, new_ones = _new("empty"), _new("zeros"), _new("ones")
    new_full, new_tensor = _new("full"), _new("tensor")

    # Views, and methods that `torch` has no function for.

    @property
    def T(self) -> Tensor:
        return self.permute(list(range(self.dim()))[::-1])

    @property
    def mT(self) -> Tensor:
        return self.transpose(-2, -1)

    @property
    def mH(self) -> Tensor:
        return self.mT.conj()

    @property
    def real(self) -> Tensor:
        return self

    def view(self, *shape: Any, **options: Any) -> Tensor:
        return _views.view(self, *shape, **options)

    def view_as(self, other: Tensor) -> Tensor:
        return _views.view(self, other.shape)

    def reshape_as(self, other: Tensor) -> Tensor:
        return _views.reshape(self, other.shape)

    def expand(self, *sizes: Any, **options: Any) -> Tensor:
        return _views.expand(self, *sizes, **options)

    def expand_as(self, other: Tensor) -> Tensor:
        return _views.expand(self, other.shape)

    def unfold(self, dimension: builtins.int, size: builtins.int, step: builtins.int) -> Tensor:
        return _views.unfold(self, dimension, size, step)

    def repeat(self, *sizes: Any, repeats: Any = None) -> Tensor:
        counts = _checks.as_ints(sizes or [repeats])
        if len(counts) < self.dim():
            raise RuntimeError(f"repeat: {counts} has too few counts for {list(self.shape)}")
        return torch.tile(self, counts)

    def resize(self, *sizes: Any) -> Tensor:
        return _views.reshape(self, *sizes)

    def where(self, condition: Tensor, other: Any) -> Tensor:
        return torch.where(condition, self, other)

    def __getitem__(self, index: Any) -> Tensor:
        return _indexing.read(self, index)

    # Writing.

    def __setitem__(self, index: Any, value: Any) -> None:
        _indexing.write(self, index, value)

    def copy_(self, src: Any, non_blocking: builtins.bool = False) -> Tensor:
        _indexing.overwrite("copy_", self, src)
        return self

    def fill_(self, value: Any) -> Tensor:
        return self.copy_(value)

    def zero_(self) -> Tensor:
        return self.copy_(0)

    def fill_diagonal_(self, fill_value: Any) -> Tensor:
        _checks.require_rank("fill_diagonal_", "the tensor", self, 2)
        self.diagonal().fill_(fill_value)
        return self

    def set_(self, source: Tensor) -> Tensor:
        _prim.rebind(self, source)
        return self

    def detach_(self) -> Tensor:
        if self._keeps_grad:
            self.requires_grad = self._is_retained = False
        return self.set_(self.detach())

    def resize_(self, *sizes: Any) -> Tensor:
        shape = _checks.as_shape("resize_", sizes)
        kept = _prim.minimum(self.numel(), _checks.product(shape))
        if _prim.proves(kept == _checks.product(shape)) and self.is_contiguous():
            return self.set_(self.flatten()[:kept].view(shape))
        flat = self.new_zeros(_checks.product(shape))
        flat[:kept] = self.flatten()[:kept]
        return self.set_(_prim.may_share(flat, self).view(shape))

    def resize_as_(self, other: Tensor) -> Tensor:
        return self.resize_(other.shape)

    uniform_, normal_, random_ = _sampler("uniform_"), _sampler("normal_"), _sampler("random_")
    bernoulli_, exponential_ = _sampler("bernoulli_"), _sampler("exponential_")
    log_normal_ = _sampler("log_normal_")

    # Gradients.

    @property
    def data(self) -> Tensor:
        return self.detach()

    @data.setter
    def data(self, value: Tensor) -> None:
        if _prim.is_tensor(self) and self.requires_grad:
            _prim.set_data(self, value)
        else:
            self.set_(value.detach() if value.requires_grad and not _prim.in_setup() else value)

    # Operators.

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("sub")
    __mul__, __rmul__, __imul__ = _operators("mul")
    __truediv__, __rtruediv__, __itruediv__ = _operators("div")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _operators("floor_divide")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __pow__, __rpow__, __ipow__ = _operators("pow")
    __and__, __rand__, __iand__ = _operators("bitwise_and")
    __or__, __ror__, __ior__ = _operators("bitwise_or")
    __xor__, __rxor__, __ixor__ = _operators("bitwise_xor")
    __lshift__, __rlshift__, __ilshift__ = _operators("bitwise_left_shift")
    __rshift__, __rrshift__, __irshift__ = _operators("bitwise_right_shift")
    __matmul__ = _operator("matmul")
    __eq__, __ne__ = _operator("eq"), _operator("ne")
    __lt__, __le__ = _operator("lt"), _operator("le")
    __gt__, __ge__ = _operator("gt"), _operator("ge")

    def __neg__(self) -> Tensor:
        return torch.neg(self)

    def __pos__(self) -> Tensor:
        return self

    def __abs__(self) -> Tensor:
        return torch.abs(self)

    def __invert__(self) -> Tensor:
        return torch.bitwise_not(self)


class ComplexTensor(Tensor):
    """Two real tensors of one shape and type. No primitive takes it: see _complex.py."""

    def __new__(cls, real: Tensor, imag: Tensor) -> Any:
        return object.__new__(cls)

    def __init__(self, real: Tensor, imag: Tensor) -> None:
        self._real, self._imag = real, imag

    @property
    def real(self) -> Tensor:
        return self._real

    @real.setter
    def real(self, value: Any) -> None:
        self._real.copy_(value)

    @property
    def imag(self) -> Tensor:
        return self._imag

    @imag.setter
    def imag(self, value: Any) -> None:
        self._imag.copy_(value)

    @property
    def shape(self) -> Size:
        return self._real.shape

    @property
    def dtype(self) -> _dtype.dtype:
        return _dtype.complex128 if self._real.dtype is _dtype.float64 else _dtype.complex64

    def dim(self) -> int:
        return self._real.dim()

    def size(self, dim: int | None = None) -> Any:
        return self._real.size(dim)

    def is_contiguous(self, memory_format: Any = None) -> bool:
        return self._real.is_contiguous()

    def contiguous(self, memory_format: Any = None) -> Tensor:
        return ComplexTensor(self._real.contiguous(), self._imag.contiguous())

    def __getitem__(self, index: Any) -> Tensor:
        return ComplexTensor(self._real[index], self._imag[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        is_real = not isinstance(value, (ComplexTensor, complex))
        self._real[index] = value if is_real else value.real
        self._imag[index] = 0 if is_real else value.imag

    def copy_(self, src: Any, non_blocking: bool = False) -> Tensor:
        self[...] = src
        return self

    def set_(self, source: Tensor) -> Tensor:
        self._real, self._imag = source.real, source.imag
        return self


def is_tensor(obj: Any) -> bool:
    return isinstance(obj, Tensor)

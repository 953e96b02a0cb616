"""Element types and their limits."""

from __future__ import annotations

from typing import Any

import _prim

BOOLEAN, INTEGER, FLOATING, COMPLEX = 0, 1, 2, 3


class dtype:
    def __init__(self, name: str, code: str, kind: int, itemsize: int) -> None:
        self.name = name
        self.code = code  # what the primitives call it
        self.kind = kind
        self.itemsize = itemsize
        self.is_floating_point = kind == FLOATING
        self.is_complex = kind == COMPLEX
        self.is_signed = code not in ("u8", "bool")

    def __repr__(self) -> str:
        return "torch." + self.name

    def __deepcopy__(self, memo: Any) -> dtype:
        return self


float16: dtype = dtype("float16", "f16", FLOATING, 2)
bfloat16: dtype = dtype("bfloat16", "bf16", FLOATING, 2)
float32: dtype = dtype("float32", "f32", FLOATING, 4)
float64: dtype = dtype("float64", "f64", FLOATING, 8)
uint8: dtype = dtype("uint8", "u8", INTEGER, 1)
int8: dtype = dtype("int8", "i8", INTEGER, 1)
int16: dtype = dtype("int16", "i16", INTEGER, 2)
int32: dtype = dtype("int32", "i32", INTEGER, 4)
int64: dtype = dtype("int64", "i64", INTEGER, 8)
boolean: dtype = dtype("bool", "bool", BOOLEAN, 1)
complex64: dtype = dtype("complex64", "c64", COMPLEX, 8)
complex128: dtype = dtype("complex128", "c128", COMPLEX, 16)

BY_CODE = {
    each.code: each
    for each in (float16, bfloat16, float32, float64, uint8, int8, int16, int32, int64, boolean)
}

# The names of the tensor classes, as in torch.FloatTensor.
CLASS_NAMES = {
    "f16": "Half",
    "bf16": "BFloat16",
    "f32": "Float",
    "f64": "Double",
    "u8": "Byte",
    "i8": "Char",
    "i16": "Short",
    "i32": "Int",
    "i64": "Long",
    "bool": "Bool",
}


class _Defaults:
    floating = float32


defaults = _Defaults()


def get_default_dtype() -> dtype:
    return defaults.floating


def set_default_dtype(d: dtype) -> None:
    if not d.is_floating_point:
        raise TypeError(f"set_default_dtype: {d} is not a floating-point type")
    defaults.floating = d


def set_default_tensor_type(t: Any) -> None:
    set_default_dtype(as_dtype(t))


def as_dtype(kind: Any, default: dtype | None = None) -> dtype:
    """From a dtype, a Python type, a tensor class or its name. None gives the default."""
    if isinstance(kind, dtype):
        return kind
    if kind is None:
        return default or get_default_dtype()
    if kind is float or kind is int or kind is bool:
        return float64 if kind is float else int64 if kind is int else boolean
    if isinstance(kind, str):
        for code, name in CLASS_NAMES.items():
            if kind.endswith("." + name + "Tensor"):
                return BY_CODE[code]
    elif hasattr(kind, "element_type"):
        return kind.element_type or get_default_dtype()
    raise TypeError(f"{kind!r} is not a torch.dtype")


def requested_dtype(args: tuple[Any, ...], options: dict[str, Any]) -> dtype | None:
    """The type that the arguments of `to` ask for. Their device is always the CPU."""
    for name in options:
        if name not in ("device", "dtype", "other", "non_blocking", "copy", "memory_format"):
            raise TypeError(f"to: unexpected keyword argument {name!r}")
    for value in (*args, options.get("dtype"), options.get("other")):
        if isinstance(value, dtype) or value is float or value is int or value is bool:
            return as_dtype(value)
        if isinstance(getattr(value, "dtype", None), dtype):
            return value.dtype
    return None


def dtype_of(x: Any) -> dtype:
    return BY_CODE[_prim.dtype(x)]


class finfo:
    def __init__(self, type: Any = None) -> None:
        kind = as_dtype(type)
        if not kind.is_floating_point:
            raise TypeError(f"finfo: {kind} is not a floating-point type")
        fraction, exponent, digits = {
            "f16": (10, 15, 3),
            "bf16": (7, 127, 2),
            "f32": (23, 127, 6),
            "f64": (52, 1023, 15),
        }[kind.code]
        self.dtype = kind.name
        self.bits = 8 * kind.itemsize
        self.eps = 2.0**-fraction
        self.max = (2 - self.eps) * 2.0**exponent
        self.min = -self.max
        self.tiny = self.smallest_normal = 2.0 ** (1 - exponent)
        self.resolution = 10.0**-digits


class iinfo:
    def __init__(self, type: Any) -> None:
        kind = as_dtype(type)
        if kind.kind != INTEGER:
            raise TypeError(f"iinfo: {kind} is not an integer type")
        self.dtype = kind.name
        self.bits = 8 * kind.itemsize
        self.max = 2 * (2 ** (self.bits - 1 - kind.is_signed) - 1) + 1
        self.min = -self.max - 1 if kind.is_signed else 0

"""Calls in ATen's conventions, turned into calls of the Python API."""

import math
from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F

from . import layers

# c10::ScalarType
DTYPES = {
    0: torch.uint8,
    1: torch.int8,
    2: torch.int16,
    3: torch.int32,
    4: torch.int64,
    5: torch.float16,
    6: torch.float32,
    7: torch.float64,
    9: torch.complex64,
    10: torch.complex128,
    11: torch.bool,
    15: torch.bfloat16,
}

# Every tensor is dense and on the CPU.
_PLACEMENT = ("device", "implicit", "layout", "memory_format", "non_blocking", "pin_memory")
_PACKAGES = {"fft": torch.fft, "linalg": torch.linalg, "special": torch.special}


def dtype_of(code: int | None) -> Any:
    if code is not None and code not in DTYPES:
        raise NotImplementedError(f"the element type with the code {code} is not supported")
    return DTYPES.get(code)  # type: ignore[arg-type]


def python_options(options: dict[str, Any]) -> dict[str, Any]:
    return {
        name: dtype_of(value) if name == "dtype" else value
        for name, value in options.items()
        if name not in _PLACEMENT and value is not None
    }


def _in_place(compute: Callable[..., Any]) -> Callable[..., Any]:
    def run(x: Any, *args: Any, **options: Any) -> Any:
        result = compute(x, *args, **options)
        return x if result is x else x.copy_(result)

    return run


def _function(name: str, first: Any) -> Callable[..., Any]:
    """What Python calls the operator `name` whose first argument is `first`."""
    if isinstance(first, (list, dict, str)) and hasattr(type(first), name):
        return getattr(type(first), name)
    package, _, rest = name.partition("_")
    if package in _PACKAGES:
        return getattr(_PACKAGES[package], rest)
    for module in (layers, torch):
        if hasattr(module, name):
            return getattr(module, name)
    if torch.is_tensor(first) and hasattr(first, name):
        return lambda x, *args, **options: getattr(x, name)(*args, **options)
    if name.endswith("_"):
        return _in_place(_function(name[:-1], first))
    return getattr(F if hasattr(F, name) else torch, name)


def call(name: str, *args: Any, **options: Any) -> Any:
    on_numbers = args and all([isinstance(value, (int, float)) for value in args])
    if on_numbers and hasattr(math, name):
        return getattr(math, name)(*args)
    return _function(name, args[0] if args else None)(*args, **python_options(options))

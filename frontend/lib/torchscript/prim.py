"""`ops.prim`: raising, and reading what Python spells as an attribute or a builtin."""

import builtins
from typing import Any

import _prim

from .calls import DTYPES
from .scalars import as_scalar

NumToTensor = as_scalar
abs, max, min = builtins.abs, builtins.max, builtins.min


def RaiseException(message: str, name: str | None = None) -> None:
    kind = getattr(builtins, (name or "").removeprefix("builtins."), None)
    if kind not in (AssertionError, IndexError, KeyError, TypeError, ValueError):
        kind = RuntimeError
    raise kind(message or "the model raised an exception")


def dtype(x: Any) -> int:
    return [code for code, kind in DTYPES.items() if kind is x.dtype][0]


def layout(x: Any) -> int:
    return 0


def shape(x: Any) -> list[int]:
    return list(x.shape)


def ModuleContainerIndex(container: Any, key: int | str) -> Any:
    return (
        list(container._modules.values())[key] if isinstance(key, int) else getattr(container, key)
    )


def unchecked_unwrap_optional(value: Any) -> Any:
    return value


def __getattr__(name: str) -> Any:
    if name.startswith("is_") or name in (
        "data",
        "device",
        "grad",
        "index",
        "requires_grad",
        "type",
    ):
        return lambda holder: getattr(holder, name)
    _prim.unsupported(f"ops.prim.{name} is not supported")

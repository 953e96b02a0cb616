"""Shallow and deep copies."""

import types
from collections.abc import Callable
from typing import Any

import _inspect
import _prim


def _is_atom(value: object) -> bool:
    plain = (int, float, str, bytes, complex, range, slice, frozenset, type)
    code = (types.FunctionType, types.BuiltinFunctionType, types.ModuleType, property)
    return value is None or value is ... or isinstance(value, plain) or isinstance(value, code)


def _blank(value: Any, convert: Callable) -> Any:
    """An object of the same class, with no attributes and, if it is mutable, no items."""
    cls = type(value)
    if hasattr(cls, "__reduce__") or hasattr(cls, "__reduce_ex__"):
        _prim.unsupported(f"a {cls.__name__} cannot be copied: __reduce__ is not supported")
    if _prim.is_tensor(value):
        return _prim.alias(value if convert is _same else _prim.copy(value), cls)
    if isinstance(value, tuple):
        return tuple.__new__(cls, [convert(item) for item in value])
    base = [base for base in (list, dict, set, object) if isinstance(value, base)][0]
    return base.__new__(cls)


def _copy_state(duplicate: Any, value: Any, convert: Callable) -> None:
    state = value.__getstate__() if hasattr(type(value), "__getstate__") else vars(value)
    if hasattr(type(value), "__setstate__"):
        duplicate.__setstate__(convert(dict(state) if state is vars(value) else state))
    else:
        _inspect.copy_entries(vars(duplicate), state, convert)


def _fill(duplicate: Any, value: Any, convert: Callable) -> Any:
    if isinstance(value, list):
        list.extend(duplicate, [convert(item) for item in value])
    elif isinstance(value, dict):
        _inspect.copy_entries(duplicate, value, convert)
    elif isinstance(value, set):
        set.update(duplicate, [convert(item) for item in value])
    if type(value) not in (tuple, list, dict, set):
        _copy_state(duplicate, value, convert)
    if _prim.is_tensor(duplicate) and duplicate.requires_grad:
        _prim.watch(duplicate, True)
    return duplicate


def _same(value: Any) -> Any:
    return value


def copy(value: Any) -> Any:
    if _is_atom(value) or isinstance(value, types.MethodType):
        return value
    if hasattr(type(value), "__copy__"):
        return value.__copy__()
    return _fill(_blank(value, _same), value, _same)


def deepcopy(value: Any, memo: dict | None = None) -> Any:
    if _is_atom(value):
        return value
    memo = {} if memo is None else memo
    if id(value) in memo:
        return memo[id(value)]
    if isinstance(value, types.MethodType):
        return types.MethodType(value.__func__, deepcopy(value.__self__, memo))
    if hasattr(type(value), "__deepcopy__"):
        return memo.setdefault(id(value), value.__deepcopy__(memo))

    def convert(item: Any) -> Any:
        return deepcopy(item, memo)

    return _fill(memo.setdefault(id(value), _blank(value, convert)), value, convert)

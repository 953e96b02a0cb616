"""What the code in a TorchScript archive runs on, and how its objects are rebuilt.

That code is Python with no imports. It finds ATen's operators under `torch`, a few more under
`ops.prim`, its own classes and functions under `__torch__`, and its tensors under `CONSTANTS`.
"""

import enum
import math
import typing
from types import SimpleNamespace
from typing import Any

import _prim
import torch

from . import aten, prim
from .scalars import as_scalar


class Module(torch.nn.Module):
    __parameters__: list[str] = []
    __buffers__: list[str] = []
    forward: Any

    def __init_subclass__(cls) -> None:
        # A method with overloads is saved once for each, and the first takes plain tensors.
        if "forward__0" in vars(cls):
            cls.forward = vars(cls)["forward__0"]


class _Package:
    """A dotted name under `__torch__`, which may be a file of code, a folder, or both."""

    def __init__(self, name: str, modules: dict[str, Any]) -> None:
        self.__name__ = name
        self.__modules__ = modules

    def __getattr__(self, name: str) -> Any:
        path = f"{self.__name__}.{name}"
        found = getattr(self.__modules__.get(self.__name__), name, None)
        return _Package(path, self.__modules__) if found is None else found

    def __call__(self, *args: Any) -> Any:
        _prim.unsupported(f"the archive has no code for {self.__name__}")


class _Operators:
    """`ops`, whose other namespaces hold quantised or custom C++ operators."""

    aten = aten
    prim = prim

    def __getattr__(self, name: str) -> Any:
        _prim.unsupported(f"the operators under ops.{name} are not supported")


class _Number:
    """The type of a value that is an int or a float."""


def _annotate(hint: Any, value: Any) -> Any:
    """Also how a tensor becomes a number where an operator takes one."""
    if hint is _Number:
        return value.item()
    return hint(value) if hint is int or hint is float else value


def is_instance(value: Any, hint: Any) -> bool:
    if isinstance(hint, tuple):
        return any([is_instance(value, each) for each in hint])
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Union:
        return is_instance(value, parts)
    if origin is list and parts and isinstance(value, list):
        return all([is_instance(item, parts[0]) for item in _prim.samples(value)])
    if origin is tuple and parts and isinstance(value, tuple):
        return len(value) == len(parts) and all(map(is_instance, value, parts))
    return type(value) is int if hint is int else isinstance(value, hint)


_CONSTANTS = SimpleNamespace()


def global_names(modules: dict[str, Any]) -> dict[str, Any]:
    """What each of `modules`, the archive's code by dotted name, sees besides the builtins."""
    hints = ("Any", "Dict", "Final", "List", "NamedTuple", "Optional", "Tuple", "Union")
    return {name: getattr(typing, name) for name in hints} | {
        "__annotations__": {},
        "__torch__": _Package("__torch__", modules),
        "CONSTANTS": _CONSTANTS,
        "Device": torch.device,
        "Enum": enum.Enum,
        "Future": typing.Generic,
        "Module": Module,
        "ModuleInterface": object,
        "NoneType": type(None),
        "Tensor": torch.Tensor,
        "annotate": _annotate,
        "fork": torch.jit.fork,
        "inf": math.inf,
        "isinstance": is_instance,
        "nan": math.nan,
        "number": _Number,
        "ops": _Operators(),
        "torch": aten,
        "unchecked_cast": lambda hint, value: value,
        "uninitialized": lambda hint: hint() if hint in (bool, int, float) else None,
    }


def set_constants(values: tuple) -> None:
    for index, value in enumerate(values):
        is_integer = torch.is_tensor(value) and value.dim() == 0 and value.dtype is torch.int64
        setattr(_CONSTANTS, f"c{index}", as_scalar(value.item()) if is_integer else value)


def _restore(instance: Any, state: Any) -> None:
    if hasattr(type(instance), "__setstate__"):
        instance.__setstate__(state)
    else:
        vars(instance).update(state)


def _restore_module(module: Module, state: Any) -> None:
    Module.__init__(module)
    _restore(module, state)
    members = vars(module)
    for name in module.__buffers__:
        module.register_buffer(name, members.get(name))
    for name in module.__parameters__:
        if members.get(name) is not None:
            members[name] = torch.nn.Parameter(members[name], members[name].is_floating_point())


def rebuild(root: _Package, name: str, arguments: tuple, state: Any) -> Any:
    """The object that a pickle describes. `root` is `__torch__`, the only place to look in."""
    if name == "torch.device":
        return torch.device()
    if not name.startswith("__torch__."):
        _prim.unsupported(f"the archive holds a {name}, which is not supported")
    cls: Any = root
    for part in name.split(".")[1:]:
        cls = getattr(cls, part)
    if not isinstance(cls, type) or issubclass(cls, (tuple, enum.Enum)):
        return cls(*arguments)
    instance: Any = object.__new__(cls)
    (_restore_module if isinstance(instance, Module) else _restore)(instance, state)
    return instance

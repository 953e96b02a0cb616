"""Rebuilds the user's classes, and the attributes of their objects."""

import dataclasses
import enum
import inspect
import types
from collections.abc import Container
from typing import Any

from torch import nn

from rnnc._live.library import is_library
from rnnc._live.program import Program, Unavailable

# What the class statement provides, and what matters only to defining, pickling or printing.
MACHINERY = {
    *("__module__", "__dict__", "__weakref__", "__doc__", "__slots__", "__annotations__"),
    *("__init_subclass__", "__class_getitem__", "__abstractmethods__", "__orig_bases__"),
    *("__parameters__", "__annotate_func__", "__getstate__", "__setstate__", "__repr__"),
    *("_abc_impl", "_backward_cls"),
}

# The compiler calls these itself, and the live object already shows what the user's versions do.
MODULE_HOUSEKEEPING = {
    "state_dict",
    "load_state_dict",
    "_save_to_state_dict",
    "_load_from_state_dict",
}
MODULE_METHODS = set(vars(nn.Module)) - {"forward", "__call__", "__getattr__"}


def is_marker(base: type) -> bool:
    """Whether a base class adds nothing that a model can use."""
    return base is object or base.__module__ in ("abc", "typing")


def copy_attributes(
    program: Program, value: Any, everything: bool = False, but: Container[str] = ()
) -> None:
    slots = (
        name
        for kind in type(value).__mro__
        for name, member in vars(kind).items()
        if isinstance(member, types.MemberDescriptorType) and not is_library(kind)
    )
    attributes = {name: getattr(value, name) for name in slots if hasattr(value, name)}
    for name, item in (attributes | getattr(value, "__dict__", {})).items():
        if name not in but:
            program.later("put", value, name, item, if_mentioned=None if everything else name)


def describe_field(program: Program, field: dataclasses.Field[Any]) -> str:
    options = {
        key: getattr(field, key) for key in ("default", "default_factory", "init", "kw_only")
    }
    given = {key: option for key, option in options.items() if option is not dataclasses.MISSING}
    return f"dataclasses.field({', '.join(f'{k}={program.express(v)}' for k, v in given.items())})"


def empty_class(program: Program, kind: Any) -> str:
    """An expression for the class with only the members that its definition generates."""
    name, own = kind.__name__, vars(kind)
    bases = [program.require(base) for base in kind.__bases__ if not is_marker(base)]
    maker, body = "type", {}
    if "_fields" in own:
        defaults = program.listed(kind._field_defaults.values())
        bases = [f"collections.namedtuple({name!r}, {kind._fields}, defaults=[{defaults}])"]
    elif issubclass(kind, enum.Enum):
        maker = f"type({bases[-1]})"
        body = {key: program.express(member.value) for key, member in kind.__members__.items()}
    elif "__dataclass_fields__" in own:
        body = {field.name: describe_field(program, field) for field in dataclasses.fields(kind)}
        body["__annotations__"] = repr(dict.fromkeys(body, "object"))
    members = ", ".join(f"{key!r}: {member}" for key, member in body.items())
    expression = f"{maker}({name!r}, ({''.join(f'{base}, ' for base in bases)}), {{{members}}})"
    return f"dataclasses.dataclass({expression})" if "__dataclass_fields__" in own else expression


def is_generated(kind: type, name: str, member: Any) -> bool:
    """Whether `empty_class` brings this member back, or it is of no use."""
    if name in MACHINERY or isinstance(member, types.MemberDescriptorType):
        return True
    if not dataclasses.is_dataclass(kind) and not issubclass(kind, (enum.Enum, tuple)):
        return False
    function = getattr(member, "__func__", getattr(member, "fget", member))
    if isinstance(function, types.FunctionType):
        return is_library(function) or inspect.unwrap(function).__code__.co_filename == "<string>"
    return name.startswith("__") or not dataclasses.is_dataclass(kind)


def rebuild(program: Program, kind: type) -> str:
    if is_library(kind):
        raise Unavailable(f"{kind.__module__}.{kind.__qualname__} is not supported")
    variable = program.define(kind, empty_class(program, kind))
    is_module = issubclass(kind, nn.Module)
    inherited = {name for base in kind.__mro__ if is_library(base) for name in vars(base)}
    for name, member in vars(kind).items():
        if is_generated(kind, name, member) or (is_module and name in MODULE_HOUSEKEEPING):
            continue
        if is_module and name == "_call_impl":
            raise Unavailable(f"{kind.__name__} overrides _call_impl; override __call__ instead")
        if is_module and name == "__setattr__":
            program.last_lines.append(f"{variable}.__setattr__ = {program.express(member)}")
            continue
        # Python and the library call these without the user's code naming them.
        is_implicit = name in inherited or (name.startswith("__") and name.endswith("__"))
        is_needed = is_implicit and not (is_module and name in MODULE_METHODS)
        program.later("setattr", kind, name, member, if_mentioned=None if is_needed else name)
    return variable

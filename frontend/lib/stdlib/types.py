"""Names for builtin types, and a plain namespace."""

import sys
import typing
from collections.abc import Callable
from typing import Any


class SimpleNamespace:
    def __init__(self, source: Any = (), /, **attributes: Any) -> None:
        vars(self).update(source, **attributes)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, SimpleNamespace) and vars(self) == vars(other)

    def __repr__(self) -> str:
        name = "namespace" if type(self) is SimpleNamespace else type(self).__name__
        attributes = [f"{key}={value!r}" for key, value in vars(self).items()]
        return f"{name}({', '.join(attributes)})"


class _MethodMeta(type):
    def __call__(cls, function: Callable, instance: object) -> Callable:
        return function.__get__(instance)

    def __instancecheck__(cls, instance: object) -> bool:
        return type(instance) is type(SimpleNamespace().__eq__)


class MethodType(metaclass=_MethodMeta): ...


def UnionType(left: Any, right: Any) -> Any:
    union: Any = typing.Union
    return union[tuple([type(None) if each is None else each for each in (left, right)])]


def GenericAlias(cls: type, arguments: object) -> Any:
    return vars(typing)["_Alias"](cls.__name__, cls)[arguments]


BuiltinFunctionType = type(len)
EllipsisType = type(...)
FunctionType = LambdaType = type(lambda: None)
GeneratorType = type(x for x in "")
MappingProxyType = dict
ModuleType = type(sys)
NoneType = type(None)

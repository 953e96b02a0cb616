"""Abstract base classes."""

from collections.abc import Callable
from typing import Any


def abstractmethod(function: Any) -> Any:
    function.__isabstractmethod__ = True
    return function


def _abstract(wrap: Callable) -> Callable:
    return lambda function: abstractmethod(wrap(function))


abstractproperty = _abstract(property)
abstractclassmethod = _abstract(classmethod)
abstractstaticmethod = _abstract(staticmethod)


def _defines(cls: type, name: str) -> bool:
    found = [vars(base)[name] for base in cls.__mro__ if name in vars(base)]
    return len(found) > 0 and found[0] is not None


class ABCMeta(type):
    """A class that leaves a method abstract can still be instantiated."""

    def register(cls, subclass: type) -> type:
        cls._registered = (*vars(cls).get("_registered", ()), subclass)
        return subclass

    def __instancecheck__(cls, instance: object) -> bool:
        return issubclass(type(instance), cls)

    def __subclasscheck__(cls, subclass: type) -> bool:
        if cls in subclass.__mro__ or issubclass(subclass, vars(cls).get("_registered", ())):
            return True
        # The interfaces in collections.abc are recognised by their methods alone.
        methods = vars(cls).get("_interface")
        return methods is not None and all([_defines(subclass, name) for name in methods])


class ABC(metaclass=ABCMeta): ...  # noqa: B024

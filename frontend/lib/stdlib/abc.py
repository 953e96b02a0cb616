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
        return methods is not None and all([getattr(subclass, name, None) for name in methods])


class ABC(metaclass=ABCMeta): ...  # noqa: B024

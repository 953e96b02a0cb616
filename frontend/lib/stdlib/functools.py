"""Functions of functions."""

from collections.abc import Callable, Iterable
from typing import Any

import _inspect
import _prim

_ABSENT: Any = object()


class partial:
    def __init__(self, func: Callable, /, *args: Any, **keywords: Any) -> None:
        self.func = func
        self.args = args
        self.keywords = keywords

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self.func(*self.args, *args, **{**self.keywords, **keywords})


class partialmethod(partial):
    def __get__(self, instance: object, owner: type | None = None) -> Callable:
        if instance is None:
            return lambda instance, *args, **keywords: self.__get__(instance)(*args, **keywords)
        return partial(self.func, instance, *self.args, **self.keywords)


def reduce(function: Callable, iterable: Iterable, initial: Any = _ABSENT, /) -> Any:
    if initial is _ABSENT:
        items = list(iterable)
        if len(items) == 0:
            raise TypeError("reduce() of empty iterable with no initial value")
        initial, iterable = items[0], items[1:]
    for item in iterable:
        initial = function(initial, item)
    return initial


def update_wrapper(wrapper: Any, wrapped: Any, assigned: Any = None, updated: Any = None) -> Any:
    for name in ("__module__", "__name__", "__qualname__", "__doc__"):
        if hasattr(wrapped, name):
            setattr(wrapper, name, getattr(wrapped, name))
    if updated is None and type(wrapped) is type(wraps) and hasattr(wrapped, "__dict__"):
        vars(wrapper).update(vars(wrapped))
    wrapper.__wrapped__ = wrapped
    return wrapper


def wraps(wrapped: Any, assigned: Any = None, updated: Any = None) -> Callable:
    return lambda wrapper: update_wrapper(wrapper, wrapped, assigned, updated)


def cache(function: Any, /) -> Any:
    """A compiled method finds what setup has left, and otherwise computes again. To remember more
    would turn a pure function into state."""
    results: dict[tuple, Any] = {}

    def cached(*args: Any, **keywords: Any) -> Any:
        key = (*args, *keywords, *keywords.values())
        if _prim.in_setup() and key not in results and not _inspect.is_rehearsing():
            results[key] = function(*args, **keywords)
        is_plain = len(results) > 0 and all([_prim.is_known(part) for part in key])
        return results[key] if is_plain and key in results else function(*args, **keywords)

    vars(cached).update(cache_clear=results.clear, cache_info=lambda: None)
    return update_wrapper(cached, function)


def lru_cache(maxsize: Any = 128, typed: bool = False) -> Any:
    return cache(maxsize) if callable(maxsize) else cache


class cached_property:
    def __init__(self, func: Callable) -> None:
        self.func = func

    def __set_name__(self, owner: type, name: str) -> None:
        self.attrname = name

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is None:
            return self
        return vars(instance).setdefault(self.attrname, self.func(instance))


def cmp_to_key(compare: Callable) -> type:
    class Key:
        def __init__(self, item: object) -> None:
            self.item = item

        def __lt__(self, other: "Key") -> bool:
            return compare(self.item, other.item) < 0

    return Key


def total_ordering(cls: Any) -> Any:
    root = [name for name in ("__lt__", "__le__", "__gt__", "__ge__") if hasattr(cls, name)][0]

    def sign(a: Any, b: Any) -> int:
        return 0 if a == b else -1 if bool(getattr(a, root)(b)) == (root[2] == "l") else 1

    for name in ("__lt__", "__le__", "__gt__", "__ge__"):
        if not hasattr(cls, name):
            setattr(cls, name, lambda a, b, name=name: getattr(sign(a, b), name)(0))
    return cls


def singledispatch(function: Any) -> Any:
    registry: dict[type, Any] = {object: function}

    def register(cls: type, handler: Any = None) -> Any:
        if not isinstance(cls, type):
            _prim.unsupported("annotations are not evaluated; give `register` the class")
        if handler is None:
            return partial(register, cls)
        registry[cls] = handler
        return handler

    def dispatching(first: Any, /, *args: Any, **keywords: Any) -> Any:
        inherited = [cls for cls in type(first).__mro__[:-1] if cls in registry]
        fitting = [cls for cls in reversed(registry) if isinstance(first, cls)]
        return registry[(inherited or fitting)[0]](first, *args, **keywords)

    vars(dispatching)["register"] = register
    return update_wrapper(dispatching, function)

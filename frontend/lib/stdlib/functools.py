"""Functions of functions."""

from collections.abc import Callable, Iterable
from typing import Any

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
    if hasattr(wrapped, "__name__"):
        wrapper.__name__ = wrapped.__name__
    wrapper.__wrapped__ = wrapped
    return wrapper


def wraps(wrapped: Any, assigned: Any = None, updated: Any = None) -> Callable:
    return lambda wrapper: update_wrapper(wrapper, wrapped)


def cache(function: Any, /) -> Any:
    """Computes again at each call. Remembering would turn a pure function into state, and the
    compiler already computes what is constant only once."""
    function.cache_clear = lambda: None
    return function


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

"""Switches for whether new results carry gradients."""

from collections.abc import Callable
from typing import Any

import _prim


def is_grad_enabled() -> bool:
    return _prim.is_grad_enabled()


class _Mode:
    """A context manager, and a decorator with or without parentheses."""

    enabled = True

    def __new__(cls, *args: Any, **options: Any) -> Any:
        if args and callable(args[0]):
            return cls()(args[0])
        return super().__new__(cls)

    def __enter__(self) -> None:
        self.previous = _prim.set_grad_enabled(self.enabled)

    def __exit__(self, *exception: Any) -> None:
        _prim.set_grad_enabled(self.previous)

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        enabled = self.enabled

        def in_mode(*args: Any, **options: Any) -> Any:
            with set_grad_enabled(enabled):
                return function(*args, **options)

        in_mode.__wrapped__ = function  # type: ignore[attr-defined]
        return in_mode


class enable_grad(_Mode):
    pass


class no_grad(_Mode):
    enabled = False


class inference_mode(_Mode):
    def __init__(self, mode: bool = True) -> None:
        self.enabled = not mode


class set_grad_enabled(_Mode):
    """Takes effect at once, so that it also works as a plain call."""

    def __init__(self, mode: bool) -> None:
        self.enabled = mode
        self.previous = _prim.set_grad_enabled(mode)

    def __enter__(self) -> None:
        _prim.set_grad_enabled(self.enabled)

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        self.__exit__()
        return super().__call__(function)

"""Calls that tune or question PyTorch itself, and so mean nothing to a compiled model."""

from typing import Any

from ._checks import require


def ignored(*args: Any, **options: Any) -> None:
    pass


def never() -> bool:
    return False


def compile(model: Any = None, *args: Any, **options: Any) -> Any:
    """Gives back what it decorates, with or without parentheses."""
    return compile if model is None else model


def _assert(condition: Any, message: str = "an assertion failed") -> None:
    require(bool(condition), "{}", message)

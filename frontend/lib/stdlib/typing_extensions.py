"""The same names as `typing`."""

import typing
from collections.abc import Callable
from typing import Any


def deprecated(message: str, /, **options: object) -> Callable:
    return lambda definition: definition


def __getattr__(name: str) -> Any:
    return getattr(typing, name)

"""Whether a module is there, which for a model means that rnnc has it or can find its source."""

from importlib import _absolute  # type: ignore[attr-defined]
from types import SimpleNamespace

import _inspect


def find_spec(name: str, package: str | None = None) -> SimpleNamespace | None:
    name = _absolute(name, package)
    return SimpleNamespace(name=name) if _inspect.find_module(name, False) else None

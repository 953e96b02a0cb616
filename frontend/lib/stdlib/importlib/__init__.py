"""Imports by name."""

from typing import Any

import _inspect


def _absolute(name: str, package: str | None) -> str:
    rest = name.lstrip(".")
    if rest == name or not package:
        return name
    base = package.rsplit(".", len(name) - len(rest) - 1)[0]
    return f"{base}.{rest}" if rest else base


def import_module(name: str, package: str | None = None) -> Any:
    module = _inspect.find_module(_absolute(name, package), True)
    if module is None:
        raise ModuleNotFoundError(f"the module '{name}' is not available")
    return module

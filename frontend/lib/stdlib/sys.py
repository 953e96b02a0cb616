"""The interpreter that a model sees. In `path`, "." is the directory of the source."""

from collections import namedtuple
from types import SimpleNamespace
from typing import Any

import _inspect


class _Modules:
    """Any module that can be found counts as imported."""

    def get(self, name: str, default: Any = None) -> Any:
        return _inspect.find_module(name, False) or default

    def __contains__(self, name: str) -> bool:
        return self.get(name) is not None

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return self.get(name)


_Version = namedtuple("_Version", "major minor micro releaselevel serial")

argv = [""]
byteorder = "little"
float_info = SimpleNamespace(epsilon=2.0**-52, max=1.7976931348623157e308, min=2.0**-1022)
maxsize = 9223372036854775807
modules = _Modules()
path = ["."]
platform = "linux"
stderr = stdout = None
version = "3.13.0"
version_info = _Version(3, 13, 0, "final", 0)


def exit(status: object = None, /) -> None:
    raise SystemExit(status)


def setrecursionlimit(limit: int, /) -> None:
    """The evaluator's own limit stays."""

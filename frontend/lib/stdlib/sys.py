"""The interpreter that a model sees. Imports are found by `-I`, whatever is added to `path`."""

from collections import namedtuple
from types import SimpleNamespace
from typing import Any

import _inspect
import _prim


class _Modules:
    def __getitem__(self, name: str) -> Any:
        return _inspect.running_module(name) or _prim.unsupported(
            f"sys.modules has only the modules that are running; import {name} instead"
        )


_Version = namedtuple("_Version", "major minor micro releaselevel serial")

argv = [""]
byteorder = "little"
float_info = SimpleNamespace(epsilon=2.0**-52, max=1.7976931348623157e308, min=2.0**-1022)
maxsize = 9223372036854775807
modules = _Modules()
path: list[str] = []
platform = "linux"
stderr = stdout = None
version = "3.13.0"
version_info = _Version(3, 13, 0, "final", 0)


def exit(status: object = None, /) -> None:
    raise SystemExit(status)


def setrecursionlimit(limit: int, /) -> None:
    """The evaluator's own limit stays."""

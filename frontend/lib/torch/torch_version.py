"""The class of `torch.__version__`, which orders as a version and not as text."""

import operator
from collections.abc import Callable
from typing import Any

from packaging.version import Version


def _as_version(value: Any) -> Version:
    if isinstance(value, tuple):
        value = ".".join([str(part) for part in value])
    return value if isinstance(value, Version) else Version(str(value))


def _comparison(compare: Callable[[Any, Any], bool]) -> Callable[..., bool]:
    return lambda self, other: compare(_as_version(self), _as_version(other))


class TorchVersion(str):
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

"""Automatic mixed precision, which a model asks for on a GPU. Tensors keep their own types."""

from collections.abc import Callable
from typing import Any

import _prim


class autocast:
    def __init__(
        self,
        device_type: Any = "cuda",
        dtype: Any = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None:
        if device_type == "cpu" and enabled:
            _prim.unsupported("autocast on the CPU is not supported: cast the tensors instead")

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        return function


def is_autocast_enabled(device_type: str = "cuda") -> bool:
    return False

"""Compiles recurrent PyTorch models to fast native code.

net = rnnc.compile(module, inputs="f32[T, B, 5]")
output = net(x)
net.save("libnet.so")
"""

import importlib
from typing import TYPE_CHECKING, Any

from rnnc._compile import compile, load
from rnnc._model import Model
from rnnc._native import Error
from rnnc._native import version as __version__
from rnnc._recipe import CompileError

if TYPE_CHECKING:
    from rnnc import ops as ops
    from rnnc._report import Report as Report
    from rnnc._verify import verify as verify

__all__ = ["CompileError", "Error", "Model", "__version__", "compile", "load"]


def __dir__() -> list[str]:
    return [*__all__, "Report", "ops", "verify"]


def __getattr__(name: str) -> Any:
    """Whatever needs PyTorch is imported on first use, so that the rest works without it."""
    if name == "ops":
        return importlib.import_module("rnnc.ops")
    if home := {"verify": "rnnc._verify", "Report": "rnnc._report"}.get(name):
        return getattr(importlib.import_module(home), name)
    raise AttributeError(f"module 'rnnc' has no attribute {name!r}")

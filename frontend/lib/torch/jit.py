"""TorchScript's annotations. A scripted model means what it means eagerly, so they do nothing."""

from collections.abc import Callable
from typing import Any, Final

import torchscript

from .nn.modules.module import Module


class ScriptModule(Module):
    pass


class RecursiveScriptModule(ScriptModule):
    pass


def script(obj: Any, *args: Any, **options: Any) -> Any:
    return obj


def ignore(drop: Any = False, **options: Any) -> Any:
    return drop if callable(drop) else script


script_method = script_if_tracing = export = unused = interface = _overload_method = script


def annotate(the_type: Any, the_value: Any) -> Any:
    return the_value


def isinstance(obj: Any, target_type: Any) -> bool:
    return torchscript.is_instance(obj, target_type)


def Attribute(value: Any, type: Any) -> Any:
    return value


def is_scripting() -> bool:
    return False


def is_tracing() -> bool:
    return False


def fork(func: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    return func(*args, **kwargs)


wait = _wait = _unwrap_optional = script
_fork = fork

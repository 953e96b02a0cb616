"""What the program that rebuilds a live model calls; the Python package writes that program."""

from collections.abc import Callable
from typing import Any

import _prim
import torch
from torch import nn


class Unavailable:
    """Stands for a value that could not be handed over. Any use of it is an error."""

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        _prim.unsupported(self._reason)

    __getattr__ = __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __call__
    __len__ = __iter__ = __getitem__ = __setitem__ = __contains__ = __index__ = __call__
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __call__


def library_name(module: Any, name: str) -> Any:
    return getattr(module, name, Unavailable(f"'{module.__name__}.{name}' is not supported"))


def library_layer(module: Any, name: str) -> Any:
    """A layer that the library lacks, such as a loss, may still be part of a model."""
    found = library_name(module, name)
    return found if isinstance(found, type) else type(name, (nn.Module,), {"forward": found})


def module_for(function: Callable[..., Any]) -> Any:
    return type("Function", (nn.Module,), {"forward": staticmethod(function)})()


def put(instance: object, name: str, value: object) -> None:
    vars(instance)[name] = value


def keep_modes(root: Any) -> None:
    """Each module already has its mode, so the compiler's own call of `eval` must do nothing."""

    def once() -> None:
        del root.eval

    put(root, "eval", once)


def forbid_gradients(reason: str) -> None:
    """For a model that was handed over without something that its gradients depend on."""
    from torch.autograd import _engine

    _engine._gradients = Unavailable(reason)


def resume_optimiser(optimiser: Any, root: Any, names: dict[Any, str]) -> None:
    """PyTorch makes a parameter's state at its first step, and the library before any.

    What is made here becomes a buffer of the root only to get a name.
    """
    for group in optimiser.param_groups:
        for parameter in group["params"]:
            live = optimiser.state.get(parameter, {})
            for key, first in optimiser._first_state(parameter, group).items():
                if key not in live:
                    tensor = torch.tensor(len(live) > 0) if key == "started" else first
                    optimiser.state[parameter] = {**optimiser.state.get(parameter, {}), key: tensor}
                    root.register_buffer(f"{names[parameter]}_{key}", tensor, persistent=False)

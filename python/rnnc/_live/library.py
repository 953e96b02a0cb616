"""Tells what the compiler has its own version of, and what it calls that."""

import functools
import re
import sys
import types
from collections.abc import Iterator
from typing import Any

PACKAGES = {
    "torch",
    "einops",
    "keras",
    "numpy",
    "rnnc",
    "typing_extensions",
    *sys.stdlib_module_names,
}
SUBPACKAGES = ("torchaudio.functional", "torchaudio.transforms")

# Where public names live. A value's own `__module__` is often a private place.
NAMESPACES = (
    "torch",
    "torch.nn",
    "torch.nn.functional",
    "torch.nn.init",
    "torch.nn.utils",
    "torch.nn.utils.rnn",
    "torch.autograd",
    "torch.fft",
    "torch.linalg",
    "torch.optim",
    "torch.special",
    "einops",
    "keras.ops",
    "rnnc.ops",
    *SUBPACKAGES,
    "builtins",
    "math",
    "operator",
    "numpy",
)


PATCHABLE = ("torch", "torch.nn", "torch.nn.functional", "torch.nn.utils.rnn", "torch.fft")
# The methods of a tensor that Python or PyTorch calls by itself.
IMPLICIT = re.compile(r"__(torch_)?[a-z]+__")


def is_library_module(name: str | None) -> bool:
    name = name or ""
    return (
        name.partition(".")[0] in PACKAGES or name == "torchaudio" or name.startswith(SUBPACKAGES)
    )


def is_library(value: Any) -> bool:
    """For a class or a function. A wrapper belongs to its code, not to the name that it took."""
    if isinstance(value, types.FunctionType):
        return is_library_module(value.__globals__.get("__name__"))
    return is_library_module(getattr(value, "__module__", None))


def is_foreign_code(value: Any) -> bool:
    """Whether this is a Python function or class from outside the library."""
    value = value.func if isinstance(value, functools.partial) else value
    return isinstance(value, (types.FunctionType, type)) and not is_library(value)


def patches(mentioned: set[str], layers: set[type]) -> Iterator[str]:
    """The names in PyTorch that the model may reach, and that other code has replaced."""
    reached = mentioned | {"__call__", "_call_impl"}
    for layer in layers:
        if code := getattr(vars(layer).get("forward"), "__code__", None):
            reached |= set(code.co_names)
    spaces = {name: sys.modules[name] for name in PATCHABLE}
    owners = spaces | {kind.__name__: kind for kind in (*layers, spaces["torch"].Tensor)}
    for owner_name, owner in owners.items():
        for name, value in vars(owner).items():
            is_reached = name in reached or owner_name == "Tensor" and IMPLICIT.fullmatch(name)
            if is_reached and is_foreign_code(value):
                yield f"{owner_name}.{name}"


class Library:
    def __init__(self) -> None:
        self._homes: dict[int, tuple[str, str]] = {}
        for space in reversed(NAMESPACES):
            for name, value in list(getattr(sys.modules.get(space), "__dict__", {}).items()):
                is_own_name = getattr(value, "__name__", None) == name if callable(value) else False
                if (
                    callable(value)
                    and not is_foreign_code(value)
                    and name[0] != "_"
                    and (is_own_name or id(value) not in self._homes)
                ):
                    self._homes[id(value)] = space, name

    def find(self, value: Any) -> tuple[str, str] | None:
        """(module, name) of a class or a function of the library."""
        if id(value) in self._homes:
            return self._homes[id(value)]
        if isinstance(value, type) or callable(value):
            module, name = getattr(value, "__module__", None), getattr(value, "__name__", "")
            if module and is_library_module(module):
                if getattr(sys.modules.get(module), name, None) is value:
                    return module.lstrip("_"), name
        return None

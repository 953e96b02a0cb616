"""Runs a copy of a live model in PyTorch, as it is or wholly in float64."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.utils._python_dispatch import TorchDispatchMode

from rnnc._copies import entry_point
from rnnc._examples import map_leaves

Arguments = tuple[tuple[Any, ...], dict[str, Any]]

NARROW = (torch.float16, torch.bfloat16, torch.float32)


class Widening(TorchDispatchMode):
    """Overrides the types that the model's code spells out, as in `x.float()`."""

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        def widened(leaf: Any) -> Any:
            if isinstance(leaf, Tensor):
                return leaf.double() if leaf.dtype in NARROW else leaf
            return torch.float64 if isinstance(leaf, torch.dtype) and leaf in NARROW else leaf

        return op(*map_leaves(widened, args), **map_leaves(widened, kwargs or {}))


@contextlib.contextmanager
def in_float64() -> Iterator[None]:
    previous = torch.get_default_dtype()
    torch.set_default_dtype(torch.float64)
    try:
        with Widening():
            yield
    finally:
        torch.set_default_dtype(previous)


def own_copy(value: Any, wide: bool = False) -> Any:
    def copy(leaf: Any) -> Any:
        if not isinstance(leaf, Tensor):
            return leaf
        dtype = torch.float64 if wide and leaf.is_floating_point() else leaf.dtype
        return leaf.detach().to(dtype, copy=True)

    return map_leaves(copy, value)


def widen(module: nn.Module) -> None:
    for part in module.double().modules():
        for name, value in vars(part).items():
            if isinstance(value, Tensor) or (
                not name.startswith("_") and type(value) in (list, tuple)
            ):
                vars(part)[name] = own_copy(value, wide=True)


def run_torch(
    model: Any,
    method: str,
    arguments: Arguments,
    wide: bool,
    watch: Callable[[nn.Module], None] | None = None,
) -> Any:
    entry = entry_point(model, method)
    module = getattr(entry, "__self__", entry)
    if isinstance(module, nn.Module):
        if wide:
            widen(module)
        if watch:
            watch(module)
    positional, keywords = own_copy(arguments, wide)
    with in_float64() if wide else contextlib.nullcontext():
        return entry(*positional, **keywords)

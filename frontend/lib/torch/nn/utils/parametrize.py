"""Weights that are computed from other tensors on each use."""

import contextlib
from typing import Any

from ..._tensor import Tensor
from ..modules.container import ModuleDict, ModuleList
from ..modules.module import Module
from ..parameter import Parameter


class ParametrizationList(ModuleList):
    """The chain of modules that gives one weight, and the tensors that it starts from."""

    def __init__(self, first: Module, weight: Tensor) -> None:
        super().__init__([first])
        start = first.right_inverse(weight.data) if hasattr(first, "right_inverse") else weight.data
        self.is_tensor = isinstance(start, Tensor)
        parts = [start] if self.is_tensor else list(start)
        self.ntensors = len(parts)
        for name, part in zip(self._names(), parts, strict=True):
            if isinstance(weight, Parameter):
                setattr(self, name, Parameter(part, weight.requires_grad))
            else:
                self.register_buffer(name, part)

    def _names(self) -> list[str]:
        return ["original"] if self.is_tensor else [f"original{k}" for k in range(self.ntensors)]

    def forward(self) -> Tensor:
        first, *rest = self
        weight = first(*[getattr(self, name) for name in self._names()])
        for module in rest:
            weight = module(weight)
        return weight


def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    chains = getattr(module, "parametrizations", ())
    return len(chains) > 0 if tensor_name is None else tensor_name in chains


def register_parametrization(
    module: Module, tensor_name: str, parametrization: Module, *, unsafe: bool = False
) -> Module:
    parametrization.train(module.training)
    if is_parametrized(module, tensor_name):
        module.parametrizations[tensor_name].append(parametrization)
        return module
    chain = ParametrizationList(parametrization, getattr(module, tensor_name))
    if not hasattr(module, "parametrizations"):
        module.add_module("parametrizations", ModuleDict())
    module.parametrizations[tensor_name] = chain
    derive(module, tensor_name, lambda owner: owner.parametrizations[tensor_name]())
    return module


def remove_parametrizations(
    module: Module, tensor_name: str, leave_parametrized: bool = True
) -> Module:
    chain = module.parametrizations.pop(tensor_name)
    return settle(module, tensor_name, chain() if leave_parametrized else chain.original)


def cached() -> Any:
    """Equal computations are merged anyway."""
    return contextlib.nullcontext()


def derive(module: Module, name: str, compute: Any) -> None:
    """Replaces an attribute by `compute(module)`, which folds to a constant where it can."""
    delattr(module, name)
    module._rnnc_derived[name] = compute


def settle(module: Module, name: str, value: Tensor, *suffixes: str) -> Module:
    """Makes a derived attribute a parameter again, and drops the tensors that were beside it."""
    del module._rnnc_derived[name]
    setattr(module, name, Parameter(value.data))
    for suffix in suffixes:
        delattr(module, name + suffix)
    return module

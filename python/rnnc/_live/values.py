"""Rebuilds any value: plain data here, and the rest by its kind."""

import argparse
import collections
import dataclasses
import enum
import math
import types
from typing import Any

import numpy
import torch
from torch import nn

from rnnc._arrays import element_type
from rnnc._live import classes, functions, modules, weights
from rnnc._live.library import is_library, is_library_module
from rnnc._live.program import Program, Unavailable

SPELLED_BY_REPR = (type(None), type(...), bool, int, str, bytes, range, torch.dtype)

TENSOR_OVERRIDES = ("__torch_function__", "__torch_dispatch__")
# The libraries' classes whose objects are no more than their attributes.
TRANSPARENT = (types.SimpleNamespace, argparse.Namespace, torch.optim.Optimizer)


def rebuild(program: Program, value: Any) -> str:
    if isinstance(value, numpy.generic):
        value = value.item()
    if expression := literal(program, value) or reference(program, value):
        return expression
    if isinstance(value, torch.Tensor):
        return rebuild_tensor(program, value)
    if type(value) is numpy.ndarray and element_type(value):
        return program.define(value, f"{program.require(torch.tensor(value.copy()))}.numpy()")
    if type(value) is collections.deque:
        return program.define(
            value, f"collections.deque([{program.listed(value)}], {value.maxlen})"
        )
    if isinstance(value, nn.Module):
        return modules.rebuild(program, value)
    if isinstance(value, type):
        return classes.rebuild(program, value)
    if isinstance(value, enum.Enum):
        return f"{program.require(type(value))}[{value.name!r}]"
    if isinstance(value, (tuple, list, dict, set, frozenset)):
        return rebuild_container(program, value)
    if isinstance(value, types.ModuleType):
        return rebuild_namespace(program, value)
    return functions.rebuild(program, value) or rebuild_object(program, value)


def literal(program: Program, value: Any) -> str | None:
    kind = type(value)
    if kind is int and value.bit_length() > 63:
        raise Unavailable("an integer needs more than 64 bits")
    if kind is float:
        return repr(value) if math.isfinite(value) else f"float('{value}')"
    if kind is complex:
        return f"complex({program.listed((value.real, value.imag))})"
    if kind is slice:
        return f"slice({program.listed((value.start, value.stop, value.step))})"
    if kind is torch.device:
        return "torch.device('cpu')"
    return ascii(value) if kind in SPELLED_BY_REPR else None


def reference(program: Program, value: Any) -> str | None:
    if isinstance(value, types.ModuleType) and is_library_module(value.__name__):
        return program.module(value.__name__)
    home = program.library.find(value)
    if home is None:
        return None
    is_layer = isinstance(value, type) and issubclass(value, nn.Module)
    finder = "library_layer" if is_layer else "library_name"
    return program.define(value, f"{finder}({program.module(home[0])}, {home[1]!r})")


def rebuild_tensor(program: Program, tensor: torch.Tensor) -> str:
    if not weights.is_storable(tensor):
        raise Unavailable(f"a tensor of type {tensor.dtype} is not dense, or has no data yet")
    kind = type(tensor)
    if any(
        name in vars(base)
        for base in kind.__mro__
        if not is_library(base)
        for name in TENSOR_OVERRIDES
    ):
        raise Unavailable(f"a {kind.__name__} is a tensor that changes what operations mean")
    expression = f"torch.empty({tuple(tensor.shape)}, dtype={tensor.dtype})"
    if isinstance(tensor, nn.Parameter):
        expression = f"torch.nn.Parameter({expression}, {tensor.requires_grad})"
    elif tensor.requires_grad and tensor.is_leaf:
        expression += ".requires_grad_()"
    variable = program.define(tensor, expression)
    classes.copy_attributes(program, tensor)
    program.tensors[variable] = tensor
    if tensor._backward_hooks or getattr(tensor, "_post_accumulate_grad_hooks", None):
        program.forbid_gradients("a tensor has a gradient hook; use an autograd.Function instead")
    return variable


def rebuild_container(program: Program, value: Any) -> str:
    if type(value) is tuple:
        return program.define(value, f"({program.listed(value)})")
    kind = program.require(type(value))
    if isinstance(value, (tuple, frozenset)):
        spread = "*" if hasattr(value, "_fields") else ""
        return program.define(value, f"{kind}({spread}[{program.listed(value)}])")

    base = next(base for base in (list, dict, set) if isinstance(value, base)).__name__
    variable = program.define(value, f"{base}.__new__({kind})")
    classes.copy_attributes(program, value)
    if isinstance(value, collections.defaultdict):
        program.later("put", value, "default_factory", value.default_factory)
    if isinstance(value, dict):
        # What is stored, not what a subclass's own methods would make of it.
        stored: Any = (
            collections.OrderedDict if isinstance(value, collections.OrderedDict) else dict
        )
        for key, item in stored.items(value):
            program.later("dict.__setitem__", value, key, item)
    else:
        program.later("list.extend" if base == "list" else "set.update", value, tuple(value))
    return variable


def rebuild_namespace(program: Program, module: types.ModuleType) -> str:
    variable = program.define(module, "types.SimpleNamespace()")
    for name, item in vars(module).items():
        if not name.startswith("__"):
            program.later("put", module, name, item, if_mentioned=name)
    return variable


def rebuild_object(program: Program, value: Any) -> str:
    kind = type(value)
    is_foreign = any(is_library(base) and not classes.is_marker(base) for base in kind.__mro__)
    if is_foreign and not isinstance(value, TRANSPARENT):
        raise Unavailable(f"an object of type {kind.__module__}.{kind.__name__} cannot be compiled")
    variable = program.define(value, f"object.__new__({program.require(kind)})")
    classes.copy_attributes(
        program, value, everything=is_foreign or dataclasses.is_dataclass(value)
    )
    if isinstance(value, torch.optim.Optimizer):
        if value._optimizer_step_pre_hooks or value._optimizer_step_post_hooks:
            program.forbid_gradients("an optimiser has a step hook, which is not supported")
        program.optimisers[variable] = value
    return variable

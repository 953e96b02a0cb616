"""Rebuilds an nn.Module."""

from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch import nn
from torch.nn.modules import module as registry
from torch.nn.utils import parametrize

from rnnc._live.classes import copy_attributes
from rnnc._live.library import is_library
from rnnc._live.program import Program, Unavailable

BOOKKEEPING = set(vars(nn.Module()))
CONTAINERS = (nn.Sequential, nn.ModuleList, nn.ModuleDict, nn.ParameterList, nn.ParameterDict)
GLOBAL_FORWARD_HOOKS = registry._global_forward_hooks, registry._global_forward_pre_hooks
GLOBAL_BACKWARD_HOOKS = registry._global_backward_hooks, registry._global_backward_pre_hooks


def is_weight_hook(hook: object) -> bool:
    return type(hook).__module__.startswith("torch.nn.utils.")


def has_own_modes(root: nn.Module) -> bool:
    methods = (getattr(part, name) for part in root.modules() for name in ("train", "eval"))
    return not all(is_library(getattr(method, "__func__", method)) for method in methods)


@torch.no_grad()
def derived_weights(module: Any) -> dict[str, torch.Tensor]:
    """What weight norm, spectral norm, pruning and parametrizations give in eval mode."""
    weights = {}
    for hook in filter(is_weight_hook, module._forward_pre_hooks.values()):
        if hasattr(hook, "apply_mask"):
            weights[hook._tensor_name] = hook.apply_mask(module)
        else:
            options = {"do_power_iteration": False} if hasattr(hook, "n_power_iterations") else {}
            weights[hook.name] = hook.compute_weight(module, **options)
    if parametrize.is_parametrized(module):
        for name, steps in module.parametrizations.items():
            was_training = steps.training
            weights[name] = steps.eval()()
            steps.train(was_training)
    return weights


def sources_of_derived(module: Any, names: Iterable[str]) -> Iterator[torch.Tensor]:
    """The parameters behind those weights, such as `weight_g` and `weight_orig`."""
    prefixes = tuple(start for name in names for start in (f"{name}_", f"parametrizations.{name}."))
    if prefixes:
        yield from (each for key, each in module.named_parameters() if key.startswith(prefixes))


def copy_members(program: Program, variable: str, module: nn.Module) -> None:
    children = dict(module._modules)
    if parametrize.is_parametrized(module):
        del children["parametrizations"]
    for method, members in (
        ("register_parameter", module._parameters),
        ("register_buffer", module._buffers),
        ("add_module", children),
    ):
        for name, member in members.items():
            program.later(f"{variable}.{method}", name, member)

    derived = derived_weights(module)
    if any(source.requires_grad for source in sources_of_derived(module, derived)):
        program.forbid_gradients(
            f"the derived weight '{next(iter(derived))}' of a live {type(module).__name__} is a "
            "constant; freeze what it is derived from, or compile the model from its file"
        )
    for name, weight in derived.items():
        program.later("put", module, name, weight)
    is_layer = any(
        is_library(base) for base in type(module).__mro__ if base not in nn.Module.__mro__
    )
    copy_attributes(program, module, everything=is_layer, but=BOOKKEEPING | derived.keys())


def copy_hooks(program: Program, variable: str, module: nn.Module) -> None:
    for kind in ("forward_pre_hook", "forward_hook"):
        for key, hook in getattr(module, f"_{kind}s").items():
            with_keywords = key in getattr(module, f"_{kind}s_with_kwargs")
            register = f"functools.partial({variable}.register_{kind}, with_kwargs={with_keywords})"
            if not is_weight_hook(hook):
                program.later(register, hook)
    for hooks in (module._backward_hooks, module._backward_pre_hooks, *GLOBAL_BACKWARD_HOOKS):
        if hooks:
            program.forbid_gradients(
                "a module has a backward hook; use an autograd.Function instead"
            )


def rebuild(program: Program, module: nn.Module) -> str:
    if isinstance(module, torch.jit.ScriptModule):
        raise Unavailable("a ScriptModule compiles as a whole, not as part of an eager module")
    if any(GLOBAL_FORWARD_HOOKS):
        raise Unavailable("global forward hooks are not supported; register them on each module")
    kind = parametrize.type_before_parametrizations(module)
    if kind is nn.modules.linear.NonDynamicallyQuantizableLinear:
        kind = nn.Linear
    base = next((base for base in CONTAINERS if issubclass(kind, base)), nn.Module)
    variable = program.define(module, f"object.__new__({program.require(kind)})")
    program.lines.append(f"{program.require(base)}.__init__({variable})")
    program.later("put", module, "training", id(module) in program.training)
    program.layers.update(base for base in kind.__mro__ if is_library(base))
    if isinstance(module, nn.ParameterList):
        program.later(f"{variable}.extend", tuple(module))
    elif isinstance(module, nn.ParameterDict):
        program.later(f"{variable}.update", tuple(module.items()))
    else:
        copy_members(program, variable, module)
    copy_hooks(program, variable, module)
    return variable

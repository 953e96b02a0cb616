"""Hands a live model to the compiler, as a program that builds the same objects again.

The program sets each object's attributes one by one, so no `__init__` runs. Each function that
the model may reach is cut from its file, and the tensors go in a weight file. A member of a class
or an object is left out unless some such function mentions its name, which keeps training code and
all that it imports away. Whatever cannot be handed over is an error only if the model uses it.
"""

import os
from typing import Any

import torch
from torch import Tensor, nn

from rnnc._live import values, weights
from rnnc._live.library import patches
from rnnc._live.program import Program, Unavailable
from rnnc._recipe import CompileError, Options, Recipe


def snapshot(model: Any, methods: list[str]) -> Recipe:
    program = Program(values.rebuild, methods)
    program.lines.append(f"torch.set_default_dtype({torch.get_default_dtype()})")
    if isinstance(model, nn.Module) and not model.training:
        # Below a module in eval mode, one in training mode was put there on purpose.
        program.training = {id(part) for part in model.modules() if part.training}
    try:
        root = values.rebuild(program, model)
    except Unavailable as reason:
        raise CompileError(f"error: {reason}") from None
    program.finish()
    if patch := next(patches(program.mentioned, program.layers), None):
        raise CompileError(
            f"error: {patch} was replaced in this process; rnnc has only the original"
        )
    if not isinstance(model, nn.Module):
        root = program.define(object(), f"module_for({root})")
    program.lines.append(f"keep_modes({root})")
    tensors = register_tensors(program, model, root)
    resume_optimisers(program, root, tensors)
    folders = {
        os.path.dirname(os.path.abspath(part.original)) for part in program.extracts.values()
    }
    options = Options(
        "<live model>",
        program.text(root).encode(),
        "build()",
        import_paths=tuple(sorted(folders)),
        weights_path="<live weights>" if tensors else None,
        weights_data=weights.serialise(tensors) if tensors else None,
    )
    read_only = {
        key: f"the model changes a tensor of shape {[*tensors[key].shape]} that shares its memory "
        "with another; clone one of them, or take the view inside the method"
        for key in weights.sharing_memory(tensors)
    }
    return Recipe(options, extracts=program.extracts, read_only=read_only)


def stem_for(key: str) -> str:
    return "_" + key.replace(".", "_")


def resume_optimisers(program: Program, root: str, tensors: dict[str, Tensor]) -> None:
    for variable in program.optimisers:
        names = (f"{program.require(each)}: {stem_for(key)!r}" for key, each in tensors.items())
        program.lines.append(f"resume_optimiser({variable}, {root}, {{{', '.join(names)}}})")


def name_moments(program: Program, keys: dict[int, str]) -> dict[int, str]:
    """Names what the optimisers hold after its parameter, as in `_rnn_weight_exp_avg`."""
    return {
        id(tensor): f"{stem_for(keys[id(parameter)])}_{name}"
        for optimiser in program.optimisers.values()
        for parameter, state in optimiser.state.items()
        for name, tensor in state.items()
        if id(parameter) in keys
    }


def register_tensors(program: Program, model: Any, root: str) -> dict[str, Tensor]:
    """Every tensor by its key in the state_dict. Those that have none become the root's buffers."""
    named: list[tuple[str, Tensor]] = []
    if isinstance(model, nn.Module):
        named = [*model.named_parameters(), *model.named_buffers()]
    keys = {id(tensor): key for key, tensor in named if "parametrizations." not in key}
    moments = name_moments(program, keys)
    for variable, tensor in program.tensors.items():
        if id(tensor) not in keys:
            name = moments.get(id(tensor))
            keys[id(tensor)] = name if name and name not in keys.values() else f"_tensor{len(keys)}"
            program.lines.append(f"{root}.register_buffer({keys[id(tensor)]!r}, {variable})")
    return {keys[id(tensor)]: tensor for tensor in program.tensors.values()}

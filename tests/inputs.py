"""Random arguments for an `--inputs` text, and random parameters for a module."""

import ast
from dataclasses import dataclass, replace

import torch

ELEMENT_TYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
    "i32": torch.int32,
    "i64": torch.int64,
    "u8": torch.uint8,
}


@dataclass(frozen=True)
class Declared:
    """A run-time input: a tensor, or without a shape, a Python scalar."""

    dtype: torch.dtype
    shape: tuple | None = None

    def __getitem__(self, shape):
        return replace(self, shape=shape if isinstance(shape, tuple) else (shape,))


@dataclass
class Call:
    arguments: dict  # by parameter name, nested as Python takes them
    positional: int  # how many of them go by position
    tensors: dict  # the run-time ones, flat, as a data file holds them


TYPES = {name: Declared(dtype, ()) for name, dtype in ELEMENT_TYPES.items()}
TYPES |= {
    "int": Declared(torch.int64),
    "float": Declared(torch.float64),
    "bool": Declared(torch.bool),
}


def normal(mean=0.0, deviation=1.0):
    return lambda shape, sizes: mean + deviation * torch.randn(shape)


def integers(low, high):
    """From `low` to `high` inclusive. Either may name a size, as in `integers(1, "T")`."""
    return lambda shape, sizes: torch.randint(sizes.get(low, low), sizes.get(high, high) + 1, shape)


def map_leaves(function, value, name=""):
    """Rebuilds nested containers with `function(name, leaf)` in place of each leaf."""

    def visit(key, child):
        return map_leaves(function, child, f"{name}.{key}" if name else str(key))

    if isinstance(value, dict):
        return {key: visit(key, child) for key, child in value.items()}
    if isinstance(value, (tuple, list)):
        return type(value)(visit(key, child) for key, child in enumerate(value))
    return function(name, value)


def mentioned_names(inputs):
    call = ast.parse(f"f({inputs})")
    names = {node.id for node in ast.walk(call) if isinstance(node, ast.Name)}
    return names | {node.arg for node in ast.walk(call) if isinstance(node, ast.keyword)}


def draw_tensor(name, declared, sizes, data):
    shape = declared.shape or ()
    if name in data:
        value = data[name](shape, sizes) if callable(data[name]) else data[name]
    elif declared.shape is None and name in sizes:
        value = sizes[name]
    elif declared.dtype.is_floating_point:
        value = torch.randn(shape, dtype=torch.float64)
    else:
        value = torch.randint(2 if declared.dtype == torch.bool else 4, shape)
    return torch.as_tensor(value, dtype=declared.dtype)


def draw_arguments(inputs, parameters, sizes, data):
    scope = TYPES | sizes | {"collect": lambda *by_position, **by_name: (by_position, by_name)}
    by_position, by_name = eval(f"collect({inputs})", scope)
    assert len(by_position) <= len(parameters), "give the inputs by keyword"
    tensors = {}

    def draw(name, leaf):
        if not isinstance(leaf, Declared):
            return leaf
        tensors[name] = draw_tensor(name, leaf, sizes, data)
        return tensors[name].item() if leaf.shape is None else tensors[name]

    arguments = map_leaves(draw, dict(zip(parameters, by_position)) | by_name)
    return Call(arguments, len(by_position), tensors)


@torch.no_grad()
def randomise(module):
    """Leaves no parameter or running statistic at a value that would hide its not being loaded."""
    for name, tensor in module.state_dict(keep_vars=True).items():
        is_learned = tensor.requires_grad or "running_" in name
        if not is_learned or not tensor.is_floating_point() or tensor.numel() == 0:
            continue
        if tensor.dim() > 1:
            tensor.normal_(0, (len(tensor) / tensor.numel()) ** 0.5)
        elif name.endswith(("weight", "gain", "running_var")):
            tensor.uniform_(0.7, 1.3)
        else:
            tensor.normal_(0, 0.2)

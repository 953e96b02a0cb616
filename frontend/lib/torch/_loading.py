"""What a model has to say about the loading of its weight file."""

from typing import Any

import _inspect

from ._complex import view_as_complex
from ._creation import empty
from ._dtype import BY_CODE
from ._join import stack
from ._tensor import Tensor
from .nn.modules.module import Module
from .nn.parameter import ParameterFromFile


def stored_tensors(model: Module) -> dict[str, Tensor]:
    """What the weight file fills, by key. A complex tensor becomes a view of the saved pairs."""
    tensors = dict(model.state_dict(keep_vars=True))
    pairs: dict[int, Tensor] = {}
    for z in tensors.values():
        if isinstance(z, Tensor) and z.dtype.is_complex and id(z) not in pairs:
            pairs[id(z)] = stack([z.real, z.imag], -1)
            z.set_(view_as_complex(pairs[id(z)]))
    return {key: pairs.get(id(value), value) for key, value in tensors.items()}


def _is_unsized(module: Module) -> bool:
    return hasattr(type(module), "_saved_width") and module.has_uninitialized_params()


def _awaits_file(module: Module) -> bool:
    return any([_inspect.awaits_file(value) for value in vars(module).values()])


def needs_shapes(model: Module) -> bool:
    return any([_is_unsized(module) or _awaits_file(module) for module in model.modules()])


def _make_weight(module: Module, name: str, shape: tuple[int, ...], code: str) -> None:
    if shape[-1:] == (2,):  # a complex tensor is read as pairs, so this may be one
        return
    tensor = empty(shape, dtype=BY_CODE[code])
    if name not in module._rnnc_persistence:
        tensor = ParameterFromFile(tensor, tensor.is_floating_point())
    vars(module)[name] = tensor


def take_shape(model: Module, key: str, shape: tuple[int, ...], code: str) -> None:
    """Sizes the lazy layer, or makes the weight, if any, that awaits this tensor of the file."""
    path, _, name = key.rpartition(".")
    module = dict(model.named_modules(remove_duplicate=False)).get(path)
    if module is not None and _inspect.awaits_file(vars(module).get(name)):
        _make_weight(module, name, shape, code)
    elif module is not None and _is_unsized(module):
        width = module._saved_width(name, shape)
        if width is not None:
            module._set_width(width)


def newer_key(key: str) -> str:
    """The key under `parametrizations.weight_norm` of what the older weight norm saved."""
    path, dot, name = key.rpartition(".")
    if not name.endswith(("_g", "_v")):
        return key
    return f"{path}{dot}parametrizations.{name[:-2]}.original{'gv'.index(name[-1])}"


def _has_own_loading(module: Any) -> bool:
    overrides = type(module)._load_from_state_dict is not Module._load_from_state_dict
    return (
        overrides
        or len(module._load_state_dict_pre_hooks) + len(module._load_state_dict_post_hooks) > 0
    )


def run_hooks(model: Module) -> None:
    """Loads the weights, which are in place already, again through the model's own code."""
    overrides = type(model).load_state_dict is not Module.load_state_dict
    if overrides or any([_has_own_loading(module) for module in model.modules()]):
        saved = model.state_dict(keep_vars=True)
        model.load_state_dict({key: value.clone() for key, value in saved.items()})

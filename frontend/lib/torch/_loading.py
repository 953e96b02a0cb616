"""What a model has to say about the loading of its weight file."""

from typing import Any

from ._complex import view_as_complex
from ._join import stack
from ._tensor import Tensor
from .nn.modules.module import Module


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


def needs_shapes(model: Module) -> bool:
    return any([_is_unsized(module) for module in model.modules()])


def take_shape(model: Module, key: str, shape: tuple[int, ...]) -> None:
    """Sizes the lazy layer, if any, that this tensor of the file belongs to."""
    path, _, name = key.rpartition(".")
    module = dict(model.named_modules(remove_duplicate=False)).get(path)
    if module is not None and _is_unsized(module):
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

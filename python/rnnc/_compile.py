"""`compile` and `load`."""

import dataclasses
import io
import os
import types
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from rnnc._examples import Example
from rnnc._model import Model
from rnnc._recipe import ENGINES, WEIGHT_TYPES, CompileError, Library, Options, Recipe

PathName = str | os.PathLike[str]


def compile(
    source: Any,
    /,
    inputs: Any = None,
    *,
    methods: Mapping[str, Any] | None = None,
    engine: Literal["jit", "vm"] = "jit",
    threads: int = 1,
    weight_type: Literal["f32", "f16", "bf16", "int8"] = "f32",
    model: str | None = None,
    weights: PathName | None = None,
    weights_key: str | None = None,
    random_weights: int | None = None,
    import_paths: Sequence[PathName] = (),
) -> Model:
    """Compiles a model as it is now. A module in training mode is compiled as after `eval()`.

    source   a live nn.Module, ScriptModule or function; or the path of a Python file or of a
             TorchScript archive
    inputs   forward's arguments: text such as "f32[T, B, 5]", or examples (one tensor, a tuple
             of arguments or a dict of keywords)
    methods  the inputs of further entry points, by name

    `model`, `weights`, `weights_key` and `random_weights` go with a path, as on the command line.
    """
    if engine not in ENGINES or weight_type not in WEIGHT_TYPES:
        raise ValueError(f"engine is one of {[*ENGINES]}, and weight_type one of {[*WEIGHT_TYPES]}")
    if isinstance(import_paths, (str, os.PathLike)):
        raise TypeError("import_paths is a list of folders, not one")
    given = ({"forward": inputs} if inputs is not None or not methods else {}) | dict(methods or {})
    source, given = unbind(source, given)
    is_path = isinstance(source, (str, os.PathLike))
    if is_path:
        recipe = Recipe(
            options_for_files(Path(source), model, weights, weights_key, random_weights)
        )
    elif (model, weights, weights_key, random_weights) != (None,) * 4:
        raise TypeError("a live model brings its own weights: the options for a path do not apply")
    else:
        recipe = recipe_for_live(source, list(given))
    folders = (*(os.path.abspath(path) for path in import_paths), *recipe.options.import_paths)
    options = recipe.options._replace(import_paths=folders, weight_type=WEIGHT_TYPES[weight_type])

    def attempt(specs: dict[str, Any]) -> Model:
        chosen = options._replace(entries=tuple(specs.items()))
        return Model(dataclasses.replace(recipe, options=chosen, engine=engine), threads)

    examples = {
        name: Example.of(value)
        for name, value in given.items()
        if not isinstance(value, str | None)
    }
    fixed = given | {name: example.spec() for name, example in examples.items()}
    if is_path:
        return attempt(fixed)
    general = given | {
        name: each.generalise(source, name).spec() for name, each in examples.items()
    }
    try:
        return attempt(general)
    except CompileError:
        if general == fixed:
            raise
    return attempt(fixed)


def unbind(source: Any, methods: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """A module's bound method stands for the module, with that method in place of `forward`.

    So does the wrapper that `torch.compile` gives.
    """
    if type(source).__name__ == "OptimizedModule":
        source = source._orig_mod
    if isinstance(source, types.MethodType) and hasattr(source.__self__, "state_dict"):
        renamed = {
            source.__name__ if name == "forward" else name: each for name, each in methods.items()
        }
        return source.__self__, renamed
    return source, methods


def options_for_files(
    source: Path, model: str | None, weights: PathName | None, key: str | None, seed: int | None
) -> Options:
    """The files are read now, so that a later `save` gives the same model."""
    return Options(
        os.path.abspath(source),
        source.read_bytes(),
        model,
        weights_path=os.fspath(weights) if weights else None,
        weights_data=Path(weights).read_bytes() if weights else None,
        weights_key=key,
        seed=seed,
    )


def recipe_for_live(source: Any, methods: list[str]) -> Recipe:
    import torch

    from rnnc._copies import private_copy
    from rnnc._live import snapshot
    from rnnc._live.modules import has_own_modes

    if not callable(source):
        raise TypeError(f"expected a module, a function or a path, not {type(source).__name__}")
    if not isinstance(source, (torch.jit.ScriptModule, torch.jit.ScriptFunction)):
        # What the model's own `train` or `eval` does can only be learnt by running it.
        needs_eval = (
            isinstance(source, torch.nn.Module) and source.training and has_own_modes(source)
        )
        return snapshot(private_copy(source) if needs_eval else source, methods)
    archive = io.BytesIO()
    torch.jit.save(source, archive)
    return Recipe(Options("<ScriptModule>", archive.getvalue()))


def load(path: PathName, /, *, threads: int = 1) -> Model:
    """Loads a library that `Model.save` or `rnnc compile` wrote. It is native code: trust it."""
    return Model(Library(Path(path)), threads)

"""The callable that `compile` and `load` give."""

import os
import pickle
import re
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from types import MappingProxyType
from typing import Any

from rnnc import _arrays, _native, _nesting
from rnnc._recipe import Library, Recipe

_arrays.introduce_numpy()


class Model:
    """A compiled model with the state of one stream. Call it as the module that it came from.

    Calls release the GIL. Threads that share a Model take turns; give each a `copy()` instead.
    Only `compile` and `load` make one.
    """

    __module__ = "rnnc"

    methods: Mapping[str, Callable[..., Any]]
    """Every entry point, by name. They are attributes too, which hide those of this class."""

    def __init__(
        self, origin: Recipe | Library, threads: int, instance: _native.Instance | None = None
    ) -> None:
        self._origin, self._threads = origin, threads
        self._instance = instance or origin.instantiate()
        self._instance.set_threads(threads)
        methods = {
            name: _nesting.wrap(self._instance.call, index, name, nesting)
            for index, (name, nesting, _, _) in enumerate(self._instance.methods())
        }
        self.methods = MappingProxyType(methods)
        vars(self).update({name: methods[name] for name in methods if name not in vars(self)})
        self._default = methods.get("forward") or next(iter(methods.values()))

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Runs `forward`, or else the first method."""
        return self._default(*arguments, **keywords)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        raise AttributeError(f"the compiled model has no method {name!r}")

    def reset(self) -> None:
        """Goes back to the first state."""
        self._instance.reset()

    def copy(self) -> "Model":
        """Another stream, which starts in this one's state and shares its code and weights."""
        return Model(self._origin, self._threads, self._instance.copy())

    def state(self) -> dict[str, Any]:
        """A NumPy copy of each piece of state, including the weights that a method updates."""
        return self._instance.state()

    def save(
        self,
        path: str | os.PathLike[str],
        /,
        *,
        cpu: str | None = None,
        target: str | None = None,
        prefix: str | None = None,
    ) -> None:
        """Writes the model in its first state, as `rnnc compile -o path` does."""
        if not re.fullmatch(r"[^.]*|.*\.(a|o|so(\.\d+)*)", Path(path).name):
            raise ValueError(f"a model is saved as a .so, .a or .o file, not as {Path(path).name}")
        if changed := self._changed_state():
            message = f"a library holds the first state, not the present {changed}"
            warnings.warn(f"{message}; call reset() before saving", stacklevel=2)
        self._origin.save(Path(path), cpu=cpu, target=target, prefix=prefix)

    def _changed_state(self) -> list[str]:
        """The names of the pieces of state that a call has changed."""
        fresh = self._instance.copy()
        fresh.reset()
        now, first = self._instance.state(), fresh.state()
        return [name for name in now if not _arrays.is_same(now[name], first[name])]

    def __copy__(self) -> "Model":
        return Model.copy(self)

    def __deepcopy__(self, memo: object) -> "Model":
        return Model.copy(self)

    def __reduce__(self) -> tuple[Any, ...]:
        if changed := self._changed_state():
            raise pickle.PicklingError(
                f"only a model in its first state can be pickled, but {changed} changed; "
                "call reset() on it, or on a copy()"
            )
        return Model, (self._origin, self._threads)

    def __repr__(self) -> str:
        def listed(ports: list[tuple[str, str]]) -> str:
            return ", ".join(f"{name}={kind}" for name, kind in ports)

        rows = self._instance.methods()
        methods = (f"{name}({listed(ins)}) -> {listed(outs)}" for name, _, ins, outs in rows)
        return f"<rnnc.Model {'; '.join(methods)}>"

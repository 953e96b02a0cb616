"""The text of the program, as it is being written."""

from collections.abc import Callable, Iterable
from typing import Any

from torch import Tensor
from torch.optim import Optimizer

from rnnc._live.library import Library
from rnnc._recipe import Extract

PRELUDE = """\
import collections, dataclasses, functools, types, torch
from rnnc._handover import Unavailable, library_layer, library_name, module_for, put
from rnnc._handover import forbid_gradients, keep_modes, resume_optimiser

def build():
"""


class Unavailable(Exception):
    """Says why a live value cannot be handed over."""


class Program:
    def __init__(self, rebuild: Callable[["Program", Any], str], methods: list[str]) -> None:
        self.library = Library()
        self.lines: list[str] = []
        self.last_lines: list[str] = []  # for what would disturb the building
        self.extracts: dict[str, Extract] = {}
        self.tensors: dict[str, Tensor] = {}  # by variable
        self.optimisers: dict[str, Optimizer] = {}  # likewise
        self.training: set[int] = set()  # the ids of the modules that stay in training mode
        self.layers: set[type] = set()  # the library's classes that modules are made of
        self.mentioned = {"forward", "backward", "setup_context", *methods}
        self.reflects = False  # some function may reach members that none mentions
        self._rebuild = rebuild
        self._imports: dict[str, str] = {}  # the variable of each module
        self._variables: dict[int, tuple[str, object]] = {}  # holding a value keeps its id its own
        self._waiting: list[tuple[str | None, str, tuple[Any, ...]]] = []

    def express(self, value: Any) -> str:
        """An expression that gives this value, or else something that refuses to be used."""
        try:
            return self.require(value)
        except Unavailable as reason:
            return f"Unavailable({str(reason)!r})"

    def require(self, value: Any) -> str:
        known = self._variables.get(id(value))
        return known[0] if known else self._rebuild(self, value)

    def listed(self, values: Iterable[Any]) -> str:
        return "".join(f"{self.express(value)}, " for value in values)

    def define(self, value: object, expression: str) -> str:
        variable = f"v{len(self.lines)}"
        self._variables[id(value)] = variable, value
        self.lines.append(f"{variable} = {expression}")
        return variable

    def module(self, name: str) -> str:
        return self._imports.setdefault(name, f"m{len(self._imports)}")

    def forbid_gradients(self, reason: str) -> None:
        self.lines.append(f"forbid_gradients({reason!r})")

    def later(self, function: str, *arguments: Any, if_mentioned: str | None = None) -> None:
        """Queues a call. Filling objects in after they all exist is what lets cycles close."""
        self._waiting.append((if_mentioned, function, arguments))

    def finish(self) -> None:
        """Writes the queued calls, until none that is left is for a name that is mentioned."""
        while True:
            waiting, self._waiting = self._waiting, []
            before = len(self.lines)
            for name, function, arguments in waiting:
                if name is None or name in self.mentioned or self.reflects:
                    self.lines.append(f"{function}({self.listed(arguments)})")
                else:
                    self.later(function, *arguments, if_mentioned=name)
            if len(self.lines) == before:
                return

    def text(self, root: str) -> str:
        imports = [f"import {module} as {variable}" for module, variable in self._imports.items()]
        body = [*imports, *self.lines, *self.last_lines, f"return {root}"]
        # Each part runs on first use, once the defaults of its function have been set.
        lazy = f"__lazy_modules__ = {list(self._imports)}\n"
        return lazy + PRELUDE + "".join(f"    {line}\n" for line in body)

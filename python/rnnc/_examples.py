"""Turns example arguments into an input spec, by finding out which of their sizes may vary."""

import copy
import itertools
from collections.abc import Callable
from typing import Any

import numpy

from rnnc._arrays import element_type, is_tensor

Axis = tuple[int, int]  # which array, and which of its axes

# Odd, and large enough to change a length after strided layers.
GROWTHS = (3, 37)
MOST_TRIALS_PER_SIZE = 64


def map_leaves(function: Callable[[Any], Any], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: map_leaves(function, item) for key, item in value.items()}
    if isinstance(value, (tuple, list)):
        items = [map_leaves(function, item) for item in value]
        return getattr(value, "_make", type(value))(items)
    return function(value)


def is_array(value: object) -> bool:
    return is_tensor(value) or isinstance(value, numpy.ndarray)


class Text(str):
    """Shows without quotes inside the repr of a container."""

    def __repr__(self) -> str:
        return str(self)


class Example:
    """One call's arguments. `names` holds the axes that may vary, and what each is called."""

    def __init__(self, positional: tuple[Any, ...], keywords: dict[str, Any]) -> None:
        self.positional, self.keywords = positional, keywords
        self.names: dict[Axis, str] = {}
        self.arrays: list[Any] = []
        self._map(lambda _, array: self.arrays.append(array))

    @staticmethod
    def of(inputs: Any) -> "Example":
        """From a tuple of arguments, a dict of keywords, or the only argument."""
        if isinstance(inputs, dict):
            return Example((), inputs)
        return Example(tuple(inputs) if isinstance(inputs, tuple) else (inputs,), {})

    def _map(self, function: Callable[[int, Any], Any]) -> Any:
        numbers = itertools.count()
        return map_leaves(
            lambda leaf: function(next(numbers), leaf) if is_array(leaf) else leaf,
            (self.positional, self.keywords),
        )

    def spec(self) -> str:
        def describe(index: int, array: Any) -> Text:
            sizes = (self.names.get((index, axis), size) for axis, size in enumerate(array.shape))
            if element_type(array) is None:
                raise TypeError(f"an input cannot have the element type {array.dtype}")
            return Text(f"{element_type(array)}[{', '.join(map(str, sizes)) or '()'}]")

        def plain(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(plain, value))
            return list(map(plain, value)) if isinstance(value, list) else value

        positional, keywords = self._map(describe)
        named = (f"{name}={plain(value)!r}" for name, value in keywords.items())
        return ", ".join([*(repr(plain(value)) for value in positional), *named])

    def resized(self, sizes: dict[Axis, int]) -> Any:
        """Fresh (positional, keywords), as tensors whose elements repeat along resized axes."""
        import torch

        def resize(index: int, array: Any) -> Any:
            tensor = array.detach().clone() if is_tensor(array) else torch.tensor(array)
            for axis, old in enumerate(array.shape):
                if (index, axis) in sizes:
                    tensor = tensor.index_select(axis, torch.arange(sizes[index, axis]) % old)
            return tensor

        return self._map(resize)

    def _accepts(self, model: Any, method: str, axes: tuple[Axis, ...], size: int) -> bool:
        import torch

        from rnnc._copies import entry_point

        for growth in GROWTHS:
            positional, keywords = self.resized(dict.fromkeys(axes, size + growth))
            try:
                with torch.random.fork_rng(devices=[]):
                    entry_point(model, method)(*positional, **keywords)
            except Exception:  # the model's way of saying that it takes no such size
                return False
        return True

    def _free_groups(self, model: Any, method: str, size: int) -> list[tuple[Axis, ...]]:
        """The sets of axes of this size that PyTorch lets grow together."""
        axes = [
            (index, axis)
            for index, array in enumerate(self.arrays)
            for axis, length in enumerate(array.shape)
            if length == size
        ]
        choices = [[*own] for _, own in itertools.groupby(axes, lambda axis: axis[0])]
        trials = itertools.chain(
            itertools.islice(itertools.product(*choices), MOST_TRIALS_PER_SIZE // 2),
            ((axis,) for axis in axes),
            *(itertools.combinations(axes, count) for count in range(2, len(axes) + 1)),
        )
        groups: list[tuple[Axis, ...]] = []
        for trial in dict.fromkeys(itertools.islice(trials, MOST_TRIALS_PER_SIZE)):
            is_new = not any(axis in group for axis in trial for group in groups)
            if not is_new or not self._accepts(model, method, trial, size):
                continue
            # Axes that may each grow alone are equal by chance, unless a size of 1 broadcasts.
            singles = [(axis,) for axis in trial]
            is_chance = size > 1 and all(self._accepts(model, method, one, size) for one in singles)
            groups += singles if is_chance else [trial]
        return groups

    def generalise(self, model: Any, method: str) -> "Example":
        """Names the sizes that the live model lets vary: the largest T, the next B."""
        sizes = sorted(
            {size for array in self.arrays for size in array.shape if size}, reverse=True
        )
        groups = [group for size in sizes for group in self._free_groups(model, method, size)]
        names = itertools.chain("TB", (f"N{number}" for number in itertools.count(1)))
        general = copy.copy(self)
        general.names = {axis: name for group, name in zip(groups, names) for axis in group}
        return general

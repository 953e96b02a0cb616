"""The parts of the evaluator that are best written in the model language."""

from collections.abc import Iterable, Iterator
from typing import Any

import _inspect
import _prim


def contains(container: Iterable[Any], wanted: Any) -> bool:
    """The `in` operator as a loop, which the run time can run."""
    found = False
    for item in container:
        found = found or item is wanted or bool(item == wanted)
    return found


def count_each(generator: Iterable[Any], count: int) -> Iterator[tuple[int, Any]]:
    """`enumerate` of a generator, which then takes turns with the loop over it."""
    for item in generator:
        yield count, item
        count += 1


def index_each(container: Any) -> Iterator[Any]:
    """Iterates over an object that has `__getitem__` but no `__iter__`."""
    if hasattr(container, "__len__"):
        for index in range(len(container)):
            yield container[index]
        return
    index = 0
    while True:
        try:
            item = container[index]
        except IndexError:
            return
        yield item
        index += 1


def numbered_attribute(holder: Any, start: str, number: int, end: str) -> Any:
    """`getattr` by a name with a run-time int in it, among names that count up from 0 or 1."""
    first = 0 if hasattr(holder, f"{start}0{end}") else 1
    found: list[Any] = []
    while hasattr(holder, name := f"{start}{first + len(found)}{end}"):
        found.append(getattr(holder, name))
    if not found:
        _prim.unsupported(f"names such as {name!r} must count up from 0 or 1; or keep a list")
    last = first + len(found) - 1
    _prim.check(first <= number <= last, f"no attribute '{start}{{}}{end}' was found", number)
    return found[number - first]


class CallIterator:
    """What `iter` of two arguments gives."""

    def __init__(self, function: Any, sentinel: object) -> None:
        self._function, self._sentinel = function, sentinel

    def __iter__(self) -> "CallIterator":
        return self

    def __next__(self) -> Any:
        item = self._function()
        if item is self._sentinel or item == self._sentinel:
            raise StopIteration
        return item


class Code:
    """A function's `__code__`, which tells only of its parameters."""

    def __init__(self, function: Any) -> None:
        rows = sorted(_inspect.parameters(function), key=lambda row: "00213"[row[1]])
        self.co_name = function.__name__
        self.co_varnames = tuple([row[0] for row in rows])
        self.co_argcount = len([row for row in rows if row[1] < 2])
        self.defaults = tuple([row[2] for row in rows if row[1] < 2 and len(row) > 2]) or None


class Globals:
    """What `globals()` gives: a mapping that runs only the statements that its keys need."""

    def __init__(self, module: Any) -> None:
        self._module = module

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return getattr(self._module, name)

    def __setitem__(self, name: str, value: Any) -> None:
        setattr(self._module, name, value)

    def __contains__(self, name: str) -> bool:
        return hasattr(self._module, name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def get(self, name: str, default: Any = None) -> Any:
        return getattr(self._module, name, default)

    def keys(self) -> list[str]:
        return _inspect.global_names(self._module)

    def values(self) -> list[Any]:
        return [self[name] for name in self]

    def items(self) -> list[tuple[str, Any]]:
        return [(name, self[name]) for name in self]

    def update(self, other: Any = (), /, **named: Any) -> None:
        for name, value in dict(other, **named).items():
            self[name] = value


def is_symbol(value: object) -> bool:
    """Whether an object only names something, as a dtype or an enum's member does."""
    cls = type(value)
    return cls.__module__ in ("torch._dtype", "torch._device") or hasattr(cls, "__members__")


def weights_of(model: Any) -> dict[str, Any]:
    """The model's own tensor objects, by their keys in a weight file."""
    from torch._loading import stored_tensors

    return stored_tensors(model)


def places_in(model: Any) -> list[tuple[str, Any]]:
    """Each module's attribute dict and each attribute, by path, to name state after."""
    places = []
    for path, module in model.named_modules():
        places.append((path, vars(module)))
        places += [(f"{path}.{key}" if path else key, item) for key, item in vars(module).items()]
    return places


def outline(model: Any) -> str:
    """The tree of modules, with how many parameters each holds itself."""
    lines = []
    for path, module in model.named_modules():
        label = "  " * (path.count(".") + 1) + path.rpartition(".")[2] + ": " if path else ""
        count = sum([item.numel() for item in module._parameters.values() if item is not None])
        lines.append(label + type(module).__name__ + (f", {count:,} parameters" if count else ""))
    return "\n".join(lines)


def likely_input(model: Any) -> str:
    """A guess at the type of the first argument, from the first layer that tells its width."""
    for module in model.modules():
        own = vars(module)
        if "num_embeddings" in own:
            return "i64[B,T]"
        if "in_channels" in own and isinstance(own.get("kernel_size"), tuple):
            axes = ",".join(["D", "H", "T"][-len(own["kernel_size"]) :])
            return f"f32[B,{own['in_channels']},{axes}]"
        for name in ("input_size", "in_features"):
            if name in own:
                return f"f32[{'B,T' if own.get('batch_first') else 'T,B'},{own[name]}]"
    return "f32[T,B,N]"

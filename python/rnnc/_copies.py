"""Private copies of a live model, so that running it in PyTorch leaves the user's own alone."""

import copy
import types
from typing import Any

from torch import Tensor, nn

from rnnc._live.extract import mentioned_names
from rnnc._live.library import is_library


def entry_point(model: Any, method: str) -> Any:
    model = private_copy(model)
    return model if method == "forward" else getattr(model, method)


def private_copy(value: Any, memo: dict[int, Any] | None = None) -> Any:
    """Of a module, in eval mode; or of a function, with copies of the modules that it names."""
    memo = {} if memo is None else memo
    if isinstance(value, nn.Module):
        module = copy_module(value, memo)
        if module.training:
            module.eval()
        return module
    if isinstance(value, types.MethodType):
        return types.MethodType(value.__func__, private_copy(value.__self__, memo))
    if isinstance(value, Tensor) and value.is_leaf:
        return copy.deepcopy(value, memo)
    return copy_function(value, memo) if isinstance(value, types.FunctionType) else value


def copy_module(module: nn.Module, memo: dict[int, Any]) -> Any:
    """A deep copy. It shares the attributes that cannot have one, such as files and locks."""
    for part in module.modules():
        for name, value in vars(part).items():
            if isinstance(value, Tensor):
                if not value.is_leaf:
                    memo[id(value)] = value.detach().clone()
            elif not name.startswith(("_modules", "_parameters", "_buffers")):
                try:
                    copy.copy(value)
                except (TypeError, RuntimeError):
                    memo[id(value)] = value
    return copy.deepcopy(module, memo)


def copy_function(function: types.FunctionType, memo: dict[int, Any]) -> Any:
    if is_library(function):
        return function
    if id(function) in memo:
        return memo[id(function)]
    scope, originals = dict(function.__globals__), function.__closure__ or ()
    cells = tuple(types.CellType() for _ in originals)
    twin = memo[id(function)] = types.FunctionType(function.__code__, scope, closure=cells)
    for name in mentioned_names(function) & scope.keys():
        scope[name] = private_copy(scope[name], memo)
    for cell, original in zip(cells, originals):
        if original != types.CellType():
            cell.cell_contents = private_copy(original.cell_contents, memo)
    twin.__defaults__ = tuple(private_copy(each, memo) for each in function.__defaults__ or ())
    twin.__kwdefaults__ = function.__kwdefaults__
    vars(twin).update(vars(function))
    return twin

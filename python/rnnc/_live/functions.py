"""Rebuilds functions, and what wraps them."""

import functools
import inspect
import keyword
import os
import re
import types
from typing import Any

import torch

from rnnc._live.extract import FUNCTION, OWNER, cut_out, mentioned_names
from rnnc._live.library import is_library
from rnnc._live.program import Program, Unavailable
from rnnc._recipe import Extract

GRADIENT_MODES = (torch.no_grad, torch.enable_grad, torch.inference_mode)


def rebuild(program: Program, value: Any) -> str | None:
    """None for a value of any other kind."""
    if isinstance(value, types.FunctionType) and not is_library(value):
        return rebuild_function(program, value)
    if isinstance(value, types.MethodType):
        if is_library(value.__func__):
            return rebuild_library_method(program, value)
        return f"types.MethodType({program.listed((value.__func__, value.__self__))})"
    if isinstance(value, (staticmethod, classmethod)):
        return f"{type(value).__name__}({program.express(value.__func__)})"
    if isinstance(value, property):
        return f"property({program.listed((value.fget, value.fset))})"
    if isinstance(value, functools.cached_property):
        return f"functools.cached_property({program.express(value.func)})"
    if isinstance(value, functools.partial):
        keywords = ", ".join(
            f"{key}={program.express(each)}" for key, each in value.keywords.items()
        )
        return f"functools.partial({program.listed((value.func, *value.args))}{keywords})"
    if isinstance(value, torch.jit.ScriptFunction) and hasattr(value, "_torchdynamo_inline"):
        return program.require(value._torchdynamo_inline)  # the function that was scripted
    if callable(value) and "__wrapped__" in getattr(value, "__dict__", {}):
        return rebuild_decorated(program, value)
    return None


def rebuild_library_method(program: Program, method: types.MethodType) -> str:
    """It comes from the class, since the object may hold a wrapper of it under the same name."""
    owner = program.require(method.__self__)
    if isinstance(method.__self__, type):
        return f"getattr({owner}, {method.__name__!r})"
    kind = program.require(next(filter(is_library, type(method.__self__).__mro__)))
    return f"types.MethodType(getattr({kind}, {method.__name__!r}), {owner})"


def rebuild_decorated(program: Program, wrapper: Any) -> str:
    """A function that some library's decorator has wrapped."""
    inner = program.require(wrapper.__wrapped__)
    if hasattr(wrapper, "cache_info"):
        return inner
    if isinstance(wrapper, types.FunctionType):
        if wrapper.__globals__["__name__"] == "contextlib":
            return f"{program.module('contextlib')}.contextmanager({inner})"
        factory = inspect.getclosurevars(wrapper).nonlocals.get("ctx_factory")
        context: Any = getattr(factory, "__self__", None)
        if type(context) in GRADIENT_MODES:
            return f"{program.require(type(context))}({getattr(context, 'mode', '')})({inner})"
    raise Unavailable(f"the decorator of {wrapper.__name__} is not supported")


def rebuild_function(program: Program, function: types.FunctionType) -> str:
    """Its module has the name of its own file, since that is what a compiled model reports."""
    text, defaults, outer, reflects = cut_out(function)
    program.reflects |= reflects
    program.mentioned |= mentioned_names(function)
    original = function.__code__.co_filename
    stem = re.sub(r"\W|^(?=\d)", "_", os.path.basename(original).removesuffix(".py"))
    stem += "_" if keyword.iskeyword(stem) or stem == "__init__" else ""
    package = f"rnnc_part{len(program.extracts)}"
    module = program.module(f"{package}.{stem}")
    for name, value in outer.items():
        if home := program.library.find(value):
            # So that a name that the compiler lacks is reported as it would be in a file.
            text += f"from {home[0]} import {home[1]} as {name}\n"
            continue
        if isinstance(value, type) and name != OWNER:
            program.mentioned.add("__init__")
        program.later(f"functools.partial(setattr, {module})", name, value)
    program.extracts[f"{package}/{stem}.py"] = Extract(text, original)
    for name, value in defaults.items():
        program.lines.append(f"{module}.{name} = {program.express(value)}")
    return program.define(function, f"{module}.{FUNCTION}")

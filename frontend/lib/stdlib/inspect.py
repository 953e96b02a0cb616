"""Signatures, without their annotations, and the kinds of objects."""

import functools
import types
from collections import namedtuple
from typing import Any

import _inspect

FullArgSpec = namedtuple("FullArgSpec", "args varargs varkw defaults kwonlyargs kwonlydefaults")
ArgInfo = namedtuple("ArgInfo", "args varargs keywords locals")


class _Empty: ...


class Parameter:
    POSITIONAL_ONLY, POSITIONAL_OR_KEYWORD, VAR_POSITIONAL, KEYWORD_ONLY, VAR_KEYWORD = range(5)
    empty = _Empty

    def __init__(self, name: str, kind: int, default: Any = _Empty) -> None:
        self.name = name
        self.kind = kind
        self.default = default


class Signature:
    empty = _Empty

    def __init__(self, parameters: list[Parameter]) -> None:
        self.parameters = {parameter.name: parameter for parameter in parameters}


def isclass(value: object) -> bool:
    return isinstance(value, type)


def isfunction(value: object) -> bool:
    return _inspect.is_function(value)


def ismethod(value: object) -> bool:
    return isinstance(value, types.MethodType)


def ismodule(value: object) -> bool:
    return isinstance(value, types.ModuleType)


def getmro(cls: type) -> tuple[type, ...]:
    return cls.__mro__


def getmembers(holder: object, predicate: Any = None) -> list[tuple[str, Any]]:
    members = [(name, getattr(holder, name)) for name in dir(holder) if hasattr(holder, name)]
    return [pair for pair in members if predicate is None or predicate(pair[1])]


def cleandoc(doc: str) -> str:
    first, *rest = doc.split("\n")
    margin = min([len(line) - len(line.lstrip()) for line in rest if line.strip()], default=0)
    return "\n".join([first.lstrip(), *[line[margin:] for line in rest]]).strip("\n")


def getdoc(holder: object) -> str | None:
    return cleandoc(holder.__doc__) if isinstance(holder.__doc__, str) else None


def unwrap(function: Any) -> Any:
    return unwrap(function.__wrapped__) if hasattr(function, "__wrapped__") else function


def _function_behind(callee: Any) -> tuple[Any, bool]:
    """What a call runs, and whether the call supplies its first argument."""
    if ismethod(callee):
        return callee.__func__, True
    if isfunction(callee) or isinstance(callee, types.BuiltinFunctionType):
        return callee, False
    if not isclass(callee):
        return type(callee).__call__, True
    if hasattr(callee, "__parameter_rows__"):
        return callee, False
    is_made_by_new = callee.__init__ is object.__init__ and callee.__new__ is not object.__new__
    return callee.__new__ if is_made_by_new else callee.__init__, True


def _parameters(function: Any) -> list[Parameter]:
    if function is object.__init__:
        return []
    # What the library generates takes any arguments, and tells its real parameters in this way.
    describe = getattr(function, "__parameter_rows__", lambda: _inspect.parameters(function))
    return [Parameter(*row) for row in describe()]


def _after_partial(callee: functools.partial) -> Signature:
    kept, given, is_named = [], len(callee.args), False
    for each in signature(callee.func).parameters.values():
        is_named = is_named or each.name in callee.keywords
        if given > 0 and each.kind < Parameter.VAR_POSITIONAL:
            given -= 1
        elif not (is_named and each.kind == Parameter.VAR_POSITIONAL):
            kind = max(each.kind, Parameter.KEYWORD_ONLY) if is_named else each.kind
            kept.append(Parameter(each.name, kind, callee.keywords.get(each.name, each.default)))
    return Signature(kept)


def signature(callee: Any) -> Signature:
    if isinstance(callee, functools.partial):
        return _after_partial(callee)
    function, is_bound = _function_behind(callee)
    parameters = _parameters(unwrap(function))
    has_self = is_bound and len(parameters) > 0 and parameters[0].kind < Parameter.VAR_POSITIONAL
    return Signature(parameters[has_self:])


def getfullargspec(callee: Any) -> FullArgSpec:
    parameters = _parameters(_function_behind(callee)[0])
    only, plain, star, named, stars = [[p for p in parameters if p.kind == k] for k in range(5)]
    return FullArgSpec(
        [p.name for p in only + plain],
        star[0].name if star else None,
        stars[0].name if stars else None,
        tuple([p.default for p in only + plain if p.default is not _Empty]) or None,
        [p.name for p in named],
        {p.name: p.default for p in named if p.default is not _Empty} or None,
    )


class _Frame:
    """A running call, from which a model may save the arguments of its `__init__`."""

    def __init__(self, call: int) -> None:
        self._call = call

    @property
    def f_back(self) -> "_Frame":
        return _Frame(_inspect.caller_of(self._call))

    @property
    def f_locals(self) -> dict[str, Any]:
        return _inspect.locals_of(self._call)


def currentframe() -> _Frame:
    return _Frame(_inspect.caller_of())


def getargvalues(frame: _Frame) -> ArgInfo:
    rows = _inspect.parameters_of_call(frame._call)
    only, plain, star, named, stars = [[row[0] for row in rows if row[1] == k] for k in range(5)]
    return ArgInfo(
        only + plain + named, star[0] if star else None, stars[0] if stars else None, frame.f_locals
    )


def getfile(definition: Any) -> str:
    """With getsourcelines, only a label: registries record where a model came from."""
    return f"<{definition.__module__}>"


def getsourcelines(definition: Any) -> tuple[list[str], int]:
    return [], 0

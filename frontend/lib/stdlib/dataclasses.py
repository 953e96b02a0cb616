"""Classes that are described by their fields."""

import copy
import operator
from collections.abc import Callable
from typing import Any, ClassVar

MISSING: Any = object()


class FrozenInstanceError(AttributeError): ...


class KW_ONLY: ...


class InitVar:
    def __class_getitem__(cls, hint: object) -> type:
        return cls


class Field:
    name = ""
    type: Any = None
    is_init_only = False

    def __init__(
        self,
        *,
        default: Any = MISSING,
        default_factory: Any = MISSING,
        init: bool = True,
        repr: bool = True,
        hash: bool | None = None,
        compare: bool = True,
        metadata: dict | None = None,
        kw_only: Any = MISSING,
    ) -> None:
        self.default = default
        self.default_factory = default_factory
        self.init = init
        self.repr = repr
        self.compare = compare
        self.metadata = metadata or {}
        self.kw_only = kw_only


field = Field


def _special_form(annotation: Any) -> str:
    """The name that it starts with, if that may be ClassVar, InitVar or KW_ONLY."""
    if isinstance(annotation, str):
        return annotation.partition("[")[0].rpartition(".")[2]
    if annotation is InitVar or annotation is KW_ONLY:
        return annotation.__name__
    return vars(annotation)["_name"] if isinstance(annotation, type(ClassVar)) else ""


def _collect_fields(cls: type, kw_only: bool) -> dict[str, Field]:
    found: dict[str, Field] = {}
    for base in reversed(cls.__mro__[1:]):
        found.update(vars(base).get("__dataclass_fields__", {}))
    for name, annotation in vars(cls).get("__annotations__", {}).items():
        hint = _special_form(annotation)
        kw_only = kw_only or hint == "KW_ONLY"
        if hint in ("ClassVar", "KW_ONLY"):
            continue
        default = getattr(cls, name, MISSING)
        found[name] = entry = default if isinstance(default, Field) else Field(default=default)
        entry.name, entry.type, entry.is_init_only = name, annotation, hint == "InitVar"
        entry.kw_only = kw_only if entry.kw_only is MISSING else entry.kw_only
        if entry.default is not MISSING:
            setattr(cls, name, entry.default)
        elif name in vars(cls):
            delattr(cls, name)
    return found


def _bind(cls: Any, values: tuple, named: dict[str, Any]) -> dict[str, Any]:
    """The arguments of the constructor by name."""
    names = cls.__positional_fields__
    if len(values) > len(names):
        raise TypeError(
            f"{cls.__name__} takes {len(names)} positional arguments, not {len(values)}"
        )
    for name in named:
        if name not in cls.__dataclass_fields__ or not cls.__dataclass_fields__[name].init:
            raise TypeError(f"{cls.__name__} got an unexpected keyword argument '{name}'")
        if name in names[: len(values)]:
            raise TypeError(f"{cls.__name__} got multiple values for argument '{name}'")
    return dict(zip(names, values), **named)


def _parameter_row(entry: Field) -> tuple:
    """For inspect.signature."""
    defaults = [each for each in (entry.default, entry.default_factory) if each is not MISSING]
    return entry.name, 3 if entry.kw_only else 1, *defaults


def _initializer(cls: Any) -> Callable:
    def __init__(self: Any, /, *values: Any, **named: Any) -> None:
        given = _bind(cls, values, named)
        passed_on = []
        for name, entry in cls.__dataclass_fields__.items():
            value = given.get(name, entry.default)
            if value is MISSING and entry.default_factory is not MISSING:
                value = entry.default_factory()
            if value is MISSING:
                if entry.init:
                    raise TypeError(f"{cls.__name__} is missing the argument '{name}'")
            elif entry.is_init_only:
                passed_on.append(value)
            elif cls.__setattr__ is _refuse_change:
                object.__setattr__(self, name, value)
            else:
                setattr(self, name, value)
        if hasattr(cls, "__post_init__"):
            self.__post_init__(*passed_on)

    entries = [entry for entry in cls.__dataclass_fields__.values() if entry.init]
    rows = [_parameter_row(entry) for entry in sorted(entries, key=lambda entry: entry.kw_only)]
    vars(__init__)["__parameter_rows__"] = lambda: [("self", 1), *rows]
    return __init__


def _refuse_change(self: object, name: str, value: object = None) -> None:
    raise FrozenInstanceError(f"cannot assign to field '{name}'")


def _represent(self: object) -> str:
    shown = [f"{entry.name}={getattr(self, entry.name)!r}" for entry in fields(self) if entry.repr]
    return f"{type(self).__name__}({', '.join(shown)})"


def _key(self: object) -> tuple:
    return tuple([getattr(self, entry.name) for entry in fields(self) if entry.compare])


def _comparison(name: str) -> Callable:
    compare = getattr(operator, name)
    return lambda a, b: compare(_key(a), _key(b)) if type(a) is type(b) else NotImplemented


def dataclass(
    cls: Any = None,
    /,
    *,
    init: bool = True,
    repr: bool = True,
    eq: bool = True,
    order: bool = False,
    unsafe_hash: bool = False,
    frozen: bool = False,
    match_args: bool = True,
    kw_only: bool = False,
    slots: bool = False,
) -> Any:
    def decorate(cls: Any) -> type:
        cls.__dataclass_fields__ = found = _collect_fields(cls, kw_only)
        cls.__positional_fields__ = tuple(
            [f.name for f in found.values() if f.init and not f.kw_only]
        )
        methods = [
            (match_args, "__match_args__", cls.__positional_fields__),
            (init, "__init__", _initializer(cls)),
            (repr, "__repr__", _represent),
            (eq, "__eq__", _comparison("eq")),
            (unsafe_hash or (eq and frozen), "__hash__", lambda self: hash(_key(self))),
            (frozen, "__setattr__", _refuse_change),
            (frozen, "__delattr__", _refuse_change),
            *[(order, f"__{name}__", _comparison(name)) for name in ("lt", "le", "gt", "ge")],
        ]
        for is_wanted, name, method in methods:
            if is_wanted and vars(cls).get(name) is None:
                setattr(cls, name, method)
        return cls

    return decorate if cls is None else decorate(cls)


def is_dataclass(value: object) -> bool:
    return hasattr(value if isinstance(value, type) else type(value), "__dataclass_fields__")


def fields(value: Any) -> tuple[Field, ...]:
    if not is_dataclass(value):
        raise TypeError("must be called with a dataclass type or instance")
    return tuple([f for f in value.__dataclass_fields__.values() if not f.is_init_only])


def _export(value: Any, build: Callable[[list], Any]) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return build([(f.name, _export(getattr(value, f.name), build)) for f in fields(value)])
    if isinstance(value, (list, tuple)):
        return getattr(value, "_make", type(value))([_export(item, build) for item in value])
    if isinstance(value, dict):
        return {key: _export(item, build) for key, item in value.items()}
    return copy.deepcopy(value)


def asdict(value: object, *, dict_factory: Callable = dict) -> Any:
    return _export(value, dict_factory)


def astuple(value: object, *, tuple_factory: Callable = tuple) -> Any:
    return _export(value, lambda pairs: tuple_factory([item for _, item in pairs]))


def replace(value: object, /, **changes: Any) -> Any:
    kept = {entry.name: getattr(value, entry.name) for entry in fields(value) if entry.init}
    return type(value)(**{**kept, **changes})

"""Type hints. Only those of a class's attributes are ever evaluated."""

import collections
import typing
from abc import ABCMeta
from collections import abc
from collections.abc import (  # noqa: F401
    Callable,
    Collection,
    Container,
    Generator,
    Hashable,
    ItemsView,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    MutableMapping,
    MutableSequence,
    MutableSet,
    Reversible,
    Sequence,
    Sized,
    ValuesView,
)


class _Alias:
    """`List`, `Optional[int]` and their like. `__origin__` is a class, or the bare special form."""

    def __init__(self, name: str, origin: object = None, args: tuple = ()) -> None:
        self._name = name
        self.__origin__: typing.Any = self if origin is None else origin
        self.__args__ = args

    def __getitem__(self, args: object) -> "_Alias":
        args = args if isinstance(args, tuple) else (args,)
        if self._name == "Optional":
            return Union[(*args, type(None))]
        return _Alias(self._name, self.__origin__, args)

    def __or__(self, other: object) -> "_Alias":
        return _Alias("Union", Union, (self, other))

    def __ror__(self, other: object) -> "_Alias":
        return _Alias("Union", Union, (other, self))

    def __mro_entries__(self, bases: tuple) -> tuple:
        # `Generic[T]` may stand before a base that is generic already.
        classes = [base for base in bases if isinstance(base, type)]
        is_implied = any([issubclass(base, self.__origin__) for base in classes])
        return () if is_implied else (self.__origin__,)

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self.__args__ if self.__origin__ is Union else self.__origin__)

    def __call__(self, /, *args: object, **keywords: object) -> object:
        return self.__origin__(*args, **keywords)

    def __eq__(self, other: object) -> bool:
        same = isinstance(other, _Alias) and self._name == other._name
        return same and self.__args__ == typing.cast(_Alias, other).__args__

    def __hash__(self) -> int:
        return hash(self._name)

    def __repr__(self) -> str:
        return f"typing.{self._name}{list(self.__args__) or ''}"


TYPE_CHECKING = False

Annotated = _Alias("Annotated")
Any = _Alias("Any")
AnyStr = _Alias("AnyStr")
BinaryIO = _Alias("BinaryIO")
ClassVar = _Alias("ClassVar")
Concatenate = _Alias("Concatenate")
Final = _Alias("Final")
IO = _Alias("IO")
Literal = _Alias("Literal")
LiteralString = _Alias("LiteralString")
Never = _Alias("Never")
NoReturn = _Alias("NoReturn")
NotRequired = _Alias("NotRequired")
Optional = _Alias("Optional")
Required = _Alias("Required")
Self = _Alias("Self")
TextIO = _Alias("TextIO")
TypeAlias = _Alias("TypeAlias")
TypeGuard = _Alias("TypeGuard")
Union = _Alias("Union")
Unpack = _Alias("Unpack")

Dict = _Alias("Dict", dict)
FrozenSet = _Alias("FrozenSet", frozenset)
List = _Alias("List", list)
Set = _Alias("Set", set)
Tuple = _Alias("Tuple", tuple)
Type = _Alias("Type", type)
AbstractSet = _Alias("AbstractSet", abc.Set)
Counter = _Alias("Counter", collections.Counter)
DefaultDict = _Alias("DefaultDict", collections.defaultdict)
Deque = _Alias("Deque", collections.deque)
OrderedDict = _Alias("OrderedDict", collections.OrderedDict)
Text = str


class TypeVar(_Alias):
    def __init__(self, name: str, *constraints: object, **options: object) -> None:
        super().__init__(name)


ParamSpec = TypeVarTuple = TypeVar


class Generic:
    def __class_getitem__(cls, parameters: object) -> object:
        return _Alias("Generic", cls) if cls is Generic else cls


class _ProtocolMeta(ABCMeta):
    def __instancecheck__(cls, instance: object) -> bool:
        if Protocol not in cls.__bases__:
            return super().__instancecheck__(instance)
        names = [*vars(cls), *cls.__annotations__]
        return all([hasattr(instance, name) for name in names if name not in _NOT_MEMBERS])


_NOT_MEMBERS = ("__module__", "__doc__", "__annotations__")


class Protocol(Generic, metaclass=_ProtocolMeta): ...


class _NamedTupleMeta(type):
    def __new__(mcs, name: str, bases: tuple, namespace: dict) -> type:
        if not bases:
            return super().__new__(mcs, name, bases, namespace)
        fields = list(namespace.get("__annotations__", ()))
        defaults = [namespace[field] for field in fields if field in namespace]
        methods = {key: value for key, value in namespace.items() if key not in fields}
        return type(name, (collections.namedtuple(name, fields, defaults=defaults),), methods)

    def __call__(cls, name: str, fields: Iterable = (), /, **named: object) -> type:
        return collections.namedtuple(name, list(dict(fields, **named)))


class NamedTuple(metaclass=_NamedTupleMeta): ...


class _TypedDictMeta(type):
    def __call__(cls, /, *args: object, **items: object) -> object:
        return cls if cls is TypedDict else dict(*args, **items)


class TypedDict(metaclass=_TypedDictMeta):
    def __init_subclass__(cls, total: bool = True) -> None: ...


def cast(hint: object, value: object) -> object:
    return value


def _unchanged(value: object) -> object:
    return value


final = no_type_check = overload = override = runtime_checkable = _unchanged


def NewType(name: str, base: object) -> Callable:
    return _unchanged


def get_origin(hint: object) -> object:
    return getattr(hint, "__origin__", None)


def get_args(hint: object) -> tuple:
    return getattr(hint, "__args__", ())

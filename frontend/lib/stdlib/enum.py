"""Enumerations."""

from collections.abc import Iterator
from typing import Any


class auto: ...


def _is_member(name: str, value: object) -> bool:
    is_reserved = name.startswith("_") and name.endswith("_")
    return not is_reserved and not hasattr(type(value), "__get__")


def _new_member(cls: Any, name: str | None, value: Any) -> Any:
    arguments = value if isinstance(value, tuple) else (value,)
    member = cls.__new__(cls) if cls.__new__ is object.__new__ else cls.__new__(cls, *arguments)
    member._name_ = name
    vars(member).setdefault("_value_", value)
    if cls.__init__ is not object.__init__:
        member.__init__(*arguments)
    vars(member).update(name=name, value=member._value_)
    return member


class EnumMeta(type):
    __members__: dict[str, Any]

    def __new__(mcs, name: str, bases: tuple, namespace: dict) -> Any:
        values = {key: value for key, value in namespace.items() if _is_member(key, value)}
        rest = {key: value for key, value in namespace.items() if key not in values}
        cls: Any = super().__new__(mcs, name, bases, rest)
        cls.__members__ = {}
        for key, value in values.items():
            known = list(cls.__members__.values())
            if isinstance(value, auto):
                value = cls._generate_next_value_(
                    key, 1, len(known), [each.value for each in known]
                )
            same = [member for member in known if member.value == value]
            cls.__members__[key] = same[0] if same else _new_member(cls, key, value)
            setattr(cls, key, cls.__members__[key])
        return cls

    def __call__(cls: Any, value: Any, names: Any = None) -> Any:
        if names is not None:
            names = names.replace(",", " ").split() if isinstance(names, str) else names
            if not isinstance(names, dict):
                names = dict([(name, auto()) if isinstance(name, str) else name for name in names])
            return EnumMeta(value, (cls,), names)
        for member in cls.__members__.values():
            if member is value or member.value == value:
                return member
        member = cls._missing_(value)
        if member is None:
            raise ValueError(f"{value!r} is not a valid {cls.__name__}")
        return member

    def __iter__(cls) -> Iterator:
        members = [member for name, member in cls.__members__.items() if member.name == name]
        if hasattr(cls, "_combinations_"):
            members = [member for member in members if member.value.bit_count() == 1]
        return iter(members)

    def __reversed__(cls) -> Iterator:
        return reversed(list(iter(cls)))

    def __len__(cls) -> int:
        return len(list(iter(cls)))

    def __bool__(cls) -> bool:
        return True

    def __getitem__(cls, name: str) -> Any:
        return cls.__members__[name]

    def __contains__(cls, value: object) -> bool:
        return any([member is value or member.value == value for member in cls])


EnumType = EnumMeta


class Enum(metaclass=EnumMeta):
    name: str
    value: Any

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list) -> Any:
        return max(last_values) + 1 if last_values else start

    @classmethod
    def _missing_(cls, value: object) -> Any:
        return None

    def __init_subclass__(cls) -> None:
        # In `class Mode(str, Enum)`, str comes first, but a member still prints as a member.
        for name in ("__repr__", "__str__"):
            owners = [base for base in cls.__mro__ if base not in (int, float, str)]
            setattr(cls, name, [vars(base)[name] for base in owners if name in vars(base)][0])

    def __repr__(self) -> str:
        return f"<{type(self).__name__}.{self.name}: {self.value!r}>"

    def __str__(self) -> str:
        return f"{type(self).__name__}.{self.name}"

    def __deepcopy__(self, memo: dict | None = None) -> "Enum":
        return self

    __copy__ = __deepcopy__


class ReprEnum(Enum):
    def __str__(self) -> str:
        return str(self.value)


class IntEnum(int, ReprEnum): ...


class StrEnum(str, ReprEnum):
    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list) -> str:
        return name.lower()


class Flag(Enum):
    _combinations_: dict[int, Any]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._combinations_ = {}

    @staticmethod
    def _generate_next_value_(name: str, start: int, count: int, last_values: list) -> int:
        return 1 << max(last_values).bit_length() if last_values else start

    @classmethod
    def _missing_(cls: Any, value: Any) -> Any:
        if value not in cls._combinations_:
            parts = [member for member in cls if member.value & value]
            if sum([member.value for member in parts]) != value:
                return None
            name = "|".join([member.name for member in parts]) or None
            cls._combinations_[value] = _new_member(cls, name, value)
        return cls._combinations_[value]

    def __or__(self: Any, other: Any) -> Any:
        return type(self)(self.value | _bits(self, other))

    def __and__(self: Any, other: Any) -> Any:
        return type(self)(self.value & _bits(self, other))

    def __xor__(self: Any, other: Any) -> Any:
        return type(self)(self.value ^ _bits(self, other))

    def __invert__(self: Any) -> Any:
        return type(self)(sum([each.value for each in type(self) if each not in self]))

    def __contains__(self, other: Any) -> bool:
        return other.value & self.value == other.value

    def __iter__(self: Any) -> Iterator:
        return iter([member for member in type(self) if member in self])

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __bool__(self) -> bool:
        return self.value != 0

    def __repr__(self) -> str:
        return super().__repr__() if self.name else f"<{type(self).__name__}: {self.value}>"

    def __str__(self) -> str:
        return super().__str__() if self.name else f"{type(self).__name__}(0)"


class IntFlag(int, ReprEnum, Flag):
    """It keeps the bits that have no name."""

    @classmethod
    def _missing_(cls: Any, value: Any) -> Any:
        if not isinstance(value, int):
            return None
        if value < 0:
            widest = max([~value, *[member.value for member in cls.__members__.values()]])
            return cls(value + (1 << widest.bit_length()))
        if value not in cls._combinations_:
            parts = [member for member in cls if member.value & value]
            names = [member.name for member in parts]
            unnamed = value - sum([member.value for member in parts])
            name = "|".join(names + [str(unnamed)] * (unnamed > 0)) if names else None
            cls._combinations_[value] = _new_member(cls, name, value)
        return cls._combinations_[value]

    __repr__ = Flag.__repr__
    __or__ = __ror__ = Flag.__or__
    __and__ = __rand__ = Flag.__and__
    __xor__ = __rxor__ = Flag.__xor__

    def __invert__(self: Any) -> Any:
        return type(self)(~self.value)


def _bits(flag: Flag, other: object) -> int:
    if isinstance(flag, int) and isinstance(other, int):
        return int(other)
    if not isinstance(other, type(flag)):
        raise TypeError(f"{other!r} is not a {type(flag).__name__}")
    return other.value


def unique(cls: Any) -> Any:
    if any([member.name != name for name, member in cls.__members__.items()]):
        raise ValueError(f"duplicate values found in {cls.__name__}")
    return cls

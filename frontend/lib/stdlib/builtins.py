"""The builtins that are not native: exceptions, descriptors, and functions that call back."""

# mypy takes the exceptions here for strangers to its own BaseException.
# mypy: disable-error-code="misc"

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import _inspect
import _prim

_ABSENT: Any = object()


class BaseException:
    args: tuple = ()
    __cause__ = __context__ = __traceback__ = None

    def __new__(cls, /, *args: Any, **keywords: Any) -> "BaseException":
        self = object.__new__(cls)
        self.args = args
        return self

    def __init__(self, *args: Any) -> None:
        self.args = args

    def __str__(self) -> str:
        return str(self.args[0] if len(self.args) == 1 else self.args or "")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join([repr(arg) for arg in self.args])})"

    def with_traceback(self, traceback: object) -> "BaseException":
        return self


# fmt: off
class Exception(BaseException): ...
class GeneratorExit(BaseException): ...
class KeyboardInterrupt(BaseException): ...
class SystemExit(BaseException): ...
class ArithmeticError(Exception): ...
class FloatingPointError(ArithmeticError): ...
class OverflowError(ArithmeticError): ...
class ZeroDivisionError(ArithmeticError): ...
class AssertionError(Exception): ...
class AttributeError(Exception): ...
class EOFError(Exception): ...
class ImportError(Exception): ...
class ModuleNotFoundError(ImportError): ...
class LookupError(Exception): ...
class IndexError(LookupError): ...
class MemoryError(Exception): ...
class NameError(Exception): ...
class UnboundLocalError(NameError): ...
class OSError(Exception): ...
class FileExistsError(OSError): ...
class FileNotFoundError(OSError): ...
class PermissionError(OSError): ...
class TimeoutError(OSError): ...
class RuntimeError(Exception): ...
class NotImplementedError(RuntimeError): ...
class RecursionError(RuntimeError): ...
class StopIteration(Exception): ...
class SyntaxError(Exception): ...
class SystemError(Exception): ...
class TypeError(Exception): ...
class ValueError(Exception): ...
class UnicodeError(ValueError): ...
class UnicodeDecodeError(UnicodeError): ...
class UnicodeEncodeError(UnicodeError): ...
class Warning(Exception): ...
class DeprecationWarning(Warning): ...
class FutureWarning(Warning): ...
class ImportWarning(Warning): ...
class PendingDeprecationWarning(Warning): ...
class RuntimeWarning(Warning): ...
class UserWarning(Warning): ...
# fmt: on


class KeyError(LookupError):
    def __str__(self) -> str:
        return repr(self.args[0]) if len(self.args) == 1 else super().__str__()


IOError = EnvironmentError = OSError


class property:
    def __init__(
        self, fget: Any = None, fset: Any = None, fdel: Any = None, doc: Any = None
    ) -> None:
        self.fget = fget
        self.fset = fset
        self.fdel = fdel

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is None:
            return self
        if self.fget is None:
            raise AttributeError(f"property of '{type(instance).__name__}' object has no getter")
        return self.fget(instance)

    def __set__(self, instance: object, value: object) -> None:
        if self.fset is None:
            raise AttributeError(f"property of '{type(instance).__name__}' object has no setter")
        self.fset(instance, value)

    def __delete__(self, instance: object) -> None:
        if self.fdel is None:
            raise AttributeError(f"property of '{type(instance).__name__}' object has no deleter")
        self.fdel(instance)

    def getter(self, fget: Callable) -> "property":
        return type(self)(fget, self.fset, self.fdel)

    def setter(self, fset: Callable) -> "property":
        return type(self)(self.fget, fset, self.fdel)

    def deleter(self, fdel: Callable) -> "property":
        return type(self)(self.fget, self.fset, fdel)


class staticmethod:
    def __init__(self, function: Callable) -> None:
        self.__func__ = function

    def __get__(self, instance: object, owner: type | None = None) -> Callable:
        return self.__func__

    def __call__(self, /, *args: Any, **keywords: Any) -> Any:
        return self.__func__(*args, **keywords)


class classmethod:
    def __init__(self, function: Callable) -> None:
        self.__func__ = function

    def __get__(self, instance: object, owner: type | None = None) -> Callable:
        cls = type(instance) if owner is None else owner
        method: Any = type(self.__get__)
        return method(self.__func__, cls)


class _DictView:
    def __init__(self, mapping: dict) -> None:
        self.mapping = mapping

    def __len__(self) -> int:
        return dict.__len__(self.mapping)

    def __reversed__(self: Any) -> Iterator:
        return reversed(list(self))

    def __repr__(self: Any) -> str:
        return f"{type(self).__name__}({list(self)})"


class _SetView(_DictView):
    def __iter__(self) -> Iterator:
        raise NotImplementedError

    def __and__(self, other: Iterable) -> set:
        return set(self).intersection(other)

    def __or__(self, other: Iterable) -> set:
        return set(self).union(other)

    def __sub__(self, other: Iterable) -> set:
        return set(self).difference(other)

    def __rsub__(self, other: Iterable) -> set:
        return set(other).difference(self)

    def __xor__(self, other: Iterable) -> set:
        return set(self).symmetric_difference(other)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (set, frozenset, _SetView)) or len(self) != len(other):
            return False
        return all([item in other for item in self])

    def __le__(self, other: Iterable) -> bool:
        return set(self).issubset(other)

    def __ge__(self, other: Iterable) -> bool:
        return set(self).issuperset(other)

    __rand__ = __and__
    __ror__ = __or__

    def isdisjoint(self, other: Iterable) -> bool:
        return set(self).isdisjoint(other)


class dict_keys(_SetView):
    def __iter__(self) -> Iterator:
        return dict.__iter__(self.mapping)

    def __contains__(self, key: object) -> bool:
        return dict.__contains__(self.mapping, key)


class dict_items(_SetView):
    def __iter__(self) -> Iterator:
        return zip(dict.__iter__(self.mapping), _inspect.dict_values(self.mapping))


class dict_values(_DictView):
    def __iter__(self) -> Iterator:
        return _inspect.dict_values(self.mapping)


def _complex_operator(apply: Callable) -> tuple[Callable, Callable]:
    """The direct and the reflected method, which leave tensors to their own operators."""

    def direct(a: Any, b: Any) -> Any:
        if not isinstance(a, (int, float, complex)) or not isinstance(b, (int, float, complex)):
            return NotImplemented
        return apply(complex(a), complex(b))

    return direct, lambda b, a: direct(a, b)


def _complex_product(a: "complex", b: "complex") -> "complex":
    return complex(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def _complex_quotient(a: "complex", b: "complex") -> "complex":
    product, norm = _complex_product(a, b.conjugate()), b.real * b.real + b.imag * b.imag
    return complex(product.real / norm, product.imag / norm)


class complex:
    real: float
    imag: float

    def __init__(self, real: Any = 0, imag: Any = 0) -> None:
        if isinstance(real, complex):
            real, imag = real.real, real.imag + imag
        self.real = float(real)
        self.imag = float(imag)

    __add__, __radd__ = _complex_operator(lambda a, b: complex(a.real + b.real, a.imag + b.imag))
    __sub__, __rsub__ = _complex_operator(lambda a, b: complex(a.real - b.real, a.imag - b.imag))
    __mul__, __rmul__ = _complex_operator(_complex_product)
    __truediv__, __rtruediv__ = _complex_operator(_complex_quotient)
    __eq__ = _complex_operator(lambda a, b: a.real == b.real and a.imag == b.imag)[0]

    def __neg__(self) -> "complex":
        return complex(-self.real, -self.imag)

    def __abs__(self) -> float:
        return (self.real * self.real + self.imag * self.imag) ** 0.5

    def __bool__(self) -> bool:
        return self.real != 0 or self.imag != 0

    def __repr__(self) -> str:
        real, imag = str(self.real).removesuffix(".0"), f"{self.imag:+}".removesuffix(".0")
        return f"{imag.removeprefix('+')}j" if real == "0" else f"({real}{imag}j)"

    def conjugate(self) -> "complex":
        return complex(self.real, -self.imag)


def _on_float(op: str, *numbers: float) -> float:
    """A pointwise op on numbers of which some are known only at run time."""
    return _prim.item(_prim.pointwise(op, *[_prim.full((), x, "f64") for x in numbers]))


def abs(x: Any, /) -> Any:
    if isinstance(x, int):
        return _prim.maximum(+x, -x)
    if isinstance(x, float):
        return (x + 0.0 if x >= 0 else -x) if _prim.is_known(x) else _on_float("abs", x)
    if not hasattr(type(x), "__abs__"):
        raise TypeError(f"bad operand type for abs(): '{type(x).__name__}'")
    return x.__abs__()


def round(number: Any, ndigits: int | None = None) -> Any:
    if isinstance(number, float) and not _prim.is_known(number):
        if ndigits is None:
            return int(_on_float("round", number))
        return _on_float("round", number * 10.0**ndigits) / 10.0**ndigits
    if not hasattr(type(number), "__round__"):
        raise TypeError(f"type {type(number).__name__} doesn't define __round__ method")
    return number.__round__() if ndigits is None else number.__round__(ndigits)


def divmod(a: Any, b: Any, /) -> tuple:
    return a.__divmod__(b) if hasattr(type(a), "__divmod__") else (a // b, a % b)


def pow(base: Any, exp: Any, mod: int | None = None) -> Any:
    if mod is None:
        return base**exp
    if exp < 0:
        _prim.unsupported("pow() with a modulus needs an exponent that is not negative")
    power = 1 % mod
    for bit in bin(exp)[2:]:
        power = power * power % mod * (base % mod if bit == "1" else 1) % mod
    return power


def bin(number: int, /) -> str:
    return format(number.__index__(), "#b")


def oct(number: int, /) -> str:
    return format(number.__index__(), "#o")


def hex(number: int, /) -> str:
    return format(number.__index__(), "#x")


def _sum_of_floats(total: Any, items: Iterable) -> float:
    """Compensated, as in CPython, so that ten times 0.1 is 1."""
    lost = 0.0
    for x in items:
        rounded = total + x
        if type(x) is float and type(total) is float:
            lost += (total - rounded) + x if abs(total) >= abs(x) else (x - rounded) + total
        total = rounded
    return total + lost if lost - lost == 0 else total


def sum(iterable: Iterable, /, start: Any = 0) -> Any:
    items = list(iterable) if _prim.in_setup() else iterable
    if _inspect.are_known_reals(items):
        return _sum_of_floats(start, items)
    for item in items:
        start = start + item
    return start


def any(iterable: Iterable, /) -> bool:
    for item in iterable:
        if item:
            return True
    return False


def all(iterable: Iterable, /) -> bool:
    for item in iterable:
        if not item:
            return False
    return True


def _further(name: str, best: Any, item: Any) -> Any:
    """One step of min or max, without an `if` at run time where the operands are numbers."""
    if not (_prim.is_known(best) and _prim.is_known(item)):
        if type(best) is int and type(item) is int:
            return _prim.maximum(best, item) if name == "max" else _prim.minimum(best, item)
        if isinstance(best, (int, float)) and isinstance(item, (int, float)):
            if isinstance(best, float) or isinstance(item, float):
                a, b = [_prim.full((), x, "f64") for x in (best, item)]
                is_further = _prim.pointwise("lt", *((a, b) if name == "max" else (b, a)))
                return _prim.item(_prim.pointwise("select", is_further, b, a))
    return item if (item > best if name == "max" else item < best) else best


def _extreme(name: str, args: tuple, key: Callable | None, default: Any) -> Any:
    if len(args) == 2 and key is None:
        return _further(name, args[0], args[1])
    items = list(args[0]) if len(args) == 1 else args
    if len(items) == 0:
        if default is _ABSENT:
            raise ValueError(f"{name}() iterable argument is empty")
        return default
    best = items[0]
    if key is None:
        for item in items[1:]:
            best = _further(name, best, item)
        return best
    best_key = key(best)
    for item in items[1:]:
        item_key = key(item)
        if item_key > best_key if name == "max" else item_key < best_key:
            best, best_key = item, item_key
    return best


def max(*args: Any, key: Callable | None = None, default: Any = _ABSENT) -> Any:
    return _extreme("max", args, key, default)


def min(*args: Any, key: Callable | None = None, default: Any = _ABSENT) -> Any:
    return _extreme("min", args, key, default)


def sorted(iterable: Iterable, /, *, key: Callable | None = None, reverse: bool = False) -> list:
    items = list(iterable)
    items.sort(key=key, reverse=reverse)
    return items


def map(function: Callable, /, *iterables: Iterable) -> Iterator:
    if len(iterables) == 1:
        return (function(item) for item in iterables[0])
    return (function(*items) for items in zip(*iterables))


def filter(function: Callable | None, iterable: Iterable, /) -> Iterator:
    return (item for item in iterable if (item if function is None else function(item)))


def print(
    *values: object, sep: Any = " ", end: Any = "\n", file: Any = None, flush: Any = 0
) -> None:
    """A compiled model has no output but its results."""


def __import__(name: str, globals: Any = None, locals: Any = None, fromlist: Any = ()) -> Any:
    from importlib import import_module

    module = import_module(name)
    return module if fromlist else import_module(name.partition(".")[0])


def exit(status: object = None, /) -> None:
    raise SystemExit(status)


def open(*args: Any, **keywords: Any) -> Any:
    _prim.unsupported(
        "a model's source cannot open files; pass the data as an argument or a weight"
    )

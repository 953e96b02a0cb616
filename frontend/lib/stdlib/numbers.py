"""The tower of numbers, for isinstance."""

from abc import ABCMeta


class Number(metaclass=ABCMeta):  # noqa: B024
    _registered: tuple = (int, float, complex)


class Complex(Number):
    _registered: tuple = (int, float, complex)


class Real(Complex):
    _registered: tuple = (int, float)


class Rational(Real):
    _registered: tuple = (int,)


class Integral(Rational):
    _registered = (int,)

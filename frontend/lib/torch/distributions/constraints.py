"""Descriptions of ranges, for subclasses to declare. Only their `event_dim` has a use here."""

from typing import Any


class Constraint:
    event_dim = 0


class _Vector(Constraint):
    event_dim = 1


def _between(*bounds: Any) -> Constraint:
    return Constraint()


real = positive = nonnegative = unit_interval = boolean = nonnegative_integer = Constraint()
real_vector = simplex = one_hot = _Vector()
interval = half_open_interval = integer_interval = _between
greater_than = greater_than_eq = less_than = _between

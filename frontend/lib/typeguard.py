"""Run-time checks of annotations, which rnnc does not read."""

from torch._host import compile as _unchanged

typechecked = _unchanged


def check_argument_types() -> bool:
    return True


def check_return_type(retval: object) -> bool:
    return True

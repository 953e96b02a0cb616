"""A model's own warnings are not shown."""

from contextlib import nullcontext
from typing import Any


def warn(*args: Any, **options: Any) -> None: ...


filterwarnings = resetwarnings = simplefilter = warn


def catch_warnings(*, record: bool = False, **options: Any) -> nullcontext:
    return nullcontext([] if record else None)

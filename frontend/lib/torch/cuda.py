"""What models ask before they choose a device. There is never a GPU."""

from typing import Any

from ._typed import (
    BoolTensor,
    ByteTensor,
    DoubleTensor,
    FloatTensor,
    HalfTensor,
    IntTensor,
    LongTensor,
)


def is_available() -> bool:
    return False


def device_count() -> int:
    return 0


def manual_seed(seed: int) -> None:
    pass


def synchronize(device: Any = None) -> None:
    pass


manual_seed_all = manual_seed
empty_cache = synchronize

"""What models ask before they choose a device. There is never a GPU."""

from .._host import ignored as empty_cache
from .._host import ignored as manual_seed
from .._host import ignored as manual_seed_all
from .._host import ignored as synchronize
from .._host import never as is_available
from .._typed import (
    BoolTensor,
    ByteTensor,
    DoubleTensor,
    FloatTensor,
    HalfTensor,
    IntTensor,
    LongTensor,
)
from . import amp


def device_count() -> int:
    return 0

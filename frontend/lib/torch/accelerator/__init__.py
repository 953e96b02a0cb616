"""The newer way to ask for a device. There is never one."""

from .._host import ignored as current_accelerator
from .._host import ignored as synchronize
from .._host import never as is_available
from ..cuda import device_count

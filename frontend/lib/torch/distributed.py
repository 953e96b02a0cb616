"""What models ask before they synchronise. There is one process."""

from ._host import never

is_available = is_initialized = never

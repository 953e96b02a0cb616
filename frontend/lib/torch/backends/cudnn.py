"""An accelerator that is absent."""

from .._host import never
from ..amp import autocast

enabled = benchmark = deterministic = False
is_available = never


def flags(*args: object, **options: object) -> autocast:
    """A context in which nothing is different."""
    return autocast()

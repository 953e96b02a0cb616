"""Building a module without initialising it, which saves nothing when samples are placeholders."""

from typing import Any


def skip_init(module_cls: Any, *args: Any, **kwargs: Any) -> Any:
    return module_cls(*args, **kwargs)

"""Progress bars, of which only the iteration is left."""

from typing import Any


def tqdm(iterable: Any, *args: Any, **options: Any) -> Any:
    return iterable


def trange(*args: int, **options: Any) -> range:
    return range(*args)

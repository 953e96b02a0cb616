"""Nothing is ever collected, so a weak reference is a strong one that hides what it holds."""

from typing import Any


class ref:
    def __init__(self, referent: Any, callback: Any = None, /) -> None:
        self._get = lambda: referent

    def __call__(self) -> Any:
        return self._get()

    def __deepcopy__(self, memo: dict) -> "ref":
        return self


ReferenceType = ref
WeakKeyDictionary = WeakValueDictionary = dict
WeakSet = set

"""A model's own log is not shown."""

from typing import Any

NOTSET, DEBUG, INFO, WARNING, ERROR, CRITICAL = 0, 10, 20, 30, 40, 50
WARN = WARNING


def log(*args: Any, **options: Any) -> None: ...


basicConfig = critical = debug = disable = error = exception = info = warn = warning = log


class _Silent:
    def __init__(self, *args: Any, **options: Any) -> None: ...

    addHandler = setFormatter = setLevel = log


class Logger(_Silent):
    handlers = ()
    critical = debug = error = exception = info = warn = warning = log = log

    def isEnabledFor(self, level: int) -> bool:
        return False

    def getChild(self, suffix: str) -> "Logger":
        return self


FileHandler = Formatter = Handler = NullHandler = StreamHandler = _Silent


def getLogger(name: str | None = None) -> Logger:
    return Logger()

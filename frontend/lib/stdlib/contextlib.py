"""Context managers."""

from collections.abc import Callable
from typing import Any


class AbstractContextManager:
    def __enter__(self) -> Any:
        return self

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> Any:
        return None


class ContextDecorator:
    def __call__(self: Any, function: Callable) -> Callable:
        def decorated(*args: Any, **keywords: Any) -> Any:
            with self:
                return function(*args, **keywords)

        return decorated


class _GeneratorContext(ContextDecorator):
    def __init__(self, start: Callable) -> None:
        self._start = start

    @property
    def __around__(self) -> Any:
        """The evaluator runs the body of the `with` where this generator yields."""
        return self._start()


def contextmanager(function: Callable) -> Callable:
    return lambda *args, **keywords: _GeneratorContext(lambda: function(*args, **keywords))


class nullcontext(AbstractContextManager):
    def __init__(self, enter_result: Any = None) -> None:
        self.enter_result = enter_result

    def __enter__(self) -> Any:
        return self.enter_result


class suppress(AbstractContextManager):
    def __init__(self, *exceptions: type) -> None:
        self._exceptions = exceptions

    def __exit__(self, kind: Any, error: Any, traceback: Any) -> bool:
        return kind is not None and issubclass(kind, self._exceptions)


class ExitStack(AbstractContextManager):
    def __init__(self) -> None:
        self._exits: list[Callable] = []

    def enter_context(self, manager: Any) -> Any:
        entered = manager.__enter__()
        self._exits.append(manager.__exit__)
        return entered

    def __exit__(self, *exception: Any) -> bool:
        is_handled = False
        while self._exits:
            if self._exits.pop()(*exception):
                is_handled, exception = True, (None, None, None)
        return is_handled

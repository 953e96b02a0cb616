"""An empty environment, so that a model compiles to the same code everywhere."""

from os import path


class _Unset(KeyError, NotImplementedError):
    """To the model a KeyError, and to the evaluator something that rnnc lacks."""

    def __str__(self) -> str:
        return f"a model's source sees an empty environment, without {self.args[0]}"


class _Environment(dict[str, str]):
    def __missing__(self, key: str) -> str:
        raise _Unset(key)


environ = _Environment()
linesep = "\n"
name = "posix"
curdir, pardir = ".", ".."
fspath = str
sep = "/"


def getenv(key: str, default: str | None = None) -> str | None:
    return environ.get(key, default)


def getcwd() -> str:
    return "."


def makedirs(name: object, mode: int = 0o777, exist_ok: bool = False) -> None:
    """Does nothing, since no file is written."""


mkdir = makedirs

"""An empty environment, so that a model compiles to the same code everywhere."""

from os import path

environ: dict[str, str] = {}
linesep = "\n"
name = "posix"
curdir, pardir = ".", ".."
fspath = str
sep = "/"


def getenv(key: str, default: str | None = None) -> str | None:
    return environ.get(key, default)


def getcwd() -> str:
    return "."

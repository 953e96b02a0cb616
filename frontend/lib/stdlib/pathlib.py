"""Paths as text, with no look at the file system."""

from os import path as _text
from typing import Any

import _prim


class PurePath:
    def __init__(self, *segments: Any) -> None:
        whole = _text.join("", *segments)
        names = [name for name in whole.split("/") if name not in ("", ".")]
        self.root = "/" if whole.startswith("/") else ""
        self.parts = tuple([self.root] * len(self.root) + names)
        self.name = names[-1] if names else ""
        self.stem, self.suffix = _text.splitext(self.name)

    def __str__(self) -> str:
        return self.root + "/".join(self.parts[len(self.root) :]) or "."

    as_posix = __fspath__ = __str__

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PurePath) and self.parts == other.parts

    def __hash__(self) -> int:
        return hash(self.parts)

    def joinpath(self, *segments: Any) -> "PurePath":
        return type(self)(self, *segments)

    __truediv__ = joinpath

    def __rtruediv__(self, start: str) -> "PurePath":
        return type(self)(start, self)

    @property
    def parent(self) -> "PurePath":
        return type(self)(*self.parts[:-1]) if self.name else self

    @property
    def parents(self) -> tuple["PurePath", ...]:
        return (self.parent, *self.parent.parents) if self.name else ()

    def is_absolute(self) -> bool:
        return self.root == "/"

    def with_name(self, name: str) -> "PurePath":
        return self.parent / name

    def with_suffix(self, suffix: str) -> "PurePath":
        return self.with_name(self.stem + suffix)


class Path(PurePath):
    def resolve(self, strict: bool = False) -> "Path":
        return Path(_text.normpath(str(self)))

    absolute = resolve

    def expanduser(self) -> "Path":
        return self

    @staticmethod
    def cwd() -> "Path":
        return Path()

    @staticmethod
    def home() -> "Path":
        return Path("~")

    def mkdir(self, mode: int = 0o777, parents: bool = False, exist_ok: bool = False) -> None:
        """Does nothing, since no file is written."""

    def _look(self, *args: Any, **options: Any) -> Any:
        _prim.unsupported("a model's source cannot look at files; pass the data as an argument")

    exists = glob = is_dir = is_file = iterdir = open = rglob = _look
    read_bytes = read_text = write_bytes = write_text = _look


PosixPath, PurePosixPath = Path, PurePath

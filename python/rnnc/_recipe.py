"""Where a model comes from. An origin can make the model again, and save it; and it pickles."""

import os
import secrets
import tempfile
import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from rnnc import _native

T = TypeVar("T")

ENGINES = {"jit": 0, "vm": 1}
WEIGHT_TYPES = {"f32": 0, "f16": 2, "bf16": 3, "int8": 7}
SHARED, FORMATS = 0, {".a": 1, ".o": 2}


class CompileError(_native.Error):
    """A model could not be compiled. The message shows the line of its source."""

    __module__ = "rnnc"


class Options(NamedTuple):
    """RnncOptions, in the order that native/module.c reads."""

    source_path: str
    source_data: bytes | None = None
    model: str | None = None
    entries: tuple[tuple[str, str | None], ...] = ()
    import_paths: tuple[str, ...] = ()
    weights_path: str | None = None
    weights_data: bytes | None = None
    weights_key: str | None = None
    seed: int | None = None
    weight_type: int = 0
    cpu: str | None = None
    target: str | None = None
    prefix: str | None = None


class Extract(NamedTuple):
    """A module for the source to import, cut from the file `original` with its lines in place."""

    text: str
    original: str


@dataclass(frozen=True)
class Recipe:
    options: Options
    engine: str = "jit"
    extracts: dict[str, Extract] = field(default_factory=dict)  # by relative path
    read_only: dict[str, str] = field(default_factory=dict)  # why each such weight is no state

    def instantiate(self) -> _native.Instance:
        instance = self._build(lambda options: _native.compile(options, ENGINES[self.engine]))
        for name in instance.state() if self.read_only else ():
            if name in self.read_only:
                raise CompileError(f"error: {self.read_only[name]}")
        return instance

    def save(self, path: Path, **changes: Any) -> None:
        kind = FORMATS.get(path.suffix, SHARED)
        self._build(
            lambda options: _native.compile_to_file(options._replace(**changes), kind, bytes(path))
        )

    def _build(self, build: Callable[[Options], T]) -> T:
        with tempfile.TemporaryDirectory(prefix="rnnc-") as folder:
            for name, extract in self.extracts.items():
                path = Path(folder, name)
                path.parent.mkdir()
                path.with_name("__init__.py").touch()
                path.write_text(extract.text, encoding="utf-8")
            try:
                return build(
                    self.options._replace(import_paths=(folder, *self.options.import_paths))
                )
            except _native.Error as error:
                message = str(error)
        for name, extract in self.extracts.items():
            message = message.replace(f"{folder}/{name}", extract.original)
        raise CompileError(message)


class Library:
    """A compiled library. It stays open, so that replacing the file does not change the model."""

    def __init__(self, path: Path) -> None:
        self._first = _native.load(bytes(path))
        self._file = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)
        self._written = os.fstat(self._file).st_mtime_ns

    def instantiate(self) -> _native.Instance:
        return self._first.copy()

    def contents(self) -> bytes:
        contents = Path(f"/proc/self/fd/{self._file}").read_bytes()
        if os.fstat(self._file).st_mtime_ns != self._written:
            raise _native.Error("the library's file has been written to since it was loaded")
        return contents

    def save(self, path: Path, **changes: Any) -> None:
        if path.suffix in FORMATS or any(changes.values()):
            raise ValueError("a loaded model is already compiled, so it can only be saved as it is")
        draft = path.with_name(f".rnnc-{secrets.token_hex(8)}.tmp")
        try:
            draft.write_bytes(self.contents())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return library_of, (self.contents(),)


def library_of(contents: bytes) -> Library:
    with tempfile.TemporaryDirectory(prefix="rnnc-") as folder:
        path = Path(folder, "libmodel.so")
        path.write_bytes(contents)
        return Library(path)

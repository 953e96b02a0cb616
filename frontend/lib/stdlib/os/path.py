"""Paths as text, with no look at the file system."""

from typing import Any


def join(first: Any, *parts: Any) -> str:
    path = str(first)
    for part in map(str, parts):
        if part.startswith("/"):
            path = part
        else:
            path += part if path == "" or path.endswith("/") else "/" + part
    return path


def split(path: Any) -> tuple[str, str]:
    head, slash, tail = str(path).rpartition("/")
    return head.rstrip("/") or head + slash, tail


def dirname(path: str) -> str:
    return split(path)[0]


def basename(path: str) -> str:
    return split(path)[1]


def splitext(path: str) -> tuple[str, str]:
    dot = path.rfind(".") if "." in basename(path).lstrip(".") else len(path)
    return path[:dot], path[dot:]


def isabs(path: Any) -> bool:
    return str(path).startswith("/")


def normpath(path: Any) -> str:
    parts: list[str] = []
    for part in str(path).split("/"):
        if part == ".." and parts and parts[-1] != "..":
            parts.pop()
        elif part not in ("", ".") and not (part == ".." and isabs(path)):
            parts.append(part)
    return "/" * isabs(path) + "/".join(parts) or "."


abspath = realpath = normpath
expanduser = str
sep = "/"

"""Paths as text, with no look at the file system."""


def join(path: str, *parts: str) -> str:
    for part in parts:
        if part.startswith("/"):
            path = part
        else:
            path += part if path == "" or path.endswith("/") else "/" + part
    return path


def split(path: str) -> tuple[str, str]:
    head, slash, tail = path.rpartition("/")
    return head.rstrip("/") or head + slash, tail


def dirname(path: str) -> str:
    return split(path)[0]


def basename(path: str) -> str:
    return split(path)[1]


def splitext(path: str) -> tuple[str, str]:
    dot = path.rfind(".") if "." in basename(path).lstrip(".") else len(path)
    return path[:dot], path[dot:]


def abspath(path: str) -> str:
    return path


expanduser = realpath = abspath

"""JSON in strings, as configurations come."""

from typing import Any

import _prim

_ESCAPES = dict(zip('"\\bfnrt', '"\\\b\f\n\r\t'))
_ESCAPED = {meaning: "\\" + letter for letter, meaning in _ESCAPES.items()}
_WORDS = {"true": True, "false": False, "null": None}
_SPECIAL = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


class JSONDecodeError(ValueError): ...


class _Reader:
    def __init__(self, text: str, object_hook: Any) -> None:
        self._left = list(text)[::-1]
        self._object_hook = object_hook

    def peek(self) -> str:
        while self._left and self._left[-1] in " \t\n\r":
            self._left.pop()
        return self._left[-1] if self._left else ""

    def _next(self) -> str:
        if not self._left:
            raise JSONDecodeError("the text ends too soon")
        return self._left.pop()

    def _take(self, choices: str) -> str:
        if self.peek() not in choices:
            raise JSONDecodeError(f"expected one of {choices} but found {self.peek()}")
        return self._next()

    def _string(self) -> str:
        self._take('"')
        codes: list[int] = []
        while (letter := self._next()) != '"':
            if letter != "\\":
                codes.append(ord(letter))
            elif (letter := self._next()) != "u":
                codes.append(ord(_ESCAPES.get(letter, letter)))
            else:
                code = int("".join([self._next() for _ in range(4)]), 16)
                is_low = code >> 10 == 0x37 and codes and codes[-1] >> 10 == 0x36
                codes.append(0x10000 + (codes.pop() % 1024 << 10) + code % 1024 if is_low else code)
        return "".join(map(chr, codes))

    def _pair(self) -> tuple[str, Any]:
        key = self._string()
        self._take(":")
        return key, self.value()

    def _items(self, read: Any, closing: str) -> list:
        self._next()
        if self.peek() == closing:
            self._next()
            return []
        items = [read()]
        while self._take("," + closing) == ",":
            items.append(read())
        return items

    def value(self) -> Any:
        if self.peek() == '"':
            return self._string()
        if self.peek() == "[":
            return self._items(self.value, "]")
        if self.peek() == "{":
            return (self._object_hook or dict)(dict(self._items(self._pair, "}")))
        word = ""
        while self._left and self._left[-1] not in ",]} \t\n\r":
            word += self._next()
        if word in _WORDS:
            return _WORDS[word]
        if word.removeprefix("-")[:1].isdigit() or word in _SPECIAL.values():
            return int(word) if word.removeprefix("-").isdigit() else float(word)
        raise JSONDecodeError(f"expected a value but found '{word}'")


def loads(s: str, *, object_hook: Any = None) -> Any:
    reader = _Reader(s, object_hook)
    value = reader.value()
    if reader.peek():
        raise JSONDecodeError("there is more text after the value")
    return value


def _escape(letter: str, ensure_ascii: bool) -> str:
    code = ord(letter)
    if letter in _ESCAPED or 32 <= code < 128 or (code >= 128 and not ensure_ascii):
        return _ESCAPED.get(letter, letter)
    units = [code] if code < 0x10000 else [0xD7C0 + (code >> 10), 0xDC00 + code % 1024]
    return "".join([f"\\u{unit:04x}" for unit in units])


def dumps(
    obj: Any,
    *,
    indent: int | str | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
    ensure_ascii: bool = True,
    default: Any = None,
) -> str:
    comma, colon = separators or (", " if indent is None else ",", ": ")
    step = " " * indent if isinstance(indent, int) else indent or ""

    def enclose(brackets: str, items: list[str], margin: str) -> str:
        inside = margin + step + (comma + margin + step).join(items) + margin if items else ""
        return brackets[0] + inside + brackets[1]

    def write(value: Any, margin: str) -> str:
        if value is None or isinstance(value, bool):
            return "null" if value is None else str(value).lower()
        if isinstance(value, (int, float)):
            return _SPECIAL.get(repr(+value), repr(+value))
        if isinstance(value, str):
            return '"' + "".join([_escape(letter, ensure_ascii) for letter in value]) + '"'
        if isinstance(value, (list, tuple)):
            return enclose("[]", [write(item, margin + step) for item in value], margin)
        if isinstance(value, dict):
            keys = sorted(value) if sort_keys else list(value)
            names = [write(key if isinstance(key, str) else write(key, ""), "") for key in keys]
            items = [write(value[key], margin + step) for key in keys]
            return enclose("{}", [name + colon + item for name, item in zip(names, items)], margin)
        if default is None:
            raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")
        return write(default(value), margin)

    return write(obj, "" if indent is None else "\n")


def load(*args: Any, **options: Any) -> Any:
    _prim.unsupported("a model's source cannot open files; give the text to json.loads")


dump = load

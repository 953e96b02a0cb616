"""Regular expressions, for the names and layer descriptions that a model takes apart."""

from collections.abc import Iterator
from typing import Any

from ._engine import (  # noqa: F401
    ASCII,
    CONTROLS,
    DOTALL,
    IGNORECASE,
    MULTILINE,
    UNICODE,
    VERBOSE,
    Parser,
    error,
    run,
)

A, I, M, S, U, X = ASCII, IGNORECASE, MULTILINE, DOTALL, UNICODE, VERBOSE  # noqa: E741


class Match:
    def __init__(self, re: "Pattern", string: str, marks: dict) -> None:
        self.re, self.string, self._marks = re, string, marks

    def span(self, group: Any = 0) -> tuple[int, int]:
        number = self.re.groupindex.get(group, group)
        if number not in list(range(self.re.groups + 1)):
            raise IndexError("no such group")
        return self._marks.get(2 * number, -1), self._marks.get(2 * number + 1, -1)

    def start(self, group: Any = 0) -> int:
        return self.span(group)[0]

    def end(self, group: Any = 0) -> int:
        return self.span(group)[1]

    def _text(self, group: Any, default: Any = None) -> Any:
        start, end = self.span(group)
        return default if end < 0 else self.string[start:end]

    __getitem__ = _text

    def group(self, *groups: Any) -> Any:
        texts = tuple(map(self._text, groups or (0,)))
        return texts if len(texts) > 1 else texts[0]

    def groups(self, default: Any = None) -> tuple:
        return tuple([self._text(number + 1, default) for number in range(self.re.groups)])

    def groupdict(self, default: Any = None) -> dict[str, Any]:
        return {name: self._text(name, default) for name in self.re.groupindex}

    def expand(self, template: str) -> str:
        text, backslash, rest = template.partition("\\")
        if not backslash:
            return text
        if rest.startswith("g<"):
            name, _, rest = rest[2:].partition(">")
        elif rest[:1].isdigit():
            name = rest[:2] if rest[:2].isdigit() else rest[0]
            rest = rest[len(name) :]
        else:
            meaning = "\\" if rest[0] == "\\" else CONTROLS.get(rest[0], "\\" + rest[0])
            return text + meaning + self.expand(rest[1:])
        return text + self._text(int(name) if name.isdigit() else name, "") + self.expand(rest)


class Pattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern = pattern
        parser = Parser(pattern, flags)
        self._program, self.groups, self.groupindex = parser.program, parser.groups, parser.names

    def _first(self, string: str, starts: range, may_end: Any) -> Match | None:
        letters = list(string)
        for start in list(starts):
            marks = run(self._program, letters, start, {0: start}, may_end)
            if marks is not None:
                return Match(self, string, marks)
        return None

    def match(self, string: str, pos: int = 0) -> Match | None:
        return self._first(string, range(pos, pos + 1), lambda end: True)

    def fullmatch(self, string: str, pos: int = 0) -> Match | None:
        return self._first(string, range(pos, pos + 1), lambda end: end == len(string))

    def search(self, string: str, pos: int = 0) -> Match | None:
        return self._first(string, range(pos, len(string) + 1), lambda end: True)

    def _all(self, string: str, most: int = 0) -> list[Match]:
        matches: list[Match] = []
        match = self.search(string)
        while match and len(matches) != (most or -1):
            matches.append(match)
            start, end = match.span()
            # An empty match may follow any other, but not itself.
            may_end = (end if start == end else -1).__lt__
            match = self._first(string, range(end, len(string) + 1), may_end)
        return matches

    def finditer(self, string: str) -> Iterator[Match]:
        return iter(self._all(string))

    def findall(self, string: str) -> list:
        rows = [match.groups("") or (match[0],) for match in self._all(string)]
        return [row if len(row) > 1 else row[0] for row in rows]

    def _pieces(self, string: str, matches: list[Match], between: Any) -> list:
        pieces, end = [], 0
        for match in matches:
            pieces += [string[end : match.start()], *between(match)]
            end = match.end()
        return [*pieces, string[end:]]

    def split(self, string: str, maxsplit: int = 0) -> list:
        return self._pieces(string, self._all(string, maxsplit), Match.groups)

    def subn(self, repl: Any, string: str, count: int = 0) -> tuple[str, int]:
        matches = self._all(string, count)
        replace = repl if callable(repl) else lambda match: match.expand(repl)
        return "".join(self._pieces(string, matches, lambda m: [replace(m)])), len(matches)

    def sub(self, repl: Any, string: str, count: int = 0) -> str:
        return self.subn(repl, string, count)[0]


def compile(pattern: Any, flags: int = 0) -> Pattern:
    return pattern if isinstance(pattern, Pattern) else Pattern(pattern, flags)


def _searcher(method: Any) -> Any:
    return lambda pattern, string, flags=0: method(compile(pattern, flags), string)


match = _searcher(Pattern.match)
fullmatch = _searcher(Pattern.fullmatch)
search = _searcher(Pattern.search)
findall = _searcher(Pattern.findall)
finditer = _searcher(Pattern.finditer)


def split(pattern: Any, string: str, maxsplit: int = 0, flags: int = 0) -> list:
    return compile(pattern, flags).split(string, maxsplit)


def subn(pattern: Any, repl: Any, string: str, count: int = 0, flags: int = 0) -> tuple[str, int]:
    return compile(pattern, flags).subn(repl, string, count)


def sub(pattern: Any, repl: Any, string: str, count: int = 0, flags: int = 0) -> str:
    return subn(pattern, repl, string, count, flags)[0]


def escape(pattern: str) -> str:
    return "".join(["\\" * (x in "()[]{}?*+-|^$\\.&~# \t\n\r\v\f") + x for x in pattern])

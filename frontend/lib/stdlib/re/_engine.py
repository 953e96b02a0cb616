"""Turns a pattern into a program, and runs that by backtracking.

A program is a list of (operation, operand), in which jumps count from their own position, so that
pieces can be joined and repeated as they are.
"""

from collections.abc import Callable
from typing import Any

import _prim

IGNORECASE, MULTILINE, DOTALL, UNICODE, VERBOSE, ASCII = 2, 8, 16, 32, 64, 256

Program = list[tuple[str, Any]]
Test = Callable[[str], bool]

_FLAGS = dict(zip("imsuxa", (IGNORECASE, MULTILINE, DOTALL, UNICODE, VERBOSE, ASCII)))
CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v"))


class error(Exception): ...


def _is_word(letter: str) -> bool:
    return letter == "_" or letter.isalnum()


_CLASSES: dict[str, Test] = {"d": str.isdigit, "s": str.isspace, "w": _is_word}


def _repeated(piece: Program, least: int, most: int | None, is_greedy: bool) -> Program:
    fork = "prefer next" if is_greedy else "prefer jump"
    if most is None:
        body = [("enter", None), *piece, ("again", -len(piece) - 2)]
        return piece * least + [(fork, len(body) + 1), *body]
    rest: Program = []
    for _ in range(most - least):
        rest = [(fork, len(piece) + len(rest) + 1), *piece, *rest]
    return piece * least + rest


class Parser:
    def __init__(self, pattern: str, flags: int) -> None:
        self._left, self.flags = pattern, flags
        self.groups = 0
        self.names: dict[str, int] = {}
        self.program = self._alternatives()
        if self._left:
            raise error("unbalanced parenthesis")

    def _take(self, start: str) -> bool:
        is_there = self._left.startswith(start)
        self._left = self._left.removeprefix(start)
        return is_there

    def _next(self, count: int = 1) -> str:
        if len(self._left) < count:
            raise error("the pattern ends too soon")
        taken, self._left = self._left[:count], self._left[count:]
        return taken

    def _until(self, end: str) -> str:
        taken, _, self._left = self._left.partition(end)
        return taken

    def _skip_layout(self) -> None:
        while self.flags & VERBOSE and self._left[:1] in tuple(" \t\n#"):
            if self._next() == "#":
                self._until("\n")

    def _alternatives(self) -> Program:
        first: Program = []
        self._skip_layout()
        while self._left[:1] not in ("", "|", ")"):
            first += self._quantified(self._atom())
            self._skip_layout()
        if not self._take("|"):
            return first
        rest = self._alternatives()
        return [("prefer next", len(first) + 2), *first, ("jump", len(rest) + 1), *rest]

    def _quantified(self, piece: Program) -> Program:
        self._skip_layout()
        counts, closing, _ = self._left[1:].partition("}")
        least: int
        most: int | None
        if self._left[:1] in ("*", "+", "?"):
            least, most = {"*": (0, None), "+": (1, None), "?": (0, 1)}[self._next()]
        elif self._left[:1] == "{" and closing and counts.replace(",", "0", 1).isdigit():
            bounds = self._until("}")[1:].split(",")
            least, most = int(bounds[0] or 0), int(bounds[-1]) if bounds[-1] else None
        else:
            return piece
        return _repeated(piece, least, most, not self._take("?"))

    def _escape(self) -> str | Test:
        """A letter, or the test for a class of them."""
        letter = self._next()
        if letter.isascii() and letter.lower() in _CLASSES:
            test, is_narrow = _CLASSES[letter.lower()], self.flags & ASCII
            return lambda x: ((not is_narrow or x.isascii()) and test(x)) == letter.islower()
        if letter in "xu":
            return chr(int(self._next(2 if letter == "x" else 4), 16))
        if letter.isascii() and letter.isalnum() and letter not in CONTROLS:
            _prim.unsupported(f"the escape \\{letter} is not supported in a regular expression")
        return CONTROLS.get(letter, letter)

    def _member(self) -> Any:
        return self._escape() if self._take("\\") else self._next()

    def _test(self, members: list, is_negated: bool) -> Program:
        """A member is a test, or the first and the last letter of a range."""
        folds = self.flags & IGNORECASE

        def has(x: str) -> bool:
            return any(each(x) if callable(each) else each[0] <= x <= each[-1] for each in members)

        return [("letter", lambda x: (has(x) or bool(folds and has(x.swapcase()))) != is_negated)]

    def _set(self) -> Program:
        is_negated = self._take("^")
        members: list = []
        while not members or not self._take("]"):
            first = self._member()
            is_range = self._left[1:2] != "]" and self._take("-")
            members.append(first + self._member() if is_range else first)
        return self._test(members, is_negated)

    def _closed(self) -> Program:
        inside = self._alternatives()
        if not self._take(")"):
            raise error("missing ), unterminated subpattern")
        return inside

    def _group(self) -> Program:
        if self._take("?:"):
            return self._closed()
        for opening in ("?=", "?!", "?<=", "?<!"):
            if self._take(opening):
                return [("look", (self._closed(), "<" in opening, "=" in opening))]
        if self._take("?P="):
            return [("same", self.names[self._until(")")])]
        if self._take("?P<"):
            self.names[self._until(">")] = self.groups + 1
        elif self._take("?"):
            for letter in self._until(")"):
                self.flags |= _FLAGS.get(letter) or _prim.unsupported("this group is not supported")
            return []
        self.groups += 1
        return [("mark", 2 * (number := self.groups)), *self._closed(), ("mark", 2 * number + 1)]

    def _atom(self) -> Program:
        if self._take("("):
            return self._group()
        if self._take("["):
            return self._set()
        if self._take("."):
            return self._test([] if self.flags & DOTALL else ["\n"], True)
        for anchor in ("^", "$", "\\A", "\\Z", "\\b", "\\B"):
            if self._take(anchor):
                return [("at", anchor + "m" * (anchor in "^$" and self.flags & MULTILINE > 0))]
        if self._left[0] == "\\" and self._left[1:2] in tuple("123456789"):
            return [("same", int(self._next(2)[1]))]
        if self._left[0] in "*+?":
            raise error("nothing to repeat")
        return self._test([self._member()], False)


def _is_at(anchor: str, text: list[str], at: int) -> bool:
    before, after = "".join(text[max(at - 1, 0) : at]), "".join(text[at : at + 2])
    if anchor in ("\\b", "\\B"):
        return (_is_word(before) != _is_word(after[:1])) == (anchor == "\\b")
    if anchor in ("^", "\\A", "^m"):
        return not before or (anchor == "^m" and before == "\n")
    return not after or (anchor == "$" and after == "\n") or (anchor == "$m" and after[0] == "\n")


def _look(operand: tuple, text: list[str], at: int, marks: dict) -> dict | None:
    program, is_behind, must_match = operand
    found = None
    for start in range(at, -1, -1) if is_behind else (at,):
        found = found or run(program, text, start, marks, lambda end: not is_behind or end == at)
    return found if must_match else None if found else marks


def _advance(step: tuple[str, Any], text: list[str], at: int, marks: Any) -> tuple[int, Any]:
    """The position and the marks after a step that does not jump; no marks if it fails."""
    operation, operand = step
    if operation == "letter":
        return at + 1, marks if at < len(text) and operand(text[at]) else None
    if operation == "mark":
        return at, {**marks, operand: at}
    if operation == "enter":
        return at, {**marks, "loops": (at, marks.get("loops"))}
    if operation == "at":
        return at, marks if _is_at(operand, text, at) else None
    if operation == "look":
        return at, _look(operand, text, at, marks)
    if 2 * operand + 1 not in marks:
        return at, None
    wanted = text[marks[2 * operand] : marks[2 * operand + 1]]
    return at + len(wanted), marks if text[at : at + len(wanted)] == wanted else None


def run(program: Program, text: list[str], start: int, marks: dict, may_end: Any) -> dict | None:
    """The marks of the first match: group n is from mark 2n to mark 2n + 1."""
    ways: list[tuple[int, int, Any]] = [(0, start, marks)]
    while ways:
        place, at, marks = ways.pop()
        while marks is not None and place < len(program):
            operation, operand = program[place]
            if operation == "jump":
                place += operand
            elif operation.startswith("prefer"):
                first, second = (1, operand) if operation == "prefer next" else (operand, 1)
                ways.append((place + second, at, marks))
                place += first
            elif operation == "again":  # but not after a round that has matched nothing
                began, outer = marks["loops"]
                marks = {**marks, "loops": outer}
                place += operand if at > began else 1
            else:
                at, marks = _advance(program[place], text, at, marks)
                place += 1
        if marks is not None and may_end(at):
            return {**marks, 1: at}
    return None

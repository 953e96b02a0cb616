"""The parser against CPython's: the same trees, and the same files refused."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from harness import RNNC
from python_tree import comparable, python_tree

TORCH_FILES = sorted(Path(torch.__file__).parent.rglob("*.py"))

CORNERS = r'''
x = -2 ** -y ** 2 * ~a // b @ c % d + 1_0.e-3j << 0x_fF & 0o17 ^ 0b1 | .5 - 00 + 1if x else 2
x = -9223372036854775808, 9223372036854775808, 10000000000000000000000, 0xffffffffffffffffff
x = not a < b <= c is not d not in e and not f or g if h else lambda a, /, b=1, *c, d, **e: (yield)
x = 'a' "b" """c
d""" u'\x41\101\0\u00e9\U0001F600\n\q\
' r'\n\'', b'\xff\u1234' Rb'\x'
x = f'{a!r:>{w}.{p}f} {{b}} {c = } {d=:3} {e!=f} {(g:=1)} {h[1:2]} { {1: 2}[1] } \t' 'z' rf'\{a}'
a, (b, *c), [d.e, f[1:, ::2, ..., *g]] = h = *i, j,
x = [a async for a, in b if c if d for e in f], {**a, 1: 2}, {a: b for a in c}, {*a, b}, (), {}
f(a for a in b), f(a, *b, c=1, *d, **e, f=2,), x[a := 1], x[*a], x[a,]
match = case = type = 1; match(x); match[x]: int = 1; type(x); print(match, case);
del a, (b, c), d[0],
from ... import a; from ....b.c import (d as e, f,); from . import *; import a.b as c, d
with a as b, c as (d, e), f: pass
with (a as b, c,): pass
with (a, b) as c, (d): pass
with (a as b): pass
for a, *b in *c, d:
    continue
else:
    pass
try: pass
except A as b: raise c from d
except: raise
else: pass
finally: pass
try: pass
except* (A, B) as c: pass
match (a), b:
    case 1 | -2 | 3 + 4j | "a" "b" | None | a.b as c if c: pass
    case [a, *_, (b as c)] | (): pass
    case {"a": 1 as b, **rest}: pass
    case A.B(a, b=[c] as d), *e: pass
    case _:
        case = 1
        match case:
            case case: pass
@a.b(c)
@(lambda f: f)
async def f(a: int, *b: *C, c: D = 1) -> E:
    global g
    async with a as b: await c ** -d
    async for a in b: x += yield a
class _A(B, *c, metaclass=D):
    def __f(self, __a): return self.__b + __c + self.__d__ + g(__e=f"{__a}")
naïve = µ + 变量 + \
  1
'''

NEWER_CORNERS = """
x = f"{a["b"]:{"c"}} {f"{f'{1}'}"} {'\\n'.join(a)} {
    b  # a comment with a quote: "
}"
type A[T: int, *U, **V] = list[T]
def f[T](a: T): pass
class B[T](A): pass
"""

CLEAN = "def f(é):\n    if é:\n        return '''a\nb'''\n    return (1,\n2)\n"
SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "tabs": CLEAN.replace("    ", "\t").encode(),
    "form feeds": ("\f\n\f" + CLEAN.replace("    if", "\f    if")).encode(),
    "no final newline": CLEAN.rstrip().encode(),
    "final comment": (CLEAN + "      # the end").encode(),
    "latin-1": ("#!/bin/python\n# -*- coding: latin-1 -*-\n" + CLEAN).encode("latin-1"),
    "cp1252": ("# vim: set fileencoding=cp1252 :\n" + CLEAN).encode("cp1252"),
}

MISTAKES = [
    ("x = (1,\ny = 2\n", "1:5", "'(' was never closed"),
    ("x = (1,\n 2]\n", "2:3", "']' does not match the '(' on line 1"),
    ("x = 1)\n", "1:6", "unmatched ')'"),
    ("if x\n    pass\n", "1:5", "expected ':', but found the end of the line"),
    ("if x:\npass\n", "2:1", "expected an indented block"),
    ("x = 1\n  y = 2\n", "2:3", "did not expect an indented block"),
    ("if x:\n    a\n  b\n", "3:3", "matches no outer block"),
    ("if x:\n\ta\n        b\n", "3:9", "tabs and spaces"),
    ("x = 'a\n'\n", "1:5", "never closed"),
    ("x = 1 +\n", "1:8", "did not expect the end of the line"),
    ("x = 012\n", "1:5", "cannot begin with 0"),
    ("x = a ? b\n", "1:7", "unexpected '?'"),
    ("x = \u201ca\u201d\n", "1:5", "U+201C"),
    ("x = '\\xg'\n", "1:6", "malformed \\x escape"),
    ("x = b'a' 'b'\n", "1:10", "bytes and a string"),
    ("x = f'{a b}'\n", "1:10", "did not expect a name"),
    ("x = f'a}'\n", "1:8", "'}}'"),
    ("f() = 1\n", "1:1", "to assign to"),
    ("a, b += 1\n", "1:1", "to assign to"),
    ("*a, *b = c\n", "1:5", "only one target"),
    ("x = *a\n", "1:5", "starred"),
    ("x = (a as b)\n", "1:6", "'as'"),
    ("f(a=1, b)\n", "1:8", "follows a keyword"),
    ("f(a=1, a=2)\n", "1:8", "'a' is repeated"),
    ("def f(a=1, b): pass\n", "1:12", "without a default"),
    ("def f(a, a): pass\n", "1:10", "'a' is repeated"),
    ("def f(*): pass\n", "1:7", "bare '*'"),
    ("def f(**a, b): pass\n", "1:12", "nothing can follow"),
    ("return 1\n", "1:1", "outside a function"),
    ("for a in b:\n    def f(): break\n", "2:14", "outside a loop"),
    ("try: pass\nx = 1\n", "1:1", "'except' or a 'finally'"),
    ("match a:\n    case b + c: pass\n", "2:12", "not a pattern"),
]


def dump(*paths):
    command = [RNNC.parent / "tests/dump_syntax", *paths]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


@pytest.fixture
def parse(tmp_path):
    def run(source):
        path = tmp_path / "a file.py"
        path.write_bytes(source if isinstance(source, bytes) else source.encode())
        return dump(path)

    return run


def test_every_file_of_torch_parses():
    result = dump(*TORCH_FILES)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count("\n") == len(TORCH_FILES) > 1000


@pytest.mark.filterwarnings("ignore")
def test_trees_of_torch_files_equal_cpythons():
    files = [path for path in TORCH_FILES[::8] if b"\\N{" not in path.read_bytes()]
    if sys.version_info < (3, 12):
        files = [path for path in files if "py312" not in path.name]
    for path, tree in zip(files, dump(*files).stdout.splitlines(), strict=True):
        assert comparable(tree.strip()) == python_tree(path.read_bytes()), path


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("source", [CORNERS, NEWER_CORNERS, ""], ids=["3.11", "3.12", "empty"])
def test_corners_of_the_grammar(parse, source):
    if source is NEWER_CORNERS and sys.version_info < (3, 12):
        pytest.skip("this CPython cannot give the expected tree")
    result = parse(source)
    assert result.stderr == ""
    assert comparable(result.stdout.strip()) == python_tree(source)


@pytest.mark.parametrize("way", SAVED)
def test_files_as_people_save_them(parse, way):
    assert parse(SAVED[way]).stdout.strip() == python_tree(CLEAN)


@pytest.mark.parametrize(("source", "place", "words"), MISTAKES)
def test_a_mistake_is_named_at_its_place(parse, source, place, words):
    with pytest.raises(SyntaxError):
        compile(ast.parse(source), "file", "exec")
    result = parse(source)
    assert result.returncode == 1
    assert f"a file.py:{place}: error: syntax error: " in result.stderr
    assert words in result.stderr


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (CLEAN.encode("latin-1"), "1:7: error: the text is not valid UTF-8"),
        (CLEAN.encode("utf-16"), "UTF-16; save it as UTF-8"),
        (b"# coding: klingon\n", "unknown encoding 'klingon'"),
        (b"x = 1\n\0", "2:1: error: this is not Python source"),
    ],
)
def test_text_that_cannot_be_decoded(parse, content, words):
    assert words in parse(content).stderr

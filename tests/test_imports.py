"""Imports, and a top level that runs only as far as the model needs it."""

import textwrap

import pytest
import torch
from harness import assert_mentions, rnnc
from safetensors.torch import load_file, save_file


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text))


@pytest.fixture
def value_of(tmp_path):
    """Evaluates an expression in the first of some files."""

    def evaluate(expression, files, *flags, status=0):
        write(tmp_path, files)
        data, output = tmp_path / "in.safetensors", tmp_path / "out.safetensors"
        save_file({"x": torch.zeros(1)}, data)
        model = ["--model", f"lambda x: {expression}", "--inputs", "f32[1]", "--engine", "vm"]
        source = tmp_path / next(iter(files))
        process = rnnc("run", source, *model, *flags, "--data", data, "-o", output, status=status)
        return process.stderr if status else load_file(output)["out"].item()

    return evaluate


def test_what_is_not_needed_does_not_run(value_of):
    text = """
        import absent, torch
        from absent.deeper import thing
        SIZE = 3
        log = absent.logger(__name__)
        data = open("train.txt").read()
        while True:
            data += "more"
        def size():
            log.info("asked for", SIZE)
            return SIZE
        raise SystemExit(size())
    """
    assert value_of("size()", {"main.py": text}) == 3
    assert_mentions(value_of("len(data)", {"main.py": text}, status=1), "main.py:6", "open")


def test_each_statement_sees_the_names_of_its_time(value_of):
    text = """
        a = 1
        b = a * 10
        a, c = 2, 100
        c += a
    """
    assert value_of("a + b + c", {"main.py": text}) == 114
    assert value_of("c + b + a", {"main.py": text}) == 114


def test_mutations_are_run(value_of):
    text = """
        TABLE, ORDER, LEVEL = {}, [], 0
        TABLE["one"] = 1
        for k in (2, 3):
            ORDER.append(k)
        def register(function):
            TABLE[function.__name__] = function()
            return function
        @register
        def ten():
            return 10
        def configure():
            global LEVEL
            LEVEL = 100
        configure()
    """
    assert value_of("sum(TABLE.values()) + sum(ORDER) + LEVEL", {"main.py": text}) == 116


def test_mutations_through_other_names_are_run(value_of):
    text = """
        import torch
        A, B, C, W = {"part": {}}, {}, {}, torch.zeros(3, 3)
        part = A["part"]
        part["k"] = 1
        for table in (B,):
            table["k"] = 10
        def finish(table):
            table["k"] = 100
        finish(C)
        torch.nn.init.eye_(W)
    """
    assert value_of("A['part']['k'] + B['k'] + C['k'] + W.sum()", {"main.py": text}) == 114


UTIL = """
    LEVEL, TABLE = 1, {"k": 1}
    FIRST = LEVEL * 100
    def finish(table):
        table["k"] = 20
    def configure(level):
        global LEVEL
        LEVEL = TABLE["k"] = level
    def level():
        return LEVEL
    def train(table):
        open("train.txt").read(table["k"])
"""


@pytest.mark.parametrize(
    ("text", "expression", "expected"),
    [
        ("from util import finish\nC = {}\nfinish(C)", "C['k']", 20),
        ("import util\nC = {}\nutil.finish(table=C)", "C['k']", 20),
        ("from util import configure, level, FIRST\nconfigure(2)", "level() + FIRST", 102),
        ("from util import configure, TABLE\nconfigure(2)", "TABLE['k']", 2),
        ("from util import configure, LEVEL\nconfigure(2)", "LEVEL", 1),
        ("from util import train\nC = {'k': 3}\ntrain(C)", "C['k']", 3),
        ("K = 1\nglobals().update(K=2)", "K", 2),
        ("K = 1\nglobals()['K'] = 2", "K", 2),
    ],
)
def test_changes_from_afar_are_run(value_of, text, expression, expected):
    assert value_of(expression, {"main.py": text, "util.py": UTIL}) == expected


def test_global_that_another_file_has_replaced_is_not_read_late(value_of):
    files = {"main.py": "from util import configure, level, LEVEL\nconfigure(2)", "util.py": UTIL}
    assert_mentions(value_of("level() + LEVEL", files, status=1), "main.py:1", "later call")


def test_generator_that_runs_ahead_may_change_only_its_own_objects(value_of):
    text = """
        def count(log=None):
            log = [] if log is None else log
            for k in range(3):
                log.append(k)
                yield len(log)
    """
    assert value_of("next(count())", {"main.py": text}) == 1
    assert_mentions(value_of("next(count([]))", {"main.py": text}, status=1), "made outside")


def test_fallback_for_an_absent_package(value_of):
    text = """
        try:
            from absent import SPEED
        except ImportError:
            SPEED = 1
        if __name__ == "__main__":
            SPEED = 2
    """
    assert value_of("SPEED", {"main.py": text}) == 1


def test_packages_and_relative_imports(value_of):
    files = {
        "project/models/net.py": """
            from . import ONE, sibling
            from ..shared.numbers import *
            from project.shared import numbers as same
            import models.sibling
        """,
        "project/models/__init__.py": "from .sibling import ONE",
        "project/models/sibling.py": "from . import net\nONE, TWO = 1, 2",
        "project/shared/numbers.py": "__all__ = ['TEN']\nTEN, ONE = 10, 1000",
    }
    assert value_of("ONE + sibling.TWO + TEN + same.TEN + models.sibling.TWO", files) == 25


def test_import_path(value_of, tmp_path):
    files = {"app/main.py": "from base.sizes import WIDTH", "vendor/base/sizes.py": "WIDTH = 7"}
    assert_mentions(value_of("WIDTH + 1", files, status=1), "'base.sizes'", "-I")
    assert value_of("WIDTH + 1", files, "-I", tmp_path / "vendor") == 8


def test_error_in_an_imported_file_points_there(value_of):
    files = {"main.py": "from other import SIZE", "other.py": "\nSIZE = (1,"}
    assert_mentions(value_of("SIZE", files, status=1), "other.py:2")


def test_primitives_are_private(value_of):
    assert_mentions(value_of("_prim.rank(x)", {"main.py": "import _prim"}, status=1), "'_prim'")

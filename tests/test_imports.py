"""Finding modules, and what happens where one is absent."""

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


def test_cycle_that_is_entered_at_the_source(value_of):
    files = {
        "kit/net.py": "from kit.parts import Part\nclass Net(Part): size = 3",
        "kit/__init__.py": "from .large import Large",
        "kit/large.py": "from .net import Net\nclass Large(Net): ...",
        "kit/parts.py": "class Part:\n kinds = []\n def __init_subclass__(c): c.kinds.append(c)",
    }
    assert value_of("Net.size + 10 * len(Net.kinds)", files) == 23


def test_installed_package_runs_only_if_it_is_used(value_of, tmp_path):
    files = {
        "main.py": "import table, tool",
        "site-packages/table/__init__.py": "ROWS = []\nfrom . import row",
        "site-packages/table/row.py": "import table\ntable.ROWS.append(1)",
        "site-packages/tool.py": "import table\nwhile True: table.ROWS.append(2)",
    }
    assert value_of("len(table.ROWS)", files, "-I", tmp_path / "site-packages") == 1


def test_additions_to_the_system_path(value_of):
    text = """
        import os, sys
        from pathlib import Path
        sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
        sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "first"))
        sys.path.append("../last")
        import one, ten, hundred
    """
    files = {"app/main.py": text, "app/ten.py": "N = 0", "first/ten.py": "N = 10"}
    files |= {"one.py": "N = 1", "last/hundred.py": "N = 100", "last/one.py": "N = 0"}
    assert value_of("one.N + ten.N + hundred.N", files) == 111


@pytest.mark.parametrize(
    "use",
    ["absent.find() is None", "isinstance(absent.SIZE, int)", "f'{absent.NAME}' == 'a'",
     "torch.nn.Sequential(absent.Layer())"],
)  # fmt: skip
def test_nothing_is_assumed_of_what_an_absent_package_gives(value_of, use):
    assert_mentions(value_of(use, {"main.py": "import absent, torch"}, status=1), "error")


def test_timing_for_a_log_is_harmless(value_of):
    text = (
        "import time\ndef f():\n start = time.time()\n print(f'{1e3 * (time.time() - start):.1f}')"
    )
    assert value_of("f() or 1", {"main.py": text}) == 1


def test_import_inside_a_time_loop(harness):
    source = """
        def f(x):
            h = x[0]
            for row in x:
                import late
                late.SEEN["steps"] += 1
                h = h * late.SEEN["scale"] + row
            steps, late.SEEN["steps"] = late.SEEN["steps"], 0
            return h * steps
    """
    model = harness.model("f", "f32[T,3]", source)
    write(model.folder, {"late.py": "SEEN = {'steps': 0}\nSEEN['scale'] = 0.5\nopen('absent')"})
    x = torch.ones(6, 3)
    assert model.run("vm", {"x": x})["out"].tolist() == [6 * (2 - 2**-6)] * 3


def test_import_path(value_of, tmp_path):
    files = {"app/main.py": "from base.sizes import WIDTH", "vendor/base/sizes.py": "WIDTH = 7"}
    assert_mentions(value_of("WIDTH + 1", files, status=1), "'base.sizes'", "-I")
    assert value_of("WIDTH + 1", files, "-I", tmp_path / "vendor") == 8


def test_error_in_an_imported_file_points_there(value_of):
    files = {"main.py": "from other import SIZE", "other.py": "\nSIZE = (1,"}
    assert_mentions(value_of("SIZE", files, status=1), "other.py:2")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("#" * (17 << 20), "larger than"),
        ("SIZE = " + "(" * 201 + "1" + ")" * 201, "more than 200 levels"),
        ("def down(): return down()\nSIZE = down()", "more than 1000 deep"),
        ("SIZE = 'a' * 10**12", "30000000 steps"),
    ],
    ids=["size", "brackets", "calls", "steps"],
)
def test_limits_hold_in_an_imported_file_that_is_used(value_of, text, words):
    files = {"main.py": "from other import SIZE", "other.py": text}
    assert_mentions(value_of("SIZE", files, status=1), "other.py", words)
    assert value_of("1", files) == 1


def test_long_chain_of_imports(value_of):
    files = {f"m{i}.py": f"from m{i + 1} import SIZE" for i in range(1100)}
    assert_mentions(value_of("SIZE", files | {"m1100.py": "SIZE = 1"}, status=1), "deep")


def test_primitives_are_private(value_of):
    assert_mentions(value_of("_prim.rank(x)", {"main.py": "import _prim"}, status=1), "'_prim'")

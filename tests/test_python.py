"""Builtins and the standard library against CPython.

Each file in tests/python/ defines what it needs and then lists expressions, one to a line. rnnc
must give the repr that CPython gives, or raise an exception of the same class. A line that ends
in "# 3.12" has another result in older versions, and is left out there.
"""

import math
import sys
from pathlib import Path

import pytest
import torch
from harness import rnnc

CASES = sorted((Path(__file__).parent / "python").glob("*.txt"))
SEPARATOR = "\n---\n"
NEWER = "  # 3.12"

OUTCOME = """
def outcome(compute):
    try:
        return repr(compute())
    except Exception as error:
        return type(error).__name__
"""

CHECK = """
def check(x):
    seen = [(text, outcome(compute), expected) for text, compute, expected in CASES]
    wrong = [f"{text} gave {got}, not {right}" for text, got, right in seen if got != right]
    assert not wrong, "\\n".join(wrong)
    return x
"""


def evaluate(folder, definitions, rows, status):
    path = folder / "cases.py"
    path.write_text(f"{definitions}\n{OUTCOME}\nCASES = [\n{''.join(rows)}]\n{CHECK}")
    return rnnc("inspect", path, "--model=check", "--inputs=f32[1]", "--engine=vm", status=status)


def row(expression, expected):
    return f"    ({expression!r}, lambda: ({expression}), {expected!r}),\n"


@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_same_as_cpython(path, tmp_path):
    definitions, listed = path.read_text().split(SEPARATOR)
    scope = {"__name__": __name__}
    exec(definitions + OUTCOME, scope)
    lines = [line for line in listed.splitlines() if line]
    if sys.version_info < (3, 12):
        lines = [line for line in lines if not line.endswith(NEWER)]
    expressions = [line.removesuffix(NEWER) for line in lines]
    rows = [row(text, eval(f"outcome(lambda: ({text}))", scope)) for text in expressions]
    evaluate(tmp_path, definitions, rows, status=0)


def test_a_difference_is_noticed(tmp_path):
    assert "1 + 1 gave 2, not 3" in evaluate(tmp_path, "", [row("1 + 1", "3")], status=1).stderr


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("2**64", "more than 64 bits"),
        ("(-8) ** 0.5", "complex"),
        ("'é'.title()", "outside ASCII"),
        ("'ß'.upper()", "U+00DF"),
        (r"'\N{DEGREE SIGN}'", "must be known"),
        ("f'{x.sum().item()}'", "must be known"),
        ("open('weights.txt')", "cannot open files"),
    ],
)
def test_what_is_unsupported_says_so(harness, expression, words):
    harness.check_error(f"lambda x: x * len(str({expression}))", "x=f32[T]", words)


def test_numbers_known_only_at_run_time(harness):
    source = """
        def f(x, n, a):
            t = len(x)
            whole = [abs(n - t), max(n, t, 4), min([n, t]), *divmod(n, 3), round(a), math.floor(a),
                     math.ceil(t / 4), math.ceil(math.log2(n)), math.prod([n, t]), n in (2, 8)]
            real = [abs(a), max(a, -2), math.sqrt(t), math.log(n, 3), math.cosh(a), math.atan(a),
                    math.asinh(a), math.copysign(t, a), math.hypot(a, t), round(a / 7, 2),
                    max(1.0, a * math.nan)]
            return torch.tensor(whole), x[0] * torch.tensor(real)
    """
    sizes = [{"T": 5, "n": 8}, {"T": 12, "n": 3}]
    data = {"a": torch.tensor(-math.e, dtype=torch.float64)}
    harness.check("f", "x=f32[T], n=int, a=float", source=source, sizes=sizes, data=data)


@pytest.mark.parametrize(
    ("call", "words"),
    [("sqrt(a)", "domain"), ("log(a + 2)", "domain"), ("pow(a, 0.5)", "domain"),
     ("exp(-400 * a)", "range")],
)  # fmt: skip
def test_math_raises_at_run_time_too(harness, call, words):
    data = {"a": torch.tensor(-2.0, dtype=torch.float64)}
    harness.check_error(f"lambda a: math.{call}", "a=float", words, data=data, engines=["vm"])


def test_recursion_that_only_the_input_ends(harness):
    source = "def total(x):\n return x[0] + total(x[1:]) if len(x) > 1 else x[0]"
    harness.check_error("total", "x=f32[T]", "total() calls itself", "loop", source=source)
    harness.check("total", "x=f32[6]", source=source, engines=["vm"])


def test_record_from_setup_is_a_result_like_any_other(harness):
    source = """
        import dataclasses
        @dataclasses.dataclass
        class Result:
            total: Tensor
            kind: str = "sum"
        RESULT = Result(torch.ones(2))
    """
    model = harness.model("lambda x: RESULT", "f32[2]", source, oracle=lambda x: x)
    assert model.run("vm", {"x": torch.zeros(2)})["out.total"].tolist() == [1, 1]

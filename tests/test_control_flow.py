"""Loops, conditions, views and writes in place behave as in eager PyTorch."""

import ast
import re

import pytest
from harness import TEST_MODELS, rnnc

LOOPS = TEST_MODELS / "time_loops.py"
FLOWS = TEST_MODELS / "control_flow.py"
IDIOMS = re.findall(r"def (by_\w+)", LOOPS.read_text())
CASES = [
    pytest.param(source, node.name, id=node.name)
    for source in (FLOWS, TEST_MODELS / "data_flow.py")
    for node in ast.parse(source.read_text()).body
    if isinstance(node, ast.FunctionDef)
    and [parameter.arg for parameter in node.args.args] == ["x"]
    and node.name != "maybe_halved"
]
SIZES = [{"T": 6, "B": 2}, {"T": 13, "B": 3}, {"T": 2, "B": 1}, {"T": 8, "B": 2}]


def loops_in(model):
    """The first line of each loop in a model's IR, before it is optimised."""
    text = rnnc("compile", *model.arguments, "--emit", "ir", "-O0").stdout
    return re.findall(r"= (loop|while) ", text)


@pytest.mark.parametrize("idiom", IDIOMS)
def test_time_loop(harness, idiom):
    sizes = [{"T": 7, "B": 2}, {"T": 1, "B": 3}]
    model = harness.check(
        "Recurrence()", "f32[T,B,3]", LOOPS, method=idiom, sizes=sizes, engines=["jit"]
    )
    assert loops_in(model) == ["loop"]


@pytest.mark.parametrize("idiom", IDIOMS)
def test_time_loop_of_fixed_length_stays_one_loop(harness, idiom):
    model = harness.check("Recurrence()", "f32[30,2,3]", LOOPS, method=idiom, engines=["vm"])
    assert loops_in(model) == ["loop"]


def test_step_that_may_stop_is_emitted_once(harness):
    source = """
        def decode(x):
            h = x[0]
            for frame in x:
                h = torch.cat([h, frame], 1).sigmoid()
                if x.dim() == 3:
                    if h.max() > 0.9:
                        break
                h = h[:, :3].tanh()
                x[0].add_(h)
            return x[0]
    """
    model = harness.model("decode", "f32[T,B,3]", source)
    text = rnnc("compile", *model.arguments, "--emit", "ir", "-O0").stdout
    assert text.count("sigmoid") == text.count("tanh") == 1
    assert not re.search(r"\[B, n\d*\]", text)


def test_work_on_known_numbers_is_done_at_compile_time(harness):
    model = harness.check(
        "lambda x: x.view(-1, [k for k in range(2, 99) if 6 % k == 0][1])", "f32[T,B,3]"
    )
    assert loops_in(model) == []


@pytest.mark.parametrize(("source", "case"), CASES)
def test_control_flow(harness, source, case):
    harness.check(case, "x=f32[T,B,3]", source, sizes=SIZES, engines=["vm", "so"])


@pytest.mark.parametrize("leave", ["break", "continue"])
def test_fixed_lengths_join_into_a_run_time_length(harness, leave):
    source = f"""
        def f(x):
            results = []
            for scale in [1.0, -2.0, 0.5] * 4:
                out = x[:1]
                for frame in x:
                    if (frame * scale).max() > 1:
                        {leave}
                    out = torch.cat([out, frame[None]])
                results.append(out)
            return [out.sigmoid() for out in results]
    """
    model = harness.check("f", "f32[3,B,2]", source, engines=["vm"])
    text = rnnc("compile", *model.arguments, "--emit", "ir", "-O0").stdout
    assert text.count("sigmoid") == 12


@pytest.mark.parametrize(
    ("empty", "full", "items"),
    [
        ("[None, None]", "[h, c]", "state"),
        ("(None, None)", "(h, c)", "state"),
        ("{'h': None, 'c': None}", "{'h': h, 'c': c}", "state['h'], state['c']"),
    ],
)
def test_items_that_go_back_to_none(harness, empty, full, items):
    source = f"""
    def f(x):
        state, outputs = {empty}, []
        for frame in x:
            h, c = {items}
            h, c = (frame, frame) if h is None else (h + frame, c * frame)
            outputs.append(h + c)
            state = {empty} if frame.sum() > 0 else {full}
        return torch.stack(outputs)
    """
    harness.check("f", "f32[T,3]", source, sizes=[{"T": 12}], engines=["vm"])


def test_a_later_step_that_always_raises(harness):
    source = """
    def f(x):
        h = total = x[0]
        for t in range(1, len(x)):
            total = total + h
            h = (1, 2)[t]
        return total
    """
    options = {"source": source, "engines": ["vm"]}
    harness.check("f", "x=f32[T,3]", sizes=[{"T": 1}, {"T": 2}], **options)
    harness.check_error("f", "x=f32[T,3]", "out of range", sizes={"T": 3}, **options)

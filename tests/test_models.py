"""Conversion accuracy of the models in models/."""

import pytest
import torch
from accuracy import flatten
from harness import MODELS

LSTM = MODELS / "layer_norm_lstm.py"
SIZES = [{"T": 1, "B": 1}, {"T": 7, "B": 2}, {"T": 18, "B": 5}]
STATE = "(f32[B,21], f32[B,21])"

# (source, model, the type of its state); each takes 5 features.
CASES = {
    "lstm": (LSTM, "lstm(5, 21)", STATE),
    "reverse": (LSTM, "reverse_lstm(5, 21)", STATE),
    "bidirectional": (LSTM, "bidirectional_lstm(5, 21)", f"({STATE},) * 2"),
    "stacked": (LSTM, "stacked_lstm(5, 21, 3)", f"[{STATE}] * 3"),
    "stacked-bidirectional": (LSTM, "stacked_lstm(5, 21, 3, True)", f"[({STATE},) * 2] * 3"),
    "gru": (MODELS / "gru.py", "stacked_gru(5, 19, 2, True)", "[(f32[B,19],) * 2] * 2"),
    "projected": (
        MODELS / "projected_lstm.py",
        "projected_lstm(5, 24, 9)",
        "(f32[B,9], f32[B,24])",
    ),
}
each_case = pytest.mark.parametrize(("source", "model", "state"), CASES.values(), ids=CASES)


@each_case
def test_from_a_given_state(harness, source, model, state):
    harness.check(model, f"f32[T,B,5], {state}", source, sizes=SIZES)


@each_case
def test_from_zeros(harness, source, model, state):
    harness.check(model, "f32[T,B,5]", source, sizes=SIZES[:2])


@each_case
def test_without_optimisation(harness, source, model, state):
    harness.check(model, f"f32[T,B,5], {state}", source, sizes=SIZES[1:2], flags=["-O0"])


@pytest.mark.parametrize("width", [3, 4, 7, 8, 9, 15, 16, 17, 33, 64])
def test_widths_around_the_vector_width(harness, width):
    model, inputs = f"lstm({width}, {width})", f"f32[T,B,{width}]"
    harness.check(model, inputs, LSTM, sizes=SIZES[1:], engines=["so", "vm"])


def test_fixed_sizes(harness):
    harness.check("lstm(32, 32)", "f32[20,1,32]", LSTM)


def test_a_long_sequence(harness):
    harness.check("gru(3, 16)", "f32[T,B,3]", MODELS / "gru.py", sizes=[{"T": 2000, "B": 1}])


def test_two_threads(harness):
    sizes = [{"T": 9, "B": 1}, {"T": 9, "B": 6}]
    harness.check("bidirectional_lstm(40, 200)", "f32[T,B,40]", LSTM, sizes=sizes, threads=2)


def test_each_step_from_the_true_state(harness, engine):
    """Errors that a recurrence damps or amplifies show here at their own size."""
    model = harness.model("lstm(5, 21)", f"x=f32[1,3,5], state={STATE.replace('B', '3')}", LSTM)
    call = model.draw({})
    for _ in range(4):
        truth = model.expect([call], wide=True)
        actual = model.run(engine, flatten(call.arguments))
        torch.testing.assert_close(actual, truth, rtol=0, atol=1e-5, check_dtype=False)
        state = truth["out.1.0"].float(), truth["out.1.1"].float()
        call.arguments = {"x": torch.randn(1, 3, 5), "state": state}

"""Faults that users of other compilers have met, each with an answer that is known in advance."""

import math

import pytest
import torch
from harness import MODELS, save_tensors
from torch import nn
from torch.testing import assert_close

LSTM = MODELS / "layer_norm_lstm.py"

STREAM = """
class Stream(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.LSTM(3, 10, 2)
        self.state = None

    def forward(self, x):
        y, self.state = self.rnn(x, self.state)
        return y, self.state
"""

DECAY = """
def decay(x):
    level, levels = x[0], []
    for step in x[1:]:
        level = 0.75 * level + step
        levels.append(level)
    return torch.stack(levels)
"""

PACKED = """
class Packed(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.LSTM(3, 5, bidirectional=True)

    def forward(self, x, lengths):
        packed = nn.utils.rnn.pack_padded_sequence(x, lengths, enforce_sorted=False)
        return nn.utils.rnn.pad_packed_sequence(self.rnn(packed)[0])[0]
"""


def test_layer_norm_at_a_large_mean(harness, engine):
    model = harness.model("lambda x: F.layer_norm(x, [4])", "f32[4]")
    y = model.run(engine, {"x": 40000 + torch.arange(4.0)})["out"]
    assert_close(y, torch.tensor([-1.3416, -0.4472, 0.4472, 1.3416]), rtol=0, atol=1e-4)


def test_saturation_in_every_lane_and_the_tail(harness, engine):
    extremes = torch.tensor([90, -90, 1e4, -1e4, math.inf, -math.inf, 0])
    x = extremes.repeat(67)  # 7 is prime to every vector width, so each value visits each lane
    y = harness.model("lambda x: (x.sigmoid(), x.tanh())", "f32[N]").run(engine, {"x": x})
    assert_close(y["out.0"], (x.sign() + 1) / 2, rtol=0, atol=1e-7)
    assert_close(y["out.1"], x.sign(), rtol=0, atol=0)


def test_softplus_does_not_overflow(harness, engine):
    model = harness.model("lambda x: (F.softplus(x), F.logsigmoid(-x))", "f32[1]")
    y = model.run(engine, {"x": torch.tensor([100.0])})
    assert (y["out.0"].item(), y["out.1"].item()) == (100, -100)


def test_gradient_of_softplus(harness, engine):
    gradient = "lambda x: torch.autograd.grad(F.softplus(x.requires_grad_()).sum(), x)[0]"
    y = harness.model(gradient, "f32[2]").run(engine, {"x": torch.tensor([100.0, 0.0])})
    assert_close(y["out"], torch.tensor([1.0, 0.5]))


def test_chunks_with_the_state_passed_along(harness, engine):
    model = harness.model("lstm(3, 10)", "f32[T,2,3], (f32[2,10], f32[2,10])", LSTM)
    call = model.draw({"T": 12}).tensors
    whole = model.run(engine, call)
    pieces = []
    for chunk in call["x"].split([1, 4, 7]):
        y = model.run(engine, call | {"x": chunk})
        call = {"state.0": y["out.1.0"], "state.1": y["out.1.1"]}
        pieces.append(y["out.0"])
    assert_close(y | {"out.0": torch.cat(pieces)}, whole, rtol=0, atol=2e-5)


def test_chunks_with_the_state_kept_in_the_instance(harness, engine):
    model = harness.model("Stream()", "f32[T,2,3]", STREAM)
    x = torch.randn(12, 2, 3)
    whole = model.run(engine, {"x": x})
    last = model.run(engine, *({"x": chunk} for chunk in x.split([1, 4, 7])))
    assert_close(last, whole | {"out.0": whole["out.0"][5:]}, rtol=0, atol=2e-5)


def test_silence_after_an_impulse_decays_to_zero(harness, engine):
    """Left alone, the level would stick at a denormal, where every step is many times slower."""
    x = torch.zeros(5001, 9)
    x[0] = 1
    levels = harness.model("decay", "f32[T,9]", DECAY).run(engine, {"x": x})["out"]
    assert levels[0].eq(0.75).all() and levels[-1].eq(0).all()
    assert levels[levels != 0].min() >= torch.finfo(torch.float32).tiny


def test_packed_rows_match_their_runs_alone(harness, engine):
    model = harness.model("Packed()", "f32[T,B,3], i64[B]", PACKED)
    x = torch.randn(4, 2, 3)
    y = model.run(engine, {"x": x, "lengths": torch.tensor([2, 4])})["out"]
    for row, length in enumerate([2, 4]):
        assert_close(y[:length, row], model.twin.rnn(x[:length, row])[0], rtol=0, atol=1e-5)
        assert y[length:, row].eq(0).all()


@pytest.mark.parametrize(("in_file", "in_model"), [(2, 1), (1, 2)])
def test_weights_for_another_depth(harness, tmp_path, in_file, in_model):
    weights = save_tensors(nn.LSTM(3, 4, in_file).state_dict(), tmp_path / "weights")
    keys = ["weight_ih_l1", "weight_hh_l1", "bias_ih_l1", "bias_hh_l1"]
    harness.check_error(
        f"nn.LSTM(3, 4, {in_model})", "f32[T,B,3]", *keys, flags=["--weights", weights]
    )

"""`--weight-type` rounds the weights, and changes nothing else."""

import pytest
import torch
from harness import rnnc

WEIGHT_TYPES = ["f16", "bf16", "int8"]


def whole_numbers(shape, largest):
    """With `largest` in each row, so that a row's scale is exactly 1."""
    numbers = torch.randint(-largest, largest + 1, tuple(shape)).float()
    numbers[..., 0] = largest
    return numbers


@pytest.mark.parametrize("weight_type", WEIGHT_TYPES)
@pytest.mark.parametrize(("depth", "columns"), [(7, 21), (1100, 250), (333, 70)])
def test_weights_that_need_no_rounding_stay_exact(harness, weight_type, depth, columns):
    model = harness.model(
        f"nn.Linear({depth}, {columns})", f"f32[T,B,{depth}]", flags=["--weight-type", weight_type]
    )
    model.twin.weight.data = whole_numbers((columns, depth), 127) / 128
    data = {"input": lambda shape, _: whole_numbers(shape, 32767) / 32768}
    model.check(harness.engines, [{"T": 1, "B": 1}, {"T": 9, "B": 3}], data, threads=2)


@pytest.mark.parametrize(
    ("weight_type", "item_bytes", "bound"), [("f16", 2, 1e-3), ("bf16", 2, 1e-2), ("int8", 1, 2e-2)]
)
def test_a_recurrence_is_smaller_and_stays_close(harness, weight_type, item_bytes, bound):
    model = harness.model("nn.LSTM(256, 256)", "f32[T,B,256]", flags=["--weight-type", weight_type])
    call = model.draw({"T": 20, "B": 2})
    call.tensors["input"][3] = 0  # a silent row has no scale
    truth = model.expect([call], wide=True)["out.0"]
    for engine in harness.engines:
        assert (model.run(engine, call.tensors)["out.0"] - truth).abs().max() < bound
    assert model.library.stat().st_size < 8 * 256 * 256 * item_bytes + 150_000


@pytest.mark.parametrize("scale", [1e6, 1e-6])
def test_a_matrix_beyond_the_range_of_f16_stays_f32(harness, scale):
    model = harness.model("nn.Linear(7, 21, False)", "f32[T,7]", flags=["--weight-type", "f16"])
    model.twin.weight.data *= scale
    model.check(harness.engines)
    assert "stays f32" in rnnc("inspect", *model.target("vm")).stderr

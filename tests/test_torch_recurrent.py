"""nn.LSTM, nn.GRU, nn.RNN, their cells, and packed sequences."""

import pytest
import torch
from inputs import integers

LAYERS = [
    ("nn.LSTM(5, 7)", "f32[T,B,5]"),
    ("nn.LSTM(5, 7, 2, batch_first=True, bidirectional=True)", "f32[B,T,5], (f32[4,B,7],) * 2"),
    ("nn.LSTM(5, 7, 2, bias=False, dropout=0.5, proj_size=3)", "f32[T,5], (f32[2,3], f32[2,7])"),
    ("nn.GRU(5, 19, 2, bidirectional=True)", "f32[T,B,5]"),
    ("nn.GRU(5, 4, bias=False, batch_first=True)", "f32[T,5], f32[1,4]"),
    ("nn.RNN(5, 7, 2, 'relu')", "f32[T,B,5], f32[2,B,7]"),
    ("nn.RNN(5, 7, bidirectional=True)", "f32[T,B,5]"),
    ("nn.LSTMCell(5, 7)", "f32[B,5], (f32[B,7],) * 2"),
    ("nn.GRUCell(5, 7, bias=False)", "f32[5]"),
    ("nn.RNNCell(5, 7, nonlinearity='relu')", "f32[B,5], f32[B,7]"),
]

PACKED = """
    from torch.nn.utils import rnn

    class Packed(nn.Module):
        def __init__(self, layer):
            super().__init__()
            self.layer = layer

        def forward(self, x, lengths, state=None):
            packed = rnn.pack_padded_sequence(x, lengths, enforce_sorted=False)
            packed, state = self.layer(packed._replace(data=packed.data.tanh()), state)
            padded = rnn.pad_packed_sequence(packed, True, padding_value=-1, total_length=len(x))
            return rnn.pad_packed_sequence(packed), padded, state, packed.batch_sizes

    def in_order(x, lengths):
        packed = rnn.pack_padded_sequence(x, lengths, batch_first=True)
        rows = [x[0, :2], x[1], x[0, :1]]
        return (
            packed.data,
            rnn.pad_packed_sequence(rnn.PackedSequence(packed.data, packed.batch_sizes.clone())),
            rnn.pad_sequence(rows, padding_value=3, padding_side="left"),
            rnn.unpack_sequence(rnn.pack_sequence(rows, enforce_sorted=False)),
        )
"""


@pytest.mark.parametrize(("layer", "inputs"), LAYERS)
def test_layer(harness, layer, inputs):
    sizes = [{"T": 1, "B": 1}, {"T": 9, "B": 3}]
    harness.check(layer, inputs, sizes=sizes, engines=["so", "vm"])


@pytest.mark.parametrize(
    ("layer", "state"),
    [
        ("nn.LSTM(3, 4, 2, bidirectional=True)", ", state=(f32[4,B,4],) * 2"),
        ("nn.GRU(3, 4, bidirectional=True)", ""),
    ],
)
def test_packed_sequences(harness, layer, state):
    inputs = "x=f32[T,B,3], lengths=i64[B]" + state
    data = {"lengths": integers(1, "T")}
    harness.check(f"Packed({layer})", inputs, PACKED, data=data, engines=["so", "vm"])


def test_packing_in_order(harness):
    data = {"lengths": torch.tensor([4, 2, 2])}
    harness.check("in_order", "x=f32[3,T,2], lengths=i64[3]", PACKED, data=data, engines=["vm"])


@pytest.mark.parametrize(
    ("lengths", "message"),
    [([2, 4, 1], "must not increase"), ([4, 2, 0], "a length is 0"), ([7, 2, 1], "has 6 steps")],
)
def test_bad_lengths(harness, lengths, message):
    harness.check_error(
        "in_order", "x=f32[3,T,2], lengths=i64[3]", "pack_padded_sequence", message,
        source=PACKED, data={"lengths": torch.tensor(lengths)}, engines=["vm"],
    )  # fmt: skip


def test_a_subclass_may_check_its_arguments(harness):
    source = """
        class Checked(nn.LSTM):
            def forward(self, x, state):
                self.check_forward_args(x, state, None)
                return x * sum(self.get_expected_hidden_size(x, None))
    """
    model, inputs = "Checked(3, 4, 2, proj_size=2)", "f32[T,B,3], (f32[2,B,2], f32[2,B,{}])"
    harness.check(model, inputs.format(4), source, engines=["vm"])
    harness.check_error(model, inputs.format(2), "the cell state", source=source)

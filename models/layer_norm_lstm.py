"""The LSTM of "Layer Normalization" (Ba, Kiros and Hinton, 2016).

rnnc bench models/layer_norm_lstm.py --model 'lstm(64, 64)' --random-weights 0 \\
    --inputs 'f32[100,1,64]'
"""

import torch
from layers import Bidirectional, Forward, Reverse, stack
from torch import nn


class LayerNormLSTMCell(nn.Module):
    """Normalises the input's and the state's share of the gates, and the memory on its way out."""

    def __init__(self, input_size, hidden_size):
        super().__init__()
        self.hidden_size = hidden_size
        self.from_input = nn.Linear(input_size, 4 * hidden_size, bias=False)
        self.from_hidden = nn.Linear(hidden_size, 4 * hidden_size, bias=False)
        self.input_norm = nn.LayerNorm(4 * hidden_size)
        self.hidden_norm = nn.LayerNorm(4 * hidden_size)
        self.memory_norm = nn.LayerNorm(hidden_size)

    def forward(self, x, state=None):
        if state is None:
            state = (x.new_zeros(len(x), self.hidden_size),) * 2
        hidden, memory = state
        gates = self.input_norm(self.from_input(x)) + self.hidden_norm(self.from_hidden(hidden))
        write, keep, candidate, read = gates.chunk(4, dim=-1)
        memory = torch.sigmoid(keep) * memory + torch.sigmoid(write) * torch.tanh(candidate)
        hidden = torch.sigmoid(read) * torch.tanh(self.memory_norm(memory))
        return hidden, (hidden, memory)


def lstm(input_size, hidden_size):
    return Forward(LayerNormLSTMCell(input_size, hidden_size))


def reverse_lstm(input_size, hidden_size):
    return Reverse(LayerNormLSTMCell(input_size, hidden_size))


def bidirectional_lstm(input_size, hidden_size):
    return Bidirectional(
        LayerNormLSTMCell(input_size, hidden_size), LayerNormLSTMCell(input_size, hidden_size)
    )


def stacked_lstm(input_size, hidden_size, depth, bidirectional=False):
    return stack(LayerNormLSTMCell, input_size, hidden_size, depth, bidirectional)

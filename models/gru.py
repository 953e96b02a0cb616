"""A GRU as Cho et al. (2014) define it: the reset gate acts before the recurrent product.

nn.GRU applies it afterwards, so no vendor's kernel computes this one.
"""

import torch
from layers import Forward, stack
from torch import nn


class GRUCell(nn.Module):
    def __init__(self, input_size, hidden_size):
        super().__init__()
        self.hidden_size = hidden_size
        self.from_input = nn.Linear(input_size, 3 * hidden_size)
        self.to_gates = nn.Linear(hidden_size, 2 * hidden_size, bias=False)
        self.to_candidate = nn.Linear(hidden_size, hidden_size, bias=False)

    def forward(self, x, hidden=None):
        if hidden is None:
            hidden = x.new_zeros(len(x), self.hidden_size)
        gates, candidate = self.from_input(x).split(2 * self.hidden_size, dim=-1)
        reset, keep = torch.sigmoid(gates + self.to_gates(hidden)).chunk(2, dim=-1)
        candidate = torch.tanh(candidate + self.to_candidate(reset * hidden))
        hidden = keep * hidden + (1 - keep) * candidate
        return hidden, hidden


def gru(input_size, hidden_size):
    return Forward(GRUCell(input_size, hidden_size))


def stacked_gru(input_size, hidden_size, depth, bidirectional=False):
    return stack(GRUCell, input_size, hidden_size, depth, bidirectional)

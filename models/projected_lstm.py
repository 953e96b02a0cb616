"""An LSTM whose output is projected to a smaller size (Sak, Senior and Beaufays, 2014).

All gates come from one product with `cat([x, hidden])`, as many hand-written cells have it.
"""

import torch
from layers import Forward
from torch import nn


class ProjectedLSTMCell(nn.Module):
    def __init__(self, input_size, memory_size, output_size):
        super().__init__()
        self.gates = nn.Linear(input_size + output_size, 4 * memory_size)
        self.projection = nn.Linear(memory_size, output_size, bias=False)

    def forward(self, x, state=None):
        if state is None:
            output_size, memory_size = self.projection.weight.shape
            state = x.new_zeros(len(x), output_size), x.new_zeros(len(x), memory_size)
        hidden, memory = state
        write, keep, candidate, read = self.gates(torch.cat([x, hidden], dim=-1)).chunk(4, dim=-1)
        memory = torch.sigmoid(keep) * memory + torch.sigmoid(write) * torch.tanh(candidate)
        hidden = self.projection(torch.sigmoid(read) * torch.tanh(memory))
        return hidden, (hidden, memory)


def projected_lstm(input_size, memory_size, output_size):
    return Forward(ProjectedLSTMCell(input_size, memory_size, output_size))

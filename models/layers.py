"""Layers that run any cell over time.

A cell maps `(x, state)` to `(output, state)` for one step, where x is [batch, features]. A layer
does the same for a whole sequence, [time, batch, features], so layers nest freely. A state of None
starts from zeros.
"""

import torch
from torch import nn


class Forward(nn.Module):
    """Runs a cell from the first step to the last."""

    def __init__(self, cell):
        super().__init__()
        self.cell = cell

    def forward(self, x, state=None):
        outputs = []
        for step in x:
            output, state = self.cell(step, state)
            outputs.append(output)
        return torch.stack(outputs), state


class Reverse(nn.Module):
    """Runs a cell from the last step to the first. The outputs line up with the inputs."""

    def __init__(self, cell):
        super().__init__()
        self.cell = cell

    def forward(self, x, state=None):
        outputs = []
        for t in reversed(range(len(x))):
            output, state = self.cell(x[t], state)
            outputs.insert(0, output)
        return torch.stack(outputs), state


class Bidirectional(nn.Module):
    """Runs one cell in each direction, and sets their outputs side by side."""

    def __init__(self, forward_cell, reverse_cell):
        super().__init__()
        self.ahead = Forward(forward_cell)
        self.behind = Reverse(reverse_cell)

    def forward(self, x, state=None):
        ahead_state, behind_state = (None, None) if state is None else state
        ahead, ahead_state = self.ahead(x, ahead_state)
        behind, behind_state = self.behind(x, behind_state)
        return torch.cat([ahead, behind], dim=-1), (ahead_state, behind_state)


class Stack(nn.Module):
    """Feeds each layer's outputs to the next. The state is a list with an item for each layer."""

    def __init__(self, layers):
        super().__init__()
        self.layers = nn.ModuleList(layers)

    def forward(self, x, state=None):
        final = []
        for depth, layer in enumerate(self.layers):
            x, last = layer(x, None if state is None else state[depth])
            final.append(last)
        return x, final


def stack(cell_type, input_size, hidden_size, depth, bidirectional=False):
    """`depth` layers of `cell_type(features, hidden_size)`."""

    def layer(features):
        if bidirectional:
            return Bidirectional(cell_type(features, hidden_size), cell_type(features, hidden_size))
        return Forward(cell_type(features, hidden_size))

    inner_size = 2 * hidden_size if bidirectional else hidden_size
    return Stack(layer(input_size if level == 0 else inner_size) for level in range(depth))

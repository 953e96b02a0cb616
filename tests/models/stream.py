"""The model that the unit tests of the runtime call."""

import torch
from torch import nn


class Stream(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.mix = nn.Linear(width, width)
        self.recur = nn.Linear(width, width)
        self.register_buffer("calls", torch.zeros((), dtype=torch.int64))
        self.h = None

    def forward(self, x):
        self.calls += 1
        h = x.new_zeros(x.shape[1:]) if self.h is None else self.h
        steps = []
        for frame in x:
            h = torch.tanh(self.mix(frame) + self.recur(h))
            steps.append(h)
        self.h = h
        loud = int((x > 100).sum())
        if loud > 0:
            raise ValueError(f"{loud} inputs are too loud")
        return torch.stack(steps)

    def positive(self, x):
        self.calls += 1
        return x[x > 0]

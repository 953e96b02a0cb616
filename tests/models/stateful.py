"""Modules that keep something from one call to the next. Each takes x = f32[T,B,3]."""

from collections import deque

import torch
from torch import nn

CALLS = 0


class StartsAsNone(nn.Module):
    def __init__(self):
        super().__init__()
        self.rnn = nn.LSTM(3, 4)
        self.state = None

    def forward(self, x):
        y, self.state = self.rnn(x, self.state)
        return y

    def peek(self):
        return torch.zeros(4) if self.state is None else self.state[0].sum((0, 1))

    def reset(self):
        self.state = None
        return 0


class MadeByTheFirstCall(nn.Module):
    def forward(self, x):
        if not hasattr(self, "total"):
            self.total = torch.zeros_like(x[0])
        self.total += x.sum(0)
        return self.total


class ChangesRank(nn.Module):
    def __init__(self):
        super().__init__()
        self.context = torch.zeros(0)

    def forward(self, x):
        if not len(self.context):
            self.context = x.new_zeros(2, *x.shape[1:])
        x = torch.cat([self.context, x])
        self.context = x[-2:]
        return x


class WritesItsBuffer(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("ring", torch.ones(3, 3))
        self.newest = self.ring[0]
        self.position = 0

    def forward(self, x):
        self.ring[self.position] = x.mean((0, 1))
        self.position = (self.position + 1) % 3
        return self.ring * 1, self.newest * 1, self.position


class KeepsScalars(nn.Module):
    def __init__(self):
        super().__init__()
        self.seen, self.level, self.is_odd = 0, 0.0, False

    def forward(self, x):
        self.seen += len(x)
        self.level = 0.9 * self.level + x.mean().item()
        self.is_odd = not self.is_odd
        return self.seen, self.level, -x if self.is_odd else x


class GrowsACache(nn.Module):
    def __init__(self):
        super().__init__()
        self.cache = None

    def forward(self, x):
        self.cache = x if self.cache is None else torch.cat([self.cache, x])
        return self.cache


class GrowsAList(nn.Module):
    def __init__(self):
        super().__init__()
        self.history = []

    def forward(self, x):
        self.history.append(x.mean(0))
        self.history = self.history[-3:]
        return torch.stack(self.history)


class KeepsADeque(nn.Module):
    def __init__(self):
        super().__init__()
        self.history = deque([torch.zeros(3)] * 2, maxlen=2)

    def forward(self, x):
        self.history.append(x.mean((0, 1)))
        return self.history[0] - self.history[1]


class StartsFromAParameter(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.Parameter(torch.zeros(3))
        self.h = self.first.data

    def forward(self, x):
        self.h = (self.h + x.mean((0, 1))).tanh()
        return self.h + self.first


class ResetsOnItsData(nn.Module):
    def __init__(self):
        super().__init__()
        self.h = None

    def forward(self, x):
        for frame in x:
            self.h = frame if self.h is None else self.h * 0.5 + frame
        y = self.h
        if x.sum() > 0:
            self.h = None
        return y


class HasStatefulLayers(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.Sequential(MadeByTheFirstCall(), nn.Unflatten(0, (1, -1)), ChangesRank())
        self.modes = {"mode": "warm"}

    def forward(self, x):
        y = self.layers(x) * (2 if self.modes["mode"] == "warm" else 3)
        self.modes["mode"] = "steady"
        return y


class IsBothReplacedAndWritten(nn.Module):
    def __init__(self):
        super().__init__()
        self.h = torch.ones(3)

    def forward(self, x):
        for frame in x[8:]:
            self.h = (self.h + frame[0]).tanh()
        self.h[0] += 1
        return self.h * 1


class IsAStateMachine(nn.Module):
    def __init__(self):
        super().__init__()
        self.mode = "idle"

    def forward(self, x):
        for frame in x:
            if frame.sum() > 1:
                self.mode = "on" if self.mode == "idle" else "idle"
        return x * len(self.mode)


class KeepsAClosure(nn.Module):
    def __init__(self):
        super().__init__()
        h = 0

        def step(x):
            nonlocal h
            h = h * 0.5 + x.sum(0)
            return h

        self.step = step

    def forward(self, x):
        return self.step(x)


class KeepsScratch(nn.Module):
    """Writes its attributes before it reads them."""

    def __init__(self):
        super().__init__()
        self.last = None

    def forward(self, x):
        self.h = torch.zeros_like(x[0])
        for frame in x:
            self.h = (self.h + frame).tanh()
            self.last = frame
        return self.h


class CountsInAGlobal(nn.Module):
    def forward(self, x):
        global CALLS
        CALLS += 1
        return x, CALLS


class AdaptsToTheBatch(nn.Module):
    def __init__(self):
        super().__init__()
        self.h = None

    def forward(self, x):
        if self.h is None or self.h.size(0) != x.size(1):
            self.h = torch.zeros_like(x[0])
        self.h = self.h + x.sum(0)
        return self.h


class KeepsContextOfWhatItWrites(nn.Module):
    def __init__(self):
        super().__init__()
        self.context = None

    def forward(self, x):
        x = x.permute(1, 2, 0)
        y = torch.cat([x[:, :, :2] if self.context is None else self.context, x], 2)
        self.context = y[:, :, -2:].contiguous()
        return y.relu_()

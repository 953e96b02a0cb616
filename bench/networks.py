"""The models of the benchmark. Every contender takes them from this one file.

They are written as a user would write them, with the annotations that TorchScript needs.
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class LayerNormCell(nn.Module):
    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.ih = nn.Linear(features, 4 * width, bias=False)
        self.hh = nn.Linear(width, 4 * width, bias=False)
        self.norm_ih = nn.LayerNorm(4 * width)
        self.norm_hh = nn.LayerNorm(4 * width)
        self.norm_c = nn.LayerNorm(width)

    def forward(self, x: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
        i, f, g, o = (self.norm_ih(self.ih(x)) + self.norm_hh(self.hh(h))).chunk(4, 1)
        c = self.norm_c(torch.sigmoid(f) * c + torch.sigmoid(i) * torch.tanh(g))
        return torch.sigmoid(o) * torch.tanh(c), c


class ProjectedCell(nn.Module):
    """One product on `cat([x, h])`, and a projection on the way out."""

    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.gates = nn.Linear(features + width, 4 * width)
        self.projection = nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, Tensor]:
        i, f, g, o = self.gates(torch.cat([x, h], 1)).chunk(4, 1)
        c = torch.sigmoid(f) * c + torch.sigmoid(i) * torch.tanh(g)
        return self.projection(torch.sigmoid(o) * torch.tanh(c)), c


class Layer(nn.Module):
    def __init__(self, cell: nn.Module) -> None:
        super().__init__()
        self.cell = cell

    def forward(self, x: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        outputs = []
        for t in range(x.size(0)):
            h, c = self.cell(x[t], h, c)
            outputs.append(h)
        return torch.stack(outputs), h, c


class BothWays(nn.Module):
    def __init__(self, features: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.ahead = Layer(LayerNormCell(features, width))
        self.behind = Layer(LayerNormCell(features, width))

    def forward(self, x: Tensor) -> Tensor:
        zeros = x.new_zeros(x.size(1), self.width)
        ahead = self.ahead(x, zeros, zeros)[0]
        return torch.cat([ahead, self.behind(x.flip(0), zeros, zeros)[0].flip(0)], 2)


class LayerNormStack(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.layers = nn.Sequential(
            *[BothWays(2 * width if level else width, width) for level in range(depth)]
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x)


class StockLSTM(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, width)

    def forward(self, x: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        y, (h, c) = self.lstm(x, (h, c))
        return y, h, c


class FromZeros(nn.Module):
    """The outputs of nn.LSTM or nn.GRU, without a state."""

    def __init__(self, layers: nn.Module) -> None:
        super().__init__()
        self.layers = layers

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x)[0]


class Apply(nn.Module):
    """One op, as a module or a function."""

    def __init__(self, op: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.op = op

    def forward(self, x: Tensor) -> Tensor:
        return self.op(x)


class Attention(nn.Module):
    def forward(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        return F.scaled_dot_product_attention(q, k, v, is_causal=True)


class Backward(nn.Module):
    """The gradients of a layer's squared outputs, for its input and its parameters."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, x: Tensor, h: Tensor, c: Tensor) -> tuple[Tensor, ...]:
        y = self.layer(x.requires_grad_(), h, c)[0]
        return torch.autograd.grad((y * y).sum(), [x, *self.parameters()])


class CTCGradient(nn.Module):
    def forward(self, x: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        frames = torch.full((x.size(1),), x.size(0))
        lengths = torch.full_like(frames, labels.size(1))
        loss = F.ctc_loss(x.requires_grad_().log_softmax(2), labels, frames, lengths)
        return loss, torch.autograd.grad(loss, x)[0]


class TransducerGradient(nn.Module):
    def forward(self, x: Tensor, labels: Tensor) -> tuple[Tensor, Tensor]:
        from torchaudio.functional import rnnt_loss

        frames = torch.full((x.size(0),), x.size(1), dtype=torch.int32)
        lengths = torch.full_like(frames, labels.size(1))
        loss = rnnt_loss(x.requires_grad_(), labels, frames, lengths, blank=0)
        return loss, torch.autograd.grad(loss, x)[0]

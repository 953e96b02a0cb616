"""Models whose saved TorchScript code uses much of what that language has."""

import enum
import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.utils import rnn


class Speech(nn.Module):
    def __init__(self):
        super().__init__()
        self.front = nn.Sequential(
            nn.Conv1d(4, 6, 3, padding=1, padding_mode="reflect"),
            nn.BatchNorm1d(6),
            nn.ReLU(inplace=True),
            nn.MaxPool1d(2),
            nn.Dropout(),
        )
        self.lstm = nn.LSTM(6, 5, 2, bidirectional=True)
        self.gru = nn.GRU(10, 4, batch_first=True)
        self.norm = nn.LayerNorm(4)
        self.head = nn.Linear(4, 3)

    def forward(self, x):
        y = self.lstm(self.front(x.permute(1, 2, 0)).permute(2, 0, 1))[0]
        y, h = self.gru(y.transpose(0, 1))
        rows = y.reshape(y.size(0) * y.size(1), -1)[: x.size(0) // 2 + 1]
        return 1 - 0.5 * F.log_softmax(self.head(self.norm(rows)), -1), h


class Layers(nn.Module):
    """One of each layer whose operator is spelled differently in an archive."""

    def __init__(self):
        super().__init__()
        self.words = nn.Embedding(5, 4, padding_idx=0)
        self.layers = nn.ModuleList(
            [
                *(nn.ELU(0.5), nn.SELU(), nn.CELU(), nn.GELU("tanh"), nn.SiLU(True), nn.Mish()),
                *(nn.LeakyReLU(0.2, True), nn.PReLU(), nn.ReLU6(), nn.Hardtanh(-0.5, 2.0)),
                *(nn.Hardswish(), nn.Hardsigmoid(), nn.LogSigmoid(), nn.Softplus(2.0)),
                *(nn.Softmax(1), nn.GLU(1), nn.Softsign(), nn.Threshold(0.1, -1.0)),
                *(nn.GroupNorm(2, 4), nn.InstanceNorm1d(4, affine=True), nn.Dropout1d()),
                *(nn.Conv1d(4, 2, 3, padding="same"), nn.ConvTranspose1d(4, 2, 3, 2, 1, 1)),
                *(nn.AvgPool1d(3, 2, 1), nn.AdaptiveAvgPool1d(2), nn.AdaptiveMaxPool1d(1)),
                *(nn.Upsample(scale_factor=2.0), nn.Upsample(9, mode="linear")),
                *(nn.ReplicationPad1d(2), nn.ConstantPad1d((1, 0), 3.0), nn.Flatten()),
            ]
        )

    def forward(self, x):
        x = (x + self.words((x[..., 0] > 0).long() * 3)).permute(1, 2, 0)
        results = []
        for layer in self.layers:
            results.append(layer(x.clone()).flatten())
        return torch.cat(results)


class Operators(nn.Module):
    def forward(self, x):
        y = x.clone()
        y[1:, :, ::2] = 1
        y[0] += x[-1]
        y[:, :, torch.tensor([3, 0])] = x[..., :2]
        y[x > 1] = -2.0
        a, b = x.chunk(2, -1)
        values, where = x.max(2, keepdim=True)
        mask = torch.arange(x.size(0), device=x.device)[:, None, None] < 3
        signal = x.flatten()[None]
        spectrum = torch.stft(signal, 8, 4, window=torch.hann_window(8), return_complex=True)
        return (
            y + torch.where(mask & ~(x < 0), x, -x) / math.sqrt(x.size(2)),
            torch.einsum("tbi,tbj->bij", a, b) + a.new_ones(2) - (a.mT @ b).mean(),
            x.gather(2, where) - values + x.var(2, keepdim=True) + x.norm(2, 2, True),
            x.masked_fill(mask, 0.0).clamp(min=-0.5).cumsum(0).flip(0).to(torch.float64),
            torch.stack(x.unbind(2), 1).unfold(1, 2, 2).sum(-1).expand(2, -1, -1, -1),
            F.normalize(x, dim=2) + x.sort(-1)[0] + x.topk(1)[0] + x.type_as(y).pow(2),
            spectrum.abs() + torch.fft.rfft(signal[:, :8]).real[..., None],
        )


class Attention(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
        self.second = nn.TransformerEncoderLayer(
            4, 2, 8, 0.1, "gelu", batch_first=True, norm_first=True
        )
        self.last = nn.MultiheadAttention(4, 2, batch_first=True)

    def forward(self, x):
        padding = (x[..., 0] > 0) & (torch.arange(x.size(1)) > 0)
        future = torch.ones(x.size(1), x.size(1)).triu(1) > 0
        x = self.second(self.first(x, src_key_padding_mask=padding), future)
        return self.last(x, x, x, padding)


class Packed(nn.Module):
    def __init__(self):
        super().__init__()
        self.lstm = nn.LSTM(4, 3, bidirectional=True)

    def forward(self, x, lengths):
        packed, state = self.lstm(rnn.pack_padded_sequence(x, lengths, enforce_sorted=False))
        return rnn.pad_packed_sequence(packed, total_length=x.size(0))[0], state


class Result(NamedTuple):
    outputs: Tensor
    steps: int


class Activation(enum.Enum):
    TANH = "tanh"
    RELU = "relu"


class Control(nn.Module):
    scales: dict[str, list[float]]

    def __init__(self):
        super().__init__()
        self.cell = nn.GRUCell(4, 3)
        self.scales = {"step": [0.5, 2.0]}
        self.activation = Activation.TANH

    def first_large(self, x: Tensor) -> int:
        for t in range(1, x.size(0), 2):
            if x[t].max() > 1.0:
                return t
        return -1

    def forward(self, x: Tensor, limit: int = 4, h: Tensor | None = None):
        if x.size(0) < 2:
            raise ValueError(f"only {x.size(0)} steps")
        if h is None:
            h = x.new_zeros(x.size(1), 3)
        outputs: list[Tensor] = []
        with torch.no_grad():
            for t in range(x.size(0)):
                if t > limit:
                    break
                h = self.cell(x[t] * self.scales["step"][0], h)
                outputs += [h.tanh() if self.activation == Activation.TANH else h.relu()]
        return Result(torch.stack(outputs), len(outputs)), {"large": self.first_large(x)}


class Stream(nn.Module):
    """Keeps its state in a tensor that starts empty, as scripted models must."""

    def __init__(self):
        super().__init__()
        self.cell = nn.LSTMCell(4, 3)
        self.state = torch.zeros(0)
        self.calls = 0

    def forward(self, x):
        state = (self.state[0], self.state[1]) if len(self.state) > 0 else None
        self.state = torch.stack(self.cell(x, state))
        self.calls += 1
        return self.state[0] * self.calls

    @torch.jit.export
    def peek(self, x):
        return self.cell(x)[1]

"""A layer-norm LSTM that learns to transcribe, one CTC step a call."""

import torch
import torch.nn.functional as F
from layer_norm_lstm import lstm
from torch import Tensor, nn


class Learner(nn.Module):
    def __init__(self, features: int, width: int, classes: int) -> None:
        super().__init__()
        self.encoder = lstm(features, width)
        self.classifier = nn.Linear(width, classes)
        self.optimiser = torch.optim.Adam(self.parameters(), lr=0.01, eps=1e-6)

    def forward(self, frames: Tensor) -> Tensor:
        return self.classifier(self.encoder(frames)[0]).log_softmax(-1)

    def train_step(self, frames: Tensor, labels: Tensor) -> Tensor:
        steps, batch, _ = frames.shape
        lengths = torch.full((batch,), steps), torch.full((batch,), labels.size(1))
        loss = F.ctc_loss(self(frames), labels, *lengths)
        loss.backward()
        nn.utils.clip_grad_norm_(self.parameters(), 1.0)
        self.optimiser.step()
        self.optimiser.zero_grad()
        return loss

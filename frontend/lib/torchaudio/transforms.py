from torch import Tensor, nn

from ._features import AmplitudeToDB, MelScale, MelSpectrogram, Spectrogram
from ._signals import MFCC, ComputeDeltas, InverseSpectrogram, Resample
from .functional import rnnt_loss

__all__ = [
    "MFCC",
    "AmplitudeToDB",
    "ComputeDeltas",
    "InverseSpectrogram",
    "MelScale",
    "MelSpectrogram",
    "RNNTLoss",
    "Resample",
    "Spectrogram",
]


class RNNTLoss(nn.Module):
    def __init__(
        self,
        blank: int = -1,
        clamp: float = -1.0,
        reduction: str = "mean",
        fused_log_softmax: bool = True,
    ) -> None:
        super().__init__()
        self.blank = blank
        self.clamp = clamp
        self.reduction = reduction
        self.fused_log_softmax = fused_log_softmax

    def forward(
        self, logits: Tensor, targets: Tensor, logit_lengths: Tensor, target_lengths: Tensor
    ) -> Tensor:
        options = (self.blank, self.clamp, self.reduction, self.fused_log_softmax)
        return rnnt_loss(logits, targets, logit_lengths, target_lengths, *options)

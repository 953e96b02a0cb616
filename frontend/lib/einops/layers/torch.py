"""einops as PyTorch modules."""

from typing import Any

from torch import Tensor, nn

from .. import rearrange, reduce


class Rearrange(nn.Module):
    def __init__(self, pattern: str, **axes_lengths: int) -> None:
        super().__init__()
        self.pattern, self.axes_lengths = pattern, axes_lengths

    def forward(self, input: Any) -> Tensor:
        return rearrange(input, self.pattern, **self.axes_lengths)


class Reduce(nn.Module):
    def __init__(self, pattern: str, reduction: str, **axes_lengths: int) -> None:
        super().__init__()
        self.pattern, self.reduction, self.axes_lengths = pattern, reduction, axes_lengths

    def forward(self, input: Any) -> Tensor:
        return reduce(input, self.pattern, self.reduction, **self.axes_lengths)

"""A softmax over many classes, of which the rare ones share a few entries of the first stage."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from ..._join import cat
from ..._tensor import Tensor
from .container import ModuleList, Sequential
from .linear import Linear
from .module import Module


class _ASMoutput(NamedTuple):
    output: Tensor
    loss: Tensor


class AdaptiveLogSoftmaxWithLoss(Module):
    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        div_value: float = 4.0,
        head_bias: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.in_features, self.n_classes = in_features, n_classes
        self.div_value, self.head_bias = div_value, head_bias
        self.cutoffs = [*cutoffs, n_classes]
        if any([low >= high for low, high in zip([0, *cutoffs], self.cutoffs)]):
            raise ValueError(f"the cutoffs {list(cutoffs)} must rise, from 1 to {n_classes - 1}")
        self.shortlist_size, self.n_clusters = self.cutoffs[0], len(cutoffs)
        self.head_size = self.shortlist_size + self.n_clusters
        self.head = Linear(in_features, self.head_size, head_bias, dtype=dtype)
        self.tail = ModuleList()
        for k in range(self.n_clusters):
            width = int(in_features // div_value ** (k + 1))
            count = self.cutoffs[k + 1] - self.cutoffs[k]
            self.tail.append(
                Sequential(
                    Linear(in_features, width, False, dtype=dtype),
                    Linear(width, count, False, dtype=dtype),
                )
            )

    def log_prob(self, input: Tensor) -> Tensor:
        head = self.head(input).log_softmax(-1)
        clusters = [
            tail(input).log_softmax(-1) + head[..., k, None]
            for k, tail in enumerate(self.tail, self.shortlist_size)
        ]
        return cat([head[..., : self.shortlist_size], *clusters], -1)

    def predict(self, input: Tensor) -> Tensor:
        return self.log_prob(input).argmax(-1)

    def forward(self, input_: Tensor, target_: Tensor) -> _ASMoutput:
        output = self.log_prob(input_).gather(-1, target_[..., None])[..., 0]
        return _ASMoutput(output, -output.mean())

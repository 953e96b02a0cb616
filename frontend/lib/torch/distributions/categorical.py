"""The categorical distribution."""

from typing import Any

from .._checks import Shape, product
from .._dtype import finfo
from .._tensor import Tensor
from .._views import broadcast_tensors
from .distribution import Distribution
from .utils import _require_one, lazy_property, probs_to_logits


class Categorical(Distribution):
    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        _require_one("Categorical", probs, logits)
        # A subclass may change the one that was given before the other is first read.
        if probs is None:
            self.logits = logits.log_softmax(-1)
        else:
            self.probs = probs / probs.sum(-1, True)
        self._param = self.logits if probs is None else self.probs
        super().__init__(self._param.shape[:-1])

    @lazy_property
    def probs(self) -> Tensor:
        return self.logits.softmax(-1)

    @lazy_property
    def logits(self) -> Tensor:
        return probs_to_logits(self.probs)

    @property
    def mode(self) -> Tensor:
        return self.probs.argmax(-1)

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        rows = self.probs.reshape(-1, self.probs.size(-1))
        return (
            rows.multinomial(product(sample_shape), True)
            .t()
            .reshape(self._extended_shape(sample_shape))
        )

    def log_prob(self, value: Tensor) -> Tensor:
        index, logits = broadcast_tensors(value.long()[..., None], self.logits)
        return logits.gather(-1, index[..., :1])[..., 0]

    def entropy(self) -> Tensor:
        return -(self.logits.clamp(min=finfo(self.logits.dtype).min) * self.probs).sum(-1)

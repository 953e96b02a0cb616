"""The base of the distributions."""

from typing import Any

from .._checks import Shape
from .._tensor import Size, Tensor


class Distribution:
    """Parameters are not validated, as in PyTorch under `validate_args=False`.

    What PyTorch has as a property is one here too, since subclasses override them.
    """

    variance: Any
    has_rsample = False
    _validate_args = False

    def __init__(
        self, batch_shape: Shape = (), event_shape: Shape = (), validate_args: Any = None
    ) -> None:
        self._batch_shape, self._event_shape = Size(batch_shape), Size(event_shape)

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        pass

    @property
    def batch_shape(self) -> Size:
        return self._batch_shape

    @property
    def event_shape(self) -> Size:
        return self._event_shape

    @property
    def stddev(self) -> Tensor:
        return self.variance.sqrt()

    def _extended_shape(self, sample_shape: Shape = ()) -> Size:
        return Size((*sample_shape, *self._batch_shape, *self._event_shape))

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} has no rsample")

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return self.rsample(sample_shape).detach()

"""Batch norm, and the running statistics that instance norm shares."""

from typing import Any

from ... import _creation, _dtype
from ..._tensor import Tensor
from .. import functional as F
from .. import init
from ..parameter import blank
from .lazy import LazyModuleMixin
from .module import Module


class _NormBase(Module):
    _ranks: tuple[int, ...] = ()  # that an input may have; empty for any

    def __init__(
        self,
        num_features: int,
        eps: float = 1e-5,
        momentum: float | None = 0.1,
        affine: bool = True,
        track_running_stats: bool = True,
        device: Any = None,
        dtype: Any = None,
        *,
        bias: bool = True,
    ) -> None:
        super().__init__()
        self.num_features = num_features
        self.eps = eps
        self.momentum = momentum
        self.affine = affine
        self.track_running_stats = track_running_stats
        self.weight = blank((num_features,), dtype) if affine else None
        self.bias = blank((num_features,), dtype) if affine and bias else None
        for name, shape, kind in (
            ("running_mean", (num_features,), dtype),
            ("running_var", (num_features,), dtype),
            ("num_batches_tracked", (), _dtype.int64),
        ):
            self.register_buffer(
                name, _creation.zeros(shape, dtype=kind) if track_running_stats else None
            )
        self.reset_parameters()

    def reset_running_stats(self) -> None:
        if self.track_running_stats:
            self.running_mean.zero_()
            self.running_var.fill_(1)
            self.num_batches_tracked.zero_()

    def reset_parameters(self) -> None:
        self.reset_running_stats()
        if self.weight is not None:
            init.ones_(self.weight)
        if self.bias is not None:
            init.zeros_(self.bias)

    def _check_input_dim(self, input: Tensor) -> None:
        if self._ranks and input.dim() not in self._ranks:
            wanted = " or ".join([str(rank) for rank in self._ranks])
            raise ValueError(
                f"{type(self).__name__}: the input has {input.dim()} axes, but needs {wanted}"
            )

    def extra_repr(self) -> str:
        return str(self.num_features)


class _BatchNorm(_NormBase):
    def forward(self, input: Tensor) -> Tensor:
        self._check_input_dim(input)
        momentum = self.momentum
        if self.training and self.track_running_stats:
            self.num_batches_tracked.add_(1)
            if momentum is None:
                momentum = 1 / self.num_batches_tracked
        stored = self.track_running_stats or not self.training
        mean, variance = (self.running_mean, self.running_var) if stored else (None, None)
        from_batch = self.training or mean is None
        return F.batch_norm(
            input, mean, variance, self.weight, self.bias, from_batch, momentum, self.eps
        )


class BatchNorm1d(_BatchNorm):
    _ranks = (2, 3)


class BatchNorm2d(_BatchNorm):
    _ranks = (4,)


class BatchNorm3d(_BatchNorm):
    _ranks = (5,)


class SyncBatchNorm(_BatchNorm):
    """There is one process, so the `process_group` that follows the usual options is the whole."""

    def __init__(self, *args: Any, process_group: Any = None, **options: Any) -> None:
        super().__init__(*args[:5], *args[6:], **options)


class _LazyNorm(LazyModuleMixin):
    _width_name = "num_features"

    def _saved_width(self, name: str, shape: tuple[int, ...]) -> int | None:
        return shape[0] if len(shape) == 1 and name != "num_batches_tracked" else None


class LazyBatchNorm1d(_LazyNorm, BatchNorm1d):
    cls_to_become = BatchNorm1d


class LazyBatchNorm2d(_LazyNorm, BatchNorm2d):
    cls_to_become = BatchNorm2d


class LazyBatchNorm3d(_LazyNorm, BatchNorm3d):
    cls_to_become = BatchNorm3d

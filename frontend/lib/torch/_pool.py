"""Pooling: the cores, which are channels last, and then PyTorch's names for them."""

from collections.abc import Callable
from typing import Any

import _prim

from ._checks import as_int, as_ints, each_axis, is_one, product, require, require_rank
from ._compare import INFINITY, where
from ._creation import arange
from ._dtype import iinfo
from ._promotion import as_tensor_of, widen, widen_half
from ._tensor import Tensor
from ._windows import Window, channels_first, option, reduce_windows, slide, windows_over
from .autograd.function import Function

# Makes the windows of a tensor, as `slide` does, given what to pad it with.
Cutter = Callable[[Tensor, float], Tensor]


def _along(values: Tensor, k: int, rank: int) -> Tensor:
    """Lays values along spatial axis k of [N, *spatial, C]."""
    return values.view(len(values), *[1] * (rank - k))


def _spread(pooled: Tensor) -> Tensor:
    """[N, *position, C] with an axis of size 1 for each axis of a window."""
    return pooled.view(*pooled.shape[:-1], *[1] * (pooled.dim() - 2), pooled.size(-1))


def _winners(windows: Tensor, maxima: Tensor, labels: Tensor, beyond: int) -> Tensor:
    """The label of each window's last NaN, or else of its first maximum."""
    first = reduce_windows("min", where(windows == _spread(maxima), labels, beyond))
    return where(maxima.isnan(), reduce_windows("max", where(windows.isnan(), labels, 0)), first)


class _Maximum(Function):
    """The whole gradient goes to one cell of a window, where `amax` would share it among ties."""

    @staticmethod
    def forward(ctx: Any, windows: Tensor) -> Tensor:
        maxima = reduce_windows("max", windows)
        ctx.saved = windows, maxima.clone()
        return maxima

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        windows, maxima = ctx.saved
        sizes = windows.shape[maxima.dim() - 1 : -1]
        labels = arange(product(sizes)).int().view(*sizes, 1)
        winners = _winners(windows, maxima, labels, product(sizes))
        return where(labels == _spread(winners), _spread(gradient), 0)


def _maxima(x: Tensor, cut: Cutter, return_indices: bool) -> Any:
    windows = cut(widen_half(x), -INFINITY if x.is_floating_point() else iinfo(x.dtype).min)
    maxima = _Maximum.apply(windows)
    if not return_indices:
        return as_tensor_of(maxima, x.dtype)
    cells = product(x.shape[1:-1])
    positions = cut(arange(cells).view(1, *x.shape[1:-1], 1), cells)
    return as_tensor_of(maxima, x.dtype), _winners(windows, maxima, positions, cells)


def pool_maxima(x: Tensor, windows: list[Window], return_indices: bool = False) -> Any:
    return _maxima(x, lambda values, fill: slide(values, windows, fill), return_indices)


def _cells_within(window: Window, margin: int) -> Any:
    """For each position, how much of the window lies within `margin` of the real cells."""
    if _prim.proves(window.before <= margin) and _prim.proves(window.after <= margin):
        return None
    starts = arange(window.count) * window.stride - window.before
    return (starts + window.size).clamp(max=window.length + margin) - starts.clamp(min=-margin)


def pool_means(x: Tensor, windows: list[Window], margins: list[int] | None = None) -> Tensor:
    """Counts the real cells, and along each axis as much padding as `margins` gives."""
    sums, divisor = reduce_windows("sum", slide(widen(x), windows, 0)), 1
    for k, window in enumerate(windows):
        cells = _cells_within(window, margins[k] if margins else 0)
        divisor = divisor * (
            window.size if cells is None else _along(cells, k, len(windows)).to(sums.dtype)
        )
    return as_tensor_of(sums / divisor, x.dtype)


def _torch_windows(
    op: str, x: Tensor, size: Any, stride: Any, padding: Any, dilation: Any, ceil_mode: bool
) -> list[Window]:
    if stride is None or (isinstance(stride, (tuple, list)) and not stride):
        stride = size
    windows = windows_over(op, x, each_axis(op, "kernel_size", size, x.dim() - 2), stride, dilation)
    for window, amount in zip(windows, option(op, "padding", padding, len(windows), 0)):
        require(
            2 * amount <= window.size,
            op + ": padding {} is more than half of kernel_size {}",
            amount,
            window.size,
        )
        window.padded(op, amount, amount, ceil_mode)
    return windows


def _max_pool(rank: int, always_indices: bool = False) -> Callable[..., Any]:
    op = f"max_pool{rank}d"

    def max_pool(
        input: Tensor,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        dilation: Any = 1,
        ceil_mode: bool = False,
        return_indices: bool = False,
    ) -> Any:
        def work(x: Tensor) -> Any:
            windows = _torch_windows(op, x, kernel_size, stride, padding, dilation, ceil_mode)
            return pool_maxima(x, windows, always_indices or return_indices)

        return channels_first(op, rank, input, work)

    return max_pool


def _avg_pool(rank: int) -> Callable[..., Tensor]:
    op = f"avg_pool{rank}d"

    def avg_pool(
        input: Tensor,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
    ) -> Tensor:
        def work(x: Tensor) -> Tensor:
            windows = _torch_windows(op, x, kernel_size, stride, padding, 1, ceil_mode)
            if divisor_override is None:
                return pool_means(
                    x, windows, [w.before for w in windows] if count_include_pad else None
                )
            require(divisor_override != 0, op + ": divisor_override must not be 0")
            return as_tensor_of(
                reduce_windows("sum", slide(widen(x), windows, 0)) / divisor_override, x.dtype
            )

        return channels_first(op, rank, input, work)

    return avg_pool


def _lp_pool(rank: int) -> Callable[..., Tensor]:
    def lp_pool(
        input: Tensor,
        norm_type: float,
        kernel_size: Any,
        stride: Any = None,
        ceil_mode: bool = False,
    ) -> Tensor:
        means = _avg_pool(rank)(widen(input) ** norm_type, kernel_size, stride, 0, ceil_mode)
        cells = product(each_axis(f"lp_pool{rank}d", "kernel_size", kernel_size, rank))
        return as_tensor_of((means * cells) ** (1 / norm_type), input.dtype)

    return lp_pool


class _Bins:
    """Adaptive pooling's windows: `counts` along each axis, which cover it as evenly as may be."""

    def __init__(self, op: str, x: Tensor, output_size: Any) -> None:
        self.lengths = list(x.shape[1:-1])
        wanted = each_axis(op, "output_size", output_size, len(self.lengths))
        self.counts = [n if want is None else as_int(want) for want, n in zip(wanted, self.lengths)]
        self.even: Any = []  # the same as ordinary windows, or None if they differ in size
        for length, count in zip(self.lengths, self.counts):
            require(
                (length > 0) & (count > 0), op + ": cannot pool {} cells into {}", length, count
            )
            size = 1 if _prim.proves(length == count) else length // count
            if self.even is not None and _prim.proves(size * count == length):
                window = Window(length, size, 1 if is_one(count) else size, 1)
                window.count = count
                self.even.append(window)
            else:
                self.even = None

    def bounds(self, k: int) -> tuple[Tensor, Tensor]:
        length, count = self.lengths[k], self.counts[k]
        steps = arange(count) * length
        return steps // count, (steps + (length + count - 1)) // count

    def cut(self, x: Tensor, fill: float) -> Tensor:
        """Gathers windows of the largest size, where `fill` makes up for the smaller ones."""
        rank = len(self.lengths)
        for k in range(rank):
            length, count = self.lengths[k], self.counts[k]
            starts, ends = self.bounds(k)
            cells = starts[:, None] + arange((length + 2 * count - 2) // count)
            x = x.movedim(1 + k, 0)[cells.clamp(max=length - 1)]
            x = where((cells < ends[:, None]).view(*cells.shape, *[1] * (x.dim() - 2)), x, fill)
            x = x.movedim((0, 1), (1 + k, -2))
        return x


def _adaptive_avg_pool(rank: int) -> Callable[..., Tensor]:
    op = f"adaptive_avg_pool{rank}d"

    def adaptive_avg_pool(input: Tensor, output_size: Any) -> Tensor:
        def work(x: Tensor) -> Tensor:
            bins = _Bins(op, x, output_size)
            if bins.even:
                return pool_means(x, bins.even)
            y = reduce_windows("sum", bins.cut(widen(x), 0))
            for k in range(rank):
                starts, ends = bins.bounds(k)
                y = y / _along(ends - starts, k, rank)
            return as_tensor_of(y, x.dtype)

        return channels_first(op, rank, input, work)

    return adaptive_avg_pool


def _adaptive_max_pool(rank: int, always_indices: bool = False) -> Callable[..., Any]:
    op = f"adaptive_max_pool{rank}d"

    def adaptive_max_pool(input: Tensor, output_size: Any, return_indices: bool = False) -> Any:
        def work(x: Tensor) -> Any:
            bins, indices = _Bins(op, x, output_size), always_indices or return_indices
            return (
                pool_maxima(x, bins.even, indices) if bins.even else _maxima(x, bins.cut, indices)
            )

        return channels_first(op, rank, input, work)

    return adaptive_max_pool


def _max_unpool(rank: int) -> Callable[..., Tensor]:
    op = f"max_unpool{rank}d"

    def max_unpool(
        input: Tensor,
        indices: Tensor,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        output_size: Any = None,
    ) -> Tensor:
        require_rank(op, "the input", input, rank + 1, rank + 2)
        if output_size is None:
            sizes = option(op, "kernel_size", kernel_size, rank, 1)
            strides = sizes if stride is None else option(op, "stride", stride, rank, 1)
            amounts = option(op, "padding", padding, rank, 0)
            output_size = [
                (input.size(k - rank) - 1) * strides[k] + sizes[k] - 2 * amounts[k]
                for k in range(rank)
            ]
        outer, lengths = input.shape[:-rank], as_ints([output_size])[-rank:]
        blank = input.new_zeros([*outer, product(lengths)])
        return blank.scatter(-1, indices.flatten(-rank), input.flatten(-rank)).view(
            *outer, *lengths
        )

    return max_unpool


max_pool1d = _max_pool(1)
max_pool2d = _max_pool(2)
max_pool3d = _max_pool(3)
max_pool1d_with_indices = _max_pool(1, True)
max_pool2d_with_indices = _max_pool(2, True)
max_pool3d_with_indices = _max_pool(3, True)
avg_pool1d = _avg_pool(1)
avg_pool2d = _avg_pool(2)
avg_pool3d = _avg_pool(3)
lp_pool1d = _lp_pool(1)
lp_pool2d = _lp_pool(2)
lp_pool3d = _lp_pool(3)
adaptive_avg_pool1d = _adaptive_avg_pool(1)
adaptive_avg_pool2d = _adaptive_avg_pool(2)
adaptive_avg_pool3d = _adaptive_avg_pool(3)
adaptive_max_pool1d = _adaptive_max_pool(1)
adaptive_max_pool2d = _adaptive_max_pool(2)
adaptive_max_pool3d = _adaptive_max_pool(3)
adaptive_max_pool1d_with_indices = _adaptive_max_pool(1, True)
adaptive_max_pool2d_with_indices = _adaptive_max_pool(2, True)
adaptive_max_pool3d_with_indices = _adaptive_max_pool(3, True)
max_unpool1d = _max_unpool(1)
max_unpool2d = _max_unpool(2)
max_unpool3d = _max_unpool(3)

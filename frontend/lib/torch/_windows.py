"""Sliding windows, which convolution and pooling are made of.

The work is done channels last, on [N, *spatial, C], where vectors run along the channels. A
window is a view, so no element is copied for each place that it is seen from.
"""

from collections.abc import Callable
from typing import Any

import _prim

from ._checks import as_int, each_axis, require, require_rank
from ._padding import pad
from ._tensor import Tensor


class Window:
    """How a window moves along one axis of `length` cells. It starts without padding."""

    def __init__(self, length: int, size: int, stride: int, dilation: int) -> None:
        self.length, self.size, self.stride, self.dilation = length, size, stride, dilation
        self.span = (size - 1) * dilation + 1
        self.before = self.after = self.count = 0

    def padded(self, op: str, before: int, after: int, ceil_mode: bool = False) -> "Window":
        """With `ceil_mode`, the last window may overhang, provided that it starts on a cell."""
        total = before + self.length + after
        room = total - self.span + (self.stride - 1 if ceil_mode else 0)
        message = op + ": a window of {} does not fit an axis of {}, which is {} with padding"
        require(room >= 0, message, self.span, self.length, total)
        if ceil_mode:
            room = _prim.minimum(room, before + self.length - 1)
            after = _prim.maximum(
                after, room // self.stride * self.stride + self.span - before - self.length
            )
        self.before, self.after, self.count = before, after, room // self.stride + 1
        return self

    def same(self) -> "Window":
        """A window for every `stride` cells. An odd cell of padding goes at the end."""
        self.count = (self.length + self.stride - 1) // self.stride
        total = _prim.maximum((self.count - 1) * self.stride + self.span - self.length, 0)
        self.before, self.after = total // 2, (total + 1) // 2
        return self


def option(op: str, name: str, value: Any, rank: int, least: int) -> list[int]:
    """An integer for each spatial axis."""
    values = [as_int(each) for each in each_axis(op, name, value, rank)]
    for each in values:
        require(each >= least, op + ": " + name + " is {}, but must be at least {}", each, least)
    return values


def windows_over(op: str, x: Tensor, size: Any, stride: Any, dilation: Any = 1) -> list[Window]:
    rank = x.dim() - 2
    sizes = option(op, "the window's size", size, rank, 1)
    strides = option(op, "the stride", stride, rank, 1)
    dilations = option(op, "the dilation", dilation, rank, 1)
    return [Window(x.size(1 + k), sizes[k], strides[k], dilations[k]) for k in range(rank)]


def window_index(windows: list[Window]) -> list[int]:
    """The cell that element [n, *position, *offset] of a tensor of windows stands for."""
    rank = len(windows)
    return [
        _prim.axis(k) * window.stride + _prim.axis(rank + k) * window.dilation
        for k, window in enumerate(windows, 1)
    ]


def slide(x: Tensor, windows: list[Window], fill: float) -> Tensor:
    """[N, *spatial, C] as [N, *position, *offset, C], with `fill` in the padding."""
    amounts = [amount for window in windows[::-1] for amount in (window.before, window.after)]
    if not all([_prim.proves(amount == 0) for amount in amounts]):
        x = pad(x, [0, 0, *amounts], value=fill)
    shape = [x.size(0), *[w.count for w in windows], *[w.size for w in windows], x.size(-1)]
    return _prim.view(x, shape, [_prim.axis(0), *window_index(windows), _prim.axis(len(shape) - 1)])


def reduce_windows(how: str, windows: Tensor) -> Tensor:
    """[N, *position, *offset, C] to [N, *position, C]."""
    rank = windows.dim() // 2 - 1
    offsets = list(range(1 + rank, 1 + 2 * rank))
    return _prim.reduce(how, windows, offsets).squeeze(offsets)


def channels_first(op: str, rank: int, input: Tensor, work: Callable[[Tensor], Any]) -> Any:
    """Applies `work`, which is channels last, to PyTorch's [N, C, *spatial] or [C, *spatial]."""
    require_rank(op, "the input", input, rank + 1, rank + 2)
    batched = input.dim() == rank + 2

    def restore(y: Tensor) -> Tensor:
        return _prim.copy(y.movedim(-1, 1) if batched else y[0].movedim(-1, 0))

    result = work((input if batched else input[None]).movedim(1, -1))
    return tuple([restore(y) for y in result]) if isinstance(result, tuple) else restore(result)

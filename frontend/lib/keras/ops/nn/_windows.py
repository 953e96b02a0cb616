"""Convolution and pooling. A kernel is [*window, input channels, output channels]."""

from typing import Any

import _prim
from torch import Tensor, as_tensor
from torch._checks import require, require_option, require_rank
from torch._conv import convolve, convolve_transposed, extra_lengths, full_length
from torch._pool import pool_maxima, pool_means
from torch._windows import Window, windows_over


class _Call:
    """The arguments that all of these ops share. `x` is the input, channels last."""

    def __init__(self, op: str, inputs: Any, padding: str, data_format: str | None) -> None:
        padding = padding.lower() if isinstance(padding, str) else padding
        require_option(op, "padding", padding, "valid", "same")
        require_option(op, "data_format", data_format, None, "channels_last", "channels_first")
        x = as_tensor(inputs)
        require_rank(op, "the input", x, 3, 4, 5)
        self.op, self.same = op, padding == "same"
        self.channels_first = data_format == "channels_first"
        self.x = x.movedim(1, -1) if self.channels_first else x

    def kernel(self, kernel: Any) -> Tensor:
        kernel = as_tensor(kernel)
        require_rank(self.op, "the kernel", kernel, self.x.dim())
        return kernel

    def windows(self, size: Any, strides: Any, dilation: Any = 1) -> list[Window]:
        windows = windows_over(self.op, self.x, size, strides, dilation)
        return [w.same() if self.same else w.padded(self.op, 0, 0) for w in windows]

    def convolve(self, kernel: Tensor, strides: Any, dilation: Any, groups: int) -> Tensor:
        windows = self.windows(kernel.shape[:-2], strides, dilation)
        return convolve(self.op, self.x, kernel, None, windows, groups)

    def convolve_each_channel(self, kernel: Tensor, strides: Any, dilation: Any) -> Tensor:
        channels, message = kernel.size(-2), ": the input has {} channels, but the kernel takes {}"
        require(self.x.size(-1) == channels, self.op + message, self.x.size(-1), channels)
        return self.convolve(kernel.flatten(-2).unsqueeze(-2), strides, dilation, channels)

    def finish(self, y: Tensor) -> Tensor:
        return _prim.copy(y.movedim(-1, 1) if self.channels_first else y)


def max_pool(
    inputs: Any,
    pool_size: Any,
    strides: Any = None,
    padding: str = "valid",
    data_format: str | None = None,
) -> Tensor:
    call = _Call("max_pool", inputs, padding, data_format)
    return call.finish(
        pool_maxima(call.x, call.windows(pool_size, pool_size if strides is None else strides))
    )


def average_pool(
    inputs: Any,
    pool_size: Any,
    strides: Any = None,
    padding: str = "valid",
    data_format: str | None = None,
) -> Tensor:
    call = _Call("average_pool", inputs, padding, data_format)
    return call.finish(
        pool_means(call.x, call.windows(pool_size, pool_size if strides is None else strides))
    )


def conv(
    inputs: Any,
    kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    call = _Call("conv", inputs, padding, data_format)
    kernel = call.kernel(kernel)
    channels, taken = call.x.size(-1), kernel.size(-2)
    groups = 1
    if not _prim.proves(channels == taken):
        message = "conv: the input's {} channels do not divide into groups of the kernel's {}"
        require(taken > 0, message, channels, taken)
        require(channels % taken == 0, message, channels, taken)
        groups = channels // taken
    return call.finish(call.convolve(kernel, strides, dilation_rate, groups))


def depthwise_conv(
    inputs: Any,
    kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    call = _Call("depthwise_conv", inputs, padding, data_format)
    return call.finish(call.convolve_each_channel(call.kernel(kernel), strides, dilation_rate))


def separable_conv(
    inputs: Any,
    depthwise_kernel: Any,
    pointwise_kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    call = _Call("separable_conv", inputs, padding, data_format)
    y = call.convolve_each_channel(call.kernel(depthwise_kernel), strides, dilation_rate)
    mixing = _Call(call.op, y, "valid", None)
    return call.finish(mixing.convolve(mixing.kernel(pointwise_kernel), 1, dilation_rate, 1))


def _crop(window: Window, same: bool, extra: int | None) -> tuple[int, int]:
    """The start and length that make a transposed convolution the adjoint of `conv`."""
    full = full_length(window)
    if extra is not None:
        length = full + extra - (window.span // 2 * 2 if same else 0)
    else:
        length = window.length * window.stride + (
            0 if same else _prim.maximum(window.span - window.stride, 0)
        )
    return _prim.maximum(full - length, 0) // 2, length


def conv_transpose(
    inputs: Any,
    kernel: Any,
    strides: Any = 1,
    padding: str = "valid",
    output_padding: Any = None,
    data_format: str | None = None,
    dilation_rate: Any = 1,
) -> Tensor:
    """The kernel is that of the adjoint `conv`: [*window, output channels, input channels]."""
    call = _Call("conv_transpose", inputs, padding, data_format)
    kernel = call.kernel(kernel)
    windows = windows_over(call.op, call.x, kernel.shape[:-2], strides, dilation_rate)
    extras: list[Any] = [None] * len(windows)
    if output_padding is not None:
        extras = extra_lengths(call.op, output_padding, windows)
    crops = [_crop(window, call.same, extra) for window, extra in zip(windows, extras)]
    return call.finish(
        convolve_transposed(call.op, call.x, kernel.movedim(-1, 0), None, windows, crops, 1)
    )

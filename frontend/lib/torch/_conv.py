"""Convolution: the cores, which are channels last, and then PyTorch's names for them."""

from collections.abc import Callable
from typing import Any

import _prim

from ._checks import (
    conform,
    is_one,
    product,
    require,
    require_option,
    require_rank,
    require_same_dtype,
)
from ._promotion import as_tensor_of, operands
from ._tensor import Tensor
from ._views import strip
from ._windows import (
    Window,
    channels_first,
    option,
    reduce_windows,
    slide,
    window_index,
    windows_over,
)

# With fewer outputs than this for each input channel, a matrix product leaves its vectors empty.
_NARROWEST_PRODUCT = 8


def _split(op: str, what: str, x: Tensor, dim: int, groups: int) -> Tensor:
    """Divides axis `dim` into groups, which become the first axis."""
    size = x.size(dim)
    message = op + ": {} " + what + " do not divide into {} groups"
    require(groups > 0, message, size, groups)
    require(size % groups == 0, message, size, groups)
    shape = [*x.shape[:dim], groups, size // groups, *x.shape[dim + 1 :]]
    return _prim.reshape(x, shape).movedim(dim, 0)


def _finish(op: str, y: Tensor, bias: Tensor | None, kind: Any) -> Tensor:
    if bias is not None:
        y = y + as_tensor_of(conform(op, "the bias", bias, [y.size(-1)]), y.dtype)
    return as_tensor_of(y, kind)


def convolve(
    op: str, x: Tensor, kernel: Tensor, bias: Tensor | None, windows: list[Window], groups: int
) -> Tensor:
    """[N, *spatial, C] with a kernel of [*offset, C / groups, O] gives [N, *position, O]."""
    kind, x, kernel = operands(op, x, kernel)
    depth, (inputs, outputs) = len(windows) + 1, kernel.shape[-2:]
    message = op + ": the input has {} channels, but the kernel takes {} in each of {} groups"
    require(x.size(-1) == inputs * groups, message, x.size(-1), inputs, groups)
    x = _prim.conform(x, [*x.shape[:-1], inputs * groups])
    if is_one(groups):
        return _finish(op, _prim.matmul(slide(x, windows, 0), kernel, 0, depth), bias, kind)

    kernels = _split(op, "output channels", kernel, depth, groups)
    if is_one(inputs) and _prim.proves(outputs < _NARROWEST_PRODUCT * groups):
        if not _prim.proves(outputs == groups):
            x = _prim.reshape(
                x[..., None].expand(*x.shape, outputs // groups), [*x.shape[:-1], outputs]
            )
        y = reduce_windows("sum", slide(x, windows, 0) * kernel.squeeze(-2))
    else:
        patches = slide(x, windows, 0)
        patches = _prim.reshape(patches, [*patches.shape[:-1], groups, inputs]).movedim(-2, 0)
        y = _prim.matmul(patches, kernels, 1, depth).movedim(0, -2).flatten(-2)
    return _finish(op, y, bias, kind)


def full_length(window: Window) -> int:
    """How far the windows reach when one starts from each cell."""
    return (window.length - 1) * window.stride + window.span


def extra_lengths(op: str, output_padding: Any, windows: list[Window]) -> list[int]:
    extras = option(op, "output_padding", output_padding, len(windows), 0)
    message = op + ": output_padding {} must be below the stride {} or the dilation {}"
    for extra, w in zip(extras, windows):
        require((extra < w.stride) | (extra < w.dilation), message, extra, w.stride, w.dilation)
    return extras


def _shares(op: str, x: Tensor, kernel: Tensor, groups: int) -> Tensor:
    """What each cell adds to its window: [N, *spatial, *offset, groups, O / groups]."""
    cells, window = x.shape[:-1], kernel.shape[1:]
    x = _prim.conform(x, [*cells, len(kernel)])
    if _prim.proves(len(kernel) == groups) and _prim.proves(window[-1] < _NARROWEST_PRODUCT):
        return x.view(*cells, *[1] * (len(window) - 1), groups, 1) * kernel.movedim(0, -2)
    x = _split(op, "input channels", x, len(cells), groups)
    matrix = _prim.reshape(kernel, [groups, x.size(-1), product(window)])
    return _prim.reshape(_prim.matmul(x, matrix, 1, 1), [groups, *cells, *window]).movedim(0, -2)


def convolve_transposed(
    op: str,
    x: Tensor,
    kernel: Tensor,
    bias: Tensor | None,
    windows: list[Window],
    crops: list[tuple[int, int]],
    groups: int,
) -> Tensor:
    """The adjoint of `convolve`, with a kernel of [C, *offset, O / groups].

    Each cell adds a window to the result, of which `crops` gives the start and the length to keep.
    Unlike a convolution over inserted zeros, this does no needless work and spreads no NaN.
    """
    kind, x, kernel = operands(op, x, kernel)
    message = op + ": the input has {} channels, but the kernel takes {}"
    require(x.size(-1) == len(kernel), message, x.size(-1), len(kernel))
    for _, length in crops:
        require(length >= 0, op + ": the padding leaves a result of length {}", length)
    rank, shares = len(windows), _shares(op, x, kernel, groups)
    lengths = [_prim.maximum(full_length(w), start + n) for w, (start, n) in zip(windows, crops)]
    blank = shares.new_zeros([len(shares), *lengths, *shares.shape[-2:]])
    index = [
        _prim.axis(0),
        *window_index(windows),
        _prim.axis(2 * rank + 1),
        _prim.axis(2 * rank + 2),
    ]
    y = _prim.accumulate(blank, shares, index).flatten(-2)
    for k, (start, length) in enumerate(crops, 1):
        y = strip(y, k, start, length)
    return _finish(op, y, bias, kind)


def _torch_windows(op: str, x: Tensor, weight: Tensor, stride: Any, dilation: Any) -> list[Window]:
    require_rank(op, "the weight", weight, x.dim())
    require_same_dtype(op, x, weight)
    return windows_over(op, x, weight.shape[2:], stride, dilation)


def _padded(op: str, windows: list[Window], padding: Any) -> list[Window]:
    if isinstance(padding, str):
        require_option(op, "padding", padding, "valid", "same")
    if padding == "same":
        for window in windows:
            require(
                window.stride == 1, op + ": padding='same' needs stride 1, not {}", window.stride
            )
        return [window.same() for window in windows]
    amounts = option(op, "padding", 0 if padding == "valid" else padding, len(windows), 0)
    return [window.padded(op, amount, amount) for window, amount in zip(windows, amounts)]


def _conv(rank: int) -> Callable[..., Tensor]:
    op = f"conv{rank}d"

    def conv(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
    ) -> Tensor:
        def work(x: Tensor) -> Tensor:
            windows = _padded(op, _torch_windows(op, x, weight, stride, dilation), padding)
            return convolve(op, x, weight.movedim((0, 1), (-1, -2)), bias, windows, groups)

        return channels_first(op, rank, input, work)

    return conv


def _conv_transpose(rank: int) -> Callable[..., Tensor]:
    op = f"conv_transpose{rank}d"

    def conv_transpose(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Any = 1,
        padding: Any = 0,
        output_padding: Any = 0,
        groups: int = 1,
        dilation: Any = 1,
    ) -> Tensor:
        def work(x: Tensor) -> Tensor:
            windows = _torch_windows(op, x, weight, stride, dilation)
            starts = option(op, "padding", padding, rank, 0)
            extras = extra_lengths(op, output_padding, windows)
            crops = [
                (start, full_length(window) - 2 * start + extra)
                for window, start, extra in zip(windows, starts, extras)
            ]
            return convolve_transposed(op, x, weight.movedim(1, -1), bias, windows, crops, groups)

        return channels_first(op, rank, input, work)

    return conv_transpose


conv1d = _conv(1)
conv2d = _conv(2)
conv3d = _conv(3)
conv_transpose1d = _conv_transpose(1)
conv_transpose2d = _conv_transpose(2)
conv_transpose3d = _conv_transpose(3)


def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: int = 0) -> Tensor:
    return (
        conv1d(input.permute(1, 2, 0), weight.permute(2, 1, 0), bias, 1, pad)
        .permute(2, 0, 1)
        .clone()
    )


def convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Any,
    padding: Any,
    dilation: Any,
    transposed: bool,
    output_padding: Any,
    groups: int,
    *cudnn_options: bool,
) -> Tensor:
    """What a traced model calls, for any rank."""
    rank = weight.dim() - 2
    if transposed:
        return _conv_transpose(rank)(
            input, weight, bias, stride, padding, output_padding, groups, dilation
        )
    return _conv(rank)(input, weight, bias, stride, padding, dilation, groups)

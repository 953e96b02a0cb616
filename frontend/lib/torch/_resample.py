"""Interpolation, and the patches of an image."""

from typing import Any

import _prim

from ._checks import as_ints, conform, each_axis, require, require_option, require_rank
from ._creation import arange, tensor
from ._dtype import float32
from ._padding import pad
from ._promotion import as_tensor_of, widen
from ._tensor import Tensor
from .nn import functional

_LINEAR_RANKS = {"linear": 3, "bilinear": 4, "bicubic": 4, "trilinear": 5}


def _repeats_evenly(factor: float, exact: bool) -> bool:
    """Not where float32 rounds 1 / factor down, as for 41: some runs then start a place late."""
    return factor == int(factor) and (
        exact or tensor(1 / factor, dtype=float32).item() * factor >= 1
    )


def _nearest(
    x: Tensor, k: int, size: int, factor: float | None, exact: bool, is_small_image: bool
) -> Tensor:
    own = x.size(k)
    if factor is not None and _repeats_evenly(factor, exact):
        return x.repeat_interleave(int(factor), k)
    # PyTorch picks the source in float32 whatever the input's type.
    step = (arange(1).double() + (own / size if factor is None else 1 / factor)).float()
    source = ((arange(size) + (0.5 if exact else 0.0)).float() * step).long()
    if factor is not None and not exact:
        # PyTorch's kernel for small images has two shortcuts that take no notice of the factor.
        skips = is_small_image & ((size == own) | (size == 2 * own))
        source = source.where(tensor(not skips), arange(size) * own // size)
    return x.index_select(k, source.clamp(max=own - 1))


def _cubic(distance: Tensor) -> Tensor:
    """Keys' kernel with a = -0.75."""
    near = (1.25 * distance - 2.25) * distance * distance + 1
    return near.where(distance <= 1, ((-0.75 * distance + 3.75) * distance - 6) * distance + 3)


def _blended(
    x: Tensor, k: int, size: int, factor: float | None, corners: bool, cubic: bool
) -> Tensor:
    own, place = x.size(k), arange(size).double()
    if corners:
        place = place * ((own - 1) / _prim.maximum(size - 1, 1))
    else:
        scaled = (place + 0.5) * (own / size if factor is None else 1 / factor) - 0.5
        # PyTorch copies an axis that keeps its size, whatever the factor.
        place = scaled if cubic or factor is None else scaled.where(tensor(size != own), place)
    place = (place if cubic else place.clamp(min=0)).view(size, *[1] * (x.dim() - 1 - k))
    result: Any = 0
    for offset in (-1, 0, 1, 2) if cubic else (0, 1):
        tap = place.floor() + offset
        distance = (place - tap).abs()
        weight = (_cubic(distance) if cubic else 1 - distance).to(x.dtype)
        result = result + weight * x.index_select(k, tap.flatten().long().clamp(0, own - 1))
    return result


def _scaled_size(size: int, factor: float) -> int:
    if factor == int(factor):
        return size * int(factor)
    for divisor in (2, 4, 8, 16):  # exact in floating point, so that the size stays an expression
        if factor * divisor == int(factor * divisor):
            return size * int(factor * divisor) // divisor
    return int(size * factor)


def interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    recompute_scale_factor: bool | None = None,
    antialias: bool = False,
) -> Tensor:
    name = "interpolate"
    require_option(name, "mode", mode, "nearest", "nearest-exact", "area", *_LINEAR_RANKS)
    require_rank(
        name, "the input", input, *([_LINEAR_RANKS[mode]] if mode in _LINEAR_RANKS else [3, 4, 5])
    )
    if antialias:
        _prim.unsupported("interpolate: antialias is not supported")
    if (size is None) == (scale_factor is None):
        raise ValueError("interpolate: needs either size or scale_factor")
    if align_corners is not None and mode not in _LINEAR_RANKS:
        raise ValueError(f"interpolate: the mode {mode!r} takes no align_corners")
    count = input.dim() - 2
    factors = each_axis(name, "scale_factor", scale_factor, count)
    if size is None:
        size = [_scaled_size(input.size(k), factor) for k, factor in enumerate(factors, 2)]
    sizes = as_ints(each_axis(name, "size", size, count))
    if mode == "area":
        return getattr(functional, f"adaptive_avg_pool{count}d")(input, sizes)
    if mode in _LINEAR_RANKS and not input.dtype.is_floating_point:
        _prim.unsupported(f"interpolate: the mode {mode!r} needs floating point, not {input.dtype}")
    x = widen(input) if mode in _LINEAR_RANKS else input
    for k, (wanted, factor) in enumerate(list(zip(sizes, factors, strict=True)), 2):
        for extent in (wanted, x.size(k)):
            require(
                extent > 0, name + ": shape {} cannot be resized to {}", list(input.shape), sizes
            )
        if recompute_scale_factor and factor != int(factor):
            factor = None
        if mode in _LINEAR_RANKS:
            x = _blended(x, k, wanted, factor, bool(align_corners), mode == "bicubic")
        else:
            x = _nearest(
                x, k, wanted, factor, mode == "nearest-exact", count == 2 and sum(sizes) <= 128
            )
    return as_tensor_of(x, input.dtype)


def upsample_nearest(input: Tensor, size: Any = None, scale_factor: Any = None) -> Tensor:
    return interpolate(input, size, scale_factor)


def upsample_bilinear(input: Tensor, size: Any = None, scale_factor: Any = None) -> Tensor:
    return interpolate(input, size, scale_factor, "bilinear", True)


class _Patches:
    """Where the windows of unfold and fold lie in a padded image."""

    def __init__(
        self, name: str, image: Any, kernel_size: Any, dilation: Any, padding: Any, stride: Any
    ) -> None:
        kernel = each_axis(name, "kernel_size", kernel_size, 2)
        dilation, stride = (
            each_axis(name, "dilation", dilation, 2),
            each_axis(name, "stride", stride, 2),
        )
        top, left = each_axis(name, "padding", padding, 2)
        require(min(*kernel, *dilation, *stride) > 0, name + ": sizes and steps must be positive")
        self.margins = [left, left, top, top]
        self.padded = [image[0] + 2 * top, image[1] + 2 * left]
        self.shape = list(kernel)  # of the axes after batch and channel
        self.index = [_prim.axis(0), _prim.axis(1)]
        for k in (0, 1):
            room = self.padded[k] - dilation[k] * (kernel[k] - 1) - 1
            require(
                room >= 0,
                name + ": a window of {} does not fit the padded size {}",
                kernel,
                self.padded,
            )
            self.shape.append(room // stride[k] + 1)
            self.index.append(dilation[k] * _prim.axis(2 + k) + stride[k] * _prim.axis(4 + k))


def unfold(
    input: Tensor, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1
) -> Tensor:
    require_rank("unfold", "the input", input, 3, 4)
    if input.dim() == 3:
        return unfold(input[None], kernel_size, dilation, padding, stride)[0]
    patches = _Patches("unfold", input.shape[2:], kernel_size, dilation, padding, stride)
    windows = _prim.view(
        pad(input, patches.margins), [*input.shape[:2], *patches.shape], patches.index
    )
    return windows.flatten(4).flatten(1, 3).clone()


def fold(
    input: Tensor,
    output_size: Any,
    kernel_size: Any,
    dilation: Any = 1,
    padding: Any = 0,
    stride: Any = 1,
) -> Tensor:
    require_rank("fold", "the input", input, 2, 3)
    if input.dim() == 2:
        return fold(input[None], output_size, kernel_size, dilation, padding, stride)[0]
    patches = _Patches(
        "fold",
        each_axis("fold", "output_size", output_size, 2),
        kernel_size,
        dilation,
        padding,
        stride,
    )
    height, width, rows, columns = patches.shape
    x = conform("fold", "the input", input, [*input.shape[:2], rows * columns])
    windows = widen(x).unflatten(2, (rows, columns)).unflatten(1, (-1, height, width))
    image = _prim.accumulate(
        windows.new_zeros(*windows.shape[:2], *patches.padded), windows, patches.index
    )
    return as_tensor_of(pad(image, [-margin for margin in patches.margins]), input.dtype)

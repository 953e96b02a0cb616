"""Padding, and cropping by negative amounts."""

from typing import Any

import _prim

from ._checks import Shape, as_ints, as_number, require, require_option
from ._op import op
from ._rearrange import reverse
from ._tensor import Tensor
from ._views import strip


def _margin(x: Tensor, k: int, width: int, at_end: bool, mode: str, value: Any) -> Tensor:
    size, shape = x.size(k), list(x.shape)
    shape[k] = width
    if mode == "constant":
        return _prim.full(shape, value, _prim.dtype(x))
    message = "pad: " + mode + " padding of {} does not fit dim {} of size {}"
    fits = size > 0 if mode == "replicate" else width < size if mode == "reflect" else width <= size
    require(fits, message, width, k, size)
    if mode == "replicate":
        return strip(x, k, size - 1 if at_end else 0, 1).expand(shape)
    if mode == "reflect":
        return reverse(strip(x, k, size - 1 - width if at_end else 1, width), k)
    return strip(x, k, 0 if at_end else size - width, width)


def _pad_axis(x: Tensor, k: int, before: int, after: int, mode: str, value: Any) -> Tensor:
    cut_before, cut_after = _prim.maximum(-before, 0), _prim.maximum(-after, 0)
    length = x.size(k) - cut_before - cut_after
    require(
        length >= 0, "pad: {} and {} crop more than dim {} of size {}", before, after, k, x.size(k)
    )
    parts = [strip(x, k, cut_before, length)]
    source = parts[0] if mode == "circular" else x
    if not _prim.proves(before <= 0):
        parts.insert(0, _margin(source, k, _prim.maximum(before, 0), False, mode, value))
    if not _prim.proves(after <= 0):
        parts.append(_margin(source, k, _prim.maximum(after, 0), True, mode, value))
    shape = list(x.shape)
    shape[k] += before + after
    return _prim.conform(_prim.concat(parts, k), shape)


@op
def pad(input: Tensor, pad: Shape, mode: str = "constant", value: Any = None) -> Tensor:
    require_option("pad", "mode", mode, "constant", "reflect", "replicate", "circular")
    amounts = as_ints([pad])
    if len(amounts) % 2 or len(amounts) > 2 * input.dim():
        raise RuntimeError(
            f"pad: {amounts} is not a pair for each of the last axes of {list(input.shape)}"
        )
    fill = 0 if value is None else as_number(value)
    if mode != "constant" and fill != 0:
        raise RuntimeError(f"pad: the mode {mode!r} takes no value")
    x = input
    for k in list(range(len(amounts) // 2)):
        x = _pad_axis(x, x.dim() - 1 - k, amounts[2 * k], amounts[2 * k + 1], mode, fill)
    return x.clone()


def constant_pad_nd(input: Tensor, amounts: Shape, value: Any = 0) -> Tensor:
    return pad(input, amounts, "constant", value)

"""Windows and the short-time Fourier transform."""

from collections.abc import Callable
from typing import Any

import _prim

from . import fft
from ._checks import conform, require, require_rank
from ._complex import view_as_real
from ._creation import arange, finish, ones
from ._dtype import as_dtype
from ._math import PI
from ._op import op
from ._padding import pad
from ._tensor import Tensor


def _window(
    length: int,
    periodic: bool,
    curve: Callable[[Tensor], Tensor],
    dtype: Any = None,
    **options: Any,
) -> Tensor:
    """Samples a curve over [0, 1]."""
    index = arange(length).double()
    values = curve(index / _prim.maximum(length if periodic else length - 1, 1))
    return finish(values.masked_fill(index + length == 1, 1).to(as_dtype(dtype)), **options)


def hamming_window(
    window_length: int,
    periodic: bool = True,
    alpha: float = 0.54,
    beta: float = 0.46,
    **options: Any,
) -> Tensor:
    return _window(window_length, periodic, lambda t: alpha - beta * (2 * PI * t).cos(), **options)


def hann_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    return hamming_window(window_length, periodic, 0.5, 0.5, **options)


def blackman_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    def curve(t: Tensor) -> Tensor:
        return 0.42 - 0.5 * (2 * PI * t).cos() + 0.08 * (4 * PI * t).cos()

    return _window(window_length, periodic, curve, **options)


def bartlett_window(window_length: int, periodic: bool = True, **options: Any) -> Tensor:
    return _window(window_length, periodic, lambda t: 1 - (2 * t - 1).abs(), **options)


def _frame_window(
    name: str, window: Tensor | None, length: int | None, n_fft: int, like: Tensor
) -> Tensor:
    """The window, centred in a frame."""
    length = n_fft if length is None else length
    require(length <= n_fft, name + ": win_length {} exceeds n_fft {}", length, n_fft)
    if window is None:
        window = ones(length, dtype=like.real.dtype)
    left = (n_fft - length) // 2
    return pad(conform(name, "the window", window, [length]), (left, n_fft - length - left))


@op
def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
) -> Tensor:
    require_rank("stft", "the input", input, 1, 2)
    x = pad(input, (n_fft // 2, n_fft // 2), pad_mode) if center else input
    require(x.size(-1) >= n_fft, "stft: n_fft {} exceeds the signal's length {}", n_fft, x.size(-1))
    frames = x.unfold(-1, n_fft, n_fft // 4 if hop_length is None else hop_length)
    frames = frames * _frame_window("stft", window, win_length, n_fft, x)
    transform = fft.rfft if onesided or (onesided is None and not x.dtype.is_complex) else fft.fft
    spectrum = transform(frames, norm="ortho" if normalized else None).mT
    return (
        spectrum
        if return_complex or (return_complex is None and x.dtype.is_complex)
        else view_as_real(spectrum)
    )


def _overlap_add(frames: Tensor, hop: int) -> Tensor:
    *lead, count, width = frames.shape
    index = [_prim.axis(k) for k in list(range(len(lead)))]
    index.append(hop * _prim.axis(len(lead)) + _prim.axis(len(lead) + 1))
    return _prim.accumulate(frames.new_zeros(*lead, hop * (count - 1) + width), frames, index)


@op
def istft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    normalized: bool = False,
    onesided: bool | None = None,
    length: int | None = None,
    return_complex: bool = False,
) -> Tensor:
    require_rank("istft", "the input", input, 2, 3)
    if not input.dtype.is_complex:
        raise RuntimeError(f"istft: the input is {input.dtype}, but must be complex")
    if return_complex:
        _prim.unsupported("istft: return_complex is not supported")
    if onesided is None:
        onesided = not _prim.proves(input.size(-2) == n_fft)
    bins = n_fft // 2 + 1 if onesided else n_fft
    require(
        input.size(-2) == bins,
        "istft: the input has {} bins, but n_fft {} needs {}",
        input.size(-2),
        n_fft,
        bins,
    )
    require(input.size(-1) > 0, "istft: the input has no frames")
    hop = n_fft // 4 if hop_length is None else hop_length
    require(hop > 0, "istft: hop_length is {}, but must be positive", hop)
    window = _frame_window("istft", window, win_length, n_fft, input)
    frames = fft.irfft(input.mT, n_fft, norm="ortho" if normalized else None) * window
    signal = _overlap_add(frames, hop)
    envelope = _overlap_add((window * window).expand(frames.shape[-2:]), hop)
    start = n_fft // 2 if center else 0
    kept = slice(start, signal.size(-1) - start if length is None else start + length)
    require(
        (envelope[kept].abs() >= 1e-11).all().item(), "istft: the overlapping windows leave a gap"
    )
    result = signal[..., kept] / envelope[kept]
    return result if length is None else pad(result, (0, length - result.size(-1)))

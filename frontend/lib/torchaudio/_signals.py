"""Resampling, cepstra, deltas, and the way back from a spectrogram."""

import math
from collections.abc import Callable
from typing import Any

import _prim
import torch
from torch import Tensor, nn
from torch._checks import require, require_option

from ._features import AmplitudeToDB, MelSpectrogram, Spectrogram


def _lowest_terms(orig_freq: int, new_freq: int) -> tuple[int, int]:
    common = math.gcd(int(orig_freq), int(new_freq))
    return int(orig_freq) // common, int(new_freq) // common


def _sinc_filters(old: int, new: int, zero_crossings: int, rolloff: float, method: str) -> Tensor:
    """[new, 1, taps]: a filter for each of the `new` samples that `old` samples become."""
    if method != "sinc_interp_hann":
        _prim.unsupported(f"resample: the method {method!r} is not supported")
    cutoff = min(old, new) * rolloff
    margin = math.ceil(zero_crossings * old / cutoff)
    taps = torch.arange(-margin, margin + old).double() / old
    offsets = (taps - torch.arange(new).double()[:, None, None] / new) * cutoff
    offsets = offsets.clamp(-zero_crossings, zero_crossings)
    window = (offsets * (math.pi / 2 / zero_crossings)).cos().square()
    return offsets.sinc() * window * (cutoff / old)


def _filtered(waveform: Tensor, filters: Tensor, old: int, new: int) -> Tensor:
    length, margin = waveform.size(-1), (filters.size(-1) - old) // 2
    rows = nn.functional.pad(waveform.reshape(-1, 1, length), (margin, margin + old))
    samples = nn.functional.conv1d(rows, filters, stride=old).mT.flatten(1)
    kept = samples[:, : (new * length + old - 1) // old]
    return kept.reshape(*waveform.shape[:-1], kept.size(-1))


def resample(
    waveform: Tensor,
    orig_freq: int,
    new_freq: int,
    lowpass_filter_width: int = 6,
    rolloff: float = 0.99,
    resampling_method: str = "sinc_interp_hann",
) -> Tensor:
    old, new = _lowest_terms(orig_freq, new_freq)
    if old == new:
        return waveform
    filters = _sinc_filters(old, new, lowpass_filter_width, rolloff, resampling_method)
    return _filtered(waveform, filters.to(waveform), old, new)


def create_dct(n_mfcc: int, n_mels: int, norm: str | None) -> Tensor:
    require_option("create_dct", "norm", norm, None, "ortho")
    orders = torch.arange(n_mfcc)
    basis = ((torch.arange(n_mels)[:, None] + 0.5) * orders * (math.pi / n_mels)).cos()
    return basis * 2 if norm is None else basis * ((1 + (orders > 0)) / n_mels).sqrt()


def compute_deltas(specgram: Tensor, win_length: int = 5, mode: str = "replicate") -> Tensor:
    require(win_length >= 3, "compute_deltas: win_length is {}, but must be at least 3", win_length)
    reach = (win_length - 1) // 2
    ramp = torch.arange(-reach, reach + 1).to(specgram)
    windows = nn.functional.pad(specgram, (reach, reach), mode).unfold(-1, len(ramp), 1)
    return (windows * ramp).sum(-1) / ramp.square().sum()


class Resample(nn.Module):
    def __init__(
        self,
        orig_freq: int = 16000,
        new_freq: int = 16000,
        resampling_method: str = "sinc_interp_hann",
        lowpass_filter_width: int = 6,
        rolloff: float = 0.99,
        *,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.orig_freq, self.new_freq = orig_freq, new_freq
        old, new = _lowest_terms(orig_freq, new_freq)
        if old != new:
            filters = _sinc_filters(old, new, lowpass_filter_width, rolloff, resampling_method)
            self.register_buffer("kernel", filters.to(dtype or torch.float32))

    def forward(self, waveform: Tensor) -> Tensor:
        old, new = _lowest_terms(self.orig_freq, self.new_freq)
        return waveform if old == new else _filtered(waveform, self.kernel, old, new)


class MFCC(nn.Module):
    def __init__(
        self,
        sample_rate: int = 16000,
        n_mfcc: int = 40,
        dct_type: int = 2,
        norm: str = "ortho",
        log_mels: bool = False,
        melkwargs: Any = None,
    ) -> None:
        super().__init__()
        require_option("MFCC", "dct_type", dct_type, 2)
        self.sample_rate, self.n_mfcc, self.log_mels = sample_rate, n_mfcc, log_mels
        self.amplitude_to_DB = AmplitudeToDB("power", 80.0)
        self.MelSpectrogram = MelSpectrogram(sample_rate, **(melkwargs or {}))
        self.register_buffer("dct_mat", create_dct(n_mfcc, self.MelSpectrogram.n_mels, norm))

    def forward(self, waveform: Tensor) -> Tensor:
        mels = self.MelSpectrogram(waveform)
        levels = (mels + 1e-6).log() if self.log_mels else self.amplitude_to_DB(mels)
        return (levels.mT @ self.dct_mat).mT


class ComputeDeltas(nn.Module):
    def __init__(self, win_length: int = 5, mode: str = "replicate") -> None:
        super().__init__()
        self.win_length, self.mode = win_length, mode

    def forward(self, specgram: Tensor) -> Tensor:
        return compute_deltas(specgram, self.win_length, self.mode)


class InverseSpectrogram(Spectrogram):
    def __init__(
        self,
        n_fft: int = 400,
        win_length: int | None = None,
        hop_length: int | None = None,
        pad: int = 0,
        window_fn: Callable[..., Tensor] = torch.hann_window,
        *args: Any,
        **options: Any,
    ) -> None:
        super().__init__(n_fft, win_length, hop_length, pad, window_fn, None, *args, **options)

    def forward(self, spectrogram: Tensor, length: int | None = None) -> Tensor:
        if self.normalized in (True, "window"):
            spectrogram = spectrogram * self.window.norm()
        frames = (self.n_fft, self.hop_length, self.win_length, self.window, self.center)
        padded = None if length is None else length + 2 * self.pad
        rows = spectrogram.reshape(-1, *spectrogram.shape[-2:]).istft(
            *frames, self.normalized == "frame_length", self.onesided, padded
        )
        rows = rows if length is None else rows.narrow(-1, self.pad, length)
        return rows.reshape(*spectrogram.shape[:-2], rows.size(-1))

"""Spectrograms on the linear and mel scales, decibels and mu-law codes."""

import math
from collections.abc import Callable
from typing import Any

import _prim
import torch
from torch import Tensor, nn
from torch._checks import require_option

# Slaney's scale is linear up to a knee, and logarithmic from there.
_KNEE_HERTZ, _KNEE_MELS, _LOG_STEP = 1000.0, 15.0, math.log(6.4) / 27


def _to_mels(hertz: float, scale: str) -> float:
    if scale == "htk":
        return 2595 * math.log10(1 + hertz / 700)
    if hertz < _KNEE_HERTZ:
        return hertz * _KNEE_MELS / _KNEE_HERTZ
    return _KNEE_MELS + math.log(hertz / _KNEE_HERTZ) / _LOG_STEP


def _to_hertz(mels: Tensor, scale: str) -> Tensor:
    if scale == "htk":
        return 700 * (10 ** (mels / 2595) - 1)
    above = _KNEE_HERTZ * (_LOG_STEP * (mels - _KNEE_MELS)).exp()
    return above.where(mels >= _KNEE_MELS, mels * _KNEE_HERTZ / _KNEE_MELS)


def melscale_fbanks(
    n_freqs: int,
    f_min: float,
    f_max: float,
    n_mels: int,
    sample_rate: int,
    norm: str | None = None,
    mel_scale: str = "htk",
) -> Tensor:
    require_option("melscale_fbanks", "norm", norm, None, "slaney")
    require_option("melscale_fbanks", "mel_scale", mel_scale, "htk", "slaney")
    mels = torch.linspace(_to_mels(f_min, mel_scale), _to_mels(f_max, mel_scale), n_mels + 2)
    corners = _to_hertz(mels, mel_scale)
    left, peak, right = corners[:-2], corners[1:-1], corners[2:]
    bins = torch.linspace(0, sample_rate // 2, n_freqs)[:, None]
    triangles = ((bins - left) / (peak - left)).minimum((right - bins) / (right - peak)).relu()
    return triangles * (2 / (right - left)) if norm else triangles


def spectrogram(
    waveform: Tensor,
    pad: int,
    window: Tensor,
    n_fft: int,
    hop_length: int,
    win_length: int,
    power: float | None,
    normalized: bool | str,
    center: bool = True,
    pad_mode: str = "reflect",
    onesided: bool = True,
) -> Tensor:
    require_option("spectrogram", "normalized", normalized, False, True, "window", "frame_length")
    x = nn.functional.pad(waveform, (pad, pad))
    options = (window, center, pad_mode, normalized == "frame_length", onesided, True)
    result = x.reshape(-1, x.size(-1)).stft(n_fft, hop_length, win_length, *options)
    result = result.reshape(*x.shape[:-1], *result.shape[1:])
    if normalized in (True, "window"):
        result = result / window.norm()
    if power == 2:
        return result.real.square() + result.imag.square()
    return result if power is None else result.abs() ** power


def amplitude_to_DB(
    x: Tensor, multiplier: float, amin: float, db_multiplier: float, top_db: float | None = None
) -> Tensor:
    decibels = multiplier * (x.clamp(min=amin).log10() - db_multiplier)
    if top_db is None:
        return decibels
    return decibels.maximum(decibels.amax(list(range(-min(x.dim(), 3), 0)), True) - top_db)


def mu_law_encoding(x: Tensor, quantization_channels: int) -> Tensor:
    mu = quantization_channels - 1.0
    compressed = x.sign() * (mu * x.abs()).log1p() / math.log1p(mu)
    return ((compressed + 1) / 2 * mu + 0.5).long()


def mu_law_decoding(x_mu: Tensor, quantization_channels: int) -> Tensor:
    mu = quantization_channels - 1.0
    compressed = x_mu / mu * 2 - 1
    return compressed.sign() * (compressed.abs() * math.log1p(mu)).expm1() / mu


class Spectrogram(nn.Module):
    def __init__(
        self,
        n_fft: int = 400,
        win_length: int | None = None,
        hop_length: int | None = None,
        pad: int = 0,
        window_fn: Callable[..., Tensor] = torch.hann_window,
        power: float | None = 2.0,
        normalized: bool | str = False,
        wkwargs: Any = None,
        center: bool = True,
        pad_mode: str = "reflect",
        onesided: bool = True,
    ) -> None:
        super().__init__()
        self.n_fft, self.win_length = n_fft, win_length or n_fft
        self.hop_length = hop_length or self.win_length // 2
        self.pad, self.power, self.normalized = pad, power, normalized
        self.center, self.pad_mode, self.onesided = center, pad_mode, onesided
        self.register_buffer("window", window_fn(self.win_length, **(wkwargs or {})))

    def forward(self, waveform: Tensor) -> Tensor:
        frames = (self.pad, self.window, self.n_fft, self.hop_length, self.win_length)
        return spectrogram(
            waveform,
            *frames,
            self.power,
            self.normalized,
            self.center,
            self.pad_mode,
            self.onesided,
        )


class MelScale(nn.Module):
    def __init__(
        self,
        n_mels: int = 128,
        sample_rate: int = 16000,
        f_min: float = 0.0,
        f_max: float | None = None,
        n_stft: int = 201,
        norm: str | None = None,
        mel_scale: str = "htk",
    ) -> None:
        super().__init__()
        self.n_mels, self.sample_rate = n_mels, sample_rate
        self.f_min, self.f_max = f_min, sample_rate // 2 if f_max is None else f_max
        self.register_buffer(
            "fb", melscale_fbanks(n_stft, f_min, self.f_max, n_mels, sample_rate, norm, mel_scale)
        )

    def forward(self, specgram: Tensor) -> Tensor:
        return (specgram.mT @ self.fb).mT


class MelSpectrogram(nn.Module):
    def __init__(
        self,
        sample_rate: int = 16000,
        n_fft: int = 400,
        win_length: int | None = None,
        hop_length: int | None = None,
        f_min: float = 0.0,
        f_max: float | None = None,
        pad: int = 0,
        n_mels: int = 128,
        window_fn: Callable[..., Tensor] = torch.hann_window,
        power: float = 2.0,
        normalized: bool = False,
        wkwargs: Any = None,
        center: bool = True,
        pad_mode: str = "reflect",
        onesided: bool | None = None,
        norm: str | None = None,
        mel_scale: str = "htk",
    ) -> None:
        super().__init__()
        if onesided is False:
            _prim.unsupported("MelSpectrogram is always one-sided")
        self.sample_rate, self.n_fft, self.n_mels = sample_rate, n_fft, n_mels
        self.spectrogram = Spectrogram(
            n_fft,
            win_length,
            hop_length,
            pad,
            window_fn,
            power,
            normalized,
            wkwargs,
            center,
            pad_mode,
        )
        self.win_length, self.hop_length = self.spectrogram.win_length, self.spectrogram.hop_length
        self.mel_scale = MelScale(
            n_mels, sample_rate, f_min, f_max, n_fft // 2 + 1, norm, mel_scale
        )

    def forward(self, waveform: Tensor) -> Tensor:
        return self.mel_scale(self.spectrogram(waveform))


class AmplitudeToDB(nn.Module):
    def __init__(self, stype: str = "power", top_db: float | None = None) -> None:
        super().__init__()
        self.stype, self.top_db = stype, top_db

    def forward(self, x: Tensor) -> Tensor:
        return amplitude_to_DB(x, 10.0 if self.stype == "power" else 20.0, 1e-10, 0.0, self.top_db)

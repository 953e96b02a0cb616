from torch._transducer import rnnt_loss

from ._features import (
    amplitude_to_DB,
    melscale_fbanks,
    mu_law_decoding,
    mu_law_encoding,
    spectrogram,
)

__all__ = [
    "amplitude_to_DB",
    "melscale_fbanks",
    "mu_law_decoding",
    "mu_law_encoding",
    "rnnt_loss",
    "spectrogram",
]

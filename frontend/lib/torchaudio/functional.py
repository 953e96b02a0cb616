from torch._transducer import rnnt_loss

from ._features import (
    amplitude_to_DB,
    melscale_fbanks,
    mu_law_decoding,
    mu_law_encoding,
    spectrogram,
)
from ._signals import compute_deltas, create_dct, resample

__all__ = [
    "amplitude_to_DB",
    "compute_deltas",
    "create_dct",
    "melscale_fbanks",
    "mu_law_decoding",
    "mu_law_encoding",
    "resample",
    "rnnt_loss",
    "spectrogram",
]

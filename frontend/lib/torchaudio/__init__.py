"""Of torchaudio, the transducer loss and the usual spectral features."""

from . import functional, transforms

__all__ = ["functional", "transforms"]

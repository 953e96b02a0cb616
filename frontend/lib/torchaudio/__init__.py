"""Of torchaudio, the transducer loss."""

from . import functional, transforms

__all__ = ["functional", "transforms"]

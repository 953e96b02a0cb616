"""Keras' neural-network ops. Its layers and models are not part of the library."""

from . import ops

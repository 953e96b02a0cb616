"""Ops that neither PyTorch nor Keras has a name for."""

from torch._transducer import rnnt_lattice

from ._group_norm import group_norm

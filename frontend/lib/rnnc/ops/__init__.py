"""Ops that neither PyTorch nor Keras has a name for."""

from ._group_norm import group_norm

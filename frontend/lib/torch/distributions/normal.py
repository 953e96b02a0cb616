"""The normal distribution, where PyTorch keeps it."""

from ._common import Normal as Normal

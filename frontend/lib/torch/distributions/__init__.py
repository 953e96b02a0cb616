"""Probability distributions."""

from . import categorical, normal
from ._common import (
    Bernoulli,
    Categorical,
    Distribution,
    Independent,
    Normal,
    OneHotCategorical,
    Uniform,
    kl_divergence,
)

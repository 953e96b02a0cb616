"""The categorical distribution, where PyTorch keeps it."""

from ._common import Categorical as Categorical

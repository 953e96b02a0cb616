"""Of torch.utils, what a model's own code uses."""

from . import checkpoint

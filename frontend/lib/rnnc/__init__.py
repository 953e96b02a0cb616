"""What a model's source may use of the rnnc package."""

from . import ops

"""Optimisers. One that a model keeps as an attribute is state of each instance."""

from .adam import Adam, AdamW
from .optimizer import Optimizer
from .sgd import SGD

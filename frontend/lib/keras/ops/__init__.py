"""`keras.ops`, with Keras' signatures, defaults and layouts, over the same code as torch."""

from . import nn
from .nn import *

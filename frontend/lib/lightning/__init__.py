"""Lightning, under its newer name."""

from . import pytorch
from .pytorch import LightningModule

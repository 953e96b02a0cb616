"""Lightning for PyTorch."""

from pytorch_lightning import LightningModule as LightningModule

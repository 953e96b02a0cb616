"""The mixin that gives a model `from_pretrained`, which a compiled model has no use for."""

from typing import Any


class PyTorchModelHubMixin:
    def __init_subclass__(cls, **card: Any) -> None:
        pass

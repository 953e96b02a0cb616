"""The part of LightningModule that a model's `__init__` and `forward` use."""

import inspect
from typing import Any

import torch
from torch import nn
from torch._host import ignored


class _Hyperparameters(dict[str, Any]):
    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"hparams has {list(self)}, but not {name!r}")
        return self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


class LightningModule(nn.Module):
    _arguments: tuple[tuple[Any, ...], dict[str, Any]]
    hparams: _Hyperparameters
    device = torch.device("cpu")
    log = log_dict = print = ignored

    def __new__(cls, *args: Any, **options: Any) -> Any:
        module = object.__new__(cls)
        module._arguments = args, options
        module.hparams = _Hyperparameters()
        return module

    @property
    def dtype(self) -> Any:
        return next(self.parameters()).dtype

    def save_hyperparameters(self, *args: Any, ignore: Any = (), logger: bool = True) -> None:
        """Saves the arguments that the model was built with, or those of one dict or namespace."""
        if args and not isinstance(args[0], str):
            self.hparams.update(args[0] if isinstance(args[0], dict) else vars(args[0]))
            return
        positional, given = self._arguments
        found = {}
        for k, parameter in enumerate(inspect.signature(type(self)).parameters.values()):
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                found[parameter.name] = positional[k] if k < len(positional) else parameter.default
        for name, value in (found | given).items():
            if (not args or name in args) and name not in (
                [ignore] if isinstance(ignore, str) else ignore
            ):
                self.hparams[name] = value

    def freeze(self) -> None:
        self.requires_grad_(False).eval()

"""Stochastic gradient descent."""

from collections.abc import Iterable
from typing import Any

import torch

from .optimizer import Optimizer, require_in_range


class SGD(Optimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
    ) -> None:
        require_in_range("lr", lr)
        require_in_range("momentum", momentum)
        require_in_range("weight_decay", weight_decay)
        if nesterov and (momentum == 0 or dampening != 0):
            raise ValueError("nesterov needs momentum and no dampening")
        defaults = {
            "lr": lr,
            "momentum": momentum,
            "dampening": dampening,
            "weight_decay": weight_decay,
            "nesterov": nesterov,
            "maximize": maximize,
        }
        super().__init__(params, defaults)

    def _first_state(self, parameter: Any, group: dict[str, Any]) -> dict[str, Any]:
        if group["momentum"] == 0:
            return {}
        return {"momentum_buffer": torch.zeros_like(parameter), "started": torch.tensor(False)}

    def _update(
        self, parameter: Any, gradient: Any, state: dict[str, Any], group: dict[str, Any]
    ) -> None:
        if group["weight_decay"] != 0:
            gradient = gradient + group["weight_decay"] * parameter
        if state:
            share = gradient
            if group["dampening"] != 0:  # but not of the first gradient
                share = torch.where(state["started"], (1 - group["dampening"]) * share, share)
                state["started"].fill_(True)
            velocity = state["momentum_buffer"].mul_(group["momentum"]).add_(share)
            gradient = gradient + group["momentum"] * velocity if group["nesterov"] else velocity
        parameter.sub_(group["lr"] * gradient)

"""Steps that are scaled by a running mean of the squared gradient."""

from collections.abc import Iterable
from typing import Any

import torch

from .optimizer import Optimizer, require_in_range


class RMSprop(Optimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
    ) -> None:
        numbers = {
            "lr": lr,
            "alpha": alpha,
            "eps": eps,
            "weight_decay": weight_decay,
            "momentum": momentum,
        }
        for name, number in numbers.items():
            require_in_range(name, number)
        super().__init__(params, {**numbers, "centered": centered, "maximize": maximize})

    def _first_state(self, parameter: Any, group: dict[str, Any]) -> dict[str, Any]:
        names = ["square_avg"] + ["grad_avg"] * group["centered"]
        names += ["momentum_buffer"] * (group["momentum"] > 0)
        moments = {name: torch.zeros_like(parameter) for name in names}
        return {"step": torch.zeros((), dtype=torch.float64), **moments}

    def _update(
        self, parameter: Any, gradient: Any, state: dict[str, Any], group: dict[str, Any]
    ) -> None:
        alpha = group["alpha"]
        if group["weight_decay"] != 0:
            gradient = gradient + group["weight_decay"] * parameter
        state["step"].add_(1)
        square = state["square_avg"].mul_(alpha).add_((1 - alpha) * gradient * gradient)
        if group["centered"]:
            mean = state["grad_avg"].lerp_(gradient, 1 - alpha)
            square = square - mean * mean
        change = gradient / (square.sqrt() + group["eps"])
        if group["momentum"] > 0:
            change = state["momentum_buffer"].mul_(group["momentum"]).add_(change)
        parameter.sub_(group["lr"] * change)

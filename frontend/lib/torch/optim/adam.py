"""Adam, and its variant with decoupled weight decay."""

from collections.abc import Iterable
from typing import Any

import torch

from .optimizer import Optimizer, require_in_range


class Adam(Optimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        decoupled_weight_decay: bool = False,
        foreach: bool | None = None,
        fused: bool | None = None,
    ) -> None:
        require_in_range("lr", lr)
        require_in_range("eps", eps)
        require_in_range("weight_decay", weight_decay)
        require_in_range("betas[0]", betas[0], 1)
        require_in_range("betas[1]", betas[1], 1)
        defaults = {
            "lr": lr,
            "betas": betas,
            "eps": eps,
            "weight_decay": weight_decay,
            "amsgrad": amsgrad,
            "maximize": maximize,
            "decoupled_weight_decay": decoupled_weight_decay,
        }
        super().__init__(params, defaults)

    def _first_state(self, parameter: Any, group: dict[str, Any]) -> dict[str, Any]:
        names = ["exp_avg", "exp_avg_sq"] + ["max_exp_avg_sq"] * group["amsgrad"]
        moments = {name: torch.zeros_like(parameter) for name in names}
        return {"step": torch.zeros((), dtype=torch.float64), **moments}

    def _update(
        self, parameter: Any, gradient: Any, state: dict[str, Any], group: dict[str, Any]
    ) -> None:
        first, second = group["betas"]
        if group["decoupled_weight_decay"]:
            parameter.mul_(1 - group["lr"] * group["weight_decay"])
        elif group["weight_decay"] != 0:
            gradient = gradient + group["weight_decay"] * parameter
        step = state["step"].add_(1)
        mean = state["exp_avg"].mul_(first).add_((1 - first) * gradient)
        square = state["exp_avg_sq"].mul_(second).add_((1 - second) * gradient * gradient)
        if group["amsgrad"]:
            square = state["max_exp_avg_sq"].copy_(torch.maximum(state["max_exp_avg_sq"], square))
        rate = (group["lr"] / (1 - first**step)).to(parameter.dtype)
        correction = (1 - second**step).rsqrt().to(parameter.dtype)
        parameter.sub_(rate * mean / (square.sqrt() * correction + group["eps"]))


class AdamW(Adam):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(
            params, lr, betas, eps, weight_decay, amsgrad, decoupled_weight_decay=True, **options
        )

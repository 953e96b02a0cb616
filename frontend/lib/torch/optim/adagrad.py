"""Steps that are scaled by the sum of all squared gradients so far."""

from collections.abc import Iterable
from typing import Any

import torch

from .optimizer import Optimizer, require_in_range


class Adagrad(Optimizer):
    def __init__(
        self,
        params: Iterable[Any],
        lr: float = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        fused: bool | None = None,
    ) -> None:
        numbers = {
            "lr": lr,
            "lr_decay": lr_decay,
            "weight_decay": weight_decay,
            "initial_accumulator_value": initial_accumulator_value,
            "eps": eps,
        }
        for name, number in numbers.items():
            require_in_range(name, number)
        super().__init__(params, {**numbers, "maximize": maximize})

    def _first_state(self, parameter: Any, group: dict[str, Any]) -> dict[str, Any]:
        first = self.defaults["initial_accumulator_value"]  # PyTorch ignores a group's own
        return {
            "step": torch.zeros((), dtype=torch.float64),
            "sum": torch.full_like(parameter, first),
        }

    def _update(
        self, parameter: Any, gradient: Any, state: dict[str, Any], group: dict[str, Any]
    ) -> None:
        if group["weight_decay"] != 0:
            gradient = gradient + group["weight_decay"] * parameter
        rate = (group["lr"] / (1 + state["step"] * group["lr_decay"])).to(parameter.dtype)
        state["step"].add_(1)
        total = state["sum"].add_(gradient * gradient)
        parameter.sub_(rate * gradient / (total.sqrt() + group["eps"]))

"""What the optimisers share."""

from collections.abc import Callable, Iterable
from typing import Any

import torch


def require_in_range(name: str, value: float, limit: float = float("inf")) -> None:
    if not 0 <= value < limit:
        raise ValueError(f"{name} must be at least 0 and below {limit}, but is {value}")


class Optimizer:
    """A subclass gives `_first_state` and `_update`.

    Every parameter has its state from the start, so that all steps run the same code. `foreach`
    and `fused` choose among PyTorch's implementations, and mean nothing here.
    """

    def __init__(self, params: Iterable[Any], defaults: dict[str, Any]) -> None:
        self.defaults = defaults
        self.param_groups: list[dict[str, Any]] = []
        self.state: dict[Any, dict[str, Any]] = {}
        groups = list(params)
        if not groups:
            raise ValueError("the optimizer got no parameters")
        for group in groups if isinstance(groups[0], dict) else [{"params": groups}]:
            self.add_param_group(group)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        group = {**self.defaults, **param_group}
        given = [group["params"]] if torch.is_tensor(group["params"]) else group["params"]
        group["params"] = [item[1] if isinstance(item, tuple) else item for item in given]
        for parameter in group["params"]:
            self.state[parameter] = self._first_state(parameter, group)
        self.param_groups.append(group)

    def zero_grad(self, set_to_none: bool = True) -> None:
        for group in self.param_groups:
            for parameter in group["params"]:
                parameter._reset_grad(set_to_none)

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                for parameter in group["params"]:
                    gradient = parameter._stored_grad
                    if gradient is not None and parameter._has_grad:
                        gradient = -gradient if group["maximize"] else gradient
                        self._update(parameter, gradient, self._state_of(parameter, group), group)
        return loss

    def _state_of(self, parameter: Any, group: dict[str, Any]) -> dict[str, Any]:
        if parameter not in self.state:  # the model has cleared it
            self.state[parameter] = self._first_state(parameter, group)
        return self.state[parameter]

    def _first_state(self, parameter: Any, group: dict[str, Any]) -> dict[str, Any]:
        return {}

    def _update(
        self, parameter: Any, gradient: Any, state: dict[str, Any], group: dict[str, Any]
    ) -> None:
        raise NotImplementedError(f"{type(self).__name__}.step")

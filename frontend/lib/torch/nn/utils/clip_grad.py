"""Gradient clipping."""

from typing import Any

import torch


def _gradients(parameters: Any) -> list[Any]:
    parameters = [parameters] if torch.is_tensor(parameters) else parameters
    return [x._stored_grad for x in parameters if x._stored_grad is not None]


@torch.no_grad()
def clip_grad_norm_(
    parameters: Any,
    max_norm: float,
    norm_type: float | str = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Any:
    gradients = _gradients(parameters)
    if not gradients:
        return torch.tensor(0.0)
    order = float(norm_type)
    total = torch.stack([gradient.norm(order) for gradient in gradients]).norm(order)
    if error_if_nonfinite and not total.isfinite():
        raise RuntimeError("clip_grad_norm_: the norm of the gradients is not finite")
    scale = (max_norm / (total + 1e-6)).clamp(max=1.0)
    for gradient in gradients:
        gradient.mul_(scale)
    return total


@torch.no_grad()
def clip_grad_value_(parameters: Any, clip_value: float, foreach: bool | None = None) -> None:
    for gradient in _gradients(parameters):
        gradient.clamp_(-clip_value, clip_value)

"""Gradients. The compiler differentiates the traced program, so no graph is kept or freed."""

from . import function, grad_mode
from ._engine import Differentiable, Variable, backward, grad
from .function import Function
from .grad_mode import enable_grad, inference_mode, is_grad_enabled, no_grad, set_grad_enabled

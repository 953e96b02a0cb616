"""Operations that bring their own gradient."""

from collections.abc import Callable
from typing import Any

import _prim

from .grad_mode import no_grad


def _is_real(value: Any) -> bool:
    return _prim.is_tensor(value) and value.is_floating_point()


def once_differentiable(backward: Callable[..., Any]) -> Callable[..., Any]:
    backward.is_once_differentiable = True  # type: ignore[attr-defined]
    return backward


class FunctionCtx:
    def __init__(self, inputs: tuple[Any, ...]) -> None:
        self._inputs = inputs
        self.saved_tensors: tuple[Any, ...] = ()
        self._constants: tuple[Any, ...] = ()

    @property
    def needs_input_grad(self) -> tuple[bool, ...]:
        return tuple(_is_real(x) and x.requires_grad for x in self._inputs)

    def save_for_backward(self, *tensors: Any) -> None:
        self.saved_tensors = tensors

    def mark_non_differentiable(self, *outputs: Any) -> None:
        self._constants += outputs

    def set_materialize_grads(self, value: bool) -> None:
        """An output without a gradient always gets zeros, which mean the same as None."""

    def mark_dirty(self, *tensors: Any) -> None:
        _prim.unsupported("an autograd.Function may not change its inputs in place")


def _fit(gradient: Any, x: Any) -> Any:
    """What `backward` gave for `x`, in its type, and summed over the axes that it broadcast."""
    if gradient is None:
        return x.new_zeros(x.shape)
    while gradient.dim() > x.dim():
        gradient = gradient.sum(0)
    broadcast = [k for k in range(gradient.dim()) if _prim.proves(x.shape[k] == 1)]
    return _prim.conform(_prim.reduce("sum", gradient.to(x.dtype), broadcast), x.shape)


class Function:
    forward: Callable[..., Any]
    backward: Callable[..., Any]
    setup_context: Any = None

    @classmethod
    def _run_forward(cls, context: FunctionCtx, inputs: tuple[Any, ...], options: Any) -> Any:
        with no_grad():
            if cls.setup_context is None:
                return cls.forward(context, *inputs, **options)
            result = cls.forward(*inputs, **options)
            cls.setup_context(context, inputs, result)
            return result

    @classmethod
    def _is_twice_differentiable(cls, context: FunctionCtx, inputs: tuple[Any, ...]) -> bool:
        """What `forward` computed and saved is cut off from its inputs."""
        saved = [y for y in context.saved_tensors if _is_real(y)]
        return not hasattr(cls.backward, "is_once_differentiable") and all(
            any(y is x for x in inputs) for y in saved
        )

    @classmethod
    def _refuse(cls, *gradients: Any) -> Any:
        _prim.unsupported(f"the gradient of {cls.__name__} cannot be differentiated again")

    @classmethod
    def apply(cls, *inputs: Any, **options: Any) -> Any:
        context = FunctionCtx(inputs)
        result = cls._run_forward(context, inputs, options)
        outputs = list(result) if isinstance(result, tuple) else [result]
        sources = [k for k, x in enumerate(inputs) if _is_real(x)]
        targets = [
            k
            for k, y in enumerate(outputs)
            if _is_real(y) and not any(y is constant for constant in context._constants)
        ]
        if not (sources and targets and _prim.is_grad_enabled()) or _prim.in_setup():
            return result
        originals = [outputs[k] for k in targets]

        def reverse(*gradients: Any) -> list[Any]:
            seeds = [y.new_zeros(y.shape) if _prim.is_tensor(y) else None for y in outputs]
            for k, gradient in zip(targets, gradients):
                seeds[k] = gradient
            found = cls.backward(context, *seeds)
            found = found if isinstance(found, (tuple, list)) else [found]
            if len(found) < len(inputs):
                raise RuntimeError(
                    f"{cls.__name__}.backward gave {len(found)} gradients for {len(inputs)} inputs"
                )
            fitted = [_fit(found[k], inputs[k]) for k in sources]
            if cls._is_twice_differentiable(context, inputs):
                return fitted
            return _prim.custom(fitted, [*gradients, *[inputs[k] for k in sources]], cls._refuse)

        marked = list(outputs)
        for k, y in zip(targets, _prim.custom(originals, [inputs[k] for k in sources], reverse)):
            marked[k] = y
        return tuple(marked) if isinstance(result, tuple) else marked[0]

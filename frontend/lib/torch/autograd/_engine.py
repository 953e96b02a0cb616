"""`grad`, `backward`, and the part of a tensor that they work on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import _prim

from .grad_mode import enable_grad, set_grad_enabled


def _as_list(tensors: Any) -> list[Any]:
    return [tensors] if _prim.is_tensor(tensors) else list(tensors)


def _seed(output: Any, gradient: Any) -> Any:
    if not output.is_floating_point():
        raise RuntimeError(f"a tensor of type {output.dtype} has no gradient")
    if gradient is not None:
        return _prim.conform(gradient.to(output.dtype), output.shape)
    _prim.check(
        output.numel() == 1,
        "an output of shape {} needs an explicit gradient: only a single number has a default",
        list(output.shape),
    )
    return output.new_ones(output.shape)


def _start(outputs: Any, seeds: Any, create_graph: bool) -> tuple[Any, Any]:
    """The one output that the way back starts from, and its gradient."""
    outputs = _as_list(outputs)
    seeds = [None] * len(outputs) if seeds is None else _as_list(seeds)
    if len(seeds) != len(outputs):
        raise RuntimeError(f"got {len(outputs)} outputs but {len(seeds)} gradients for them")
    seeds = [_seed(output, seed) for output, seed in zip(outputs, seeds)]
    output, seed = outputs[0], seeds[0]
    # One pass backwards serves them all. Only a join lets a second gradient reach the seeds.
    if len(outputs) > 1 and create_graph:
        with enable_grad():
            output = _prim.concat([y.double().flatten() for y in outputs], 0)
            seed = _prim.concat([dy.double().flatten() for dy in seeds], 0)
    elif len(outputs) > 1:
        with enable_grad():
            output = sum((y * dy.detach()).sum() for y, dy in zip(outputs, seeds))
        seed = _seed(output, None)
    return output, seed


def _gradients(output: Any, seed: Any, inputs: Sequence[Any], create_graph: bool) -> list[Any]:
    with set_grad_enabled(create_graph):
        return _prim.grad(output, seed, inputs)


def grad(
    outputs: Any,
    inputs: Any,
    grad_outputs: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> tuple[Any, ...]:
    if is_grads_batched or not only_inputs:
        _prim.unsupported("autograd.grad supports neither is_grads_batched nor only_inputs=False")
    inputs = _as_list(inputs)
    for index, x in enumerate(inputs):
        if not x.requires_grad:
            raise RuntimeError(f"input {index} of autograd.grad does not require a gradient")
    gradients = _gradients(*_start(outputs, grad_outputs, create_graph), inputs, create_graph)
    for index, x in enumerate(inputs):
        if gradients[index] is None and materialize_grads:
            gradients[index] = x.new_zeros(x.shape)
        elif gradients[index] is None and not allow_unused:
            raise RuntimeError(
                f"the outputs do not depend on input {index} of autograd.grad; "
                "pass allow_unused=True to get None for it"
            )
    return tuple(gradients)


def backward(
    tensors: Any,
    grad_tensors: Any = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    inputs: Any = None,
) -> None:
    leaves = [x for x in _prim.watched() if x._keeps_grad] if inputs is None else _as_list(inputs)
    output, seed = _start(tensors, grad_tensors, create_graph)
    gradients = _gradients(output, seed, leaves, create_graph)
    if all(gradient is None for gradient in gradients):
        raise RuntimeError("backward: the tensor depends on nothing that requires a gradient")
    with set_grad_enabled(create_graph):
        for x, gradient, is_reached in zip(leaves, gradients, _prim.reaches(output, leaves)):
            if gradient is None:
                continue
            total = x._stored_grad
            if total is None:
                x.grad = gradient
            else:
                is_reached |= x._has_grad
                x.grad = (
                    total + gradient if create_graph or x._is_retained else total.add_(gradient)
                )
            x._has_grad = is_reached


def Variable(data: Any, requires_grad: bool = False, volatile: bool = False) -> Any:
    if not requires_grad and not data.requires_grad:
        return data
    return data.detach().requires_grad_(requires_grad)


def _refuse_hook(name: str) -> Any:
    return lambda *args, **options: _prim.unsupported(
        f"Tensor.{name} is not supported: put the change to the gradient in an autograd.Function"
    )


class Differentiable:
    """The base class of Tensor."""

    _has_grad = False  # false where zeros are stored only because a branch was not taken
    _keeps_grad = False  # whether `backward` fills `grad`
    _is_retained = False

    @property
    def _stored_grad(self) -> Any:
        """As `grad`, but with zeros for a None that only the run time knows of."""
        return vars(self).get("grad")

    @property
    def grad(self) -> Any:
        stored = self._stored_grad
        if stored is None or _prim.tries(not self._has_grad):
            return None
        if not self._has_grad:
            raise RuntimeError("this grad is None in this call, since its tensor was not used")
        return stored

    @grad.setter
    def grad(self, gradient: Any) -> None:
        vars(self)["grad"] = gradient
        self._has_grad = gradient is not None

    @grad.deleter
    def grad(self) -> None:
        self.grad = None

    def _reset_grad(self, set_to_none: bool) -> None:
        if self._stored_grad is None:
            return
        if set_to_none:
            self.grad = None
        else:
            self._stored_grad.detach().zero_()

    @property
    def requires_grad(self: Any) -> bool:
        if self._keeps_grad or _prim.in_setup():
            return self._keeps_grad
        return _prim.depends_on(self, [x for x in _prim.watched() if x._keeps_grad])

    @requires_grad.setter
    def requires_grad(self: Any, wanted: bool) -> None:
        if wanted and not self._keeps_grad:
            if not self.is_floating_point():
                raise RuntimeError(f"a tensor of type {self.dtype} cannot require a gradient")
            if type(self).__name__ != "Parameter" and self.requires_grad:
                # It is no leaf, but may now be asked about.
                _prim.watch(self, False)
                return
            _prim.watch(self, True)
        if self._keeps_grad and not wanted:
            _prim.unwatch(self)
        if wanted != self._keeps_grad:
            self._keeps_grad = wanted

    @property
    def is_leaf(self) -> bool:
        return not self._is_retained and (self._keeps_grad or not self.requires_grad)

    def requires_grad_(self, requires_grad: bool = True) -> Any:
        self.requires_grad = requires_grad
        return self

    def retain_grad(self: Any) -> None:
        if not self.requires_grad:
            raise RuntimeError("retain_grad: the tensor does not require a gradient")
        if not self._keeps_grad:
            _prim.watch(self, False)
            self._keeps_grad = self._is_retained = True

    def backward(
        self,
        gradient: Any = None,
        retain_graph: bool | None = None,
        create_graph: bool = False,
        inputs: Any = None,
    ) -> None:
        backward(self, gradient, retain_graph, create_graph, inputs)

    register_hook = _refuse_hook("register_hook")
    register_post_accumulate_grad_hook = _refuse_hook("register_post_accumulate_grad_hook")

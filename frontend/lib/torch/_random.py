"""Seeded sampling.

The numbers have PyTorch's distributions, but not its sequence. A generator is state, so each
instance of a model repeats its own stream from the seed. In `__init__`, samples are placeholders
for the weight file to fill.
"""

from __future__ import annotations

from typing import Any

import _prim

from . import _dtype
from ._checks import Shape, as_int, as_shape, product, require, require_rank
from ._compare import where
from ._creation import as_tensor, finish, part_type
from ._dtype import as_dtype
from ._math import PI
from ._op import op
from ._order import searchsorted
from ._promotion import computing_type
from ._tensor import ComplexTensor, Tensor
from ._views import broadcast_shapes


class Generator:
    def __init__(self, device: Any = None) -> None:
        self._key = _prim.tensor([0, 0], "i64")  # the seed, and how many numbers were drawn

    def manual_seed(self, seed: int) -> Generator:
        self._key.copy_(_prim.tensor([as_int(seed), 0], "i64"))
        return self

    def initial_seed(self) -> int:
        return self._key[0].item()

    def get_state(self) -> Tensor:
        return self._key.clone()

    def set_state(self, new_state: Tensor) -> Generator:
        self._key.copy_(new_state)
        return self


default_generator = Generator()


def manual_seed(seed: int) -> Generator:
    return default_generator.manual_seed(seed)


def _uniform(shape: Shape, kind: _dtype.dtype, generator: Generator | None) -> Tensor:
    code = computing_type(kind).code
    if _prim.in_setup():
        return _prim.placeholder(list(shape), code, "uniform")
    key, count = (generator or default_generator)._key, product(shape)
    (numbers,) = _prim.call("random", [key], [], [((count,), code)], "rand")
    key[1] += count
    return _prim.reshape(numbers, list(shape))


def _normal(shape: Shape, kind: _dtype.dtype, generator: Generator | None) -> Tensor:
    if _prim.in_setup():
        return _prim.placeholder(list(shape), computing_type(kind).code, "normal")
    radius, angle = _uniform([2, *shape], kind, generator)  # for the Box-Muller transform
    return (-2 * (-radius).log1p()).sqrt() * (2 * PI * angle).cos()


def _floating(name: str, dtype: Any) -> _dtype.dtype:
    kind = as_dtype(dtype)
    if not kind.is_floating_point:
        raise RuntimeError(f"{name}: {kind} is not a real floating-point type")
    return kind


def rand(
    *sizes: Any, size: Any = None, generator: Any = None, dtype: Any = None, **options: Any
) -> Tensor:
    if as_dtype(dtype).is_complex:
        parts = [rand(*sizes, size=size, generator=generator, dtype=part_type(dtype)) for _ in "ri"]
        return finish(ComplexTensor(*parts), **options)
    kind = _floating("rand", dtype)
    numbers = _uniform(as_shape("rand", sizes or [size]), kind, generator)
    if kind.itemsize == 2:
        numbers = numbers.clamp(max=1 - _dtype.finfo(kind).eps / 2)  # so as not to round up to 1
    return finish(numbers.to(kind), **options)


def randn(
    *sizes: Any, size: Any = None, generator: Any = None, dtype: Any = None, **options: Any
) -> Tensor:
    if as_dtype(dtype).is_complex:
        parts = [
            randn(*sizes, size=size, generator=generator, dtype=part_type(dtype)) for _ in "ri"
        ]
        return finish(ComplexTensor(*parts) * 0.5**0.5, **options)
    kind = _floating("randn", dtype)
    return finish(_normal(as_shape("randn", sizes or [size]), kind, generator).to(kind), **options)


def randint(
    low: Any = None,
    high: Any = None,
    size: Any = None,
    *,
    generator: Any = None,
    dtype: Any = None,
    **options: Any,
) -> Tensor:
    if size is None:
        low, high, size = 0, low, high
    elif high is None:
        low, high = 0, low
    low, high = as_int(0 if low is None else low), as_int(high)
    require(low < high, "randint: the range [{}, {}) is empty", low, high)
    numbers = _uniform(as_shape("randint", [size]), _dtype.float64, generator)
    return finish(
        ((numbers * (high - low)).long() + low).to(as_dtype(dtype, _dtype.int64)), **options
    )


def rand_like(input: Tensor, *, dtype: Any = None, **options: Any) -> Tensor:
    return rand(input.shape, dtype=dtype or input.dtype, **options)


def randn_like(input: Tensor, *, dtype: Any = None, **options: Any) -> Tensor:
    return randn(input.shape, dtype=dtype or input.dtype, **options)


def randint_like(
    input: Tensor, low: Any = None, high: Any = None, *, dtype: Any = None, **options: Any
) -> Tensor:
    return randint(low, high, input.shape, dtype=dtype or input.dtype, **options)


def randperm(n: int, *, generator: Any = None, dtype: Any = None, **options: Any) -> Tensor:
    order = rand(n, generator=generator, dtype=_dtype.float64).argsort()
    return finish(order.to(as_dtype(dtype, _dtype.int64)), **options)


def normal(mean: Any = 0.0, std: Any = 1.0, size: Any = None, **options: Any) -> Tensor:
    tensors = [x for x in (mean, std) if isinstance(x, Tensor)]
    if not tensors:
        return randn(size, **options) * std + mean
    shape = broadcast_shapes(*[x.shape for x in tensors])
    return (randn(shape, dtype=tensors[0].dtype, **options) * std + mean).detach()


@op
def bernoulli(input: Tensor, p: Any = None, *, generator: Any = None) -> Tensor:
    numbers = _uniform(input.shape, _dtype.float32, generator)
    return (numbers < (input if p is None else p)).to(input.dtype)


@op
def multinomial(
    input: Tensor, num_samples: int, replacement: bool = False, *, generator: Any = None
) -> Tensor:
    require_rank("multinomial", "the input", input, 1, 2)
    weights = input.detach().double()
    valid = ((weights >= 0) & weights.isfinite()).all() & (weights.sum(-1) > 0).all()
    require(valid.item(), "multinomial: weights must be finite, not negative, and not all 0")
    if replacement or _prim.proves(num_samples == 1):
        totals = weights.cumsum(-1)
        goals = (
            _uniform([*input.shape[:-1], num_samples], weights.dtype, generator) * totals[..., -1:]
        )
        return searchsorted(totals, goals, right=True)
    # A race of exponential clocks: the order in which they ring is a draw without replacement.
    speeds = where(weights > 0, weights / exponential_(weights.clone(), generator=generator), -1)
    return speeds.topk(num_samples).indices


def gumbel_softmax(
    logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> Tensor:
    noise = -exponential_(logits.new_empty(logits.shape, dtype=float)).log().to(logits.dtype)
    soft = ((logits + noise) / tau).softmax(dim)
    if not hard:
        return soft
    return soft.new_zeros(soft.shape).scatter(dim, soft.argmax(dim, True), 1) - soft.detach() + soft


# The in-place methods of Tensor.


def uniform_(x: Tensor, a: Any = 0.0, to: Any = 1.0, *, generator: Any = None) -> Tensor:
    return x.copy_(_uniform(x.shape, _floating("uniform_", x.dtype), generator) * (to - a) + a)


def normal_(x: Tensor, mean: Any = 0.0, std: Any = 1.0, *, generator: Any = None) -> Tensor:
    return x.copy_(_normal(x.shape, _floating("normal_", x.dtype), generator) * std + mean)


def log_normal_(x: Tensor, mean: Any = 1.0, std: Any = 2.0, *, generator: Any = None) -> Tensor:
    return normal_(x, mean, std, generator=generator).exp_()


def exponential_(x: Tensor, lambd: Any = 1.0, *, generator: Any = None) -> Tensor:
    return x.copy_(
        -(-_uniform(x.shape, _floating("exponential_", x.dtype), generator)).log1p() / lambd
    )


def bernoulli_(x: Tensor, p: Any = 0.5, *, generator: Any = None) -> Tensor:
    return x.copy_(bernoulli(x, as_tensor(p), generator=generator))


def random_(x: Tensor, low: Any, to: Any = None, *, generator: Any = None) -> Tensor:
    return x.copy_(randint(low, to, x.shape, generator=generator))

"""The distributions that policies and decoders draw from."""

from typing import Any

from .. import _random
from .._activation import logsigmoid
from .._checks import Shape, product
from .._compare import INFINITY
from .._creation import as_tensor
from .._dtype import finfo, get_default_dtype
from .._gather import one_hot
from .._math import PI
from .._tensor import Size, Tensor
from .._views import broadcast_tensors


def _broadcast_all(*values: Any) -> tuple[Tensor, ...]:
    kinds = [x.dtype for x in values if isinstance(x, Tensor)]
    return broadcast_tensors(
        *[as_tensor(x, kinds[0] if kinds else get_default_dtype()) for x in values]
    )


def _inside_unit_interval(probs: Tensor) -> Tensor:
    eps = finfo(probs.dtype).eps
    return probs.clamp(eps, 1 - eps)


def _require_one(name: str, probs: Any, logits: Any) -> None:
    if (probs is None) == (logits is None):
        raise ValueError(f"{name}: needs either probs or logits")


class Distribution:
    """Parameters are not validated, as in PyTorch under `validate_args=False`."""

    mean: Any
    variance: Any

    def __init__(
        self, batch_shape: Shape = (), event_shape: Shape = (), validate_args: Any = None
    ) -> None:
        self.batch_shape, self.event_shape = Size(batch_shape), Size(event_shape)

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        pass

    @property
    def stddev(self) -> Tensor:
        return self.variance.sqrt()

    def _extended_shape(self, sample_shape: Shape = ()) -> Size:
        return Size((*sample_shape, *self.batch_shape, *self.event_shape))

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        raise NotImplementedError(f"{type(self).__name__} has no rsample")

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return self.rsample(sample_shape).detach()


class Normal(Distribution):
    def __init__(self, loc: Any, scale: Any, validate_args: Any = None) -> None:
        self.loc, self.scale = _broadcast_all(loc, scale)
        self.mean = self.mode = self.loc
        self.variance = self.scale.square()
        super().__init__(self.loc.shape)

    @property
    def stddev(self) -> Tensor:
        return self.scale

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self.loc + self.scale * _random.randn(
            self._extended_shape(sample_shape), dtype=self.loc.dtype
        )

    def log_prob(self, value: Tensor) -> Tensor:
        return (
            -(value - self.loc).square() / (2 * self.variance)
            - (self.scale * (2 * PI) ** 0.5).log()
        )

    def cdf(self, value: Tensor) -> Tensor:
        return 0.5 * ((self.loc - value) / (self.scale * 2**0.5)).erfc()

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc + self.scale * 2**0.5 * (2 * value - 1).erfinv()

    def entropy(self) -> Tensor:
        return 0.5 + (self.scale * (2 * PI) ** 0.5).log()


class Uniform(Distribution):
    def __init__(self, low: Any, high: Any, validate_args: Any = None) -> None:
        self.low, self.high = _broadcast_all(low, high)
        self.mean = (self.low + self.high) / 2
        self.variance = (self.high - self.low).square() / 12
        super().__init__(self.low.shape)

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self.low + (self.high - self.low) * _random.rand(
            self._extended_shape(sample_shape), dtype=self.low.dtype
        )

    def log_prob(self, value: Tensor) -> Tensor:
        return (-self.entropy()).where((self.low <= value) & (value < self.high), -INFINITY)

    def entropy(self) -> Tensor:
        return (self.high - self.low).log()


class Bernoulli(Distribution):
    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        _require_one("Bernoulli", probs, logits)
        (given,) = _broadcast_all(logits if probs is None else probs)
        self.probs = self.mean = given.sigmoid() if probs is None else given
        self.logits = given if probs is None else _inside_unit_interval(given).logit()
        self.variance = self.probs * (1 - self.probs)
        super().__init__(given.shape)

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return _random.bernoulli(self.probs.expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        return value * logsigmoid(self.logits) + (1 - value) * logsigmoid(-self.logits)

    def entropy(self) -> Tensor:
        return -self.log_prob(self.probs)


class Categorical(Distribution):
    def __init__(self, probs: Any = None, logits: Any = None, validate_args: Any = None) -> None:
        _require_one("Categorical", probs, logits)
        if probs is None:
            self.probs, self.logits = logits.softmax(-1), logits.log_softmax(-1)
        else:
            self.probs = probs / probs.sum(-1, True)
            self.logits = _inside_unit_interval(self.probs).log()
        super().__init__(self.probs.shape[:-1])

    @property
    def mode(self) -> Tensor:
        return self.probs.argmax(-1)

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        rows = self.probs.reshape(-1, self.probs.size(-1))
        drawn = _random.multinomial(rows, product(sample_shape), True)
        return drawn.t().reshape(*sample_shape, *self.batch_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        index, logits = broadcast_tensors(value.long()[..., None], self.logits)
        return logits.gather(-1, index[..., :1])[..., 0]

    def entropy(self) -> Tensor:
        return -(self.logits.clamp(min=finfo(self.logits.dtype).min) * self.probs).sum(-1)


class OneHotCategorical(Categorical):
    def _encoded(self, classes: Tensor) -> Tensor:
        return one_hot(classes, self.probs.size(-1)).to(self.probs.dtype)

    @property
    def mode(self) -> Tensor:
        return self._encoded(self.probs.argmax(-1))

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return self._encoded(super().sample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        return super().log_prob(value.argmax(-1))


class Independent(Distribution):
    def __init__(
        self, base_distribution: Any, reinterpreted_batch_ndims: int, validate_args: Any = None
    ) -> None:
        self.base_dist, self.reinterpreted_batch_ndims = (
            base_distribution,
            reinterpreted_batch_ndims,
        )
        shape = base_distribution.batch_shape
        kept = len(shape) - reinterpreted_batch_ndims
        super().__init__(shape[:kept], (*shape[kept:], *base_distribution.event_shape))

    def __getattr__(self, name: str) -> Any:
        if name in ("mean", "mode", "variance"):
            return getattr(self.base_dist, name)
        raise AttributeError(f"'Independent' object has no attribute {name!r}")

    def _summed(self, x: Tensor) -> Tensor:
        count = self.reinterpreted_batch_ndims
        return x.sum(list(range(-count, 0))) if count else x

    def sample(self, sample_shape: Shape = ()) -> Tensor:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Shape = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._summed(self.base_dist.log_prob(value))

    def entropy(self) -> Tensor:
        return self._summed(self.base_dist.entropy())


def kl_divergence(p: Any, q: Any) -> Tensor:
    if isinstance(p, Normal) and isinstance(q, Normal):
        ratio = p.variance / q.variance
        return 0.5 * (ratio - 1 - ratio.log() + (p.loc - q.loc).square() / q.variance)
    if isinstance(p, Categorical) and isinstance(q, Categorical):
        terms = (p.probs * (p.logits - q.logits)).masked_fill(q.probs == 0, INFINITY)
        return terms.masked_fill(p.probs == 0, 0).sum(-1)
    if isinstance(p, Independent) and isinstance(q, Independent):
        return p._summed(kl_divergence(p.base_dist, q.base_dist))
    raise NotImplementedError(
        f"kl_divergence of {type(p).__name__} and {type(q).__name__} is not supported"
    )

"""Discrete Fourier transforms, of any length."""

from collections.abc import Callable
from typing import Any

import _prim

from ._checks import as_ints, axes, axis, require, require_option
from ._complex import make_complex, parts, view_as_complex
from ._creation import arange, finish
from ._dtype import as_dtype
from ._join import cat, stack
from ._math import PI
from ._padding import pad
from ._promotion import widen
from ._tensor import Tensor

_LONGEST_SINGLE_PRODUCT = 64
_LARGEST_FACTOR = 128


def _fitted(name: str, x: Tensor, dim: int, n: int | None) -> Tensor:
    """`x` with this axis last, cut or extended with zeros to `n` elements."""
    x = x.movedim(axis(name, dim, x.dim()), -1)
    n = x.size(-1) if n is None else n
    require(n > 0, name + ": the length is {}, but must be positive", n)
    return pad(x if x.dtype.is_complex else widen(x), (0, n - x.size(-1)))


def _roots(rows: int, columns: int, n: int, inverse: bool, like: Tensor) -> Tensor:
    """The n-th root of unity to the power row * column."""
    turns = (arange(rows)[:, None] * arange(columns) % n).double() / n
    angle = turns * (2 * PI if inverse else -2 * PI)
    return make_complex(angle.cos().to(like.real), angle.sin().to(like.real))


def _factors(n: int) -> tuple[int, int] | None:
    """Two factors that are small enough for `_by_products`, as near each other as can be."""
    if not _prim.is_known(n):
        return None
    if n <= _LONGEST_SINGLE_PRODUCT:
        return n, 1
    found = [(n // k, k) for k in list(range(2, _LARGEST_FACTOR + 1)) if n % k == 0 and k * k <= n]
    return found[-1] if found and found[-1][0] <= _LARGEST_FACTOR else None


def _by_products(x: Tensor, inverse: bool, bins: int, first: int, second: int) -> Tensor:
    """At least the first `bins` results, by one step of Cooley and Tukey. Its two small matrix
    products beat a scalar FFT."""
    if second == 1:
        return x @ _roots(first, bins, first, inverse, x)
    partial = x.unflatten(-1, (first, second)).mT @ _roots(first, first, first, inverse, x)
    partial = partial * _roots(second, first, first * second, inverse, x)
    roots = _roots(second, (bins + first - 1) // first, second, inverse, x)
    return (partial.mT @ roots).mT.flatten(-2)


def _by_kernel(name: str, x: Tensor, inverse: bool) -> Tensor:
    n = x.size(-1)
    pairs = _prim.reshape(stack(parts(x), -1), (x.shape[:-1].numel(), n, 2))
    results = [(pairs.shape, _prim.dtype(pairs)), ((40 * n,), "f64")]
    return view_as_complex(
        _prim.call("fft", [pairs], [int(inverse)], results, name)[0].view(*x.shape, 2)
    )


def _transform(name: str, x: Tensor, inverse: bool, norm: str | None, half: bool = False) -> Tensor:
    """Along the last axis. With `half`, only up to the Nyquist frequency."""
    require_option(name, "norm", norm, None, "backward", "forward", "ortho")
    n = x.size(-1)
    factors = _factors(n)
    bins = n // 2 + 1 if half else n
    result = _by_products(x, inverse, bins, *factors) if factors else _by_kernel(name, x, inverse)
    if half:
        result = result.narrow(-1, 0, bins).clone()
    if norm == "ortho":
        return result / n**0.5
    return result / n if inverse != (norm == "forward") else result


def fft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    return _transform("fft", _fitted("fft", input, dim, n), False, norm).movedim(-1, dim)


def ifft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    return _transform("ifft", _fitted("ifft", input, dim, n), True, norm).movedim(-1, dim)


def rfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    if input.dtype.is_complex:
        raise RuntimeError(f"rfft: the input is {input.dtype}, but must be real")
    x = _fitted("rfft", input, dim, n)
    result = _transform("rfft", x, False, norm, half=True)
    # These bins are real, and a rounding error of either sign there would turn an angle by 2 pi.
    result.imag.masked_fill_(2 * arange(result.size(-1)) % x.size(-1) == 0, 0)
    return result.movedim(-1, dim)


def irfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    size = 2 * (input.size(dim) - 1) if n is None else n
    require(size > 0, "irfft: the length is {}, but must be positive", size)
    half = _fitted("irfft", input, dim, size // 2 + 1)
    mirror = half.narrow(-1, 1, size - size // 2 - 1).flip(-1).conj()
    return _transform("irfft", cat([half, mirror], -1), True, norm).real.movedim(-1, dim).clone()


def _opposite(norm: str | None) -> str | None:
    return "forward" if norm in (None, "backward") else "backward" if norm == "forward" else norm


def hfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    return irfft(input.conj(), n, dim, _opposite(norm))


def ihfft(input: Tensor, n: int | None = None, dim: int = -1, norm: str | None = None) -> Tensor:
    return rfft(input, n, dim, _opposite(norm)).conj()


def _over_axes(
    name: str, last: Callable[..., Tensor], others: Callable[..., Tensor], default: Any
) -> Callable[..., Tensor]:
    def transform(
        input: Tensor, s: Any = None, dim: Any = default, norm: str | None = None
    ) -> Tensor:
        if dim is None and s is not None:
            dim = list(range(-len(s), 0))
        chosen = axes(name, dim, input.dim())
        sizes = (
            [None] * len(chosen) if s is None else [None if n == -1 else n for n in as_ints([s])]
        )
        steps = [(others, n, k) for n, k in zip(sizes[:-1], chosen[:-1], strict=True)]
        steps.insert(len(steps) if last is irfft else 0, (last, sizes[-1], chosen[-1]))
        for function, n, k in steps:
            input = function(input, n, k, norm)
        return input

    return transform


fft2 = _over_axes("fft2", fft, fft, (-2, -1))
ifft2 = _over_axes("ifft2", ifft, ifft, (-2, -1))
rfft2 = _over_axes("rfft2", rfft, fft, (-2, -1))
irfft2 = _over_axes("irfft2", irfft, ifft, (-2, -1))
fftn = _over_axes("fftn", fft, fft, None)
ifftn = _over_axes("ifftn", ifft, ifft, None)
rfftn = _over_axes("rfftn", rfft, fft, None)
irfftn = _over_axes("irfftn", irfft, ifft, None)


def fftshift(input: Tensor, dim: Any = None) -> Tensor:
    chosen = axes("fftshift", dim, input.dim())
    return input.roll([input.size(k) // 2 for k in chosen], chosen)


def ifftshift(input: Tensor, dim: Any = None) -> Tensor:
    chosen = axes("ifftshift", dim, input.dim())
    return input.roll([-(input.size(k) // 2) for k in chosen], chosen)


def fftfreq(n: int, d: float = 1.0, *, dtype: Any = None, **options: Any) -> Tensor:
    bins = (arange(n) + n // 2) % n - n // 2
    return finish((bins.double() / (n * d)).to(as_dtype(dtype)), **options)


def rfftfreq(n: int, d: float = 1.0, *, dtype: Any = None, **options: Any) -> Tensor:
    return finish((arange(n // 2 + 1).double() / (n * d)).to(as_dtype(dtype)), **options)

"""Operations on complex tensors, in terms of their real and imaginary parts."""

from collections.abc import Callable
from typing import Any

import _prim

from ._checks import require, require_same_dtype
from ._compare import where
from ._creation import zeros_like
from ._join import stack
from ._math import PI, atan2, hypot
from ._op import op
from ._promotion import as_tensor_of, floating_type
from ._tensor import ComplexTensor, Tensor
from ._views import broadcast_tensors

# These move or add elements of their first argument, so they apply to each part alone.
_LINEAR = """cat chunk clone cumsum detach diag diag_embed diagonal expand flatten flip gather
    index_select mean movedim narrow neg pad permute positive ravel repeat_interleave reshape roll
    select split split_with_sizes squeeze stack sum t tensor_split tile trace transpose tril triu
    unbind unflatten unfold unsqueeze view""".split()

# These are linear in each of their two arguments.
_BILINEAR = ("mul", "matmul", "mm", "bmm", "mv", "dot", "outer", "inner", "tensordot", "kron")

# These take complex tensors as they are.
_NATIVE = ("is_complex", "is_floating_point", "resolve_conj", "stft", "istft", "diff", "vdot")


def make_complex(real: Tensor, imag: Tensor) -> Tensor:
    require_same_dtype("complex", real, imag)
    if real.dtype.code not in ("f32", "f64"):
        raise RuntimeError(f"complex: the parts are {real.dtype}, but must be float32 or float64")
    return ComplexTensor(*[part.clone() for part in broadcast_tensors(real, imag)])


def polar(abs: Tensor, angle: Tensor) -> Tensor:
    return ComplexTensor(abs * angle.cos(), abs * angle.sin())


def view_as_complex(input: Tensor) -> Tensor:
    require(input.size(-1) == 2, "view_as_complex: shape {} does not end in 2", list(input.shape))
    return ComplexTensor(input[..., 0], input[..., 1])


def view_as_real(input: Tensor) -> Tensor:
    pairs = stack([input.real, imag(input)], -1)
    return _prim.may_share(_prim.may_share(pairs, input.real), imag(input))


def real(input: Tensor) -> Tensor:
    return input.real


def imag(input: Tensor) -> Tensor:
    if not isinstance(input, ComplexTensor):
        raise RuntimeError(f"expected a complex tensor, but got {input.dtype}")
    return input.imag


@op
def conj(input: Tensor) -> Tensor:
    return input


@op
def resolve_conj(input: Tensor) -> Tensor:
    return input


@op
def angle(input: Tensor) -> Tensor:
    x = as_tensor_of(input, floating_type(input))
    return x.where(x.isnan(), (x < 0).to(x.dtype) * PI)


def parts(value: Any) -> tuple[Any, Any]:
    """Of a tensor or a number, complex or not, or of a list of tensors."""
    if isinstance(value, (ComplexTensor, complex)):
        return value.real, value.imag
    if isinstance(value, (tuple, list)):
        return [parts(x)[0] for x in value], [parts(x)[1] for x in value]
    return value, (zeros_like(value) if isinstance(value, Tensor) else 0.0)


def _joined(real: Any, imag: Any) -> Any:
    if isinstance(real, Tensor):
        return ComplexTensor(real, imag)
    return _prim.sequence(len(real), lambda k: ComplexTensor(real[k], imag[k]))


def multilinear(function: Callable[..., Tensor], values: list[Any]) -> Tensor:
    """Applies a function that is linear in each argument, by multiplying out the parts."""
    terms: list[tuple[int, list[Any]]] = [(0, [])]  # a power of i, and real arguments
    for value in values:
        choices = parts(value) if isinstance(value, (ComplexTensor, complex)) else (value,)
        terms = [
            (power + k, [*chosen, part])
            for power, chosen in terms
            for k, part in enumerate(choices)
        ]
    sums: list[Any] = [None, None]
    for power, chosen in terms:
        term = function(*chosen)
        term = -term if power % 4 >= 2 else term
        sums[power % 2] = term if sums[power % 2] is None else sums[power % 2] + term
    return ComplexTensor(*sums)


def _add(a: Any, b: Any, *, alpha: Any = 1) -> Tensor:
    (a_real, a_imag), (b_real, b_imag) = parts(a), parts(b * alpha)
    return make_complex(a_real + b_real, a_imag + b_imag)


def _divide(a: Any, b: Any) -> Tensor:
    if not isinstance(b, (ComplexTensor, complex)):
        return ComplexTensor(a.real / b, a.imag / b)
    if isinstance(b, complex):
        return a * (1 / b)
    size = b.abs()
    return a * (b / size).conj() / size


def _power(z: Any, exponent: Any) -> Tensor:
    if isinstance(exponent, (int, float)) and exponent in (1, 2):
        return z.clone() if exponent == 1 else z * z
    if not isinstance(z, Tensor):
        z = exponent.new_full((), z, dtype=(exponent * 1j).dtype)
    if not isinstance(exponent, (ComplexTensor, complex)):
        return polar(z.abs() ** exponent, z.angle() * exponent)
    return ((z + 0j).log() * exponent).exp()


def _equal(a: Any, b: Any) -> Tensor:
    return (parts(a)[0] == parts(b)[0]) & (parts(a)[1] == parts(b)[1])


def _where(condition: Tensor, a: Any, b: Any) -> Tensor:
    return ComplexTensor(*[where(condition, x, y) for x, y in zip(parts(a), parts(b), strict=True)])


_RULES: dict[str, Callable[..., Any]] = {
    "add": _add,
    "sub": lambda a, b, alpha=1: _add(a, -b, alpha=alpha),
    "div": _divide,
    "true_divide": _divide,
    "reciprocal": lambda z: _divide(1.0, z),
    "pow": _power,
    "square": lambda z: z * z,
    "sqrt": lambda z: _power(z, 0.5),
    "exp": lambda z: polar(z.real.exp(), z.imag),
    "log": lambda z: ComplexTensor(z.abs().log(), z.angle()),
    "sin": lambda z: ComplexTensor(z.real.sin() * z.imag.cosh(), z.real.cos() * z.imag.sinh()),
    "cos": lambda z: ComplexTensor(z.real.cos() * z.imag.cosh(), -z.real.sin() * z.imag.sinh()),
    "cumprod": lambda z, dim: polar(z.abs().cumprod(dim), z.angle().cumsum(dim)),
    "abs": lambda z: hypot(z.real, z.imag),
    "angle": lambda z: atan2(z.imag, z.real),
    "sign": lambda z: z / z.abs().masked_fill(z == 0, 1),
    "conj": lambda z: ComplexTensor(z.real, _prim.may_share(-z.imag, z.imag)),
    "adjoint": lambda z: z.mH,
    "eq": _equal,
    "ne": lambda a, b: ~_equal(a, b),
    "where": _where,
    "masked_fill": lambda z, mask, value: _where(mask, value, z),
    "isnan": lambda z: z.real.isnan() | z.imag.isnan(),
    "isinf": lambda z: z.real.isinf() | z.imag.isinf(),
    "isfinite": lambda z: z.real.isfinite() & z.imag.isfinite(),
}


def dispatch(operation: op, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Runs an operation of which some argument is complex."""
    name = operation.__name__
    if name in _NATIVE:
        return operation.function(*args, **options)
    if name in _RULES:
        return _RULES[name](*args, **options)
    if name in _BILINEAR:
        return multilinear(lambda a, b: operation(a, b, *args[2:], **options), list(args[:2]))
    if name in ("norm", "vector_norm"):
        return operation(args[0].abs(), *args[1:], **options)
    if name == "pad" and (options.get("value") or args[3:] and args[3]):
        _prim.unsupported("pad of a complex tensor is supported only with zeros")
    if name not in _LINEAR:
        _prim.unsupported(f"{name} of a complex tensor is not supported")
    return _joined(*[operation(part, *args[1:], **options) for part in parts(args[0])])

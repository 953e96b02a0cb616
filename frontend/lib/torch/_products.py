"""Matrix products and distances."""

from typing import Any

import _prim

from ._checks import (
    as_ints,
    axes,
    broadcast,
    conform,
    is_one,
    require,
    require_rank,
    require_same_dtype,
)
from ._einsum import contract
from ._op import op
from ._promotion import as_tensor_of, widen_half
from ._tensor import Tensor
from ._views import broadcast_tensors, rearranged


def _multiply(name: str, a: Tensor, b: Tensor) -> Tensor:
    """The product by matmul's rules, not yet rounded to half precision."""
    require_same_dtype(name, a, b)
    message = name + ": shapes {} and {} cannot be multiplied"
    shapes = list(_prim.shape(a)), list(_prim.shape(b))
    require(a.dim() > 0 and b.dim() > 0, message, *shapes)
    require(shapes[0][-1] == shapes[1][-2 if b.dim() > 1 else 0], message, *shapes)
    if b.dim() == 1:
        return _multiply(name, a, b[:, None])[..., 0]
    if a.dim() == 1:
        return _multiply(name, a[None], b)[..., 0, :]
    a, b = widen_half(a), widen_half(b)
    depth = shapes[0][-1] if _prim.is_known(shapes[0][-1]) else shapes[1][-2]
    lead = broadcast(name, shapes[0][:-2], shapes[1][:-2])
    a = _prim.expand(a, [*lead, shapes[0][-2], depth])
    if all([is_one(size) for size in shapes[1][:-2]]):
        matrix = rearranged(b, [b.dim() - 2, b.dim() - 1])
        return _prim.matmul(a, _prim.conform(matrix, [depth, shapes[1][-1]]), 0, 1)
    return _prim.matmul(a, _prim.expand(b, [*lead, depth, shapes[1][-1]]), len(lead), 1)


@op
def matmul(input: Tensor, other: Tensor) -> Tensor:
    return as_tensor_of(_multiply("matmul", input, other), input.dtype)


def _ranked(name: str, a: Tensor, b: Tensor, first: int, second: int) -> Tensor:
    require_rank(name, "the first operand", a, first)
    require_rank(name, "the second operand", b, second)
    if first == 3:
        require(
            len(a) == len(b),
            name + ": shapes {} and {} differ in batch",
            list(a.shape),
            list(b.shape),
        )
    return _multiply(name, a, b)


@op
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    return as_tensor_of(_ranked("mm", input, mat2, 2, 2), input.dtype)


@op
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    return as_tensor_of(_ranked("bmm", input, mat2, 3, 3), input.dtype)


@op
def mv(input: Tensor, vec: Tensor) -> Tensor:
    return as_tensor_of(_ranked("mv", input, vec, 2, 1), input.dtype)


@op
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    return as_tensor_of(_ranked("dot", input, tensor, 1, 1), input.dtype)


@op
def vdot(input: Tensor, other: Tensor) -> Tensor:
    return dot(input.conj(), other)


@op
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    require_rank("outer", "the first operand", input, 1)
    require_rank("outer", "the second operand", vec2, 1)
    return input[:, None] * vec2


def _added(input: Tensor, product: Tensor, beta: Any, alpha: Any) -> Tensor:
    if not input.dtype.is_floating_point:
        beta, alpha = int(beta), int(alpha)
    result = product if _prim.proves(alpha == 1) else product * alpha
    if not _prim.proves(beta == 0):
        result = result.add(widen_half(input).expand(result.shape), alpha=beta)
    return as_tensor_of(result, input.dtype)


@op
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    return _added(input, _ranked("addmm", mat1, mat2, 2, 2), beta, alpha)


@op
def addmv(input: Tensor, mat: Tensor, vec: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    return _added(input, _ranked("addmv", mat, vec, 2, 1), beta, alpha)


@op
def addr(input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    return _added(input, outer(vec1, vec2), beta, alpha)


@op
def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    return _added(input, _ranked("baddbmm", batch1, batch2, 3, 3), beta, alpha)


@op
def addbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    return _added(input, _ranked("addbmm", batch1, batch2, 3, 3).sum(0), beta, alpha)


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    require_rank("linear", "the weight", weight, 1, 2)
    if not isinstance(input, Tensor) or not input.dim():
        raise TypeError(f"linear: the input is {input!r}, but must be a tensor with axes")
    require(
        input.size(-1) == weight.size(-1),
        "linear: an input of shape {} does not fit a weight of shape {}",
        list(input.shape),
        list(weight.shape),
    )
    if input.dtype.is_complex:
        return input @ weight.t() if bias is None else input @ weight.t() + bias
    result = _multiply("linear", input, weight.t())
    return as_tensor_of(result if bias is None else result + widen_half(bias), input.dtype)


def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    require_rank("bilinear", "the weight", weight, 3)
    input2 = conform("bilinear", "input2", input2, (*input1.shape[:-1], weight.size(2)))
    mapped = linear(input1, weight.transpose(1, 2).flatten(0, 1))
    terms = mapped.unflatten(-1, (weight.size(0), -1)) * input2[..., None, :]
    result = terms.sum(-1, dtype=terms.dtype)
    return result if bias is None else result + bias


@op
def tensordot(input: Tensor, b: Tensor, dims: Any = 2) -> Tensor:
    if isinstance(dims, int):
        dims = list(range(-dims, 0)), list(range(dims))
    left, right = list(range(input.dim())), list(range(input.dim(), input.dim() + b.dim()))
    first, second = as_ints([dims[0]]), as_ints([dims[1]])
    require(len(first) == len(second), "tensordot: dims {} and {} differ in length", first, second)
    if first:
        for i, j in zip(
            axes("tensordot", first, len(left)), axes("tensordot", second, len(right)), strict=True
        ):
            right[j] = i
    result = [k for k in left if k not in right] + [k for k in right if k not in left]
    return contract("tensordot", [input, b], [left, right], result)


@op
def inner(input: Tensor, other: Tensor) -> Tensor:
    return tensordot(input, other, ([-1], [-1])) if input.dim() and other.dim() else input * other


@op
def kron(input: Tensor, other: Tensor) -> Tensor:
    rank = max(input.dim(), other.dim())
    a, b = [[1] * (rank - x.dim()) + list(x.shape) for x in (input, other)]
    spread_a = input.reshape([n for size in a for n in (size, 1)])
    spread_b = other.reshape([n for size in b for n in (1, size)])
    return (spread_a * spread_b).reshape([m * n for m, n in zip(a, b, strict=True)])


@op
def cross(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    a, b = broadcast_tensors(input, other)
    if dim is None:
        dim = [*[k for k, size in enumerate(list(a.shape)) if _prim.proves(size == 3)], -1][0]
    require(a.size(dim) == 3, "cross: dim {} of shape {} does not have size 3", dim, list(a.shape))
    return a.roll(-1, dim) * b.roll(1, dim) - a.roll(1, dim) * b.roll(-1, dim)


@op
def matrix_power(input: Tensor, n: int) -> Tensor:
    if n < 0:
        return matrix_power(input.inverse(), -n)
    if n == 0:
        return input.new_ones(input.shape[:-1]).diag_embed()
    if n == 1:
        return input.clone()
    root = matrix_power(input @ input, n // 2)
    return root @ input if n % 2 else root


def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: Any = None) -> Tensor:
    """Always from the differences, which is the most accurate `compute_mode`."""
    return (x1[..., :, None, :] - x2[..., None, :, :]).norm(p, -1)


def pdist(input: Tensor, p: float = 2.0) -> Tensor:
    require_rank("pdist", "the input", input, 2)
    return cdist(input, input, p)[input.new_ones(len(input), len(input)).triu(1).bool()]


def pairwise_distance(
    x1: Tensor, x2: Tensor, p: float = 2.0, eps: float = 1e-6, keepdim: bool = False
) -> Tensor:
    return (x1 - x2 + eps).norm(p, -1, keepdim)


def cosine_similarity(x1: Tensor, x2: Tensor, dim: int = 1, eps: float = 1e-8) -> Tensor:
    a, b = [x / x.norm(2, dim, True).clamp(min=eps) for x in broadcast_tensors(x1, x2)]
    return (a * b).sum(dim)

"""Norms and products under their NumPy-like names."""

from typing import Any

import _prim

from ._checks import axes
from ._compare import INFINITY
from ._op import op
from ._products import matmul, matrix_power
from ._reduction import vector_norm
from ._solve import cholesky, det, matrix_exp, slogdet, solve, solve_triangular
from ._solve import inverse as inv
from ._tensor import Tensor


@op
def matrix_norm(
    input: Tensor,
    ord: Any = "fro",
    dim: Any = (-2, -1),
    keepdim: bool = False,
    *,
    dtype: Any = None,
) -> Tensor:
    if ord == "fro":
        return vector_norm(input, 2, dim, keepdim, dtype=dtype)
    if ord not in (1, -1, INFINITY, -INFINITY):
        _prim.unsupported(f"matrix_norm: ord {ord!r} is not supported")
    rows, columns = axes("matrix_norm", dim, input.dim())
    sums = vector_norm(input, 1, rows if ord in (1, -1) else columns, True, dtype=dtype)
    return sums.amax(dim, keepdim) if ord > 0 else sums.amin(dim, keepdim)


def norm(
    input: Tensor,
    ord: Any = None,
    dim: Any = None,
    keepdim: bool = False,
    *,
    dtype: Any = None,
    axis: Any = None,
    keepdims: bool = False,
) -> Tensor:
    dim, keepdim = axis if dim is None else dim, keepdim or keepdims
    chosen = axes("norm", dim, input.dim())
    if ord is not None and len(chosen) == 2:
        return matrix_norm(input, ord, chosen, keepdim, dtype=dtype)
    return vector_norm(input, 2 if ord is None else ord, dim, keepdim, dtype=dtype)


def vecdot(x: Tensor, y: Tensor, *, dim: int = -1) -> Tensor:
    return (x.conj() * y).sum(dim)


def cross(input: Tensor, other: Tensor, *, dim: int = -1) -> Tensor:
    return input.cross(other, dim)


def diagonal(A: Tensor, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Tensor:
    return A.diagonal(offset, dim1, dim2)


def multi_dot(tensors: Any) -> Tensor:
    result = tensors[0]
    for x in list(tensors[1:]):
        result = result @ x
    return result

"""Small dense linear systems, by elimination."""

import _prim

from ._checks import broadcast, require, require_same_dtype
from ._compare import where
from ._creation import arange, eye
from ._join import cat
from ._op import op
from ._promotion import as_tensor_of, widen
from ._tensor import Tensor


def _order(name: str, a: Tensor) -> int:
    message = name + ": shape {} does not end in a square matrix"
    require(a.dim() >= 2, message, list(a.shape))
    require(a.size(-2) == a.size(-1), message, list(a.shape))
    return a.size(-1)


def _eliminate(rows: Tensor, n: int) -> tuple[Tensor, Tensor]:
    """Gauss-Jordan with row exchanges. Gives the reduced rows, and the pivots with their signs."""
    index = arange(n)[:, None]
    pivots = rows.new_ones(*rows.shape[:-1], 1)
    for k in range(n):
        best = where(index >= k, rows.narrow(-1, k, 1).abs(), -1).argmax(-2, True)
        chosen = where(index == best, rows, 0).sum(-2, True)
        rows = where(index == best, rows.narrow(-2, k, 1), rows)
        pivot = chosen.narrow(-1, k, 1)
        pivots = where(index == k, where(best == k, pivot, -pivot), pivots)
        chosen = chosen / where(pivot == 0, 1, pivot)
        rows = where(index == k, chosen, rows - rows.narrow(-1, k, 1) * chosen)
    return rows, pivots[..., 0]


def _solve(name: str, a: Tensor, b: Tensor) -> Tensor:
    n = _order(name, a)
    require_same_dtype(name, a, b)
    require(b.size(-2) == n, name + ": shapes {} and {} do not fit", list(a.shape), list(b.shape))
    lead = broadcast(name, a.shape[:-2], b.shape[:-2])
    rows, pivots = _eliminate(cat([widen(x).expand(*lead, n, -1) for x in (a, b)], -1), n)
    require((pivots != 0).all().item(), name + ": a matrix is singular")
    return as_tensor_of(rows.narrow(-1, n, b.size(-1)), a.dtype)


def solve(A: Tensor, B: Tensor, *, left: bool = True) -> Tensor:
    if not left:
        return solve(A.mT, B.mT).mT
    vectors = B.dim() == 1 or (B.dim() == A.dim() - 1 and _prim.proves(B.shape == A.shape[:-1]))
    return _solve("solve", A, B[..., None])[..., 0] if vectors else _solve("solve", A, B)


def solve_triangular(
    A: Tensor, B: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    if not left:
        return solve_triangular(A.mT, B.mT, upper=not upper, unitriangular=unitriangular).mT
    a = A.triu() if upper else A.tril()
    if unitriangular:
        a = a.masked_fill(eye(_order("solve_triangular", A), dtype=bool), 1)
    return _solve("solve_triangular", a, B)


@op
def cholesky(input: Tensor, upper: bool = False) -> Tensor:
    n = _order("cholesky", input)
    # One triangle is read, but as in PyTorch the gradient is shared between the two.
    x = widen(input.mT if upper else input)
    symmetric = (x + x.mT) / 2
    rest = symmetric + (x.tril() + x.tril(-1).mT - symmetric).detach()
    index, factor = arange(n), rest.new_zeros(rest.shape)
    for k in range(n):
        column = rest.narrow(-1, k, 1)
        column = where(index[:, None] >= k, column / column.narrow(-2, k, 1).sqrt(), 0)
        factor, rest = where(index == k, column, factor), rest - column * column.mT
    is_definite = (factor.diagonal(0, -2, -1) > 0).all().item()
    require(is_definite, "cholesky: a matrix is not positive definite")
    return as_tensor_of(factor.mT if upper else factor, input.dtype)


@op
def cholesky_solve(input: Tensor, input2: Tensor, upper: bool = False) -> Tensor:
    lower = input2.mT if upper else input2
    return solve_triangular(lower.mT, solve_triangular(lower, input, upper=False), upper=True)


@op
def inverse(input: Tensor) -> Tensor:
    return _solve("inverse", input, eye(_order("inverse", input), dtype=input.dtype))


@op
def det(input: Tensor) -> Tensor:
    return _eliminate(input, _order("det", input))[1].prod(-1)


@op
def slogdet(input: Tensor) -> tuple[Tensor, Tensor]:
    pivots = _eliminate(input, _order("slogdet", input))[1]
    return pivots.sign().prod(-1), pivots.abs().log().sum(-1)


@op
def logdet(input: Tensor) -> Tensor:
    sign, size = slogdet(input)
    return size + sign.detach().log()


@op
def matrix_exp(input: Tensor) -> Tensor:
    n = _order("matrix_exp", input)
    # Halve until the series converges at once, then square back.
    halvings = _prim.item((input.abs().sum() + 1).log2().nan_to_num(0, 0).long() + 2, 2)
    x, result = input.double() / 2.0**halvings, eye(n, dtype=float).expand(input.shape)
    change = result
    for k in list(range(14, 1, -1)):
        change = result + x @ change / k
    change = x @ change  # exp(x) - 1, which keeps the digits that adding 1 would lose
    for _ in range(halvings):
        change = 2 * change + change @ change
    return as_tensor_of(result + change, input.dtype)

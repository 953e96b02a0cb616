"""Joining tensors, and cutting them into views."""

from collections.abc import Sequence
from typing import Any

import _prim

from ._checks import as_int, as_ints, axis, is_one, require
from ._indexing import sliced
from ._op import op
from ._promotion import as_tensor_of, promote_types
from ._tensor import Tensor
from ._views import atleast_1d, atleast_2d, atleast_3d, movedim, strip

# More equal pieces than this stay a sequence, so that a loop over them is not unrolled.
_MOST_LISTED_PIECES = 8


def _of_one_type(name: str, tensors: Any) -> Sequence[Tensor]:
    if not isinstance(tensors, (tuple, list)):
        raise TypeError(f"{name}: expected a list of tensors, but got {type(tensors).__name__}")
    require(len(tensors) > 0, name + ": the list of tensors is empty")
    samples = _prim.samples(tensors)
    for x in samples:
        if not isinstance(x, Tensor):
            raise TypeError(f"{name}: the list holds a {type(x).__name__}, not a tensor")
    kind, mixed = samples[0].dtype, False
    for x in samples:
        if x.dtype is not kind:
            kind, mixed = promote_types(kind, x.dtype), True
    return [as_tensor_of(x, kind) for x in tensors] if mixed else tensors


def _is_placeholder(x: Tensor) -> bool:
    """PyTorch lets a tensor of shape [0] join any other."""
    return x.dim() == 1 and _prim.proves(x.size(0) == 0)


@op
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    tensors = _of_one_type("cat", tensors)
    samples = _prim.samples(tensors)
    real = [x for x in samples if not _is_placeholder(x)]
    if not real:
        return samples[0].clone()
    if len(real) < len(samples):
        tensors = [x for x in tensors if not _is_placeholder(x)]
    require(real[0].dim() > 0, "cat: a tensor without axes cannot be joined; use stack")
    return _prim.concat(tensors, axis("cat", dim, real[0].dim()))


@op
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    result = _prim.stack(_of_one_type("stack", tensors))
    k = axis("stack", dim, result.dim())
    return _prim.copy(movedim(result, 0, k)) if k else result


def hstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat([atleast_1d(x) for x in tensors], 1 if _prim.samples(tensors)[0].dim() > 1 else 0)


def vstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat([atleast_2d(x) for x in tensors])


def dstack(tensors: Sequence[Tensor]) -> Tensor:
    return cat([atleast_3d(x) for x in tensors], 2)


def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    return cat([x.reshape(x.numel(), 1) if x.dim() < 2 else x for x in tensors], 1)


def block_diag(*tensors: Tensor) -> Tensor:
    blocks = [atleast_2d(x) for x in tensors]
    rows = []
    for k, block in enumerate(blocks):
        parts = [block.new_zeros(block.size(0), other.size(1)) for other in blocks]
        parts[k] = block
        rows.append(cat(parts, 1))
    return cat(rows)


def _cut_axis(name: str, x: Tensor, dim: int) -> int:
    require(x.dim() > 0, name + ": the tensor has no axes")
    return axis(name, dim, x.dim())


@op
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    k = _cut_axis("unbind", input, dim)
    return _prim.unbind(movedim(input, k, 0) if k else input)


def _pieces(x: Tensor, k: int, size: int, count: int) -> tuple[Tensor, ...]:
    """`count` pieces of `size` elements, of which the last may be short."""
    total = x.size(k)
    even = _prim.proves(size * count == total)

    def piece(index: int) -> Tensor:
        start = index * size
        return strip(x, k, start, size if even else _prim.minimum(size, total - start))

    if _prim.is_known(count) and count <= _MOST_LISTED_PIECES:
        return tuple([piece(index) for index in list(range(count))])
    return _prim.sequence(count, piece)


def _pieces_of_sizes(x: Tensor, k: int, sizes: Tensor) -> tuple[Tensor, ...]:
    total, starts = x.size(k), sizes.cumsum(0) - sizes
    fits = (sizes >= 0).all() & (sizes.sum() == total)
    require(fits.item(), "split: the sizes do not add up to {}, the size of dim {}", total, k)
    return _prim.sequence(
        len(sizes),
        lambda i: strip(x, k, _prim.item(starts[i], 0, total), _prim.item(sizes[i], 0, total)),
    )


@op
def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    k = _cut_axis("split", input, dim)
    if not _prim.is_known(split_sizes):
        return _pieces_of_sizes(input, k, _prim.tensor(split_sizes, "i64"))
    sizes = as_ints([split_sizes])
    message = "split: the sizes {} do not add up to {}, the size of dim {}"
    require(sum(sizes) == input.size(k), message, sizes, input.size(k), k)
    pieces, start = [], 0
    for size in sizes:
        require(size >= 0, "split: the sizes {} hold a negative one", sizes)
        pieces.append(strip(input, k, start, size))
        start += size
    return tuple(pieces)


@op
def split(
    tensor: Tensor, split_size_or_sections: Any = None, dim: int = 0, *, split_size: Any = None
) -> tuple[Tensor, ...]:
    size = split_size if split_size_or_sections is None else split_size_or_sections
    if isinstance(size, (tuple, list)):
        return split_with_sizes(tensor, size, dim)
    k, size = _cut_axis("split", tensor, dim), as_int(size)
    total = tensor.size(k)
    require(size > 0, "split: the size of a piece is {}, but must be positive", size)
    count = total if is_one(size) else _prim.maximum((total + size - 1) // size, 1)
    return _pieces(tensor, k, size, count)


@op
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    k, chunks = _cut_axis("chunk", input, dim), as_int(chunks)
    total = input.size(k)
    require(chunks > 0, "chunk: chunks is {}, but must be positive", chunks)
    if _prim.proves(total == chunks):
        return _pieces(input, k, 1, chunks)
    if _prim.proves(total % chunks == 0):
        return _pieces(input, k, total // chunks, chunks)
    return split(input, _prim.maximum((total + chunks - 1) // chunks, 1), k)


@op
def tensor_split(input: Tensor, indices_or_sections: Any, dim: int = 0) -> tuple[Tensor, ...]:
    k, cuts = _cut_axis("tensor_split", input, dim), indices_or_sections
    if isinstance(cuts, Tensor):
        cuts = cuts.tolist()
    if not isinstance(cuts, (tuple, list)):
        require(cuts > 0, "tensor_split: {} sections were asked for", cuts)
        size, extra = input.size(k) // cuts, input.size(k) % cuts
        return split_with_sizes(input, [size + (i < extra) for i in list(range(cuts))], k)
    bounds = zip([None, *cuts], [*cuts, None], strict=True)
    return tuple([strip(input, k, *sliced(slice(a, b), input.size(k))) for a, b in bounds])


@op
def hsplit(input: Tensor, indices_or_sections: Any) -> tuple[Tensor, ...]:
    return tensor_split(input, indices_or_sections, 1 if input.dim() > 1 else 0)


@op
def vsplit(input: Tensor, indices_or_sections: Any) -> tuple[Tensor, ...]:
    return tensor_split(input, indices_or_sections, 0)


@op
def dsplit(input: Tensor, indices_or_sections: Any) -> tuple[Tensor, ...]:
    return tensor_split(input, indices_or_sections, 2)

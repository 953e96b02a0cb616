"""Sequences of unequal length, packed step by step without padding."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import _prim

from ._checks import as_int, conform, require, require_rank
from ._compare import where
from ._creation import arange, as_tensor, tensor
from ._gather import take_rows
from ._join import stack
from ._padding import pad
from ._tensor import Tensor


class _Fields(NamedTuple):
    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None
    unsorted_indices: Tensor | None


class PackedSequence(_Fields):
    def __new__(
        cls,
        data: Tensor,
        batch_sizes: Any = None,
        sorted_indices: Any = None,
        unsorted_indices: Any = None,
    ) -> Any:
        if unsorted_indices is None:
            unsorted_indices = invert_permutation(sorted_indices)
        return tuple.__new__(cls, (data, batch_sizes, sorted_indices, unsorted_indices))

    def to(self, *args: Any, **options: Any) -> PackedSequence:
        return PackedSequence(self.data.to(*args, **options), *self[1:])

    def cpu(self) -> PackedSequence:
        return self

    def float(self) -> PackedSequence:
        return PackedSequence(self.data.float(), *self[1:])

    def double(self) -> PackedSequence:
        return PackedSequence(self.data.double(), *self[1:])


def invert_permutation(permutation: Tensor | None) -> Tensor | None:
    if permutation is None:
        return None
    return permutation.scatter(0, permutation, arange(len(permutation)))


def reorder(state: Any, order: Tensor | None) -> Any:
    """Permutes the batch of a recurrent state."""
    if state is None or order is None:
        return state
    if not isinstance(state, Tensor):
        return tuple([reorder(part, order) for part in state])
    require_rank("a packed sequence", "the state", state, 3)
    shape = (state.size(0), len(order), state.size(2))
    return conform("a packed sequence", "the state", state, shape).index_select(1, order)


def _live(batch_sizes: Tensor) -> Tensor:
    """[T, B]: which rows have an element at each step."""
    batch = getattr(batch_sizes, "_batch", None)
    if batch is None:
        batch = _prim.item(batch_sizes[0].clamp(min=0), 0)
    return arange(batch) < batch_sizes[:, None]


def _spread(mask: Tensor, like: Tensor) -> Tensor:
    return mask[(..., *[None] * (like.dim() - mask.dim()))]


def unpack_sorted(
    data: Tensor, batch_sizes: Tensor, padding_value: float = 0.0
) -> tuple[Tensor, Tensor]:
    """The padded tensor [T, B, ...], and which of its rows are live."""
    live = _live(batch_sizes)
    starts = batch_sizes.cumsum(0) - batch_sizes
    padded = take_rows(
        "pad_packed_sequence", data, where(live, starts[:, None] + arange(live.size(1)), 0)
    )
    return padded.masked_fill(_spread(~live, padded), padding_value), live


def pack_sorted(padded: Tensor, live: Tensor, total: int | None = None) -> Tensor:
    """The live rows, of which there are `total` if that is given."""
    (rows,) = live.flatten().nonzero(as_tuple=True)
    if total is not None:
        rows = conform("a packed sequence", "the data", rows, [total])
    return take_rows("pack_padded_sequence", padded.flatten(0, 1), rows)


def pack_padded_sequence(
    input: Tensor, lengths: Any, batch_first: bool = False, enforce_sorted: bool = True
) -> PackedSequence:
    name = "pack_padded_sequence"
    x = input.transpose(0, 1) if batch_first else input
    steps, batch = x.shape[:2]
    require(batch > 0, name + ": the batch is empty")
    lengths = conform(name, "lengths", as_tensor(lengths).long(), [batch])
    shortest, longest = lengths.min().item(), lengths.max().item()
    require(shortest > 0, name + ": a length is {}, but all must be positive", shortest)
    require(longest <= steps, name + ": a length is {}, but the input has {} steps", longest, steps)
    order = None
    if enforce_sorted:
        descending = (lengths.diff() <= 0).all().item()
        require(descending, name + ": the lengths must not increase, unless enforce_sorted=False")
    else:
        lengths, order = lengths.sort(descending=True)
        x = x.index_select(1, order)
    longest = _prim.item(lengths[0].clamp(1, steps), 1, steps)
    live = arange(longest)[:, None] < lengths
    batch_sizes = live.sum(1)
    # batch_sizes[0] has the same value, but would be a new size that depends on the data.
    batch_sizes._batch = batch
    return PackedSequence(pack_sorted(x.narrow(0, 0, longest), live), batch_sizes, order)


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:
    padded, live = unpack_sorted(sequence.data, sequence.batch_sizes, padding_value)
    lengths = live.sum(0)
    if total_length is not None:
        total, longest = as_int(total_length), len(padded)
        require(
            total >= longest,
            "pad_packed_sequence: total_length {} is below the longest length, {}",
            total,
            longest,
        )
        padded = _extended(padded, total, padding_value, "right")
    if sequence.unsorted_indices is not None:
        padded, lengths = (
            padded.index_select(1, sequence.unsorted_indices),
            lengths[sequence.unsorted_indices],
        )
    return (padded.transpose(0, 1) if batch_first else padded), lengths


def _extended(x: Tensor, length: int, value: float, side: str) -> Tensor:
    extra = length - len(x)
    return pad(
        x, [0, 0] * (x.dim() - 1) + ([0, extra] if side == "right" else [extra, 0]), value=value
    )


def pad_sequence(
    sequences: Any,
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    require(
        padding_side in ("left", "right"),
        "pad_sequence: padding_side is {}, but must be left or right",
        padding_side,
    )
    longest = 0
    for x in sequences:
        longest = _prim.maximum(longest, len(x))
    return stack(
        [_extended(x, longest, padding_value, padding_side) for x in sequences],
        0 if batch_first else 1,
    )


def unpad_sequence(
    padded_sequences: Tensor, lengths: Tensor, batch_first: bool = False
) -> list[Tensor]:
    rows = padded_sequences.unbind(0 if batch_first else 1)
    return [row[:length] for row, length in zip(rows, lengths, strict=True)]


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    lengths = tensor([len(x) for x in sequences])
    return pack_padded_sequence(pad_sequence(sequences), lengths, enforce_sorted=enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    return unpad_sequence(*pad_packed_sequence(packed_sequences))

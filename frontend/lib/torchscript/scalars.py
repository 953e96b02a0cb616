"""Sizes in traced code, which computes with them as tensors of rank 0."""

from typing import Any

import _prim
import torch


class Scalar(torch.Tensor):
    """A tensor that remembers the int that it holds, so that a size stays a formula."""

    number: int

    def item(self) -> int:
        return self.number

    def copy_(self, src: Any, non_blocking: bool = False) -> torch.Tensor:
        self.number = int(src)
        return super().copy_(src)

    __int__ = __index__ = item


def as_scalar(number: Any) -> torch.Tensor:
    if type(number) is not int:
        return torch.tensor(number, dtype=torch.float64 if isinstance(number, float) else None)
    scalar = _prim.alias(_prim.full((), number, "i64"), Scalar)
    scalar.number = number
    return scalar


def are_sizes(*values: Any) -> bool:
    return all([isinstance(value, Scalar) or type(value) is int for value in values])

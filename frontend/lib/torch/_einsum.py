"""Contractions of labelled axes, as matrix products of views."""

from typing import Any

import _prim

from ._checks import is_one, product, require, require_same_dtype
from ._complex import multilinear
from ._promotion import as_tensor_of, widen_half
from ._tensor import Tensor

Labels = list[Any]


class _Term:
    """A tensor with a distinct label for each axis."""

    def __init__(self, x: Tensor, labels: Labels) -> None:
        self.x, self.labels = x, labels

    def arranged(self, order: Labels, sizes: dict[Any, int]) -> Tensor:
        """A view with these axes, which repeats along those that the term lacks."""
        index = [_prim.axis(order.index(label)) for label in self.labels]
        return _prim.view(self.x, [sizes[label] for label in order], index)

    def keeping(self, needed: Labels) -> "_Term":
        summed = [k for k, label in enumerate(self.labels) if label not in needed]
        if not summed:
            return self
        return _Term(
            self.x.sum(summed, dtype=self.x.dtype),
            [label for label in self.labels if label in needed],
        )


def _term(name: str, x: Tensor, labels: Labels, sizes: dict[Any, int]) -> _Term:
    """Drops the axes that broadcast, and takes the diagonal of those with one label."""
    distinct: Labels = []
    index = []
    for label, size in zip(labels, list(x.shape), strict=True):
        if is_one(size) and not is_one(sizes[label]):
            index.append(0)
            continue
        require(
            size == sizes[label], name + ": axis {} has sizes {} and {}", label, sizes[label], size
        )
        if label not in distinct:
            distinct.append(label)
        index.append(_prim.axis(distinct.index(label)))
    return _Term(_prim.view(widen_half(x), [sizes[label] for label in distinct], index), distinct)


def _multiply(a: _Term, b: _Term, needed: Labels, sizes: dict[Any, int]) -> _Term:
    a, b = a.keeping(needed + b.labels), b.keeping(needed + a.labels)
    batch = [label for label in a.labels if label in b.labels and label in needed]
    depth = [label for label in a.labels if label in b.labels and label not in needed]
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]
    order = batch + rows + columns
    if not depth:
        return _Term(a.arranged(order, sizes) * b.arranged(order, sizes), order)
    right = b.arranged(batch + depth + columns, sizes)
    width = product([sizes[label] for label in columns])
    right = right.reshape(*right.shape[: len(batch + depth)], width)
    left = a.arranged(batch + rows + depth, sizes)
    result = _prim.matmul(
        left if rows else left.unsqueeze(len(batch)), right, len(batch), len(depth)
    )
    return _Term(result.reshape([sizes[label] for label in order]), order)


def contract(name: str, tensors: list[Tensor], labels: list[Labels], output: Labels) -> Tensor:
    """Multiplies the tensors from left to right, summing over each label that `output` lacks."""
    sizes: dict[Any, int] = {}
    for x, own in zip(tensors, labels, strict=True):
        require_same_dtype(name, tensors[0], x)
        for label, size in zip(own, list(x.shape), strict=True):
            if is_one(sizes.get(label, 1)) or (_prim.is_known(size) and size != 1):
                sizes[label] = size
    result, *rest = [_term(name, x, own, sizes) for x, own in zip(tensors, labels, strict=True)]
    while rest:
        term = rest.pop(0)
        result = _multiply(
            result, term, output + [label for t in rest for label in t.labels], sizes
        )
    return as_tensor_of(result.keeping(output).arranged(output, sizes), tensors[0].dtype)


def _labels(text: str, hidden: int) -> Labels:
    """The axes under an ellipsis are numbered from its end, so that they broadcast."""
    before, dots, after = text.partition("...")
    if before + after and not (before + after).isalpha():
        raise RuntimeError(f"einsum: {text!r} may hold only letters and one ellipsis")
    return [*before, *(range(-hidden, 0) if dots else ()), *after]


def einsum(equation: str, *operands: Any) -> Tensor:
    tensors = list(operands[0] if isinstance(operands[0], (list, tuple)) else operands)
    if any([x.dtype.is_complex for x in tensors]):
        return multilinear(lambda *parts: einsum(equation, *parts), tensors)
    left, arrow, right = equation.replace(" ", "").partition("->")
    texts = left.split(",")
    if len(texts) != len(tensors):
        raise RuntimeError(f"einsum: {equation!r} needs {len(texts)} operands, not {len(tensors)}")
    labels, most_hidden = [], 0
    for text, x in zip(texts, tensors, strict=True):
        hidden = x.dim() - len(text.replace("...", ""))
        if hidden < 0 or (hidden > 0 and "..." not in text):
            raise RuntimeError(f"einsum: {text!r} does not fit a tensor of shape {list(x.shape)}")
        labels.append(_labels(text, hidden))
        most_hidden = max(most_hidden, hidden)
    if not arrow:
        right = "..." + "".join(sorted([c for c in left if c.isalpha() and left.count(c) == 1]))
    for c in right.replace("...", ""):
        if right.count(c) > 1 or c not in left:
            raise RuntimeError(f"einsum: the result's axis {c!r} is repeated or in no operand")
    return contract("einsum", tensors, labels, _labels(right, most_hidden))

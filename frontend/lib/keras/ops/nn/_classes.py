"""Encodings of classes, and the cross-entropies."""

from typing import Any

import _prim
import torch
import torch.nn.functional as F
from torch import Tensor, as_tensor
from torch._checks import axis as checked_axis
from torch._checks import conform, is_one, require, require_option
from torch._promotion import floating_type, operands, widen

# Probabilities are kept this far from 0 and 1.
_EPSILON = 1e-7
_DTYPES = "float32 float64 float16 bfloat16 int64 int32 int16 int8 uint8 bool".split()


def _require_classes(op: str, labels: Tensor, count: int, negative_is_none: bool) -> None:
    """Fails at compile time if the labels are constants."""
    message = op + ": class {} is out of range for {} classes"
    every_axis = list(range(labels.dim()))
    largest = _prim.item(_prim.reduce("max", labels, every_axis))
    require(largest < count, message, largest, count)
    if not negative_is_none:
        smallest = _prim.item(_prim.reduce("min", labels, every_axis))
        require(smallest >= 0, message, smallest, count)


def _encode(op: str, x: Any, num_classes: int, axis: int, dtype: Any, sparse: bool) -> Tensor:
    if sparse:
        _prim.unsupported(op + ": sparse=True is not supported")
    if isinstance(dtype, str):
        require_option(op, "dtype", dtype, *_DTYPES)
        dtype = getattr(torch, dtype)
    labels = as_tensor(x).long()
    k = checked_axis(op, axis, labels.dim() + 1)
    require(num_classes >= 0, op + ": num_classes is {}", num_classes)
    _require_classes(op, labels, num_classes, True)
    # 32 bits fill a vector as floats do.
    classes = torch.arange(num_classes).int().view(num_classes, *[1] * (labels.dim() - k))
    return (labels.clamp(min=-1).int().unsqueeze(k) == classes).to(dtype or torch.float32)


def one_hot(
    x: Any, num_classes: int, axis: int = -1, dtype: Any = None, sparse: bool = False
) -> Tensor:
    return _encode("one_hot", x, num_classes, axis, dtype, sparse)


def multi_hot(
    inputs: Any,
    num_classes: int | None = None,
    axis: int = -1,
    dtype: Any = None,
    sparse: bool = False,
    *,
    num_tokens: int | None = None,
) -> Tensor:
    count = num_tokens if num_classes is None else num_classes
    if count is None:
        raise ValueError("multi_hot: num_classes is missing")
    hot = _encode("multi_hot", inputs, count, axis, dtype, sparse)
    return (widen(hot).sum(1 if hot.dim() > 2 else 0) > 0).to(hot.dtype)


def _class_axis(op: str, output: Tensor, axis: int) -> int:
    require(output.dim() > 0, op + ": the output is a scalar, but needs an axis of classes")
    return checked_axis(op, axis, output.dim())


def _log_probability(share: Tensor) -> Tensor:
    return share.clamp(_EPSILON, 1 - _EPSILON).log()


def _alike(op: str, target: Any, output: Any) -> tuple[Any, ...]:
    kind, target, output = operands(op, as_tensor(target), as_tensor(output), floating=True)
    return kind, conform(op, "the target", target, output.shape), output


def categorical_crossentropy(
    target: Any, output: Any, from_logits: bool = False, axis: int = -1
) -> Tensor:
    op = "categorical_crossentropy"
    kind, target, output = _alike(op, target, output)
    k = _class_axis(op, output, axis)
    if from_logits:
        logs = output.log_softmax(k)
        # An impossible class costs nothing unless the target asks for it.
        logs = torch.where(logs.isneginf() & (target == 0), 0, logs)
    else:
        logs = _log_probability(output / output.sum(k, True))
    return -(target * logs).sum(k).to(kind)


def sparse_categorical_crossentropy(
    target: Any, output: Any, from_logits: bool = False, axis: int = -1
) -> Tensor:
    op = "sparse_categorical_crossentropy"
    labels, output = as_tensor(target).long(), as_tensor(output)
    kind, output, k = floating_type(output), widen(output), _class_axis(op, output, axis)
    if labels.dim() == output.dim() and (is_one(labels.size(k)) or is_one(labels.size(-1))):
        labels = labels.squeeze(k if is_one(labels.size(k)) else -1)
    labels = conform(op, "the target", labels, [*output.shape[:k], *output.shape[k + 1 :]])
    _require_classes(op, labels, output.size(k), False)
    chosen = output.gather(k, labels.unsqueeze(k))
    if from_logits:
        peak = _prim.reduce("max", output.detach(), [k])
        losses = (peak - chosen) + (output - peak).exp().sum(k, True).log()
    else:
        losses = -_log_probability(chosen / output.sum(k, True))
    return losses.squeeze(k).to(kind)


def binary_crossentropy(target: Any, output: Any, from_logits: bool = False) -> Tensor:
    kind, target, output = _alike("binary_crossentropy", target, output)
    if from_logits:
        return F.binary_cross_entropy_with_logits(output, target, reduction="none").to(kind)
    return F.binary_cross_entropy(
        output.clamp(_EPSILON, 1 - _EPSILON), target, reduction="none"
    ).to(kind)

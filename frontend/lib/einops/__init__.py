"""The patterns of einops, on tensors."""

from typing import Any

import _prim
import torch
from torch import Tensor
from torch._checks import as_shape, product, require_option

Groups = list[list[str]]  # for each axis of a tensor, the names that it is made of


def _groups(side: str, hidden: int, tag: str) -> Groups:
    """An ellipsis becomes `hidden` names, and a number becomes a name that is not repeated."""
    groups: Groups = []
    inside = False
    for k, word in enumerate(side.replace("(", " ( ").replace(")", " ) ").split()):
        names = [f"...{i}" for i in range(hidden)] if word == "..." else [word]
        if word.isdigit():
            names = [] if word == "1" else [f"{word} {tag} {k}"]
        if word in ("(", ")"):
            if inside == (word == "("):
                raise ValueError(f"einops: the parentheses of {side!r} are nested or unbalanced")
            inside = word == "("
            groups += [[]] if inside else []
        elif inside:
            groups[-1] += names
        else:
            groups += [[name] for name in names] if word == "..." else [names]
    return groups


def _names(groups: Groups) -> list[str]:
    return [name for group in groups for name in group]


def _given_size(name: str, lengths: dict[str, int]) -> int:
    return int(name.split()[0]) if name[0].isdigit() else lengths.get(name, -1)


def _apply(op: str, x: Any, pattern: str, reduction: str | None, lengths: dict[str, int]) -> Tensor:
    x = torch.stack(x) if isinstance(x, (list, tuple)) else x
    left, _, right = pattern.partition("->")
    hidden = x.dim() - len(_groups(left, 0, "in"))
    before, after = _groups(left, hidden, "in"), _groups(right, hidden, "out")
    have, want = _names(before), _names(after)
    if len(before) != x.dim():
        raise ValueError(f"{op}: {pattern!r} does not fit a tensor of shape {list(x.shape)}")
    dropped = [name for name in have if name not in want]
    added = [name for name in want if name not in have]
    unsized = [
        name for name in added if op != "repeat" or _prim.proves(_given_size(name, lengths) == -1)
    ]
    if (
        unsized
        or (dropped and op != "reduce")
        or len(set(have)) < len(have)
        or len(set(want)) < len(want)
    ):
        raise ValueError(f"{op}: each axis of {pattern!r} must occur once on each side")

    sizes = dict(zip(added, as_shape(op, [_given_size(name, lengths) for name in added])))
    for k, group in enumerate(before):
        parts = x.unflatten(k, [_given_size(name, lengths) for name in group] or [1]).shape
        sizes.update(zip(group, parts[k:]))
    x = x.view([sizes[name] for name in have])
    if dropped:
        x = _reduced(x, [have.index(name) for name in dropped], reduction)
    kept = [name for name in have if name in want]
    x = _prim.view(
        x, [sizes[name] for name in want], [_prim.axis(want.index(name)) for name in kept]
    )
    return x.reshape([product([sizes[name] for name in group]) for group in after])


def _reduced(x: Tensor, axes: list[int], reduction: Any) -> Tensor:
    if callable(reduction):
        return reduction(x, tuple(axes))
    require_option(
        "reduce", "reduction", reduction, "sum", "mean", "prod", "max", "min", "any", "all"
    )
    return getattr(x, "a" + reduction if reduction in ("max", "min") else reduction)(axes)


def rearrange(tensor: Any, pattern: str, **axes_lengths: int) -> Tensor:
    return _apply("rearrange", tensor, pattern, None, axes_lengths)


def repeat(tensor: Any, pattern: str, **axes_lengths: int) -> Tensor:
    return _apply("repeat", tensor, pattern, None, axes_lengths)


def reduce(tensor: Any, pattern: str, reduction: Any, **axes_lengths: int) -> Tensor:
    return _apply("reduce", tensor, pattern, reduction, axes_lengths)


def einsum(*tensors_and_pattern: Any) -> Tensor:
    *tensors, pattern = tensors_and_pattern
    words = pattern.replace(",", " , ").replace("->", " -> ").split()
    names = sorted({word for word in words if word not in (",", "->", "...")})
    equation = [chr(ord("a") + names.index(word)) if word in names else word for word in words]
    return torch.einsum("".join(equation), *tensors)


def _star(pattern: str) -> tuple[int, int]:
    """How many axes come before and after the star."""
    words = pattern.split()
    return words.index("*"), len(words) - 1 - words.index("*")


def pack(tensors: Any, pattern: str) -> tuple[Tensor, list[Any]]:
    before, after = _star(pattern)
    shapes = [x.shape[before : x.dim() - after] for x in tensors]
    flat = [
        x.reshape(*x.shape[:before], shape.numel(), *x.shape[x.dim() - after :])
        for x, shape in zip(tensors, shapes)
    ]
    return torch.cat(flat, before), shapes


def unpack(tensor: Tensor, packed_shapes: Any, pattern: str) -> list[Tensor]:
    k = _star(pattern)[0]
    parts = tensor.split([product(shape) for shape in packed_shapes], k)
    return [
        x.reshape(*x.shape[:k], *shape, *x.shape[k + 1 :]) for x, shape in zip(parts, packed_shapes)
    ]

"""Holds a compiled model against PyTorch, at the model's own precision and in float64."""

import ast
import copy
import dataclasses
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from rnnc._arrays import TYPE_NAMES
from rnnc._compile import compile, unbind
from rnnc._copies import private_copy
from rnnc._examples import Example, map_leaves
from rnnc._native import Error
from rnnc._oracle import Arguments, own_copy, run_torch
from rnnc._report import Comparison, Report, Verdict

# A result may be off by NOISE_FACTOR times PyTorch's own error, plus SCALE_SHARE of its scale. If
# that allowance passes ILL_CONDITIONED_SHARE of the scale, the comparison shows nothing.
NOISE_FACTOR, SCALE_SHARE, ROUNDING_AT_ZERO, ILL_CONDITIONED_SHARE = 10, 2e-5, 1e-7, 0.02
SEVERITY: tuple[Verdict, ...] = ("accurate", "ill-conditioned", "wrong")


def verify(
    model: Any,
    /,
    inputs: Any,
    *,
    method: str = "forward",
    lengths: Sequence[int] = (4, 32, 128),
    **options: Any,
) -> Report:
    """Compiles a live model, and compares it with PyTorch at several lengths.

    `inputs` is as for `compile`, which also gets `options`. For text, inputs are drawn at random:
    the size T takes each of `lengths`, and other named sizes are 2. Examples are used as they
    are, and repeated along time to each greater length. A length that PyTorch rejects is skipped.
    """
    if not callable(model):
        raise TypeError(f"verify needs a live module or function, not {type(model).__name__}")
    model, (method,) = unbind(model, {method: inputs})
    if isinstance(inputs, str):
        spec, cases = inputs, drawn_cases(inputs, lengths)
    else:
        example = Example.of(inputs).generalise(model, method)
        spec, cases = example.spec(), example_cases(example, lengths)
    compiled = compile(model, methods={method: spec}, **options)
    types = dict(compiled._instance.methods()[0][3])

    rows: list[Comparison] = []
    first_cases: dict[Verdict, Arguments] = {}
    rejection = None
    for length, arguments in cases.items():
        try:
            ordinary, truth = (run_torch(model, method, arguments, wide) for wide in (False, True))
        except Exception as error:  # whatever the model raises for this length
            rejection = error
            continue
        own = compare(
            copy.copy(compiled)(*arguments[0], **arguments[1]), ordinary, truth, types, length
        )
        first_cases.setdefault(worst(own), arguments)
        rows += own
    if not rows:
        raise ValueError(
            "PyTorch gave no result to compare with; try example inputs"
        ) from rejection

    verdict, place = worst(rows), None
    if verdict != "accurate":
        place = find_divergence(model, method, first_cases[verdict], verdict, options)
    return Report(verdict, tuple(rows), place)


@dataclasses.dataclass(frozen=True)
class Drawer:
    """Stands for `f32` and the like in a spec. Integers are 1, which suits indices and lengths."""

    dtype: torch.dtype
    generator: torch.Generator

    def __getitem__(self, shape: Any) -> Callable[[], Tensor]:
        shape = shape if isinstance(shape, tuple) else (shape,)

        def draw() -> Tensor:
            noise = torch.randn(shape, generator=self.generator)
            is_integer = not self.dtype.is_floating_point and self.dtype != torch.bool
            values = (
                noise > 0
                if self.dtype == torch.bool
                else torch.ones(shape)
                if is_integer
                else noise
            )
            return values.to(self.dtype)

        return draw


def drawn_cases(spec: str, lengths: Sequence[int]) -> dict[int | None, Arguments]:
    generator = torch.Generator().manual_seed(0)
    scope: dict[str, Any] = {
        ours: Drawer(getattr(torch, name), generator) for ours, name in TYPE_NAMES.items()
    }
    scope |= {"int": lambda: 2, "float": lambda: 0.5, "min": min, "max": max}
    scope["collect"] = lambda *positional, **keywords: (positional, keywords)
    call = f"collect({spec})"
    sizes = [node.id for node in ast.walk(ast.parse(call)) if isinstance(node, ast.Name)]
    sizes = [name for name in sizes if name not in scope]
    time = "T" if "T" in sizes else next((name for name in sizes if name != "B"), None)

    def draw(leaf: Any) -> Any:
        return True if leaf is scope["bool"] else leaf() if callable(leaf) else leaf

    return {
        length: map_leaves(draw, eval(call, scope | dict.fromkeys(sizes, 2) | {str(time): length}))
        for length in (lengths if time else [None])
    }


def example_cases(example: Example, lengths: Sequence[int]) -> dict[int | None, Arguments]:
    time = [axis for axis, name in example.names.items() if name == "T"]
    if not time:
        return {None: example.resized({})}
    own = example.arrays[time[0][0]].shape[time[0][1]]
    chosen = [own, *(length for length in lengths if length > own)]
    return {length: example.resized(dict.fromkeys(time, length)) for length in chosen}


def flatten(value: Any, name: str = "out") -> dict[str, Tensor]:
    if isinstance(value, (Tensor, int, float)) or hasattr(value, "__array__"):
        return {name: torch.as_tensor(value).detach()}
    items: Mapping[Any, Any] = getattr(value, "__dict__", {})
    if isinstance(value, (tuple, list, dict)):
        items = value if isinstance(value, dict) else dict(enumerate(value))
    return {k: v for key, item in items.items() for k, v in flatten(item, f"{name}.{key}").items()}


def distance(values: Tensor, truth: Tensor) -> Tensor:
    """Elementwise. NaN matches NaN, and an infinity matches itself."""
    values, truth = values.double(), truth.double()
    same = (values == truth) | (values.isnan() & truth.isnan())
    return (values - truth).abs().nan_to_num(math.inf, math.inf).masked_fill(same, 0)


def largest(values: Tensor) -> float:
    return values.max().item() if values.numel() else 0.0


def compare_result(
    name: str, ours: Tensor | None, ordinary: Tensor | None, truth: Tensor | None, kind: str
) -> Comparison:
    if ordinary is None or truth is None or ordinary.shape != truth.shape:
        is_extra = ordinary is None and truth is None
        return Comparison(
            name, None, "wrong" if is_extra else "ill-conditioned", math.inf, math.inf, 0
        )
    scale = largest(truth.double().abs().nan_to_num(0, 0))
    noises = distance(ordinary, truth)
    noise = largest(noises)
    errors = (
        distance(ours, truth)
        if ours is not None and ours.shape == truth.shape
        else noises + math.inf
    )
    error = largest(errors) if ours is not None and ours.shape == truth.shape else math.inf

    allowance = NOISE_FACTOR * noise
    harmless = 0.0
    if truth.is_floating_point():
        allowance += SCALE_SHARE * scale + ROUNDING_AT_ZERO
        rounding = torch.finfo(ordinary.dtype).eps * scale + ROUNDING_AT_ZERO
        harmless = ILL_CONDITIONED_SHARE * scale + NOISE_FACTOR * rounding
    verdict: Verdict = (
        "ill-conditioned" if allowance > harmless else "wrong" if error > allowance else "accurate"
    )

    axes = kind.partition("[")[2].split(", ")
    time = next((axis for axis, size in enumerate(axes) if "T" in size), None)
    if time is None or not truth.numel():
        return Comparison(name, None, verdict, error, noise, scale)
    steps = (
        each.movedim(time, 0).reshape(truth.shape[time], -1).amax(1) for each in (errors, noises)
    )
    return Comparison(
        name, None, verdict, error, noise, scale, *(tuple(each.tolist()) for each in steps)
    )


def compare(
    ours: Any, ordinary: Any, truth: Any, types: dict[str, str], length: int | None = None
) -> list[Comparison]:
    flat = [flatten(results) for results in (ours, ordinary, truth)]
    rows = (
        compare_result(
            name, flat[0].get(name), flat[1].get(name), flat[2].get(name), types.get(name, "")
        )
        for name in flat[2] | flat[1] | flat[0]
    )
    return [dataclasses.replace(row, length=length) for row in rows]


def worst(rows: list[Comparison]) -> Verdict:
    return max((row.verdict for row in rows), key=SEVERITY.index, default="accurate")


def record_calls(
    model: nn.Module, method: str, arguments: Arguments, wide: bool
) -> list[tuple[str, Arguments, Any]]:
    """(submodule, arguments, result) of each call, in the order in which they end."""
    calls: list[tuple[str, Arguments, Any]] = []
    started: list[Arguments] = []

    def watch(module: nn.Module) -> None:
        for name, part in module.named_modules():
            if name and not isinstance(part, torch.jit.ScriptModule):
                part.register_forward_pre_hook(
                    lambda _, *given: started.append(own_copy(given)), with_kwargs=True
                )
                part.register_forward_hook(
                    lambda _, __, result, name=name: calls.append(
                        (name, started.pop(), own_copy(result))
                    )
                )

    run_torch(model, method, arguments, wide, watch)
    return calls


def is_wrong_alone(part: nn.Module, arguments: Arguments, options: dict[str, Any]) -> bool:
    example = Example(*arguments)
    try:
        compiled = compile(private_copy(part), example.spec(), **options)
        ours = compiled(*arguments[0], **arguments[1])
    except (Error, TypeError, ValueError):  # it takes something that no entry point can
        return False
    ordinary, truth = (run_torch(part, "forward", arguments, wide) for wide in (False, True))
    return worst(compare(ours, ordinary, truth, {})) == "wrong"


def find_divergence(
    model: Any, method: str, arguments: Arguments, verdict: Verdict, options: dict[str, Any]
) -> str:
    """The first submodule that is wrong on PyTorch's own inputs to it, or whose results in the
    two precisions drift apart."""
    if not isinstance(model, nn.Module):
        return ""
    calls = record_calls(model, method, arguments, wide=False)
    if verdict == "ill-conditioned":
        pairs = zip(calls, record_calls(model, method, arguments, wide=True))
        drifting = (a[0] for a, b in pairs if worst(compare(a[2], a[2], b[2], {})) != "accurate")
        return next(drifting, "")
    # A cell's last call says more than its first, whose state is often zero.
    last_calls = {name: given for name, given, _ in calls}
    model = private_copy(model)
    wrong = (
        name
        for name, given in last_calls.items()
        if is_wrong_alone(model.get_submodule(name), given, options)
    )
    return next(wrong, "")

"""A case made concrete: its module, weights, inputs and right answer."""

import copy
import re
from collections.abc import Iterable
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch import Tensor

from bench import networks
from bench.cases import Case

LABEL_CLASSES = 32


def draw_inputs(case: Case) -> dict[str, Tensor]:
    tensors = {}
    for name, kind, axes in re.findall(r"(\w+)=(\w+)\[(.*?)\]", case.inputs):
        shape = [case.sizes.get(axis) or int(axis) for axis in axes.split(",")]
        if kind == "f32":
            tensors[name] = torch.randn(shape)
        else:
            dtype = torch.int64 if kind == "i64" else torch.int32
            tensors[name] = torch.randint(1, LABEL_CLASSES, shape, dtype=dtype)
    return tensors


class Problem:
    def __init__(self, case: Case, folder: Path) -> None:
        torch.manual_seed(0)
        self.case = case
        self.folder = folder
        self.module = eval(case.model, vars(networks)).eval()
        with torch.no_grad():
            for parameter in self.module.parameters():
                if parameter.dim() == 1:  # so that a norm which is left out shows
                    parameter += 0.1 * torch.randn_like(parameter)
        self.inputs = draw_inputs(case)
        self.weight_file = folder / "weights.safetensors"
        self.input_file = folder / "inputs.safetensors"
        save_file({k: v.clone() for k, v in self.module.state_dict().items()}, self.weight_file)
        save_file(self.inputs, self.input_file)
        rough = self._results(torch.float32)
        self.exact = self._results(torch.float64) if case.has_float64 else rough
        # As in the tests: ten times float32 PyTorch's error, and a little more.
        self.tolerance = 10 * self.error(rough) + (2e-5 if case.has_float64 else 1e-3)

    def _results(self, dtype: torch.dtype) -> list[Tensor]:
        inputs = [
            x.to(dtype if x.is_floating_point() else x.dtype, copy=True)
            for x in self.inputs.values()
        ]
        with torch.set_grad_enabled(self.case.needs_gradients):
            results = copy.deepcopy(self.module).to(dtype)(*inputs)
        return [result.detach() for result in as_list(results)]

    def error(self, results: Iterable[object], steps: int | None = None) -> float:
        """The largest difference from the right answer, relative to the scale of each result.

        With `steps`, only that many steps of the first result count.
        """
        pairs = [
            (torch.as_tensor(got), exact) for got, exact in zip(results, self.exact, strict=True)
        ]
        if steps:
            pairs = [(pairs[0][0][:steps], pairs[0][1][:steps])]
        errors = [(got.detach() - exact).abs().max() / exact.abs().max() for got, exact in pairs]
        return float(torch.stack(errors).nan_to_num(torch.inf).max())


def as_list(results: Tensor | Iterable[Tensor]) -> list[Tensor]:
    return [results] if isinstance(results, Tensor) else list(results)

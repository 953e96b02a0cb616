"""What a contender offers, and rnnc as one."""

import json
import os
import subprocess
from collections.abc import Iterable
from typing import Protocol

from safetensors.torch import load_file

from bench import ROOT, networks
from bench.cases import Case
from bench.problem import Problem

RNNC = os.environ.get("RNNC", ROOT / "build" / "rnnc")


class Contender(Protocol):
    def results(self) -> Iterable[object]: ...

    def microseconds(self, seconds: float) -> float:
        """The median time of the calls that fit in `seconds`."""


def rnnc(*arguments: object) -> str:
    done = subprocess.run([RNNC, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"rnnc failed with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def model_options(problem: Problem, case: Case) -> list[object]:
    options = [networks.__file__, "--model", case.model, "--inputs", case.inputs]
    return [*options, "--weights", problem.weight_file, "--weight-type", case.weight_type]


class Compiled:
    """A library from `rnnc compile`, timed by `rnnc bench`."""

    def __init__(self, problem: Problem, case: Case) -> None:
        self.library = problem.folder / f"lib{case.weight_type}.so"
        self.call = [self.library, "--data", problem.input_file, "--threads", case.threads]
        rnnc("compile", *model_options(problem, case), "-o", self.library)

    def results(self) -> Iterable[object]:
        path = self.library.with_suffix(".safetensors")
        rnnc("run", *self.call, "-o", path)
        tensors = load_file(path)
        return [tensors[name].clone() for name in sorted(tensors, key=lambda n: (len(n), n))]

    def microseconds(self, seconds: float) -> float:
        return json.loads(rnnc("bench", *self.call, "--seconds", seconds, "--json"))["median_us"]

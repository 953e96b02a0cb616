"""Runs random programs through each way of compiling them, and holds them against PyTorch."""

import os
import random
from dataclasses import dataclass
from unittest import mock

import torch
from accuracy import assert_accurate
from harness import Model
from inputs import integers

from .generate import FEATURES, VOCABULARY

INPUTS = "x=f32[{T},{B},{F}], words=i64[{T},{B}], lengths=i64[{B}]"
DATA = {"words": integers(0, VOCABULARY - 1), "lengths": integers(1, "T")}
# The larger batches make tiles of a few steps, so that a loop takes several.
SIZES = ((1, 1), (2, 3), (5, 2), (6, 1), (7, 3), (5, 50), (8, 37), (3, 130))
SUITE = """
class Suite(nn.Module):
    def __init__(self):
        super().__init__()
        self.programs = nn.ModuleDict({{{}}})

    def forward(self, x, words, lengths):
        return {{name: program(x, words, lengths) for name, program in self.programs.items()}}
"""


@dataclass(frozen=True)
class Variant:
    engine: str
    flags: tuple = ()
    lanes: int = 0  # the host's
    threads: int = 1


VARIANTS = {
    "vm": Variant("vm"),
    "vm-O0": Variant("vm", ("-O0",)),
    "jit-O0": Variant("jit", ("-O0",)),
    "lanes-4": Variant("jit", lanes=4),
    "lanes-8": Variant("jit", lanes=8),
    "lanes-16": Variant("jit", lanes=16),
    "threads": Variant("jit", threads=2),
}


def results_of(results, seed):
    return {name: value for name, value in results.items() if name.startswith(f"out.p{seed}.")}


class Trial:
    """Programs that are compiled together. `programs` maps a seed to its source."""

    def __init__(self, folder, programs, data_seed):
        self.folder, self.programs, self.data_seed = folder, programs, data_seed
        members = ", ".join(f"'p{seed}': Program{seed}()" for seed in programs)
        source = "\n".join([*programs.values(), SUITE.format(members)])
        torch.manual_seed(data_seed)
        chooser = random.Random(data_seed)
        sizes = dict(zip("TB", chooser.choice(SIZES)))
        declared = {name: chooser.choice((name, name, size)) for name, size in sizes.items()}
        self.model = Model(folder, "Suite()", INPUTS.format(F=FEATURES, **declared), source)
        self.call = self.model.draw(sizes, DATA)
        self.ordinary = self.model.expect([self.call], wide=False)
        self.truth = self.model.expect([self.call], wide=True)
        self.arguments = self.model.arguments

    def fault(self, results, seed):
        parts = [results_of(each, seed) for each in (results, self.ordinary, self.truth)]
        try:
            assert_accurate(*parts)
        except AssertionError as fault:
            return str(fault).strip()
        return None

    def is_ill_conditioned(self, seed):
        """Whether not even PyTorch's own float32 results would pass."""
        return self.fault(self.ordinary, seed) is not None

    def run(self, variant):
        self.model.arguments = [*self.arguments, *variant.flags]
        with mock.patch.dict(
            os.environ, {"RNNC_LANES": str(variant.lanes)} if variant.lanes else {}
        ):
            return self.model.run(variant.engine, self.call.tensors, threads=variant.threads)

    def faults(self, variant):
        """What is wrong, by seed. If the whole run fails, it is repeated in halves."""
        try:
            results = self.run(variant)
        except AssertionError as failure:
            if len(self.programs) == 1:
                return dict.fromkeys(self.programs, str(failure))
            return self.faults_by_halves(variant) or {next(iter(self.programs)): str(failure)}
        faults = {seed: self.fault(results, seed) for seed in self.programs}
        return {s: fault for s, fault in faults.items() if fault and not self.is_ill_conditioned(s)}

    def faults_by_halves(self, variant):
        programs, faults = list(self.programs.items()), {}
        for half in (0, 1):
            folder = self.folder / f"half{half}"
            folder.mkdir(exist_ok=True)
            faults |= Trial(folder, dict(programs[half::2]), self.data_seed).faults(variant)
        return faults


def reduce(folder, seed, source, data_seed, variant):
    """Drops lines of a failing program for as long as PyTorch still runs it and rnnc fails."""

    def fails(lines):
        try:
            trial = Trial(folder, {seed: "".join(lines)}, data_seed)
        except Exception:  # the line was needed
            return False
        return trial.truth and trial.faults(variant)

    lines = source.splitlines(keepends=True)
    for index in reversed(range(len(lines))):
        is_progress = "+= 1" in lines[index]  # without which a while would never end
        if not is_progress and fails(lines[:index] + lines[index + 1 :]):
            del lines[index]
    fails(lines)  # leaves the reduced program's files in the folder
    return "".join(lines)

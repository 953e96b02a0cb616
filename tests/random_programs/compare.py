"""Runs random programs through each way of compiling them, and holds them against PyTorch."""

import os
import random
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import torch
from accuracy import assert_accurate, largest
from harness import Model, rnnc
from inputs import integers

from .generate import generate
from .writer import FEATURES, VOCABULARY

INPUTS = "x=f32[{T},{B},{F}], words=i64[{T},{B}], lengths=i64[{B}]"
DATA = {"words": integers(0, VOCABULARY - 1), "lengths": integers(1, "T")}
SMALL_SIZES = ((1, 1), (2, 3), (5, 2), (6, 1), (7, 3), (4, 7), (8, 37), (19, 13))
# With these, a loop takes several tiles of steps, and a statement is worth sharing among threads.
LARGE_SIZES = ((3, 701), (5, 450), (2, 1300))
CALLS = 2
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
    lanes: int = 0  # by default, the host's


def cpu_or_lanes(cpu, feature, lanes):
    """Real code for that CPU where this host can run it, and else just its vector width."""
    has_feature = feature in Path("/proc/cpuinfo").read_text().split()
    return Variant("so", ("--cpu", cpu)) if has_feature else Variant("so", lanes=lanes)


VARIANTS = {
    "vm": Variant("vm"),
    "vm-O0": Variant("vm", ("-O0",)),
    "lanes-4": cpu_or_lanes("x86-64", "sse2", 4),
    "lanes-8": cpu_or_lanes("x86-64-v3", "avx2", 8),
    "lanes-16": Variant("so", lanes=16),
    "jit-O0": Variant("jit", ("-O0",)),
    "neon-tiles": Variant("jit", lanes=4),  # four lanes and 32 registers
}


def results_of(results, seed):
    return {name: value for name, value in results.items() if name.startswith(f"out.p{seed}.")}


class Case:
    """Calls in a row on one instance, and PyTorch's results for the last."""

    def __init__(self, model, sizes, threads):
        self.threads = threads
        calls = [model.draw(sizes, DATA) for _ in range(CALLS)]
        self.inputs = [call.tensors for call in calls]
        self.ordinary = model.expect(calls, wide=False)
        self.truth = model.expect(calls, wide=True)

    def fault(self, results, seed):
        parts = [results_of(each, seed) for each in (results, self.ordinary, self.truth)]
        try:
            assert_accurate(*parts, f"on {self.threads} threads")
        except AssertionError as fault:
            return str(fault)
        return None

    def is_ill_conditioned(self, seed):
        """Whether a result is only what rounding left of a zero, or PyTorch's own would fail."""
        scales = map(largest, results_of(self.truth, seed).values())
        return (
            any(0 < scale < 1e-12 for scale in scales)
            or self.fault(self.ordinary, seed) is not None
        )


class Trial:
    """Programs that are compiled together. `programs` maps a seed to its source.

    They run at a small size on one thread, and at a large one on two. A size that is declared as
    a number holds for both.
    """

    def __init__(self, folder, programs, data_seed):
        self.folder, self.programs, self.data_seed = folder, programs, data_seed
        members = ", ".join(f"'p{seed}': Program{seed}()" for seed in programs)
        source = "\n".join([*programs.values(), SUITE.format(members)])
        chooser = random.Random(data_seed)
        small, large = (dict(zip("TB", chooser.choice(s))) for s in (SMALL_SIZES, LARGE_SIZES))
        fixed = {name: small[name] for name in "TB" if chooser.random() < 0.25}
        if "B" in fixed:
            large["T"] = 24
        elif chooser.random() < 0.3:
            fixed["B"], small["T"] = large["B"], min(small["T"], 4)
        declared = INPUTS.format(F=FEATURES, **{"T": "T", "B": "B"} | fixed)
        self.turn = chooser.randrange(2)
        self.model = Model(folder, "Suite()", declared, source)
        torch.manual_seed(data_seed)
        self.cases = [Case(self.model, small | fixed, 1), Case(self.model, large | fixed, 2)]
        self.arguments = self.model.arguments

    def is_ill_conditioned(self, seed):
        return any(case.is_ill_conditioned(seed) for case in self.cases)

    def run(self, variant):
        """Pairs of a case and its results. The engines compile for each run, so they take turns."""
        model, turn = self.model, (self.turn + len(variant.flags)) % 2
        cases = self.cases if variant.engine == "so" else [self.cases[turn]]
        model.arguments = [*self.arguments, *variant.flags]
        with mock.patch.dict(os.environ, {"RNNC_LANES": str(variant.lanes)}):
            if variant.engine == "so":
                model.library = self.folder / "libmodel.so"
                rnnc("compile", *model.arguments, "-o", model.library)
            return [
                (case, model.run(variant.engine, *case.inputs, threads=case.threads))
                for case in cases
            ]

    def faults(self, variant):
        """What is wrong, by seed. If the whole run fails, it is repeated in halves."""
        try:
            results = self.run(variant)
        except AssertionError as failure:
            if len(self.programs) == 1:
                return dict.fromkeys(self.programs, str(failure))
            together = {next(iter(self.programs)): f"only with the rest of its group: {failure}"}
            return self.faults_by_halves(variant) or together
        return {
            seed: fault
            for case, actual in results
            for seed in self.programs
            if (fault := case.fault(actual, seed)) and not case.is_ill_conditioned(seed)
        }

    def faults_by_halves(self, variant):
        programs, faults = list(self.programs.items()), {}
        for half in (0, 1):
            folder = self.folder / f"half{half}"
            folder.mkdir(exist_ok=True)
            faults |= Trial(folder, dict(programs[half::2]), self.data_seed).faults(variant)
        return faults


def runs_in_pytorch(folder, seed, source, data_seed):
    try:
        return bool(Trial(folder, {seed: source}, data_seed).cases[0].truth)
    except Exception:
        return False


def trial_of(folder, seeds):
    """The programs of these seeds, less the few that PyTorch itself refuses."""
    programs = {seed: generate(seed) for seed in seeds}
    try:
        return Trial(folder, programs, seeds[0])
    except (RuntimeError, ValueError):
        kept = {
            s: text for s, text in programs.items() if runs_in_pytorch(folder, s, text, seeds[0])
        }
        return Trial(folder, kept, seeds[0])


def reduce(folder, seed, source, data_seed, variant):
    """Drops lines of a failing program for as long as PyTorch still runs it and rnnc fails."""

    def fails(lines):
        program = "".join(lines)
        if not runs_in_pytorch(folder, seed, program, data_seed):
            return False
        return Trial(folder, {seed: program}, data_seed).faults(variant)

    lines = source.splitlines(keepends=True)
    for index in reversed(range(len(lines))):
        is_progress = "+= 1" in lines[index]  # without which a while would never end
        if not is_progress and fails(lines[:index] + lines[index + 1 :]):
            del lines[index]
    fails(lines)  # leaves the reduced program's files in the folder
    return "".join(lines)

"""Compares random programs with PyTorch, and prints each that rnnc gets wrong."""

import argparse
import collections
import sys
import tempfile
from pathlib import Path

import torch

from .compare import VARIANTS, Trial, reduce, trial_of

# These cost as much as any other and add little, so by default one group in ten gets each.
OCCASIONAL = ("jit-O0", "neon-tiles")


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m random_programs", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many programs")
    parser.add_argument("--group", type=int, default=20, help="programs to compile together")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS)
    parser.add_argument("--reduce", type=Path, metavar="FOLDER", help="shrink failures into here")
    return parser.parse_args()


def report(options, trial, name, seed, fault):
    print(f"FAIL seed {seed} in group {trial.data_seed}, {name}: {fault}", flush=True)
    if options.reduce:
        folder = options.reduce / f"{seed}-{name}"
        folder.mkdir(parents=True, exist_ok=True)
        print(reduce(folder, seed, trial.programs[seed], trial.data_seed, VARIANTS[name]))


def hunt(options, folder, seeds, names, counts):
    """A program that fails is reported once, and the other variants go on without it."""
    trial = trial_of(folder, seeds)
    counts["programs"] += len(trial.programs)
    counts["ill-conditioned"] += sum(map(trial.is_ill_conditioned, trial.programs))
    for name in names:
        counts[name] += len(trial.programs)
        if faults := trial.faults(VARIANTS[name]):
            counts["failures"] += len(faults)
            for seed, fault in faults.items():
                report(options, trial, name, seed, fault)
            rest = {seed: text for seed, text in trial.programs.items() if seed not in faults}
            if not rest:
                return
            trial = Trial(folder, rest, trial.data_seed)


def main():
    options = parse_arguments()
    torch.set_num_threads(1)
    counts = collections.Counter()
    end = options.first + options.count
    for number, first in enumerate(range(options.first, end, options.group)):
        usual = [name for name in VARIANTS if name not in OCCASIONAL or number % 10 == 4]
        seeds = range(first, min(first + options.group, end))
        with tempfile.TemporaryDirectory() as folder:
            hunt(options, Path(folder), seeds, options.variants or usual, counts)
        if number % 10 == 9 or first + options.group >= end:
            print(", ".join(f"{count} {name}" for name, count in counts.items()), flush=True)
    return int(counts["failures"] > 0)


sys.exit(main())

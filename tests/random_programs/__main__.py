"""Compares random programs with PyTorch, and prints each that rnnc gets wrong."""

import argparse
import collections
import sys
import tempfile
from pathlib import Path

import torch

from .compare import VARIANTS, Trial, reduce
from .generate import generate


def parse_arguments():
    parser = argparse.ArgumentParser(prog="python -m random_programs", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="how many programs")
    parser.add_argument("--group", type=int, default=10, help="programs to compile together")
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--rotate", action="store_true", help="one variant per group, in turn")
    parser.add_argument("--reduce", type=Path, metavar="FOLDER", help="shrink failures into here")
    return parser.parse_args()


def report(options, trial, name, seed, fault):
    print(f"FAIL seed {seed} in group {trial.data_seed}, {name}: {fault}", flush=True)
    if options.reduce:
        folder = options.reduce / f"{seed}-{name}"
        folder.mkdir(parents=True, exist_ok=True)
        print(reduce(folder, seed, trial.programs[seed], trial.data_seed, VARIANTS[name]))


def main():
    options = parse_arguments()
    torch.set_num_threads(1)
    counts = collections.Counter()
    end = options.first + options.count
    for number, first in enumerate(range(options.first, end, options.group)):
        programs = {seed: generate(seed) for seed in range(first, min(first + options.group, end))}
        names = options.variants
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(Path(folder), programs, first)
            counts["programs"] += len(programs)
            counts["ill-conditioned"] += sum(map(trial.is_ill_conditioned, programs))
            for name in [names[number % len(names)]] if options.rotate else names:
                counts[name] += len(programs)
                for seed, fault in trial.faults(VARIANTS[name]).items():
                    counts["failures"] += 1
                    report(options, trial, name, seed, fault)
        if number % 10 == 9 or first + options.group >= end:
            print(", ".join(f"{count} {name}" for name, count in counts.items()), flush=True)
    return int(counts["failures"] > 0)


sys.exit(main())

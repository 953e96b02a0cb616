"""Times rnnc against its peers, and prints the tables of docs/performance.md."""

import argparse
import logging
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from bench import ROOT, cases, report
from bench.cases import Case
from bench.machine import build_probe, measure_machine
from bench.measure import measure, measure_startup
from bench.operators import OPERATORS

SUITES = {
    "LSTMs": cases.LSTMS,
    "Other cells and sizes": cases.OTHER_CELLS,
    "Two threads": cases.THREADS,
    "Smaller weights": cases.WEIGHT_TYPES,
    "Single ops": OPERATORS,
    "Gradients": cases.GRADIENTS,
}
CHARTED = ("LSTMs", "Other cells and sizes")
STARTUP = "Starting up"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", default="", metavar="REGEX", help='rows, as "table: case"')
    choice.add_argument("--publish", action="store_true", help="rewrite the figures under docs/")
    parser.add_argument("--rounds", type=int, default=10, help="turns for each contender")
    parser.add_argument("--seconds", type=float, default=0.05, help="the length of a turn")
    return parser.parse_args()


def chosen(title: str, suite: Sequence[Case], pattern: str) -> Iterator[Case]:
    for case in suite:
        if re.search(pattern, f"{title}: {case.name}"):
            if sys.stderr.isatty():
                print(f"\033[K{title}: {case.name}", end="\r", file=sys.stderr, flush=True)
            yield case
    if sys.stderr.isatty():
        print("\033[K", end="", file=sys.stderr, flush=True)


def section(title: str, text: str) -> str:
    text = f"### {title}\n\n{text}\n"
    print(text, end="", flush=True)
    return text


def main() -> None:
    arguments = parse_arguments()
    warnings.simplefilter("ignore")  # TorchScript and its exporter are deprecated
    logging.disable(logging.WARNING)
    torch.set_flush_denormal(True)
    charted = []
    with tempfile.TemporaryDirectory() as folder:
        probe = build_probe(Path(folder))
        machine = measure_machine(probe)
        text = section("The machine", report.machine_text(machine))
        for title, suite in SUITES.items():
            picked = chosen(title, suite, arguments.only)
            if rows := [measure(case, arguments.rounds, arguments.seconds) for case in picked]:
                text += section(title, report.suite_table(rows, machine))
            charted += rows if title in CHARTED else []
        picked = chosen(STARTUP, cases.STARTUP, arguments.only)
        if startups := [measure_startup(case, probe) for case in picked]:
            text += section(STARTUP, report.startup_table(startups))
    if charted:
        chart = ROOT / ("docs" if arguments.publish else "build") / "performance.png"
        report.draw_chart(charted, chart)
        print(f"The chart is {chart}")
        text = f"\n![Speed-up over the fastest peer]({chart.name})\n\n{text}"
    if arguments.publish:
        report.publish(text, ROOT / "docs" / "performance.md")


if __name__ == "__main__":
    main()

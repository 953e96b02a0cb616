"""Checks every contender's results, then times them in turns."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import torch

from bench.cases import Case
from bench.contenders import Compiled, Contender, model_options, rnnc
from bench.machine import ask
from bench.peers import PEERS
from bench.problem import Problem

OURS, PLAIN = "rnnc", "plain rnnc"

# A peer that is this many times slower than another, after the first round, sits out the rest.
HOPELESS = 2.0
# Peers approximate some functions more coarsely than rnnc may.
PEER_TOLERANCE = 1e-3
# A layer-norm cell with random weights amplifies their rounding until nothing of the answer is
# left, so smaller weights are judged on the first steps. The peers round their inputs too.
EARLY_STEPS, ROUNDED_TOLERANCE, PEER_ROUNDED_TOLERANCE = 3, 0.05, 0.5
# How long the workers of a peer may go on spinning after its last call.
SPIN_SECONDS = 0.05


@dataclass
class Row:
    case: Case
    times: dict[str, float] = field(default_factory=dict)  # microseconds, by contender
    errors: dict[str, float] = field(default_factory=dict)
    early_errors: dict[str, float] = field(default_factory=dict)  # with smaller weights
    excuses: dict[str, str] = field(default_factory=dict)  # for the peers without a time

    def best_peer(self) -> float | None:
        return min(
            (self.times[name] for name in self.case.peers if name in self.times), default=None
        )

    def speed_up(self) -> float | None:
        best = self.best_peer()
        return best and best / self.times[OURS]


def check(row: Row, problem: Problem, name: str, contender: Contender) -> Contender:
    is_peer = name in row.case.peers
    results = list(contender.results())
    row.errors[name] = error = problem.error(results)
    allowed = problem.tolerance + (PEER_TOLERANCE if is_peer else 0)
    if row.case.weight_type != "f32" and name != PLAIN:
        row.early_errors[name] = error = problem.error(results, EARLY_STEPS)
        allowed = PEER_ROUNDED_TOLERANCE if is_peer else ROUNDED_TOLERANCE
    if error > allowed:
        raise ArithmeticError(f"{name} is off by {error:.1e}; {allowed:.1e} is allowed")
    return contender


def line_up(row: Row, problem: Problem) -> dict[str, Contender]:
    """A fault of rnnc's ends the benchmark. A peer's only takes it out of this row."""
    case = row.case
    builds = {OURS: case, PLAIN: case.plain} if case.plain else {OURS: case}
    ready = {name: check(row, problem, name, Compiled(problem, b)) for name, b in builds.items()}
    for name in case.peers:
        try:
            ready[name] = check(row, problem, name, PEERS[name](problem))
        except Exception as fault:
            last_line = str(fault).strip().rpartition("\n")[2]
            row.excuses[name] = last_line.replace(f"{problem.folder}/", "")[:160]
    return ready


def measure(case: Case, rounds: int, seconds: float) -> Row:
    """Each contender's figure is the median of its best round, which sheds other loads."""
    row = Row(case)
    torch.set_num_threads(case.threads)
    with tempfile.TemporaryDirectory() as folder:
        racing = line_up(row, Problem(case, Path(folder)))
        for _ in range(rounds):
            for name, contender in racing.items():
                time.sleep(SPIN_SECONDS if case.threads > 1 else 0)
                taken = contender.microseconds(seconds)
                row.times[name] = min(taken, row.times.get(name, taken))
            cut = HOPELESS * (row.best_peer() or 0)
            racing = {n: c for n, c in racing.items() if n not in case.peers or row.times[n] < cut}
    return row


@dataclass
class Startup:
    case: Case
    compile_ms: float
    jit_ms: float
    load_ms: float
    code_bytes: int


def least_milliseconds(action: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times) * 1e3


def measure_startup(case: Case, probe: Path) -> Startup:
    """Whole commands, from the start of the process to its end."""
    with tempfile.TemporaryDirectory() as folder:
        problem = Problem(case, Path(folder))
        options = model_options(problem, case)
        library = problem.folder / "libnet.so"
        compile_ms = least_milliseconds(lambda: rnnc("compile", *options, "-o", library))
        jit_ms = least_milliseconds(lambda: rnnc("run", *options, "--data", problem.input_file))
        weight_bytes = sum(4 * parameter.numel() for parameter in problem.module.parameters())
        code_bytes = library.stat().st_size - weight_bytes
        load_ms = min(ask(probe, "load", library) for _ in range(3))
        return Startup(case, compile_ms, jit_ms, load_ms, code_bytes)

"""This machine's limits, and the least time in which they allow a case to run."""

import platform
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench import ROOT
from bench.cases import Work

MEMORY_PROBE_BYTES = 512 << 20


@dataclass
class Level:
    name: str
    capacity: float  # bytes
    bandwidth: float  # GB/s


def data_caches() -> dict[str, int]:
    caches = {}
    for index in sorted(Path("/sys/devices/system/cpu/cpu0/cache").glob("index*")):
        if (index / "size").exists() and (index / "type").read_text().strip() != "Instruction":
            kibibytes = int((index / "size").read_text().strip().removesuffix("K"))
            caches["L" + (index / "level").read_text().strip()] = kibibytes << 10
    return caches


def processor_name() -> str:
    """With the family and the vectors, since a virtual machine gives out a vague name."""
    facts = dict(re.findall(r"^(.*?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    if "cpu family" not in facts:
        return platform.machine()
    flags = facts["flags"].split()
    vectors = "AVX-512" if "avx512f" in flags else "AVX2" if "avx2" in flags else "SSE"
    return f"{facts['model name']} (family {facts['cpu family']}, {vectors})"


def build_probe(folder: Path) -> Path:
    probe = folder / "probe"
    flags = ["-O2", "-march=native", "-ffp-contract=fast", f"-I{ROOT / 'include'}"]
    subprocess.run(["cc", *flags, ROOT / "bench" / "probe.c", "-o", probe, "-ldl"], check=True)
    return probe


def ask(probe: Path, *arguments: object) -> float:
    return float(subprocess.check_output([probe, *map(str, arguments)]))


@dataclass
class Machine:
    name: str
    peak: float  # GFLOP/s
    levels: list[Level]

    def limit(self, work: Work, threads: int) -> tuple[str, float]:
        """What binds the work, and the microseconds that this alone takes.

        At best, each cache keeps its own size of the recurrent weights from step to step.
        """
        share = work.recurrent_bytes / threads
        reading, nearer, farthest = 0.0, 0.0, ""
        for level in self.levels:
            if share > nearer:
                reading += (min(share, level.capacity) - nearer) / level.bandwidth * work.steps
                nearer, farthest = level.capacity, level.name
        computing = work.flops / threads / self.peak
        return ("FMA", computing / 1e3) if computing >= reading else (farthest, reading / 1e3)


def measure_machine(probe: Path) -> Machine:
    levels = []
    inner = 0
    for name, capacity in data_caches().items():
        # Well past the cache inside it, and well within its own, which others may share.
        working_set = min(capacity // 2, 8 * inner or capacity)
        levels.append(Level(name, capacity, ask(probe, "read", working_set)))
        inner = capacity
    levels.append(Level("memory", float("inf"), ask(probe, "read", MEMORY_PROBE_BYTES)))
    return Machine(processor_name(), ask(probe, "peak"), levels)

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


class Machine:
    def __init__(self, folder: Path) -> None:
        self._probe = folder / "probe"
        flags = ["-O2", "-march=native", "-ffp-contract=fast", f"-I{ROOT / 'include'}"]
        source = ROOT / "bench" / "probe.c"
        subprocess.run(["cc", *flags, source, "-o", self._probe, "-ldl"], check=True)
        named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        self.name = named[1] if named else platform.machine()
        self.peak = self._ask("peak")
        self.levels = []
        inner = 0
        for name, capacity in data_caches().items():
            # Well past the cache inside it, and well within its own, which others may share.
            working_set = min(capacity // 2, 8 * inner or capacity)
            self.levels.append(Level(name, capacity, self._ask("read", working_set)))
            inner = capacity
        self.levels.append(Level("memory", float("inf"), self._ask("read", MEMORY_PROBE_BYTES)))

    def _ask(self, *arguments: object) -> float:
        return float(subprocess.check_output([self._probe, *map(str, arguments)]))

    def load_milliseconds(self, library: Path) -> float:
        return min(self._ask("load", library) for _ in range(3))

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

"""Measures what ten times as much of each thing costs: python -m bench.scaling"""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors.torch import save_file

from bench import ROOT
from bench.contenders import RNNC, rnnc

LSTM = ROOT / "models" / "layer_norm_lstm.py"
UNUSED_CLASS = """
class Unused{0}(nn.Module):
    def forward(self, x):
        return [torch.tanh(self.layers[i](x[:, i]) + {0}) for i in range(x.size(1))]
"""


def compile_cost(folder: Path, *arguments: object) -> str:
    # GNU time, since a child of this process would start out with its memory counted.
    command = ["time", "-f", "%U %S %M", RNNC, "compile", *arguments, "-o", folder / "libnet.so"]
    report = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    user, system, kilobytes = map(float, report.stderr.split()[-3:])
    return f"{user + system:.2f} s, {kilobytes / 1000:.0f} MB"


def lstm(folder: Path, layers: int) -> str:
    model = ["--model", f"stacked_lstm(64, 64, {layers})", "--random-weights", 0]
    return compile_cost(folder, LSTM, *model, "--inputs", "f32[T,B,64]")


def source(folder: Path, classes: int) -> str:
    path = folder / "long.py"
    path.write_text("from torch import nn\n" + "".join(map(UNUSED_CLASS.format, range(classes))))
    return compile_cost(folder, path, "--model", "nn.Tanh()", "--inputs", "f32[T]")


def weights(folder: Path, rows: int) -> str:
    path, file = folder / "wide.py", folder / "weights.safetensors"
    path.write_text(f"from torch import nn\nnet = nn.Linear(5000, {rows}, bias=False)\n")
    save_file({"weight": torch.rand(rows, 5000)}, file)
    return compile_cost(folder, path, "--model=net", "--weights", file, "--inputs=f32[B,5000]")


def call(folder: Path, steps: int, batch: int) -> str:
    sizes = ["--size", f"T={steps}", "--size", f"B={batch}"]
    report = json.loads(rnnc("bench", folder / "libnet.so", *sizes, "--seconds", 0.5, "--json"))
    return f"{report['median_us'] / 1000:.2f} ms"


def rows(folder: Path) -> Iterator[tuple[str, str, str]]:
    yield "Compile 0.3 and 3 MB of source", source(folder, 2000), source(folder, 20000)
    yield "Compile 100 MB and 1 GB of weights", weights(folder, 5000), weights(folder, 50000)
    deep = lstm(folder, 30)
    yield "Compile 3 and 30 layers", lstm(folder, 3), deep
    yield "Call at 100 and 1,000 steps", call(folder, 100, 1), call(folder, 1000, 1)
    yield "Call at batch 8 and 80", call(folder, 100, 8), call(folder, 100, 80)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for row in rows(Path(scratch)):
            print("| " + " | ".join(row) + " |", flush=True)

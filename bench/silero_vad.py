"""Times one chunk of Silero VAD on one thread: python -m bench.silero_vad"""

import importlib.metadata
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

import onnxruntime
import torch
from safetensors.torch import save_file

from bench.contenders import rnnc
from bench.peers import Peer

DATA = Path(str(importlib.metadata.distribution("silero-vad").locate_file("silero_vad/data")))
ROUNDS, SECONDS = 5, 0.3

Timer = Callable[[float], float]


def compiled(folder: Path, chunk: torch.Tensor, rate: int, is_literal: bool) -> Timer:
    library, data = folder / f"lib{is_literal}.so", folder / f"{is_literal}.safetensors"
    inputs = f"x=f32[1,{chunk.size(1)}], sr={rate}" if is_literal else "x=f32[1,N], sr=int"
    rnnc("compile", DATA / "silero_vad.jit", "--inputs", inputs, "-o", library)
    save_file({"x": chunk} if is_literal else {"x": chunk, "sr": torch.tensor(rate)}, data)
    command = ("bench", library, "--data", data, "--json", "--seconds")
    return lambda seconds: json.loads(rnnc(*command, seconds))["median_us"]


def torchscript(chunk: torch.Tensor, rate: int) -> Timer:
    model = torch.jit.load(str(DATA / "silero_vad.jit"))
    return Peer(lambda: [model(chunk, rate)]).microseconds


def onnx_runtime(chunk: torch.Tensor, rate: int) -> Timer:
    """The makers' own export, which leaves carrying the context and the state to its caller."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(DATA / "silero_vad.onnx", options)
    feed = {
        "input": torch.cat([chunk[:, : chunk.size(1) // 8], chunk], 1).numpy(),
        "state": torch.zeros(2, 1, 128).numpy(),
        "sr": torch.tensor(rate).numpy(),
    }
    return Peer(lambda: session.run(None, feed)).microseconds


def main() -> None:
    torch.set_num_threads(1)
    for rate in (16000, 8000):
        chunk = 0.1 * torch.randn(1, rate * 32 // 1000)
        with tempfile.TemporaryDirectory() as folder:
            timers = {
                "rnnc, literal rate": compiled(Path(folder), chunk, rate, is_literal=True),
                "rnnc, run-time rate": compiled(Path(folder), chunk, rate, is_literal=False),
                "ONNX Runtime": onnx_runtime(chunk, rate),
                "TorchScript": torchscript(chunk, rate),
            }
            rounds = [[timer(SECONDS) for timer in timers.values()] for _ in range(ROUNDS)]
        for name, times in zip(timers, zip(*rounds)):
            print(f"{rate:5} Hz  {name:20} {min(times):7.1f} us")


if __name__ == "__main__":
    main()

"""rnnc and its peers, each set up as its own documentation advises for the lowest latency."""

import copy
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Protocol

import onnxruntime
import openvino
import torch
from onnxruntime.quantization import quantize_dynamic
from safetensors.torch import load_file
from torch import nn

from bench import ROOT, cases, networks
from bench.cases import Case
from bench.problem import Problem, as_list

RNNC = os.environ.get("RNNC", ROOT / "build" / "rnnc")


class Contender(Protocol):
    def results(self) -> Iterable[object]: ...

    def microseconds(self, seconds: float) -> float:
        """The median time of the calls that fit in `seconds`."""


def rnnc(*arguments: object) -> str:
    done = subprocess.run([RNNC, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(f"rnnc failed with status {done.returncode}:\n{done.stderr}")
    return done.stdout


def model_options(problem: Problem, case: Case) -> list[object]:
    options = [networks.__file__, "--model", case.model, "--inputs", case.inputs]
    return [*options, "--weights", problem.weight_file, "--weight-type", case.weight_type]


class Compiled:
    """A library from `rnnc compile`, timed by `rnnc bench`."""

    def __init__(self, problem: Problem, case: Case) -> None:
        self.library = problem.folder / f"lib{case.weight_type}.so"
        self.call = [self.library, "--data", problem.input_file, "--threads", case.threads]
        rnnc("compile", *model_options(problem, case), "-o", self.library)

    def results(self) -> Iterable[object]:
        path = self.library.with_suffix(".safetensors")
        rnnc("run", *self.call, "-o", path)
        tensors = load_file(path)
        return [tensors[name].clone() for name in sorted(tensors, key=lambda n: (len(n), n))]

    def microseconds(self, seconds: float) -> float:
        return json.loads(rnnc("bench", *self.call, "--seconds", seconds, "--json"))["median_us"]


class Peer:
    """A Python callable. Its times include what Python's call costs."""

    def __init__(
        self, call: Callable[[], Iterable[object]], mode: Callable = torch.no_grad
    ) -> None:
        self.call = call
        self.mode = mode

    def results(self) -> Iterable[object]:
        with self.mode():
            self.call()  # TorchScript profiles one call, and optimises during the next
            return self.call()

    def microseconds(self, seconds: float) -> float:
        times = []
        with self.mode():
            now = time.perf_counter()
            end = now + seconds
            while now < end:
                self.call()
                before, now = now, time.perf_counter()
                times.append(now - before)
        return statistics.median(times) * 1e6


def torch_peer(problem: Problem, module: nn.Module) -> Peer:
    inputs = [tensor.clone() for tensor in problem.inputs.values()]
    mode = torch.enable_grad if problem.case.needs_gradients else torch.inference_mode
    return Peer(lambda: as_list(module(*inputs)), mode)


def eager(problem: Problem) -> Peer:
    return torch_peer(problem, problem.module)


def torchscript(problem: Problem) -> Peer:
    module = copy.deepcopy(problem.module)
    if problem.case.needs_gradients:
        module.layer = torch.jit.script(module.layer)
        return torch_peer(problem, module)
    if problem.case.weight_type == "int8":
        module = torch.ao.quantization.quantize_dynamic(module, {nn.Linear, nn.LSTM})
    return torch_peer(problem, torch.jit.optimize_for_inference(torch.jit.script(module)))


def onnx_file(problem: Problem) -> Path:
    """For the exact sizes of the case, which lets a peer specialise."""
    path = problem.folder / "model.onnx"
    if not path.exists():
        module = torch.jit.script(problem.module) if problem.case.has_loop else problem.module
        inputs = problem.inputs
        torch.onnx.export(
            module, tuple(inputs.values()), path, input_names=list(inputs), dynamo=False
        )
    return path


def onnx_runtime(problem: Problem) -> Peer:
    path = onnx_file(problem)
    if problem.case.weight_type == "int8":
        exact, path = path, path.with_name("int8.onnx")
        quantize_dynamic(exact, path, extra_options={"EnableSubgraph": True})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = problem.case.threads
    options.log_severity_level = 3
    options.add_session_config_entry("session.set_denormal_as_zero", "1")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    feed = {name: tensor.numpy() for name, tensor in problem.inputs.items()}
    return Peer(lambda: session.run(None, feed))


def open_vino(problem: Problem) -> Peer:
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": problem.case.threads,
        "INFERENCE_PRECISION_HINT": "f32",
    }
    model = openvino.Core().compile_model(onnx_file(problem), "CPU", settings)
    request = model.create_infer_request()
    feed = {name: tensor.numpy() for name, tensor in problem.inputs.items()}
    return Peer(lambda: request.infer(feed, share_inputs=True, share_outputs=True).to_tuple())


PEERS = {
    cases.EAGER: eager,
    cases.SCRIPT: torchscript,
    cases.ONNX: onnx_runtime,
    cases.OPENVINO: open_vino,
}

VERSIONS = {
    cases.EAGER: torch.__version__,
    cases.ONNX: onnxruntime.__version__,
    cases.OPENVINO: openvino.__version__.split("-")[0],
}

"""The peers, each set up as its own documentation advises for the lowest latency.

Each imports its package when it is made, so a row runs with those that are installed.
"""

import copy
import statistics
import time
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path

import torch
from torch import nn

from bench import cases
from bench.problem import Problem, as_list

PACKAGES = {cases.EAGER: "torch", cases.ONNX: "onnxruntime", cases.OPENVINO: "openvino"}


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
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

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
    import openvino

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


def versions() -> dict[str, str]:
    installed = {package.name.lower(): package.version for package in metadata.distributions()}
    return {name: installed.get(package, "missing") for name, package in PACKAGES.items()}

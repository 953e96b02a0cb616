"""Builds and runs the C programs that stand for rnnc's users."""

import re
import shlex
import subprocess

import torch
from harness import MODELS, RNNC, ROOT, TIMEOUT_SECONDS

BUILD = RNNC.parent
HOSTS = ROOT / "tests" / "hosts"
EXAMPLES = ROOT / "examples"
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]

# The model that examples/compiled/host.c streams through.
STREAMING = ("lstm(16, 32)", "f32[T,B,16], (f32[B,32], f32[B,32])", MODELS / "layer_norm_lstm.py")


def run(*command, status=0, **options):
    """Insists on the exit status (unless None), and returns the process."""
    __tracebackhide__ = True
    words = [str(word) for word in command]
    process = subprocess.run(
        words, capture_output=True, errors="replace", timeout=3 * TIMEOUT_SECONDS, **options
    )
    assert status in (None, process.returncode), (
        f"exit status {process.returncode}: {shlex.join(words)}\n{process.stdout}{process.stderr}"
    )
    return process


def needed_libraries(path):
    return set(re.findall(r"\(NEEDED\).*\[(\S+?)\.so", run("readelf", "-d", path).stdout))


def exported_names(path):
    return set(run("nm", "-D", "--defined-only", "-j", path).stdout.split())


def assert_streams_like(printed, twin):
    """Holds what examples/compiled/host.c printed against one call of PyTorch."""
    outputs, _ = twin((torch.arange(40 * 16) % 7 / 7).view(40, 1, 16))
    values = [float(value) for value in re.findall(r"= (\S+)", printed)]
    torch.testing.assert_close(torch.tensor(values), outputs[9::10, 0, 0], rtol=0, atol=1e-4)

"""Writes a first corpus for each fuzz target: seeds.py FOLDER."""

import io
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import nn

ROOT = Path(__file__).resolve().parents[2]

MODELS = [
    "model = nn.LSTM(4, 3, 2, bidirectional=True)",
    """
class Cell(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(4, 4) for _ in range(2)])
        self.h = None
    def forward(self, x):
        outputs = []
        for t in reversed(range(x.size(0))):
            h = x[t] if self.h is None else x[t] + self.h
            for layer in self.layers:
                h = layer(h).tanh()
            self.h = h
            outputs.insert(0, h)
        return torch.stack(outputs), {"last": h}
model = Cell()
""",
    """
def model(x):
    y, n = torch.zeros_like(x), 0
    while n < len(x):
        if x[n].sum() > 1:
            break
        elif n % 2:
            y[n, :, 1::2] += x[n - 1, ..., :2].flip(-1)
        n += 1
    try:
        assert x.shape[1] < 9, f"got {x.shape}"
    except KeyError:
        pass
    return y[:n].transpose(0, 1).reshape(x.size(1), -1), n
""",
]


class Recurrent(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(4, 2)
        self.scales = {"a": [0.5, 2.0]}

    def forward(self, x):
        h = torch.zeros(x.size(1), 2)
        for row in x.unbind(0):
            h = torch.tanh(self.linear(row) + h * self.scales["a"][0])
        return h


def written(write):
    stream = io.BytesIO()
    write(stream)
    return stream.getvalue()


def stored(archive):
    """The same zip with no compression, so that a mutation reaches the contents."""
    source = zipfile.ZipFile(io.BytesIO(archive))

    def write(stream):
        with zipfile.ZipFile(stream, "w") as target:
            for name in source.namelist():
                if not name.endswith("debug_pkl"):
                    target.writestr(name, source.read(name))

    return written(write)


def models():
    for model in MODELS:
        yield "import torch\nfrom torch import nn\n" + model
    for path in sorted((ROOT / "tests/python").glob("*.txt")):
        definitions, expressions = path.read_text().split("\n---\n")
        for line in expressions.splitlines():
            yield f"{definitions}\ndef model(x):\n    return x * len(repr(({line})))\n"


def sources():
    yield from models()
    for path in sorted((ROOT / "frontend/lib/stdlib").glob("*.py")):
        yield path.read_bytes()
    yield "match a:\n case [b, *c] | {1: d as e}: f'{a!r:{w}} {f'{b=}'}'\ntype A[T] = 1j"
    yield "# coding: latin-1\r\nasync def é():\r\n\tasync with (a as b): '\\u00e9'".encode(
        "latin-1"
    )


def functions():
    for path in sorted((ROOT / "tests/passes").glob("*.ir")):
        lines = [line for line in path.read_text().splitlines(True) if line.lstrip()[:1] != "#"]
        yield "".join(lines)
        yield from [part + "\n}\n" for part in "".join(lines).split("\n}\n")]


def tensor_files():
    for dtype in (torch.float32, torch.bfloat16, torch.int64, torch.bool, torch.complex64):
        tensors = {"weight": torch.ones(2, 3), "bias": torch.ones(()), "none": torch.ones(0, 2)}
        tensors = {name: tensor.to(dtype) for name, tensor in tensors.items()}
        yield safetensors.torch.save(tensors, {"format": "pt"})


def arrays():
    for dtype in ("<f4", ">f8", "<f2", ">i4", "|b1", "<u2"):
        for array in (np.ones((2, 3), dtype), np.ones((2, 1, 3), dtype, "F"), np.ones((), dtype)):
            yield written(lambda stream, array=array: np.save(stream, array))


def checkpoints():
    layer = nn.Linear(3, 2)
    strided = {"module.weight": torch.ones(3, 4).half()[:, ::2].T, "module.bias": layer.bias}
    nested = {"epoch": 2**70, "model": layer.state_dict(), "more": [{1.5}, b"a", np.ones(2), None]}
    for value in (layer.state_dict(), strided, nested, layer):
        for protocol in (2, 4):
            for zipped in (False, True):
                stream = io.BytesIO()
                torch.save(
                    value, stream, pickle_protocol=protocol, _use_new_zipfile_serialization=zipped
                )
                yield stream.getvalue()


def archives():
    traced = torch.jit.trace(nn.Sequential(nn.Linear(4, 2), nn.ReLU()).eval(), torch.ones(3, 1, 4))
    for module in (torch.jit.script(Recurrent()), traced, torch.jit.freeze(traced)):
        yield stored(module.save_to_buffer())


CORPORA = {
    "syntax": sources,
    "model": models,
    "ir": functions,
    "safetensors": tensor_files,
    "npy": arrays,
    "pickle": checkpoints,
    "archive": archives,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for target, make in CORPORA.items():
        folder = Path(sys.argv[1]) / target
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(make()):
            (folder / f"seed{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)

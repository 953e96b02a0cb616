"""Writes a first corpus for each fuzz target: seeds.py FOLDER."""

import ast
import builtins
import contextlib
import io
import keyword
import re
import runpy
import sys
import warnings
import zipfile
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import nn

ROOT = Path(__file__).resolve().parents[2]
LONGEST_SEED = 16384  # scripts/fuzz cuts inputs off here
sys.path.insert(0, str(ROOT / "tests"))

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


def members(module):
    """The members of a module's archive, in the form that fuzz_archive.c zips again."""
    archive = zipfile.ZipFile(io.BytesIO(module.save_to_buffer()))
    names = [name for name in archive.namelist() if re.search(r"\.(py|pkl)$|/\d+$", name)]
    return b"\n@@ ".join(name.encode() + b"\n" + archive.read(name) for name in names)


def needed(source, use):
    """`use` after those top-level statements of `source` that it needs, so that a seed is small."""
    text = use
    for statement in reversed(ast.parse(source).body):
        code = ast.unparse(statement)
        name = getattr(statement, "name", None) or re.search(r"\w+", code)[0]
        if name in ("import", "from") or re.search(rf"\b{name}\b", text):
            text = f"{code}\n{text}"
    return text


def models():
    for model in MODELS:
        yield "import torch\nfrom torch import nn\n" + model
    yield from random_models()
    yield from scripts()
    for path in sorted((ROOT / "tests/python").glob("*.txt")):
        definitions, expressions = path.read_text().split("\n---\n")
        for line in expressions.splitlines():
            yield needed(definitions, f"def model(x):\n    return x * len(repr(({line})))\n")
    for path in sorted((ROOT / "tests/models").glob("*.py")):
        source = path.read_text()
        for name in re.findall(r"^def (\w+)\(x\):", source, re.MULTILINE):
            yield needed(source, f"model = {name}\n")
        for name in re.findall(r"^class (\w+)\(nn.Module\):", source, re.MULTILINE):
            yield needed(source, f"model = {name}()\n")


def random_models():
    from random_programs.generate import FEATURES, generate

    for seed in range(150):
        yield f"""import math, torch, torch.nn.functional as F
from torch import nn
{generate(seed)}
class Net(Program{seed}):
    def forward(self, x):
        words = (x[..., 0] > 0).long()
        return super().forward(F.pad(x, (0, {FEATURES - 4})), words, words[0] + 1)
model = Net()
"""


def scripts():
    """Files whose top level does things, some of which cannot be run."""
    import test_top_level as cases

    start = cases.HELPERS + "C = {'k': 1, 'other': 2}\n"
    for statements in cases.CHANGES + cases.UNKNOWN:
        yield f"{start}{statements}\ndef model(x):\n    return x * C['k']\n"
    yield f"{cases.SCRIPT}\ndef model(x):\n    return x * len(CONFIG)\n"


def dictionary():
    """Words for libFuzzer to insert: Python's, and the library's as a model would write them."""
    library = ROOT / "frontend/lib"
    words = [f" {word} " for word in keyword.kwlist + keyword.softkwlist]
    words += [f"{name}(" for name in dir(builtins) if name.islower()]
    words += re.findall(r"\b__\w+__\b", (library / "stdlib/builtins.py").read_text())
    for path in sorted(library.glob("torch*/*.py")):
        words += [f".{name}(" for name in re.findall(r"def ([a-z]\w*)", path.read_text())]
    words += ["x.size(0)", "x[0]", "x.sum() > 0", "...", "::-1", "**", ":=", "-1", str(2**63 - 1)]
    return "".join(f'"{word}"\n' for word in sorted(set(words)))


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
    torch.serialization.set_crc32_options(False)  # so that a mutation reaches a zip's contents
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
    torch.serialization.set_crc32_options(True)


def archives():
    traced = torch.jit.trace(nn.Sequential(nn.Linear(4, 2), nn.ReLU()).eval(), torch.ones(3, 1, 4))
    for module in (torch.jit.script(Recurrent()), traced, torch.jit.freeze(traced)):
        yield members(module)
    for kind in runpy.run_path(str(ROOT / "tests/models/scripted.py")).values():
        if isinstance(kind, type) and issubclass(kind, nn.Module):
            with contextlib.suppress(TypeError):  # It takes arguments.
                yield members(torch.jit.script(kind().eval()))
    for layer in (nn.GRU(4, 1), nn.LayerNorm(4), nn.Softmax(0), nn.MaxPool1d(2), nn.Flatten()):
        yield members(torch.jit.script(layer.eval()))
        yield members(torch.jit.trace(layer, torch.ones(3, 1, 4)))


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
            contents = seed.encode() if isinstance(seed, str) else seed
            if len(contents) <= LONGEST_SEED:
                (folder / f"seed{number}").write_bytes(contents)
    (Path(sys.argv[1]) / "python.dict").write_text(dictionary())

"""Weight and data files, as PyTorch and NumPy write them and as people come to have them."""

import argparse
import collections
import io
import json
import os
import pickle
import struct
import zipfile

import numpy as np
import pytest
import torch
from harness import assert_mentions, rnnc, save_tensors
from safetensors.torch import load_file
from torch import nn

# The model hands its weights back, so a test sees exactly what was loaded.
ECHO = """
class Echo(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Linear(3, 4)
        self.decoder = nn.Linear(3, 4, bias=False)

    def forward(self, x):
        return {name: value * x for name, value in self.named_parameters()}
"""
SHAPES = {"encoder.weight": (4, 3), "encoder.bias": (4,), "decoder.weight": (4, 3)}
both_formats = pytest.mark.parametrize("zipped", [True, False], ids=["zip", "legacy"])


def random_state():
    return collections.OrderedDict((name, torch.randn(shape)) for name, shape in SHAPES.items())


def prefixed(prefix, state):
    return {prefix + name: value for name, value in state.items()}


def optimiser_state():
    layer = nn.Linear(3, 4)
    optimiser = torch.optim.Adam(layer.parameters())
    layer(torch.ones(3)).sum().backward()
    optimiser.step()
    return optimiser.state_dict()


def saved(value, zipped=True, **options):
    stream = io.BytesIO()
    torch.save(value, stream, _use_new_zipfile_serialization=zipped, **options)
    return stream.getvalue()


def rezipped(contents, change=lambda name, entry: entry):
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(contents)) as old:
        with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as new:
            for name in old.namelist():
                new.writestr(name, change(name, old.read(name)))
    return stream.getvalue()


class Loader:
    def __init__(self, harness):
        self.model = harness.model("Echo()", "f32", ECHO)
        self.path = self.model.folder / "my weights"
        self.output = self.model.folder / "out.safetensors"

    def _run(self, contents, options, status):
        self.path.write_bytes(contents)
        model = [self.model.source, "--model", "Echo()", *self.model.options, "--engine", "vm"]
        data = self.model.data_options({"x": torch.tensor(1.0)})
        return rnnc(
            "run", *model, "--weights", self.path, *options, *data, "-o", self.output, status=status
        )

    def expect(self, contents, state, *options):
        self._run(contents, options, 0)
        expected = {f"out.{name}": value.float() for name, value in state.items()}
        torch.testing.assert_close(load_file(self.output), expected, rtol=0, atol=0)

    def refuse(self, contents, *fragments, options=()):
        assert_mentions(self._run(contents, options, 1).stderr, *fragments)


@pytest.fixture
def loader(harness):
    return Loader(harness)


@both_formats
@pytest.mark.parametrize("protocol", [2, 4, 5])
def test_a_state_dict_among_training_state(loader, zipped, protocol):
    state = random_state()
    checkpoint = {
        "optimizer": optimiser_state(),
        "arguments": argparse.Namespace(rate=1e-3, tags={"a"}, seed=2**70),
        "history": collections.defaultdict(list, loss=[np.float32(0.5), np.arange(3)]),
        "generator": torch.get_rng_state(),
        "run": {"model": state},
    }
    checkpoint["itself"] = checkpoint
    loader.expect(saved(checkpoint, zipped, pickle_protocol=protocol), state)


@pytest.mark.parametrize("prefix", ["module.", "_orig_mod.", "module._orig_mod."])
def test_prefixes_of_wrappers(loader, prefix):
    state = random_state()
    loader.expect(saved({"state_dict": prefixed(prefix, state)}), state)
    inner = {name.replace("decoder.", f"decoder.{prefix}"): value for name, value in state.items()}
    loader.expect(save_tensors(inner, loader.path).read_bytes(), state)


def test_other_nestings(loader):
    state = random_state()
    loader.expect(saved([optimiser_state(), state, 7]), state)
    loader.expect(saved({"module": state, "best": state}), state)
    parts = collections.defaultdict(dict, optimizer=optimiser_state())
    for name, value in state.items():
        part, _, key = name.partition(".")
        parts[part][key] = nn.Parameter(value)
    loader.expect(saved(parts), state)


def test_two_fitting_dicts_need_a_key(loader):
    model, average = random_state(), random_state()
    contents = saved({"model": model, "ema": {"shadow": average}})
    loader.refuse(contents, "'model'", "'ema.shadow'", "--weights-key")
    loader.expect(contents, average, "--weights-key", "ema.shadow")
    loader.refuse(contents, "'modle'", "'model'", "'ema'", options=["--weights-key", "modle"])


def test_shapes_tell_dicts_with_the_same_keys_apart(loader):
    student = random_state()
    teacher = {name: value.repeat_interleave(2, 0) for name, value in student.items()}
    loader.expect(saved({"teacher": teacher, "student": student}), student)


def test_a_part_of_a_larger_model(loader):
    state = random_state()
    contents = saved({"state_dict": prefixed("net.", state) | {"loss.weight": torch.ones(2)}})
    loader.expect(contents, state)
    loader.expect(contents, state, "--weights-key", "state_dict.net")
    loader.refuse(contents, "try 'state_dict.net'", options=["--weights-key", "state_dict"])


def test_two_fitting_parts_need_a_key(loader):
    student, teacher = random_state(), random_state()
    both = prefixed("student.", student) | prefixed("teacher.", teacher)
    for contents in (saved(both), save_tensors(both, loader.path).read_bytes()):
        loader.refuse(contents, "'student'", "'teacher'", "--weights-key")
        loader.expect(contents, teacher, "--weights-key", "teacher")
    both["teacher.encoder.bias"] = torch.ones(9)
    loader.expect(save_tensors(both, loader.path).read_bytes(), student)


@both_formats
def test_tensors_tagged_cuda(loader, zipped, monkeypatch):
    monkeypatch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:1")
    state = random_state()
    contents = saved(state, zipped)
    assert b"cuda:1" in contents
    loader.expect(contents, state)


@both_formats
def test_other_precisions(loader, zipped):
    dtypes = [torch.float16, torch.bfloat16, torch.float64]
    state = {name: value.to(dtype) for (name, value), dtype in zip(random_state().items(), dtypes)}
    loader.expect(saved(state, zipped), state)


@both_formats
def test_tied_weights_and_views(loader, zipped):
    block = torch.randn(7, 9)
    weight = block[1:4, 1::2].t()
    state = dict(zip(SHAPES, [weight, block[6, 8].expand(4), weight]))
    loader.expect(saved(state, zipped), state)


def test_complex_numbers_read_as_pairs(harness):
    model = harness.model("lambda x: x + 1", "f32[T,2]")
    x, output = torch.randn(3, dtype=torch.complex64), model.folder / "out"
    rnnc("run", *model.target("vm"), *model.data_options({"x": x}), "-o", output)
    assert torch.equal(load_file(output)["out"], torch.view_as_real(x) + 1)


def test_a_big_endian_and_compressed_checkpoint(loader):
    def swap(name, entry):
        if "/data/" in name:
            return np.frombuffer(entry, "<f4").astype(">f4").tobytes()
        return b"big" if name.endswith("byteorder") else entry

    state = random_state()
    loader.expect(rezipped(saved(state), swap), state)


def test_weights_from_a_torchscript_archive(loader):
    module = loader.model.twin
    stream = io.BytesIO()
    torch.jit.save(torch.jit.trace(module, torch.tensor(1.0), strict=False), stream)
    loader.expect(stream.getvalue(), module.state_dict())


@pytest.mark.parametrize("padding", [1, 2, 3])
def test_a_safetensors_header_of_any_length(loader, padding):
    state = random_state()
    contents = save_tensors(state, loader.path).read_bytes()
    (length,) = struct.unpack_from("<Q", contents)
    header = contents[8 : 8 + length] + b" " * padding
    assert json.loads(header).keys() == state.keys()
    loader.expect(struct.pack("<Q", len(header)) + header + contents[8 + length :], state)


@both_formats
def test_nothing_in_a_pickle_is_called(loader, zipped, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    state = random_state()
    loader.expect(saved({"hook": MakesFolder(), "model": state}, zipped), state)
    assert not (tmp_path / "made").exists()


@both_formats
def test_a_whole_module_is_named(loader, zipped):
    for value in nn.Linear(3, 4), {"model": nn.Linear(3, 4), "optimizer": optimiser_state()}:
        loader.refuse(saved(value, zipped), "whole pickled module", "Linear", "state_dict()")


def test_damage_is_noticed(loader):
    state = random_state()
    contents = saved(state)
    weight = state["decoder.weight"].numpy().tobytes()
    loader.refuse(contents.replace(weight, weight[::-1]), "my weights", "damaged")
    loader.refuse(contents[:-100], "cut short")
    loader.refuse(saved(state, zipped=False)[:-1], "cut short")


def test_an_entry_that_would_inflate_too_far(loader):
    contents = bytearray(rezipped(saved(random_state())))
    size_in_directory = contents.index(b"PK\1\2") + 24
    struct.pack_into("<I", contents, size_in_directory, 2**31)
    loader.refuse(contents, "expand past the limit of 256 MiB")


def test_a_sparse_weight_is_named(loader):
    state = random_state()
    state["decoder.weight"] = state["decoder.weight"].to_sparse()
    loader.refuse(saved(state), "decoder.weight", "sparse")


def npz():
    stream = io.BytesIO()
    np.savez(stream, x=np.ones(3))
    return stream.getvalue()


FOREIGN = {
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
    "ONNX": b"\x08\x08\x12\x07pytorch\x1a\x062.10.0:\x00",
    "HDF5": b"\x89HDF\r\n\x1a\n" + bytes(40),
    "HTML": b"\n<!DOCTYPE html>\n<html>",
    "static library": b"!<arch>\n" + bytes(60),
    ".npz": npz(),
    "plain pickle": pickle.dumps({"a": 1}),
}


@pytest.mark.parametrize("name", FOREIGN)
def test_another_kind_of_file_is_named(loader, name):
    loader.refuse(FOREIGN[name], "my weights", name)
    as_source = rnnc("inspect", loader.path, "--model", "f", "--inputs", "f32[1]", status=1)
    as_data = rnnc("run", *loader.model.target("vm"), "--data", loader.path, status=1)
    assert name in as_source.stderr and name in as_data.stderr


@pytest.mark.parametrize(
    ("declared", "stored", "order"),
    [("f32", "<f4", "C"), ("f32", "<f4", "F"), ("f32", ">f4", "C"), ("f32", ">f8", "F"),
     ("f32", "<f8", "C"), ("f32", "<f2", "C"), ("i32", "<i8", "F"), ("i64", ">u2", "C")],
)  # fmt: skip
def test_npy(harness, declared, stored, order):
    model = harness.model("lambda x: x + x", f"{declared}[T,3,2]")
    array = (np.arange(24).reshape(4, 3, 2) * 1.25).astype(stored, order=order)
    np.save(model.folder / "x.npy", array)
    output = model.folder / "out.safetensors"
    rnnc("run", *model.target("vm"), "--data", f"x={model.folder / 'x.npy'}", "-o", output)
    assert load_file(output)["out"].tolist() == (2 * array).tolist()

"""The Python package: calls, arrays, files and pickles. test_live.py covers the hand-over."""

import copy
import inspect
import mmap
import os
import pickle
import sys
import threading
from collections import namedtuple

import numpy
import pytest
import torch
from harness import MODELS, assert_mentions
from programs import BUILD, EXAMPLES, HOSTS, run
from torch import nn
from torch.testing import assert_close

import rnnc

Pair = namedtuple("Pair", "low high")
WITH_PACKAGE = os.environ | {"PYTHONPATH": os.pathsep.join([str(BUILD / "python"), *sys.path])}


class Accumulator(nn.Module):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(torch.tensor([1.0, 2.0]))
        self.total = None

    def forward(self, x):
        self.total = x * self.gain if self.total is None else self.total + x * self.gain
        return self.total

    def peek(self):
        return self.gain + 1


@pytest.fixture(scope="module")
def lstm():
    module = nn.LSTM(5, 7).eval().requires_grad_(False)
    return module, rnnc.compile(module, inputs="f32[T,B,5], (f32[1,B,7], f32[1,B,7])")


def lstm_inputs(steps=4, batch=2):
    return torch.randn(steps, batch, 5), (torch.randn(1, batch, 7), torch.randn(1, batch, 7))


def test_tensors_give_tensors_and_arrays_give_arrays(lstm):
    module, net = lstm
    x, (h, c) = lstm_inputs()
    assert_close(net(x, (h, c)), module(x, (h, c)))
    assert_close(net(hx=[h, c], input=x.clone().requires_grad_()), module(x, (h, c)))
    output, (_, memory) = net(x.numpy(), (h.numpy(), c.numpy()))
    assert type(output) is type(memory) is numpy.ndarray
    assert_close(torch.from_numpy(output), module(x, (h, c))[0])


def test_any_layout_gives_the_same_result(lstm):
    module, net = lstm
    x, state = lstm_inputs()
    unaligned = numpy.frombuffer(b"." + x.numpy().tobytes(), "f4", offset=1).reshape(x.shape)

    class Foreign:
        __dlpack__, __dlpack_device__ = x.numpy().__dlpack__, x.numpy().__dlpack_device__

    strided = x.mT.contiguous().mT
    for given in (strided, strided.numpy(), x.numpy().astype(">f4"), unaligned, Foreign()):
        assert_close(net(given, state), module(x, state))
    assert_close(net(torch._neg_view(-x), state), module(x, state))


def test_dense_inputs_are_not_copied():
    net = rnnc.compile(lambda x: x[-1] + 1, "f32[N]")
    # No machine could copy a terabyte, but untouched pages cost nothing.
    no_reserve = 0x4000
    memory = mmap.mmap(-1, 1 << 40, mmap.MAP_PRIVATE | no_reserve)
    assert net(numpy.frombuffer(memory, "f4")) == 1
    assert net(torch.frombuffer(memory, dtype=torch.float32)) == 1


def test_results_keep_their_nesting():
    def model(x, count, scale, mode):
        rows = [row * scale for row in x]
        return {
            "pair": Pair(x.min(), x.max()),
            "rows": rows,
            "n": [count + 1, None],
            "big": x[x > 2],
        }

    net = rnnc.compile(model, "f32[T,2], int, float, mode='fast'")
    x = torch.arange(6.0).view(3, 2)
    result = net(x, 4, 0.5)
    assert_close(dict(result), model(x, 4, 0.5, "fast"))
    assert (result["pair"].high, result.n) == (5, [5, None])
    net(x, 4, 0.5, mode="fast")
    with pytest.raises(ValueError, match="compiled as 'fast'"):
        net(x, 4, 0.5, "slow")


def test_wrong_arguments_are_exceptions(lstm):
    x, state = lstm_inputs()
    with pytest.raises(rnnc.Error, match=r"f64\[4, 2, 5\]"):
        lstm[1](x.double(), state)
    for wrong in ("text", x.to("meta"), x.to(torch.complex64), x.to_sparse()):
        with pytest.raises((TypeError, RuntimeError)):
            lstm[1](wrong, state)
    with pytest.raises(TypeError, match="hx"):
        lstm[1](x)


def test_a_compile_error_shows_the_source_line():
    def model(x):
        return x @ torch.ones(4, 4)

    with pytest.raises(rnnc.CompileError) as caught:
        rnnc.compile(model, "f32[T,3]")
    place = f"{__file__}:{model.__code__.co_firstlineno + 1}:"
    assert_mentions(str(caught.value), place, "return x @ torch.ones(4, 4)")


@pytest.mark.parametrize("kind", ["jit", "vm"])
def test_state_resets_and_copies(kind):
    net = rnnc.compile(Accumulator(), "f32[2]", methods={"peek": ""}, engine=kind)
    x = torch.ones(2)
    net(x)
    other = copy.deepcopy(net)
    assert [net(x).tolist(), net(x).tolist(), other(x).tolist()] == [[2, 4], [3, 6], [2, 4]]
    assert [3, 6] in [value.tolist() for value in net.state().values()]
    net.reset()
    assert net(x).tolist() == [1, 2]
    assert net.peek().tolist() == [2, 3]


def test_saves_loads_and_pickles_the_weights_that_were_compiled(tmp_path):
    module, path, x = Accumulator(), tmp_path / "libnet.so", torch.ones(2)
    net = rnnc.compile(module, "f32[2]")
    module.gain.data.zero_()
    net.save(path)
    loaded = rnnc.load(path)
    assert "net_forward" in path.with_suffix(".h").read_text()

    rnnc.compile(module, "f32[2]").save(path)
    assert rnnc.load(path)(x).tolist() == [0, 0]
    loaded.save(path)
    for model in (loaded, rnnc.load(path), *pickle.loads(pickle.dumps([net, loaded]))):
        assert model(x).tolist() == [1, 2]
    with pytest.raises(rnnc.Error, match="not a shared library"):
        rnnc.load(__file__)


def test_a_library_that_was_written_into_cannot_be_passed_on(lstm, tmp_path):
    lstm[1].save(path := tmp_path / "libnet.so")
    loaded = rnnc.load(path)
    os.utime(path, ns=(0, 0))
    with pytest.raises(rnnc.Error, match="written to"):
        pickle.dumps(loaded)


def test_the_compilers_warnings_are_pythons():
    with pytest.warns(UserWarning, match="weight type does not apply"):
        rnnc.compile(nn.Linear(8, 8).double(), "f64[B,8]", weight_type="f16", engine="vm")


def test_a_state_that_a_pickle_or_a_library_would_lose_is_reported(tmp_path):
    net, x = rnnc.compile(Accumulator(), "f32[2]"), torch.ones(2)
    net(x)
    with pytest.raises(pickle.PicklingError, match="total"):
        pickle.dumps(net)
    with pytest.warns(UserWarning, match="first state"):
        net.save(tmp_path / "libnet.so")
    net.reset()
    assert pickle.loads(pickle.dumps(net))(x).tolist() == [1, 2]


def test_a_method_of_the_model_hides_one_of_the_class():
    class Halving(Accumulator):
        def reset(self):
            self.total = None if self.total is None else self.total / 2

    net, x = rnnc.compile(Halving(), "f32[2]", methods={"reset": ""}, engine="vm"), torch.ones(2)
    net(x)
    net.reset()
    assert net(x).tolist() == [1.5, 3]
    rnnc.Model.reset(net)
    assert net(x).tolist() == [1, 2]


def test_the_public_surface():
    """Whatever is here has been released, so it may be added to but never changed."""

    def spelled(function):
        signature = inspect.signature(function)
        bare = [each.replace(annotation=each.empty) for each in signature.parameters.values()]
        return function.__name__ + str(inspect.Signature(bare))

    def public(owner):
        return [name for name in dir(owner) if not name.startswith("_")]

    assert public(rnnc) == "CompileError Error Model Report compile load ops verify".split()
    assert public(rnnc.Model) == ["copy", "reset", "save", "state"]
    assert rnnc.ops.__all__ == ["group_norm", "rnnt_lattice"]
    assert rnnc.CompileError.__mro__[1:3] == (rnnc.Error, RuntimeError)
    assert [*inspect.signature(rnnc.Report).parameters] == ["verdict", "results", "diverges_at"]
    assert list(map(spelled, (rnnc.compile, rnnc.load, rnnc.verify, rnnc.Model.save))) == [
        "compile(source, /, inputs=None, *, methods=None, engine='jit', threads=1, "
        "weight_type='f32', model=None, weights=None, weights_key=None, random_weights=None, "
        "import_paths=())",
        "load(path, /, *, threads=1)",
        "verify(model, /, inputs, *, method='forward', lengths=(4, 32, 128), **options)",
        "save(self, path, /, *, cpu=None, target=None, prefix=None)",
    ]
    assert list(map(spelled, (rnnc.ops.group_norm, rnnc.ops.rnnt_lattice))) == [
        "group_norm(x, groups, weight=None, bias=None, eps=1e-05, strided=False, "
        "channels_last=False)",
        "rnnt_lattice(logits, targets, logit_lengths, target_lengths, blank=-1, "
        "fused_log_softmax=True)",
    ]


def test_saves_only_under_the_name_of_a_library(lstm, tmp_path):
    with pytest.raises(ValueError, match=r"not as net\.pt"):
        lstm[1].save(tmp_path / "net.pt")


def test_loads_abi_version_1(tmp_path):
    run("cc", "-shared", "-fPIC", HOSTS / "abi_1.c", "-o", tmp_path / "libold.so")
    result = rnnc.load(tmp_path / "libold.so").second((torch.zeros(2), torch.ones(2)))
    assert (result["twice"].tolist(), result["fixed"]) == ([2, 2], 3)


def test_a_call_releases_the_gil():
    # With switching turned off, this thread runs again only when the other gives the GIL up.
    net = rnnc.compile(nn.GRU(64, 64), "f32[T,64]")
    x, is_calling, was_seen = numpy.zeros((2000, 64), "f4"), False, False

    def call():
        nonlocal is_calling
        for _ in range(1000):
            is_calling = not was_seen
            if is_calling:
                net(x)
        is_calling = False

    interval, thread = sys.getswitchinterval(), threading.Thread(target=call)
    sys.setswitchinterval(1000)
    try:
        thread.start()
        was_seen = is_calling
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert was_seen


def test_threads_that_share_a_model_take_turns():
    net, x = rnnc.compile(Accumulator(), "f32[2]"), torch.ones(2)
    threads = [threading.Thread(target=lambda: [net(x) for _ in range(2000)]) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert net(x).tolist() == [6001, 12002]


def test_works_without_torch(tmp_path):
    script = f"""if True:
        import sys
        sys.modules["torch"] = None
        import numpy, rnnc
        path = {str(MODELS / "gru.py")!r}
        net = rnnc.compile(path, "f32[T,B,3]", model="gru(3, 4)", random_weights=0)
        net.save("libnet.so")
        print(rnnc.load("libnet.so")(numpy.ones((5, 2, 3), "f4"))[0].shape)
    """
    assert run(sys.executable, "-c", script, cwd=tmp_path, env=WITH_PACKAGE).stdout == "(5, 2, 4)\n"


@pytest.mark.parametrize("strided, channels_last", [(False, False), (True, False), (True, True)])
def test_the_eager_group_norm_matches_the_compiled_one(strided, channels_last):
    def model(x, weight, bias):
        return rnnc.ops.group_norm(x, 3, weight, bias, 0.1, strided, channels_last)

    inputs = torch.randn(2, 6, 4, 6), torch.randn(6), torch.randn(6)
    assert_close(rnnc.compile(model, inputs)(*inputs), model(*inputs))


def test_the_eager_lattice_matches_the_compiled_one():
    def model(*inputs):
        return rnnc.ops.rnnt_lattice(*inputs)

    inputs = torch.randn(4, 5, 4, 6), torch.randint(5, (4, 3)), torch.tensor([5, 2])
    inputs += (torch.tensor([3, 0, 1, 2]),)
    net = rnnc.compile(model, "f32[4,T,4,6], i64[4,3], i64[2], i64[4]")
    assert_close(net(*inputs), model(*inputs))


def test_the_ray_example_scores_a_folder(tmp_path):
    pytest.importorskip("ray")
    module = nn.GRU(3, 4).requires_grad_(False)
    rnnc.compile(module, "f32[T,3]").save(tmp_path / "libnet.so")
    sequences = {f"{length}.npy": torch.randn(length, 3) for length in range(1, 7)}
    for name, sequence in sequences.items():
        numpy.save(tmp_path / name, sequence.numpy())
    command = [sys.executable, EXAMPLES / "ray" / "score.py", tmp_path / "libnet.so", tmp_path]
    lines = run(*command, env=WITH_PACKAGE).stdout.splitlines()
    scores = {
        name: float(score) for name, score in (line.split("\t") for line in lines if "\t" in line)
    }
    expected = {name: module(sequence)[0].mean().item() for name, sequence in sequences.items()}
    assert scores == pytest.approx(expected, abs=1e-5)

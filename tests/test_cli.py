"""The commands: their options, data files, output and exit status."""

import json
import os
import pty
import subprocess

import numpy
import pytest
import torch
from harness import MODELS, RNNC, assert_mentions, rnnc, save_tensors
from programs import STREAMING, run
from safetensors.torch import load_file

COMMANDS = ["compile", "run", "check", "bench", "inspect", "opt"]
COUNTER = """
    class Counter(nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("total", torch.zeros(2), persistent=False)

        def add(self, x):
            self.total = self.total + x
            return self.total

        def scale(self, factor):
            self.total = self.total * factor
            return self.total
"""


@pytest.fixture
def net(harness):
    return harness.model(*STREAMING)


@pytest.fixture
def affine(harness):
    return harness.model("lambda x, n: (2 * x + 1, n + 1)", "x=f32[T], n=i32[1]")


AFFINE_INPUTS = {"x": torch.arange(8.0), "n": torch.tensor([4], dtype=torch.int32)}


@pytest.mark.parametrize("command", COMMANDS)
def test_help(command):
    assert command in rnnc("--help").stdout
    assert rnnc(command, "--help").stdout.startswith(f"usage: rnnc {command} ")


@pytest.mark.parametrize(
    "arguments, fragment",
    [
        ("", "usage"),
        ("frobnicate", "frobnicate"),
        ("compile", "no file"),
        ("compile a.py b.py", "two files"),
        ("compile a.py --model f", "-o"),
        ("compile a.py --threads 2", "no option --threads"),
        ("compile a.py --model", "needs a value"),
        ("compile a.py --model f --model g", "twice"),
        ("compile a.py --emit wasm", "wasm"),
        ("compile a.py -o b.py", "no .py files"),
        ("compile a.py -o libnet.so.pt", "no .pt files"),
        ("compile a.py --weight-type int4", "int4"),
        ("compile a.py --inputs a --inputs b -o x.so", "2 --inputs"),
        ("run a.py --engine gpu", "gpu"),
        ("run a.py --threads 0", "--threads"),
        ("run a.py -o -", "must name a file"),
        ("check a.py --atol nan", "--atol"),
        ("check a.py", "--expect"),
    ],
)
def test_wrong_usage_exits_2(arguments, fragment):
    assert fragment in rnnc(*arguments.split(), status=2).stderr


def test_options_for_compiling_do_not_apply_to_a_library(affine):
    assert "--engine" in rnnc("inspect", affine.library, "--engine=vm", status=2).stderr


def test_a_missing_model_or_inputs_comes_with_a_line_to_start_from(tmp_path):
    start = ["compile", MODELS / "gru.py", "--random-weights", 0, "-o", tmp_path / "libnet.so"]
    assert_mentions(rnnc(*start, status=1).stderr, "--model", "stacked_gru")
    assert_mentions(rnnc(*start, "--model", "gru(3, 4)", status=1).stderr, "--inputs", "x=f32[")


def test_an_output_never_replaces_an_input(affine):
    before = affine.source.read_text()
    output = ["--emit", "so", "-o", affine.source]
    assert "inputs" in rnnc("compile", *affine.arguments, *output, status=1).stderr
    assert affine.source.read_text() == before
    data = affine.data_options(AFFINE_INPUTS)
    for path in (data[1], affine.library):
        assert "inputs" in rnnc("run", affine.library, *data, "-o", path, status=1).stderr


def test_a_prefix_never_redefines_a_function_of_libc(affine):
    command = ["compile", *affine.arguments, "-o", affine.folder / "libtimer.so"]
    assert "libc" in rnnc(*command, "--prefix", "pthread", status=1).stderr
    rnnc(*command)
    assert "int model_timer_create(" in (affine.folder / "libtimer.h").read_text()


@pytest.mark.parametrize("name", ["libnet.so.1.2", "libnet"])
def test_a_versioned_or_bare_name_is_a_shared_library(affine, name):
    rnnc("compile", *affine.arguments, "-o", affine.folder / name)
    assert "f32[T]" in rnnc("inspect", affine.folder / name).stdout


def test_run_prints_a_summary(affine, engine):
    summary = rnnc("run", *affine.target(engine), *affine.data_options(AFFINE_INPUTS)).stdout
    assert [line.split() for line in summary.splitlines()] == [
        ["out.0", "f32[8]", "min", "1", "mean", "8", "max", "15"],
        ["out.1", "i32[1]", "5"],
    ]


def test_npy_files_in_numpys_default_types(affine):
    numpy.save(affine.folder / "x.npy", numpy.arange(2.0))
    numpy.save(affine.folder / "n.npy", numpy.array([4]))
    data = ["--data", "x=x.npy", "--data", "n=n.npy"]
    rnnc("run", affine.library, *data, "-o", "out.safetensors", cwd=affine.folder)
    results = load_file(affine.folder / "out.safetensors")
    assert {name: value.tolist() for name, value in results.items()} == {
        "out.0": [1, 3],
        "out.1": [5],
    }


@pytest.mark.parametrize(
    ("x", "n", "words"), [(1e300, 0, "1e+300"), (numpy.inf, 2**31, "2147483648")]
)
def test_a_number_that_its_input_cannot_hold(affine, x, n, words):
    numpy.save(affine.folder / "x.npy", numpy.array([1e30, x]))
    numpy.save(affine.folder / "n.npy", numpy.array([n]))
    data = ["--data", "x=x.npy", "--data", "n=n.npy"]
    assert words in rnnc("run", *affine.target("vm"), *data, cwd=affine.folder, status=1).stderr


@pytest.mark.parametrize(
    "change, fragments",
    [
        ({"x": None}, ["no input 'x'", "x=f32[T]"]),
        ({"y": torch.ones(1)}, ["'y'", "x=f32[T]"]),
        ({"x": torch.ones(2, 3)}, ["f32[2, 3]", "f32[T]"]),
        ({"x": torch.ones(2).double()}, ["f64[2]", "f32[T]"]),
    ],
)
def test_wrong_data_names_both_sides_and_keeps_the_old_results(affine, change, fragments):
    tensors = {name: value for name, value in (AFFINE_INPUTS | change).items() if value is not None}
    output = affine.folder / "out.safetensors"
    output.write_text("old")
    failure = rnnc("run", affine.library, *affine.data_options(tensors), "-o", output, status=1)
    assert_mentions(failure.stderr, "error: ", *fragments)
    assert output.read_text() == "old"


def test_check(affine):
    x = AFFINE_INPUTS["x"]
    right = {"out.0": 2 * x + 1, "out.1": torch.tensor([5])}

    def check(expected, *options, status):
        path = save_tensors(expected, affine.folder / "expected.safetensors")
        data = affine.data_options(AFFINE_INPUTS)
        return rnnc(
            "check", affine.library, *data, "--expect", path, *options, status=status
        ).stdout

    assert check(right, status=0).count("ok") == 2
    off = right | {"out.0": right["out.0"] + 0.01 * (x == 3)}
    assert_mentions(check(off, status=1), "1 of 8", "at [3] got 7")
    check(off, "--atol", 0.02, status=0)
    check(off, "--rtol", 0.002, status=0)
    check(right | {"out.0": x * torch.nan}, "--atol", 1e9, status=1)
    check(right | {"out.1": torch.tensor([6])}, "--atol", 2, status=1)
    assert "expected f32[7]" in check(right | {"out.0": x[1:]}, status=1)
    assert "no such result" in check(right | {"out.2": x}, status=1)
    assert "not in" in check({"out.0": right["out.0"]}, status=1)


def test_methods_share_an_instance_and_each_data_file_goes_to_the_last_one_named(harness):
    model = harness.model("Counter()", "f32[2]", COUNTER, method="add",
                          flags=["--inputs", "factor=float"])  # fmt: skip
    model.options += ["--method", "scale"]
    add, scale = model.data_options({"x": torch.tensor([1.0, 2])}, {"factor": torch.tensor(10.0)})[
        1::2
    ]
    calls = ["--method", "add", "--data", add, "--method", "scale", "--data", scale]
    calls += ["--method", "add", "--data", add]
    for target in (model.target("so"), model.target("vm")):
        assert rnnc("run", *target, *calls).stdout.split()[-2:] == ["11", "22"]
    assert "method add" not in rnnc("inspect", model.library, "--method", "scale").stdout
    assert "add, scale" in rnnc("run", model.library, "--data", add, status=1).stderr


def test_a_list_of_run_time_length_has_a_result_per_item(harness):
    harness.check("lambda x: [(row.sum(), {'twice': 2 * row}) for row in x]", "f32[T,3]")


def test_bench_reports_json_on_given_or_invented_inputs(net):
    data = net.data_options(net.draw({"T": 3, "B": 2}).tensors)
    for options in (data, ["--threads", 2]):
        figures = json.loads(
            rnnc("bench", net.library, *options, "--seconds", 0.01, "--json").stdout
        )
        assert 0 < figures["min_us"] <= figures["median_us"] <= figures["p90_us"]
    assert "x=f32[7, 1, 16]" in rnnc("bench", net.library, "--size", "T=7", "--seconds", 0).stdout
    assert "Q=7" in rnnc("bench", net.library, "--size", "Q=7", status=2).stderr
    assert "0 to 2147483647" in rnnc("bench", net.library, f"--size=T={2**40}", status=2).stderr


def test_bench_profiles_source_lines(net, engine):
    net.options += ["--profile"]
    options = ["--profile", "--seconds", 0.2, "--json"]
    rows = json.loads(rnnc("bench", *net.target(engine), *options).stdout)["profile"]
    assert any(row["line"].startswith("layer_norm_lstm.py:") for row in rows)
    assert sum(row["share"] for row in rows) == pytest.approx(1, abs=0.01)


def test_a_long_bench_shows_progress_only_on_a_terminal(affine):
    command = [RNNC, "bench", affine.library, "--seconds", "1.6"]
    reader, terminal = pty.openpty()
    piped = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert b"of 1.6 s" in os.read(reader, 4096)
    assert piped.communicate()[1] == b""
    os.close(reader), os.close(terminal)


def test_inspect(net, engine):
    parameters = sum(tensor.numel() for tensor in net.twin.parameters())
    assert_mentions(
        rnnc("inspect", *net.target(engine)).stdout,
        *("state.1  f32[B, 32]", "LayerNormLSTMCell", "cell.from_input.weight", "f32[128, 16]"),
        *(f"parameters: {parameters}", "FLOPs per step", "workspace", "CPU needs"),
    )


def test_a_weight_that_a_method_updates_is_listed_and_keeps_its_type(harness):
    source = """
        class Learner(nn.Linear):
            def forward(self, x):
                with torch.no_grad():
                    self.weight.mul_(0.5)
                return super().forward(x)
    """
    model = harness.model("Learner(3, 2, bias=False)", "f32[B,3]", source)
    described = rnnc("inspect", *model.target("vm"), "--weight-type", "f16")
    assert_mentions(described.stdout, "weights:\n  weight  f32[2, 3]", "parameters: 6")
    assert_mentions(described.stderr, "warning", "'weight'", "updates")


def test_another_system_is_no_target(affine):
    options = ["--target", "aarch64-linux-android", "--emit", "asm"]
    assert "unknown target" in rnnc("compile", *affine.arguments, *options, status=1).stderr


@pytest.mark.parametrize(
    "kind, fragment",
    [("ir", "packed_matmul"), ("plan", "matmul"), ("llvm", "define "), ("asm", ".text")],
)
def test_emit(net, kind, fragment):
    text = rnnc("compile", *net.arguments, "--emit", kind).stdout
    assert fragment in text
    rnnc("compile", *net.arguments, "--emit", kind, "-o", net.folder / "emitted")
    assert (net.folder / "emitted").read_text() == text


def test_dot_draws_loops_and_fused_groups(net):
    text = rnnc("compile", *net.arguments, "--emit", "dot").stdout
    drawn = run("dot", "-Tsvg", input=text)
    assert_mentions(drawn.stdout, ">loop ", ">fused<", ">packed_matmul<", ">out.1.0<")
    assert drawn.stderr == ""


def test_print_after_and_no_optimisation(net):
    def printed(*options):
        return rnnc("compile", *net.arguments, "--emit", "ir", *options)

    assert "packed_matmul" in printed("--print-after", "pack").stderr
    assert "fused" in printed().stdout
    assert "fused" not in printed("-O0").stdout
    failure = rnnc("compile", *net.arguments, "--emit", "ir", "--print-after", "nil", status=1)
    assert "nil" in failure.stderr

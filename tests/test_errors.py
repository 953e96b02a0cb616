"""What cannot be compiled is refused at the user's line, and what fails at run time says why."""

import pytest
import torch
from harness import assert_mentions, rnnc, save_tensors

X = "x=f32[T,B,3]"
NET = """
class Net(nn.Module):
    def __init__(self, width, depth=1):
        super().__init__()
        self.rnn = nn.GRU(3, width, depth)

    def forward(self, x, lengths, scale=1.0):
        return self.rnn(x)[0] * scale
"""


def function(body):
    """Source in which the body of f(x) starts on line 3."""
    return "def f(x):\n" + "".join(f"    {line}\n" for line in body.split("\n"))


@pytest.mark.parametrize(
    ("body", "fragments"),
    [
        ("return torch.sigmod(x)", ["model.py:3:18", "'torch.sigmod' is not", "'sigmoid'"]),
        ("return lenght(x)", ["model.py:3:12", "'lenght' is not defined"]),
        ("return x + torch.ones(5)", ["model.py:3:14", "f32[T, B, 3]", "f32[5]"]),
        ("return x.sum(len(x))", ["must be known at compile time", "T"]),
        ("return x if x.sum() > 0 else (x, x)", ["model.py:3", "'out' against 'out.0, out.1'"]),
        ("for _ in x:\n    x = x[None]\nreturn x", ["model.py:4", "the type of 'x'"]),
        ("import fancy\nreturn fancy.mix(x)", ["model.py:4", "module 'fancy' is not"]),
        ("if x.sum() > 0:\n    x = x.frobnicate()\nreturn x", ["model.py:4", "frobnicate"]),
        ("try:\n    return x.frobnicate()\nexcept Exception:\n    return x", ["frobnicate"]),
        ("raise ValueError(f'bad length {len(x)}')", ["ValueError: bad length T"]),
        (
            "row = []\nrows = [row]\nfor y in x:\n    row.append(y)\n    if y.sum() > 0:\n"
            "        row = []\n        rows.append(row)\nreturn [len(row) for row in rows]",
            ["model.py"],
        ),
        ("a = [[y] for y in x]\nb = a[:]\na[1][0] = x[0]\nreturn b", ["through another name"]),
        ("a = [0]\nb = [a for _ in x]\nb[1][0] = 1\nreturn b", ["changed in place"]),
        ("ys = [y * 2 for y in x]\nreturn ys[-1] is ys[-1]", ["whether these two are one"]),
        ("ys = [x[0] * 2] * len(x)\nys[1] += 1\nreturn ys", ["one object several times"]),
        ("y = x[0] * 2\nys = [y for _ in x]\nys[1].neg_()\nreturn ys", ["several times"]),
        ("d = {}\nfor t, y in enumerate(x):\n    d[t] = y\nreturn d", ["use a list"]),
        ("a = [y * 2 for y in x]\nb = [a[0] for _ in x]\nb[1] += 1\nreturn b", ["several times"]),
        ("return x[1].as_strided((2,), (1,), 0)", ["storage_offset counts from"]),
        ("return [list(y) for y in x]", ["inside another"]),
        ("return (y for y in x)", ["generator", "cannot be returned"]),
        ("x.expand(2, -1, -1, -1).add_(1)", ["share one memory location"]),
        (
            "h, seen = x[0].clone(), []\nfor y in x:\n    h += y\n    seen.append(h)\nreturn seen",
            ["changed in place through another name"],
        ),
    ],
)
def test_compile_error(harness, body, fragments):
    harness.check_error("f", X, *fragments, source=function(body))


@pytest.mark.parametrize(
    ("body", "fragment"),
    [
        ("while True:\n    x = [x] * 1000", "endless loop"),
        ("text = 'a'\nwhile True:\n    text += text", "endless loop"),
        ("return [0] * 10**12", "steps"),
        ("return f(x)", "endless recursion"),
        ("a = [1]\nfor _ in [0] * 40:\n    a = [a, a]\nreturn torch.tensor(a)", "endless loop"),
        ("a = []\na.append(a)\nreturn a", "nests more than"),
        ("return torch.zeros(10**10, 10**10)", "overflows"),
        ("return x[(None,) * 20]", "more than 12 axes"),
    ],
)
def test_limit(harness, body, fragment):
    harness.check_error("f", X, fragment, source=function(body))


@pytest.mark.parametrize(
    ("body", "fragments"),
    [
        ("assert len(x) > 9, f'{len(x)} is short'\nreturn x", ["model.py:3", "6 is short"]),
        ("if x.abs().sum() > 0:\n    raise ValueError('loud')\nreturn x", ["model.py:4", "loud"]),
        (
            "if len(x) < 9:\n    raise KeyError(f'at {int(x.sum() * 0 + 7)}')\nreturn x",
            ["model.py:4", "at 7"],
        ),
        ("if len(x) > 9:\n    y = x\nreturn y", ["model.py:5", "'y' has no value"]),
        ("return x.unbind()[8]", ["index 8 is out of range for 6"]),
        ("a, b = x\nreturn a", ["expected 2 values", "6"]),
        ("h = 3\nfor _ in x:\n    h = h * h * h\nreturn h", ["model.py:5", "more than 64 bits"]),
        ("return int(x.sum() + 99) << 60", ["model.py:3", "more than 64 bits"]),
        ("h = None\nfor y in x[: int(x.sum() > 99)]:\n    h = y\nreturn h", ["at least 1 step"]),
        ("d = {}\nfor t, y in enumerate(x):\n    d[len(y) * t] = y\nreturn d[0]", ["consecutive"]),
        ("return 5 // (len(x) - 6)", ["division by zero"]),
        ("return x[:, 0] + x[0]", ["[6, 3]", "[2, 3]"]),
        ("return torch.stack([x[: t + 1] for t in range(len(x))])", ["differ in the size"]),
    ],
)
def test_run_time_error(harness, body, fragments):
    harness.check_error("f", X, *fragments, source=function(body), sizes={"T": 6, "B": 2})


def test_error_lists_the_calls(harness):
    source = "def inner(x):\n    return x @ x\ndef f(x):\n    return inner(x)"
    message = harness.check_error("f", "x=f32[2,3]", "model.py:3", "model.py:5", source=source)
    assert "<rnnc>" not in message


@pytest.mark.parametrize(
    ("inputs", "fragments"),
    [
        ("f33[T,B,3]", ["--inputs:1:1", "'f32'"]),
        ("f32[T,B,3]", ["model.py:7", "missing the argument 'lengths'"]),
        ("f32[T,B,3], lenghts=i64[B]", ["'lenghts'", "'lengths'"]),
        ("f32[2*T,B,3], None", ["the size T must be an axis"]),
        ("f32[-2,3], None", ["negative size -2"]),
        ("f32[-1,3], None", ["a name, as in f32[T,B,4]"]),
        ("float32[T,3], None", ["is written f32"]),
        ("f32[T,B,3", ["--inputs:1"]),
    ],
)
def test_wrong_inputs(harness, inputs, fragments):
    harness.check_error("Net(4)", inputs, *fragments, source=NET)


def test_missing_options_show_where_to_start(harness):
    source = harness.model("", "", NET).source
    assert_mentions(rnnc("inspect", source, status=1).stderr, "--model 'Net(width, depth=...)'")
    assert_mentions(rnnc("inspect", source, "--model", "Net", status=1).stderr, "'Net(...)'")
    message = rnnc("inspect", source, "--model", "Net(4)", status=1).stderr
    assert_mentions(message, "forward(x, lengths, scale=...)", "'x=f32[T,B,3], lengths=i64[B]'")


def test_weights_that_do_not_fit_are_all_listed(harness, tmp_path):
    weights = torch.nn.GRU(3, 4).state_dict(prefix="rnn.")
    weights["rnn.weight_hh_l0"] = torch.zeros(12, 5)
    weights["head.bias"] = torch.zeros(2)
    flags = ["--weights", save_tensors(weights, tmp_path / "w.safetensors")]
    harness.check_error(
        "Net(4, 2)",
        "f32[T,B,3], None",
        "missing from the file:\n    rnn.weight_ih_l1: f32[12, 4]",
        "not in the model:\n    head.bias: f32[2]",
        "rnn.weight_hh_l0: the file has f32[12, 5], the model f32[12, 4]",
        source=NET,
        flags=flags,
    )


def test_random_numbers_need_a_file_or_a_seed(harness):
    source = harness.model("", "", NET + "NOISE = torch.randn(3)").source
    for model, fragment in (("Net(4)", "'rnn.weight_"), ("lambda x, _: x + NOISE", "model.py:9")):
        arguments = ["inspect", source, "--model", model, "--inputs", "f32[T,B,3], None"]
        assert_mentions(rnnc(*arguments, status=1).stderr, fragment, "--random-weights")
        rnnc(*arguments, "--random-weights", 1)


def test_layer_of_an_absent_package_is_named(harness, tmp_path):
    source = "import fancy\nmodel = nn.Identity()\nmodel.head = fancy.Layer(3)"
    weights = save_tensors({"head.bias": torch.zeros(3)}, tmp_path / "w.safetensors")
    flags = ["--weights", weights]
    harness.check_error("model", "f32[T]", "'head'", "'fancy'", source=source, flags=flags)

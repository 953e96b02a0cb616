"""Compiling live objects: what is handed over, example inputs, and `verify`."""

import collections
import dataclasses
import enum
import functools
import importlib.util
import json
import sys
import threading
import types
from typing import NamedTuple

import numpy
import pytest
import torch
import torch.nn.functional as F
from harness import MODELS, default_float, import_file
from inputs import randomise
from torch import nn
from torch.testing import assert_close

import rnnc

OFFSETS = torch.arange(4.0)
helpers = types.ModuleType("helpers")
helpers.squash = lambda x, limit=OFFSETS: x.tanh() * limit
layer_norm_lstm = import_file(MODELS / "layer_norm_lstm.py")


def check(module, spec="f32[T,B,4]", shape=(5, 2, 4)):
    if isinstance(module, nn.Module):
        randomise(module.eval())
    x = torch.randn(shape)
    assert_close(rnnc.compile(module, spec)(x), module(x), rtol=1e-4, atol=1e-5)


class Mode(enum.Enum):
    SUM = "sum"
    LAST = "last"


@dataclasses.dataclass(frozen=True)
class Config:
    width: int
    mode: Mode = Mode.SUM

    @property
    def gain(self):
        return self.width**-0.5


class Result(NamedTuple):
    summary: torch.Tensor
    steps: int = 0


class Base(nn.Module):
    bias = 0.25

    def forward(self, x):
        return self.__shift(x)

    def __shift(self, x):
        return x + self.bias + OFFSETS


class Uncompilable(Base):
    """Its `__init__` and its other methods use much that the compiler does not have."""

    def __init__(self, path):
        super().__init__()
        self.config = Config(**json.loads(path.read_text()))
        self.lock, self.path = threading.Lock(), path
        self.table = torch.from_numpy(numpy.linalg.inv(numpy.eye(4) + 1)).float()
        self.scale = numpy.float32(1.5)
        self.cell = nn.GRUCell(4, self.config.width)
        self.criterion = nn.MultiLabelMarginLoss()
        self.finish = {"activation": functools.partial(F.leaky_relu, negative_slope=0.3)}
        self.register_buffer("start", torch.randn(self.config.width), persistent=False)

    @torch.no_grad()
    def forward(self, x):
        state, total = self.start.expand(x.size(1), -1), 0
        for step in super().forward(x) @ self.table:
            state = self.cell(helpers.squash(step), state * self.scale)
            total = total + state
        summary = total if self.config.mode is Mode.SUM else state
        return Result(self.finish["activation"](summary * self.config.gain), len(x))

    def save(self):
        with self.lock:
            self.path.write_text(json.dumps(dataclasses.asdict(self.config)))


def test_a_model_whose_init_the_compiler_could_not_run(tmp_path):
    (tmp_path / "config.json").write_text('{"width": 6}')
    check(Uncompilable(tmp_path / "config.json"))


def test_attributes_are_read_as_they_are_now():
    module = layer_norm_lstm.stacked_lstm(4, 6, 2, bidirectional=True)
    for part in module.modules():
        if isinstance(part, nn.LayerNorm):
            part.eps = 0.5
    check(module)


def test_standard_layers_and_containers():
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.front = nn.Sequential(
                nn.Conv1d(4, 6, 3, padding=1, padding_mode="reflect"), nn.BatchNorm1d(6),
                nn.PReLU(), nn.MaxPool1d(2), nn.GroupNorm(2, 6), nn.Dropout(),
            )  # fmt: skip
            self.layers = nn.ModuleDict({"a": nn.LSTM(6, 4, 2, bidirectional=True, proj_size=3)})
            self.attend = nn.MultiheadAttention(6, 2)
            self.heads = nn.ModuleList([nn.Linear(6, 6), nn.Linear(6, 6, bias=False)])
            self.heads[1].weight = self.heads[0].weight
            self.gains = nn.ParameterList([torch.ones(6), torch.ones(6)])
            self.shifts = nn.ParameterDict({"last": torch.ones(6)})

        def forward(self, x):
            x = self.layers["a"](self.front(x.permute(1, 2, 0)).permute(2, 0, 1))[0]
            x = self.attend(x, x, x)[0]
            for head, gain in zip(self.heads, self.gains):
                x = head(x) * gain
            return x + self.shifts["last"]

    check(Net(), shape=(8, 2, 4))


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_weights_that_pytorch_derives():
    utils = nn.utils
    wrappers = utils.weight_norm, utils.spectral_norm, utils.parametrizations.weight_norm
    check(nn.Sequential(*(wrap(nn.Linear(4, 4)) for wrap in wrappers)))


def test_a_module_outside_the_tree_is_in_eval_mode_too():
    layers = nn.Sequential(nn.BatchNorm1d(2), nn.Dropout())
    randomise(layers.eval())
    check(lambda x: layers(x), "f32[B,2,4]")


def test_a_bound_method_compiles_and_verifies_and_its_module_is_left_alone():
    module = nn.GRU(4, 3)
    assert rnnc.verify(module.forward, torch.randn(5, 4))
    assert module.training and module.weight_ih_l0.dtype == torch.float32


def test_a_module_that_was_left_in_training_mode_on_purpose_stays_there():
    class Adaptive(nn.Sequential):
        def train(self, mode=True):
            super().train(mode)[0].train()
            return self

    plain, adaptive, x = (
        nn.Sequential(nn.BatchNorm1d(4)),
        Adaptive(nn.BatchNorm1d(4)),
        torch.randn(5, 4),
    )
    plain.eval()[0].train()
    for module in (plain, adaptive):
        assert_close(
            rnnc.compile(module, "f32[B,4]", engine="vm")(x),
            F.batch_norm(x, None, None, training=True),
        )
    assert adaptive.training


def test_probing_a_function_leaves_its_modules_and_the_seed_alone():
    layers, x = nn.Sequential(nn.BatchNorm1d(4), nn.Dropout()), torch.randn(5, 4)
    seed = torch.get_rng_state()
    rnnc.compile(lambda x: layers(x) + torch.rand(4), x, engine="vm")
    assert torch.equal(seed, torch.get_rng_state())
    assert rnnc.verify(lambda x: layers(x), x, engine="vm")
    assert layers.training and layers[0].num_batches_tracked == 0


@pytest.mark.parametrize("owner, name", [(F, "relu"), (nn.ReLU, "forward"), (torch.Tensor, "sin")])
def test_a_replaced_part_of_pytorch_is_refused_where_it_is_reached(monkeypatch, owner, name):
    layer = nn.ReLU()
    monkeypatch.setattr(owner, name, lambda *arguments, **options: 0)
    with pytest.raises(rnnc.CompileError, match=f"{name} was replaced"):
        rnnc.compile(lambda x: layer(x).sin(), "f32[4]")
    check(nn.Tanh())


def test_an_import_inside_a_function_gives_the_live_module(tmp_path, monkeypatch):
    (tmp_path / "settings.py").write_text("GAIN = 1\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "settings", import_file(tmp_path / "settings.py"))
    sys.modules["settings"].GAIN = 3

    def model(x):
        import math

        import settings
        from settings import GAIN as gain

        return x * gain + settings.GAIN * math.pi

    check(model)


def test_arrays_queues_marks_on_tensors_and_the_default_type():
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.taps, self.past = numpy.arange(4.0), collections.deque([1j, 2.0], 2)
            self.gain = nn.Parameter(torch.ones(4))
            self.gain.boost = 5
            self.forward = self.scaled

        def scaled(self, x):
            boost = getattr(self.gain, "boost", 1) * self.past[0].imag
            return x * torch.from_numpy(self.taps) * boost, torch.ones(2)

    with default_float(torch.float64):
        module, x = Net(), torch.randn(4)
        assert_close(rnnc.compile(module, "f64[4]", engine="vm")(x=x), module(x))


def test_the_code_that_loads_weights_is_not_run_again():
    class Net(nn.Linear):
        def _load_from_state_dict(self, state, *rest):
            super()._load_from_state_dict({key: 2 * state[key] for key in state}, *rest)

        def forward(self, x):
            return x @ getattr(self, "wei" + "ght".lower())

    check(Net(4, 4))


def test_overrides_and_wrappers_run_where_the_model_uses_them():
    class Net(nn.AvgPool1d):
        def __setattr__(self, name, value):
            super().__setattr__(name, value / 2 if name == "total" else value)

        def train(self, mode=True):
            self.gain = 2 if mode else 3
            return super().train(mode)

        @torch.inference_mode(False)
        def forward(self, x):
            self.train()
            self.total = self.total + self.gain * torch.is_grad_enabled()
            return super().forward(x) * self.total

    module, layer = Net(2), nn.Linear(4, 4)
    module.total, plain = torch.ones(()), layer.forward
    layer.forward = lambda x: plain(x) + 1
    check(nn.Sequential(layer, module))


def test_hooks_run():
    module = nn.Sequential(nn.Linear(4, 4))
    for hooked in (module, module[0]):
        hooked.register_forward_pre_hook(lambda _, inputs: inputs[0] + 1)
        hooked.register_forward_hook(lambda _, inputs, output: 3 * output)
        hooked.register_forward_hook(lambda _, inputs, named, output: output - 1, with_kwargs=True)
    check(module)


def test_closures_decorators_and_lambdas_that_share_a_line():
    def doubled(function):
        @functools.wraps(function)
        def wrapper(*arguments):
            return 2 * function(*arguments)

        return wrapper

    layer = nn.Linear(4, 4)
    first, second = (lambda x: x.sin()), (lambda x: layer(x).cos())

    @doubled
    def inner(x, *, power=layer.in_features):
        return first(second(x)) ** power

    check(lambda x: inner(x))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_script_modules_and_functions():
    @torch.jit.script
    def gate(x):
        return x * x.sigmoid()

    check(torch.jit.script(nn.Sequential(nn.Linear(4, 3), nn.Tanh())))
    check(lambda x: gate(x))


def test_members_that_only_a_computed_name_reaches():
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.gain0, self.gain1 = 2.0, 3.0

        def step1(self, x):
            return x.sin()

        def forward(self, x):
            return getattr(self, f"step{1}")(x * sum(getattr(self, f"gain{k}") for k in range(2)))

    check(Net())


def test_a_file_that_was_edited_after_its_import_is_refused(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text("def f(x):\n    return x + 1\n")
    spec = importlib.util.spec_from_file_location("edited", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    check(module.f)
    path.write_text("def f(x):\n    return x + 10\n")
    with pytest.raises(rnnc.CompileError, match="has changed"):
        check(module.f)


def test_what_cannot_be_handed_over_is_an_error_where_it_is_used():
    class Doubled(torch.Tensor):
        @classmethod
        def __torch_function__(cls, *arguments):
            return super().__torch_function__(*arguments)

    lock, doubled = threading.Lock(), torch.ones(4).as_subclass(Doubled)
    for model, reason in [
        (lambda x: x * lock.locked(), r"test_live.py:\d+:.*lock"),
        (lambda x: x * doubled.sum(), "Doubled"),
        (eval("lambda x: x"), "source"),
    ]:
        with pytest.raises(rnnc.CompileError, match=reason):
            rnnc.compile(model, "f32[4]")


class Learner(nn.Module):
    def __init__(self, optimiser=torch.optim.SGD, wrap=lambda layer: layer, **options):
        super().__init__()
        self.layer = wrap(nn.Linear(4, 4))
        self.optimiser = optimiser(self.parameters(), lr=0.1, **options)

    def forward(self, x):
        loss = self.layer(x).square().mean()
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        return loss


@pytest.mark.parametrize("steps_taken", [0, 2])
@pytest.mark.parametrize(
    "options, moment",
    [
        ({"momentum": 0.9, "dampening": 0.5}, "momentum_buffer"),
        ({"optimiser": torch.optim.Adam}, "exp_avg"),
    ],
)
def test_an_optimiser_goes_on_from_where_it_is(options, moment, steps_taken):
    module, x = Learner(**options), torch.randn(5, 4)
    for _ in range(steps_taken):
        module(x)
    net = rnnc.compile(module, "f32[T,4]", engine="vm")
    assert_close([net(x) for _ in range(4)], [module(x) for _ in range(4)])
    assert any(name.endswith(moment) for name in net.state())


def test_what_a_gradient_would_miss_is_an_error_only_if_one_is_taken():
    on_tensor, on_module = Learner(), Learner()
    on_tensor.layer.weight.register_hook(lambda gradient: 0 * gradient)
    on_module.layer.register_full_backward_pre_hook(lambda _, gradients: (0 * gradients[0],))
    derived = Learner(wrap=nn.utils.parametrizations.weight_norm)
    for module, reason in [(on_tensor, "hook"), (on_module, "hook"), (derived, "derived weight")]:
        with pytest.raises(rnnc.CompileError, match=reason):
            rnnc.compile(module, "f32[T,4]", engine="vm")
        check(module.layer)


def test_a_global_hook_is_refused():
    with nn.modules.module.register_module_forward_hook(lambda _, inputs, output: 2 * output):
        with pytest.raises(rnnc.CompileError, match="global forward hooks"):
            rnnc.compile(nn.Linear(4, 4), "f32[4]")


def test_views_of_one_tensor_may_be_read_but_not_changed():
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.table = torch.randn(2, 4)
            self.row = self.table[1]

        def forward(self, x):
            return x * self.table + self.row

        def add(self, x):
            self.row += x
            return self.table * 1

    check(Net())
    with pytest.raises(rnnc.CompileError, match="shares its memory"):
        rnnc.compile(Net().add, "f32[4]", engine="vm")


@pytest.mark.parametrize("steps, batch", [(6, 2), (3, 3), (4, 1)])
def test_examples_stand_in_for_the_spec_and_leave_length_and_batch_free(steps, batch):
    def inputs(steps, batch):
        return torch.randn(steps, batch, 3), (torch.randn(1, batch, 3), torch.randn(1, batch, 3))

    module, others = nn.LSTM(3, 3), inputs(9, 5)
    assert_close(rnnc.compile(module, inputs(steps, batch))(*others), module(*others))


def test_example_sizes_that_are_equal_by_chance_stay_independent():
    net = rnnc.compile(lambda a, b: a.sum(0) + b.sum(0), (torch.ones(5, 2), torch.ones(5, 2)))
    assert net(torch.ones(3, 4), torch.ones(7, 4)).tolist() == [10] * 4


def test_verify_passes_a_right_model_and_plots_it(tmp_path):
    report = rnnc.verify(nn.GRU(4, 8), "f32[T,B,4]", lengths=[3, 20])
    report.plot(tmp_path / "error.png")
    assert report
    assert [(row.name, row.length, len(row.error_by_step)) for row in report.results] == [
        ("out.0", 3, 3), ("out.1", 3, 0), ("out.0", 20, 20), ("out.1", 20, 0)
    ]  # fmt: skip
    assert all(0 < row.error < 1e-5 for row in report.results)
    assert (tmp_path / "error.png").read_bytes().startswith(b"\x89PNG")
    assert rnnc.verify(nn.GRU(4, 8), torch.randn(5, 2, 4)).results[-1].length == 128


def test_verify_widens_a_model_that_spells_out_float32():
    layer = nn.Linear(4, 4)
    report = rnnc.verify(
        lambda x: layer(x.float() + torch.ones(4, dtype=torch.float32)), "f32[T,4]"
    )
    assert report
    assert all(row.torch_error > 0 for row in report.results)


class Chaos(nn.Module):
    def forward(self, x):
        state, states = x[0].sigmoid(), []
        for _ in x:
            state = 4 * state * (1 - state)
            states.append(state)
        return torch.stack(states)


def test_verify_tells_an_ill_conditioned_model_from_a_wrong_result():
    report = rnnc.verify(nn.Sequential(nn.Linear(4, 4), Chaos(), nn.Tanh()), "f32[T,4]")
    assert (report.verdict, report.diverges_at) == ("ill-conditioned", "1")

    rounded = nn.Sequential(
        nn.Tanh(), nn.Sequential(nn.LayerNorm(64), nn.Linear(64, 64)), nn.ReLU()
    )
    report = rnnc.verify(rounded, "f32[T,64]", weight_type="int8")
    assert (report.verdict, report.diverges_at) == ("wrong", "1.1")
    assert not report
    assert "'1.1'" in str(report)


def test_a_method_that_a_package_adds_to_tensors_is_no_obstacle(monkeypatch):
    monkeypatch.setattr(torch.Tensor, "__array_eq__", lambda a, b: True, raising=False)
    check(nn.Tanh())
    monkeypatch.setattr(torch.Tensor, "__rsub__", lambda a, b: a)
    with pytest.raises(rnnc.CompileError, match="__rsub__ was replaced"):
        rnnc.compile(lambda x: 1 - x, "f32[4]")

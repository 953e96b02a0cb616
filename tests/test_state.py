"""What a method changes is state, which the instance keeps from call to call."""

import pytest
import torch
from harness import TEST_MODELS, assert_mentions, rnnc

STATEFUL = TEST_MODELS / "stateful.py"
INPUTS = "x=f32[T,B,3]"


@pytest.mark.parametrize(
    "name",
    [
        "StartsAsNone",
        "MadeByTheFirstCall",
        "ChangesRank",
        "WritesItsBuffer",
        "KeepsScalars",
        "GrowsACache",
        "GrowsAList",
        "KeepsADeque",
        "StartsFromAParameter",
        "ResetsOnItsData",
        "HasStatefulLayers",
        "IsAStateMachine",
        "KeepsAClosure",
        "IsBothReplacedAndWritten",
        "KeepsContextOfWhatItWrites",
    ],
)
def test_state(harness, name):
    model = harness.check(f"{name}()", INPUTS, STATEFUL, calls=5, engines=["so", "vm"])
    model.check(["vm"], sizes=[{"T": 3, "B": 2}], calls=1)


def test_scratch_attributes_are_not_state(harness):
    model = harness.check("KeepsScratch()", INPUTS, STATEFUL, calls=2, engines=["vm"])
    text = rnnc("compile", *model.arguments, "--emit", "ir", "-O0").stdout
    assert "store" not in text and text.count("tanh") == 1


def test_global_is_state(harness):
    model = harness.model("CountsInAGlobal()", INPUTS, STATEFUL)
    call = {"x": torch.zeros(2, 1, 3)}
    assert model.run("vm", call, call, call)["out.1"] == 3


def test_batch_must_fit_the_state(harness, engine):
    model = harness.model("StartsAsNone()", INPUTS, STATEFUL)
    calls = model.data_options({"x": torch.ones(4, 2, 3)}, {"x": torch.ones(4, 5, 3)})
    message = rnnc("run", *model.target(engine), *calls, status=1).stderr
    assert_mentions(message, "stateful.py:18", "2", "5")


def test_model_may_handle_a_new_batch(harness, engine):
    model = harness.model("AdaptsToTheBatch()", INPUTS, STATEFUL)
    calls = [{"x": torch.ones(4, batch, 3)} for batch in (2, 5, 5)]
    assert torch.equal(model.run(engine, *calls)["out"], torch.full((5, 3), 8.0))


def test_methods_share_weights_and_state(harness):
    model = harness.model("StartsAsNone()", INPUTS, STATEFUL)
    arguments = [*model.arguments, "--method", "forward"]
    for name in ("peek", "reset"):
        arguments += ["--method", name, "--inputs", ""]
    text = rnnc("compile", *arguments, "--emit", "ir", "-O0").stdout
    forward, peek, reset = text.split("function ")[1:]
    assert "store" in forward and "load" in peek and "store" not in peek and "store" in reset


def test_layers_that_start_and_forget_on_their_own(harness):
    source = """
    class Layer(nn.GRUCell):
        def __init__(self):
            super().__init__(3, 3)
            self.h = None

        def forward(self, x):
            if x[0, 0] > 0:
                self.h = super().forward(x, self.h)
            elif x[0, 1] > 0:
                self.h = None
            return (x if self.h is None else x - self.h).roll(1, 1)
    """
    model = "nn.Sequential(*[Layer() for _ in range(12)])"
    harness.check(model, "f32[B,3]", source, calls=5, engines=["so", "vm"])


def test_an_attribute_of_a_tensor_is_not_lost_in_silence(harness):
    source = """
    def run(x):
        h = x[0] * 1
        for frame in x:
            h = h * getattr(h, "decay", 1) + frame
            h.decay = 0.5
        return h
    """
    harness.check("run", "x=f32[9,3]", source, engines=["vm"])
    harness.check_error("run", "x=f32[T,3]", "model.py:5", "`decay`", source=source)


COMINGS_AND_GOINGS = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.cells = nn.ModuleList(nn.GRUCell(3, 3) for _ in range(6))
        self.table, self.items = {"bias": torch.ones(3)}, [None] * 6

    def attribute(self, x):
        y = x.sum(0)
        for frame in x:
            y = y / 2 + getattr(self, "peak", 1)
            if frame[0] > 0:
                self.peak = frame
            elif hasattr(self, "peak"):
                del self.peak
        return y

    def key(self, x):
        y = x.sum(0)
        for frame in x:
            if frame[0] > 0:
                self.table["h"] = self.cells[0](frame, self.table.get("h"))
            elif frame[1] > 0:
                y = y + self.table.pop("h", 1)
            for value in self.table.values():
                y = y / len(self.table) - value
        return y

    def keys(self, x):
        for k, cell in enumerate(self.cells):
            if x[k, 0] > 0:
                self.table[k] = cell(x[k], self.table.get(k))
        return sum(self.table.get(k, x[k]) for k in range(6)), len(self.table)

    def keys_in_order(self, x):
        self.keys(x)
        return torch.cat(list(self.table.values()))

    def listed(self, x):
        for k, cell in enumerate(self.cells):
            if x[k, 0] > 0:
                self.items[k] = cell(x[k], self.items[k])
                x = x + self.items[k]
        return x
"""


@pytest.mark.parametrize("method", ["attribute", "key", "keys", "listed"])
def test_state_that_comes_and_goes(harness, method):
    harness.check("Net()", "f32[T,3]", COMINGS_AND_GOINGS, method=method, calls=4, engines=["vm"])


def test_each_key_that_may_be_missing_is_decided_on_its_own(harness):
    source = """
    class Net(nn.Module):
        def tensors(self):
            return {name: x for name, x in vars(self).items() if isinstance(x, Tensor)}

        def forward(self, x):
            for frame in x:
                if frame[0] > 0:
                    self.first = frame
                elif hasattr(self, "first"):
                    del self.first
                if frame[1] > 0:
                    self.second = frame
                elif hasattr(self, "second"):
                    del self.second
            return len(self.tensors())
    """
    model = harness.model("Net()", "x=f32[T,2]", source)
    for last, count in [([-1, -1], 0), ([-1, 1], 1), ([1, -1], 1), ([1, 1], 2)]:
        assert model.run("vm", {"x": torch.tensor([[1.0, 1.0], last])})["out"] == count


def test_a_few_keys_in_any_order_are_compiled_apart(harness):
    source = """
    def run(x):
        table = {}
        for k in range(5):
            if x[k, 0] > 0:
                table[k % 2] = x[k]
        return torch.cat([x[0], *table.values()])
    """
    harness.check("run", "f32[T,3]", source, engines=["vm"])


def test_an_order_of_keys_that_depends_on_the_data_is_refused(harness):
    options = {"source": COMINGS_AND_GOINGS, "method": "keys_in_order"}
    harness.check_error("Net()", "f32[T,3]", "model.py:37", "order of this dict's keys", **options)

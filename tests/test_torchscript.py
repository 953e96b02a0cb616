"""TorchScript archives as SOURCE: scripted, traced and frozen."""

import zipfile

import pytest
import torch
from harness import TEST_MODELS, assert_mentions, rnnc
from inputs import integers

SOURCE = TEST_MODELS / "scripted.py"
SEQUENCE = "x=f32[T,B,4]"

pytestmark = pytest.mark.filterwarnings("ignore")


def trace(module):
    return torch.jit.trace(module, torch.randn(8, 4, 4), check_trace=False)


WAYS = {
    "script": torch.jit.script,
    "trace": trace,
    "frozen script": lambda module: torch.jit.freeze(torch.jit.script(module)),
    "frozen trace": lambda module: torch.jit.freeze(trace(module)),
}


def saved(way):
    def save(module, folder):
        WAYS[way](module).save(str(folder / "model.pt"))
        return [folder / "model.pt"]

    return save


@pytest.mark.parametrize("way", WAYS)
def test_a_recurrent_network(harness, way):
    harness.check("Speech()", SEQUENCE, SOURCE, save=saved(way), engines=["jit"])


@pytest.mark.parametrize("way", ["script", "trace"])
@pytest.mark.parametrize("model", ["Layers()", "Operators()", "Attention()"])
def test_layers_and_operators(harness, model, way):
    harness.check(model, SEQUENCE, SOURCE, save=saved(way), engines=["vm"])


def test_fused_attention(harness):
    harness.check("Attention()", SEQUENCE, SOURCE, save=saved("frozen script"), engines=["vm"])


def test_a_module_whose_forward_is_overloaded(harness):
    harness.check("nn.GRU(4, 3)", "input=f32[T,B,4]", save=saved("script"))


def test_packed_sequences(harness):
    inputs, data = f"{SEQUENCE}, lengths=i64[B]", {"lengths": integers(1, "T")}
    harness.check("Packed()", inputs, SOURCE, data=data, save=saved("script"), engines=["vm"])


def test_control_flow_and_containers(harness):
    sizes = [{"T": 7, "B": 2, "limit": 3}, {"T": 2, "B": 1, "limit": 5}]
    harness.check("Control()", f"{SEQUENCE}, limit=int", SOURCE, sizes=sizes, save=saved("script"))


def test_state_and_other_methods(harness):
    harness.check("Stream()", "x=f32[B,4]", SOURCE, calls=3, save=saved("script"))
    harness.check("Stream()", "x=f32[B,4]", SOURCE, method="peek", save=saved("script"))


def test_the_models_own_message(harness):
    model = harness.model("Control()", SEQUENCE, SOURCE, save=saved("script"))
    data = model.data_options({"x": torch.zeros(1, 1, 4)})
    assert_mentions(rnnc("run", *model.target("vm"), *data, status=1).stderr, "only 1 steps")


@pytest.mark.parametrize(
    ("replacement", "words"),
    [
        ("torch.lineer(", ["bad.pt/code/__torch__/", "lineer"]),
        ("ops.quantized.linear(", ["bad.pt/code/__torch__/", "ops.quantized"]),
        ("torch.linear((", ["bad.pt/code/__torch__/", "never closed"]),
    ],
)
def test_code_that_cannot_be_compiled(tmp_path, replacement, words):
    torch.jit.script(torch.nn.Linear(4, 2)).save(str(tmp_path / "good.pt"))
    with (
        zipfile.ZipFile(tmp_path / "good.pt") as good,
        zipfile.ZipFile(tmp_path / "bad.pt", "w") as bad,
    ):
        for name in good.namelist():
            bad.writestr(name, good.read(name).replace(b"torch.linear(", replacement.encode()))
    assert_mentions(
        rnnc("inspect", tmp_path / "bad.pt", "--inputs=f32[4]", status=1).stderr, *words
    )

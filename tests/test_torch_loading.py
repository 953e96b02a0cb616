"""What a model does as its weights are loaded: hooks, older keys and lazy layers."""

import pytest
import torch
from harness import save_tensors

HOOKED = """
    class Shifted(nn.Linear):
        def _load_from_state_dict(self, state, prefix, *rest):
            state[prefix + "bias"] = state[prefix + "bias"] + 1
            super()._load_from_state_dict(state, prefix, *rest)

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.a, self.b, self.c = Shifted(3, 3), nn.Linear(3, 3), nn.Linear(3, 3)
            self.scale = 1.0
            self.register_load_state_dict_pre_hook(Net.swap)
            self.register_load_state_dict_post_hook(Net.loaded)

        def swap(self, state, *rest):
            state["b.weight"], state["c.weight"] = state["c.weight"], state["b.weight"]

        def loaded(self, keys):
            self.scale += 4 + len(keys.missing_keys)

        def load_state_dict(self, state, strict=True):
            state["c.bias"] = state["c.bias"] * 3
            return super().load_state_dict(state, strict)

        def forward(self, x):
            return self.c(self.b(self.a(x))) * self.scale
"""


def test_hooks_and_overrides_run(harness):
    harness.check("Net()", "f32[T,3]", HOOKED, engines=["so", "vm"])


def test_weights_that_a_hook_changed_have_gradients(harness):
    source = (
        HOOKED
        + """
    class Learner(Net):
        def forward(self, x):
            return torch.autograd.grad(super().forward(x).square().sum(), list(self.parameters()))
    """
    )
    harness.check("Learner()", "f32[T,3]", source, engines=["vm"])


def test_keys_of_the_older_weight_norm(harness):
    def save(module, folder):
        names = {"original0": "weight_g", "original1": "weight_v", "bias": "bias"}
        state = {f"0.{names[key.split('.')[-1]]}": x for key, x in module.state_dict().items()}
        weights = save_tensors(state, folder / "older.safetensors")
        return [folder / "model.py", "--model", model, "--weights", weights]

    model = "nn.Sequential(nn.utils.parametrizations.weight_norm(nn.Linear(3, 2)))"
    harness.check(model, "f32[T,3]", save=save, engines=["vm"])


LAZY = """
    def net(dry_run):
        layers = nn.Sequential(
            nn.LazyConv1d(6, 2, groups=2),
            nn.LazyBatchNorm1d(),
            nn.LazyConvTranspose1d(3, kernel_size=2, bias=False),
            nn.Flatten(),
            nn.LazyLinear(2),
        )
        if dry_run:
            layers(torch.zeros(2, 4, 5))
        return layers
"""


@pytest.mark.parametrize("dry_run", [False, True])
def test_lazy_layers(harness, dry_run):
    def save(module, folder):
        weights = folder / "weights.pt"
        torch.save(module.state_dict(), weights)
        return [folder / "model.py", "--model", f"net({dry_run})", "--weights", weights]

    harness.check("net(True)", "f32[B,4,5]", LAZY, save=save, engines=["vm"])


def test_a_lazy_layer_needs_a_size(harness):
    harness.check_error("nn.LazyLinear(2)", "f32[T,3]", "LazyLinear has no size yet")


RESONATOR = """
    class Resonator(nn.Module):
        def __init__(self):
            super().__init__()
            self.gain = self.same = nn.Parameter(torch.randn(4, 3, dtype=torch.cfloat))
            self.register_buffer("pole", torch.polar(torch.rand(4), torch.rand(4)))
            self.state = torch.zeros(4, dtype=torch.cfloat)

        def forward(self, x):
            for step in x:
                self.state = self.pole * self.state + self.same @ step.to(self.gain.dtype)
            return torch.view_as_real(self.state)
"""


def test_complex_weights(harness, engine):
    def save(module, folder):
        torch.save(module.state_dict(), folder / "net.pt")
        return [folder / "model.py", "--model", "Resonator()", "--weights", folder / "net.pt"]

    model, x = harness.model("Resonator()", "f32[T,3]", RESONATOR, save=save), torch.randn(5, 3)
    actual = model.run(engine, {"x": x}, {"x": x})["out"]
    torch.testing.assert_close(actual, [model.twin(x), model.twin(x)][1])


@pytest.mark.parametrize("use", ["torch.optim.SGD(net.parameters(), 0.1).step()", "net.gain.grad"])
def test_complex_weights_cannot_be_trained(harness, use):
    model = f"lambda x, net=Resonator(): {use}"
    harness.check_error(model, "f32[3]", "complex Parameter", source=RESONATOR)

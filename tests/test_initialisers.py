"""What an `__init__` computes only for the weight file to replace need not be able to run."""

import textwrap

import pytest
import torch
from harness import assert_mentions, rnnc, save_tensors

NET = """
import random
import numpy as np

def orthogonal(n):
    u, _, v = np.linalg.svd(np.random.randn(n, n))
    return torch.from_numpy(u if u.shape == (n, n) else v).float()

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.inner = nn.Linear(3, 3)
        self.register_buffer("eye", torch.eye(3), persistent=False)
{body}
        self.gain = 0.5

    def forward(self, x):
        h = x.new_zeros(x.size(1), 3)
        for step in x:
            h = (self.inner(step) + h @ self.w @ self.eye).tanh() * self.gain
        return h
"""

REPLACED = {
    "scaled in place": """
        w = torch.rand(9).view(3, 3)
        w.mul_(0.9 / torch.linalg.eigvals(w).abs().max())
        self.w = nn.Parameter(w, requires_grad=False)
    """,
    "a buffer from NumPy": """
        w = np.random.rand(3, 3) - 0.5
        radius = max(abs(np.linalg.eigvals(w)))
        print("radius", radius)
        assert radius > 0
        w *= 0.9 / radius
        self.register_buffer("w", torch.from_numpy(w).float())
        self.float()
    """,
    "a buffer that is scaled afterwards": """
        self.register_buffer("w", torch.tensor(np.random.default_rng().gamma(2, 1, (3, 3))).float())
        self.register_buffer("v", torch.rand(3, 3))
        self.v *= random.randint(1, 2)
        self.w = self.w / torch.linalg.eigvals(self.w).abs().max()
    """,
    "loaded": """
        self.w = nn.Parameter(torch.empty(3, 3))
        state = self.state_dict()
        state["w"] = orthogonal(3)
        self.load_state_dict(state)
    """,
    "from a helper": """
        self.w = nn.Parameter(orthogonal(3))
        self.more = nn.ParameterList([nn.Parameter(orthogonal(3)) for _ in range(2)])
        for parameter in self.parameters():
            parameter.data.mul_(0.5)
    """,
    "drawn until it fits": """
        w = torch.randn(3, 3)
        while True:
            outside = w.abs() > 2
            if not outside.any():
                break
            w = torch.where(outside, torch.randn(3, 3), w)
        self.inner.weight.data.copy_(w)
        self.register_parameter("w", nn.Parameter(w))
    """,
    "tested in a loop": """
        self.w = nn.Parameter(torch.ones(3, 3) * random.uniform(0, 1))
        with torch.no_grad():
            for parameter in self.inner.parameters():
                if parameter.abs().max() > 0.1:
                    parameter.data /= parameter.abs().max().item()
    """,
}

NEEDED = [
    "self.w = torch.linalg.eigvals(self.eye)",
    "self.register_buffer('w', torch.linalg.eigvals(self.eye), persistent=False)",
    "self.w = self.eye; self.eye /= torch.linalg.eigvals(self.eye)",
    "self.w = self.eye; np.add.at(self.eye.numpy(), 0, 1)",
    "self.w = self.eye; self.eye.numpy().flat[0] = 2",
    "self.w = self.eye; torch.no_such_patch(self.inner)",
    "self.w = self.eye; self.inner.register_backward_hook(print)",
    "self.w = self.eye * len(nn.Parameter(torch.linalg.eigvals(self.eye)))",
    "self.w = self.eye if self.inner.bias.sum() > 0 else -self.eye",
]


def source_with(body):
    return NET.format(body=textwrap.indent(textwrap.dedent(body), " " * 8))


@pytest.mark.parametrize("case", REPLACED)
@pytest.mark.parametrize("model", ["Net()", "net"])
def test_a_first_value_that_the_file_replaces_is_not_needed(harness, case, model):
    source = f"{source_with(REPLACED[case])}\nnet = Net()"
    made = harness.model(model, "f32[T,B,3]", source)
    assert "--weights" in made.arguments  # saved before the oracle makes the one `net` float64
    made.check(["vm"], [{"T": 3, "B": 2}])


@pytest.mark.parametrize("body", NEEDED)
def test_any_other_value_is_an_error_at_its_line(harness, body):
    model = harness.model("Net()", "f32[T,B,3]", source_with(body))
    saved = {"inner.weight": torch.ones(3, 3), "inner.bias": torch.ones(3)}
    options = ["--model=Net()", "--weights", save_tensors(saved, model.folder / "w.safetensors")]
    process = rnnc("inspect", model.source, *options, *model.options, status=1)
    assert_mentions(process.stderr.splitlines()[0], "model.py:14:")

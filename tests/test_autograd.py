"""Gradients as PyTorch users ask for them, and training inside a compiled model."""

import pytest
from harness import ROOT

LEARNER = """
class Learner(nn.Module):
    def __init__(self, make_optimiser):
        super().__init__()
        self.rnn = nn.GRU(3, 5)
        self.out = nn.Linear(5, 3)
        self.out.bias.requires_grad = False
        self.optimiser = make_optimiser(self)

    def loss(self, x):
        return F.mse_loss(self.out(self.rnn(x)[0]), x.flip(0))

    def forward(self, x):
        self.optimiser.zero_grad()
        loss = self.loss(x)
        loss.backward()
        norm = nn.utils.clip_grad_norm_(self.parameters(), 0.3)
        nn.utils.clip_grad_value_(self.parameters(), 0.05)
        self.optimiser.step()
        return loss, norm, list(self.parameters())

    def adapt(self, x):
        for frames in x.split(2):
            self.optimiser.zero_grad()
            self.loss(frames).backward()
            self.optimiser.step()
        return self.loss(x)

    def accumulate(self, x):
        self.loss(x).backward()
        return self.out.weight.grad, self.out.bias.grad
"""


def test_backward_fills_leaves_and_retained_tensors(harness):
    source = """
    def f(x, y, dy):
        x.requires_grad_()
        y.requires_grad = True
        middle = x.transpose(0, 1)
        middle.retain_grad()
        unused = y.detach().requires_grad_()
        (middle[0] * x[:, 0]).sum().backward()
        (x * y).tanh().backward(dy)
        return x.grad, y.grad, middle.grad, unused.grad is None, dy.requires_grad
    """
    harness.check("f", "x=f32[T,B], y=f32[T,B], dy=f32[T,B]", source)


def test_detach_and_no_grad_stop_gradients(harness):
    source = """
    @torch.no_grad()
    def frozen(x):
        return x.exp()

    def f(x):
        x.requires_grad_()
        with torch.no_grad():
            constant = x.sin()
            copied = torch.zeros_like(x).copy_(x)
            with torch.enable_grad():
                live = x.cos()
        y = x * constant + x.detach() * x + x.data * frozen(x) + live + copied * x
        return torch.autograd.grad(y.sum(), x), constant.requires_grad, live.requires_grad
    """
    harness.check("f", "x=f32[T]", source)


def test_several_outputs_intermediates_and_second_order(harness):
    source = """
    def f(x, dy):
        x.requires_grad_()
        h = x[0]
        for frame in x:
            h = (h * frame).tanh()
        middle = h.exp()
        outputs = [(middle * h).sum(), x.sin()]
        first = torch.autograd.grad(outputs, [x, middle], [None, dy], create_graph=True)
        return first, torch.autograd.grad(first[0].square().sum(), x)
    """
    harness.check("f", "x=f32[T,B], dy=f32[T,B]", source)


def test_a_clone_has_a_gradient_of_its_own(harness):
    source = """
    def f(x):
        twin = x.requires_grad_().clone()
        twin.retain_grad()
        return torch.autograd.grad((x * twin.sin()).sum(), [x, twin])
    """
    harness.check("f", "x=f32[T]", source)


def test_function(harness):
    source = """
    class Spike(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, bias, slope):
            ctx.save_for_backward(x)
            ctx.slope = slope
            return (x + bias > 0).to(x.dtype), x.argmax(), x * 2

        @staticmethod
        def backward(ctx, spikes, _, doubled):
            (x,) = ctx.saved_tensors
            return spikes / (1 + ctx.slope * x.abs()) ** 2 + 3 * doubled, spikes, None

    def f(x, bias):
        inputs = [x.requires_grad_(), bias.requires_grad_()]
        level = total = torch.zeros_like(x[0])
        for frame in x:
            spikes, _, level = Spike.apply(0.3 * level + frame, bias, 5)
            total = total + spikes * frame
        return total, torch.autograd.grad(total.sum(), inputs)
    """
    harness.check("f", "x=f32[T,B,3], bias=f32[3]", source)


@pytest.mark.parametrize(
    "optimiser",
    [
        "SGD(m.parameters(), lr=0.1, momentum=0.9, nesterov=True, weight_decay=0.01)",
        "SGD([{'params': m.rnn.parameters(), 'lr': 0.2}, {'params': m.out.parameters()}], "
        "lr=0.1, momentum=0.5, dampening=0.3, maximize=True)",
        "Adam(m.parameters(), lr=0.01, eps=1e-4, weight_decay=0.01, amsgrad=True)",
        "AdamW(m.parameters(), lr=0.01, betas=(0.8, 0.9), eps=1e-4)",
    ],
    ids=["nesterov", "groups", "amsgrad", "adamw"],
)
def test_optimiser_follows_pytorch(harness, optimiser):
    model = f"Learner(lambda m: torch.optim.{optimiser})"
    harness.check(model, "f32[T,B,3]", LEARNER, calls=4, sizes=[{"T": 6, "B": 2}], engines=["vm"])


@pytest.mark.parametrize("method", ["forward", "adapt", "accumulate"])
def test_training_methods(harness, method):
    model = "Learner(lambda m: torch.optim.Adam(m.parameters(), lr=0.01, eps=1e-4))"
    harness.check(model, "f32[T,B,3]", LEARNER, method=method, calls=3, engines=["so", "vm"])


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("x.register_hook(abs)", "register_hook"),
        ("x.sin().backward()", "explicit gradient"),
        ("torch.autograd.grad(x.detach().sum(), x)", "allow_unused"),
        ("torch.autograd.grad(x.sum(), x.detach())", "does not require"),
        ("x.detach().sum().backward()", "depends on nothing"),
        ("(lambda v: torch.autograd.grad(v[0].sum() + x.sum(), v))(x.t())", "retain_grad"),
        ("(lambda v: torch.autograd.grad((v * x).sum(), v))(x.clone())", "retain_grad"),
    ],
)
def test_errors(harness, body, message):
    source = f"def f(x):\n    x.requires_grad_()\n    return {body}"
    harness.check_error("f", "x=f32[2,3]", message, "model.py:4", source=source)


def test_a_gradient_inside_a_loop_may_not_reach_its_past(harness):
    source = """
    def f(x, w):
        w.requires_grad_()
        h = total = torch.zeros_like(w)
        for frame in x:
            h = (h + frame * w).tanh()
            total = total + torch.autograd.grad(h.sum(), w, retain_graph=True)[0]
        return total
    """
    harness.check_error("f", "x=f32[T,3], w=f32[3]", "earlier steps", source=source)


def test_the_example_of_the_manual(harness):
    source = (ROOT / "docs" / "gradients.md").read_text().split("```")[1].removeprefix("python")
    harness.check("Learner()", "f32[T,B,3], f32[T,B,3]", source, calls=3, engines=["vm"])

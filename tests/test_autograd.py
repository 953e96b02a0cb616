"""Gradients as PyTorch users ask for them, and training inside a compiled model."""

import pytest
from harness import ROOT
from inputs import integers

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
        y = y + x * x.sum().item() + float(x[0]) + torch.tensor([x[0]]) + x.new_tensor(x)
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
        "RMSprop(m.parameters(), 0.01, 0.8, 1e-3, weight_decay=0.01, momentum=0.5, centered=True)",
        "Adagrad(m.parameters(), 0.1, 0.2, weight_decay=0.01, initial_accumulator_value=0.1)",
    ],
    ids=["nesterov", "groups", "amsgrad", "adamw", "rmsprop", "adagrad"],
)
def test_optimiser_follows_pytorch(harness, optimiser):
    model = f"Learner(lambda m: torch.optim.{optimiser})"
    harness.check(model, "f32[T,B,3]", LEARNER, calls=4, sizes=[{"T": 6, "B": 2}], engines=["vm"])


@pytest.mark.parametrize(
    "schedule",
    ["StepLR(o, 3, 0.5)", "ExponentialLR(o, 0.9)", "LambdaLR(o, lambda t: min(1, (t + 1) / 8))"],
    ids=["step", "exponential", "lambda"],
)
def test_schedule_follows_pytorch(harness, schedule):
    source = f"""
    class Net(nn.Linear):
        def __init__(self):
            super().__init__(3, 3)
            o = self.optimiser = torch.optim.SGD(self.parameters(), lr=0.1)
            self.schedule = torch.optim.lr_scheduler.{schedule}

        def forward(self, x):
            for frame in x:
                self.optimiser.zero_grad()
                super().forward(frame).square().mean().backward()
                self.optimiser.step()
                self.schedule.step()
            return self.weight, torch.tensor(self.schedule.get_last_lr())
    """
    harness.check("Net()", "f32[T,3]", source, calls=2, engines=["vm"])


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


STREAMING = """
class Streaming(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(4, 6, padding_idx=0)
        self.rnn = nn.LSTM(6, 6, 2)
        self.out = nn.Linear(6, 4)
        self.out.weight = self.embed.weight
        self.temperature = torch.ones(1, requires_grad=True)
        self.state = None

    def forward(self, words):
        y, state = self.rnn(self.embed(words), self.state)
        self.state = tuple(part.detach() for part in state)
        scores = self.out(y) * self.temperature
        loss = F.cross_entropy(scores.flatten(0, 1), words.flip(0).flatten())
        self.zero_grad()
        loss.backward()
        for parameter in self.parameters():
            parameter.data.add_(parameter.grad, alpha=-0.5)
        return loss, self.embed.weight, self.temperature.grad

    def packed(self, words, lengths):
        x = self.embed(words)
        packed = nn.utils.rnn.pack_padded_sequence(x, lengths, enforce_sorted=False)
        y, (h, _) = self.rnn(packed)
        loss = nn.utils.rnn.pad_packed_sequence(y)[0].sin().sum() + h.sum()
        return torch.autograd.grad(loss, [self.embed.weight, *self.rnn.parameters()])
"""


def test_truncated_backpropagation_with_tied_weights(harness):
    harness.check("Streaming()", "i64[T,B]", STREAMING, calls=3, engines=["vm"])


def test_packed_sequences(harness):
    options = {"method": "packed", "data": {"lengths": integers(1, "T")}, "engines": ["vm"]}
    harness.check("Streaming()", "words=i64[T,B], lengths=i64[B]", STREAMING, **options)


def test_optimising_an_input_in_a_loop(harness):
    source = """
    def f(target, steps):
        guess = torch.zeros_like(target, requires_grad=True)
        optimiser = torch.optim.SGD([guess], lr=0.1, momentum=0.5)
        for _ in range(steps):
            optimiser.zero_grad()
            (guess.cumsum(0).tanh() - target).square().sum().backward()
            optimiser.step()
        while guess.abs().max() > 0.05:
            guess = guess.detach().requires_grad_()
            guess = guess - 0.2 * torch.autograd.grad(guess.square().sum(), guess)[0]
        return guess
    """
    harness.check("f", "target=f32[T], steps=int", source, sizes=[{"T": 4, "steps": 5}])


@pytest.mark.parametrize("dtype", ["f16", "bf16"])
def test_half_precision(harness, dtype):
    source = """
    def f(x):
        y = (x.requires_grad_()[1:] @ x[torch.tensor([0, 0])].t()).tanh().float().sum()
        return torch.autograd.grad(y, x)
    """
    harness.check("f", f"x={dtype}[T,3]", source, engines=["vm"])


def test_a_backward_that_cannot_compile_matters_only_when_reached(harness):
    source = """
    class Odd(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return x.round()

        @staticmethod
        def backward(ctx, gradient):
            raise ValueError("no way back")

    def f(x):
        return torch.autograd.grad(Odd.apply(x.requires_grad_()).sum(), x)
    """
    harness.check("lambda x: Odd.apply(x)", "x=f32[T]", source, engines=["vm"])
    harness.check_error("f", "x=f32[T]", "no way back", source=source)


def test_second_order_through_a_function(harness):
    source = """
    class Exp(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, saves_result):
            ctx.saves_result = saves_result
            y = x.exp()
            ctx.save_for_backward(y if saves_result else x)
            return y

        @staticmethod
        def backward(ctx, gradient):
            (saved,) = ctx.saved_tensors
            return gradient * (saved if ctx.saves_result else saved.exp()), None

    def f(x, saves_result, twice):
        y = Exp.apply(x.requires_grad_(), saves_result).sum()
        (first,) = torch.autograd.grad(y, x, create_graph=True)
        return torch.autograd.grad(first.sum(), x) if twice else first
    """
    harness.check("f", "f32[T], saves_result=False, twice=True", source, engines=["vm"])
    harness.check("f", "f32[T], saves_result=True, twice=False", source, engines=["vm"])
    harness.check_error("f", "f32[T], True, True", "differentiated again", source=source)


def test_changes_that_autograd_does_not_see(harness):
    source = """
    def f(x, w):
        w.requires_grad_()
        clamped, signed, scaled = x @ w, x @ w, x @ w
        with torch.no_grad():
            clamped.clamp_(-1, 1)
        signed.data = signed.data.sign()
        scaled.detach().mul_(3)
        (clamped.square() + signed.square() + scaled.sin()).mean().backward()
        first = w.grad
        before = (x @ w).sum()
        w.data -= 0.1 * w.grad
        (before + (x @ w).sin().sum()).backward()
        return first, w
    """
    harness.check("f", "x=f32[T,4], w=f32[4,4]", source, engines=["vm"])


def test_retain_grad_after_a_use(harness):
    source = """
    def f(x):
        whole = x.requires_grad_().exp()
        flat = whole.view(-1)
        flat.retain_grad()
        loss = whole.sin().sum() + flat.sum()
        whole.retain_grad()
        loss.backward()
        return whole.grad, flat.grad
    """
    harness.check("f", "x=f32[T,4]", source, engines=["vm"])


@pytest.mark.parametrize(
    ("step", "result", "message"),
    [
        ("pass", "torch.autograd.grad(torch.stack(seen).sum() + h.sum(), h)", "another name"),
        ("pass", "torch.autograd.grad(h.sum(), seen[2], allow_unused=True)", "view"),
        ("h.retain_grad()", "h.sum().backward()", "inside a loop"),
        ("h = h.detach(); h += frame", "torch.autograd.grad(h.sum() + x.sum(), x)", "in place"),
    ],
)
def test_paths_that_cannot_be_followed_are_refused(harness, step, result, message):
    source = f"""
    def f(x):
        h, seen = x.requires_grad_()[0], []
        for frame in x:
            h = (h + frame).tanh()
            {step}
            seen.append(h)
        return {result}
    """
    harness.check_error("f", "x=f32[T,3]", message, source=source)


def test_weight_norm_and_a_layer_that_is_frozen_for_a_while(harness):
    source = """
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = nn.utils.parametrizations.weight_norm(nn.Linear(4, 4))

        def forward(self, x):
            x = self.layer(x).tanh()
            self.requires_grad_(False)
            x = self.layer(x).tanh()
            self.requires_grad_(True)
            self.layer(x).sin().sum().backward()
            return [parameter.grad for parameter in self.parameters()]
    """
    harness.check("Net()", "f32[T,4]", source, calls=2, engines=["vm"])


def test_every_way_to_make_a_parameter_trains(harness):
    source = """
    import copy

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.first = nn.Linear(4, 4)
            self.second = copy.deepcopy(self.first)
            self.first.weight.data *= 2
            self.first.bias.data = torch.ones(4).detach()
            self.borrowed = nn.Parameter(nn.Linear(4, 4).weight.data)
            self.scale = nn.Parameter(torch.tensor(0.3))

        def forward(self, x):
            (self.second(self.first(x)) @ self.borrowed * self.scale).sin().sum().backward()
            return [parameter.grad for parameter in self.parameters()]
    """
    harness.check("Net()", "f32[T,4]", source, engines=["vm"])


def test_summing_into_a_fresh_tensor(harness):
    source = """
    def f(x):
        total, parts = torch.tensor(0.0), torch.tensor([0.0, 1.0])
        old = torch.autograd.Variable(torch.zeros(()))
        for value in x.requires_grad_():
            total += value.sin()
            parts[0] += value * value
            old -= value
        return torch.autograd.grad(total + parts.sum() + old, x)
    """
    harness.check("f", "x=f32[T]", source, engines=["vm"])

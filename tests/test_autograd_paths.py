"""A gradient takes the paths that it takes in PyTorch, or else is refused."""

import pytest

WINDOWS = """
def train(x):
    w = x[0].clone().requires_grad_()
    optimiser = torch.optim.SGD([w], lr=0.1)
    h, loss = x[0] * 0, 0
    for t, frame in enumerate(x):
        h = (h * w + frame).tanh()
        loss = loss + h.sum()
        if t % 2 == 1:
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            h, loss = h.detach(), 0
    return w
"""

STATEFUL = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.cell, self.h = nn.GRUCell(3, 3), None

    def forward(self, x):
        self.h = self.cell(x.requires_grad_(), self.h)
        return torch.autograd.grad(self.h.sum(), x, retain_graph=True)

    def learn(self, x):
        self.h = self.cell(x, self.h)
        self.h.sum().backward(retain_graph=True)
"""


def test_windows_within_one_loop(harness):
    harness.check("train", "x=f32[7,3]", WINDOWS, engines=["vm"])
    harness.check("train", "x=f32[T,3]", WINDOWS, engines=["so"])
    source = WINDOWS.replace("h.detach()", "h")
    harness.check_error("train", "x=f32[T,3]", "model.py:11", "earlier steps", source=source)


@pytest.mark.parametrize(
    "test", ["t % 4 == 0", "t > 0 and t % 3 == 0", "(t + 1) % 8 == 0 or t == len(x) - 1"]
)
def test_windows_may_end_anywhere(harness, test):
    source = WINDOWS.replace("t % 2 == 1", test).replace("return w", "return w, h, t")
    sizes = [{"T": length} for length in (1, 3, 8, 23)]
    harness.check("train", "x=f32[T,3]", source, sizes=sizes, engines=["vm"])


def test_backward_in_some_steps_only(harness):
    source = """
    class Net(nn.Linear):
        def forward(self, x):
            for frame in x:
                if frame[0] > 0:
                    super().forward(frame).square().sum().backward()
            torch.optim.SGD(self.parameters(), lr=0.1, weight_decay=0.5).step()
            return self.weight
    """
    sizes = [{"T": length} for length in (0, 1, 6)]
    harness.check("Net(3, 2)", "x=f32[T,3]", source, sizes=sizes, calls=2, engines=["vm"])


def test_needs_input_grad(harness):
    source = """
    class Scale(torch.autograd.Function):
        @staticmethod
        def forward(ctx, h, frame):
            return h * frame + ctx.needs_input_grad[1]

        @staticmethod
        def backward(ctx, gradient):
            return gradient * 2 if ctx.needs_input_grad[0] else None, None

    def run(x):
        w, h = x[0].clone().requires_grad_(), x[1]
        for frame in x:
            h = (Scale.apply(h, frame) + w).tanh()
        return h, torch.autograd.grad(h.sum(), w)
    """
    harness.check("run", "x=f32[T,3]", source, engines=["vm"])


def test_a_gradient_for_what_a_loop_carries_stays_in_its_step(harness):
    source = """
    def leapfrog(x):
        q, p = x.requires_grad_()[0].exp(), x[1].exp()
        for frame in x:
            p = p - 0.1 * torch.autograd.grad((q * p).sin().sum(), q, create_graph=True)[0]
            q = q + 0.1 * p * frame
        return q, p
    """
    harness.check("leapfrog", "x=f32[T,3]", source, engines=["vm"])


@pytest.mark.parametrize("cut", ["h.detach() if h.requires_grad else h", "Variable(h)"])
def test_a_loop_makes_its_state_require_a_gradient(harness, cut):
    source = f"""
    from torch.autograd import Variable

    def f(x, w):
        h, _ = x[0], w.requires_grad_()
        for frame in x:
            h = (({cut}) * w + frame).tanh()
        return torch.autograd.grad(h.sum(), w)
    """
    harness.check("f", "x=f32[T,3], w=f32[3]", source, engines=["vm"])


def test_a_gradient_may_not_flow_into_an_earlier_call(harness):
    harness.check("Net()", "f32[B,3]", STATEFUL, calls=3, engines=["vm"])
    fragments = ["model.py:13", "state 'h'", "earlier call"]
    harness.check_error("Net()", "f32[B,3]", *fragments, source=STATEFUL, method="learn")


def test_an_optimiser_leaves_alone_what_a_call_did_not_use(harness):
    source = """
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.ModuleList([nn.Linear(3, 3) for _ in range(4)])
            self.optimiser = torch.optim.SGD(self.parameters(), 0.1, 0.9, weight_decay=0.1)

        def forward(self, x):
            self.optimiser.zero_grad()
            h = self.layers[0](x[0]) if x.sum() > 0 else x[0]
            for frame in x:
                h = self.layers[1](h + frame).tanh()
                if frame.max() > 1.5:
                    h = self.layers[2](h)
            for _ in x[4:]:
                h = self.layers[3](h)
            h.square().mean().backward()
            self.optimiser.step()
            return list(self.parameters())
    """
    sizes = [{"T": 3}, {"T": 6}]
    harness.check("Net()", "f32[T,3]", source, sizes=sizes, calls=6, engines=["so", "vm"])


EXPERTS = """
class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = nn.ModuleList([nn.Linear(3, 3) for _ in range(2)])
        self.optimiser = torch.optim.SGD(self.parameters(), 0.1, 0.9, weight_decay=0.1)

    def forward(self, x):
        h = self.layers[0](x[0])
        for frame in x[1:]:
            h = self.layers[1](h + frame).tanh()
        self.zero_grad({})
        h.square().mean().backward()
        {}
        return list(self.parameters())
"""


@pytest.mark.parametrize(
    ("set_to_none", "update"),
    [
        (True, "for p in self.parameters(): p.data *= 1 if p.grad is None else 0.5"),
        (True, "for p in [p for p in self.parameters() if p.grad is not None]: p.data -= p.grad"),
        (False, "self.optimiser.step()"),
    ],
)
def test_the_grad_of_what_a_call_did_not_use_is_none(harness, set_to_none, update):
    source, sizes = EXPERTS.format(set_to_none, update), [{"T": 1}, {"T": 3}]
    harness.check("Net()", "f32[T,3]", source, sizes=sizes, calls=2, engines=["vm"])


def test_many_parameters_that_one_loop_uses(harness):
    source = """
    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.start = nn.Linear(3, 3)
            self.layers = nn.Sequential(*[nn.Linear(3, 3) for _ in range(8)])

        def forward(self, x):
            h = self.start(x[0])
            for frame in x[1:]:
                h = self.layers(h + frame).tanh()
            self.zero_grad()
            h.sum().backward()
            used = [p for p in self.parameters() if p.grad is not None]
            return torch.cat([p.grad.flatten() for p in used])
    """
    harness.check("Net()", "f32[T,3]", source, sizes=[{"T": 1}, {"T": 3}], engines=["vm"])


def test_a_result_cannot_be_a_grad_that_is_none_in_one_call(harness):
    source = EXPERTS.format(True, "return [p.grad for p in self.parameters()]")
    harness.check("Net()", "f32[T,3]", source, sizes=[{"T": 3}], engines=["vm"])
    options = {"source": source, "sizes": {"T": 1}, "engines": ["vm"]}
    harness.check_error("Net()", "x=f32[T,3]", "None in this call", **options)


def test_a_listed_leaf_keeps_its_grad_or_is_refused(harness):
    source = """
    def chosen(x):
        a, b = x[0].clone().requires_grad_(), x[1].clone().requires_grad_()
        leaves = [a]
        if x.sum() > 0:
            leaves.append(b)
        (a * b).sum().backward()
        return torch.stack([x[0] if leaf.grad is None else leaf.grad for leaf in leaves])

    def each(x):
        leaves = []
        for frame in x:
            leaf = frame.clone().requires_grad_()
            leaf.square().sum().backward()
            leaves.append(leaf)
        return torch.stack([x[0] if leaf.grad is None else leaf.grad for leaf in leaves])
    """
    harness.check(
        "lambda x: (chosen(x), chosen(-x))", "f32[T,3]", source, sizes=[{"T": 3}], engines=["vm"]
    )
    harness.check_error("each", "f32[T,3]", "which tensor this is", source=source)


def test_what_is_a_leaf(harness):
    source = """
    def f(x):
        early = x[0]
        x.requires_grad_()
        inner, constant = (x * 2).requires_grad_(), torch.zeros_like(x)
        constant.data = x.sin()
        (inner.sin() * early * constant).sum().backward()
        return x.grad, inner.is_leaf
    """
    harness.check("f", "x=f32[T,3]", source, engines=["vm"])


def test_retain_grad_on_a_view_that_was_used(harness):
    source = """
    def f(x):
        row = (x.requires_grad_() * 2)[0]
        loss = row.sin().sum()
        row.retain_grad()
        (loss + row.sum()).backward()
        return row.grad
    """
    harness.check_error("f", "x=f32[T,3]", "model.py:6", "before its retain_grad", source=source)


@pytest.mark.parametrize(
    "body",
    [
        "y = x.tanh(); y.data.mul_(2)",
        "z = x * 2; y = z * z; z.data.add_(1)",
        "z = x * 2; y = z[0].sin(); z.data = z.data + 1",
    ],
)
def test_numbers_that_the_way_back_needs_may_not_change(harness, body):
    source = f"def f(x):\n x.requires_grad_()\n {body}\n return torch.autograd.grad(y.sum(), x)"
    fragments = ["model.py:4", "a later gradient needs"]
    options = {"source": source, "sizes": {"T": 4}, "engines": ["vm"]}
    harness.check_error("f", "x=f32[T,3]", *fragments, **options)


def test_a_mask_may_be_applied_again(harness):
    source = """
    def f(x, w):
        h, mask = x[0], w.requires_grad_() > 0
        for t in range(3):
            w.data *= mask
            h = (h @ w + x[t]).tanh()
        return torch.autograd.grad(h.sum(), w)
    """
    harness.check("f", "x=f32[T,3], w=f32[3,3]", source, engines=["vm"])


TRAINING = {
    "windows": """
        for piece in x.split(4):
            h, loss = h.detach(), 0
            for frame in piece:
                h = (h * w + frame).tanh()
                loss = loss + h.square().sum()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
    """,
    "accumulation": """
        for t, frame in enumerate(x):
            (w * frame).sin().sum().backward()
            if t % 3 == 2:
                optimiser.step()
                optimiser.zero_grad()
    """,
    "a new leaf in each step": """
        w = w.detach()
        for frame in x:
            (w.requires_grad_() * frame).sin().sum().backward()
            w = (w - 0.1 * w.grad).detach()
    """,
}


@pytest.mark.parametrize("idiom", TRAINING)
def test_training_in_a_time_loop(harness, idiom):
    source = f"""
    def train(x):
        h, w = x[0] * 0, x[0].clone().requires_grad_()
        optimiser = torch.optim.SGD([w], lr=0.1, momentum=0.5)
        {TRAINING[idiom]}
        return w
    """
    harness.check("train", "x=f32[T,3]", source, engines=["vm"])


def test_the_grad_of_a_carried_leaf_is_refused(harness):
    source = """
    def train(x):
        w = x[0].clone().requires_grad_()
        for frame in x:
            (w * frame).sin().sum().backward()
            w = (w if w.grad is None else w - w.grad).detach().requires_grad_()
        return w
    """
    harness.check_error("train", "x=f32[T,3]", "model.py:6", "which tensor this is", source=source)


@pytest.mark.parametrize(
    ("step", "result"),
    [
        ("pass", "torch.autograd.grad(h.sum(), seen)"),
        ("h.retain_grad()", "h.sum().backward(), [h.grad for h in seen]"),
    ],
)
def test_gradients_for_each_step_of_a_fixed_length(harness, step, result):
    source = f"""
    def f(x):
        h, seen = x.requires_grad_()[0], []
        for frame in x:
            h = (h + frame).tanh()
            {step}
            seen.append(h)
        return {result}
    """
    harness.check("f", "x=f32[8,3]", source, engines=["vm"])


def test_an_unused_gradient_ahead_of_one_through_a_while(harness):
    source = """
    def f(x):
        torch.autograd.grad(x.requires_grad_().sin().sum(), x)
        h = x.abs() + 2
        while h.max() > 1.1:
            h = h.sqrt()
        return torch.autograd.grad(h.sum(), x)
    """
    harness.check("f", "x=f32[T]", source, flags=["-O0"], engines=["vm"])


@pytest.mark.parametrize(
    "between",
    [
        "for frame in x: w.data -= frame",
        "if x.sum() > 0: w.data = w.data - 1",
        "for frame in x: loss = loss + (w * frame).sum(); w.data -= frame",
        "for frame in x: (loss + w.sin().sum()).backward(retain_graph=True); w.data -= w.grad / 9",
    ],
)
def test_a_leaf_stays_itself_through_updates(harness, between):
    source = f"""
    def f(x):
        w = x[0].clone().requires_grad_()
        loss = (w * 2).sum()
        {between}
        (loss + w.square().sum()).backward()
        return w, w.grad
    """
    sizes = [{"T": length} for length in (1, 4, 5, 6)]
    harness.check("f", "x=f32[T,3]", source, sizes=sizes, engines=["vm"])


@pytest.mark.parametrize(
    "body",
    [
        "rows = [y * 2 for y in x]\n with torch.no_grad(): y, z = rows[1], list(x)[2]\n"
        " (y * z * x).sum().backward()",
        "(nn.Parameter(x * 2) * x).sum().backward()",
        "a = x.sin().sum(); b = x.requires_grad_(False).exp().sum()\n"
        " (a + b + x.requires_grad_().square().sum()).backward()",
        "w = x.detach().clone().requires_grad_().detach_(); (w * x).sum().backward()\n"
        " assert not w.requires_grad",
        "ys, seeds = [x.sin().sum(), x[0].cos()], [None, x[0].exp()]\n"
        " torch.autograd.grad(ys, x, seeds, create_graph=True)[0].square().sum().backward()",
    ],
    ids=["items under no_grad", "new parameter", "frozen", "detached in place", "seeds"],
)
def test_what_a_gradient_passes(harness, body):
    source = f"def f(x):\n x.requires_grad_()\n {body}\n return x.grad"
    harness.check("f", "x=f32[T,3]", source, engines=["vm"])


def test_detaching_state_that_may_be_missing(harness):
    source = """
    class Net(nn.GRUCell):
        def forward(self, x):
            total = self.bias_hh.sum()
            for frame in x:
                self.h = super().forward(frame, getattr(self, "h", None))
                total = total + self.h.sum()
                if frame[0] > 0.5:
                    del self.h
            if hasattr(self, "h"):
                self.h = self.h.detach()
            return torch.autograd.grad(total, self.bias_hh)
    """
    harness.check("Net(3, 3)", "x=f32[T,3]", source, calls=3, engines=["vm"])

"""Each gradient rule, and the library's differentiable ops, in float64.

A gradient is held against PyTorch's, and against central differences of rnnc's own forward code.
"""

import pytest
import torch

INPUTS = "x=f64[T,B,4], y=f64[T,B,4], direction=f64[2,T,B,4]"
SIZES = ({"T": 5, "B": 3},)
# fmt: off
GROUPS = {
    "pointwise": [
        "-x", "x.abs()", "x.abs().sqrt()", "x * x.floor() + x.ceil() + x.trunc() + x.round()",
        "x.exp()", "x.expm1()", "x.abs().log()", "x.abs().log1p()", "x.tanh()", "x.sigmoid()",
        "x.erf()", "x.sin()", "x.cos()", "x.tanh().tan()", "x.tanh().asin()", "x.tanh().acos()",
        "torch.atan2(x, y)", "(x.abs() + 0.5) ** y", "x ** 3", "2 ** x", "x + y[0]", "x[:, :1] - y",
        "x * y[..., :1]", "x / (y.abs() + 1)", "torch.fmod(3 * x, y.abs() + 1)",
        "torch.maximum(x, y)", "torch.minimum(x, y[0])", "torch.where(x > y, x, y[0])",
        "x.pow(0)",
    ],
    "layout": [
        "x.permute(2, 0, 1)", "x.flip(0)", "x[1::2, :, 1]", "x[0].expand(3, -1, -1)",
        "x.unfold(2, 2, 1)", "x.transpose(0, 2).reshape(-1)", "torch.cat([x, y, x[:1]])",
        "F.pad(x, (1, 2))", "x.chunk(2, 2)[1] * x.chunk(2, 2)[0]", "x.roll(1, 0)",
        "x.repeat(1, 2, 1)", "x[0].diagonal()", "x.tril()", "torch.stack([x, y], 2)",
        "F.pad(x, (1, 2), mode='reflect')", "F.pad(x, (1, 2), mode='replicate')",
    ],
    "reductions": [
        "x.sum(1)", "x.prod(2)", "x.amax((0, 2))", "x.amin(1)", "x.mean()", "x.max(2).values",
        "x.var(2)", "x.std(0)", "x.logsumexp(1)", "x.norm(dim=2)", "x.softmax(2)",
        "x.log_softmax(0)", "F.normalize(x, dim=2)", "F.cosine_similarity(x, y, dim=2)",
    ],
    "products": [
        "x @ y[0].t()", "x @ y.transpose(1, 2)", "x[0, 0] @ y[0, 0]", "x[0] @ y[0, 0]",
        "x[0, 0] @ y[0].t()", "torch.einsum('tbi,tbj->ij', x, y)", "torch.outer(x[0, 0], y[1, 0])",
        "F.conv1d(x, y[:2, :, :2], y[0, 0, :2], padding=1)",
        "F.conv2d(x[None], y[None, :, :2, :2])",
        "F.conv_transpose1d(x, y.transpose(0, 1)[:, :2], stride=2)",
        "F.conv1d(x.transpose(1, 2), y[:2, :2].permute(2, 0, 1), groups=2, dilation=2)",
    ],
    "kernels": [
        "x[torch.tensor([1, 0, 1])]", "x.gather(2, y.argsort(2)[..., :2])", "x.sort(2).values",
        "x.topk(2, dim=2).values", "x.scatter(2, y.argsort(2)[..., :2], y[..., 2:])",
        "x.scatter_add(2, y.argsort(2) // 2, y)",
        "x.scatter_reduce(2, y.argsort(2) // 2, y, 'prod')",
        "x.scatter_reduce(2, y.argsort(2) // 2, y, 'amax')", "x.cumsum(0)", "x.cumprod(1)",
        "x.cummax(0).values", "x.cummin(2).values", "x.logcumsumexp(0)", "x[y > 0].sum()",
        "torch.fft.rfft(x).abs()", "torch.fft.irfft(torch.fft.rfft(x) * torch.fft.rfft(y))",
        "F.embedding((y > 0).long()[..., 0], x[0])",
    ],
    "layers": [
        "F.relu(x)", "F.leaky_relu(x)", "F.elu(x)", "F.selu(x)", "F.celu(x)", "F.gelu(x)",
        "F.silu(x)", "F.mish(x)", "F.softplus(x)", "F.logsigmoid(x)", "F.softsign(x)",
        "F.hardtanh(x)", "F.hardswish(x)", "F.glu(x)", "x.clamp(-0.5, 0.5)", "x.lerp(y, 0.3)",
        "F.layer_norm(x, (4,), y[0, 0], y[1, 0])", "F.rms_norm(x, (4,), y[0, 0], 1e-5)",
        "F.group_norm(x.transpose(1, 2), 2, y[0, 0], y[1, 0])", "F.max_pool1d(x, 3, 1, 1)",
        "F.avg_pool1d(x, 3, 2, 1)", "F.adaptive_avg_pool1d(x, 3)", "F.mse_loss(x, y)",
        "F.scaled_dot_product_attention(x, y, x + y, is_causal=True)",
        "F.cross_entropy(x[0], y[0].argmax(1))",
        "F.binary_cross_entropy_with_logits(x, y.sigmoid())",
    ],
    "control": [
        "recur(x, y)", "branch(x, y)", "converge(x, y)", "write_in_place(x, y)", "look_back(x, y)",
        "keep_some(x, y)", "stop_early(x, y)", "nest(x, y)",
    ],
}
# fmt: on
SOURCE = """
def recur(x, y):
    h, seen = y[0], []
    for frame in x:
        h = (frame + h @ y[:4, 0]).tanh()
        seen.insert(0, h)
    return torch.stack(seen)

def branch(x, y):
    for t in range(len(x)):
        y = y * x[t].sin() if x[t, 0, 0] > 0 else y + x[t]
    return y

def converge(x, y):
    while x.abs().sum() > 5:
        x = x * y.sigmoid()
    return x

def write_in_place(x, y):
    out = y.clone()
    for t in range(1, len(x)):
        out[t] = (out[t - 1] + x[t] - out[t]).tanh()
    return out

def look_back(x, y):
    seen = [y[0]]
    for frame in x:
        seen.append((torch.stack(seen).square().mean(0) * frame).tanh())
    return torch.stack(seen)

def keep_some(x, y):
    kept = [y[0]]
    for frame in x:
        if frame[0, 0] > 0:
            kept.append(frame * y[1])
    return torch.stack(kept).sum(0)

def stop_early(x, y):
    h, seen = y[0], []
    for t, frame in enumerate(x):
        h = (h * frame).cos()
        seen.append(h)
        if t > 1 and frame[0, 0] > 0:
            break
    return torch.stack(seen).sum(0)

def nest(x, y):
    h = y[0]
    for t in range(len(x)):
        for k in range(t + 1):
            h = (h + x[k] * y[t]).sin()
    return h

def gradients(x, y, direction):
    results = []
    for function in FUNCTIONS:
        inputs = [x.detach().requires_grad_(), y.detach().requires_grad_()]
        loss = (function(*inputs) + 1).sin().sum()
        results.append(torch.stack(torch.autograd.grad(loss, inputs, materialize_grads=True)))
    return results

def differences(x, y, direction):
    results = []
    for function in FUNCTIONS:
        losses = [
            (function(x + step * direction[0], y + step * direction[1]) + 1).sin().sum()
            for step in (1e-6, -1e-6)
        ]
        results.append((losses[0] - losses[1]) / 2e-6)
    return results
"""


@pytest.mark.parametrize("group", GROUPS)
def test_rules(harness, group):
    lambdas = ", ".join(f"lambda x, y: {expression}" for expression in GROUPS[group])
    source = f"FUNCTIONS = [{lambdas}]\n{SOURCE}"
    model = harness.check("gradients", INPUTS, source, sizes=SIZES, engines=["jit", "vm"])

    call = model.draw(SIZES[0])
    gradients = model.run("vm", call.tensors)
    differences = harness.model("differences", INPUTS, source).run("vm", call.tensors)
    for index, expression in enumerate(GROUPS[group]):
        slope = (gradients[f"out.{index}"] * call.tensors["direction"]).sum()
        assert torch.isclose(slope, differences[f"out.{index}"], rtol=1e-6, atol=1e-6), expression


def test_kinks_ties_and_extremes(harness):
    source = """
    def f(x):
        x.requires_grad_()
        rows = x.view(2, 4)
        results = [
            x.abs(), F.relu(x), F.leaky_relu(x), F.elu(x), x.clamp(0, 1), F.hardtanh(x),
            F.softplus(x), F.logsigmoid(x), x.sigmoid(), x.tanh(), x ** 2, x.amax(),
            torch.maximum(x, x.flip(0)), rows.prod(1), rows.cumprod(1), rows.max(1).values,
            (x * 0).norm(), rows.logsumexp(1), rows.log_softmax(1),
        ]
        return [torch.autograd.grad(y.sum(), x, retain_graph=True) for y in results]
    """
    harness.check("f", "x=f32[8]", source, data={"x": [0, 100, 0, 100, -100, 1, 0, -1]})

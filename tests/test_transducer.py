"""The transducer, against its published figures and its recursion in plain PyTorch."""

import math
import re

import pytest
import torch
from harness import rnnc
from inputs import integers

INPUTS = "x=f32[B,T,U,C], y=i32[B,S], frames=i32[N], counts=i32[B]"
SOURCE = """
def graded(**options):
    def run(x, y, frames, counts):
        loss = torchaudio.transforms.RNNTLoss(**options)(x.requires_grad_(), y, frames, counts)
        return loss, torch.autograd.grad(loss.sum(), x)[0]
    return run
"""
SIZES = [
    {"B": 6, "N": 6, "T": 7, "U": 5, "S": 4, "C": 37},
    {"B": 6, "N": 2, "T": 2, "U": 7, "S": 4, "C": 6},
]
DATA = {"y": integers(1, 4), "frames": integers(1, "T"), "counts": integers(0, "S")}


def walk(scores, labels, frames, count, blank):
    """One sample's alphas, betas and cost."""
    nodes = [(t, u) for t in range(frames) for u in range(count + 1)]
    steps = [((t, u), (t + 1, u), scores[t, u, blank]) for t, u in nodes]
    steps += [((t, u), (t, u + 1), scores[t, u, labels[u]]) for t, u in nodes if u < count]
    alphas, betas = {(0, 0): scores.new_zeros(())}, {(frames, count): scores.new_zeros(())}
    for node in nodes[1:]:
        ways = [alphas[start] + score for start, end, score in steps if end == node]
        alphas[node] = torch.stack(ways).logsumexp(0)
    for node in reversed(nodes):
        ways = [betas[end] + score for start, end, score in steps if start == node and end in betas]
        betas[node] = torch.stack(ways).logsumexp(0)
    return alphas, {node: betas[node] for node in nodes}, -betas[0, 0]


def walk_batch(scores, y, frames, counts, blank):
    frames = frames.repeat_interleave(len(scores) // len(frames)).tolist()
    return [walk(*row, blank) for row in zip(scores, y.tolist(), frames, counts.tolist())]


def oracle(blank=-1, clamp=math.inf, reduction="mean", fused_log_softmax=True):
    def run(x, y, frames, counts):
        wide = x.requires_grad_().to(torch.promote_types(x.dtype, torch.float32))
        scores = wide.log_softmax(3) if fused_log_softmax else wide
        costs = torch.stack([row[2] for row in walk_batch(scores, y, frames, counts, blank)])
        gradient = torch.autograd.grad(costs.sum(), wide)[0].clamp(-clamp, clamp)
        if reduction == "mean":
            gradient = gradient / len(costs)
        loss = costs if reduction == "none" else getattr(costs, reduction)()
        return loss.to(x.dtype), gradient.to(x.dtype)

    return run


@pytest.mark.parametrize(
    ("dtype", "options"),
    [
        ("f32", {}),
        ("f32", {"blank": 0, "reduction": "none", "fused_log_softmax": False}),
        ("f64", {"clamp": 0.1}),
        ("f16", {"reduction": "sum"}),
    ],
)
def test_loss_and_gradient(harness, dtype, options):
    inputs = INPUTS.replace("f32", dtype)
    harness.check(
        f"graded(**{options})", inputs, SOURCE, oracle=oracle(**options), sizes=SIZES, data=DATA
    )


def test_lattice(harness):
    def lattice(x, y, frames, counts):
        found = x.new_full((2, *x.shape[:3]), -math.inf)
        for row, (*sides, _) in enumerate(walk_batch(x.log_softmax(3), y, frames, counts, -1)):
            for side, nodes in enumerate(sides):
                for (t, u), value in nodes.items():
                    found[side, row, t, u] = value
        return tuple(found)

    expression = "lambda x, y, frames, counts: rnnc.ops.rnnt_lattice(x, y, frames, counts)"
    harness.check(expression, INPUTS, oracle=lattice, sizes=SIZES, data=DATA)


# The worked examples of warp-transducer and torchaudio.
SMALL = [1, 6, 1, 1, 1, 1, 1, 6, 1, 1, 1, 1, 2, 8, 1, 1, 6, 1, 1, 1, 1, 1, 2, 1, 1, 7, 1, 2, 1, 1]
SMALL_GRADIENT = """
    0.17703132 -0.39992708 0.17703132 0.17703132 -0.13116692 0.12247062 0.12247062 -0.181684
    0.12247062 -0.1857276 0.06269141 0.06269141 0.06928471 0.12624498 -0.32091248 0.05456069
    -0.2182428 0.05456069 0.05456069 0.05456069 0.12073967 0.12073967 -0.48295838 0.12073967
    0.12073967 0.30741188 0.16871123 0.18645471 0.16871123 -0.83128875
"""
PAIR = """
    0.065357 0.787530 0.081592 0.529716 0.750675 0.754135 0.609764 0.868140 0.622532 0.668522
    0.858039 0.164539 0.989780 0.944298 0.603168 0.946783 0.666203 0.286882 0.094184 0.366674
    0.736168 0.166680 0.714154 0.399400 0.535982 0.291821 0.612642 0.324241 0.800764 0.524106
    0.779195 0.183314 0.113745 0.240222 0.339470 0.134160 0.505562 0.051597 0.640290 0.430733
    0.829473 0.177467 0.320700 0.042883 0.302803 0.675178 0.569537 0.558474 0.083132 0.060165
    0.107958 0.748615 0.943918 0.486356 0.418199 0.652408 0.024243 0.134582 0.366342 0.295830
    0.923670 0.689929 0.741898 0.250005 0.603430 0.987289 0.592606 0.884672 0.543450 0.660770
    0.377128 0.358021
"""
PAIR_GRADIENT = """
    -0.186844 -0.062555 0.249399 -0.203377 0.202399 0.000977 -0.141016 0.079123 0.061893
    -0.011552 -0.081280 0.092832 -0.154257 0.229433 -0.075176 -0.246593 0.146405 0.100188
    -0.012918 -0.061593 0.074512 -0.055986 0.219831 -0.163845 -0.497627 0.209240 0.288387
    0.013605 -0.030220 0.016615 0.113925 0.062781 -0.176706 -0.667078 0.367659 0.299419
    -0.356344 -0.055347 0.411691 -0.096922 0.029459 0.067463 -0.063518 0.027654 0.035863
    -0.154499 -0.073942 0.228441 -0.166790 -0.000088 0.166878 -0.172370 0.105565 0.066804
    0.023875 -0.118256 0.094381 -0.104707 -0.108934 0.213642 -0.369844 0.180118 0.189726
    0.025714 -0.079462 0.053748 0.122328 -0.238789 0.116460 -0.598687 0.302203 0.296484
"""


def numbers(text):
    return [float(word) for word in text.split()]


def test_known_answers(harness, engine):
    def run(blank, x, **integer_inputs):
        tensors = {name: torch.tensor(value).int() for name, value in integer_inputs.items()}
        out = models[blank].run(engine, {"x": x} | tensors)
        return out["out.0"].tolist(), out["out.1"]

    models = {
        blank: harness.model(
            f"graded(blank={blank}, reduction='none')", INPUTS, SOURCE, oracle=oracle()
        )
        for blank in (-1, 0)
    }
    costs, gradient = run(
        -1, torch.tensor(SMALL).view(1, 2, 3, 5) / 10, y=[[1, 2]], frames=[2], counts=[2]
    )
    assert costs == pytest.approx([5.09566688538])
    assert gradient.flatten().tolist() == pytest.approx(numbers(SMALL_GRADIENT), abs=1e-6)

    x = torch.tensor(numbers(PAIR)).view(2, 4, 3, 3)
    costs, gradient = run(0, x, y=[[1, 2], [1, 1]], frames=[4, 4], counts=[2, 2])
    assert costs == pytest.approx([4.2806528590890736, 3.9384369822503591])
    assert gradient.flatten().tolist() == pytest.approx(numbers(PAIR_GRADIENT), abs=2e-6)

    costs, _ = run(-1, torch.zeros(4, 3, 2, 2), y=[[0]] * 4, frames=[3, 1], counts=[1] * 4)
    assert costs == pytest.approx([1.673976, 1.673976, 1.386294, 1.386294])

    padded = torch.full((1, 402, 103, 7), math.nan)
    padded[:, :400, :101] = 0
    costs, gradient = run(-1, padded, y=[[1] * 100 + [99]], frames=[400], counts=[100])
    assert costs == pytest.approx([500 * math.log(7) - math.log(math.comb(499, 100))])
    assert gradient.isfinite().all()
    assert not gradient[padded.isnan()].any()


@pytest.mark.parametrize("dtype", ["f32", "f16"])
def test_scratch_is_far_smaller_than_the_logits(harness, dtype):
    inputs = f"x={dtype}[4,50,21,1000], y=i32[4,20], frames=i32[4], counts=i32[4]"
    model = harness.model("graded()", inputs, SOURCE, oracle=oracle())
    workspace = re.search(r"(?i)workspace\D*(\d+)", rnnc("inspect", model.library).stdout)
    assert int(workspace[1]) < 4 * 50 * 21 * 1000 // 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"frames": [3, 4]}, "sample 1 has input length 4"),
        ({"frames": [0, 3]}, "sample 0 has input length 0"),
        ({"counts": [2, 3]}, "sample 1 has target length 3"),
        ({"y": [[1, -1], [1, 2]]}, "sample 0 has label -1 at position 1, which is out of range"),
        ({"y": [[1, 2], [3, 2]]}, "sample 1 has label 3 at position 0, which is the blank"),
        ({"frames": [3, 3, 3]}, "a batch of 2 does not divide among 3"),
    ],
)
def test_errors_name_the_sample(harness, change, message):
    data = {"y": [[1, 2], [1, 2]], "frames": [3, 3], "counts": [2, 2]} | change
    sizes = {"B": 2, "N": 2, "T": 3, "U": 3, "S": 2, "C": 4}
    harness.check_error(
        "graded()", INPUTS, "rnnt_loss", message, source=SOURCE, sizes=sizes, data=data
    )

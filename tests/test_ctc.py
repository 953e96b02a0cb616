"""The CTC loss and decoders, against PyTorch and against enumerating every alignment."""

import collections
import itertools
import math

import pytest
import torch
import torch.nn.functional as F
from inputs import integers, normal

INPUTS = "x=f32[T,B,C], y=i64[B,S], frames=i64[B], counts=i64[B]"
LENGTHS = {"frames": integers(1, "T"), "counts": integers(0, "S")}
WITH_GRADIENT = """
def graded(loss, **options):
    def run(x, y, frames, counts):
        value = loss(x.requires_grad_(), y, frames, counts, **options)
        return value, torch.autograd.grad(value.sum(), x)[0]
    return run

def from_logits(x, *rest, **options):
    return F.ctc_loss(x.log_softmax(-1), *rest, **options)

def every_reduction(x, y, frames, counts):
    losses = [nn.CTCLoss(reduction=name, zero_infinity=True) for name in ("none", "mean", "sum")]
    return [graded(loss)(x.log_softmax(2).detach(), y, frames, counts) for loss in losses]
"""


def sample(x, y, frames, counts):
    tensors = {"y": y, "frames": frames, "counts": counts}
    return {"x": x} | {name: torch.tensor(values) for name, values in tensors.items()}


def test_reductions_with_impossible_samples(harness):
    sizes = [
        {"T": 4, "B": 9, "C": 3, "S": 5},
        {"T": 50, "B": 16, "C": 20, "S": 30},
        {"T": 26, "B": 2560, "C": 37, "S": 18},
    ]
    labels = {"y": lambda shape, sizes: torch.randint(1, sizes["C"], shape)}
    harness.check("every_reduction", INPUTS, WITH_GRADIENT, sizes=sizes, data=LENGTHS | labels)


def test_another_blank_in_float64(harness):
    harness.check(
        "graded(from_logits, blank=4, reduction='none')",
        INPUTS.replace("f32", "f64"),
        WITH_GRADIENT,
        sizes=[{"T": 9, "B": 12, "C": 5, "S": 6}],
        data=LENGTHS | {"y": integers(0, 3)},
    )


def test_concatenated_and_unbatched_targets(harness):
    source = """
    def forms(x, y):
        scores = x.requires_grad_().log_softmax(2)
        joined = F.ctc_loss(scores, y, (len(x), len(x) - 1, len(x)), (2, 0, 5), reduction="none")
        alone = F.ctc_loss(scores[:, 1], y, torch.tensor(len(x)), torch.tensor(7), reduction="none")
        return joined, alone, torch.autograd.grad(joined.sum() + alone, x)
    """
    harness.check(
        "forms", "x=f32[T,3,6], y=i32[7]", source, sizes=[{"T": 15}], data={"y": integers(1, 5)}
    )


def test_batches_with_nothing_in_them(harness, engine):
    model = harness.model("graded(F.ctc_loss, reduction='sum')", INPUTS, WITH_GRADIENT)
    for steps, batch, longest in (0, 2, 3), (3, 0, 3), (3, 2, 0):
        sizes = {"T": steps, "B": batch, "C": 4, "S": longest}
        data = {
            "x": torch.full((steps, batch, 4), -1.0),
            "frames": [steps] * batch,
            "counts": [0] * batch,
        }
        out = model.run(engine, model.draw(sizes, data).tensors)
        assert out["out.0"].item() == pytest.approx(steps * batch)
        assert out["out.1"].shape == (steps, batch, 4)


def test_known_answers(harness, engine):
    model = harness.model("graded(F.ctc_loss, reduction='none')", INPUTS, WITH_GRADIENT)
    halves = torch.tensor([0.5, 0.5, 0.0]).log().expand(2, 3, 3)
    out = model.run(engine, sample(halves, [[1, 1]] * 3, [2, 2, 0], [0, 2, 0]))
    assert out["out.0"].tolist() == [pytest.approx(1.386294), math.inf, 0]
    assert out["out.1"][:, 0].flatten().tolist() == pytest.approx([-0.5, 0.5, 0] * 2)

    # Far below what a double can hold, and no rescaling of a frame would save it.
    unlikely = torch.tensor([0.0, -2000.0, -1e30]).expand(3, 1, 3)
    out = model.run(engine, sample(unlikely, [[1]], [3], [1]))
    assert out["out.0"].item() == pytest.approx(2000 - math.log(3))


def test_long_inputs_are_closer_to_float64_than_pytorch(harness):
    model = harness.model("graded(from_logits, reduction='sum')", INPUTS, WITH_GRADIENT)
    data = {"y": integers(1, 31), "frames": [1000] * 2, "counts": [100] * 2}
    call = model.draw({"T": 1000, "B": 2, "C": 32, "S": 100}, data)
    truth = model.expect([call], wide=True)["out.1"]
    theirs = (model.expect([call], wide=False)["out.1"] - truth).abs().max()
    for engine in harness.engines:
        ours = (model.run(engine, call.tensors)["out.1"] - truth).abs().max()
        assert ours < min(1e-5, theirs / 10)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"frames": [4, 5]}, "sample 1 has input length 5"),
        ({"counts": [-1, 2]}, "sample 0 has target length -1"),
        ({"counts": [1, 3]}, "sample 1 has target length 3"),
        ({"y": [[1, 2], [1, 3]]}, "sample 1 has label 3 at position 1, which is out of range"),
        ({"y": [[0, 2], [1, 2]]}, "sample 0 has label 0 at position 0, which is the blank"),
    ],
)
def test_errors_name_the_sample(harness, change, message):
    data = {"y": [[1, 2], [1, 2]], "frames": [4, 4], "counts": [2, 2]} | change
    harness.check_error(
        "lambda x, y, frames, counts: F.ctc_loss(x, y, frames, counts)",
        INPUTS,
        "ctc_loss",
        message,
        sizes={"T": 4, "B": 2, "C": 3, "S": 2},
        data=data,
    )


def test_concatenated_targets_must_match_their_lengths(harness):
    loss = "lambda x, y, counts: F.ctc_loss(x, y, (9, 9), counts)"
    for counts, message in (
        ([2, 1], "add up to 3, but there are 4"),
        ([2, 3], "sample 1 has target"),
    ):
        data = {"y": [1, 2, 1, 2], "counts": counts}
        harness.check_error(loss, "x=f32[9,2,3], y=i64[4], counts=i64[2]", message, data=data)


def test_keras_loss_and_greedy_decoding(harness):
    source = """
    def run(x, y, frames, counts):
        return (
            ops.ctc_loss(y, x, counts, frames),
            ops.ctc_decode(x, frames),
            ops.ctc_decode(x, frames, merge_repeated=False, mask_index=None),
            ops.ctc_decode(x, frames, mask_index=-1),
            ops.ctc_loss([[1, 2], [3, 0]], x[:2], [2, 1], [9, 4]),
        )
    """
    data = {"y": integers(1, 3), "frames": integers(8, "T"), "counts": integers(1, 4)}
    inputs = "x=f32[B,T,4], y=i32[B,4], frames=i32[B], counts=i32[B]"
    harness.check("run", inputs, source, sizes=[{"T": 20, "B": 5}], data=data)


def labellings(log_probs, blank, merge, width):
    """Each labelling's probability, likeliest first. A width of None enumerates them all."""
    alignments = {((), blank): 1.0}
    for frame in log_probs.exp().tolist():
        grown, totals = collections.Counter(), collections.Counter()
        for ((labels, last), before), (label, now) in itertools.product(
            alignments.items(), enumerate(frame)
        ):
            after = labels if label == blank or (merge and label == last) else (*labels, label)
            grown[after, label] += before * now
            totals[after] += before * now
        kept = dict(totals.most_common(width))
        alignments = {key: value for key, value in grown.items() if key[0] in kept}
    return list(kept.items())


@pytest.mark.parametrize(
    ("steps", "classes", "blank", "merge", "width"),
    [(5, 3, 0, True, None), (4, 4, 2, False, None), (30, 3, 2, True, 4), (12, 30, 0, True, 20)],
)
def test_beam_search(harness, steps, classes, blank, merge, width):
    options = f"'beam_search', {width or 200}, 4, {merge}, {blank}"
    model = harness.model(
        f"lambda x, frames: ops.ctc_decode(x, frames, {options})",
        "x=f64[B,T,C], frames=i64[B]",
        oracle=lambda x, frames: None,
    )
    frames = [steps, steps - 1, 2, 1] * 2
    call = model.draw({"B": 8, "T": steps, "C": classes}, {"x": normal(0, 1.5), "frames": frames})
    for engine in harness.engines:
        out = model.run(engine, call.tensors)
        for row, scores in enumerate(F.log_softmax(call.tensors["x"], 2)):
            best = [*labellings(scores[: frames[row]], blank, merge, width), ((), 0.0)][:4]
            paths = [[*labels, *[-1] * (steps - len(labels))] for labels, _ in best]
            assert out["out.0"][:, row].tolist() == paths
            assert out["out.1"][row].exp().tolist() == pytest.approx(
                [p for _, p in best], rel=1e-9, abs=0
            )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("strategy='best'", "strategy is 'best'"),
        ("strategy='beam_search', beam_width=2, top_paths=3", "top_paths is 3"),
        ("mask_index=4", "the blank is 4"),
    ],
)
def test_bad_decoding_options(harness, options, message):
    decode = f"lambda x, frames: ops.ctc_decode(x, frames, {options})"
    harness.check_error(decode, "f32[B,T,4], i64[B]", "ctc_decode", message)

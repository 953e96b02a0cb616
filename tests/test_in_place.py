"""A step's cost does not grow with the buffer or the list that it adds to."""

import pytest
from harness import TEST_MODELS, rnnc
from inputs import integers

SOURCE = TEST_MODELS / "in_place.py"
INPUTS = "f32[T,B,5]"
LOOPS = ["conditional_delay", "delay_by_rows", "scattered_delay", "cache", "consumed"]
GRADIENTS = [f"with_gradient({name})" for name in ("last_row", "last_item", "chunks", "both_ends")]


@pytest.mark.parametrize("model", [*LOOPS, *GRADIENTS])
def test_results(harness, model):
    harness.check(model, INPUTS, SOURCE, engines=("so", "vm"))


def test_a_checked_index_is_batched_over_time(harness):
    source = """
        class Net(nn.RNNCell):
            def forward(self, tokens):
                h = None
                for token in tokens:
                    h = super().forward(F.one_hot(token, 7).to(self.bias_ih), h)
                return h
    """
    model = harness.check("Net(7, 9)", "tokens=i64[T,B]", source, data={"tokens": integers(0, 6)})
    ir = rnnc("compile", *model.arguments, "--emit", "ir").stdout
    assert "kernel=bounded" in ir
    assert "kernel=bounded" not in ir[ir.rindex(" loop ") :]


def nests_in_loops(plan):
    loops = []
    for line in plan.splitlines():
        depth = len(line) - len(line.lstrip())
        loops = [outer for outer in loops if outer < depth]
        if line.split()[:1] == ["loop"]:
            loops.append(depth)
        elif line.split()[:1] == ["nest"] and loops:
            yield line.strip()


@pytest.mark.parametrize("model", [*LOOPS, *GRADIENTS[:2], "both_ends"])
def test_no_step_sweeps_the_whole(model):
    plan = rnnc("compile", SOURCE, "--model", model, "--inputs", INPUTS, "--emit", "plan").stdout
    nests = list(nests_in_loops(plan))
    assert nests
    assert not [nest for nest in nests if "T" in nest or "*t" in nest]

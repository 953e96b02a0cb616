"""A quick slice of the hunt for miscompiles."""

import pytest
from random_programs.compare import VARIANTS, Trial
from random_programs.generate import generate

GROUP = 5


@pytest.mark.parametrize(("number", "variant"), enumerate(VARIANTS))
def test_random_programs(tmp_path, number, variant):
    seeds = range(number * GROUP, (number + 1) * GROUP)
    trial = Trial(tmp_path, {seed: generate(seed) for seed in seeds}, seeds[0])
    assert not all(map(trial.is_ill_conditioned, seeds))
    assert trial.faults(VARIANTS[variant]) == {}


def test_a_wrong_number_is_noticed(tmp_path):
    trial = Trial(tmp_path, {0: generate(0)}, 0)
    results = trial.run(VARIANTS["vm"])
    assert trial.fault(results, 0) is None
    results["out.p0.0"].view(-1)[-1] += 0.01
    assert "1 of" in trial.fault(results, 0)

"""A quick slice of the hunt for miscompiles."""

import pytest
from random_programs.compare import VARIANTS, Trial
from random_programs.generate import generate

GROUP = 8


@pytest.mark.parametrize(("number", "variant"), enumerate(VARIANTS))
def test_random_programs(tmp_path, number, variant):
    seeds = range(number * GROUP, (number + 1) * GROUP)
    trial = Trial(tmp_path, {seed: generate(seed) for seed in seeds}, seeds[0])
    assert not all(map(trial.is_ill_conditioned, seeds))
    assert trial.faults(VARIANTS[variant]) == {}

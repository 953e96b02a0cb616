"""A quick slice of the hunt for miscompiles."""

import pytest
from random_programs.compare import VARIANTS, trial_of

GROUP = 8


@pytest.mark.parametrize(("number", "variant"), enumerate(VARIANTS))
def test_random_programs(tmp_path, number, variant):
    trial = trial_of(tmp_path, range(number * GROUP, (number + 1) * GROUP))
    assert sum(not trial.is_ill_conditioned(seed) for seed in trial.programs) > GROUP / 2
    assert trial.faults(VARIANTS[variant]) == {}


def test_a_wrong_number_is_noticed(tmp_path):
    trial = trial_of(tmp_path, [0])
    [(case, results)] = trial.run(VARIANTS["vm"])
    assert case.fault(results, 0) is None
    results["out.p0.0"].view(-1)[-1] += 0.01
    assert "1 of" in case.fault(results, 0)

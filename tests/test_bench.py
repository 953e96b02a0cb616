"""The benchmark's checks and arithmetic. Nothing here is timed."""

import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from harness import ROOT

sys.path.insert(0, str(ROOT))

from bench import cases, measure, networks, report
from bench.__main__ import SUITES
from bench.machine import Level, Machine, build_probe
from bench.problem import Problem

SMALL = replace(cases.recurrent("layer-norm LSTM", 4, 2, 8, target=3), peers=(cases.EAGER,))
MACHINE = Machine("", 100, [Level("L1", 1000, 200), Level("memory", float("inf"), 10)])


def test_every_case_names_a_model():
    with torch.device("meta"):
        for suite in SUITES.values():
            assert len({case.name for case in suite}) == len(suite)
            for case in suite:
                assert isinstance(eval(case.model, vars(networks)), torch.nn.Module)


def test_results_are_checked_before_anything_is_timed(tmp_path):
    row, problem = measure.Row(SMALL), Problem(SMALL, tmp_path)
    assert list(measure.line_up(row, problem)) == [measure.OURS, cases.EAGER]
    assert max(row.errors.values()) < 1e-5
    problem.exact[0][-1] += 0.01
    with pytest.raises(ArithmeticError, match="rnnc is off by"):
        measure.line_up(row, problem)


def test_the_limit_is_the_slower_of_computing_and_reading():
    assert MACHINE.limit(cases.Work(10**6, 1000, 10), 1) == ("FMA", 10)
    assert MACHINE.limit(cases.Work(10**3, 3000, 10), 1) == ("memory", pytest.approx(2.05))
    assert MACHINE.limit(cases.Work(10**3, 2000, 10), 2) == ("L1", pytest.approx(0.05))


def test_a_missed_target_is_published_as_missed(tmp_path):
    rows = [measure.Row(SMALL, {measure.OURS: 10, cases.EAGER: time}) for time in (20, 80)]
    page = tmp_path / "page.md"
    page.write_text("before\n<!-- figures -->\nstale\n<!-- end of figures -->\nafter\n")
    report.publish(report.suite_table(rows, MACHINE), page)
    text = page.read_text()
    assert "| 2.00x | 3x, **missed** |" in text
    assert "| 8.00x | 3x, met |" in text
    assert "Geometric mean over the best peer: 4.00x" in text
    assert text.startswith("before") and text.endswith("after\n") and "stale" not in text


def test_the_probe_builds(tmp_path):
    assert "usage" in subprocess.run([build_probe(tmp_path)], capture_output=True, text=True).stderr

"""Each tests/passes/*.ir goes through the passes on its first line, and then through FileCheck."""

import shutil
import subprocess

import pytest
from harness import ROOT, rnnc

FILECHECK = shutil.which("FileCheck-19") or "FileCheck"
FIRST_LINE = "# passes:"


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/passes/*.ir")), ids=lambda path: path.stem)
def test_pass(path):
    first_line = path.read_text().partition("\n")[0]
    assert first_line.startswith(FIRST_LINE), f"{path} must start with '{FIRST_LINE} a,b'"
    passes = first_line.removeprefix(FIRST_LINE).replace(" ", "")
    output = rnnc("opt", path, "--passes", passes).stdout
    verdict = subprocess.run([FILECHECK, path], input=output, capture_output=True, text=True)
    assert verdict.returncode == 0, verdict.stderr


def test_flops_count_the_dearer_branch_and_admit_what_is_unknown(harness):
    source = """
    def branches(x, w):
        for row in x:
            w = (w @ w.t()).tanh() if row[0] > 0 else w + 1
        return w

    def halves(x):
        while x[0] > 1:
            x = x / 2
        return x
    """
    counted = harness.model("branches", "f32[T, 2], f32[3, 3]", source)
    assert f"({2 * 3**3 + 3**2}*T)" in rnnc("inspect", *counted.target("vm")).stdout
    unknown = harness.model("halves", "f32[T]", source)
    assert "(T + ?)" in rnnc("inspect", *unknown.target("vm")).stdout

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

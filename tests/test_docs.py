"""Runs the manual's examples, a page at a time, against an installed rnnc.

A block whose first line is a comment that holds only a file's name is saved as that file. Any other
`sh` block is run, and any other `python` block is run after the page's earlier ones.
"""

import os
import re
import sys

import pytest
import torch.nn.functional as F
from harness import ROOT
from programs import BUILD, run

PAGES = ["getting-started", "language", "cli", "c-api", "python", "gradients", "keras"]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:# |/\* )(\w+\.\w+)(?: \*/)?\n")

# What the README leaves to its reader, beyond the files of "Getting started".
README_SETTING = """
import os, rnnc
os.rename("expected.safetensors", "from_torch.safetensors")
module, x = torch.nn.LSTM(5, 4), torch.randn(6, 1, 5)
"""


def blocks_of(page):
    return BLOCK.findall((ROOT / "docs" / f"{page}.md").read_text())


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", prefix)
    libraries = next(prefix.rglob("pkgconfig")).parent
    return os.environ | {
        "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": libraries / "pkgconfig",
        "LD_LIBRARY_PATH": libraries,
        "PYTHONPATH": BUILD / "python",
    }


def run_blocks(blocks, folder, environment):
    script = ["import subprocess"]
    for language, text in blocks:
        if name := FILE_NAME.match(text):
            (folder / name[1]).write_text(text)
        elif language == "sh":
            script.append(
                f"subprocess.run(['bash', '-euo', 'pipefail', '-c', {text!r}], check=True)"
            )
        elif language == "python":
            script.append(text)
    assert len(script) > 1
    (folder / "page.py").write_text("\n".join(script))
    run(sys.executable, "page.py", cwd=folder, env=environment)


@pytest.mark.parametrize("page", PAGES)
def test_examples(page, tmp_path, environment):
    run_blocks(blocks_of(page), tmp_path, environment)


def test_the_readme(tmp_path, environment):
    blocks = BLOCK.findall((ROOT / "README.md").read_text())
    own_model = [block for block in blocks if not block[1].startswith("scripts/")]
    (tmp_path / "build").symlink_to(BUILD)
    model_and_data = blocks_of("getting-started")[:2]
    run_blocks([*model_and_data, ("python", README_SETTING), *own_model], tmp_path, environment)


def test_the_op_that_is_added(harness):
    ((_, definition),) = blocks_of("ops")
    source = f"from torch import Tensor\nfrom torch._op import real_op\n{definition}"

    def oracle(input):
        return F.softsign(input)

    harness.check("lambda input: softsign(input)", "f32[T,3]", source, oracle=oracle)


def test_no_page_with_code_is_left_out():
    elsewhere = {"ops", "silero-vad", "performance"}  # above, test_silero_vad.py, bench/
    pages = {path.stem for path in (ROOT / "docs").glob("*.md")}
    with_code = {page for page in pages if any(kind != "text" for kind, _ in blocks_of(page))}
    assert with_code == {*PAGES, *elsewhere}


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"

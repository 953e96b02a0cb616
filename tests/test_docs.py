"""Runs the manual's examples, a page at a time, against an installed rnnc.

Every block is fenced, and is one of these:
- a file, whose first line is a comment with only its name, and which a later block uses;
- `sh`, which is run, or `python`, which is run after the page's earlier ones;
- `ir`, which is parsed and verified;
- `text`, which is output or a diagram;
- listed in ELSEWHERE.
"""

import os
import re
import sys
from pathlib import Path

import pytest
import torch.nn.functional as F
from harness import ROOT
from programs import BUILD, run

PAGES = {path.stem: path.read_text() for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:# |/\* )((\w+)\.\w+)(?: \*/)?\n")

# How the blocks start that are not run here.
ELSEWHERE = (
    "scripts/quickstart.sh",  # builds rnnc, and then runs these very tests
    "bench/run",  # installs other runtimes and times them for minutes
    "@real_op",  # test_the_op_that_is_added
)

# What a page leaves to its reader. The README also gets the files of "Getting started".
SETTINGS = {
    "README": """
import os, rnnc
os.rename("expected.safetensors", "from_torch.safetensors")
module, x = torch.nn.LSTM(5, 4), torch.randn(6, 1, 5)
""",
    "silero-vad": """
import wave
with wave.open("recording.wav", "wb") as file:
    file.setparams((1, 2, 16000, 0, "NONE", ""))
    file.writeframes(bytes(4096))
""",
}


def examples_of(page):
    blocks = BLOCK.findall(PAGES[page])
    return [
        (kind, text) for kind, text in blocks if kind != "text" and not text.startswith(ELSEWHERE)
    ]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BUILD, "--prefix", prefix)
    libraries = next(prefix.rglob("pkgconfig")).parent
    return os.environ | {
        "PATH": f"{prefix / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "RNNC": prefix / "bin" / "rnnc",
        "PKG_CONFIG_PATH": libraries / "pkgconfig",
        "LD_LIBRARY_PATH": libraries,
        "PYTHONPATH": BUILD / "python",
    }


def shell(text):
    return f"subprocess.run(['bash', '-euo', 'pipefail', '-c', {text!r}], check=True)"


@pytest.mark.parametrize("page", sorted(filter(examples_of, PAGES)))
def test_examples(page, tmp_path, environment):
    blocks = [("python", SETTINGS.get(page, "")), *examples_of(page)]
    if page == "README":
        blocks = examples_of("getting-started")[:2] + blocks
    script = ["import subprocess"]
    for index, (kind, text) in enumerate(blocks):
        if name := FILE_NAME.match(text):
            (tmp_path / name[1]).write_text(text)
        elif kind == "ir":
            (tmp_path / f"{index}.ir").write_text(text)
            script.append(shell(f"rnnc opt {index}.ir --passes dce"))
        else:
            script.append(shell(text) if kind == "sh" else text)
    for name, target in (
        ("build", BUILD),
        ("examples", ROOT / "examples"),
        ("tests", ROOT / "tests"),
    ):
        if re.search(rf"(^|\s)({name}/|cd {name})", "".join(text for _, text in blocks)):
            (tmp_path / name).symlink_to(target)
    (tmp_path / "page.py").write_text("\n".join(script))
    run(sys.executable, "page.py", cwd=tmp_path, env=environment)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_no_block_is_left_out(page):
    unfenced = re.search(
        r"\n\n(    |\t).*|^\s*(```|~~~).*", BLOCK.sub("", PAGES[page]), re.MULTILINE
    )
    assert unfenced is None
    blocks = examples_of(page)
    for index, (kind, text) in enumerate(blocks):
        if name := FILE_NAME.match(text):
            user = "cmake" if name[2] == "CMakeLists" else name[2]
            assert any(user in later for _, later in blocks[index + 1 :]), f"{name[1]} is not used"
        else:
            assert kind in ("sh", "python", "ir"), f"nothing runs:\n{text}"


def test_the_op_that_is_added(harness):
    (definition,) = (text for _, text in BLOCK.findall(PAGES["ops"]) if text.startswith("@real_op"))
    source = f"from torch import Tensor\nfrom torch._op import real_op\n{definition}"

    def oracle(input):
        return F.softsign(input)

    harness.check("lambda input: softsign(input)", "f32[T,3]", source, oracle=oracle)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"

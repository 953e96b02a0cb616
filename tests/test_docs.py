"""Runs the manual's examples, a page at a time, against an installed rnnc.

A block whose first line is a comment that holds only a file's name is saved as that file. Any other
`sh` block is run, and any other `python` block is run after the page's earlier ones.
"""

import os
import re
import sys

import pytest
from harness import ROOT
from programs import BUILD, run

PAGES = ["getting-started", "language", "cli", "c-api", "python"]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:# |/\* )(\w+\.\w+)(?: \*/)?\n")


@pytest.mark.parametrize("page", PAGES)
def test_examples(page, tmp_path):
    prefix = tmp_path / "prefix"
    run("cmake", "--install", BUILD, "--prefix", prefix)
    libraries = next(prefix.rglob("pkgconfig")).parent
    environment = os.environ | {
        "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": libraries / "pkgconfig",
        "LD_LIBRARY_PATH": libraries,
        "PYTHONPATH": BUILD / "python",
    }
    script = ["import subprocess"]
    for language, text in BLOCK.findall((ROOT / "docs" / f"{page}.md").read_text()):
        if name := FILE_NAME.match(text):
            (tmp_path / name[1]).write_text(text)
        elif language == "sh":
            script.append(
                f"subprocess.run(['bash', '-euo', 'pipefail', '-c', {text!r}], check=True)"
            )
        elif language == "python":
            script.append(text)
    assert len(script) > 1
    (tmp_path / "page.py").write_text("\n".join(script))
    run(sys.executable, "page.py", cwd=tmp_path, env=environment)


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text()))
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"

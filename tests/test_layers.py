"""Each folder includes only what the table in docs/architecture.md lets it use."""

import re

from harness import ROOT

ROW = re.compile(r"^\| ((?:`[\w/]+/`(?:, )?)+) \|.*\|(.*)\|$", re.MULTILINE)
INCLUDE = re.compile(r'^\s*#\s*include ["<](?:include/)?(.+?)[">]', re.MULTILINE)
LIBRARIES = ("rnnc/", "llvm-c/", "jansson.h", "zip.h")
SOURCES = (".c", ".h", ".cpp", ".def", ".l", ".y")


def quoted(text):
    return tuple(re.findall(r"`(.+?)`", text))


def test_includes_obey_the_table():
    rows = ROW.findall((ROOT / "docs" / "architecture.md").read_text())
    allowed = {folder: quoted(uses) for folders, uses in rows for folder in quoted(folders)}
    assert {"support/", "frontend/", "codegen/llvm/", "python/"} <= allowed.keys()
    governed = (*allowed, "tests/", *LIBRARIES)
    breaches = []
    for path in (path for folder in allowed for path in (ROOT / folder).rglob("*")):
        if path.suffix in SOURCES:
            name = str(path.relative_to(ROOT))
            usable = [
                use for own in allowed if name.startswith(own) for use in (own, *allowed[own])
            ]
            breaches += [
                f"{name} includes {header}"
                for header in INCLUDE.findall(path.read_text())
                if header.startswith(governed) and not header.startswith(tuple(usable))
            ]
    assert breaches == []

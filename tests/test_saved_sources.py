"""Sources as people save them, and hosts as people set them up, give the same library."""

import os
import subprocess

import pytest
from harness import rnnc

MODEL = '''\
"""Réseau à
deux lignes"""
import torch
from couche import Couche

def réseau():
    if len(f"{0.25:.1f}".split(".")) == 2 and \\
            len(__name__) > 0:
        return Couche(float("1.5") * len("""é
"""))
'''

LAYER = """\
import torch
class Couche(torch.nn.Module):
    def __init__(self, échelle):
        super().__init__()
        self.µ = torch.nn.Parameter(torch.full((3,), 0.125))
        self.échelle = échelle
    def forward(self, entrée):
        return entrée * self.échelle + self.µ * 2.5e-1
"""

WAYS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "byte order mark": lambda text: text.encode("utf-8-sig"),
    "tabs": lambda text: text.replace("    ", "\t").encode(),
    "form feeds": lambda text: text.replace("import torch", "\fimport torch\f").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "latin-1": lambda text: ("# -*- coding: latin-1 -*-\n" + text).encode("latin-1"),
}

COMMA_LOCALE = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep "."\ngrouping 3\nEND LC_NUMERIC\n'

# Preloaded, this makes the command a host that has called setlocale.
USE_LOCALE = """
#include <locale.h>
#include <stdlib.h>
__attribute__((constructor)) static void use_locale(void) {
    if (!setlocale(LC_NUMERIC, "comma") || *localeconv()->decimal_point != ',')
        abort();
}
"""


def results(folder, save=str.encode, **options):
    folder.mkdir()
    (folder / "mon modèle.py").write_bytes(save(MODEL))
    (folder / "couche.py").write_bytes(save(LAYER))
    library, data = folder / "lib réseau.so", folder / "out"
    source = [folder / "mon modèle.py", "--model=réseau()", "--inputs=entrée=2.5"]
    rnnc("compile", *source, "-o", library, **options)
    rnnc("run", library, "-o", data, **options)
    assert "\u03bc" in rnnc("inspect", library).stdout  # Python's own spelling of the weight's name
    return data.read_bytes()


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return results(tmp_path_factory.mktemp("sources") / "clean")


@pytest.mark.parametrize("way", WAYS)
def test_a_source_saved_another_way(tmp_path, clean, way):
    assert results(tmp_path / "a folder", WAYS[way]) == clean


def test_a_host_with_a_decimal_comma(tmp_path, clean):
    # localedef fails over the categories that are left out, but writes the one that is there.
    subprocess.run(
        ["localedef", "-c", tmp_path / "comma"], input=COMMA_LOCALE.encode(), capture_output=True
    )
    preload = tmp_path / "use_locale.so"
    subprocess.run(
        ["cc", "-xc", "-", "-shared", "-fPIC", "-o", preload], input=USE_LOCALE.encode(), check=True
    )
    environment = os.environ | {"LOCPATH": str(tmp_path), "LD_PRELOAD": str(preload)}
    assert results(tmp_path / "a folder", env=environment) == clean

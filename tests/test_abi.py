"""Hosts and libraries of the first release keep working. tests/hosts/abi_1* stand for them."""

import re

import pytest
import torch
from harness import ROOT, assert_mentions, rnnc, save_tensors
from programs import BUILD, HOSTS, exported_names, run
from safetensors.torch import load_file

FROZEN = (HOSTS / "abi_1.h").read_text()


def old_library(folder, *flags):
    run("cc", "-shared", "-fPIC", *flags, HOSTS / "abi_1.c", "-o", folder / "libold.so")
    return folder / "libold.so"


def test_the_command_runs_an_old_library(tmp_path):
    library, output = old_library(tmp_path), tmp_path / "out.safetensors"
    data = save_tensors({"x": torch.ones(3), "y": torch.arange(3.0)}, tmp_path / "in.safetensors")
    rnnc("run", library, "--method", "second", "--data", data, "-o", output)
    assert load_file(output)["out"].tolist() == [0, 2, 4]
    assert_mentions(rnnc("inspect", library).stdout, "Doubler", "f64[7]", "parameters: 7", "56")
    assert "one thread is plenty" in rnnc("bench", library, "--threads", 2, status=1).stderr


def test_an_unknown_version_is_refused(tmp_path):
    library = old_library(tmp_path, "-DVERSION=999")
    assert "ABI version 999" in rnnc("inspect", library, status=1).stderr


def test_an_old_host_works_with_old_and_new_libraries(tmp_path):
    compiler = [BUILD / "librnnc.so.0", f"-Wl,-rpath,{BUILD}"]
    run("cc", HOSTS / "abi_1_host.c", *compiler, "-o", tmp_path / "host")
    run("./host", old_library(tmp_path), cwd=tmp_path)


@pytest.mark.parametrize("name", ["librnnc-runtime.so.0", "librnnc.so.0"])
def test_the_exported_functions(name):
    """A function that a later release adds is listed here, so that none is added by accident."""
    text = FROZEN.split("/* librnnc.so.0 only */")[0] if "runtime" in name else FROZEN
    assert exported_names(BUILD / name) == set(re.findall(r"\b(rnnc_\w+)\(", text))


def test_every_field_and_constant_is_where_it_was():
    facts = [f"(int)V1_{name} == (int)RNNC_{name}" for name in re.findall(r"\bV1_(\w+)", FROZEN)]
    for body, name in re.findall(r"struct \{(.*?)\} V1(\w+);", FROZEN, re.DOTALL):
        old, new = f"V1{name}", f"Rnnc{name}"
        facts.append(f"sizeof({old}) {'<=' if name == 'Options' else '=='} sizeof({new})")
        declarators = re.sub(r"\)\(.*?\)|\[\d+\]", "", body, flags=re.DOTALL)
        for field in set(re.findall(r"(\w+)[,;]", declarators)) - {"reserved"}:
            facts.append(f"offsetof({old}, {field}) == offsetof({new}, {field})")
            facts.append(f"sizeof((({old} *)0)->{field}) == sizeof((({new} *)0)->{field})")
    assert any("profile" in fact for fact in facts)
    text = "#include <rnnc/compiler.h>\n" + FROZEN.replace("rnnc_", "v1_")
    text += "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts)
    run("cc", "-fsyntax-only", "-I", ROOT / "include", "-xc", "-", input=text)

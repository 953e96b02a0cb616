"""The installed libraries, as programs that are built outside the tree use them."""

import os
import shutil

import pytest
from harness import MODELS, ROOT, rnnc
from programs import BUILD, EXAMPLES, HOSTS, STRICT, exported_names, needed_libraries, run

SMOOTHED = ["0", "4", "6", "7", "3.5"]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after installing, as a package's files are."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "staged")
    return (folder / "staged").rename(folder / "prefix")


def pkg_config(prefix, name):
    folder = next(prefix.rglob("pkgconfig"))
    flags = run(
        "pkg-config", "--cflags", "--libs", name, env=os.environ | {"PKG_CONFIG_PATH": folder}
    )
    return [*flags.stdout.split(), f"-Wl,-rpath,{folder.parent}"]


@pytest.mark.parametrize(
    "name, headers", [("rnnc-runtime", ["runtime.h"]), ("rnnc", ["runtime.h", "compiler.h"])]
)
def test_a_library_exports_exactly_its_headers_functions(prefix, name, headers):
    library = next(prefix.rglob(f"lib{name}.so"))
    text = "".join((ROOT / "include" / "rnnc" / header).read_text() for header in headers)
    declared = {
        part.split("(")[0].split()[-1].lstrip("*") for part in text.split("\nRNNC_API ")[1:]
    }
    assert exported_names(library) == declared
    assert f"soname: [lib{name}.so.0]" in run("readelf", "-d", library).stdout


def test_the_runtime_loads_models_from_cpp_without_llvm(prefix, harness):
    assert needed_libraries(next(prefix.rglob("librnnc-runtime.so"))) <= {"libc", "libm"}
    host = harness.folder / "loader"
    run("c++", *STRICT, HOSTS / "loader.cpp", *pkg_config(prefix, "rnnc-runtime"), "-o", host)
    libraries = [harness.model("lambda x: -x", f"f32[T,{n}]").library for n in (3, 5)]
    assert run(host, *libraries).stdout.splitlines() == ["f32[T, 3]", "f32[T, 5]"]


def test_the_jit_example_builds_with_pkg_config(prefix, tmp_path):
    host = tmp_path / "host"
    run("cc", *STRICT, EXAMPLES / "jit" / "host.c", *pkg_config(prefix, "rnnc"), "-o", host)
    assert run(host).stdout.split() == SMOOTHED


def test_a_cmake_project_compiles_its_model_and_again_when_that_changes(prefix, tmp_path):
    examples, build = shutil.copytree(EXAMPLES, tmp_path / "examples"), tmp_path / "build"
    source = shutil.copytree(MODELS, tmp_path / "models") / "layer_norm_lstm.py"
    run("cmake", "-S", examples, "-B", build, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    assert run(build / "jit_host").stdout.split() == SMOOTHED
    before = run(build / "compiled_host").stdout
    assert before.count("chunk") == 4

    assert "Compiling the model" not in run("cmake", "--build", build).stdout
    source.write_text(source.read_text().replace("sigmoid(read)", "tanh(read)"))
    run("cmake", "--build", build)
    assert run(build / "compiled_host").stdout != before


def test_the_installed_command_works(prefix):
    assert run(prefix / "bin" / "rnnc", "--version").stdout == rnnc("--version").stdout

"""Each way of installing the Python package, into a clean folder outside the checkout."""

import os
import shutil
import sys

import pytest
from harness import MODELS, ROOT
from programs import run

USE = f"""if True:
    import sys
    sys.modules["torch"] = None
    import importlib.resources, numpy, rnnc
    assert rnnc.__file__.startswith(sys.argv[1])
    assert importlib.resources.files("rnnc").joinpath("py.typed").is_file()
    x = numpy.ones((5, 2, 3), "f4")
    path = {str(MODELS / "gru.py")!r}
    jit = rnnc.compile(path, "f32[T,B,3]", model="gru(3, 4)", random_weights=0)
    assert numpy.allclose(jit(x)[0], rnnc.load("libnet.so")(x)[0])
"""


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("packaging") / "rnnc"
    shutil.copytree(ROOT, folder, ignore=lambda at, names: [
        name for name in names if at == str(ROOT) and name.startswith((".", "build"))
    ])  # fmt: skip
    identity = ["-c", "user.name=test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        run("git", *command, cwd=folder)
    return folder


def pip(checkout, *arguments):
    """Builds with no network and no optimisation, and from a cache that the routes share."""
    wrapper = checkout.with_name("launch")
    wrapper.write_text('#!/bin/sh\nCCACHE_BASEDIR=$(dirname "$PWD") exec ccache "$@"\n')
    wrapper.chmod(0o755)
    environment = os.environ | {"CCACHE_DIR": checkout.with_name("cache"), "CFLAGS": "-O0"}
    settings = [
        "build-dir=build",
        "cmake.build-type=None",
        f"cmake.define.CMAKE_C_COMPILER_LAUNCHER={wrapper}",
    ]
    options = [
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--no-cache-dir",
        "--disable-pip-version-check",
    ]
    options += [f"--config-settings={setting}" for setting in settings]
    run(sys.executable, "-m", "pip", *arguments, *options, cwd=checkout, env=environment)


def test_a_folder_a_wheel_and_a_git_url(checkout, tmp_path):
    pip(checkout, "wheel", ".", "--wheel-dir", tmp_path)
    (wheel,) = tmp_path.glob("rnnc-*-abi3-*.whl")
    for number, route in enumerate([".", wheel, f"git+{checkout.as_uri()}"]):
        target = tmp_path / str(number)
        pip(checkout, "install", route, "--target", target / "site")
        model = [MODELS / "gru.py", "--model", "gru(3, 4)", "--random-weights", 0]
        command = target / "site" / "bin" / "rnnc"
        run(command, "compile", *model, "--inputs", "f32[T,B,3]", "-o", "libnet.so", cwd=target)
        environment = os.environ | {"PYTHONPATH": target / "site"}
        run(sys.executable, "-c", USE, target, cwd=target, env=environment)

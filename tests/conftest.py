"""Fixtures and options that every test shares. harness.py shows how to use them."""

import os
import sys

import pytest
import torch

os.environ["KERAS_BACKEND"] = "torch"
os.environ["KERAS_X64_MODE"] = "explicit_x64"  # or Keras would narrow float64
sys.dont_write_bytecode = True
pytest.register_assert_rewrite("harness")

from harness import ENGINES, Harness  # noqa: E402

torch.set_num_threads(1)


def pytest_addoption(parser):
    parser.addoption("--engines", default=",".join(ENGINES), help="which of so,jit,vm to test")


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", r"ignore:.*torch\.jit.* is deprecated")


def pytest_generate_tests(metafunc):
    """A test that takes `engine` runs once for each."""
    if "engine" in metafunc.fixturenames:
        metafunc.parametrize("engine", metafunc.config.getoption("engines").split(","))


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.fixture
def harness(tmp_path, pytestconfig):
    return Harness(tmp_path, pytestconfig.getoption("engines").split(","))

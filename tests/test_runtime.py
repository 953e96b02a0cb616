"""The runtime as a compiled model carries it. tests/unit has the tests of its C API."""

import re
import subprocess

import pytest
from harness import TEST_MODELS


def test_a_library_imports_no_lock(harness):
    model = harness.model("Stream(8)", "f32[T,B,8]", TEST_MODELS / "stream.py")
    imports = subprocess.check_output(["nm", "-D", "--undefined-only", model.library], text=True)
    assert "pthread_create" in imports
    assert not re.search(r"mutex|rwlock|spin_|sem_|cond_|once|mtx_", imports)


@pytest.mark.parametrize(("n", "message"), [(2**32, "overflows"), (2**29, "out of memory")])
def test_a_size_that_comes_from_data_cannot_overflow(harness, n, message):
    square = "lambda x, n: x.expand(int(n), int(n)).cumsum(1).sum()"
    harness.check_error(square, "x=f32[1], n=i64[1]", message, data={"n": [n]})


def test_long_and_short_rows(harness):
    """The VM cuts a different axis into rows for each of these shapes."""
    source = """
    def rows(x, mask):
        y = x.clone()
        y[0], y[1] = x[1] + 1, x[0] * 2
        y = (y - y.mean(2, keepdim=True)).masked_fill(mask, -1)
        return y.softmax(1), y.amax(0), (y > 0).sum(2), y.transpose(0, 2).var(2), (y > 1).any(1)
    """
    shapes = [(2, 300, 3), (3, 2, 700), (300, 3, 5), (2, 1, 257)]
    sizes = [dict(zip("ABC", shape)) for shape in shapes]
    harness.check("rows", "x=f32[A,B,C], mask=bool[B,C]", source, sizes=sizes)

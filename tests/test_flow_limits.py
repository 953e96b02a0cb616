"""The limits on forks and on the types of state, in docs/limits.md."""

import pytest
from harness import assert_mentions, rnnc

FORKS = """
def f(n):
    total = 0
    for bound in list(range({})):
        if n > bound:
            pass
    return total
"""

TYPES = """
class Net:
    def __init__(self):
        self.state = "0"

    def __call__(self, n):
        self.state = str((int(self.state) + 1) % {})
        return n + int(self.state)
"""


@pytest.mark.parametrize(
    ("source", "model", "limit", "message"),
    [(FORKS, "f", 20_000, "too many ways"), (TYPES, "Net()", 16, "more than 16 types")],
    ids=["forks", "types of state"],
)
def test_limit(tmp_path, source, model, limit, message):
    path = tmp_path / "model.py"
    arguments = ["inspect", path, "--model", model, "--inputs=n=int", "--engine=vm"]
    path.write_text(source.format(limit))
    rnnc(*arguments)
    path.write_text(source.format(limit + 1))
    assert_mentions(rnnc(*arguments, status=1).stderr, message)

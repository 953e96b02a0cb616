"""Each limit in docs/limits.md: past it, a clear refusal under a cap on memory and time."""

import resource
import textwrap

import pytest
from harness import assert_mentions, rnnc, without_excerpts

MOST_BYTES = 4 << 30
MOST_CPU_SECONDS = 60


def nested_blocks(depth):
    return (
        "".join(" " * level + "if x is not None:\n" for level in range(depth))
        + " " * depth
        + "y = x"
    )


def nested_fstrings(depth):
    return "y = " + "f'{" * depth + "1" + "}'" * depth


def recursion(depth):
    return f"def down(n): return down(n - 1) if n else 0\ny = down({depth})"


def doubled(times, then):
    return f"y = [1]\nfor _ in [0] * {times}: y = [y, y]\n{then}"


WITHIN = {
    "source size": "#" * (15 << 20),
    "brackets": "y = " + "(" * 200 + "1" + ")" * 200,
    "blocks": nested_blocks(99),
    "syntax tree": "y = 1" + " + 1" * 990,
    "f-strings": nested_fstrings(50),
    "calls": recursion(990),
    "steps": "y = sum([n * n for n in list(range(200_000))])",
    "rank": "y = x.view([1] * 12)",
    "constants left to run time": "x = x * torch.ones(2**40).sum().item()",
}

PAST = {
    "source size": ("#" * (16 << 20), "limit is 16 MiB"),
    "brackets": ("y = " + "(" * 201 + "1" + ")" * 201, "more than 200 levels"),
    "blocks": (nested_blocks(100), "more than 100 levels"),
    "syntax tree": ("y = 1" + " + 1" * 1000, "more than 1000 levels"),
    "parser stack": ("y = " + "-" * 100_000 + "1", "more than 1000 levels"),
    "f-strings": (nested_fstrings(51), "more than 50 levels"),
    "calls": (recursion(1000), "more than 1000 deep"),
    "steps": ("while True: pass", "30000000 steps"),
    "long string": ("y = 'a' * 10**12", "30000000 steps"),
    "long list": ("y = [0] * 10**10", "30000000 steps"),
    "shared values": (doubled(60, "repr(y)"), "30000000 steps"),
    "memory": ("y = [1]\nwhile True: y = y + y", "1024 MB"),
    "forks": ("y = int(x)\nfor k in [*range(20_001)]:\n if y == k: x = -x", "too many ways"),
    "nested values": ("a = b = ()\nfor _ in [0] * 200_000: a, b = (a,), (b,)\na == b", "too deep"),
    "nested results": ("y = []\ny.append(y)\nreturn y", "more than 64 deep"),
    "integers": ("y = 10**10**10", "more than 64 bits"),
    "rank": ("y = x.view([1] * 13)", "more than 12 axes"),
    "elements": ("y = torch.ones(2**31, 2**31, 2**31)", "overflows"),
}


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))


def compile_body(folder, body, status):
    path = folder / "model.py"
    path.write_text(f"import torch\ndef f(x):\n{textwrap.indent(body, ' ')}\n return x\n")
    arguments = [path, "--model=f", "--inputs=f32[1]", "--engine=vm"]
    return rnnc("inspect", *arguments, status=status, preexec_fn=cap, cwd=folder)


@pytest.mark.parametrize("limit", WITHIN)
def test_within_a_limit(tmp_path, limit):
    assert "f32[1]" in compile_body(tmp_path, WITHIN[limit], status=0).stdout


@pytest.mark.parametrize("limit", PAST)
def test_past_a_limit(tmp_path, limit):
    body, words = PAST[limit]
    assert_mentions(without_excerpts(compile_body(tmp_path, body, status=1).stderr), words)


def test_state_of_too_many_types(harness):
    source = """
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.name = ""

            def forward(self, x):
                self.name += "a"
                return x
    """
    model = harness.model("Net()", "f32[1]", source)
    failure = rnnc("inspect", *model.target("vm"), status=1, preexec_fn=cap)
    assert "more than 16 types" in failure.stderr


@pytest.mark.parametrize(
    "body",
    [
        "open('mark', 'w')",
        "import os; os.system('touch mark')",
        "import subprocess; subprocess.run(['touch', 'mark']).check_returncode()",
        "import pathlib; x = x * pathlib.Path('mark').write_text('a')",
        "exec(\"open('mark', 'w')\")",
        "torch.save(x, 'mark')",
    ],
)
def test_a_source_cannot_reach_the_host(tmp_path, body):
    compile_body(tmp_path, body, status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["model.py"]

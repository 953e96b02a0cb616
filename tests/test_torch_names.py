"""docs/ops.md lists the library's names, all of which load, and PyTorch has them too."""

import functools
import runpy

import torch.nn.utils.prune
from harness import ROOT

SCRIPT = runpy.run_path(str(ROOT / "scripts" / "list_ops.py"))


@functools.cache
def torch_names():
    listed = SCRIPT["supported_names"]()
    return {space: names for space, names in listed.items() if space.split(".")[0] == "torch"}


def test_the_page_is_current():
    assert SCRIPT["PAGE"].read_text() == SCRIPT["page"](), "run scripts/list_ops.py"


def test_pytorch_has_each_name():
    spaces = {space: eval(space, {"torch": torch}) for space in torch_names()}
    names = [(space, name) for space in spaces for name in torch_names()[space]]
    assert [pair for pair in names if not hasattr(spaces[pair[0]], pair[1])] == []


def test_each_name_loads(harness):
    owners = {space: "x" if space == "torch.Tensor" else space for space in torch_names()}
    uses = [f"{owners[space]}.{name}" for space in owners for name in torch_names()[space]]
    source = f"def count(x):\n    return x + len([{', '.join(uses)}])"
    harness.check("count", "f32[2,2]", source, oracle=lambda x: x + len(uses), engines=["vm"])


def test_each_module_is_where_pytorch_keeps_it(harness):
    homes = {name: getattr(torch.nn, name).__module__ for name in torch_names()["torch.nn"]}
    homes["DataParallel"] = "torch.nn.parallel"
    imports = "".join(f"from {home} import {name}\n" for name, home in homes.items())
    checks = ", ".join(f"({name} is nn.{name})" for name in homes)
    harness.check(f"lambda x: x + sum([{checks}])", "f32[1]", imports, engines=["vm"])

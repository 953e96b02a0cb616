"""A file's top level runs as in Python, and a statement that cannot run costs nothing unless the
model uses something that it might have changed."""

import os
import subprocess
import sys

import pytest
from harness import assert_mentions, rnnc, without_excerpts

HELPERS = """
LEVEL, TABLE, REGISTRY = 1, {"k": 1}, []
FIRST = LEVEL * 100
def put(table, value):
    table["k"] = value
    return table
def configure(level):
    global LEVEL
    LEVEL = level
def level():
    return LEVEL
def relay(table, depth):
    return relay(table, depth - 1) if depth else put(table, 7)
class Registered:
    def __init_subclass__(cls):
        REGISTRY.append(cls.__name__)
"""

FILES = {
    "helpers.py": HELPERS,
    "patch.py": "import helpers\nhelpers.TABLE['k'] = 5",
    "other.py": "LEVEL = 9",
    "kit/__init__.py": "from . import plugin",
    "kit/plugin.py": "import helpers\nclass Plugin(helpers.Registered): ...",
    "kit/empty.py": "",
    "site-packages/heavy.py": "import helpers\nhelpers.REGISTRY.append('heavy')\nSIZE = 3",
    "site-packages/seaborn.py": "import helpers\nhelpers.REGISTRY.append('seaborn')",
    "site-packages/huge.py": "SIZES = [0] * 10**9",
    "broken.py": "x = (",
}

START = "from helpers import *\nC = {'k': 1, 'other': 2}\n"

# Each is followed by the expression that the model uses.
CHANGES = [
    "same = put(C, 2)\nC['k']",
    "print(relay(C, 9))\nC['k']",
    "configure(2)\nlevel(), LEVEL, FIRST",
    "import helpers\nhelpers.configure(2)\nfrom helpers import LEVEL as L\nL, LEVEL",
    "[put(each, 3) for each in [C]]\nC['k']",
    "holder = {'in': [C]}\nlist(holder.values())[0][0]['k'] += 1\nC['k']",
    "class Box:\n def __init__(self, c): c['k'] = 4\nbox = Box(C)\nC['k']",
    "class Box:\n C['k'] = 4\nC['k']",
    "class Sub(Registered): ...\nREGISTRY",
    "import patch\nTABLE",
    "import kit.empty\nREGISTRY",
    "K = C['k']\nC['k'] = 2\nK, C['k']",
    "K = 1\nglobals()['K'] = 2\nglobals().update(J=3)\nK, J",
    "K = 1\nexec('K = 2')\nK",
    "if 'K' not in globals():\n J = 1\nK = 2\nJ",
    "if C['k'] == 2:\n from other import *\nLEVEL",
    "if C['k'] == 1:\n from other import *\nLEVEL",
    "from enum import *\nclass F(Flag):\n A = auto()\n B = auto()\n AB = 3\n C = auto()\n"
    "list(F), F.A | F.B, F.A | F.C, ~F.A, F.A & F.B, F.A in F.AB, list(F(5)), str(F(6)), not F(0)",
    "import argparse, sys\nsys.argv = ['', '--k', '2']\np = argparse.ArgumentParser()\n"
    "p.add_argument('--k', type=int)\np.parse_args().k",
    "import os, pathlib\ndef size():\n os.makedirs('kit', exist_ok=True)\n"
    " pathlib.Path('kit').mkdir(exist_ok=True)\n return 3\nsize()",
    "for n in list(range(100_000)): C['k'] += n\nK = C['k'] + 1\nK",
]

# After each, the model cannot know C['k'].
UNKNOWN = [
    "C['k'] = len(open('f').read())",
    "same = put(C, len(open('f')))",
    "def main():\n with open('f'): relay(C, 2)\nmain()",
    "for line in open('f'):\n if line == 'x': C['k'] = 2",
    "step = 0\nwhile open('f'):\n step += 1\n if step == 100: C['k'] = 2",
    "for step in range(len(open('f'))):\n if step == 10**8: C['k'] = 2",
    "try: open('f')\nexcept OSError: C.update(k=2)",
    "with open('f') as file: C.update(file)",
    "with open('f') as file: C.update(**file)",
    "C[open('f')] = 2",
    "for i in open('f'): C[f'k{i}'] = 2",
    "[C, {}][len(open('f'))]['k'] = 2",
    "chosen = C if open('f') else {}\nchosen['k'] = 2",
    "chosen = {'c': C}.get(open('f'))\nchosen.pop('k')",
    "def pick(a):\n if a: return C\n return {}\npick(open('f'))['k'] = 2",
    "[put(C, line) for line in open('f')]",
    "if open('f') is None: C['k'] = 2",
    "if isinstance(open('f'), str): C['k'] = 2",
    "class Net:\n def __init__(self, c, n): self.c = c\n def run(self): self.c['k'] = 2\n"
    "with open('f') as file: net = Net(C, file)\nnet.run()",
    "def change(c, a): c['k'] = 2\nchange(C, **open('f'))",
    "def change(c, **options): c.update(options)\nchange(C, **open('f'))",
    "class Box:\n def __init__(self, c, *rest): c['k'] = 2\nBox(C, *open('f'))",
    "import absent\nabsent.tune(C, *open('f'))",
    "import absent\nC['k'] = {'a': 2}.get(absent.MODE, 3)",
    "import absent\nabsent.tune(C)",
    "from absent import *\ntune(C)",
    "exec(open('f').read())",
    "globals().update(open('f'))",
    "for name in open('f'): globals()[name] = 2",
    "import absent\nbest = absent.Tuner().fit(options=[{'model': C}])",
    "import absent\nabsent.run(lambda trial: put(C, trial))",
    "import absent\nC[absent.name()] = 2",
    "import absent\nif hasattr(absent.make(), 'a'): C['k'] = 2",
    "lines = list(map(lambda line: put(C, line), open('f')))",
    "for line, c in zip(open('f'), [C]): c['k'] = 2",
    "best = max([C, *open('f')], key=len)\nbest['k'] = 2",
    "both = [C] + list(open('f'))\nboth[0]['k'] = 2",
    "merged = {'c': C, **open('f')}\nmerged['c']['k'] = 2",
    "class Job:\n def __init__(self, c): self.c = c\n def run(self): self.c['k'] = 2\n"
    "job = Job(C)\nvars(job).update(open('f'))\njob.run()",
    "def main():\n C['k'] = 2\n if open('f'): return\n C['k'] = 1\nmain()",
    "import collections\nC = collections.defaultdict(int)\nids = [C[word] for word in open('f')]",
    "import numpy as np\ntry: C['k'] = np.loadtxt('f')\nexcept Exception: pass",
    "import numpy as np\nnp.random.seed(0)\nnp.random.shuffle(open('f'))\n"
    "C['k'] = np.random.randint(9)",
    "list(map(C.pop, open('f')))",
    "take = C.pop\ntake(open('f'))",
    "import functools\nlist(map(functools.partial(put, C), open('f')))",
    "import absent\nclass Rows(absent.Base):\n def __init__(self, c):\n  super().__init__(1)\n"
    "  self.c = c\n def build(self): self.c['k'] = 2\nrows = Rows(C)\nrows.build()",
    "import torch\nclass Rows(torch.utils.data.Dataset):\n def __getitem__(self, i): C['k'] = 2\n"
    "for row in torch.utils.data.DataLoader(Rows()): pass",
    "by_name = {}\nfor line in open('f'): by_name[line] = C\nfor c in by_name.values(): c.clear()",
    "held = list(range(3))\nheld += open('f')\nheld.append(C)\nheld[-1].clear()",
    "def each():\n for line in open('f'): yield C\nfor i, c in enumerate(each()): c['k'] = 2",
    "kept = [C for line in open('f')]\nfor c in filter(None, kept): c['k'] = 2",
    "D = {}\nif open('f'): D['a'] = []\nif 'a' not in D: C['k'] = 2",
    "D = {}\nif open('f'): D['a'] = 1\nif len(D) == 0: C['k'] = 2",
    "def f(): ...\nif open('f'): f.a = 1\nif not hasattr(f, 'a'): C['k'] = 2",
    "def main():\n for i in [1, 2]:\n  if open('f'): break\n if i == 1: C['k'] = 2\nmain()",
    "import argparse\nn = argparse.Namespace(k=1)\n"
    "argparse.ArgumentParser().parse_args([open('f')], namespace=n)\nC['k'] = n.k",
    "import torch\ntorch.set_default_dtype(open('f'))\nC['k'] = torch.ones(1).element_size()",
    "import copy\nC['k'] = open('f').read()\nC = copy.deepcopy(C)",
    "kept = [C for line in open('f')]\nkept[0].clear()",
    "from torch import nn\nclass Count(nn.Module):\n def forward(self, x): C['k'] += 1\n"
    "nn.Sequential(nn.Linear(1, 1), Count())(open('f'))",
]

# In each, a part cannot run. The last line still gives 3, but `unknown` is not known.
PARTLY_KNOWN = [
    "D = {}\ndef main():\n data = open('f')\n D['a'] = 3\n return data\nunknown = main()\nD['a']",
    "known, unknown = 3, len(open('f').read())\nknown",
    "D = {'a': 3, 'b': [line for line in open('f')]}\nunknown = D['b']\nD['a']",
    "class Options:\n a = 3\n b = len(open('f'))\n c = b + 1\nunknown = Options.c\nOptions.a",
    "def size(a, b=len(open('f'))): return a or b\nunknown = size(0)\nsize(3)",
    "import argparse, os\ndef parse():\n p = argparse.ArgumentParser()\n"
    " p.add_argument('--a', default=3)\n p.add_argument('--b', type=int, default=os.environ['B'])\n"
    " p.add_argument('--log', type=argparse.FileType('w'))\n"
    " p.add_subparsers(dest='command').add_parser('train').add_argument('--a')\n"
    " return p.parse_args()\nargs = parse()\nunknown = args.b\nargs.a",
]
USES = ["unknown", "unknown is None", "{1: 2}.get(unknown, 3)", "hasattr(unknown, 'a')"]

SCRIPT = """
import argparse, os, sys, time
import torch, wandb, absent, broken
import pandas as pd
from torch import nn
from torch.utils.data import DataLoader

parser = argparse.ArgumentParser()
parser.add_argument("--width", type=int, default=4)
args = parser.parse_args()
FEATURES, SCALE = ["a", "b", "c"], torch.ones(3)
CONFIG = {"layers": [4, 4]}
device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

class Net(nn.Module):
    def __init__(self, args, classes=2):
        super().__init__()
        self.args, self.sizes = args, [len(FEATURES)] + CONFIG["layers"]
        self.sizes.append(args.width)
        self.cells = nn.ModuleList([nn.GRUCell(a, b) for a, b in zip(self.sizes, self.sizes[1:])])
        self.out = nn.Linear(args.width, classes)
        nn.init.zeros_(self.out.bias)

    def forward(self, x):
        h, outputs = [None] * len(self.cells), []
        for step in (x * SCALE).to(device, torch.float32):
            for i in range(len(self.cells)):
                step = h[i] = self.cells[i](step, h[i])
            outputs.append(self.out(step))
        return torch.stack(outputs)

def train(model, batches):
    optimiser = torch.optim.SGD(model.parameters(), lr=0.1)
    for epoch in range(1000):
        model.train()
        total = 0
        for x, y in batches:
            optimiser.zero_grad()
            loss = (model(x.to(device)) - y).square().mean()
            loss.backward()
            optimiser.step()
            total += loss.item()
        absent.report(total, device, torch.float32)
    torch.save(model.state_dict(), "net.pt")

model = Net(args).to(device)
"""

HARMLESS = [
    "train(model, DataLoader(pd.read_csv('f', usecols=FEATURES)[FEATURES]))",
    "train(model, [(torch.randn(100, 8, 3), torch.randn(100, 8, 2))] * 50)",
    "def main():\n torch.manual_seed(0)\n wandb.init(config=CONFIG)\n args.seen = time.time()\n"
    " data = absent.load('f')\n train(Net(args, data.classes).to(device), data)\nmain()",
    "print(model(torch.randn(1000, 8, 3)).sum().item())",
    "model.load_state_dict(torch.load('net.pt'))",
    "CONFIG['rate'] = absent.tune(open('f'))",
    "def search(n):\n return search(n - 1) + search(n - 2) if n > 1 else 1\nsearch(open('f'))",
    "for name in open('f'): setattr(torch.Tensor, name, None)",
    "import pytest\n@pytest.mark.parametrize('a', FEATURES)\ndef test(a): ...",
    "import lightning\nlightning.Trainer().fit(model, open('f'))",
    "device = torch.accelerator.current_accelerator() or device",
    "saved = dict(CONFIG, **open('f'))\nsaved['epoch'] = 1",
    "import numpy as np\nnp.random.seed(0)\nnp.random.shuffle(open('f'))",
    "while True: pass",
    "sys.exit(main())",
]


@pytest.fixture
def compile_with(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    def run(text, model, status=0):
        (tmp_path / "main.py").write_text(text)
        options = ["--model", model, "--inputs=f32[T,B,3]", "--random-weights=0", "--engine=vm"]
        return rnnc("inspect", "main.py", *options, status=status, cwd=tmp_path)

    return run


def expecting(expression, expected):
    """A model that compiles only if the expression has this repr."""
    return f"lambda x: {{{expected!r}: x}}[repr(({expression}))]"


@pytest.mark.parametrize("case", CHANGES)
def test_changes_are_made_as_in_python(compile_with, tmp_path, case):
    statements, _, expression = case.rpartition("\n")
    program = f"{START}{statements}\nprint(repr(({expression})))"
    printed = subprocess.check_output([sys.executable, "-SBc", program], cwd=tmp_path, text=True)
    compile_with(START + statements, expecting(expression, printed.splitlines()[-1]))


@pytest.mark.parametrize("statements", UNKNOWN)
def test_a_change_that_cannot_be_made_is_an_error_where_it_is_used(compile_with, statements):
    message = compile_with(START + statements, "lambda x: x * C['k']", status=1).stderr
    assert_mentions(without_excerpts(message), "error", "main.py:")
    assert "the statement at main.py:" in message or "write the value out" in message
    compile_with(START + statements, expecting("level()", "1"))


@pytest.mark.parametrize("case", PARTLY_KNOWN)
def test_a_part_that_cannot_run_leaves_the_rest_of_its_statement(compile_with, case):
    statements, _, expression = case.rpartition("\n")
    compile_with(statements, expecting(expression, "3"))
    for use in USES:
        message = compile_with(statements, f"lambda x: x * ({use})", status=1).stderr
        assert_mentions(message, "main.py:", "a model's source", "write the value out")


@pytest.mark.parametrize(
    "write",
    [
        "W.no_such_fill_()",
        "torch.add(torch.load('f'), 1, out=W)",
        "W.numpy()[0] = torch.load('f')",
        "torch.narrow(W, 0, 0, torch.load('f')).zero_()",
    ],
)
def test_a_write_that_cannot_be_made_is_an_error_where_it_is_used(compile_with, write):
    text = f"import torch\nW = torch.ones(3)\n{write}"
    assert_mentions(compile_with(text, "lambda x: x * W", status=1).stderr, "main.py:3")


def test_a_method_does_not_pass_by_a_layer_that_cannot_be_made(compile_with):
    text = "import torch, absent\nnet = torch.nn.Module()\nnet.act = absent.Activation()"
    model = "lambda x: [layer(x) for layer in net.children()]"
    assert_mentions(compile_with(text, model, status=1).stderr, "'absent'")
    compile_with(text, "lambda x: x * net.eval().training")


def test_a_copy_keeps_what_is_known(compile_with):
    text = "import copy, types\nn = types.SimpleNamespace(a=3, b=open('f'), c={'d': 4})\n"
    text += "for line in open('f'): n.e = n.c['e'] = line\nn = copy.deepcopy(n)"
    compile_with(text, expecting("n.a, n.c['d']", "(3, 4)"))


def test_a_skipped_draw_takes_the_seed_away(tmp_path):
    text = "import random\nrandom.seed(0)\nfor line in open('f'): random.random()\n"
    (tmp_path / "main.py").write_text(f"{text}K = random.randint(0, 9)")
    options = ["--model=lambda x: x * K", "--inputs=f32[3]"]
    process = rnnc("inspect", tmp_path / "main.py", *options, status=1)
    assert_mentions(process.stderr, "random numbers drawn at", "main.py:4")


def test_a_module_is_called_through_its_own_call_impl(compile_with):
    text = "import torch\nclass Net(torch.nn.Module):\n def _call_impl(self): return 2"
    compile_with(text, expecting("Net()()", "2"))


def test_an_installed_package_runs_once_a_name_from_it_is_used(compile_with):
    text = f"{START}import sys\nsys.path.append('site-packages')\nfrom heavy import SIZE, SIZE as N"
    uses = "len(REGISTRY), N, SIZE, len(REGISTRY)"
    compile_with(f"{text}\nN = 4\nimport seaborn\nseaborn.set()", expecting(uses, "(0, 4, 3, 1)"))


def test_a_package_that_is_too_large_to_import_is_named(compile_with):
    text = "import sys\nsys.path.append('site-packages')\nimport huge\nK = huge.SIZES"
    assert_mentions(compile_with(text, "lambda x: x * K", status=1).stderr, "importing 'huge'")


def test_statements_that_run_away_leave_a_budget_for_the_model(compile_with):
    text = "".join(f"def f{i}(x): f{i + 1}(x), f{i + 1}(x), 'x' * 5000\n" for i in range(30))
    compile_with(text + "f0(open('f'))\n" * 16, "lambda x: x")


def test_a_trained_model_takes_its_weights_from_the_file(harness):
    source = """
        model = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Dropout())
        adam = torch.optim.Adam(model.parameters())
        for batch in list(torch.randn(30, 8, 3)):
            model(batch).square().mean().backward()
            adam.step()
    """
    harness.check("model", "f32[B,3]", source, sizes=[{"B": 2}], engines=["vm"])


def test_the_default_tensor_type_holds_for_the_model(compile_with):
    text = "import torch\ntorch.set_default_tensor_type('torch.DoubleTensor')"
    compile_with(text, expecting("torch.ones(1).dtype", "torch.float64"))


@pytest.mark.parametrize("make", [os.mkfifo, os.mkdir])
def test_only_a_plain_file_is_a_module(compile_with, tmp_path, make):
    make(tmp_path / "odd.py")
    message = compile_with("from odd import K", "lambda x: x * K", status=1).stderr
    assert_mentions(message, "'odd' is not available")


def test_a_path_is_not_the_name_of_a_module(compile_with):
    text = "import importlib\nplugin = importlib.import_module('kit/plugin')"
    assert_mentions(compile_with(text, "plugin", status=1).stderr, "is not available")


def test_the_search_for_modules_is_within_the_budget(compile_with):
    text = "import sys, importlib.util\nsys.path += ['x' * 5000] * 1000"
    search = "[importlib.util.find_spec(f'm{i}') for i in range(10**6)]"
    assert_mentions(compile_with(text, search, status=1).stderr, "evaluation takes more than")


@pytest.mark.parametrize("statements", HARMLESS)
@pytest.mark.parametrize("model", ["Net(args)", "model"])
def test_a_training_script_compiles_as_it_is(compile_with, statements, model):
    assert "f32[T,B,2]" in compile_with(SCRIPT + statements, model).stdout.replace(" ", "")


def test_class_with_an_absent_base_is_registered_but_has_no_instances(compile_with):
    text = f"{START}import absent\nclass Sub(absent.Base, Registered): ..."
    compile_with(text, expecting("REGISTRY", "['Sub']"))
    for use in ("Sub()", "Sub.inherited"):
        assert_mentions(compile_with(text, use, status=1).stderr, "main.py:4", "'absent'")


def test_class_attribute_is_in_doubt_apart_from_the_others(compile_with):
    text = "class Net:\n made, size = 0, 3\n def __init__(self): Net.made += 1\n"
    text += "for line in open('f'): Net()"
    compile_with(text, expecting("Net.size", "3"))
    assert_mentions(compile_with(text, "Net.made", status=1).stderr, "main.py:4")


def test_weights_that_the_top_level_trains_must_come_from_a_file(tmp_path):
    text = "import torch\nnet = torch.nn.LayerNorm(3)\nsgd = torch.optim.SGD(net.parameters(), 1)\n"
    (tmp_path / "main.py").write_text(f"{text}for x in open('f'): net(x).backward(); sgd.step()")
    process = rnnc("inspect", tmp_path / "main.py", "--model=net", "--inputs=f32[3]", status=1)
    assert_mentions(process.stderr, "main.py:4", "cannot run")

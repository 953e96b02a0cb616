"""Runs the rnnc command beside live PyTorch. Tests get a `Harness` as the fixture `harness`:

harness.check("nn.GRU(5, 7)", "f32[T,B,5]")
harness.check("lambda x, n: x[:n].tanh()", "x=f32[T], n=int", sizes=[{"T": 9, "n": 4}])
harness.check("Net(4)", "f32[T,B,4]", source=MODELS / "net.py", flags=["-O0"], calls=3)
harness.check_error("lambda x: x.sum(3)", "x=f32[T]", "sum", "out of range")
"""

import contextlib
import functools
import inspect
import itertools
import os
import re
import shlex
import subprocess
import sys
import textwrap
import types
from pathlib import Path

import torch
from accuracy import assert_accurate, flatten
from inputs import draw_arguments, map_leaves, mentioned_names, randomise
from safetensors.torch import load_file, save_file

ROOT = Path(__file__).resolve().parent.parent
MODELS = ROOT / "models"
TEST_MODELS = ROOT / "tests" / "models"
RNNC = Path(os.environ.get("RNNC", ROOT / "build" / "rnnc")).resolve()
ENGINES = ("so", "jit", "vm")
SIZES = ({"T": 6, "B": 2}, {"T": 13, "B": 3})
TIMEOUT_SECONDS = 300

# Inline source starts with these, all on line 1. The slow ones come only where they are used.
IMPORTS = ("import math, torch", "from torch import Tensor, nn", "import torch.nn.functional as F")
SLOW_IMPORTS = {
    "ops": "from keras import ops",
    "rnnc": "import rnnc",
    "torchaudio": "import torchaudio",
}


def rnnc(*arguments, status=0, **options):
    """Runs the command, insists on its exit status (unless None), and returns the process."""
    __tracebackhide__ = True
    command = [str(RNNC), *map(str, arguments)]
    process = subprocess.run(
        command, capture_output=True, errors="replace", timeout=TIMEOUT_SECONDS, **options
    )
    if status is not None and process.returncode != status:
        raise AssertionError(
            f"exit status {process.returncode}, not {status}:\n"
            f"{shlex.join(command)}\n{process.stderr}"
        )
    return process


def assert_mentions(message, *fragments):
    __tracebackhide__ = True
    missing = [fragment for fragment in fragments if fragment not in message]
    assert not missing, f"{missing} not in:\n{message}"


def all_of(parameters, calls, prefix=""):
    """A function for `--model` with a result for each call, keyed by the call's own text."""
    return f"lambda {parameters}: {{{', '.join(f'{call!r}: {prefix}{call}' for call in calls)}}}"


def save_tensors(tensors, path):
    """Writes a safetensors file, also from views and tensors that share memory."""
    save_file({name: value.detach().contiguous().clone() for name, value in tensors.items()}, path)
    return path


def import_file(path):
    """Imports a model file under a name of its own, and forgets the siblings that it imported."""
    module = types.ModuleType(re.sub(r"\W", "_", f"model{path.with_suffix('')}"))
    module.__file__ = str(path)
    known = set(sys.modules)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.parent))
    try:
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    finally:
        sys.path.remove(str(path.parent))
        for name in set(sys.modules) - known - {module.__name__}:
            if Path(vars(sys.modules[name]).get("__file__") or "/").is_relative_to(path.parent):
                del sys.modules[name]
    return module


@contextlib.contextmanager
def default_float(dtype):
    previous = torch.get_default_dtype()
    torch.set_default_dtype(dtype)
    try:
        yield
    finally:
        torch.set_default_dtype(previous)


class Model:
    """One model, both as rnnc's arguments and as its twin in PyTorch.

    expression  `--model`: gives a module, whose parameters are randomised, or a function
    inputs      `--inputs`
    source      a Path, or inline text, which gets the usual imports
    flags       further options for compiling, such as ["-O0"]
    oracle      a function to compare with in the model's place; the source is then never imported
    save        save(module, folder) -> the arguments that name the model, in place of safetensors
    """

    def __init__(
        self, folder, expression, inputs, source="", *, method="forward", flags=(), oracle=None,
        save=None,
    ):  # fmt: skip
        self.folder, self.expression, self.inputs = folder, expression, inputs
        self.method, self.oracle, self.save = method, oracle, save
        self.options = ["--inputs", inputs, *flags]
        if method != "forward":
            self.options += ["--method", method]
        self.source = source if isinstance(source, Path) else self._write_inline(source)

    def _write_inline(self, text):
        used = re.findall(r"(?<![\w.])(\w+)\.", f"{text} {self.expression}")
        imports = [*IMPORTS, *(line for name, line in SLOW_IMPORTS.items() if name in used)]
        path = self.folder / "model.py"
        path.write_text("; ".join(imports) + "\n" + textwrap.dedent(text).lstrip("\n") + "\n")
        return path

    @functools.cached_property
    def _scope(self):
        return vars(import_file(self.source))

    def _construct(self):
        return self.oracle or eval(self.expression, self._scope)

    @functools.cached_property
    def twin(self):
        """The PyTorch module or function. Changes to its weights count until the first run."""
        twin = self._construct()
        if isinstance(twin, torch.nn.Module):
            randomise(twin.eval())
        return twin

    @functools.cached_property
    def arguments(self):
        """SOURCE and MODEL-OPTIONS, for any command."""
        if self.save:
            return [*self.save(self.twin, self.folder), *self.options]
        arguments = [self.source, "--model", self.expression, *self.options]
        if isinstance(self.twin, torch.nn.Module) and self.twin.state_dict():
            weights = save_tensors(self.twin.state_dict(), self.folder / "weights.safetensors")
            arguments += ["--weights", weights]
        return arguments

    @functools.cached_property
    def library(self):
        path = self.folder / "libmodel.so"
        rnnc("compile", *self.arguments, "-o", path)
        return path

    def target(self, engine):
        return [self.library] if engine == "so" else [*self.arguments, "--engine", engine]

    def _parameters(self):
        is_module = isinstance(self.twin, torch.nn.Module)
        entry = getattr(self.twin, self.method) if is_module else self.twin
        if isinstance(entry, torch._C.ScriptMethod):
            return [argument.name for argument in entry.schema.arguments[1:]]
        return list(inspect.signature(entry).parameters)

    def draw(self, sizes, data=None):
        """Random arguments for one call. `data` gives some by name: as values, or as functions of
        (shape, sizes) such as `inputs.integers`. A run-time scalar may also be among `sizes`."""
        return draw_arguments(self.inputs, self._parameters(), sizes, data or {})

    def expect(self, calls, wide):
        """PyTorch's flat results for the last of `calls`, in float64 if `wide`."""

        def own_copy(_, leaf):
            if not isinstance(leaf, torch.Tensor):
                return leaf
            return leaf.to(
                torch.float64 if wide and leaf.is_floating_point() else leaf.dtype, copy=True
            )

        entry = self.twin
        with default_float(torch.float64 if wide else torch.float32):
            if isinstance(entry, torch.nn.Module):
                module = self._construct().eval()
                (module.double() if wide else module).load_state_dict(self.twin.state_dict())
                entry = module if self.method == "forward" else getattr(module, self.method)
            for call in calls:
                named = list(map_leaves(own_copy, call.arguments).items())
                by_position = [value for _, value in named[: call.positional]]
                results = entry(*by_position, **dict(named[call.positional :]))
        return flatten(results, "out")

    def data_options(self, *calls):
        """`--data` for each call, which is a flat dict of tensors."""
        options = []
        for index, tensors in enumerate(calls):
            options += ["--data", save_tensors(tensors, self.folder / f"in{index}.safetensors")]
        return options

    def run(self, engine, *calls, threads=1):
        """rnnc's flat results for the last of `calls`, made in order on one instance."""
        __tracebackhide__ = True
        output = self.folder / "out.safetensors"
        output.unlink(missing_ok=True)
        options = [*self.data_options(*calls), "--threads", threads, "-o", output]
        rnnc("run", *self.target(engine), *options)
        return load_file(output)

    def check(self, engines, sizes=SIZES, data=None, calls=1, threads=1):
        """Holds each engine against PyTorch at each of `sizes`, after `calls` calls."""
        __tracebackhide__ = True
        for chosen in distinct_sizes(self.inputs, sizes):
            drawn = [self.draw(chosen, data) for _ in range(calls)]
            ordinary, truth = self.expect(drawn, wide=False), self.expect(drawn, wide=True)
            assert truth, "the model has no results to compare"
            for engine in engines:
                actual = self.run(engine, *(call.tensors for call in drawn), threads=threads)
                assert_accurate(actual, ordinary, truth, f"{engine} at {chosen} in {self.folder}")
            # The JIT would compile the library's code again for each size, and show nothing new.
            engines = [engine for engine in engines if engine != "jit" or "so" not in engines]


def distinct_sizes(inputs, sizes):
    """A model of fixed shape needs only one run at the default sizes."""
    is_fixed = sizes is SIZES and not mentioned_names(inputs) & SIZES[0].keys()
    return sizes[:1] if is_fixed else sizes


class Harness:
    """Makes models in a test's own folder, and runs them on the engines that pytest was given."""

    def __init__(self, folder, engines):
        self.folder, self.engines = folder, engines
        self._numbers = itertools.count()

    def _chosen(self, engines):
        return [engine for engine in engines if engine in self.engines] or engines[:1]

    def model(self, expression, inputs, source="", **options):
        folder = self.folder / str(next(self._numbers))
        folder.mkdir()
        return Model(folder, expression, inputs, source, **options)

    def check(
        self, expression, inputs, source="", *, sizes=SIZES, data=None, calls=1, threads=1,
        engines=ENGINES, **options,
    ):  # fmt: skip
        """Holds a model against PyTorch, and returns it. `Model` explains the arguments."""
        __tracebackhide__ = True
        model = self.model(expression, inputs, source, **options)
        model.check(self._chosen(engines), sizes, data, calls, threads)
        return model

    def check_error(
        self, expression, inputs, *fragments, source="", sizes=None, data=None, engines=ENGINES,
        **options,
    ):  # fmt: skip
        """Expects exit status 1 and a message with every fragment, and returns the message.

        The error must come at compile time; or, with `sizes` (one dict) or `data`, from a call on
        every engine, with `inputs` given by keyword. PyTorch is not run.
        """
        __tracebackhide__ = True
        model = self.model(expression, inputs, source, **options)
        model.arguments = [model.source, "--model", expression, *model.options]
        if "--weights" not in model.options:
            model.arguments += ["--random-weights", 0]
        if sizes is None and data is None:
            commands = [["compile", *model.arguments, "-o", model.folder / "libmodel.so"]]
        else:
            call = draw_arguments(inputs, [], sizes or SIZES[0], data or {})
            files = model.data_options(call.tensors)
            commands = [["run", *model.target(engine), *files] for engine in self._chosen(engines)]
        for command in commands:
            message = rnnc(*command, status=1).stderr
            assert_mentions(without_excerpts(message), "error: ", *fragments)
        return message


def without_excerpts(message):
    """Drops the quoted source lines, in which a fragment would be found for the wrong reason."""
    return re.sub(r"^.*\n\s*\^$", "", message, flags=re.MULTILINE)

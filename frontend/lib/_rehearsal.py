"""What a rehearsal (eval/rehearsal.h) assumes of the calls that it cannot make."""

from collections import defaultdict
from functools import partial
from random import Random
from typing import Any

from _evaluator import Globals, is_symbol
from numpy import ndarray
from numpy.random import Generator, RandomState
from torch._dtype import defaults
from torch._random import default_generator
from torch.nn import Module

random_state = default_generator._key

# Packages for data, plots, logs and tests. They count as absent even where they are installed,
# since they take long to run and no model is made of them.
_BYSTANDERS = """
    aim albumentations clearml comet_ml cv2 datasets dill graphviz h5py hypothesis imageio IPython
    joblib librosa loguru matplotlib mlflow neptune nltk onnx onnxruntime optuna pandas
    parameterized PIL plotly ptflops pylab pytest ray rich safetensors scipy seaborn sklearn
    soundfile statsmodels tabulate tensorboard tensorboardX thop torchinfo torchmetrics torchsummary
    torchviz visdom wandb
""".split()
# Other packages that rnnc lacks in whole or in part, and that change no argument either.
_READERS = """
    absl cProfile csv datetime doctest gc glob hashlib io json logging numpy omegaconf os pathlib
    pickle pprint re shutil statistics subprocess sys textwrap time timeit toml tomllib torch
    torchaudio torchtext torchvision tqdm unittest yaml
""".split()
# These change the weights of a model, and nothing else.
_TRAINERS = ("lightning", "pytorch_lightning")
_LOADERS = ("load_model",)
_WRITERS = ("torch.nn.utils", "torch.ao", "torch.quantization", "numpy.random", "numpy.fill")
_WRITERS_OF_NUMPY = ("copyto", "place", "put", "put_along_axis", "putmask")

_CONTAINER_CHANGES = """
    add append appendleft clear difference_update discard extend extendleft insert
    intersection_update move_to_end pop popitem popleft remove reverse rotate setdefault sort
    subtract update
""".split()
_WEIGHT_CHANGES = ("bfloat16", "double", "float", "half", "load_state_dict", "to", "type")
_CHANGING_FUNCTIONS = "delattr insort insort_left insort_right next setattr setitem shuffle".split()
# These give one item of their arguments or a view of one, and those a collection of them.
_PICKERS = """
    as_strided as_tensor asarray chunk diagonal flatten max min movedim narrow next permute reshape
    select split squeeze tensor_split transpose unbind unflatten unsqueeze
""".split()
_COLLECTORS = """
    chain cycle dict enumerate filter islice iter list map OrderedDict product reversed sorted tuple
    zip zip_longest
""".split()
_PROTOCOLS = ("__call__", "__getitem__", "__iter__", "__len__", "__next__")


def is_bystander(package: str) -> bool:
    return package in _BYSTANDERS


def _weights(module: Any) -> list[Any]:
    return list(module.state_dict(keep_vars=True).values())


def open_to_change(absence: str, name: str, argument: Any) -> Any:
    """What may change, with all that it holds, if `argument` is given to `name`, which is absent
    for a reason that quotes its module first."""
    module = absence.partition("'")[2].partition("'")[0]
    package = module.partition(".")[0]
    is_in_place = name.endswith("_") and not name.endswith("__")
    if is_in_place or module.startswith(_WRITERS) or name in _WRITERS_OF_NUMPY:
        return argument
    if (package in _TRAINERS or name in _LOADERS) and isinstance(argument, Module):
        return _weights(argument)
    return None if package in _READERS or is_bystander(package) else argument


def called_by(callee: Any) -> list[Any]:
    """The functions that a call of a layer may reach."""
    found = []
    for layer in callee.modules() if isinstance(callee, Module) else ():
        found += [*layer._forward_pre_hooks.values(), *layer._forward_hooks.values()]
        found.append(getattr(layer, "forward", None))
    return found


def called_through(instance: Any) -> list[Any]:
    """What runs if an object is called or looped over, as a data set is by its loader."""
    if isinstance(instance, partial):
        return [instance.func]
    return [getattr(instance, name) for name in _PROTOCOLS if hasattr(instance, name)]


def bound_in(instance: Any) -> list[Any]:
    return [*instance.args, *instance.keywords.values()] if isinstance(instance, partial) else []


def changed_by(name: str, receiver: Any, arguments: list[Any]) -> list[Any]:
    """For a function or a method of rnnc's library. `receiver` is None for a function."""
    first = arguments[0] if arguments else None
    target = first if receiver is None else receiver
    if isinstance(target, Globals):
        return [target._module] if name in ("setitem", "update") else []
    if name == "getitem":
        return [target] if isinstance(target, defaultdict) else []
    if isinstance(target, ndarray) and name in ("fill", "setitem", "sort"):
        return [target.__tensor__]
    if name in ("set_default_dtype", "set_default_tensor_type"):
        return [defaults]
    if name in ("parse_args", "parse_known_args"):
        return [each for each in arguments if not isinstance(each, list)]
    if receiver is None:
        return [first] if name.endswith("_") or name in _CHANGING_FUNCTIONS else []
    if name == "step" and hasattr(receiver, "param_groups"):
        return [each for group in receiver.param_groups for each in group["params"]]
    if name in _WEIGHT_CHANGES and isinstance(receiver, Module):
        return _weights(receiver)
    changes = name in _CONTAINER_CHANGES or name.startswith(("add_", "register_", "set_"))
    return [receiver] if changes or name.endswith("_") else []


def lose_seed(receiver: Any) -> None:
    """Until it is seeded again, what a generator draws depends on the call that was not made."""
    if isinstance(receiver, Random):
        receiver.seed(None)
    elif isinstance(receiver, (Generator, RandomState)):
        receiver._bits = None


def result_of(name: str, item: Any) -> Any:
    """What a function may give, if `item` stands for the items of its arguments."""
    return [item] if name in _COLLECTORS else item


def passes_items_on(name: str) -> bool:
    return name in _PICKERS or name in _COLLECTORS


def is_buffer(holder: Any, name: str) -> bool:
    return isinstance(holder, Module) and name in vars(holder).get("_rnnc_persistence", ())


def is_mutable(value: Any) -> bool:
    """Whether an absent package could change this instance."""
    cls = type(value)
    is_frozen = hasattr(cls, "__dataclass_fields__") and cls.__hash__ is not object.__hash__
    return not is_frozen and not is_symbol(value)


def parts_of(whole: Any) -> list[Any]:
    """Whatever a subscript of `whole`, or a loop over it, may give."""
    return list(whole.values() if hasattr(type(whole), "values") else whole)

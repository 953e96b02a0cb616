"""What a rehearsal (eval/rehearsal.h) assumes of the calls that it cannot make."""

from typing import Any

from _evaluator import Globals, is_symbol
from torch._random import default_generator

random_state = default_generator._key

# Packages that rnnc lacks in whole or in part, and that leave their arguments as they are.
_READERS = """
    albumentations aim clearml comet_ml csv cv2 datasets datetime dill gc glob graphviz h5py hashlib
    imageio io joblib json librosa loguru matplotlib mlflow neptune nltk numpy omegaconf os pandas
    pathlib pickle PIL plotly pprint ptflops pylab re rich scipy seaborn shutil sklearn soundfile
    statistics statsmodels subprocess sys tabulate tensorboard tensorboardX textwrap thop time toml
    tomllib torch torchaudio torchinfo torchmetrics torchsummary torchtext torchvision torchviz tqdm
    visdom wandb yaml
""".split()
_WRITERS = ("torch.nn.utils", "torch.ao", "torch.quantization", "numpy.random", "numpy.fill")
_WRITERS_OF_NUMPY = ("copyto", "place", "put", "put_along_axis", "putmask")

_CONTAINER_CHANGES = """
    add append appendleft clear difference_update discard extend extendleft insert
    intersection_update move_to_end pop popitem popleft remove reverse rotate setdefault sort update
""".split()
_WEIGHT_CHANGES = ("bfloat16", "double", "float", "half", "load_state_dict", "to", "type")
_CHANGING_FUNCTIONS = ("delattr", "next", "setattr", "setitem", "shuffle")


def may_change_arguments(absence: str, name: str) -> bool:
    """For a call of `name`, which is absent for a reason that quotes its module first."""
    module = absence.partition("'")[2].partition("'")[0]
    is_in_place = name.endswith("_") and not name.endswith("__")
    if is_in_place or module.startswith(_WRITERS) or name in _WRITERS_OF_NUMPY:
        return True
    return module.partition(".")[0] not in _READERS


def changed_by(name: str, receiver: Any, first: Any) -> list[Any]:
    """For a function or a method of rnnc's library. `receiver` is None for a function."""
    target = first if receiver is None else receiver
    if isinstance(target, Globals):
        return [target._module] if name in ("setitem", "update") else []
    if receiver is None:
        return [first] if name.endswith("_") or name in _CHANGING_FUNCTIONS else []
    if name == "step" and hasattr(receiver, "param_groups"):
        return [each for group in receiver.param_groups for each in group["params"]]
    if name in _WEIGHT_CHANGES and hasattr(type(receiver), "state_dict"):
        return list(receiver.state_dict(keep_vars=True).values())
    changes = name in _CONTAINER_CHANGES or name.startswith(("add_", "register_", "set_"))
    return [receiver] if changes or name.endswith("_") else []


def is_mutable(value: Any) -> bool:
    """Whether an absent package could change this instance."""
    cls = type(value)
    is_frozen = hasattr(cls, "__dataclass_fields__") and cls.__hash__ is not object.__hash__
    return not is_frozen and not is_symbol(value)


def parts_of(whole: Any) -> list[Any]:
    """Whatever a subscript of `whole`, or a loop over it, may give."""
    return list(whole.values() if hasattr(type(whole), "values") else whole)

"""Hands a live model to the compiler, as a program that builds the same objects again.

The program sets each object's attributes one by one, so no `__init__` runs. Each function that
the model may reach is cut from its file, and the tensors go in a weight file. A member of a class
or an object is left out unless some such function mentions its name, which keeps training code and
all that it imports away. Whatever cannot be handed over is an error only if the model uses it.
"""

import collections
import dataclasses
import enum
import functools
import inspect
import keyword
import math
import os
import re
import types
from collections.abc import Callable
from typing import Any

import numpy
import torch
from torch import nn
from torch.nn.utils import parametrize

from rnnc import _weights
from rnnc._extract import FUNCTION, Unavailable, cut_out, mentioned_names
from rnnc._library import Library, is_library, is_library_module
from rnnc._recipe import CompileError, Extract, Options, Recipe

PRELUDE = """\
import collections, dataclasses, enum, functools, types, torch

class Unavailable:
    def __init__(self, reason):
        self.reason = reason
    def refuse(self, *arguments, **keywords):
        raise NotImplementedError(self.reason)
    __getattr__ = __call__ = __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = refuse
    __len__ = __iter__ = __getitem__ = __setitem__ = __contains__ = __index__ = __float__ = refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = refuse

def layer_class(module, name):
    def refuse(self, *arguments, **keywords):
        raise NotImplementedError(f"{module.__name__}.{name} is not supported")
    return getattr(module, name, None) or type(name, (torch.nn.Module,), {"forward": refuse})

def build():
"""

# A function that mentions one of these may reach any member.
REFLECTION = {"getattr", "hasattr", "vars", "dir", "__dict__", "asdict", "astuple", "replace"}

# What Python or the class statement provides, and what runs only while a class is defined.
CLASS_MACHINERY = {
    *("__module__", "__dict__", "__weakref__", "__doc__", "__slots__", "__annotations__"),
    *("__init_subclass__", "__class_getitem__", "__abstractmethods__", "__orig_bases__"),
    *("__parameters__", "__dataclass_fields__", "__dataclass_params__", "__annotate_func__"),
    *("__getstate__", "__setstate__", "__repr__", "__constants__", "__static_attributes__"),
}
MODULE_MACHINERY = set(vars(nn.Module())) - {"training"}
MODULE_METHODS = set(vars(nn.Module)) - {"forward", "__call__", "__getattr__", "__init__"}
CONTAINERS = (nn.Sequential, nn.ModuleList, nn.ModuleDict, nn.ParameterList, nn.ParameterDict)
NAMESPACE_CLASSES = ("SimpleNamespace", "Namespace")


class Snapshot:
    def __init__(self, methods: list[str]) -> None:
        self.library = Library()
        self.imports: dict[str, str] = {}  # a module's variable in the program, by its name
        self.lines: list[str] = []
        self.extracts: dict[str, Extract] = {}
        self.tensors: list[tuple[str, torch.Tensor]] = []
        self.mentioned = {"forward", "backward", "setup_context", *methods}
        self._variables: dict[int, tuple[str, object]] = {}  # holding a value keeps its id its own
        self._waiting: list[tuple[str | None, Callable[[], None]]] = []

    def finish(self) -> None:
        """Fills in members, until none that is left out is mentioned."""
        while True:
            is_open = bool(self.mentioned & REFLECTION)
            waiting, self._waiting, ready = self._waiting, [], []
            for name, fill in waiting:
                if name is None or name in self.mentioned or is_open:
                    ready.append(fill)
                else:
                    self._waiting.append((name, fill))
            if not ready:
                return
            for fill in ready:
                fill()

    def express(self, value: Any) -> str:
        """An expression of the program that gives this value."""
        if isinstance(value, numpy.generic):
            value = value.item()
        if id(value) in self._variables:
            return self._variables[id(value)][0]
        try:
            return self._literal(value) or self._reference(value) or self._construct(value)
        except Unavailable as reason:
            return f"Unavailable({str(reason)!r})"

    def _define(self, value: object, expression: str) -> str:
        variable = f"v{len(self.lines)}"
        self._variables[id(value)] = variable, value
        self.lines.append(f"{variable} = {expression}")
        return variable

    def _later(self, line: str, *values: Any, if_mentioned: str | None = None) -> None:
        """Queues a statement, which ends in these values. Queueing is what lets cycles close."""

        def fill() -> None:
            self.lines.append(f"{line}{', '.join(map(self.express, values))})")

        self._waiting.append((if_mentioned, fill))

    def _import(self, module: str) -> str:
        return self.imports.setdefault(module, f"m{len(self.imports)}")

    def _literal(self, value: Any) -> str | None:
        kind = type(value)
        if kind is float:
            return repr(value) if math.isfinite(value) else f"float('{value}')"
        if kind is int and value.bit_length() > 63:
            raise Unavailable("an integer needs more than 64 bits")
        if (
            value is None
            or value is Ellipsis
            or kind in (bool, int, str, bytes, range, torch.dtype)
        ):
            return ascii(value)
        if kind is slice:
            return f"slice({', '.join(map(self.express, (value.start, value.stop, value.step)))})"
        return "torch.device('cpu')" if kind is torch.device else None

    def _reference(self, value: Any) -> str | None:
        if isinstance(value, types.ModuleType) and is_library_module(value.__name__):
            return self._import(value.__name__)
        if home := self.library.find(value):
            module, name = self._import(home[0]), home[1]
            if isinstance(value, type) and issubclass(value, nn.Module):
                return self._define(value, f"layer_class({module}, {name!r})")
            unsupported = f"{home[0]}.{name} is not supported"
            return f"getattr({module}, {name!r}, Unavailable({unsupported!r}))"
        return None

    def _construct(self, value: Any) -> str:
        if isinstance(value, torch.Tensor):
            return self._tensor(value)
        if isinstance(value, nn.Module):
            return self._module(value)
        if isinstance(value, type):
            return self._class(value)
        if isinstance(value, enum.Enum):
            return f"{self.express(type(value))}[{value.name!r}]"
        if isinstance(value, (tuple, list, dict, set, frozenset)):
            return self._container(value)
        if isinstance(value, types.ModuleType):
            return self._namespace(value)
        return self._callable(value) or self._object(value)

    def _tensor(self, tensor: torch.Tensor) -> str:
        if not _weights.is_storable(tensor):
            raise Unavailable(f"a tensor of type {tensor.dtype} is not dense, or has no data yet")
        expression = f"torch.empty({tuple(tensor.shape)}, dtype={tensor.dtype})"
        if isinstance(tensor, nn.Parameter):
            expression = f"torch.nn.Parameter({expression}, {tensor.requires_grad})"
        variable = self._define(tensor, expression)
        self.tensors.append((variable, tensor))
        return variable

    def _container(self, value: Any) -> str:
        kind = type(value)
        if isinstance(value, (tuple, frozenset)):
            items = "".join(f"{self.express(item)}, " for item in value)
            if hasattr(value, "_fields"):
                return self._define(value, f"{self.express(kind)}({items})")
            return self._define(value, f"{self.express(kind)}(({items}))")
        base = next(base for base in (list, dict, set) if isinstance(value, base)).__name__
        if kind is collections.defaultdict:
            variable = self._define(
                value, f"collections.defaultdict({self.express(value.default_factory)})"
            )
        else:
            variable = self._define(value, f"{base}.__new__({self.express(kind)})")
            self._attributes(variable, value, everything=False)
        if isinstance(value, dict):
            for key, item in value.items():
                self._later(f"dict.__setitem__({variable}, ", key, item)
        else:
            self._later(
                f"{base}.{'extend' if base == 'list' else 'update'}({variable}, ", tuple(value)
            )
        return variable

    def _namespace(self, module: types.ModuleType) -> str:
        variable = self._define(module, "types.SimpleNamespace()")
        for name, item in vars(module).items():
            if not name.startswith("__"):
                self._later(f"setattr({variable}, {name!r}, ", item, if_mentioned=name)
        return variable

    def _attributes(self, variable: str, value: Any, everything: bool) -> None:
        slots = (name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()))
        attributes = {name: getattr(value, name) for name in slots if hasattr(value, name)}
        for name, item in (attributes | getattr(value, "__dict__", {})).items():
            if name not in CLASS_MACHINERY and not (
                isinstance(value, nn.Module) and name in MODULE_MACHINERY
            ):
                line = f"{variable}.__dict__.__setitem__({name!r}, "
                self._later(line, item, if_mentioned=None if everything else name)

    def _object(self, value: Any) -> str:
        kind = type(value)
        is_known = kind.__name__ in NAMESPACE_CLASSES or isinstance(value, torch.optim.Optimizer)
        foreign = [base for base in kind.__mro__ if is_library(base) and not is_marker(base)]
        if foreign and not is_known:
            raise Unavailable(
                f"an object of type {kind.__module__}.{kind.__qualname__} cannot be compiled"
            )
        variable = self._define(value, f"object.__new__({self.express(kind)})")
        self._attributes(variable, value, everything=isinstance(value, torch.optim.Optimizer))
        return variable

    def _module(self, module: nn.Module) -> str:
        if isinstance(module, torch.jit.ScriptModule):
            raise Unavailable("a ScriptModule compiles as a whole, not as part of an eager module")
        kind = parametrize.type_before_parametrizations(module)
        container = next((base for base in CONTAINERS if issubclass(kind, base)), nn.Module)
        variable = self._define(module, f"object.__new__({self.express(kind)})")
        self.lines.append(f"{self.express(container)}.__init__({variable})")
        if isinstance(module, nn.ParameterList):
            self._later(f"{variable}.extend(", tuple(module))
        elif isinstance(module, nn.ParameterDict):
            self._later(f"{variable}.update(", tuple(module.items()))
        else:
            self._members(variable, module)
        return variable

    def _members(self, variable: str, module: nn.Module) -> None:
        reparametrised = derived_weights(module)
        children = dict(module._modules)
        if parametrize.is_parametrized(module):
            del children["parametrizations"]
        for call, members in (
            ("register_parameter", module._parameters),
            ("register_buffer", module._buffers),
            ("add_module", children),
        ):
            for name, member in members.items():
                self._later(f"{variable}.{call}({name!r}, ", member)
        is_layer = any(
            is_library(base) and base not in (nn.Module, object) for base in type(module).__mro__
        )
        self._attributes(variable, module, everything=is_layer)
        for name, weight in reparametrised.items():
            self._later(f"{variable}.__dict__.__setitem__({name!r}, ", weight)
        if has_hooks(module):
            reason = f"a {type(module).__name__} has forward hooks, which rnnc does not run"
            self._later(f"{variable}.__dict__.__setitem__('forward', Unavailable({reason!r})")

    def _bare_class(self, kind: type) -> str:
        """An expression for the class without its members."""
        name = kind.__name__
        bases = [self.express(base) for base in kind.__bases__ if not is_marker(base)]
        if any(base.startswith("Unavailable") for base in bases):
            raise Unavailable(f"a base class of {name} cannot be compiled")
        if "_fields" in vars(kind):
            fields, defaults = vars(kind)["_fields"], tuple(vars(kind)["_field_defaults"].values())
            bases = [
                f"collections.namedtuple({name!r}, {fields}, defaults={self.express(defaults)})"
            ]
        if issubclass(kind, enum.Enum) and len(kind):
            members = tuple((key, member.value) for key, member in kind.__members__.items())
            body = f"dict({self.express(members)})"
            return f"type({bases[-1]})({name!r}, ({', '.join(bases)},), {body})"
        if "__dataclass_fields__" in vars(kind):
            return self._dataclass(kind, bases)
        return f"type({name!r}, ({''.join(f'{base}, ' for base in bases)}), {{}})"

    def _dataclass(self, kind: Any, bases: list[str]) -> str:
        fields = {}
        for field in dataclasses.fields(kind):
            options = {
                key: getattr(field, key)
                for key in ("default", "default_factory", "init", "kw_only")
            }
            given = (
                f"{key}={self.express(option)}"
                for key, option in options.items()
                if option is not dataclasses.MISSING
            )
            fields[field.name] = f"dataclasses.field({', '.join(given)})"
        body = [f"{name!r}: {field}" for name, field in fields.items()]
        body.append(f"'__annotations__': {dict.fromkeys(fields, 'object')}")
        if "__post_init__" in vars(kind):
            body.append("'__post_init__': None")
        bare = f"type({kind.__name__!r}, ({''.join(f'{base}, ' for base in bases)}), {{{', '.join(body)}}})"
        return f"dataclasses.dataclass({bare})"

    def _class(self, kind: type) -> str:
        if is_library(kind):
            raise Unavailable(f"{kind.__module__}.{kind.__qualname__} is not supported")
        variable = self._define(kind, self._bare_class(kind))
        overrides = {name for base in kind.__mro__ if is_library(base) for name in vars(base)}
        for name, member in vars(kind).items():
            if is_generated(kind, name, member):
                continue
            is_implicit = name.startswith("__") and name.endswith("__") or name in overrides
            if issubclass(kind, nn.Module) and name in (*MODULE_METHODS, "__init__"):
                # The live object already shows what these did.
                if name in ("train", "eval", "state_dict", "__setattr__"):
                    continue
                is_implicit = False
            self._later(
                f"setattr({variable}, {name!r}, ",
                member,
                if_mentioned=None if is_implicit else name,
            )
        return variable

    def _callable(self, value: Any) -> str | None:
        if isinstance(value, types.MethodType):
            if is_library(value.__func__):
                return f"getattr({self.express(value.__self__)}, {value.__name__!r})"
            return (
                f"functools.partial({self.express(value.__func__)}, {self.express(value.__self__)})"
            )
        if isinstance(value, (staticmethod, classmethod)):
            return f"{type(value).__name__}({self.express(value.__func__)})"
        if isinstance(value, property):
            return f"property({self.express(value.fget)}, {self.express(value.fset)})"
        if isinstance(value, functools.cached_property):
            return f"property({self.express(value.func)})"
        if isinstance(value, functools.partial):
            keywords = "".join(
                f", {key}={self.express(item)}" for key, item in value.keywords.items()
            )
            return f"functools.partial(*{self.express((value.func, *value.args))}{keywords})"
        if isinstance(value, torch.jit.ScriptFunction) and hasattr(value, "_torchdynamo_inline"):
            return self.express(value._torchdynamo_inline)
        if isinstance(value, types.FunctionType) and not is_library(value):
            return self._function(value)
        if callable(value) and "__wrapped__" in getattr(value, "__dict__", {}):
            return self._decorated(value)
        return None

    def _decorated(self, wrapper: Any) -> str:
        """A function that some library's decorator has wrapped."""
        inner = self.express(wrapper.__wrapped__)
        if hasattr(wrapper, "cache_info"):
            return inner
        if isinstance(wrapper, types.FunctionType):
            if wrapper.__globals__["__name__"] == "contextlib":
                return f"{self._import('contextlib')}.contextmanager({inner})"
            factory = inspect.getclosurevars(wrapper).nonlocals.get("ctx_factory")
            mode = type(getattr(factory, "__self__", None))
            if mode in (torch.no_grad, torch.enable_grad, torch.inference_mode):
                return f"{self.express(mode)}()({inner})"
        raise Unavailable(f"the decorator of {wrapper.__name__} is not supported")

    def _function(self, function: types.FunctionType) -> str:
        text, values = cut_out(function)
        self.mentioned |= mentioned_names(function)
        original = function.__code__.co_filename
        stem = re.sub(r"\W|^(?=\d)", "_", os.path.basename(original).removesuffix(".py"))
        stem += "_" * keyword.iskeyword(stem)
        package = f"rnnc_part{len(self.extracts)}"
        module = self._import(f"{package}.{stem}")
        for name, value in values.items():
            if home := self.library.find(value):
                text += f"from {home[0]} import {home[1]} as {name}\n"
                continue
            if isinstance(value, type) and name != "__rnnc_class__":
                self.mentioned.add("__init__")
            self._later(f"setattr({module}, {name!r}, ", value)
        self.extracts[f"{package}/{stem}.py"] = Extract(text, original)
        return self._define(function, f"{module}.{FUNCTION}")


def is_marker(base: type) -> bool:
    """Whether a base class adds nothing that a model can use."""
    return base is object or base.__module__ in ("abc", "typing")


def is_generated(kind: type, name: str, member: Any) -> bool:
    """Whether defining the class again brings this member back, or it is of no use."""
    is_written = isinstance(member, (types.FunctionType, property, staticmethod, classmethod))
    if dataclasses.is_dataclass(kind) or issubclass(kind, (enum.Enum, tuple)):
        function = getattr(member, "__func__", getattr(member, "fget", member))
        if is_written:
            code = inspect.unwrap(function).__code__
            return is_library(function) or code.co_filename == "<string>" or name in CLASS_MACHINERY
        if not dataclasses.is_dataclass(kind) or name.startswith("__"):
            return True
    return name in CLASS_MACHINERY or isinstance(member, types.MemberDescriptorType)


def is_weight_hook(hook: object) -> bool:
    return type(hook).__module__.startswith("torch.nn.utils.")


def has_hooks(module: nn.Module) -> bool:
    return bool(module._forward_hooks) or not all(
        map(is_weight_hook, module._forward_pre_hooks.values())
    )


@torch.no_grad()
def derived_weights(module: Any) -> dict[str, torch.Tensor]:
    """What weight norm, spectral norm, pruning and parametrizations would compute in a call."""
    weights = {}
    for hook in filter(is_weight_hook, module._forward_pre_hooks.values()):
        if hasattr(hook, "apply_mask"):
            weights[hook._tensor_name] = hook.apply_mask(module)
        else:
            options = {"do_power_iteration": False} if hasattr(hook, "n_power_iterations") else {}
            weights[hook.name] = hook.compute_weight(module, **options)
    if parametrize.is_parametrized(module):
        for name, steps in module.parametrizations.items():
            was_training = steps.training
            weights[name] = steps.eval()()
            steps.train(was_training)
    return weights


def state_names(model: Any) -> dict[int, str]:
    """The state_dict key of each tensor that the rebuilt model registers."""
    if not isinstance(model, nn.Module):
        return {}
    named = [
        *model.named_parameters(remove_duplicate=False),
        *model.named_buffers(remove_duplicate=False),
    ]
    return {id(tensor): name for name, tensor in named if "parametrizations." not in name}


def snapshot(model: Any, methods: list[str]) -> Recipe:
    taken = Snapshot(methods)
    root = taken.express(model)
    if root.startswith("Unavailable"):
        raise CompileError(f"error: {root[len('Unavailable(.') : -2]}")
    taken.finish()
    if not isinstance(model, nn.Module):
        holder = f"type('Function', (torch.nn.Module,), {{'forward': staticmethod({root})}})"
        taken.lines.append(f"root = {holder}()")
        root = "root"

    names, weights = state_names(model), {}
    for number, (variable, tensor) in enumerate(taken.tensors):
        if id(tensor) not in names:
            names[id(tensor)] = f"_tensor{number}"
            taken.lines.append(f"{root}.register_buffer({names[id(tensor)]!r}, {variable})")
        weights[names[id(tensor)]] = tensor

    imports = [f"import {module} as {variable}" for module, variable in taken.imports.items()]
    text = PRELUDE + "".join(f"    {line}\n" for line in [*imports, *taken.lines, f"return {root}"])
    folders = {os.path.dirname(os.path.abspath(part.original)) for part in taken.extracts.values()}
    options = Options(
        "<live model>",
        text.encode(),
        "build()",
        import_paths=tuple(sorted(folders)),
        weights_path="<live weights>" if weights else None,
        weights_data=_weights.serialise(weights) if weights else None,
    )
    return Recipe(options, extracts=taken.extracts)

"""The base of all models.

Parameters, buffers and children are ordinary attributes, found by looking at the instance, so
that an assignment in a method is state like any other.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, Self

import _inspect
import _prim

from ... import _dtype
from ..._tensor import Tensor
from ...autograd.grad_mode import no_grad
from ..parameter import Buffer, Parameter


class _Members:
    """A live dictionary of the attributes of one kind, as PyTorch's `_modules` is."""

    def __init__(self, owner: Module, found: dict[str, Any], add: Callable[..., None]) -> None:
        self._owner, self._found, self._add = owner, found, add

    def __getattr__(self, name: str) -> Any:
        if name in ("get", "copy"):
            return getattr(self._found, name)
        raise AttributeError(f"a module's table of members has no method {name!r}")

    def __len__(self) -> int:
        return len(self._found)

    def __iter__(self) -> Iterator[str]:
        return iter(self._found)

    def __contains__(self, name: str) -> bool:
        return name in self._found

    def __getitem__(self, name: str) -> Any:
        return self._found[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._found[name] = value
        self._add(name, value)

    def __delitem__(self, name: str) -> None:
        del self._found[name]
        delattr(self._owner, name)

    def pop(self, name: str, *default: Any) -> Any:
        if name in self._found:
            delattr(self._owner, name)
        return self._found.pop(name, *default)

    def keys(self) -> list[str]:
        return list(self._found)

    def values(self) -> list[Any]:
        return list(self._found.values())

    def items(self) -> list[tuple[str, Any]]:
        return list(self._found.items())


_Hooks = dict[int, Any]


class _HookHandle:
    def __init__(self, hooks: _Hooks, hook: Any, prepend: bool) -> None:
        self._hooks, self.id = hooks, id(self)
        hooks[self.id] = hook
        for key in list(hooks)[:-1] if prepend else []:
            hooks[key] = hooks.pop(key)

    def remove(self) -> None:
        self._hooks.pop(self.id, None)


class _WithKeywords:
    """Marks a forward hook that also takes the keywords of the call."""

    def __init__(self, hook: Callable[..., Any]) -> None:
        self.hook = hook


def _join(prefix: str, name: str) -> str:
    return prefix + "." + name if prefix else name


def _distinct(named: list[tuple[str, Any]]) -> list[tuple[str, Any]]:
    first: dict[int, tuple[str, Any]] = {}
    for name, value in named:
        first.setdefault(id(value), (name, value))
    return list(first.values())


def _attributes(module: Module, kind: type) -> dict[str, Any]:
    return {name: value for name, value in vars(module).items() if isinstance(value, kind)}


def _members(module: Module, kind: type) -> dict[str, Any]:
    """With what was registered in the place of one: None, or a plain tensor for a parameter."""
    return {
        name: value
        for name, value in vars(module).items()
        if isinstance(value, kind)
        or (module._rnnc_vacant.get(name) is kind and (value is None or isinstance(value, Tensor)))
    }


def _present(members: _Members) -> list[tuple[str, Any]]:
    return [(name, member) for name, member in members.items() if member is not None]


def _fits(member: Any, kind: type) -> bool:
    return member is None or isinstance(member, kind) or _inspect.awaits_file(member)


def _awaited(module: Module, table: str) -> list[tuple[str, Any]]:
    """The parameters or buffers that only the weight file can make. A loop must not miss them."""
    return [
        (name, value)
        for name, value in vars(module).items()
        if _inspect.awaits_file(value)
        and table == ("_buffers" if name in module._rnnc_persistence else "_parameters")
    ]


def _register(module: Module, name: str, member: Any, kind: type) -> None:
    if not isinstance(member, kind):
        module._rnnc_vacant[name] = kind
    setattr(module, name, member)


def _is_buffer(module: Module, name: str, value: Tensor) -> bool:
    registered = name in module._rnnc_persistence or isinstance(value, Buffer)
    return registered and not isinstance(value, Parameter)


def _is_persistent(module: Module, name: str, buffer: Tensor) -> bool:
    return module._rnnc_persistence[name] if name in module._rnnc_persistence else buffer.persistent


def _saved(module: Module) -> list[tuple[str, Tensor]]:
    buffers = [
        (name, x) for name, x in _present(module._buffers) if _is_persistent(module, name, x)
    ]
    return _present(module._parameters) + buffers


class _IncompatibleKeys(NamedTuple):
    missing_keys: list[str]
    unexpected_keys: list[str]


def _load(module: Any, state: dict[str, Tensor], prefix: str, keys: Any, errors: list[str]) -> None:
    module._load_from_state_dict(state, prefix, {"version": module._version}, True, *keys, errors)
    for name, child in _present(module._modules):
        inner = prefix + name + "."
        _load(
            child, {key: state[key] for key in state if key.startswith(inner)}, inner, keys, errors
        )
    for hook in list(module._load_state_dict_post_hooks.values()):
        hook(module, keys)


def _walk(module: Module, prefix: str, path: tuple[int, ...] = ()) -> list[tuple[str, Module]]:
    """Every module under each of its names. A link back to an ancestor is not followed."""
    found = [(prefix, module)]
    path += (id(module),)
    for name, child in _attributes(module, Module).items():
        if id(child) not in path:
            found += _walk(child, _join(prefix, name), path)
    return found


def _named(root: Module, table: str, prefix: str, recurse: bool, distinct: bool) -> Iterator[Any]:
    found = [
        (_join(path, name), value)
        for path, module in (_walk(root, prefix) if recurse else [(prefix, root)])
        for name, value in _present(getattr(module, table)) + _awaited(module, table)
    ]
    return iter(_distinct(found) if distinct else found)


def _children(module: Module) -> Iterable[Module]:
    """For a visit that may as well leave out the layers that could not be made."""
    if _prim.in_setup():
        return module.children()
    return [child for _, child in _named(module, "_modules", "", False, True)]


def _convert(tensors: Iterable[Tensor], dtype: _dtype.dtype) -> None:
    for tensor in tensors:
        if tensor.dtype is not dtype:
            tensor.data = tensor.data.to(dtype)


class Module:
    # A subclass may use any name that PyTorch leaves free, so the helpers are functions, and an
    # attribute has either PyTorch's own name or the prefix `_rnnc_`.

    forward: Callable[..., Any]
    _version = 1

    def __init__(self) -> None:
        self.training = True
        self._rnnc_persistence: dict[str, bool] = {}  # by the name of each buffer
        self._rnnc_vacant: dict[str, type] = {}  # the kind of each member that may not show it
        self._rnnc_derived: dict[str, Callable[..., Any]] = {}  # attributes computed on each use
        self._forward_pre_hooks: _Hooks = {}
        self._forward_hooks: _Hooks = {}
        self._state_dict_hooks: _Hooks = {}
        self._load_state_dict_pre_hooks: _Hooks = {}
        self._load_state_dict_post_hooks: _Hooks = {}

    def __getattr__(self, name: str) -> Any:
        if "_rnnc_derived" not in vars(self):
            raise AttributeError(f"{type(self).__name__}.__init__ must call super().__init__()")
        if name in self._rnnc_derived:
            return self._rnnc_derived[name](self)
        if name in vars(self):  # an override asks `super()` for a parameter, a buffer or a child
            for members in (self._parameters, self._buffers, self._modules):
                if name in members:
                    return members[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call_impl(*args, **kwargs)

    def _call_impl(self, /, *args: Any, **kwargs: Any) -> Any:
        for hook in list(self._forward_pre_hooks.values()):
            if isinstance(hook, _WithKeywords):
                args, kwargs = hook.hook(self, args, kwargs) or (args, kwargs)
            elif (changed := hook(self, args)) is not None:
                args = changed if isinstance(changed, tuple) else (changed,)
        result = self.forward(*args, **kwargs)
        for hook in list(self._forward_hooks.values()):
            if isinstance(hook, _WithKeywords):
                changed = hook.hook(self, args, kwargs, result)
            else:
                changed = hook(self, args, result)
            if changed is not None:
                result = changed
        return result

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.extra_repr()})"

    def extra_repr(self) -> str:
        return ""

    def _get_name(self) -> str:
        return type(self).__name__

    # Registration.

    def add_module(self, name: str, module: Module | None) -> None:
        if module is not None and not isinstance(module, Module):
            raise TypeError(f"add_module: {name!r} is a {type(module).__name__}, not a Module")
        _register(self, name, module, Module)

    def register_module(self, name: str, module: Module | None) -> None:
        self.add_module(name, module)

    def register_parameter(self, name: str, param: Tensor | None) -> None:
        if not _fits(param, Parameter):
            raise TypeError(
                f"register_parameter: {name!r} is a {type(param).__name__}, not a Parameter"
            )
        _register(self, name, param, Parameter)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        if not _fits(tensor, Tensor):
            raise TypeError(f"register_buffer: {name!r} is a {type(tensor).__name__}, not a Tensor")
        self._rnnc_persistence[name] = persistent
        _register(self, name, tensor, Tensor)

    def register_forward_pre_hook(
        self, hook: Any, *, prepend: bool = False, with_kwargs: bool = False
    ) -> _HookHandle:
        return _HookHandle(
            self._forward_pre_hooks, _WithKeywords(hook) if with_kwargs else hook, prepend
        )

    def register_forward_hook(
        self, hook: Any, *, prepend: bool = False, with_kwargs: bool = False
    ) -> _HookHandle:
        return _HookHandle(
            self._forward_hooks, _WithKeywords(hook) if with_kwargs else hook, prepend
        )

    def register_state_dict_post_hook(self, hook: Any) -> _HookHandle:
        return _HookHandle(self._state_dict_hooks, hook, False)

    def register_load_state_dict_pre_hook(self, hook: Any) -> _HookHandle:
        return _HookHandle(self._load_state_dict_pre_hooks, hook, False)

    def _register_load_state_dict_pre_hook(
        self, hook: Any, with_module: bool = False
    ) -> _HookHandle:
        return self.register_load_state_dict_pre_hook(
            hook if with_module else lambda module, *args: hook(*args)
        )

    def register_load_state_dict_post_hook(self, hook: Any) -> _HookHandle:
        return _HookHandle(self._load_state_dict_post_hooks, hook, False)

    _register_state_dict_hook = register_state_dict_post_hook

    def register_full_backward_hook(self, hook: Any, prepend: bool = False) -> None:
        raise NotImplementedError("backward hooks on modules are not supported")

    register_backward_hook = register_full_backward_hook
    register_full_backward_pre_hook = register_full_backward_hook

    # This module's own members.

    @property
    def _modules(self) -> _Members:
        return _Members(self, _members(self, Module), self.add_module)

    @property
    def _parameters(self) -> _Members:
        return _Members(self, _members(self, Parameter), partial(_register, self, kind=Parameter))

    @property
    def _buffers(self) -> _Members:
        tensors = _members(self, Tensor).items()
        found = {name: value for name, value in tensors if _is_buffer(self, name, value)}
        return _Members(self, found, self.register_buffer)

    # The tree.

    def named_modules(
        self, memo: None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Module]]:
        if memo is not None:
            raise NotImplementedError("named_modules: memo is not supported")
        found = _walk(self, prefix)
        return iter(_distinct(found) if remove_duplicate else found)

    def named_children(self) -> Iterator[tuple[str, Module]]:
        if not _prim.in_setup():  # a method must not pass by a layer that could not be made
            _inspect.require_known(vars(self))
        return _named(self, "_modules", "", False, True)

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return _named(self, "_parameters", prefix, recurse, remove_duplicate)

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return _named(self, "_buffers", prefix, recurse, remove_duplicate)

    def modules(self, remove_duplicate: bool = True) -> Iterator[Module]:
        return iter([module for _, module in self.named_modules(remove_duplicate=remove_duplicate)])

    def children(self) -> Iterator[Module]:
        return iter([child for _, child in self.named_children()])

    def parameters(self, recurse: bool = True) -> Iterator[Tensor]:
        return iter([value for _, value in self.named_parameters(recurse=recurse)])

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return iter([value for _, value in self.named_buffers(recurse=recurse)])

    def get_submodule(self, target: str) -> Any:
        found = self
        for name in target.split(".") if target else ():
            found = getattr(found, name)
        return found

    get_parameter = get_buffer = get_submodule

    def apply(self, fn: Callable[[Module], Any]) -> Self:
        for child in _children(self):
            child.apply(fn)
        fn(self)
        return self

    def _save_to_state_dict(
        self, destination: dict[str, Tensor], prefix: str, keep_vars: bool
    ) -> None:
        for name, value in _saved(self):
            destination[prefix + name] = value if keep_vars else value.detach()

    def state_dict(
        self, destination: Any = None, prefix: str = "", keep_vars: bool = False
    ) -> dict[str, Tensor]:
        found = {} if destination is None else destination
        self._save_to_state_dict(found, prefix, keep_vars)
        for name, child in _present(self._modules):
            child.state_dict(destination=found, prefix=prefix + name + ".", keep_vars=keep_vars)
        for hook in list(self._state_dict_hooks.values()):
            changed = hook(self, found, prefix, {})
            found = found if changed is None else changed
        return found

    def _load_from_state_dict(
        self,
        state_dict: dict[str, Tensor],
        prefix: str,
        local_metadata: dict[str, Any],
        strict: bool,
        missing_keys: list[str],
        unexpected_keys: list[str],
        error_msgs: list[str],
    ) -> None:
        reports = (missing_keys, unexpected_keys, error_msgs)
        for hook in list(self._load_state_dict_pre_hooks.values()):
            hook(self, state_dict, prefix, local_metadata, strict, *reports)
        own = {prefix + name: value for name, value in _saved(self)}
        for key, value in own.items():
            if key not in state_dict:
                missing_keys.append(key)
            elif state_dict[key].shape != value.shape:
                error_msgs.append(f"{key} is {state_dict[key].shape}, but must be {value.shape}")
            else:
                with no_grad():
                    value.copy_(state_dict[key])
        children = tuple([prefix + name + "." for name in self._modules])
        for key in state_dict:
            if key.startswith(prefix) and key not in own and not key.startswith(children):
                unexpected_keys.append(key)

    def load_state_dict(
        self, state_dict: dict[str, Tensor], strict: bool = True, assign: bool = False
    ) -> _IncompatibleKeys:
        if assign:
            raise NotImplementedError("load_state_dict: assign=True is not supported")
        keys = _IncompatibleKeys([], [])
        errors: list[str] = []
        _load(self, dict(state_dict), "", keys, errors)
        if strict and (keys[0] or keys[1]):
            errors.append(f"missing keys {keys[0]}, unexpected keys {keys[1]}")
        if errors:
            raise RuntimeError("load_state_dict: " + "; ".join(errors))
        return keys

    # Modes and types.

    def train(self, mode: bool = True) -> Self:
        self.training = mode
        for child in _children(self):
            child.train(mode)
        return self

    def eval(self) -> Self:
        self.train(False)
        return self

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        for parameter in self.parameters():
            parameter._reset_grad(set_to_none)

    def to(self, *args: Any, **kwargs: Any) -> Self:
        dtype = _dtype.requested_dtype(args, kwargs)
        if dtype is not None:
            tensors = [x for x in (*self.parameters(), *self.buffers()) if isinstance(x, Tensor)]
            _convert([x for x in tensors if x.dtype.is_floating_point], dtype)
        return self

    def cpu(self) -> Self:
        return self

    def cuda(self, device: Any = None) -> Self:
        return self

    def share_memory(self) -> Self:
        return self

    def type(self, dst_type: Any) -> Self:
        _convert([*self.parameters(), *self.buffers()], _dtype.as_dtype(dst_type))
        return self

    def float(self) -> Self:
        return self.to(_dtype.float32)

    def double(self) -> Self:
        return self.to(_dtype.float64)

    def half(self) -> Self:
        return self.to(_dtype.float16)

    def bfloat16(self) -> Self:
        return self.to(_dtype.bfloat16)

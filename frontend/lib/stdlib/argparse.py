"""Options. There is no command line, so each has its default unless the source gives arguments."""

import sys
from types import SimpleNamespace
from typing import Any

import _prim

SUPPRESS = "==SUPPRESS=="


class Namespace(SimpleNamespace):
    def __contains__(self, name: str) -> bool:
        return name in vars(self)


class HelpFormatter: ...


class BooleanOptionalAction: ...


ArgumentDefaultsHelpFormatter = RawDescriptionHelpFormatter = RawTextHelpFormatter = HelpFormatter


def _destination(flags: tuple[str, ...]) -> str:
    long_flags = [flag for flag in flags if flag.startswith("--")]
    return (long_flags or flags)[0].lstrip("-").replace("-", "_")


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word[1:2] not in "0123456789."


def _take_values(flag: str, words: list[str], options: dict[str, Any]) -> Any:
    """Removes the values of an option from the start of `words`."""
    nargs, choices = options.get("nargs"), options.get("choices")
    counts: dict[Any, Any] = {None: (1, 1), "?": (0, 1), "*": (0, len(words)), "+": (1, len(words))}
    least, most = counts.get(nargs, (nargs, nargs))
    values: list[Any] = []
    while words and len(values) < most and not _is_flag(words[0]):
        values.append((options.get("type") or str)(words.pop(0)))
    if len(values) < least or any([value not in (choices or values) for value in values]):
        raise SystemExit(f"argument {flag}: {values} is not valid")
    if nargs in (None, "?"):
        return values[0] if values else options.get("const")
    return values


def _take_option(flag: str, words: list[str], options: dict[str, Any]) -> Any:
    action = options.get("action", "store")
    constants = {"store_true": True, "store_false": False, "store_const": options.get("const")}
    if action != "store" and action not in constants:
        _prim.unsupported(f"parse_args: the action of {flag} is not supported")
    return constants[action] if action in constants else _take_values(flag, words, options)


class _Subcommands:
    """None of them is chosen, so their options never appear."""

    def add_parser(self, name: str, **options: Any) -> "ArgumentParser":
        return ArgumentParser(**options)


class ArgumentParser:
    def __init__(
        self, *texts: str, parents: tuple = (), argument_default: Any = None, **presentation: Any
    ) -> None:
        self._argument_default = argument_default
        self._defaults: dict[str, Any] = {}
        self._types: dict[str, Any] = {}  # by each option that has been added
        self._flags: dict[str, tuple[str, dict[str, Any]]] = {}  # each one's name and options
        for parent in parents:
            self._defaults.update(parent._defaults)
            self._types.update(parent._types)
            self._flags.update(parent._flags)

    def add_argument(self, *flags: str, **options: Any) -> None:
        name = options.get("dest") or _destination(flags)
        self._flags.update({flag: (name, options) for flag in flags if _is_flag(flag)})
        implied = {"store_true": False, "store_false": True}.get(options.get("action", "store"))
        if self._argument_default is not None:
            implied = self._argument_default
        default = options.get("default", self._defaults.get(name, implied))
        is_required = options.get("required") or not flags[0].startswith("-")
        if default is SUPPRESS or (is_required and "default" not in options):
            return
        if name not in self._types:
            self._defaults[name], self._types[name] = default, options.get("type")

    def add_argument_group(self, *texts: str, **presentation: Any) -> "ArgumentParser":
        return self

    add_mutually_exclusive_group = add_argument_group

    def add_subparsers(self, *, dest: str | None = None, **presentation: Any) -> _Subcommands:
        if dest is not None:
            self._defaults.setdefault(dest, None)
        return _Subcommands()

    def set_defaults(self, **defaults: Any) -> None:
        self._defaults.update(defaults)

    def parse_args(self, args: list[str] | None = None, namespace: Any = None) -> Any:
        namespace = Namespace() if namespace is None else namespace
        words = list(sys.argv[1:] if args is None else args)
        while words:
            flag, equals, value = words.pop(0).partition("=")
            if flag not in self._flags:
                _prim.unsupported(f"parse_args takes only options by their full name, not {flag!r}")
            name, options = self._flags[flag]
            setattr(namespace, name, _take_option(flag, [value] if equals else words, options))
        for name, default in self._defaults.items():
            convert = self._types.get(name) if isinstance(default, str) else None
            if not hasattr(namespace, name):
                setattr(namespace, name, default if convert is None else convert(default))
        return namespace

    def parse_known_args(self, args: list[str] | None = None, namespace: Any = None) -> tuple:
        return self.parse_args(args, namespace), []

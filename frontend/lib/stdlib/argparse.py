"""Options as a model sees them: there is no command line, so each has its default."""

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
        for parent in parents:
            self._defaults.update(parent._defaults)
            self._types.update(parent._types)

    def add_argument(self, *flags: str, **options: Any) -> None:
        name = options.get("dest") or _destination(flags)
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
        if args:
            _prim.unsupported("parse_args gives only defaults; use argparse.Namespace(name=value)")
        namespace = Namespace() if namespace is None else namespace
        for name, default in self._defaults.items():
            convert = self._types.get(name) if isinstance(default, str) else None
            if not hasattr(namespace, name):
                setattr(namespace, name, default if convert is None else convert(default))
        return namespace

    def parse_known_args(self, args: list[str] | None = None, namespace: Any = None) -> tuple:
        return self.parse_args(args, namespace), []

"""Options as a model sees them: there is no command line, so each has its default."""

from types import SimpleNamespace
from typing import Any

import _prim

SUPPRESS = "==SUPPRESS=="


class Namespace(SimpleNamespace):
    def __contains__(self, name: str) -> bool:
        return name in vars(self)


class HelpFormatter: ...


ArgumentDefaultsHelpFormatter = RawDescriptionHelpFormatter = RawTextHelpFormatter = HelpFormatter


def _destination(flags: tuple[str, ...]) -> str:
    long_flags = [flag for flag in flags if flag.startswith("--")]
    return (long_flags or flags)[0].lstrip("-").replace("-", "_")


class ArgumentParser:
    def __init__(self, *texts: str, parents: tuple = (), **presentation: Any) -> None:
        self._defaults: dict[str, Any] = {}
        for parent in parents:
            self._defaults.update(parent._defaults)

    def add_argument(self, *flags: str, **options: Any) -> None:
        implied = {"store_true": False, "store_false": True}.get(options.get("action", "store"))
        default = options.get("default", implied)
        is_required = options.get("required") or not flags[0].startswith("-")
        if default is SUPPRESS or (is_required and "default" not in options):
            return
        if isinstance(default, str) and "type" in options:
            default = options["type"](default)
        self._defaults.setdefault(options.get("dest") or _destination(flags), default)

    def add_argument_group(self, *texts: str, **presentation: Any) -> "ArgumentParser":
        return self

    add_mutually_exclusive_group = add_argument_group

    def set_defaults(self, **defaults: Any) -> None:
        self._defaults.update(defaults)

    def parse_args(self, args: list[str] | None = None) -> Namespace:
        if args:
            _prim.unsupported("parse_args gives only defaults; use argparse.Namespace(name=value)")
        return Namespace(**self._defaults)

    def parse_known_args(self, args: list[str] | None = None) -> tuple[Namespace, list]:
        return self.parse_args(args), []

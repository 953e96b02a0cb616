"""Wraps a method's flat ports in a function with the model's own arguments and result.

The function is generated, as a named tuple's are, since walking the nesting on each call would
cost more than a small model does. frontend/frontend.h describes the nesting's JSON.
"""

import ast
import collections
import itertools
import json
import keyword
from collections.abc import Callable
from typing import Any

Node = Any


class Fixed:
    """The default of an argument whose value was compiled in."""

    def __init__(self, name: str, text: str) -> None:
        self.name, self.text = name, text

    def __repr__(self) -> str:
        return self.text

    def check(self, value: object) -> None:
        if value is not self and repr(value) != self.text:
            raise ValueError(
                f"'{self.name}' was compiled as {self.text}, so it cannot be {value!r}"
            )


class Fields(dict[str, Any]):
    """A dict among the results. It may stand for an object, so its items are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def literal(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return float(text) if text in ("inf", "-inf", "nan") else text


def ports_below(node: Node) -> list[int]:
    if isinstance(node, (dict, list)):
        children = node.values() if isinstance(node, dict) else node
        return [port for child in children for port in ports_below(child)]
    return [node] if isinstance(node, int) else []


class Writer:
    """Writes one function. Its own names start with two underscores, unlike any argument's."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.scope: dict[str, Any] = {}
        self.numbers = itertools.count()

    def keep(self, value: object) -> str:
        name = f"__kept{next(self.numbers)}"
        self.scope[name] = value
        return name

    def take_apart(self, node: Node, path: str) -> tuple[str, list[tuple[str, Node, str]]]:
        """An assignment target for `node`, and the variables in it that need a further look."""
        if isinstance(node, int):
            return f"__in{node}", []
        if node and (kind := next((key for key in ("tuple", "list") if key in node), None)):
            parts = [self.take_apart(item, f"{path}.{i}") for i, item in enumerate(node[kind])]
            target = "".join(f"{target}, " for target, _ in parts)
            return f"[{target}]", [rest for _, rests in parts for rest in rests]
        variable = f"__part{next(self.numbers)}"
        return variable, [(variable, node, path)]

    def bind(self, expression: str, node: Node, path: str) -> None:
        if node is None or (isinstance(node, dict) and "constant" in node):
            fixed = Fixed(path, node["constant"] if node else "None")
            self.lines.append(f"{self.keep(fixed.check)}({expression})")
        elif isinstance(node, dict) and "dict" in node:
            for key, item in node["dict"].items():
                self.bind(f"{expression}[{key!r}]", item, f"{path}.{key}")
        else:
            target, rests = self.take_apart(node, path)
            self.lines.append(f"{target} = {expression}")
            for rest in rests:
                self.bind(*rest)

    def parameter(self, name: str, node: Node, needs_default: bool) -> str:
        if ports_below(node):
            self.bind(name, node, name)
            return f"{name}=None" if needs_default else name
        fixed = Fixed(name, repr(eval(self.assemble(node), self.scope)))
        default = self.keep(fixed)
        self.lines.append(f"if {name} is not {default}: {default}.check({name})")
        return f"{name}={default}"

    def assemble(self, node: Node, port: str = "__out[{}]") -> str:
        """An expression for a result. `port` is the pattern of an output's expression."""
        if node is None or isinstance(node, int):
            return "None" if node is None else port.format(node)
        if "constant" in node:
            return self.keep(literal(node["constant"]))
        if "sequence" in node:
            ports, stem = ports_below(node), f"__item{next(self.numbers)}_{{}}"
            items = "".join(f"{stem.format(index)}, " for index in ports)
            columns = ", ".join(port.format(index) for index in ports)
            item = self.assemble(node["sequence"], stem)
            return f"[{item} for {items} in {self.keep(zip)}({columns})]"
        if "dict" in node:
            pairs = (f"{key!r}: {self.assemble(item, port)}" for key, item in node["dict"].items())
            return f"{self.keep(Fields)}({{{', '.join(pairs)}}})"
        items = "".join(
            f"{self.assemble(item, port)}, " for item in node.get("tuple", node.get("list"))
        )
        if "fields" in node:
            named = collections.namedtuple("Result", node["fields"], rename=True)  # type: ignore[misc]
            return f"{self.keep(named)}({items})"
        return f"({items})" if "tuple" in node else f"[{items}]"


def wrap(call: Callable[..., Any], index: int, name: str, nesting: str) -> Callable[..., Any]:
    """`call` takes `index` and the flat inputs, and gives the flat outputs."""
    tree, writer = json.loads(nesting), Writer()
    parameters: list[str] = []
    for position, argument in enumerate(tree["arguments"]):
        spelled = argument["name"]
        if not spelled.isidentifier() or keyword.iskeyword(spelled) or spelled.startswith("__"):
            spelled = f"__argument{position}"
        follows_default = any("=" in parameter for parameter in parameters)
        parameters.append(writer.parameter(spelled, argument["value"], follows_default))
    inputs = "".join(f", __in{port}" for port in sorted(ports_below(tree["arguments"])))
    writer.lines.append(f"__out = {writer.keep(call)}({index}{inputs})")
    writer.lines.append(f"return {writer.assemble(tree['result'])}")
    text = "\n    ".join([f"def method({', '.join(parameters)}):", *writer.lines])
    exec(compile(text, f"<rnnc {name}>", "exec"), writer.scope)
    function: Callable[..., Any] = writer.scope.pop("method")
    function.__name__ = function.__qualname__ = name
    return function

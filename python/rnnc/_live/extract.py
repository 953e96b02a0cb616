"""Cuts a live function out of its file, as a module of its own with every line in its place.

The function's globals, closure and defaults all become globals of that module, for the program
to bind. Its decorators go, since the live function is what they were applied to.
"""

import ast
import copy
import dis
import functools
import importlib.machinery
import importlib.util
import inspect
import sys
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

from rnnc._live.library import is_library_module
from rnnc._live.program import Unavailable

FUNCTION = "__rnnc_function__"
OWNER = "__rnnc_class__"

Definition = ast.FunctionDef | ast.Lambda
Edits = dict[ast.expr | ast.stmt, str]  # the text that replaces each node


class Cutting(NamedTuple):
    text: str  # binds FUNCTION
    defaults: dict[str, Any]  # to bind before the function is defined
    outer: dict[str, Any]  # and before it is called
    reflects: bool  # whether it may reach a member that it does not name


def nested_code(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from nested_code(constant)


def mentioned_names(function: types.FunctionType) -> set[str]:
    """Every attribute that the function may name, and more."""
    codes = list(nested_code(function.__code__))
    words = {word for code in codes for word in code.co_consts if isinstance(word, str)}
    return words.union(*(code.co_names for code in codes))


@functools.lru_cache(maxsize=32)
def definitions(text: str) -> list[Definition]:
    return [node for node in ast.walk(ast.parse(text)) if isinstance(node, Definition)]


@functools.lru_cache(maxsize=32)
def compiled_code(text: str) -> list[types.CodeType]:
    return list(nested_code(compile(text, "", "exec", dont_inherit=True)))


def source_lines(function: types.FunctionType) -> list[str]:
    """Of the whole file. Raises OSError if there is none."""
    code, command = function.__code__, sys.orig_argv[: len(sys.orig_argv) - len(sys.argv) + 1][-1:]
    if code.co_filename == "<string>" and sys.argv[:1] == ["-c"]:
        if code in compiled_code(command[0]):
            return command[0].splitlines(keepends=True)
    lines, _ = inspect.findsource(code)
    # Other loaders, such as pytest's, change the code as they load it.
    is_plain = type(function.__globals__.get("__loader__")) is importlib.machinery.SourceFileLoader
    if is_plain and code not in compiled_code("".join(lines)):
        raise Unavailable(f"{code.co_filename} has changed since {code.co_name} was defined")
    return lines


def reflects(definition: Definition) -> bool:
    def computes_name(node: ast.AST) -> bool:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            if node.func.id in ("getattr", "hasattr"):
                return not any(isinstance(name, ast.Constant) for name in node.args[1:2])
            return node.func.id in ("vars", "dir")
        return isinstance(node, ast.Attribute) and node.attr == "__dict__"

    return any(map(computes_name, ast.walk(definition)))


def find_definition(text: str, code: types.CodeType) -> Definition:
    def first_line(node: Definition) -> int:
        return min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", []))])

    def holds_code(node: Definition) -> bool:
        """Tells apart the lambdas of one line."""
        start, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
        spans = [span for span in code.co_positions() if span[2] or span[3]]
        return all(
            start <= (line, left) and (last, right) <= end for line, last, left, right in spans
        )

    found = [
        node
        for node in definitions(text)
        if getattr(node, "name", "<lambda>") == code.co_name
        and first_line(node) == code.co_firstlineno
        and (isinstance(node, ast.FunctionDef) or holds_code(node))
    ]
    if not found:
        raise Unavailable(f"{code.co_filename} has changed since {code.co_name} was defined")
    return found[-1]


def outer_values(function: types.FunctionType) -> dict[str, Any]:
    code, values = function.__code__, {}
    for inner in nested_code(code):
        for step in dis.get_instructions(inner):
            writes_cell = step.opname == "STORE_DEREF" and step.argval in code.co_freevars
            if step.opname == "STORE_GLOBAL" or writes_cell:
                raise Unavailable(f"{code.co_name} assigns to the outer variable '{step.argval}'")
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in function.__globals__:
                values[step.argval] = function.__globals__[step.argval]
    for name, cell in zip(code.co_freevars, function.__closure__ or ()):
        if cell != types.CellType():
            values[OWNER if name == "__class__" else name] = cell.cell_contents
    return values


def live_imports(
    statement: ast.Import | ast.ImportFrom, function: Any, values: dict[str, Any]
) -> Iterator[str]:
    """A loaded module of the user's is taken as it is now, rather than read again from its file."""
    for alias in statement.names:
        alone = copy.copy(statement)
        alone.names, name = [alias], alias.asname or alias.name.partition(".")[0]
        if isinstance(statement, ast.Import):
            path, member = alias.name if alias.asname else name, ""
        else:
            written = "." * statement.level + (statement.module or "")
            package = function.__globals__.get("__package__")
            path = importlib.util.resolve_name(written, package) if package else written
            member = f".{alias.name}"
        module = sys.modules.get(path)
        if module is None or is_library_module(path) or member and not hasattr(module, alias.name):
            yield ast.unparse(alone)
        else:
            variable = f"__rnnc_import{len(values)}__"
            values[variable] = module
            yield f"{name} = {variable}{member}"


def replacements(node: Definition, function: Any, defaults: dict[str, Any]) -> Edits:
    """Defaults were computed when the function was defined, and `super()` needs its class."""
    keyword_only = zip(node.args.kwonlyargs, node.args.kw_defaults)
    live = list((function.__kwdefaults__ or {}).values())
    written = [*node.args.defaults, *(default for _, default in keyword_only if default)]
    edits: Edits = {}
    for index, (default, value) in enumerate(zip(written, [*(function.__defaults__ or ()), *live])):
        if not (isinstance(default, ast.Constant) and default.value == value):
            edits[default] = f"__rnnc_default{index}__"
            defaults[edits[default]] = value
    for statement in ast.walk(node):
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            edits[statement] = "; ".join(live_imports(statement, function, defaults))
    is_method = "__class__" in function.__code__.co_freevars
    for call in ast.walk(node):
        if is_method and isinstance(call, ast.Call) and ast.unparse(call) == "super()":
            edits[call] = f"super({OWNER}, {function.__code__.co_varnames[0]})"
    return edits


def cut_lines(lines: list[str], node: Definition, edits: Edits) -> list[str]:
    """Columns count bytes. A lambda has blanks in place of whatever shares its first line."""
    first, last = node.lineno - 1, node.end_lineno or 0
    kept = [line.rstrip("\r\n").encode() for line in lines[:last]]
    if isinstance(node, ast.Lambda):
        kept[-1] = kept[-1][: node.end_col_offset] + b")"
    for part in sorted(edits, key=lambda part: (part.lineno, part.col_offset), reverse=True):
        top, bottom = part.lineno - 1, (part.end_lineno or 0) - 1
        merged = (
            kept[top][: part.col_offset]
            + edits[part].encode()
            + kept[bottom][part.end_col_offset :]
        )
        kept[top : bottom + 1] = [merged, *[b""] * (bottom - top)]
    if isinstance(node, ast.Lambda):
        kept[first] = b"__f__=(".ljust(node.col_offset) + kept[first][node.col_offset :]
    return [""] * first + [line.decode() for line in kept[first:]]


def enclose(lines: list[str], node: ast.FunctionDef, qualified_name: str) -> str:
    """Puts an indented function in a class, and gives an expression for it.

    Private names are mangled alike in classes whose names differ only by leading underscores,
    which here keep the class from hiding the real one.
    """
    scopes = qualified_name.split(".")
    classes = [name for name, inner in zip(scopes, scopes[1:]) if "<" not in name + inner]
    owner = classes[-1].lstrip("_") if classes else "scope"
    lines[node.lineno - 2] = f"class ___{owner}:"
    is_private = node.name.startswith("__") and not node.name.endswith("__")
    name = f"_{owner}{node.name}" if is_private else node.name
    return f"vars(___{owner})[{name!r}]"


def cut_out(function: types.FunctionType) -> Cutting:
    code = function.__code__
    try:
        lines = source_lines(function)
        node = find_definition("".join(lines), code)
    except (OSError, SyntaxError):
        raise Unavailable(f"the source of {code.co_qualname} cannot be found") from None
    defaults: dict[str, Any] = {}
    kept = cut_lines(lines, node, replacements(node, function, defaults))
    if isinstance(node, ast.Lambda):
        expression = "__f__"
    elif node.col_offset:
        expression = enclose(kept, node, code.co_qualname)
    else:
        expression = node.name
    text = "\n".join([*kept, f"{FUNCTION} = {expression}", ""])
    return Cutting(text, defaults, outer_values(function), reflects(node))

"""CPython's syntax tree in the form that tests/tools/dump_syntax.c prints."""

import ast
import re
from pathlib import Path

HEADER = (Path(__file__).parents[1] / "frontend/syntax/ast.h").read_text()
KIND_NAMES = re.findall(r"^    AST_(\w+),", HEADER[: HEADER.index("} AstKind;")], re.MULTILINE)
KINDS = {name: number for number, name in enumerate(KIND_NAMES)}

SPELLINGS = {
    "Add": "+", "Sub": "-", "Mult": "*", "MatMult": "@", "Div": "/", "FloorDiv": "//", "Mod": "%",
    "Pow": "**", "LShift": "<<", "RShift": ">>", "BitAnd": "&", "BitOr": "|", "BitXor": "^",
    "Eq": "==", "NotEq": "!=", "Lt": "<", "LtE": "<=", "Gt": ">", "GtE": ">=", "Is": "is",
    "IsNot": "is not", "In": "in", "NotIn": "not in", "USub": "-", "UAdd": "+", "Invert": "~",
    "Not": "not",
}  # fmt: skip

# Nodes that are only their children: a `*` splices a list, and any other list is a group.
PLAIN = {
    "Subscript": "SUBSCRIPT value slice",
    "Slice": "SLICE lower upper step",
    "Starred": "STAR value",
    "IfExp": "CONDITIONAL test body orelse",
    "NamedExpr": "WALRUS target value",
    "Tuple": "TUPLE *elts",
    "List": "LIST *elts",
    "Set": "SET *elts",
    "ListComp": "LIST_COMP elt *generators",
    "SetComp": "SET_COMP elt *generators",
    "GeneratorExp": "GENERATOR elt *generators",
    "comprehension": "CLAUSE target iter *ifs",
    "Yield": "YIELD value",
    "YieldFrom": "YIELD_FROM value",
    "Await": "AWAIT value",
    "Module": "GROUP *body",
    "Expr": "EXPRESSION value",
    "Assign": "ASSIGN value *targets",
    "TypeAlias": "ASSIGN value name",
    "AnnAssign": "ANNOTATED target annotation value",
    "Pass": "PASS",
    "Break": "BREAK",
    "Continue": "CONTINUE",
    "Return": "RETURN value",
    "Raise": "RAISE exc cause",
    "Assert": "ASSERT test msg",
    "Delete": "DELETE *targets",
    "Global": "GLOBAL *names",
    "Nonlocal": "NONLOCAL *names",
    "Import": "IMPORT *names",
    "If": "IF test body orelse",
    "While": "WHILE test body orelse",
    "For": "FOR target iter body orelse",
    "Try": "TRY body handlers orelse finalbody",
    "ExceptHandler": "HANDLER type name body",
    "With": "WITH items body",
    "withitem": "WITH_ITEM context_expr optional_vars",
    "Match": "MATCH subject *cases",
    "match_case": "CASE pattern guard body",
    "MatchSequence": "LIST *patterns",
}


def form(kind, *parts):
    return "(" + " ".join([str(KINDS[kind]), *map(str, parts)]) + ")"


def spell(operator):
    return SPELLINGS[type(operator).__name__]


def constant(value):
    if value is None or value is ...:
        return form("NONE" if value is None else "ELLIPSIS")
    if isinstance(value, str):
        return form("STRING", value.encode(errors="surrogatepass").hex())
    if isinstance(value, bytes):
        return form("BYTES", value.hex())
    if isinstance(value, complex):
        return form("IMAGINARY", f"{value.imag:.17g}")
    if isinstance(value, float) or value >= 2**63:
        return form("FLOAT" if isinstance(value, float) else "BIG_INT", f"{float(value):.17g}")
    return form("BOOL" if isinstance(value, bool) else "INT", int(value))


class Printer:
    """Prints the nodes in the body of one class, or outside any."""

    def __init__(self, owner=""):
        self.owner = owner.lstrip("_")

    def mangle(self, name):
        is_private = self.owner and name.startswith("__") and not name.endswith("__")
        return f"_{self.owner}{name}" if is_private else name

    def __call__(self, node):
        if node is None:
            return "-"
        if isinstance(node, str):
            return form("NAME", self.mangle(node))
        if isinstance(node, list):
            return form("GROUP", *map(self, node))
        kind = type(node).__name__
        flags = ["async"] if kind.startswith("Async") or getattr(node, "is_async", 0) else []
        kind = kind.removeprefix("Async")
        if kind not in PLAIN:
            return getattr(self, kind)(node, *flags)
        kind, *fields = PLAIN[kind].split()
        children = []
        for field in fields:
            child = getattr(node, field.lstrip("*"))
            children += child if field.startswith("*") else [child]
        return form(kind, *flags, *map(self, children))

    def chain(self, kind, payload, operands):
        result = self(operands[0])
        for operand in operands[1:]:
            result = form(kind, *payload, result, self(operand))
        return result

    def arguments(self, positional, keywords):
        return map(self, sorted(positional + keywords, key=lambda a: (a.lineno, a.col_offset)))

    def parameters(self, node):
        positional = [(a, 0) for a in node.posonlyargs] + [(a, 1) for a in node.args]
        defaults = [None] * (len(positional) - len(node.defaults)) + node.defaults
        rows = [(*pair, value) for pair, value in zip(positional, defaults, strict=True)]
        rows.append((node.vararg, 2, None))
        rows += [(a, 3, value) for a, value in zip(node.kwonlyargs, node.kw_defaults, strict=True)]
        rows.append((node.kwarg, 4, None))
        parameters = [
            form("PARAMETER", self.mangle(a.arg), kind, self(value), self(a.annotation))
            for a, kind, value in rows
            if a
        ]
        return form("GROUP", *parameters)

    def entries(self, keys, values):
        return [
            form("PAIR", self(key), self(value)) if key else form("DOUBLE_STAR", self(value))
            for key, value in zip(keys, values, strict=True)
        ]

    def parts(self, joined):
        values = joined.values if joined else []
        return [self(part) for part in values if part.value != ""]

    def Constant(self, node):
        return constant(node.value)

    MatchSingleton = Constant

    def JoinedStr(self, node):
        return form("FSTRING", *self.parts(node))

    def FormattedValue(self, node):
        spec = form("GROUP", *self.parts(node.format_spec))
        return form("FIELD", max(node.conversion, 0), self(node.value), spec)

    def Name(self, node):
        return self(node.id)

    def Attribute(self, node):
        return form("ATTRIBUTE", self.mangle(node.attr), self(node.value))

    def Call(self, node):
        return form("CALL", self(node.func), *self.arguments(node.args, node.keywords))

    def keyword(self, node):
        value = self(node.value)
        return form("KEYWORD", node.arg, value) if node.arg else form("DOUBLE_STAR", value)

    def UnaryOp(self, node):
        operand = getattr(node.operand, "value", None)
        if spell(node.op) == "-" and isinstance(operand, int) and operand == 2**63:
            return form("INT", -operand)
        return form("UNARY", spell(node.op), self(node.operand))

    def BinOp(self, node):
        return self.chain("BINARY", [spell(node.op)], [node.left, node.right])

    def BoolOp(self, node):
        return self.chain(type(node.op).__name__.upper(), [], node.values)

    def Compare(self, node):
        pairs = zip(node.ops, node.comparators, strict=True)
        rest = [form("COMPARISON", spell(op), self(right)) for op, right in pairs]
        return form("COMPARE", self(node.left), *rest)

    def Lambda(self, node):
        body = self([ast.Return(node.body)])
        return form("LAMBDA", "<lambda>", self.parameters(node.args), body, self([]), "-")

    def Dict(self, node):
        return form("DICT", *self.entries(node.keys, node.values))

    def DictComp(self, node):
        pair = self.entries([node.key], [node.value])
        return form("DICT_COMP", *pair, *map(self, node.generators))

    def AugAssign(self, node):
        return form("AUGMENTED", spell(node.op), self(node.target), self(node.value))

    def ImportFrom(self, node):
        return form("IMPORT_FROM", "." * node.level + (node.module or ""), *map(self, node.names))

    def alias(self, node):
        return form("ALIAS", node.name, self(node.asname))

    def TryStar(self, node):
        for handler in node.handlers:
            handler.type = ast.Starred(handler.type)
        return self(ast.Try(node.body, node.handlers, node.orelse, node.finalbody))

    def FunctionDef(self, node, *flags):
        rest = map(self, [node.body, node.decorator_list, node.returns])
        return form("DEF", self.mangle(node.name), *flags, self.parameters(node.args), *rest)

    def ClassDef(self, node):
        bases = form("GROUP", *self.arguments(node.bases, node.keywords))
        body = Printer(node.name)(node.body)
        return form("CLASS", self.mangle(node.name), bases, body, self(node.decorator_list))

    def MatchValue(self, node):
        return self(node.value)

    def MatchOr(self, node):
        return self.chain("BINARY", ["|"], node.patterns)

    def MatchAs(self, node):
        name = self(node.name or "_")
        return form("AS", self(node.pattern), name) if node.pattern else name

    def MatchStar(self, node):
        return form("STAR", self(node.name or "_"))

    def MatchMapping(self, node):
        rest = self.entries([None], [node.rest]) if node.rest else []
        return form("DICT", *self.entries(node.keys, node.patterns), *rest)

    def MatchClass(self, node):
        pairs = zip(node.kwd_attrs, node.kwd_patterns, strict=True)
        keywords = [form("KEYWORD", name, self(pattern)) for name, pattern in pairs]
        return form("CALL", self(node.cls), *map(self, node.patterns), *keywords)


def comparable(tree):
    """Hides the one thing that CPython drops: whether a sequence pattern had square brackets."""
    has_match = f"({KINDS['MATCH']} " in tree
    return re.sub(rf"\({KINDS['TUPLE']}\b", f"({KINDS['LIST']}", tree) if has_match else tree


def python_tree(source):
    return comparable(Printer()(ast.parse(source)))

"""Rewrites the lists of supported names in docs/ops.md from the library's source."""

import ast
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIBRARY = ROOT / "frontend" / "lib"
PAGE = ROOT / "docs" / "ops.md"
MARKER = "<!-- The rest of this page is written by scripts/list_ops.py. -->\n"

NAMESPACES = """
    torch torch.Tensor torch.nn torch.nn.functional torch.nn.init torch.nn.utils torch.nn.utils.rnn
    torch.nn.utils.parametrizations torch.nn.utils.prune torch.fft torch.linalg torch.special
    torch.distributions torch.jit torch.autograd torch.optim torch.optim.lr_scheduler
    torchaudio.functional torchaudio.transforms keras.ops rnnc.ops
""".split()

# The files whose imports are what they offer. Any other offers only what it defines.
GATHERING = ("__init__.py", "functional.py", "rnn.py", "special.py")

# Any file offers what it imports from these, as linalg.py does.
PASSED_ON = ("_features", "_products", "_reduction", "_signals", "_solve")

# What the rules below would list, though PyTorch has no such name.
UNLISTED = {
    "torch.Tensor": """cat concat concatenate element_type fill isin rms_norm rsub stack
        std_mean tensordot threshold var_mean""",
    "torch.autograd": "Differentiable is_grad_enabled",
}

Bindings = dict[str, tuple[Path, ast.stmt, str]]  # by name: the file, the statement, its own name


def file_of(base: Path) -> Path:
    return base / "__init__.py" if base.is_dir() else base.with_suffix(".py")


def imported_file(path: Path, statement: ast.ImportFrom) -> Path:
    base = path.parents[statement.level - 1] if statement.level else LIBRARY
    return file_of(base.joinpath(*(statement.module or "").split(".")))


def bindings(path: Path, body: list[ast.stmt] | None = None) -> Bindings:
    found: Bindings = {}
    for statement in body or ast.parse(path.read_text()).body:
        if isinstance(statement, (ast.FunctionDef, ast.ClassDef)):
            found[statement.name] = path, statement, statement.name
        elif isinstance(statement, (ast.Assign, ast.AnnAssign)):
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    found[node.id] = path, statement, node.id
        elif isinstance(statement, ast.ImportFrom) and statement.module:
            for alias in statement.names:
                if alias.name == "*":
                    found |= bindings(imported_file(path, statement))
                else:
                    found[alias.asname or alias.name] = path, statement, alias.name
    return found


def is_op(scope: Bindings, name: str) -> bool:
    """Whether `name` comes from the decorator `op`, which makes it a method of Tensor too."""
    path, statement, own_name = scope[name]
    if isinstance(statement, ast.ImportFrom):
        source = imported_file(path, statement)
        return source.exists() and is_op(bindings(source), own_name)
    if isinstance(statement, ast.FunctionDef):
        decorators = {ast.unparse(decorator) for decorator in statement.decorator_list}
        makes_one = statement.returns is not None and ast.unparse(statement.returns) == "op"
        return makes_one or bool(decorators & {"op", "real_op"})
    value = getattr(statement, "value", None)
    value = value.func if isinstance(value, ast.Call) else value
    return isinstance(value, ast.Name) and value.id in scope and is_op(scope, value.id)


def tensor_members() -> list[str]:
    scope = bindings(LIBRARY / "torch" / "__init__.py")
    names = [name for name in scope if is_op(scope, name)]
    for file, name in (("_tensor.py", "Tensor"), ("autograd/_engine.py", "Differentiable")):
        path, statement, _ = bindings(LIBRARY / "torch" / file)[name]
        assert isinstance(statement, ast.ClassDef)
        members = bindings(path, statement.body)
        names += [name for name in members if not is_refusal(members[name][1])]
    return names


def is_refusal(statement: ast.stmt) -> bool:
    first = statement.body[0] if isinstance(statement, ast.FunctionDef) else statement
    call = getattr(first, "value", None)
    return isinstance(call, ast.Call) and ast.unparse(call.func).endswith(("unsupported", "_hook"))


def is_helper(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.ImportFrom) and statement.module not in PASSED_ON


def module_members(namespace: str) -> list[str]:
    path = file_of(LIBRARY.joinpath(*namespace.split(".")))
    return [
        name
        for name, (_, statement, _) in bindings(path).items()
        if path.name in GATHERING or not is_helper(statement)
    ]


def supported_names() -> dict[str, list[str]]:
    found = {}
    for namespace in NAMESPACES:
        names = tensor_members() if namespace == "torch.Tensor" else module_members(namespace)
        public = {name for name in names if name[0] != "_"} - set(
            UNLISTED.get(namespace, "").split()
        )
        found[namespace] = sorted(public, key=lambda name: (name.lower(), name))
    return found


def page() -> str:
    text = PAGE.read_text().partition(MARKER)[0] + MARKER
    for namespace, names in supported_names().items():
        listed = textwrap.fill(", ".join(f"`{name}`" for name in names), 100)
        text += f"\n## {namespace}\n\n{listed}\n"
    return text


if __name__ == "__main__":
    PAGE.write_text(page())

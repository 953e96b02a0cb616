"""The evaluator's primitives, which only the library may import. Arguments are positional.

An `int` or `bool` may be known or symbolic, and a `float` known or run-time; all behave as in
Python. A condition that is not known becomes an IR `if`, and a branch that raises becomes a check,
so `if n != m: raise ValueError(f"got {n}")` is the usual way to validate. Symbolic ints may be
formatted into such a message, and compared with `&`, `|` and `not` without any `if`.

A dtype is a name: "f32", "f64", "f16", "bf16", "i64", "i32", "i16", "i8", "u8" or "bool". Axes are
known and not negative. A primitive raises RuntimeError when its rule is broken, and adds a check
where sizes may differ; promotion, defaults and good messages are the library's job.

The evaluator relies on these names of the library:

- `torch.Tensor` is the class of every tensor that a primitive returns. Attributes, operators,
  `__bool__`, `__index__`, `__float__`, `__len__` and `__iter__` are looked up on it as on any
  class, and each tensor has its own attribute dict.
- Of a model that is a `torch.nn.Module`: `eval()`, `named_modules()`, and
  `state_dict(keep_vars=True)`, whose tensors are filled from the weight file.
- The functions of `torch._loading`, which it calls before and after it fills them.

A module's top level runs on demand, name by name, and `from a import b, c` is lazy for each name.
A module-level `__getattr__` is honoured. A missing name of the library is reported as unsupported,
with the nearest name; so is NotImplementedError, even in a branch that may never run.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from torch import Tensor

_T = TypeVar("_T")
_Shape = Sequence[int]

# What is known.

def is_tensor(value: object, /) -> bool: ...
def is_known(value: object, /) -> bool:
    """False for a run-time int, bool or float, and for a list or tuple of run-time length."""

def known(value: _T, /) -> _T:
    """The value, known: unrolls the loop or splits the `if` that hides it, or else is an error."""

def proves(condition: bool, /) -> bool:
    """Whether the condition certainly holds. Never emits an `if`."""

def tries(condition: bool, /) -> bool:
    """The condition, decided at run time; but False if the model compiles only without that `if`.

    So after False, the caller checks that the condition does not hold.
    """

def depends_on_data(size: int, /) -> bool:
    """Whether more than the sizes of the inputs and of the state decide it."""

def in_setup() -> bool:
    """True in `__init__` and at a module's top level, false in an entry point."""

# Symbolic ints.

def minimum(a: int, b: int, /) -> int: ...
def maximum(a: int, b: int, /) -> int: ...
def select(condition: bool, yes: int, no: int, /) -> int: ...
def check(condition: bool, message: str, /, *values: object) -> None:
    """Raises RuntimeError unless the condition holds; each "{}" is `str` of the next value.

    A check of an entry point's own sizes, outside any loop or `if`, runs before the body and
    tightens their bounds.
    """

def unsupported(message: str, /) -> Any:
    """A compile error at the user's line, which no `except` catches."""

# Types.

def shape(x: Tensor, /) -> tuple[int, ...]: ...
def rank(x: Tensor, /) -> int: ...
def dtype(x: Tensor, /) -> str: ...
def is_contiguous(x: Tensor, /) -> bool:
    """Whether `x` is provably a row-major run of its storage."""

def strides(x: Tensor, /) -> tuple[int, ...] | None:
    """In elements of its storage; None after a reshape that strides cannot describe."""

def has_known_layout(x: Tensor, /) -> bool:
    """False if PyTorch may not make the storage row-major: that of `x.t() * 2`, or of a strided
    view that a loop, a condition or the state has passed on."""

def fills_storage(x: Tensor, /) -> bool:
    """Whether `x` has as many elements as its storage."""

# Sources.

def full(shape: _Shape, value: float, dtype: str, /) -> Tensor:
    """With shape (), this turns any known or run-time number into a tensor."""

def empty(shape: _Shape, dtype: str, /) -> Tensor: ...
def iota(shape: _Shape, expression: int, /) -> Tensor:
    """i64: an expression that is affine in `axis(k)`."""

def tensor(data: Any, dtype: str | None, /) -> Tensor:
    """From a number, a tensor, or nested lists of them, known or run-time.

    None infers "bool", "i64" or "f32", or the type of the tensors inside.
    """

def placeholder(shape: _Shape, dtype: str, kind: str, /) -> Tensor:
    """Setup only: "uniform" in [0, 1) or standard "normal" numbers, which are never drawn unless
    `--random-weights` is given. It is an error for an entry point to depend on them otherwise."""

# Views. These alias their operand.

def axis(k: int, /) -> int:
    """The position along axis k of a view, for use in an index."""

def view(x: Tensor, shape: _Shape, index: Sequence[int], /) -> Tensor:
    """result[axis(0), axis(1), ...] = x[index]. The caller keeps the affine index in bounds."""

def reshape(x: Tensor, shape: _Shape, /) -> Tensor:
    """No -1. Aliases even where PyTorch would copy: see `strides`."""

def alias(x: Tensor, cls: type[_T], /) -> _T:
    """Another object for the same view, without attributes; `cls` is Tensor or a subclass."""

def conform(x: Tensor, shape: _Shape, /) -> Tensor:
    """`x` with these sizes, which are checked to equal its own."""

def expand(x: Tensor, shape: _Shape, /) -> Tensor:
    """Adds leading axes and broadcasts axes known to be 1; checks the rest."""

def unbind(x: Tensor, /) -> tuple[Tensor, ...]:
    """The views along axis 0. A loop over them stays one loop, however long."""

def sequence(count: int, item: Callable[[int], _T], /) -> tuple[_T, ...]:
    """A tuple whose items are computed when they are read, as for `split` with a short last piece.

    Its length may be symbolic, and a loop over it stays one loop.
    """

# Storage.

def copy(x: Tensor, /) -> Tensor:
    """The same elements in storage of their own. Emits nothing."""

def lay_out_like(new: Tensor, x: Tensor, /) -> Tensor:
    """`new`, whose layout becomes unknown unless the axes of `x` are surely in memory order."""

def may_share(new: Tensor, x: Tensor, /) -> Tensor:
    """`new`, where PyTorch may give a view of `x`. To write one and read the other is an error."""

def guess_copy(x: Tensor, /) -> Tensor | None:
    """A copy; but None if one of the two will be written, and the other read afterwards."""

def assign(x: Tensor, y: Tensor, /) -> None:
    """Writes `y`, of the same dtype, into the view `x`; `y` is broadcast."""

def rebind(x: Tensor, y: Tensor, /) -> None:
    """Makes the object `x` the view that `y` is: `x.data = y`, `x.unsqueeze_(0)`."""

# Computation. Each result has storage of its own.

def pointwise(op: str, /, *operands: Tensor | float) -> Tensor:
    """A pointwise row of runtime/ops.def, with broadcasting.

    The tensors have one dtype (but for the condition of "select"), and numbers take it too.
    """

def cast(x: Tensor, dtype: str, /) -> Tensor: ...
def reduce(op: str, x: Tensor, axes: Sequence[int], /) -> Tensor:
    """ "sum", "prod", "max" or "min". The axes stay, at size 1."""

def matmul(a: Tensor, b: Tensor, batch: int, depth: int, /) -> Tensor:
    """[G, M, K] x [G, K, n] -> [G, M, n], with `batch` axes G and `depth` axes K."""

def concat(parts: Sequence[Tensor], axis: int, /) -> Tensor:
    """Of one dtype and rank. The list may have run-time length; see `samples`."""

def stack(parts: Sequence[Tensor], /) -> Tensor:
    """Along a new axis 0, and otherwise as `concat`."""

def samples(items: Sequence[_T], /) -> list[_T]:
    """A known list with each kind of item in `items`, to look at dtypes and ranks.

    A known list gives its own items. Each run of run-time length gives one stand-in.
    """

def update(x: Tensor, y: Tensor, index: Sequence[int], /) -> Tensor:
    """`x`, with x[index] = y[axis(0), ...]. The index is one-to-one."""

def accumulate(x: Tensor, y: Tensor, index: Sequence[int], /) -> Tensor:
    """`x`, with x[index] += y[axis(0), ...]. The index may repeat."""

def call(
    kernel: str,
    operands: Sequence[Tensor],
    sizes: Sequence[int],
    results: Sequence[tuple[_Shape, str]],
    name: str,
    /,
) -> tuple[Tensor, ...]:
    """A row of runtime/kernels.def. `results` holds (shape, dtype); errors mention `name`."""

def item(x: Tensor, lower: int | None = None, upper: int | None = None, /) -> Any:
    """The one element as a Python number, which is known if `x` depends on constants alone.

    The inclusive bounds of an int are the caller's promise.
    """

def detach(x: Tensor, /) -> Tensor:
    """An alias of `x` that no gradient passes through."""

# Gradients.

def is_grad_enabled() -> bool: ...
def set_grad_enabled(enabled: bool, /) -> bool:
    """Gives the previous setting. While it is off, every result is detached."""

def set_data(x: Tensor, y: Tensor, /) -> None:
    """As `rebind`, but `x` keeps its place in the graph of gradients."""

def watch(x: Tensor, is_leaf: bool, /) -> None:
    """Lets `grad` tell the later uses of `x` from those of its base or its source."""

def unwatch(x: Tensor, /) -> None:
    """Notes that the uses of `x` from here to its next `watch` have no gradient."""

def watched() -> list[Any]:
    """The watched tensors of setup, and those of this call that are still in scope."""

def depends_on(y: Tensor, inputs: Sequence[Tensor], /) -> bool:
    """Whether a gradient of `y` would reach any of the inputs."""

def grad(y: Tensor, dy: Tensor, inputs: Sequence[Tensor], /) -> list[Any]:
    """The gradient for each input, or None for one that it does not reach."""

def reaches(y: Tensor, inputs: Sequence[Tensor], /) -> list[bool]:
    """For each input, whether this call has run code through which `y` depends on it."""

def custom(
    values: Sequence[Tensor], inputs: Sequence[Tensor], backward: Callable[..., Sequence[Tensor]], /
) -> list[Tensor]:
    """The values, such that `backward` maps their gradients to those of the inputs."""

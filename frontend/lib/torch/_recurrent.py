"""The standard recurrent cells, and stacks of them as ordinary loops over time."""

from collections.abc import Callable, Sequence
from typing import Any

from ._activation import relu
from ._checks import conform, require, require_rank
from ._compare import where
from ._creation import zeros
from ._dropout import dropout as drop
from ._join import cat, stack
from ._math import sigmoid, tanh
from ._packed import pack_sorted, unpack_sorted
from ._products import linear
from ._tensor import Tensor

State = tuple[Tensor, ...]  # the output first
Cell = Callable[..., State]


def _gates(x: Tensor, h: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Any, b_hh: Any) -> Tensor:
    # Both biases go with the input, whose product does not wait for the previous step.
    bias = b_hh if b_ih is None else b_ih if b_hh is None else b_ih + b_hh
    return linear(x, w_ih, bias) + linear(h, w_hh)


def _lstm(
    x: Tensor, state: State, w_ih: Tensor, w_hh: Tensor, b_ih: Any, b_hh: Any, w_hr: Any = None
) -> State:
    write, keep, candidate, read = _gates(x, state[0], w_ih, w_hh, b_ih, b_hh).chunk(4, -1)
    c = sigmoid(keep) * state[1] + sigmoid(write) * tanh(candidate)
    h = sigmoid(read) * tanh(c)
    return (h if w_hr is None else linear(h, w_hr)), c


def _gru(x: Tensor, state: State, w_ih: Tensor, w_hh: Tensor, b_ih: Any, b_hh: Any) -> State:
    x_reset, x_keep, x_new = linear(x, w_ih, b_ih).chunk(3, -1)
    h_reset, h_keep, h_new = linear(state[0], w_hh, b_hh).chunk(3, -1)
    candidate = tanh(x_new + sigmoid(x_reset + h_reset) * h_new)
    return (candidate + sigmoid(x_keep + h_keep) * (state[0] - candidate),)


def _rnn_tanh(x: Tensor, state: State, *weights: Any) -> State:
    return (tanh(_gates(x, state[0], *weights)),)


def _rnn_relu(x: Tensor, state: State, *weights: Any) -> State:
    return (relu(_gates(x, state[0], *weights)),)


CELLS: dict[str, Cell] = {"LSTM": _lstm, "GRU": _gru, "RNN_TANH": _rnn_tanh, "RNN_RELU": _rnn_relu}


def _checked(
    op: str, x: Tensor, given: Any, weights: Sequence[Any], lead: tuple[int, ...]
) -> tuple[Tensor, State]:
    """The input and the first state, of outer shape `lead`, held against the weights."""
    w_ih, w_hh = weights[:2]
    if x.dtype is not w_ih.dtype:
        raise TypeError(f"{op}: the input is {x.dtype}, but the weights are {w_ih.dtype}")
    x = conform(op, "the input", x, (*x.shape[:-1], w_ih.size(1)))
    widths = [w_hh.size(1), w_hh.size(0) // 4] if op.startswith("LSTM") else [w_hh.size(1)]
    if given is None:
        return x, tuple([zeros(*lead, width, dtype=x.dtype) for width in widths])
    parts = [given] if isinstance(given, Tensor) else list(given)
    if len(parts) != len(widths):
        raise TypeError(f"{op}: the state has {len(parts)} tensors, but needs {len(widths)}")
    names = ("the hidden state", "the cell state")
    return x, tuple(
        [conform(op, names[k], parts[k], (*lead, widths[k])) for k in range(len(parts))]
    )


def step(mode: str, x: Tensor, given: Any, *weights: Any) -> Any:
    """One step of a cell, with or without a batch axis, from the state `given` or from zeros."""
    op = mode.split("_")[0] + "Cell"
    require_rank(op, "the input", x, 1, 2)
    x, state = _checked(op, x, given, weights, x.shape[:-1])
    state = CELLS[mode](x, state, *weights)
    return state if mode == "LSTM" else state[0]


def _sweep(
    cell: Cell,
    x: Tensor,
    state: State,
    weights: Sequence[Any],
    live: Tensor | None,
    backwards: bool,
) -> tuple[Tensor, State]:
    """Runs one direction of one layer. Rows keep their state at steps where they are not live."""
    outputs: list[Tensor] = []
    steps = range(x.size(0))
    for t in reversed(steps) if backwards else steps:
        after = cell(x[t], state, *weights)
        if live is not None:
            after = tuple([where(live[t], new, old) for new, old in zip(after, state, strict=True)])
        state = after
        if backwards:
            outputs.insert(0, state[0])
        else:
            outputs.append(state[0])
    return stack(outputs), state


def run(
    mode: str,
    x: Tensor,
    given: Any,
    weights: list[list[Any]],
    directions: int,
    dropout: float,
    live: Tensor | None = None,
) -> tuple[Tensor, State]:
    """Runs a stack over x[T, ..., features]. `weights` has an entry per layer and direction."""
    op = mode.split("_")[0]
    require(x.size(0) > 0, op + ": the sequence is empty")
    x, first = _checked(op, x, given, weights[0], (len(weights), *x.shape[1:-1]))
    last: list[State] = []
    for start in list(range(0, len(weights), directions)):
        if start > 0 and dropout > 0:
            x = drop(x, dropout)
        outputs = []
        for k in list(range(start, start + directions)):
            state = tuple([part[k] for part in first])
            output, state = _sweep(CELLS[mode], x, state, weights[k], live, k > start)
            outputs.append(output)
            last.append(state)
        x = cat(outputs, -1)
    return x, tuple([stack(parts) for parts in zip(*last, strict=True)])


def run_padded(
    mode: str,
    x: Tensor,
    given: Any,
    weights: list[list[Any]],
    directions: int,
    dropout: float,
    batch_first: bool,
) -> tuple[Tensor, State]:
    require_rank(mode.split("_")[0], "the input", x, 2, 3)
    if not batch_first or x.dim() == 2:
        return run(mode, x, given, weights, directions, dropout)
    output, state = run(mode, x.transpose(0, 1), given, weights, directions, dropout)
    return output.transpose(0, 1), state


def run_packed(
    mode: str,
    data: Tensor,
    batch_sizes: Tensor,
    given: Any,
    weights: list[list[Any]],
    directions: int,
    dropout: float,
) -> tuple[Tensor, State]:
    x, live = unpack_sorted(data, batch_sizes)
    output, state = run(mode, x, given, weights, directions, dropout, live[..., None])
    return pack_sorted(output, live, data.size(0)), state


# The forms that PyTorch's modules call, and that TorchScript archives hold.


def grouped(params: Sequence[Tensor], has_biases: bool, count: int) -> list[list[Any]]:
    size = len(params) // count
    groups: list[list[Any]] = [list(params[k * size : (k + 1) * size]) for k in range(count)]
    return groups if has_biases else [[*group[:2], None, None, *group[2:]] for group in groups]


def _run_flat(mode: str, input: Tensor, *arguments: Any) -> tuple[Tensor, ...]:
    packed = isinstance(arguments[2], (list, tuple))
    hx, params, has_biases, layers, dropout, train, bidirectional = arguments[packed : 7 + packed]
    directions = 2 if bidirectional else 1
    shared = (
        hx,
        grouped(params, has_biases, layers * directions),
        directions,
        dropout if train else 0.0,
    )
    if packed:
        output, state = run_packed(mode, input, arguments[0], *shared)
    else:
        output, state = run_padded(mode, input, *shared, arguments[7])
    return output, *state


def lstm(input: Tensor, *arguments: Any) -> tuple[Tensor, ...]:
    return _run_flat("LSTM", input, *arguments)


def gru(input: Tensor, *arguments: Any) -> tuple[Tensor, ...]:
    return _run_flat("GRU", input, *arguments)


def rnn_tanh(input: Tensor, *arguments: Any) -> tuple[Tensor, ...]:
    return _run_flat("RNN_TANH", input, *arguments)


def rnn_relu(input: Tensor, *arguments: Any) -> tuple[Tensor, ...]:
    return _run_flat("RNN_RELU", input, *arguments)


def _cell_function(mode: str) -> Callable[..., Any]:
    def cell(
        input: Tensor, hx: Any, w_ih: Tensor, w_hh: Tensor, b_ih: Any = None, b_hh: Any = None
    ) -> Any:
        return step(mode, input, hx, w_ih, w_hh, b_ih, b_hh)

    return cell


lstm_cell = _cell_function("LSTM")
gru_cell = _cell_function("GRU")
rnn_tanh_cell = _cell_function("RNN_TANH")
rnn_relu_cell = _cell_function("RNN_RELU")

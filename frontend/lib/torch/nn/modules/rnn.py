"""LSTM, GRU and RNN, and their cells."""

from typing import Any

from ... import _recurrent
from ..._checks import conform, require_rank
from ..._packed import PackedSequence, reorder
from ..._tensor import Tensor
from .. import init
from ..parameter import blank
from .module import Module

_GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}


def _plain_mode(nonlinearity: str) -> str:
    if nonlinearity not in ("tanh", "relu"):
        raise ValueError(f"RNN: nonlinearity is {nonlinearity!r}, but must be 'tanh' or 'relu'")
    return "RNN_" + nonlinearity.upper()


def _apply_permutation(tensor: Tensor, permutation: Tensor, dim: int = 1) -> Tensor:
    return tensor.index_select(dim, permutation)


apply_permutation = _apply_permutation


def _initialise(module: Module) -> None:
    bound = module.hidden_size**-0.5 if module.hidden_size > 0 else 0.0
    for weight in module.parameters():
        init.uniform_(weight, -bound, bound)


def _weight_shapes(rnn: Module) -> list[dict[str, tuple[int, ...]]]:
    """By name, for each layer and direction."""
    suffixes = ("", "_reverse") if rnn.bidirectional else ("",)
    gates, output = _GATES[rnn.mode] * rnn.hidden_size, rnn.proj_size or rnn.hidden_size
    groups = []
    for layer in list(range(rnn.num_layers)):
        inputs = output * len(suffixes) if layer else rnn.input_size
        shapes: dict[str, Any] = {"weight_ih": (gates, inputs), "weight_hh": (gates, output)}
        if rnn.bias:
            shapes.update(bias_ih=(gates,), bias_hh=(gates,))
        if rnn.proj_size:
            shapes["weight_hr"] = (rnn.proj_size, rnn.hidden_size)
        groups += [{f"{name}_l{layer}{end}": shapes[name] for name in shapes} for end in suffixes]
    return groups


def _flat_weights(rnn: Module) -> list[Tensor]:
    return [getattr(rnn, name) for group in _weight_shapes(rnn) for name in group]


class RNNBase(Module):
    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if hidden_size <= 0 or num_layers <= 0:
            raise ValueError(
                f"{mode}: hidden_size is {hidden_size} and num_layers is {num_layers}, "
                "but both must be positive"
            )
        if proj_size and mode != "LSTM":
            raise ValueError(f"{mode}: only LSTM takes proj_size")
        if not 0 <= proj_size < hidden_size:
            raise ValueError(f"{mode}: proj_size {proj_size} is outside [0, {hidden_size})")
        self.mode = mode
        self.input_size = input_size
        self.hidden_size = hidden_size
        self.num_layers = num_layers
        self.bias = bias
        self.batch_first = batch_first
        self.dropout = float(dropout)
        self.bidirectional = bidirectional
        self.proj_size = proj_size
        groups = _weight_shapes(self)
        for group in groups:
            for name, shape in group.items():
                setattr(self, name, blank(shape, dtype))
        self._all_weights = [list(group) for group in groups]
        self._flat_weights_names = [name for group in groups for name in group]
        self._rnnc_derived["_flat_weights"] = _flat_weights
        self.reset_parameters()

    def reset_parameters(self) -> None:
        _initialise(self)

    def flatten_parameters(self) -> None:
        """Does nothing: it arranges memory for cuDNN."""

    @property
    def all_weights(self) -> list[list[Tensor]]:
        return [[getattr(self, name) for name in names] for names in _weight_shapes(self)]

    def get_expected_hidden_size(
        self, input: Tensor, batch_sizes: Tensor | None
    ) -> tuple[int, ...]:
        batch = (
            input.size(0 if self.batch_first else 1) if batch_sizes is None else int(batch_sizes[0])
        )
        return len(self._all_weights), batch, self.proj_size or self.hidden_size

    def check_input(self, input: Tensor, batch_sizes: Tensor | None) -> None:
        require_rank(self.mode, "the input", input, 3 if batch_sizes is None else 2)
        conform(self.mode, "the input", input, (*input.shape[:-1], self.input_size))

    def check_forward_args(self, input: Tensor, hidden: Any, batch_sizes: Tensor | None) -> None:
        self.check_input(input, batch_sizes)
        shape = self.get_expected_hidden_size(input, batch_sizes)
        if self.mode == "LSTM":
            hidden, memory = hidden
            conform(self.mode, "the cell state", memory, (*shape[:2], self.hidden_size))
        conform(self.mode, "the hidden state", hidden, shape)

    def permute_hidden(self, hx: Any, permutation: Tensor | None) -> Any:
        return reorder(hx, permutation)

    def forward(self, input: Any, hx: Any = None) -> tuple[Any, Any]:
        directions = 2 if self.bidirectional else 1
        weights = _recurrent.grouped(_flat_weights(self), self.bias, self.num_layers * directions)
        options = (weights, directions, self.dropout if self.training else 0.0)
        if isinstance(input, PackedSequence):
            hx = reorder(hx, input.sorted_indices)
            data, state = _recurrent.run_packed(
                self.mode, input.data, input.batch_sizes, hx, *options
            )
            output: Any = PackedSequence(data, *input[1:])
            state = reorder(state, input.unsorted_indices)
        else:
            output, state = _recurrent.run_padded(self.mode, input, hx, *options, self.batch_first)
        return output, (state if self.mode == "LSTM" else state[0])

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}, num_layers={self.num_layers}"


class LSTM(RNNBase):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("LSTM", *args, **kwargs)


class GRU(RNNBase):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__("GRU", *args, **kwargs)


class RNN(RNNBase):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            _plain_mode(nonlinearity), input_size, hidden_size, num_layers, *args, **kwargs
        )
        self.nonlinearity = nonlinearity


class RNNCellBase(Module):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool,
        num_chunks: int,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.input_size = input_size
        self.hidden_size = hidden_size
        self.bias = bias
        gates = num_chunks * hidden_size
        self.weight_ih = blank((gates, input_size), dtype)
        self.weight_hh = blank((gates, hidden_size), dtype)
        self.bias_ih = blank((gates,), dtype) if bias else None
        self.bias_hh = blank((gates,), dtype) if bias else None
        self.reset_parameters()

    def reset_parameters(self) -> None:
        _initialise(self)

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}"


def _step(cell: RNNCellBase, mode: str, input: Tensor, hx: Any) -> Any:
    return _recurrent.step(
        mode, input, hx, cell.weight_ih, cell.weight_hh, cell.bias_ih, cell.bias_hh
    )


class LSTMCell(RNNCellBase):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 4, device, dtype)

    def forward(self, input: Tensor, hx: Any = None) -> tuple[Tensor, Tensor]:
        return _step(self, "LSTM", input, hx)


class GRUCell(RNNCellBase):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 3, device, dtype)

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return _step(self, "GRU", input, hx)


class RNNCell(RNNCellBase):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 1, device, dtype)
        self.nonlinearity = nonlinearity

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return _step(self, _plain_mode(self.nonlinearity), input, hx)

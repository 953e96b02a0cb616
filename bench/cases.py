"""The rows of the benchmark, and the speed-up that each aims for."""

from dataclasses import dataclass, replace
from typing import Any

EAGER, SCRIPT, ONNX, OPENVINO = "PyTorch", "TorchScript", "ONNX Runtime", "OpenVINO"
PEERS = (EAGER, SCRIPT, ONNX, OPENVINO)


@dataclass(frozen=True)
class Work:
    """What no implementation can avoid."""

    flops: int  # in matrix products
    recurrent_bytes: int  # of one layer and direction, which every step reads
    steps: int  # over all layers and directions


@dataclass(frozen=True)
class Case:
    name: str
    model: str  # evaluated in networks.py
    inputs: str  # rnnc compiles for any value of a named size
    sizes: dict[str, int]
    target: float | None = None
    peers: tuple[str, ...] = PEERS
    work: Work | None = None
    threads: int = 1
    weight_type: str = "f32"
    has_loop: bool = False  # so that it must be scripted, not traced
    needs_gradients: bool = False
    has_float64: bool = True
    plain: "Case | None" = None  # the same model on one thread in float32, timed alongside


def recurrent(kind: str, steps: int, batch: int, width: int, target: float | None = None) -> Case:
    state = f"{'1,' if kind == 'nn.LSTM' else ''}B,{width}"
    with_state = f", h=f32[{state}], c=f32[{state}]"
    # The model, its other inputs, and its input and recurrent weights in units of width^2.
    model, more_inputs, for_input, for_state = {
        "layer-norm LSTM": (f"Layer(LayerNormCell({width}, {width}))", with_state, 4, 4),
        "projected LSTM": (f"Layer(ProjectedCell({width}, {width}))", with_state, 4, 5),
        "nn.LSTM": (f"StockLSTM({width})", with_state, 4, 4),
        "nn.GRU": (f"FromZeros(nn.GRU({width}, {width}))", "", 3, 3),
    }[kind]
    square = width * width
    reread = for_state + (for_input if steps == 1 else 0)  # no other step shares the input weights
    return Case(
        f"{kind} {steps},{batch},{width}",
        model,
        f"x=f32[T,B,{width}]{more_inputs}",
        {"T": steps, "B": batch},
        target,
        work=Work(2 * steps * batch * (for_input + for_state) * square, 4 * reread * square, steps),
        has_loop=not kind.startswith("nn."),
    )


def stack(kind: str, steps: int, batch: int, width: int) -> Case:
    """Three bidirectional layers."""
    stock = f"FromZeros(nn.LSTM({width}, {width}, 3, bidirectional=True))"
    return Case(
        f"3 x bidirectional {kind} {steps},{batch},{width}",
        stock if kind == "nn.LSTM" else f"LayerNormStack({width}, 3)",
        f"x=f32[T,B,{width}]",
        {"T": steps, "B": batch},
        work=Work(2 * steps * batch * 2 * (8 + 12 + 12) * width**2, 16 * width**2, 6 * steps),
        has_loop=kind != "nn.LSTM",
    )


# Steps, batch and width; then the targets of the layer-norm LSTM and of nn.LSTM.
SIZES = [
    ((1, 1, 128), 6, 4),
    ((1000, 1, 16), 100, 3),
    ((100, 1, 64), 12, 1.8),
    ((100, 1, 256), 3, 1.5),
    ((100, 1, 512), 2, 1.2),
    ((100, 16, 256), 1.35, 1.05),
    ((100, 64, 512), 1.25, 1.05),
]

LSTMS = [recurrent("layer-norm LSTM", *size, target) for size, target, _ in SIZES] + [
    recurrent("nn.LSTM", *size, target) for size, _, target in SIZES
]

OTHER_CELLS = [
    recurrent("nn.GRU", 100, 1, 64),
    recurrent("nn.GRU", 100, 16, 256),
    recurrent("layer-norm LSTM", 100, 3, 40),
    recurrent("layer-norm LSTM", 100, 1, 200),
    recurrent("nn.LSTM", 100, 1, 40),
    recurrent("nn.LSTM", 100, 3, 200),
    recurrent("projected LSTM", 100, 3, 200),
    stack("layer-norm LSTM", 100, 1, 128),
    stack("nn.LSTM", 100, 1, 128),
]


def variant(case: Case, label: str, target: float | None, **changes: Any) -> Case:
    name = f"{case.name}, {label}"
    return replace(case, name=name, target=target, plain=case, **changes)


THREADS = [
    variant(case, "2 threads", case.target, threads=2)
    for case in LSTMS
    if case.name.endswith((",256", ",512"))
] + [
    variant(case, "2 threads", None, threads=2)
    for case in (recurrent("nn.LSTM", 100, 1, 64), stack("nn.LSTM", 100, 1, 128))
]

# These targets are over rnnc's own float32. The peers run their dynamic int8.
WEIGHT_TYPES = [
    variant(recurrent(kind, 100, 1, 512), name, target, weight_type=name, peers=peers, work=None)
    for kind in ("layer-norm LSTM", "nn.LSTM")
    for name, target, peers in (("f16", 1.6, ()), ("bf16", None, ()), ("int8", 2.2, (SCRIPT, ONNX)))
]


def backward(steps: int, batch: int, width: int, target: float) -> Case:
    case = recurrent("layer-norm LSTM", steps, batch, width, target)
    return replace(
        case,
        name=f"forward and backward, {case.name}",
        model=f"Backward({case.model})",
        peers=(EAGER, SCRIPT),
        work=None,
        needs_gradients=True,
    )


GRADIENTS = [
    backward(100, 1, 64, 5),
    backward(100, 16, 256, 1.5),
    Case(
        "CTC loss and gradient, 200 frames, batch 16, 32 classes, 40 labels",
        "CTCGradient()",
        "x=f32[T,B,32], labels=i64[B,U]",
        {"T": 200, "B": 16, "U": 40},
        3,
        (EAGER,),
        needs_gradients=True,
    ),
    Case(
        "transducer loss and gradient, 100 frames, batch 4, 128 classes, 30 labels",
        "TransducerGradient()",
        "x=f32[B,T,V,128], labels=i32[B,U]",
        {"T": 100, "B": 4, "U": 30, "V": 31},
        2,
        (EAGER,),
        needs_gradients=True,
        has_float64=False,
    ),
]

STARTUP = [
    recurrent("layer-norm LSTM", 100, 1, 256),
    recurrent("nn.LSTM", 100, 1, 256),
    stack("layer-norm LSTM", 100, 1, 128),
]

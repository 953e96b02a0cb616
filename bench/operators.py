"""Single ops, at sizes typical of speech and OCR front ends."""

from bench.cases import EAGER, ONNX, Case


def operator(name: str, op: str, shape: str, steps: int) -> Case:
    inputs = f"x=f32[{shape}]"
    return Case(name, f"Apply({op})", inputs, {"T": steps}, 0.8, (EAGER, ONNX))


def channels_last(name: str, op: str, shape: str, steps: int) -> Case:
    """With Keras' layout in memory, which is also what one convolution hands to the next."""
    inward, outward = ("0, 3, 1, 2", "0, 2, 3, 1") if shape.count(",") == 3 else ("0, 2, 1",) * 2
    first = f"Apply(lambda x: x.permute({inward}))"
    last = f"Apply(lambda x: x.permute({outward}).contiguous())"
    return operator(f"{name}, channels last", f"nn.Sequential({first}, {op}, {last})", shape, steps)


OPERATORS = [
    operator("relu", "F.relu", "T,512", 200),
    operator("hard silu", "F.hardswish", "T,512", 200),
    operator("sigmoid", "torch.sigmoid", "T,512", 200),
    operator("tanh", "torch.tanh", "T,512", 200),
    operator("gelu", "F.gelu", "T,512", 200),
    operator("silu", "F.silu", "T,512", 200),
    operator("softplus", "F.softplus", "T,512", 200),
    operator("elu", "F.elu", "T,512", 200),
    operator("glu", "F.glu", "T,512", 200),
    operator("softmax", "nn.Softmax(-1)", "T,1000", 200),
    operator("log_softmax", "nn.LogSoftmax(-1)", "T,16,29", 200),
    operator("layer norm", "nn.LayerNorm(256)", "T,256", 400),
    operator("batch norm", "nn.BatchNorm2d(64)", "1,64,16,T", 128),
    operator("group norm", "nn.GroupNorm(8, 128)", "1,128,T", 500),
    operator("conv1d", "nn.Conv1d(80, 256, 3, padding=1)", "1,80,T", 400),
    operator("conv1d on samples", "nn.Conv1d(1, 128, 10, stride=5)", "1,1,T", 8000),
    operator("depthwise conv1d", "nn.Conv1d(256, 256, 15, padding=7, groups=256)", "1,256,T", 200),
    operator("conv2d", "nn.Conv2d(64, 128, 3, padding=1)", "1,64,16,T", 64),
    operator("conv2d on a spectrogram", "nn.Conv2d(1, 32, 3, stride=2)", "1,1,T,80", 400),
    operator("depthwise conv2d", "nn.Conv2d(64, 64, 3, padding=1, groups=64)", "1,64,16,T", 128),
    operator("transposed conv1d", "nn.ConvTranspose1d(128, 64, 8, stride=4)", "1,128,T", 200),
    operator("max pool", "nn.MaxPool2d(2)", "1,64,32,T", 128),
    operator("average pool", "nn.AvgPool1d(3, 2)", "1,256,T", 400),
    channels_last("group norm", "nn.GroupNorm(8, 128)", "1,T,128", 500),
    channels_last("conv1d", "nn.Conv1d(80, 256, 3, padding=1)", "1,T,80", 400),
    channels_last("grouped conv1d", "nn.Conv1d(256, 256, 5, groups=8)", "1,T,256", 200),
    channels_last("conv2d", "nn.Conv2d(64, 128, 3, padding=1)", "1,16,T,64", 64),
    channels_last(
        "depthwise conv2d", "nn.Conv2d(64, 64, 3, padding=1, groups=64)", "1,16,T,64", 128
    ),
    channels_last("transposed conv2d", "nn.ConvTranspose2d(64, 32, 3, stride=2)", "1,16,T,64", 64),
    channels_last("max pool", "nn.MaxPool2d(3, 2, 1)", "1,32,T,64", 128),
    channels_last("average pool", "nn.AvgPool2d(2)", "1,32,T,64", 128),
    operator("moments", "lambda x: torch.var_mean(x, 0, correction=0)", "T,256", 400),
    operator("cross-entropy", "lambda x: -(x.abs() * F.log_softmax(x, 1)).sum(1)", "T,1000", 200),
    Case(
        "causal attention",
        "Attention()",
        ", ".join(f"{name}=f32[1,4,T,64]" for name in "qkv"),
        {"T": 200},
        0.8,
        (EAGER, ONNX),
    ),
]

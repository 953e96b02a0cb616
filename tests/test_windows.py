"""Convolution and pooling, under PyTorch's names and Keras', over seeded random options."""

import math
import random

import pytest
import torch
import torch.nn.functional as F
from harness import all_of
from inputs import normal

SPACE = {1: "T", 2: "T,9", 3: "T,7,8"}
SIZES = [{"B": 2, "T": 9}, {"B": 1, "T": 14}]
each_rank = pytest.mark.parametrize("rank", SPACE)


class Options(random.Random):
    """Draws options with a value for each spatial axis. The windows fit the smallest of SIZES."""

    def __init__(self, rank):
        super().__init__(rank)
        self.rank = rank

    def axes(self, low, high):
        return tuple(self.randint(low, high) for _ in range(self.rank))

    def below(self, limits):
        return tuple(self.randrange(limit) for limit in limits)

    def window(self):
        """Slices that cut a kernel down to a random size."""
        return ", ".join(f":{size}" for size in self.axes(1, 4 if self.rank == 1 else 3))


def with_specials(shape, sizes):
    x = torch.randn(shape)
    for value in (math.nan, math.inf, -math.inf):
        x.view(-1)[torch.randint(x.numel(), (2,))] = value
    return x


def convolution_modules(rank):
    draw = Options(rank)
    for inner, groups in [(5, 1), (17, 1), (4, 2), (6, 6), (12, 6), (54, 6)]:
        shared = f"6, {inner}, {draw.axes(1, 3)}, groups={groups}, dilation={draw.axes(1, 2)}"
        yield f"nn.Conv{rank}d({shared}, stride={draw.axes(1, 3)}, padding={draw.axes(0, 3)})"
        stride = draw.axes(1, 3)
        yield (
            f"nn.ConvTranspose{rank}d({shared}, stride={stride}, padding={draw.axes(0, 2)}, "
            f"output_padding={draw.below(stride)}, bias={groups != 2})"
        )
    for mode in ("zeros", "reflect", "replicate", "circular"):
        padding = "'same'" if mode in ("zeros", "circular") else draw.axes(0, 2)
        yield f"nn.Conv{rank}d(6, 3, {draw.axes(2, 4)}, padding={padding}, padding_mode='{mode}')"


SIDE_BY_SIDE = """
class SideBySide(nn.ModuleList):
    def forward(self, x):
        return [layer(x) for layer in self]
"""


def check_modules(harness, modules, inputs, **options):
    harness.check(f"SideBySide([{', '.join(modules)}])", inputs, SIDE_BY_SIDE, **options)


@each_rank
def test_convolution_modules(harness, rank):
    check_modules(harness, convolution_modules(rank), f"f32[B,6,{SPACE[rank]}]", sizes=SIZES)


@pytest.mark.parametrize("inputs", ["f32[6,T]", "f32[0,6,T]"], ids=["unbatched", "empty"])
def test_convolution_of_no_batch(harness, inputs):
    check_modules(harness, list(convolution_modules(1))[::3], inputs, sizes=SIZES[:1])


def test_a_transposed_convolution_of_a_given_size(harness):
    source = """
        class Up(nn.ConvTranspose1d):
            def forward(self, x):
                return super().forward(x[..., ::3], output_size=x.size())
    """
    sizes = [{"T": 7}, {"T": 8}, {"T": 9}]
    harness.check("Up(2, 2, 3, stride=3, padding=1)", "f32[1,2,T]", source, sizes=sizes)


@pytest.mark.parametrize("dtype", ["f32", "f64", "f16", "bf16"])
def test_special_values_stay_in_their_windows(harness, dtype):
    calls = [
        "conv1d(x, w, padding=2)",
        "conv1d(x, w[:, :1], None, 2, groups=4)",
        "conv_transpose1d(x, w, stride=2)",
        "max_pool1d(x, 3, 2, 1)",
        "avg_pool1d(x, 3, 2, 1)",
        "adaptive_avg_pool1d(x, 7)",
    ]
    inputs = f"{dtype}[2,4,30], {dtype}[4,4,3]"
    harness.check(all_of("x, w", calls, "F."), inputs, data={"x": with_specials})


@each_rank
def test_pooling_modules(harness, rank):
    draw, modules = Options(rank), []
    for ceil_mode in (False, True, True):
        size = draw.axes(1, 4)
        padding = draw.below(k // 2 + 1 for k in size)
        shared = f"{size}, {draw.axes(1, 3)}, {padding}, ceil_mode={ceil_mode}"
        modules += [
            f"nn.MaxPool{rank}d({shared}, dilation={draw.axes(1, 2)}, return_indices={ceil_mode})",
            f"nn.AvgPool{rank}d({shared})",
            f"nn.AvgPool{rank}d({shared}, count_include_pad=False)",
        ]
    for size in (1, draw.axes(2, 11), (4, None, 4)[:rank]):
        modules += [
            f"nn.AdaptiveAvgPool{rank}d({size})",
            f"nn.AdaptiveMaxPool{rank}d({size}, True)",
        ]
    modules += [f"nn.MaxPool{rank}d(2)", f"nn.LPPool{rank}d(2, 3, 2)"]
    modules += [f"nn.AvgPool{rank}d(2, divisor_override=3)"] if rank > 1 else []
    check_modules(harness, modules, f"f32[B,3,{SPACE[rank]}]", sizes=SIZES)


def test_pooling_functions(harness):
    calls = [
        "max_pool1d(x[0], x.size(-1))",
        "avg_pool2d(x, x.shape[2:])",
        "adaptive_avg_pool1d(x[0], x.size(-1) // 2)",
        "max_pool2d(x[0].round(), 2, return_indices=True)",
        "max_unpool2d(*F.max_pool2d(x, 2, return_indices=True), 2, output_size=x.shape)",
        "max_unpool1d(*F.max_pool1d(x[0], 3, return_indices=True), 3)",
    ]
    harness.check(all_of("x", calls, "F."), "f32[B,3,5,T]", sizes=SIZES)


def test_gradients(harness):
    source = """
        def gradients(x, w):
            x.requires_grad_(), w.requires_grad_()
            y = F.conv2d(x, w, None, (2, 1), 1) + F.conv2d(x, w[:, :1], None, (2, 1), 1, groups=4)
            y = F.avg_pool2d(F.conv_transpose2d(y, w, None, 2, 1), 3, 2, 1, True, False)
            tied = F.max_pool2d(x - x.detach() + x.detach().round(), 3, 2, 1)
            loss = F.adaptive_avg_pool2d(y, 3).sin().sum() + tied.square().sum()
            return torch.autograd.grad(loss, [x, w])
    """
    harness.check(
        "gradients", "f32[B,4,T,6], f32[4,4,3,3]", source, sizes=SIZES, data={"w": normal(0, 0.2)}
    )


@each_rank
@pytest.mark.parametrize("data_format", ["channels_last", "channels_first"])
def test_keras(harness, rank, data_format):
    draw, calls = Options(rank), []
    for padding in ("valid", "same"):
        layout = f"padding='{padding}', data_format='{data_format}'"
        for motion in (f"strides={draw.axes(1, 3)}", f"dilation_rate={draw.axes(1, 2)}"):
            shared = f"{motion}, {layout}"
            calls += [
                f"conv(x, k[{draw.window()}, :{draw.choice([1, 2, 4])}], {shared})",
                f"depthwise_conv(x, k[{draw.window()}, :, :{draw.choice([1, 3])}], {shared})",
                f"separable_conv(x, k[{draw.window()}, :, :1], k[{':1, ' * rank}], {shared})",
                f"conv_transpose(x, k[{draw.window()}, :3], {shared})",
            ]
        calls += [
            f"conv_transpose(x, k[{draw.window()}], 3, output_padding={draw.axes(0, 2)}, {layout})",
            f"max_pool(x, {draw.axes(1, 4)}, {draw.axes(1, 3)}, {layout})",
            f"max_pool(x, 3, {layout})",
        ]
    calls.append(f"average_pool(x, {draw.axes(1, 4)}, 2, data_format='{data_format}')")
    shape = f"B,{SPACE[rank]},4" if data_format == "channels_last" else f"B,4,{SPACE[rank]}"
    harness.check(
        all_of("x, k", calls, "ops."), f"f32[{shape}], f32[{'4,' * rank}4,4]", sizes=SIZES
    )


def test_kernels_channels_and_options_known_only_at_run_time(harness):
    calls = [
        "ops.conv(x, k, 2, 'same')",
        "ops.conv(x, k[:, :2])",
        "ops.depthwise_conv(x, k, 1, 'same')",
        "ops.conv_transpose(x, k.mT, 2, 'same')",
        "ops.max_pool(x, len(k), stride, 'same')",
        "F.conv_transpose1d(x.mT, k[..., :1].movedim(0, -1), stride=stride, groups=x.size(2))",
        "F.adaptive_max_pool1d(x, stride)",
    ]
    sizes = [
        {"T": 9, "C": 4, "K": 3, "O": 6, "stride": 2},
        {"T": 12, "C": 6, "K": 2, "O": 3, "stride": 3},
    ]
    inputs = "f32[2,T,C], f32[K,C,O], int"
    harness.check(all_of("x, k, stride", calls), inputs, sizes=sizes, engines=["so", "vm"])


def test_same_padding_of_an_input_shorter_than_the_window(harness):
    calls = [
        "conv(x, k, 2, 'same')",
        "max_pool(x, 5, 3, 'same')",
        "conv_transpose(x, k, 2, 'same')",
    ]
    sizes = [{"B": 1, "T": 1}, {"B": 2, "T": 2}]
    harness.check(all_of("x, k", calls, "ops."), "f32[B,T,1], f32[5,1,1]", sizes=sizes)


def test_an_average_counts_real_cells_only(harness):
    def oracle(x):
        spare = [(-length % 2) + 2 for length in x.shape[1:3]]
        amounts = [amount for total in spare[::-1] for amount in (total // 2, total - total // 2)]
        padded = F.pad(x.movedim(-1, 1), amounts, value=math.nan)
        return padded.unfold(2, 4, 2).unfold(3, 4, 2).nanmean((-2, -1)).movedim(1, -1)

    model = "lambda x: ops.average_pool(x, 4, 2, 'same')"
    harness.check(model, "f32[B,T,5,3]", oracle=oracle, sizes=[*SIZES, {"B": 1, "T": 1}])


@each_rank
def test_conv_transpose_is_the_adjoint_of_conv(harness, rank):
    """<conv(x), y> = <x, conv_transpose(y)>, where y is any function of conv(x)."""
    source = """
        def both_sides(x, k, *options):
            stride, padding, dilation = options
            forward = ops.conv(x, k, stride, padding, dilation_rate=dilation)
            y = forward.sin()
            back = ops.conv_transpose(y, k, stride, padding, dilation_rate=dilation)
            x = x[tuple(slice(size) for size in back.shape)]  # "valid" may leave cells unread
            return (forward * y).sum() - (x * back).sum()
    """
    draw = Options(rank)
    cases = [
        f"both_sides(x, k[{draw.window()}], {draw.choice([1, 2, 3])}, '{padding}', {dilation})"
        for padding in ("valid", "same")
        for dilation in (1, 1, 2)
    ]
    cases = [case for case in cases if "valid" not in case or ", 3, " not in case]
    inputs = f"f64[2,{'12,' * rank}2], f64[{'4,' * rank}2,3]"
    harness.check(
        all_of("x, k", cases),
        inputs,
        source,
        oracle=lambda x, k: dict.fromkeys(cases, x.new_zeros(())),
    )


@pytest.mark.parametrize(
    ("call", "fragments"),
    [
        ("F.conv1d(x, k[:, :3])", ["conv1d", "3", "6"]),
        ("F.conv1d(x, k[:5, :3], groups=2)", ["conv1d", "5", "2 groups"]),
        ("F.conv1d(x, k, k[0, 0])", ["conv1d", "bias"]),
        ("F.conv1d(x, k, dilation=4)", ["conv1d", "13", "6"]),
        ("F.conv1d(x, k, stride=0)", ["conv1d", "stride", "0"]),
        ("F.conv1d(x, k, padding='full')", ["conv1d", "'full'"]),
        ("F.conv1d(x, k, stride=2, padding='same')", ["conv1d", "same", "stride"]),
        ("F.conv2d(x, k)", ["conv2d", "[6, 6, 4]"]),
        ("F.conv_transpose1d(x, k, output_padding=1)", ["conv_transpose1d", "output_padding"]),
        ("F.max_pool1d(x, 2, padding=2)", ["max_pool1d", "padding", "2"]),
        ("F.avg_pool1d(x, (2, 2))", ["avg_pool1d", "kernel_size", "2 values"]),
        ("ops.conv(x, k[:, :4])", ["conv", "6", "4"]),
        ("ops.conv(x, k, padding='causal')", ["conv", "'causal'", "same"]),
        ("ops.conv(x, k, data_format='NHWC')", ["conv", "'NHWC'", "channels_last"]),
        ("ops.depthwise_conv(x, k[:, :3])", ["depthwise_conv", "6", "3"]),
        ("ops.conv_transpose(x, k)", ["conv_transpose", "6", "4"]),
        ("ops.max_pool(x[0], 2)", ["max_pool", "[6, 6]"]),
        ("ops.average_pool(x, 7)", ["average_pool", "7", "6"]),
    ],
)
def test_errors(harness, call, fragments):
    harness.check_error(f"lambda x, k: {call}", "f32[2,6,6], f32[6,6,4]", *fragments)


def test_an_input_that_is_too_short_at_run_time(harness):
    harness.check_error(
        "nn.Conv1d(2, 3, 7)", "input=f32[1,2,T]", "conv1d", "7", "5", sizes={"T": 5}
    )

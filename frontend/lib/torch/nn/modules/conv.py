"""Convolutions."""

from typing import Any

from ..._checks import as_ints, each_axis, product, require, require_option
from ..._tensor import Tensor
from .. import functional as F
from .. import init
from ..parameter import blank
from .lazy import LazyModuleMixin
from .module import Module


class _ConvNd(Module):
    """Models derive convolutions of their own from it, so it takes what PyTorch's takes."""

    _rank = 0  # 0 leaves it to the kernel

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any,
        padding: Any,
        dilation: Any,
        transposed: bool,
        output_padding: Any,
        groups: int,
        bias: bool,
        padding_mode: str,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        name = type(self).__name__
        require_option(
            name, "padding_mode", padding_mode, "zeros", "reflect", "replicate", "circular"
        )
        if groups <= 0 or in_channels % groups or out_channels % groups:
            raise ValueError(
                f"{name}: {groups} groups must divide {in_channels} and {out_channels} channels"
            )
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        rank = type(self)._rank or len(kernel_size)
        self.kernel_size = tuple(each_axis(name, "kernel_size", kernel_size, rank))
        self.stride = self._each_axis("stride", stride)
        self.padding = padding if isinstance(padding, str) else self._each_axis("padding", padding)
        self.dilation = self._each_axis("dilation", dilation)
        self.output_padding = self._each_axis("output_padding", output_padding)
        self.transposed, self.padding_mode = transposed, padding_mode
        outer, inner = (
            (in_channels, out_channels) if self.transposed else (out_channels, in_channels)
        )
        self.weight = blank((outer, inner // groups, *self.kernel_size), dtype)
        self.bias = blank((out_channels,), dtype) if bias else None
        self.reset_parameters()

    def _each_axis(self, name: str, value: Any) -> tuple[int, ...]:
        return tuple(each_axis(type(self).__name__, name, value, len(self.kernel_size)))

    def reset_parameters(self) -> None:
        bound = max(product(self.weight.shape[1:]), 1) ** -0.5
        init.uniform_(self.weight, -bound, bound)
        if self.bias is not None:
            init.uniform_(self.bias, -bound, bound)

    def extra_repr(self) -> str:
        return f"{self.in_channels}, {self.out_channels}, kernel_size={self.kernel_size}"

    @property
    def _reversed_padding_repeated_twice(self) -> list[int]:
        """The padding as F.pad takes it."""
        if self.padding == "same":
            totals = [(size - 1) * step for size, step in zip(self.kernel_size, self.dilation)]
        else:
            amounts = 0 if self.padding == "valid" else self.padding
            totals = [2 * amount for amount in self._each_axis("padding", amounts)]
        return [amount for total in totals[::-1] for amount in (total // 2, (total + 1) // 2)]


class _Conv(_ConvNd):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        bias: bool = True,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        sizes = in_channels, out_channels, kernel_size, stride, padding, dilation
        super().__init__(*sizes, False, 0, groups, bias, padding_mode, device, dtype)

    def _conv_forward(self, input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
        padding: Any = self.padding
        if self.padding_mode != "zeros":
            input, padding = (
                F.pad(input, self._reversed_padding_repeated_twice, self.padding_mode),
                0,
            )
        conv = getattr(F, f"conv{type(self)._rank}d")
        return conv(input, weight, bias, self.stride, padding, self.dilation, self.groups)

    def forward(self, input: Tensor) -> Tensor:
        return self._conv_forward(input, self.weight, self.bias)


class Conv1d(_Conv):
    _rank = 1


class Conv2d(_Conv):
    _rank = 2


class Conv3d(_Conv):
    _rank = 3


class _ConvTransposeNd(_ConvNd):
    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any,
        stride: Any = 1,
        padding: Any = 0,
        output_padding: Any = 0,
        groups: int = 1,
        bias: bool = True,
        dilation: Any = 1,
        padding_mode: str = "zeros",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        require_option(type(self).__name__, "padding_mode", padding_mode, "zeros")
        sizes = in_channels, out_channels, kernel_size, stride, padding, dilation
        super().__init__(*sizes, True, output_padding, groups, bias, padding_mode, device, dtype)

    def _padding_for(self, input: Tensor, output_size: Any) -> list[int]:
        message = type(self).__name__ + ": output_size {} is outside the possible [{}, {}]"
        wanted, extras = as_ints([output_size]), []
        for k in range(-type(self)._rank, 0):
            span = (self.kernel_size[k] - 1) * self.dilation[k] + 1
            least = (input.size(k) - 1) * self.stride[k] + span - 2 * self.padding[k]
            most = least + self.stride[k] - 1
            require((least <= wanted[k]) & (wanted[k] <= most), message, wanted[k], least, most)
            extras.append(wanted[k] - least)
        return extras

    def forward(self, input: Tensor, output_size: Any = None) -> Tensor:
        extras = (
            self.output_padding if output_size is None else self._padding_for(input, output_size)
        )
        conv = getattr(F, f"conv_transpose{type(self)._rank}d")
        return conv(
            input,
            self.weight,
            self.bias,
            self.stride,
            self.padding,
            extras,
            self.groups,
            self.dilation,
        )


class ConvTranspose1d(_ConvTransposeNd):
    _rank = 1


class ConvTranspose2d(_ConvTransposeNd):
    _rank = 2


class ConvTranspose3d(_ConvTransposeNd):
    _rank = 3


class _LazyConv(LazyModuleMixin):
    _width_name = "in_channels"

    def __init__(self: Any, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._input_axis = -1 - type(self)._rank

    def _saved_width(self: Any, name: str, shape: tuple[int, ...]) -> int | None:
        if name != "weight" or len(shape) < 2:
            return None
        return shape[0] if self.transposed else shape[1] * self.groups


class LazyConv1d(_LazyConv, Conv1d):
    cls_to_become = Conv1d


class LazyConv2d(_LazyConv, Conv2d):
    cls_to_become = Conv2d


class LazyConv3d(_LazyConv, Conv3d):
    cls_to_become = Conv3d


class LazyConvTranspose1d(_LazyConv, ConvTranspose1d):
    cls_to_become = ConvTranspose1d


class LazyConvTranspose2d(_LazyConv, ConvTranspose2d):
    cls_to_become = ConvTranspose2d


class LazyConvTranspose3d(_LazyConv, ConvTranspose3d):
    cls_to_become = ConvTranspose3d

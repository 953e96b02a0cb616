"""ATen's operators behind torch.nn.functional, where they take other arguments than it does."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils import rnn


def _norm_with_statistics(normalize: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def run(x: Tensor, weight: Any, bias: Any, mean: Any, variance: Any, *rest: Any) -> Tensor:
        uses_input, momentum, eps = rest[:3]
        return normalize(x, mean, variance, weight, bias, uses_input, momentum, eps)

    return run


def _convolution_mode(x: Tensor, *args: Any) -> Tensor:
    return getattr(F, f"conv{args[0].dim() - 2}d")(x, *args)


def elu(x: Tensor, alpha: float = 1.0, scale: float = 1.0, input_scale: float = 1.0) -> Tensor:
    if scale == 1 and input_scale == 1:
        return F.elu(x, alpha)
    return scale * torch.where(x > 0, x, alpha * torch.expm1(x * input_scale))


def _pack_padded_sequence(x: Tensor, lengths: Tensor, batch_first: bool) -> tuple[Tensor, Tensor]:
    packed = rnn.pack_padded_sequence(x, lengths, batch_first)
    return packed.data, packed.batch_sizes


def _pad_packed_sequence(
    data: Tensor, batch_sizes: Tensor, batch_first: bool, fill: float, length: int
) -> Any:
    packed = rnn.PackedSequence(data, batch_sizes)
    return rnn.pad_packed_sequence(packed, batch_first, fill, length if length > 0 else None)


def stft(x: Tensor, *args: Any) -> Tensor:
    """Python has already padded the signal, unless `center` and `pad_mode` are among the rest."""
    framing, rest = args[:4], args[4:]
    if len(rest) < 2 or not isinstance(rest[1], str):
        rest = (False, "constant", *rest)
    if rest[5:] not in ((), (None,), (False,)):
        raise NotImplementedError("stft: align_to_window is not supported")
    return torch.stft(x, *framing, *rest[:5])


def _pad(mode: str) -> Callable[..., Tensor]:
    return lambda x, amounts: F.pad(x, amounts, mode)


def _upsample(mode: str) -> Callable[..., Tensor]:
    def run(x: Tensor, size: Any, *rest: Any) -> Tensor:
        align_corners, *scales = (None, *rest) if mode.startswith("nearest") else rest
        return F.interpolate(x, size, scales[0] if size is None else None, mode, align_corners)

    return run


def _loss(compute: Callable[..., Tensor], *names: str) -> Callable[..., Tensor]:
    """`names` are those of the arguments after the target, of which `reduction` is a code."""

    def run(x: Tensor, target: Tensor, *rest: Any, **options: Any) -> Tensor:
        options.update(zip(names, rest))
        options["reduction"] = ("none", "mean", "sum")[options.get("reduction", 1)]
        return compute(x, target, **options)

    return run


def embedding(weight: Tensor, indices: Tensor, padding: int = -1, *rest: bool) -> Tensor:
    return F.embedding(indices, weight, None if padding < 0 else padding, None, 2.0, *rest)


def layer_norm(x: Tensor, *args: Any) -> Tensor:
    return F.layer_norm(x, *args[:4])


def mT(x: Tensor) -> Tensor:
    return x.mT


def numpy_T(x: Tensor) -> Tensor:
    return x.T


_convolution = torch.convolution
adaptive_max_pool1d = F.adaptive_max_pool1d_with_indices
adaptive_max_pool2d = F.adaptive_max_pool2d_with_indices
adaptive_max_pool3d = F.adaptive_max_pool3d_with_indices
col2im = F.fold
feature_dropout = F.dropout2d
im2col = F.unfold
log_sigmoid = F.logsigmoid

batch_norm = _norm_with_statistics(F.batch_norm)
instance_norm = _norm_with_statistics(F.instance_norm)

_pad_circular = _pad("circular")
reflection_pad1d = reflection_pad2d = reflection_pad3d = _pad("reflect")
replication_pad1d = replication_pad2d = replication_pad3d = _pad("replicate")

_upsample_nearest_exact1d = _upsample_nearest_exact2d = _upsample("nearest-exact")
upsample_bicubic2d = _upsample("bicubic")
upsample_bilinear2d = _upsample("bilinear")
upsample_linear1d = _upsample("linear")
upsample_nearest1d = upsample_nearest2d = upsample_nearest3d = _upsample("nearest")
upsample_trilinear3d = _upsample("trilinear")

binary_cross_entropy = _loss(F.binary_cross_entropy, "weight", "reduction")
cross_entropy_loss = _loss(
    F.cross_entropy, "weight", "reduction", "ignore_index", "label_smoothing"
)
l1_loss = _loss(F.l1_loss, "reduction")
mse_loss = _loss(F.mse_loss, "reduction")
nll_loss_nd = _loss(F.nll_loss, "weight", "reduction", "ignore_index")

"""ATen's operators behind torch.nn.functional, where they take other arguments than it does."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.nn.utils import rnn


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


def instance_norm(
    x: Tensor, weight: Any, bias: Any, mean: Any, variance: Any, *rest: Any
) -> Tensor:
    return F.instance_norm(x, mean, variance, weight, bias, *rest[:3])


def frobenius_norm(x: Tensor, dim: Any = None, keepdim: bool = False) -> Tensor:
    return torch.linalg.vector_norm(x, 2, dim, keepdim)


def _native_multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    in_weight: Tensor,
    in_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    mask: Tensor | None = None,
    need_weights: bool = True,
    average_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, Tensor | None]:
    """The fused form that batch-first attention takes where no gradient is needed."""
    options: dict[str, Any] = {
        "need_weights": need_weights,
        "average_attn_weights": average_weights,
    }
    if mask is not None:
        name = "key_padding_mask" if mask_type == 1 else "attn_mask"
        options[name] = (mask.flatten(0, 1) if mask.dim() == 4 else mask) != 0
    inputs = [x.transpose(0, 1) for x in (query, key, value)]
    layout = [width, heads, in_weight, in_bias, None, None, False, 0.0, out_weight, out_bias, False]
    arguments: list[Any] = [*inputs, *layout]
    output, weights = F.multi_head_attention_forward(*arguments, **options)
    return output.transpose(0, 1), weights


def _transformer_encoder_layer_fwd(x: Tensor, width: int, heads: int, *args: Any) -> Tensor:
    projections, (uses_gelu, norm_first, eps) = args[:4], args[4:7]
    mask, mask_type = (*args[15:], None, None)[:2]

    def attend(y: Tensor) -> Tensor:
        rest = [*projections, mask, False, False, mask_type]
        return _native_multi_head_attention(y, y, y, width, heads, *rest)[0]

    def feed_forward(y: Tensor) -> Tensor:
        return F.linear((F.gelu if uses_gelu else F.relu)(F.linear(y, *args[11:13])), *args[13:15])

    for block, norm in ((attend, args[7:9]), (feed_forward, args[9:11])):
        if norm_first:
            x = x + block(F.layer_norm(x, [width], *norm, eps))
        else:
            x = F.layer_norm(x + block(x), [width], *norm, eps)
    return x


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

"""The functions behind the modules. This file only gathers names."""

from .._activation import (
    celu,
    elu,
    gelu,
    glu,
    hardshrink,
    hardsigmoid,
    hardswish,
    hardtanh,
    leaky_relu,
    logsigmoid,
    mish,
    prelu,
    relu,
    relu6,
    rrelu,
    selu,
    silu,
    softplus,
    softshrink,
    softsign,
    tanhshrink,
    threshold,
)
from .._dropout import (
    alpha_dropout,
    dropout,
    dropout1d,
    dropout2d,
    dropout3d,
    feature_alpha_dropout,
)
from .._gather import embedding, one_hot
from .._loss import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    cross_entropy,
    huber_loss,
    kl_div,
    l1_loss,
    mse_loss,
    nll_loss,
    smooth_l1_loss,
)
from .._math import sigmoid, tanh
from .._norm import (
    batch_norm,
    instance_norm,
    layer_norm,
    local_response_norm,
    normalize,
    rms_norm,
    softmin,
)
from .._norm import (
    functional_log_softmax as log_softmax,
)
from .._norm import (
    functional_softmax as softmax,
)
from .._op import in_place as _in_place
from .._padding import pad
from .._products import bilinear, cosine_similarity, linear, pairwise_distance
from .._random import gumbel_softmax
from .._rearrange import channel_shuffle, pixel_shuffle, pixel_unshuffle
from .._resample import (
    fold,
    interpolate,
    unfold,
    upsample_bilinear,
    upsample_nearest,
)
from .._resample import (
    interpolate as upsample,
)

celu_ = _in_place(celu)
elu_ = _in_place(elu)
hardtanh_ = _in_place(hardtanh)
leaky_relu_ = _in_place(leaky_relu)
relu_ = _in_place(relu)
selu_ = _in_place(selu)
threshold_ = _in_place(threshold)

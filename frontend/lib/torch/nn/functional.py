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
from .._attention import scaled_dot_product_attention
from .._conv import (
    conv1d,
    conv2d,
    conv3d,
    conv_tbc,
    conv_transpose1d,
    conv_transpose2d,
    conv_transpose3d,
)
from .._ctc import ctc_loss
from .._dropout import (
    alpha_dropout,
    dropout,
    dropout1d,
    dropout2d,
    dropout3d,
    feature_alpha_dropout,
)
from .._gather import embedding, embedding_bag, one_hot
from .._grid import affine_grid, grid_sample
from .._group_norm import group_norm
from .._loss import (
    binary_cross_entropy,
    binary_cross_entropy_with_logits,
    cosine_embedding_loss,
    cross_entropy,
    gaussian_nll_loss,
    hinge_embedding_loss,
    huber_loss,
    kl_div,
    l1_loss,
    margin_ranking_loss,
    mse_loss,
    multi_margin_loss,
    multilabel_soft_margin_loss,
    nll_loss,
    poisson_nll_loss,
    smooth_l1_loss,
    soft_margin_loss,
    triplet_margin_loss,
)
from .._math import sigmoid, tanh
from .._multihead import multi_head_attention_forward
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
from .._pool import (
    adaptive_avg_pool1d,
    adaptive_avg_pool2d,
    adaptive_avg_pool3d,
    adaptive_max_pool1d,
    adaptive_max_pool1d_with_indices,
    adaptive_max_pool2d,
    adaptive_max_pool2d_with_indices,
    adaptive_max_pool3d,
    adaptive_max_pool3d_with_indices,
    avg_pool1d,
    avg_pool2d,
    avg_pool3d,
    lp_pool1d,
    lp_pool2d,
    lp_pool3d,
    max_pool1d,
    max_pool1d_with_indices,
    max_pool2d,
    max_pool2d_with_indices,
    max_pool3d,
    max_pool3d_with_indices,
    max_unpool1d,
    max_unpool2d,
    max_unpool3d,
)
from .._products import bilinear, cosine_similarity, linear, pairwise_distance, pdist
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

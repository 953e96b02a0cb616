"""`keras.ops.nn`, all of which `keras.ops` has too."""

from ._activations import (
    celu,
    elu,
    gelu,
    glu,
    hard_shrink,
    hard_sigmoid,
    hard_silu,
    hard_swish,
    hard_tanh,
    leaky_relu,
    log_sigmoid,
    log_softmax,
    relu,
    relu6,
    selu,
    sigmoid,
    silu,
    soft_shrink,
    softmax,
    softplus,
    softsign,
    sparse_plus,
    sparse_sigmoid,
    sparsemax,
    squareplus,
    swish,
    tanh,
    tanh_shrink,
    threshold,
)
from ._attention import dot_product_attention
from ._classes import (
    binary_crossentropy,
    categorical_crossentropy,
    multi_hot,
    one_hot,
    sparse_categorical_crossentropy,
)
from ._ctc import ctc_decode, ctc_loss
from ._statistics import batch_normalization, moments, psnr
from ._windows import average_pool, conv, conv_transpose, depthwise_conv, max_pool, separable_conv

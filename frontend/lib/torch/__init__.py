"""PyTorch's API, written in the model language over the primitives of `_prim`.

This file only gathers names. Each is loaded when a model first uses it, and each one made by
`op` is also a method of Tensor, with an in-place form. docs/ops.md lists them all.
"""

from . import (
    _C,
    _VF,
    accelerator,
    amp,
    autograd,
    backends,
    compiler,
    cuda,
    distributed,
    distributions,
    fft,
    jit,
    linalg,
    nn,
    onnx,
    optim,
    special,
    utils,
)
from ._activation import celu, hardshrink, prelu, relu, selu, threshold
from ._aten import batch_norm, dropout, embedding, group_norm, layer_norm
from ._compare import INFINITY as inf
from ._compare import (
    allclose,
    bitwise_and,
    bitwise_left_shift,
    bitwise_not,
    bitwise_or,
    bitwise_right_shift,
    bitwise_xor,
    clamp,
    clamp_max,
    clamp_min,
    eq,
    equal,
    ge,
    gt,
    heaviside,
    isclose,
    isfinite,
    isin,
    isinf,
    isnan,
    isneginf,
    isposinf,
    le,
    logical_and,
    logical_not,
    logical_or,
    logical_xor,
    lt,
    masked_fill,
    nan_to_num,
    ne,
    where,
)
from ._complex import (
    angle,
    conj,
    imag,
    polar,
    real,
    resolve_conj,
    view_as_complex,
    view_as_real,
)
from ._complex import (
    make_complex as complex,
)
from ._conv import (
    conv1d,
    conv2d,
    conv3d,
    conv_tbc,
    conv_transpose1d,
    conv_transpose2d,
    conv_transpose3d,
    convolution,
)
from ._conv import convolution as _convolution
from ._creation import (
    arange,
    as_tensor,
    cartesian_prod,
    clone,
    empty,
    empty_like,
    eye,
    fill,
    from_numpy,
    full,
    full_like,
    is_complex,
    is_floating_point,
    linspace,
    logspace,
    meshgrid,
    numel,
    ones,
    ones_like,
    scalar_tensor,
    tensor,
    zeros,
    zeros_like,
)
from ._creation import inclusive_range as range
from ._device import (
    channels_last,
    channels_last_3d,
    contiguous_format,
    device,
    get_default_device,
    preserve_format,
    strided,
)
from ._dtype import (
    bfloat16,
    complex64,
    complex128,
    dtype,
    finfo,
    float16,
    float32,
    float64,
    get_default_dtype,
    iinfo,
    int8,
    int16,
    int32,
    int64,
    set_default_dtype,
    set_default_tensor_type,
    uint8,
)
from ._dtype import (
    boolean as bool,
)
from ._einsum import einsum
from ._gather import (
    argwhere,
    bincount,
    gather,
    index_add,
    index_copy,
    index_fill,
    index_select,
    masked_scatter,
    masked_select,
    nonzero,
    scatter,
    scatter_add,
    scatter_reduce,
    take,
    take_along_dim,
)
from ._host import (
    _assert,
    compile,
)
from ._host import (
    _assert as _check,
)
from ._host import (
    ignored as set_default_device,
)
from ._host import (
    ignored as set_num_threads,
)
from ._host import (
    ignored as set_printoptions,
)
from ._host import ignored as use_deterministic_algorithms
from ._indexing import index_put
from ._join import (
    block_diag,
    cat,
    chunk,
    column_stack,
    dsplit,
    dstack,
    hsplit,
    hstack,
    split,
    split_with_sizes,
    stack,
    tensor_split,
    unbind,
    vsplit,
    vstack,
)
from ._math import NAN as nan
from ._math import PI as pi
from ._math import E as e
from ._math import (
    acos,
    acosh,
    asin,
    asinh,
    atan,
    atan2,
    atanh,
    cos,
    cosh,
    deg2rad,
    digamma,
    erf,
    erfc,
    erfinv,
    exp,
    exp2,
    expm1,
    hypot,
    ldexp,
    lgamma,
    log,
    log1p,
    log2,
    log10,
    logaddexp,
    logaddexp2,
    logit,
    rad2deg,
    rsqrt,
    sigmoid,
    sin,
    sinc,
    sinh,
    sqrt,
    tan,
    tanh,
    xlogy,
)
from ._norm import (
    log_softmax,
    norm_except_dim,
    renorm,
    rms_norm,
    softmax,
)
from ._norm import (
    weight_norm as _weight_norm,
)
from ._op import in_place as _in_place
from ._order import (
    argsort,
    bucketize,
    cummax,
    cummin,
    cumprod,
    cumsum,
    histc,
    kthvalue,
    logcumsumexp,
    median,
    mode,
    msort,
    nanmedian,
    quantile,
    searchsorted,
    sort,
    topk,
    unique,
    unique_consecutive,
)
from ._padding import constant_pad_nd
from ._pointwise import (
    abs,
    add,
    addcdiv,
    addcmul,
    ceil,
    copysign,
    div,
    float_power,
    floor,
    floor_divide,
    fmax,
    fmin,
    fmod,
    frac,
    lerp,
    maximum,
    minimum,
    mul,
    neg,
    positive,
    pow,
    reciprocal,
    remainder,
    round,
    rsub,
    sign,
    signbit,
    square,
    sub,
    true_divide,
    trunc,
)
from ._pool import adaptive_avg_pool1d, avg_pool1d, max_pool1d, max_pool2d, max_pool3d
from ._products import (
    addbmm,
    addmm,
    addmv,
    addr,
    baddbmm,
    bilinear,
    bmm,
    cdist,
    cosine_similarity,
    cross,
    dot,
    inner,
    kron,
    matmul,
    matrix_power,
    mm,
    mv,
    outer,
    pairwise_distance,
    pdist,
    tensordot,
    vdot,
)
from ._promotion import can_cast, promote_types, result_type
from ._random import (
    Generator,
    bernoulli,
    default_generator,
    manual_seed,
    multinomial,
    normal,
    rand,
    rand_like,
    randint,
    randint_like,
    randn,
    randn_like,
    randperm,
)
from ._rearrange import (
    channel_shuffle,
    cumulative_trapezoid,
    diag,
    diag_embed,
    diagflat,
    diff,
    flip,
    fliplr,
    flipud,
    pixel_shuffle,
    pixel_unshuffle,
    repeat_interleave,
    roll,
    rot90,
    select_scatter,
    slice_scatter,
    tile,
    trapezoid,
    tril,
    tril_indices,
    triu,
    triu_indices,
)
from ._recurrent import (
    gru,
    gru_cell,
    lstm,
    lstm_cell,
    rnn_relu,
    rnn_relu_cell,
    rnn_tanh,
    rnn_tanh_cell,
)
from ._reduction import (
    all,
    amax,
    amin,
    aminmax,
    any,
    argmax,
    argmin,
    corrcoef,
    count_nonzero,
    cov,
    dist,
    logsumexp,
    max,
    mean,
    min,
    nanmean,
    nansum,
    norm,
    prod,
    std,
    std_mean,
    sum,
    trace,
    var,
    var_mean,
)
from ._sampling import poisson
from ._solve import cholesky, cholesky_solve, det, inverse, logdet, matrix_exp, slogdet
from ._spectral import bartlett_window, blackman_window, hamming_window, hann_window, istft, stft
from ._tensor import Size, Tensor, is_tensor
from ._typed import (
    BFloat16Tensor,
    BoolTensor,
    ByteTensor,
    CharTensor,
    DoubleTensor,
    FloatTensor,
    HalfTensor,
    IntTensor,
    LongTensor,
    ShortTensor,
)
from ._views import (
    adjoint,
    as_strided,
    atleast_1d,
    atleast_2d,
    atleast_3d,
    broadcast_shapes,
    broadcast_tensors,
    detach,
    diagonal,
    flatten,
    movedim,
    narrow,
    permute,
    ravel,
    reshape,
    select,
    squeeze,
    t,
    transpose,
    unflatten,
    unsqueeze,
)
from ._views import expand as broadcast_to
from .amp import autocast, is_autocast_enabled
from .amp import is_autocast_enabled as is_autocast_cpu_enabled
from .autograd import enable_grad, inference_mode, is_grad_enabled, no_grad, set_grad_enabled
from .torch_version import TorchVersion as _TorchVersion

__version__ = _TorchVersion("2.10.0")
newaxis = None

# Other names for the same things.
half = float16
float = float32
double = float64
short = int16
int = int32
long = int64
cfloat = complex64
cdouble = complex128
absolute = abs
arccos = acos
arccosh = acosh
arcsin = asin
arcsinh = asinh
arctan = atan
arctan2 = atan2
arctanh = atanh
asarray = as_tensor
clip = clamp
concat = cat
concatenate = cat
conj_physical = conj
divide = div
fix = trunc
ger = outer
greater = gt
greater_equal = ge
less = lt
less_equal = le
moveaxis = movedim
multiply = mul
negative = neg
not_equal = ne
row_stack = vstack
sgn = sign
subtract = sub
swapaxes = transpose
swapdims = transpose
trapz = trapezoid
unsafe_chunk = chunk
unsafe_split = split

abs_ = _in_place(abs)
acos_ = _in_place(acos)
acosh_ = _in_place(acosh)
addmv_ = _in_place(addmv)
arccos_ = _in_place(arccos)
arccosh_ = _in_place(arccosh)
arcsin_ = _in_place(arcsin)
arcsinh_ = _in_place(arcsinh)
arctan_ = _in_place(arctan)
arctanh_ = _in_place(arctanh)
asin_ = _in_place(asin)
asinh_ = _in_place(asinh)
atan_ = _in_place(atan)
atanh_ = _in_place(atanh)
ceil_ = _in_place(ceil)
celu_ = _in_place(celu)
clamp_ = _in_place(clamp)
clamp_max_ = _in_place(clamp_max)
clamp_min_ = _in_place(clamp_min)
clip_ = _in_place(clip)
cos_ = _in_place(cos)
cosh_ = _in_place(cosh)
deg2rad_ = _in_place(deg2rad)
erf_ = _in_place(erf)
erfc_ = _in_place(erfc)
exp2_ = _in_place(exp2)
exp_ = _in_place(exp)
expm1_ = _in_place(expm1)
fill_ = _in_place(fill)
fix_ = _in_place(fix)
floor_ = _in_place(floor)
frac_ = _in_place(frac)
index_put_ = _in_place(index_put)
ldexp_ = _in_place(ldexp)
log10_ = _in_place(log10)
log1p_ = _in_place(log1p)
log2_ = _in_place(log2)
log_ = _in_place(log)
logit_ = _in_place(logit)
nan_to_num_ = _in_place(nan_to_num)
neg_ = _in_place(neg)
negative_ = _in_place(negative)
rad2deg_ = _in_place(rad2deg)
reciprocal_ = _in_place(reciprocal)
relu_ = _in_place(relu)
round_ = _in_place(round)
rsqrt_ = _in_place(rsqrt)
selu_ = _in_place(selu)
sigmoid_ = _in_place(sigmoid)
sin_ = _in_place(sin)
sinc_ = _in_place(sinc)
sinh_ = _in_place(sinh)
sqrt_ = _in_place(sqrt)
square_ = _in_place(square)
tan_ = _in_place(tan)
tanh_ = _in_place(tanh)
threshold_ = _in_place(threshold)
trunc_ = _in_place(trunc)
xlogy_ = _in_place(xlogy)
zero_ = Tensor.zero_

"""Packed sequences and reparametrised weights."""

from . import parametrizations, parametrize, prune, rnn
from ._older_norms import remove_spectral_norm, remove_weight_norm, spectral_norm, weight_norm
from ._skip_init import skip_init
from .clip_grad import clip_grad_norm_, clip_grad_value_

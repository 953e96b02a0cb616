"""Special functions under their SciPy-like names."""

from ._math import digamma, erf, erfc, erfinv, exp2, expm1, log1p, logit, ndtr, sinc, xlogy
from ._math import lgamma as gammaln
from ._math import sigmoid as expit
from ._norm import log_softmax, softmax
from ._reduction import logsumexp

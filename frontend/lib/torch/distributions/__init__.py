"""Probability distributions, each in the file where PyTorch keeps it."""

from . import (
    bernoulli,
    beta,
    categorical,
    constraints,
    distribution,
    exponential,
    gamma,
    independent,
    kl,
    laplace,
    log_normal,
    mixture_same_family,
    multivariate_normal,
    negative_binomial,
    normal,
    one_hot_categorical,
    poisson,
    studentT,
    transformed_distribution,
    transforms,
    uniform,
    utils,
)
from .bernoulli import Bernoulli
from .beta import Beta
from .categorical import Categorical
from .distribution import Distribution
from .exponential import Exponential
from .gamma import Gamma
from .independent import Independent
from .kl import kl_divergence
from .laplace import Laplace
from .log_normal import LogNormal
from .mixture_same_family import MixtureSameFamily
from .multivariate_normal import MultivariateNormal
from .negative_binomial import NegativeBinomial
from .normal import Normal
from .one_hot_categorical import OneHotCategorical, OneHotCategoricalStraightThrough
from .poisson import Poisson
from .studentT import StudentT
from .transformed_distribution import TransformedDistribution
from .transforms import AffineTransform, ExpTransform, SigmoidTransform, TanhTransform, Transform
from .uniform import Uniform

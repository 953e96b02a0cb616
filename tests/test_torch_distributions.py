"""Densities and moments of torch.distributions. test_torch_random.py covers their samples."""

from sweep import expressions, sweep

SOURCE = """
    import torch.distributions as D

    def described(d, value, *more):
        found = [getattr(d, name) for name in ("mean", "variance", *more)]
        return d.log_prob(value), d.batch_shape[:], [x() if callable(x) else x for x in found]

    def definite(x):
        return x.T @ x + torch.eye(4)

    def mixture(x):
        parts = D.Independent(D.Normal(x[..., None] * x[0], 2), 1)
        return D.MixtureSameFamily(D.Categorical(logits=x), parts)

    def squashed(x):
        steps = [D.TanhTransform(), D.AffineTransform(1, x[0].sigmoid() + 1), D.SigmoidTransform()]
        return D.TransformedDistribution(D.Independent(D.Normal(x, 1), 1), steps)

    def saturated(x):
        d = D.TransformedDistribution(D.Normal(x + 30, 0.1), D.TanhTransform(cache_size=1))
        return d.log_prob(d.rsample()).isfinite()

    class Policy(D.Normal):
        def mode(self):
            return self.mean

    class Masked(D.Categorical):
        def __init__(self, logits):
            super().__init__(logits=logits)
            self.logits = self.logits.masked_fill(torch.arange(4) == 1, -1e8)
"""


def check(harness, text):
    sweep(harness, "x=f32[T,4], n=i64[T]", text, SOURCE, engines=["vm"])


def test_densities_and_moments(harness):
    arguments = """
        D.Normal(x, 2), -x, 'entropy'; D.Laplace(x, 2), -x, 'entropy'; D.Uniform(x, x + 2), x + 1
        D.Exponential(x.exp()), x.abs(), 'entropy'; D.Gamma(x.exp(), 2), x.abs(), 'entropy', 'mode'
        D.Beta(x.exp(), 2), x.sigmoid(), 'entropy'; D.StudentT(x.exp() + 3, x, 2), -x; mixture(x), x
        D.Poisson(x.exp()), n[:, None].to(x); D.NegativeBinomial(3, logits=x), n[:, None].to(x)
        D.Bernoulli(logits=x), (x > 0.3).to(x), 'entropy', 'mode'; D.Bernoulli(x.sigmoid()), x * 0
        D.OneHotCategoricalStraightThrough(logits=x), F.one_hot(n, 4), 'entropy', 'mode'
        D.MultivariateNormal(x, definite(x)), -x, 'entropy', 'covariance_matrix'
        D.MultivariateNormal(x, precision_matrix=definite(x)), -x
        D.LogNormal(x, 0.5), x.abs(), 'entropy', 'mode'; D.Independent(D.Normal(x, 1), 1), -x
    """
    check(harness, "\n".join(f"described({each})" for each in expressions(arguments)))


def test_subclasses_transforms_and_divergences(harness):
    text = """
        Policy(x, 2).mode(); Masked(x).probs; Masked(x).entropy(); saturated(x)
        squashed(x).log_prob((1 + x.tanh() / 2).sigmoid()); D.Categorical(x.exp()).entropy()
        D.Normal(0, x.exp()).cdf(x); D.Normal(x, 2).icdf(x.sigmoid())
        D.Categorical(logits=x).log_prob(n); D.kl_divergence(D.Normal(x, 2), D.Normal(0, x.exp()))
        D.kl.kl_divergence(D.OneHotCategorical(logits=x), D.OneHotCategorical(logits=-x))
    """
    check(harness, text)


def test_a_gamma_sample_has_no_gradient_for_its_concentration(harness):
    model = "lambda x: torch.autograd.grad(D.Gamma(x.requires_grad_(), 1).rsample().sum(), x)"
    harness.check_error(model, "f32[4]", "concentration", source=SOURCE)

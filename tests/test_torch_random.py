"""Sampling: the distributions are PyTorch's, and a seed fixes the stream."""

import torch

COUNT = 20000
# Five standard errors of a mean of COUNT samples with unit variance.
TOLERANCE = 5 / COUNT**0.5

SOURCE = """
    import torch.distributions as D

    def samples(p):
        n = 20000
        rows = p.expand(n, -1)
        return {
            "uniform": torch.rand(n),
            "normal": torch.normal(p.new_ones(n), 0.5),
            "integer": torch.randint(-1, 2, (n,)),
            "exponential": torch.empty(n).exponential_(2),
            "bernoulli": torch.bernoulli(rows[:, 0]),
            "dropout": F.dropout(torch.ones(n), 0.2),
            "alpha": F.alpha_dropout(torch.randn(n), 0.2, training=True),
            "single": rows.multinomial(1)[:, 0],
            "replaced": p.multinomial(n, replacement=True),
            "second": rows.multinomial(2)[:, 1],
            "gumbel": F.gumbel_softmax(rows.log(), hard=True).argmax(1),
            "categorical": D.Categorical(logits=p.log()).sample([n]),
            "gaussian": D.Normal(rows[:, 0], 1.5).rsample(),
            "gamma": D.Gamma(p[0], 2).sample([n]),
            "beta": D.Beta(rows[:, 2], 3).rsample(),
            "student": D.StudentT(p[0] * 60, 1, 2).sample([n]),
            "laplace": D.Laplace(p[0], 2).sample([n]),
            "few": torch.poisson(rows[:, 3] * 9),
            "many": torch.poisson(rows[:, 3] * 40),
            "negative": D.NegativeBinomial(4, p[2]).sample([n]),
            "mixture": D.MixtureSameFamily(D.Categorical(p), D.Normal(p * 9, 1)).sample([n]),
            "vector": D.MultivariateNormal(p, torch.eye(4) + p.outer(p) * 9).sample([n]).sum(1),
            "permutation": torch.randperm(5).sort().values,
        }

    class Seeded(nn.Module):
        def __init__(self, seed):
            super().__init__()
            self.generator = torch.Generator().manual_seed(seed)

        def forward(self, x):
            return torch.rand(x.shape, generator=self.generator), torch.randn_like(x)
"""


def test_distributions(harness, engine):
    model = harness.model("samples", "p=f32[4]", SOURCE)
    p = torch.tensor([0.2, 0.0, 0.5, 0.3])
    actual = model.run(engine, {"p": p})
    expected = [model.twin(p) for _ in range(10)]
    for name, example in expected[0].items():
        got, truth = actual["out." + name], torch.cat([draw[name] for draw in expected])
        assert (got.dtype, got.shape) == (example.dtype, example.shape), name
        for power in (1, 2):
            ours, theirs = got.double() ** power, truth.double() ** power
            assert abs(ours.mean() - theirs.mean()) <= TOLERANCE * theirs.std(), name
    assert 1 not in actual["out.single"] and 1 not in actual["out.replaced"]


def test_a_seed_fixes_the_stream(harness):
    call = {"x": torch.zeros(9)}
    first, other = (harness.model(f"Seeded({seed})", "x=f32[T]", SOURCE) for seed in (1, 2))
    once = first.run("vm", call)
    for engine in harness.engines:
        torch.testing.assert_close(first.run(engine, call), once)
    twice = first.run("vm", call, call)
    assert all((twice[name] != once[name]).all() for name in once)
    assert (other.run("vm", call)["out.0"] != once["out.0"]).all()

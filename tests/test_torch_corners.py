"""Places where PyTorch does what one would not guess, and operations that few models use."""

from sweep import sweep


def check(harness, inputs, text, source=""):
    sweep(harness, inputs, text, source, engines=["vm"])


def test_interpolation_takes_the_same_shortcuts(harness):
    text = """
        F.interpolate(x, scale_factor=1.05, mode='linear'); F.interpolate(x, scale_factor=2.05)
        F.interpolate(x[None], scale_factor=1.05, mode='bilinear')
        F.interpolate(x[None], scale_factor=1.05); F.interpolate(x[None], scale_factor=2.05)
        F.interpolate(x.float(), scale_factor=41)
    """
    check(harness, "x=f32[B,2,T]", text)


def test_questions_about_pytorch_itself(harness):
    text = """
        torch.__version__ >= '2.2'; torch.__version__ < (1, 13); x.device == torch.device('meta')
        nn.AvgPool1d(3).stride; x + int(torch.__version__.split('.')[0])
    """
    check(harness, "x=f32[T]", text)


def test_rarer_operations(harness):
    text = """
        x.any(dim=()); x.take_along_dim(-n[:, None], 1); torch.clamp_max_(x * 1, 0.1); x.digamma()
        torch.special.ndtr(x); x.log().nanmedian(); torch.trapezoid(x, dx=2, dim=0); F.pdist(x)
        torch.cumulative_trapezoid(x, x[0]); x[0].vdot(x[1]); torch.linalg.diagonal(x)
        torch.addmv(n, n.outer(n), n, beta=2.5, alpha=1.5); torch.zero_(x * 1)
        torch.linalg.norm(x, axis=1, keepdims=True); definite(x).matrix_power(-2)
        F.conv_tbc(x[:, None], x[:4].view(2, 4, 2), x[0, :2], 1)
        torch.linalg.cholesky(definite(x), upper=True); x.T.cholesky_solve(definite(x).tril())
        torch.linalg.solve_triangular(definite(x), x, upper=True, left=False, unitriangular=True)
        torch.autograd.grad(torch.linalg.cholesky(a := definite(x).requires_grad_()).sin().sum(), a)
        nn.HingeEmbeddingLoss()(x, x.flip(0).sign()); nn.SoftMarginLoss()(x, x.flip(0).sign())
        nn.MultiLabelSoftMarginLoss(x[0])(x, x.sigmoid()); nn.MultiMarginLoss(2, 0.5, x[0])(x, n)
    """
    source = "def definite(x):\n    return x.T @ x + torch.eye(4)"
    check(harness, "x=f32[T,4], n=i64[T]", text, source)


def test_rarer_complex_operations(harness):
    calls = ["sin()", "cos()", "cumprod(0)", "diff(prepend=z(x))", "bool().to(z(x))"]
    text = "; ".join(f"torch.view_as_real(z(x).{call})" for call in calls)
    text += "; F.linear(z(x), z(x), z(x)[:, 0]).abs()"
    check(harness, "x=f32[T,3]", text, "def z(x):\n    return torch.complex(x.relu(), x.flip(0))")


def test_numpy_tables(harness):
    tables = """
        np.ones(2, np.float32) * np.arange(2); np.tile([1, 2], 2); np.repeat([1, 2], 2)
        np.outer([1, 2], [3, 4.5]); np.where(np.arange(3) > 0, 1, np.ones(3) / 4); np.diag([1, 2])
        np.var(np.eye(3), 0); np.ones_like([1, 2]) + np.zeros_like([1.5, 2])
        np.vstack([np.identity(2), np.hstack([[1], [2]])]); np.flip(np.eye(2, 3)).copy()
        np.diff(np.sort([3, 1, 7])); np.divide(np.logspace(0, 1, 3), np.multiply([1, 2, 3], 2))
    """.replace(";", "\n")
    text = ";".join(f"torch.tensor({line})" for line in tables.split("\n") if line.strip())
    check(harness, "x=f32[T]", text, "import numpy as np")


def test_out_must_have_the_shape_of_the_result(harness):
    harness.check_error("lambda x: torch.neg(x[0], out=x * 1)", "f32[2,3]", "needs [2, 3]")

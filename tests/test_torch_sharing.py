"""In-place writes reach the tensors that they reach in PyTorch, or else are refused."""

import pytest
from sweep import expressions, sweep

SOURCE = """
    def shares(v, function):
        function(v).zero_()
        return v

    def follows(v, function):
        result = function(v)
        v.zero_()
        return result

    def carried(x):
        h = x[0]
        for frame in x:
            h = torch.cat([h, frame], 1).tanh()[:, 2:6]
        return h

    def in_loop(x):
        total = 0
        for row in x:
            scaled = row.t() * 2
            flat = scaled.reshape(-1)
            flat += 1
            total = total + flat
        return total
"""


def test_reshapes_of_strided_views(harness):
    text = """
        v[..., :2].reshape(-1, 2); v.permute(2, 0, 1).flatten(1); v[::2][None].reshape(-1, B, 4)
        v[..., :2].flatten(0, 1).reshape(-1, B, 2); v[..., :2].flatten(0, 1).flatten()
        v.mT.unflatten(1, (2, 2)).flatten(1, 2); v.mT.contiguous().flatten(); v[0, 0, 0].reshape(1)
        v[:1, :1, 0].reshape(()); v[..., :2].view(-1, 2).contiguous(); v[..., 1].flatten()
    """.replace("B", "v.size(1)")
    calls = [
        f"{probe}(x.clone(), lambda v: {expression})"
        for expression in expressions(text)
        for probe in ("shares", "follows")
    ]
    sweep(harness, "x=f32[T,B,4]", ";".join(calls), SOURCE, engines=["vm"])


@pytest.mark.parametrize(
    "expression",
    [
        "v.transpose(0, 1).contiguous()",
        "v.transpose(0, 1).reshape(-1, 4)",
        "v[:, :2].flatten()",
        "v[::2].reshape(-1, 2)",
    ],
)
def test_sharing_that_depends_on_the_sizes(harness, expression):
    calls = [f"{probe}(x.clone(), lambda v: {expression})" for probe in ("shares", "follows")]
    sizes = [{"T": 5, "B": 3}, {"T": 5, "B": 1}, {"T": 1, "B": 3}, {"T": 2, "B": 2}]
    function = f"lambda x: ({', '.join(calls)})"
    harness.check(function, "x=f32[T,B,4]", SOURCE, sizes=sizes, engines=["vm"])


def test_writes_that_no_layout_could_change(harness):
    text = """
        (x.mT * 2).contiguous().add_(1); (x.mT * 2).flatten().relu_(); in_loop(x)
        shares(x.mT * 2, lambda v: v.reshape(len(v), 2, 2, v.size(2)))
        shares(x.mT.clone(memory_format=torch.contiguous_format), torch.flatten)
        shares((x.mT * 2).contiguous(), torch.flatten); shares(x[:, :, ::2] * 2, torch.flatten)
        shares(x * x[0, 0, :, None].t(), torch.flatten); (x.mT * 2).contiguous().stride()
        shares(F.linear(x.transpose(0, 1), x[0], x[0, :, 0]), torch.flatten)
        torch.view_as_real(torch.fft.rfft(x)).mul_(2)
    """
    sweep(harness, "x=f32[T,B,4]", text, SOURCE, engines=["vm"])


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("shares(x.mT * 2, Tensor.contiguous)", "may share its memory"),
        ("follows(x.mT.clone(), torch.flatten)", "may share its memory"),
        ("shares(x.transpose(0, 1)[..., [0, 2]], Tensor.contiguous)", "may share its memory"),
        ("shares(torch.zeros_like(x.mT).double(), torch.flatten)", "may share its memory"),
        ("shares(torch.fft.rfft(x), torch.view_as_real).abs()", "may share its memory"),
        ("follows(torch.fft.rfft(x), torch.view_as_real)", "may share its memory"),
        ("shares(torch.fft.rfft(x), torch.conj).abs()", "may share its memory"),
        ("shares(carried(x.clone()), Tensor.contiguous)", "may share its memory"),
        ("(x.mT * 2).stride()", "call contiguous() first"),
        ("(x.mT * 2).as_strided((2, 2), (4, 1))", "call contiguous() first"),
    ],
)
def test_writes_that_depend_on_the_layout(harness, expression, message):
    harness.check_error(f"lambda x: {expression}", "f32[T,B,4]", message, source=SOURCE)


def test_embedding_shrinks_its_table(harness):
    source = """
        class Tied(nn.Module):
            def __init__(self):
                super().__init__()
                self.table, self.head = nn.Embedding(9, 4, max_norm=0.3), nn.Linear(4, 9)
                self.head.weight = self.table.weight

            def forward(self, tokens):
                return self.head(torch.stack([self.table(row) for row in tokens]))
    """
    harness.check("Tied()", "i64[T,B]", source, calls=2, engines=["so", "vm"])

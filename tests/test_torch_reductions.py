"""Reductions, orderings, products, norms, losses and transforms of torch."""

import math

import torch
from inputs import integers, normal
from sweep import sweep


def test_reductions(harness):
    text = """
        x.sum(); x.sum((0, -1), True); x.mean(1); x.prod(2); x.amax((0, 1)); x.amin(); x.max()
        x.max(0); x.min(-1, keepdim=True); x.argmax(); x.argmin(1); x.argmax(keepdim=True); x.var()
        x.var(0, unbiased=False); x.std((1, 2), keepdim=True); x.var(2, correction=2)
        torch.std_mean(x, 0); x.std(False); x.logsumexp(0); x.norm(); x.norm(1, 0)
        x.norm(3, (0, 2)); x.norm(math.inf, 1, True); x.norm(0); x.dist(x[0]); x.aminmax(dim=1)
        x[:, 0].trace(); torch.linalg.norm(x, dim=-1); torch.linalg.norm(x[0], 1)
        torch.linalg.matrix_norm(x); (x > 1).any(0); (x > -2).all(); (x > 0).sum(2); x.int().sum()
        x.int().max(1).values; (x > 0).max(0); x.count_nonzero(0); x.sum(dtype=torch.float64)
        x.sum().sum(0); x[:0].sum(0); x[:0].mean(); (x[:0] > 0).all(); torch.equal(x, x)
        torch.allclose(x, -x); x[:, 0].T.cov(); x[:, 0].corrcoef(); x.histc(4, -1, 2); x.histc(3)
    """
    sweep(harness, "x=f32[T,B,5]", text)


def test_ties_and_nan(harness):
    nan, inf = math.nan, math.inf
    rows = [[1, 3, 3, 1, 0], [2, nan, 5, nan, 1], [-inf] * 5, [inf, 0, inf, -inf, 2]]
    text = """
        x.max(1); x.min(1); x.argmax(1); x.amax(1); x.nansum(1); x.nanmean(1); x.logsumexp(1)
        x.softmax(1); x.log_softmax(1); x.sort(stable=True); x.sort(descending=True, stable=True)
        x.cummax(1); x.cummin(1); x.median(1).values; x.cumsum(1); x[:3].logcumsumexp(1)
    """
    sweep(harness, "x=f32[4,5]", text, data={"x": torch.tensor(rows)})


def test_orderings(harness):
    text = """
        x.sort(0); x.argsort(1, True); x.topk(3); x.topk(2, 0, largest=False); x.kthvalue(2, 0)
        x.median(); x.median(0, True); x.quantile(0.3, 0); x.quantile(x.new_tensor([0.1, 1]))
        x.quantile(0.4, 2, True, interpolation='nearest'); x.cumsum(0); x.cumprod(-1); x.cummax(0)
        x.logcumsumexp(1); (x > 0).cumsum(0); n.mode(0).values; n.unique(return_counts=True)
        n.unique(return_inverse=True); n.unique_consecutive(True, True); n.sort(stable=True)
        torch.searchsorted(x.sort().values, x[..., :2] + 0.1); torch.bucketize(n, n.sort()[0])
        torch.bucketize(n, torch.tensor([0, 2, 2]), right=True)
    """
    sweep(harness, "x=f32[T,B,5], n=i64[T]", text)


def test_products(harness):
    text = """
        x @ w; x @ v; v @ w; v @ v; x @ x.mT; v @ x.mT; w.T @ x.mT; x[:, None] @ x.mT; x @ w[None]
        x[0].mm(w); x.bmm(x.mT); x[0].mv(v); v.dot(v); v.outer(w[0]); w[0].addmm(x[0], w, beta=2)
        w[0].addmv(w.T, v, alpha=3); x.baddbmm(x @ x.mT, x, beta=0); x[0, :, :1].addbmm(x, x.mT)
        F.linear(x, w.T, w[0]); F.linear(v, w.T)
        F.bilinear(x, x[..., :3], w.T[..., None] * v[:3], w[0]); torch.tensordot(x, w, 1)
        torch.tensordot(x, x, ([0, 2], [0, 2])); x.inner(w.T); w.kron(w[:2])
        torch.cross(x[..., :3], x[..., 2:], dim=-1); (w.T @ w).matrix_power(3)
        torch.cdist(x, x + 1); F.cosine_similarity(x, v, -1); F.pairwise_distance(x[0], x[1])
        w.long().T @ w.long()
    """
    sweep(harness, "x=f32[T,B,5], w=f32[5,4], v=f32[5]", text)


def test_einsum(harness):
    text = """
        torch.einsum('tbd,bd->tb', x, x[0]); torch.einsum('tbd,sbd->bts', x, x)
        torch.einsum('...d,de', x, w); torch.einsum('tbd->db', x); torch.einsum('ii', w[:4])
        torch.einsum('ii->i', w[:4]); torch.einsum('i,j->ij', w[0], w[:, 0])
        torch.einsum('tbd,de,tbf->ef', [x, w, x]); torch.einsum('t...d,...d->t...', x, x[0, :1])
        torch.einsum('de,tbd->etb', w, x); torch.einsum('ab, Ab', w, w)
        torch.einsum('i,i', w[0], w[1])
    """
    sweep(harness, "x=f32[T,B,5], w=f32[5,4]", text)


def test_norms(harness):
    text = """
        x.softmax(0); F.log_softmax(x, dim=-1); F.softmin(x, 1)
        F.softmax(x[0], 1, dtype=torch.double); F.layer_norm(x, x.shape[1:])
        F.layer_norm(x.mT, [4], w, w * 2, 0.1); F.normalize(x); F.rms_norm(x.mT, [4], w)
        F.batch_norm(x, w, w.exp(), w, -w); F.instance_norm(x, weight=w)
        F.batch_norm(x, None, None, training=True); F.local_response_norm(x, 3, 0.5)
        x.renorm(2, 1, 3.0); F.normalize(x * 0, 1, -1); F.dropout(x, 0.5, training=False)
        torch.batch_norm(x, w, None, -w, w.exp(), False, 0.1, 1e-3, False)
        torch.layer_norm(x.mT, [4], w, None, 0.1, False)
    """
    sweep(harness, "x=f32[B,4,T], w=f32[4]", text)


def test_layer_norm_at_a_large_mean(harness):
    data = {"x": 40000 + torch.arange(4.0)}
    model = harness.model("lambda x: F.layer_norm(x, [4])", "x=f32[4]")
    expected = torch.tensor([-1.3416, -0.4472, 0.4472, 1.3416])
    for engine in harness.engines:
        torch.testing.assert_close(model.run(engine, data)["out"], expected, rtol=0, atol=1e-4)


def test_losses(harness):
    text = """
        F.mse_loss(x, y); F.l1_loss(x, y, reduction='sum'); F.smooth_l1_loss(x, y, beta=0.5)
        F.huber_loss(x, y, 'none', 0.7)
        F.kl_div(x.log_softmax(1), y.softmax(1), reduction='batchmean')
        F.binary_cross_entropy(x.sigmoid(), y.sigmoid(), w[:, None]); F.nll_loss(x, n, w)
        F.binary_cross_entropy_with_logits(x * 30, y.sigmoid(), pos_weight=w[:, None])
        F.cross_entropy(x, n); F.cross_entropy(x, n, w, ignore_index=1, label_smoothing=0.2)
        F.cross_entropy(x, y.softmax(1), w, label_smoothing=0.1)
        F.cross_entropy(x[0, :, 0], n[0, 0]); nn.CrossEntropyLoss(reduction='none')(x, n)
        nn.MSELoss(reduce=False)(x, y); nn.GaussianNLLLoss(full=True)(x, y, y[..., 0].exp())
        nn.PoissonNLLLoss(full=True)(x, y.exp()); nn.MarginRankingLoss(0.5)(x, y, x.sign())
        nn.CosineEmbeddingLoss(0.1)(x[0], y[0], x[1, :, 0].sign())
        nn.TripletMarginLoss(swap=True)(x, y, y * x)
    """
    data = {"w": normal(2, 0.2), "n": integers(0, 3)}
    sweep(harness, "x=f32[B,4,T], y=f32[B,4,T], n=i64[B,T], w=f32[4]", text, data=data)


PAIRS = """
    def pair(z):
        return torch.view_as_real(z.resolve_conj())
"""


def test_complex_arithmetic(harness):
    source = (
        PAIRS
        + """
    def z(x):
        return torch.complex(x[0], x[1])
    """
    )
    text = """
        pair(z(x) * z(x[1:])); pair(z(x) / z(x[1:])); pair(2 - z(x).conj()); pair(x[2] + z(x))
        z(x).abs(); z(x).angle(); pair(z(x).exp()); pair(z(x).sqrt()); pair(z(x) ** 2); z(x).norm()
        pair(torch.exp(1j * x)); pair(torch.polar(x[0].abs(), x[1])); pair(z(x) @ z(x).mH)
        pair(torch.cat([z(x), x[0]], 1)[:, 1:].mean(0)); pair(z(x).T.reshape(-1).chunk(3)[1])
        pair(torch.einsum('bi,bj->ij', z(x), z(x))); pair(torch.where(x[2] > 0, z(x), 0))
        torch.view_as_complex(x[..., :2].contiguous()).imag; pair(F.pad(z(x), (1, 2)) / 3)
    """
    sweep(harness, "x=f32[T,B,3]", text, source)


def test_fourier_transforms(harness):
    text = """
        pair(torch.fft.rfft(x)); pair(torch.fft.rfft(x, 16, 0, 'ortho')); pair(torch.fft.fft(x, 5))
        torch.fft.irfft(torch.fft.rfft(x) * 1j); torch.fft.irfft(torch.fft.fft(x), x.size(1))
        pair(torch.fft.ifft(x, norm='forward')); torch.fft.irfft2(torch.fft.rfft2(x) ** 2)
        pair(torch.fft.fftn(x)); pair(torch.fft.rfft(x, 320)); torch.fft.irfft(x * 1j, 75)
        pair(torch.fft.ifft(x, 131)); torch.fft.hfft(x); torch.fft.fftshift(x)
        torch.fft.fftfreq(x.size(1)); torch.hann_window(x.size(1)); torch.hamming_window(5, False)
        torch.blackman_window(7); torch.bartlett_window(6); torch.hann_window(1)
        torch.fft.rfftfreq(9, 0.5); pair(torch.stft(x, 8, return_complex=True))
        x[0].stft(6, 2, 4, w[:4], False, return_complex=False)
        pair(x.stft(8, 3, window=w, normalized=True, onesided=False, return_complex=True))
        torch.istft(x.stft(8, 2, window=w, return_complex=True) * (1 + 2j), 8, 2, window=w)
        x.stft(8, 3, window=w, return_complex=True).istft(8, 3, window=w, length=x.size(1))
    """
    sizes = [{"T": 12, "B": 2}, {"T": 17, "B": 3}]
    sweep(harness, "x=f32[B,T], w=f32[8]", text, PAIRS, sizes=sizes, data={"w": normal(1, 0.2)})


def test_linear_systems(harness):
    text = """
        a.inverse(); torch.linalg.solve(a, b); torch.linalg.solve(a[0], b[0, :, 0]); a.det()
        torch.linalg.solve(a, b.mT, left=False); a.slogdet(); (a @ a.mT).logdet(); a.matrix_exp()
        (a * 0).det(); a[:, :2, :2].inverse()
    """
    sweep(harness, "a=f64[B,T,T], b=f64[B,T,2]", text)

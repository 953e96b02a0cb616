"""Gradients of the operations that torch composes from others, where care is needed."""

import torch
from sweep import expressions, sweep

SOURCE = """
    def gradient(function, x):
        x = x.detach().requires_grad_()
        return torch.autograd.grad((function(x) + 1).sin().sum(), x)[0]
"""


def sweep_gradients(harness, text, **options):
    calls = [f"gradient(lambda x: {expression}, x)" for expression in expressions(text)]
    sweep(harness, "x=f64[T,B,4]", ";".join(calls), SOURCE, engines=["vm"], **options)


def test_composed_operations(harness):
    text = """
        x.sinh(); x.cosh(); x.asinh(); (x * x + 2).acosh(); x.erfc(); (x / 9).erfinv(); x.lgamma()
        x.sinc(); x.hypot(x[0]); x.logaddexp(x[0]); x.xlogy(x.exp()); x % 0.7; x.copysign(x[0])
        x.median(0).values; x.quantile(0.3, 0); x.norm(3, 0); x.renorm(2, 0, 1.0); x.diag_embed()
        x[:4, 0].inverse().tanh(); x[:4, 0].det(); x[:4, 0].matrix_exp(); torch.cdist(x, x + 1)
        F.interpolate(x, scale_factor=1.5, mode='linear'); F.grid_sample(x[None], x[None, ..., :2])
        F.fold(x[:, 0].T, (1, len(x) + 1), (1, 2)); F.batch_norm(x.mT, None, None, training=True)
        F.embedding(x[0].argmax(0), x[:, 0], 1); x.masked_scatter(x > 0, x)
        x.repeat_interleave(2, 0); F.embedding(x[0].argmax(0), x[:, 0], scale_grad_by_freq=True)
        x.index_put((x > 0,), x.sum()); torch.fft.fft(x).angle()
        x[:, 0].T.stft(4, return_complex=True).square().istft(4)
        nn.utils.rnn.pack_padded_sequence(x[:, :2], [2, 4], enforce_sorted=False).data
    """
    sweep_gradients(harness, text)


def test_kinks_and_ties(harness):
    text = """
        x.relu(); F.leaky_relu(x); F.elu(x, 2); F.hardtanh(x); F.relu6(x * 3); x.clamp(-1, 1)
        F.softplus(x * 100); F.logsigmoid(x * 100); F.softshrink(x, 1)
        x.max(2).values; x.min(0).values; x.max(); (x * 0).norm(); x.asinh(); x.logaddexp(x[0])
        F.normalize(x * 0, eps=0.1); x.hypot(x[0] + 5); F.smooth_l1_loss(x, x[:1].expand_as(x))
        F.binary_cross_entropy_with_logits(x * 100, x.detach().sigmoid()); (x * 100).softmax(0)
    """
    sweep_gradients(harness, text, data={"x": lambda shape, _: torch.randint(-2, 3, shape)})

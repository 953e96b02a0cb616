"""The packages that models lean on beside torch, held against the same work in plain PyTorch."""

import numpy as np
import pytest
import torch

EINOPS = """
    import einops
    from einops.layers.torch import Rearrange, Reduce

    def patterns(x):
        return (
            einops.rearrange(x, "t b (h d) -> (b h) t d", h=2),
            einops.rearrange([x, -x], "n t ... -> (...) 1 (t n)"),
            einops.repeat(x[:, :1], "t 1 c -> t r (c 2)", r=x.size(1)),
            einops.reduce(x, "t b (c 3) -> b () c", "max"),
            einops.einsum(x, x, "time b c, other b c -> b time other"),
            *einops.unpack(*einops.pack([x, x[:, 0, 0]], "t *"), "t *"),
            Rearrange("t b c -> b c t")(x),
            Reduce("t ... -> ...", "mean")(x),
        )
"""

WRAPPED = """
    import lightning as L
    from huggingface_hub import PyTorchModelHubMixin
    from tqdm import tqdm
    from typeguard import check_argument_types, typechecked

    class Net(L.LightningModule, PyTorchModelHubMixin, license="mit"):
        @typechecked
        def __init__(self, gain: float, offset=1.0, decay=0.5, **extra):
            assert check_argument_types()
            super().__init__()
            self.save_hyperparameters(ignore="decay")
            assert "decay" not in self.hparams

        def forward(self, x):
            total = torch.zeros_like(x[0], device=self.device)
            for row in tqdm(x, desc="rows"):
                total = total + row
            self.log("total", total)
            return total * self.hparams.gain + self.hparams["offset"] + self.hparams.more
"""


def plain_patterns(x):
    steps, batch, _ = x.shape
    return (
        x.view(steps, batch * 2, 3).transpose(0, 1),
        torch.stack([x, -x]).permute(2, 3, 1, 0).reshape(-1, 1, 2 * steps),
        x[:, :1].expand(-1, batch, -1).repeat_interleave(2, 2),
        x.view(steps, batch, 2, 3).amax((0, 3))[:, None],
        torch.einsum("tbc,obc->bto", x, x),
        x,
        x[:, 0, 0],
        x.permute(1, 2, 0),
        x.mean(0),
    )


def test_einops(harness):
    harness.check("patterns", "f32[T,B,6]", EINOPS, oracle=plain_patterns, engines=["vm"])


@pytest.mark.parametrize(
    ("pattern", "message"), [("t c -> c t", "[T, B, 6]"), ("t b c -> t c", "once")]
)
def test_einops_errors(harness, pattern, message):
    model = f"lambda x: einops.rearrange(x, {pattern!r})"
    harness.check_error(model, "f32[T,B,6]", "rearrange", message, source=EINOPS)


def test_wrappers_leave_the_model(harness):
    def oracle(x):
        return x.sum(0) * 2 + 4

    harness.check("Net(2.0, more=3)", "f32[T,4]", WRAPPED, oracle=oracle, engines=["vm"])


def test_mel_spectrogram(harness):
    source = """
        from torchaudio import functional, transforms

        def features(x):
            mel = transforms.MelSpectrogram(8000, 64, hop_length=16, n_mels=6, normalized=True)
            codes = functional.mu_law_encoding(x.tanh(), 256)
            decibels = transforms.AmplitudeToDB(top_db=9)(mel(x))
            return decibels, functional.mu_law_decoding(codes, 256)
    """

    def oracle(x):
        window = torch.hann_window(64)
        power = x.stft(64, 16, window=window, return_complex=True).abs() ** 2 / (window**2).sum()
        corners = 700 * ((1 + 4000 / 700) ** np.linspace(0, 1, 8) - 1)
        bank = [np.interp(np.arange(33) * 125, corners[k : k + 3], [0, 1, 0]) for k in range(6)]
        decibels = 10 * (x.new_tensor(np.array(bank)) @ power).log10()
        levels = (x.sign() * (1 + 255 * x.tanh().abs()).log2() / 16 * 255 + 128).floor() / 127.5 - 1
        return decibels.clamp(min=decibels.max() - 9), levels.sign() * (
            256 ** levels.abs() - 1
        ) / 255

    harness.check("features", "f32[B,100]", source, oracle=oracle, engines=["vm"])


def test_resampling_cepstra_deltas_and_the_inverse_spectrogram(harness):
    source = """
        from torchaudio import functional, transforms

        def features(x):
            tone = (torch.arange(300) / 10).sin()
            options = dict(n_fft=32, hop_length=8, pad=3, normalized=True)
            spectrum = transforms.Spectrogram(power=None, **options)(x)
            mel = dict(n_fft=32, n_mels=4)
            cepstrum = transforms.MFCC(8000, 4, log_mels=True, melkwargs=mel)(x)
            levels = (transforms.MelSpectrogram(8000, **mel)(x) + 1e-6).log()
            slower = functional.resample(tone, 3, 2), transforms.Resample(48000, 32000)(tone)
            return (
                [(y - (torch.arange(200) * 0.15).sin())[20:-20].abs().max() < 2e-3 for y in slower],
                transforms.InverseSpectrogram(**options)(spectrum, x.size(1)),
                cepstrum.norm(dim=1) / levels.norm(dim=1),  # the transform is orthogonal
                transforms.ComputeDeltas(3)(x),
            )
    """

    def oracle(x):
        edged = torch.cat([x[:, :1], x, x[:, -1:]], 1)
        return (
            [torch.tensor(True)] * 2,
            x,
            x.new_ones(len(x), 5),
            (edged[:, 2:] - edged[:, :-2]) / 2,
        )

    harness.check("features", "f32[B,64]", source, oracle=oracle, engines=["vm"])


def test_teacher_forcing_at_ratios_zero_and_one(harness):
    source = """
        import random

        def decode(x, ratio):
            h = x[0]
            for t in range(random.randint(1, 1), len(x)):
                h = (x[t] if random.random() < ratio else h).sin()
            return h
    """
    sizes = [{"T": 5, "ratio": 0.0}, {"T": 6, "ratio": 1.0}]
    harness.check("decode", "x=f32[T,3], ratio=float", source, sizes=sizes, engines=["vm"])

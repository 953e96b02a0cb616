"""examples/training: a C host trains a model, and its loss follows PyTorch's step by step."""

import pytest
import torch
from harness import MODELS, ROOT, import_file, rnnc, save_tensors
from programs import BUILD, EXAMPLES, STRICT, run
from safetensors.torch import load_file

EXAMPLE = EXAMPLES / "training"


def make_batch(step):
    rows, labels = torch.arange(4)[:, None], torch.arange(3)
    features = (step + rows + labels * (step // 3 + rows)) % 4
    frames = torch.nn.functional.one_hot(features.t(), 4).repeat_interleave(4, 0).double()
    frames[3::4] = 0
    return frames, features + 1


def test_loss_follows_pytorch(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(MODELS)
    torch.manual_seed(0)
    learner = import_file(EXAMPLE / "learner.py").Learner(4, 16, 5)
    library, host, trained = (tmp_path / name for name in ("lib.so", "train", "out.safetensors"))
    rnnc(
        "compile", EXAMPLE / "learner.py", "-I", MODELS, "--model", "Learner(4, 16, 5)",
        "--weights", save_tensors(learner.state_dict(), tmp_path / "first.safetensors"),
        "--method", "train_step", "--inputs", "f32[T, B, 4], i64[B, U]", "-o", library,
    )  # fmt: skip
    runtime = [f"-I{ROOT / 'include'}", f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-lrnnc-runtime"]
    run("cc", *STRICT, EXAMPLE / "host.c", *runtime, "-o", host)
    output = run(host, library, trained).stdout
    losses = [float(line.split()[-1]) for line in output.splitlines()]

    learner.double()
    expected = [learner.train_step(*make_batch(step)).item() for step in range(len(losses))]
    assert losses == pytest.approx(expected, rel=1e-3)
    assert losses[-1] < losses[0] / 4
    weights = {name: value.double() for name, value in load_file(trained).items()}
    torch.testing.assert_close(weights, dict(learner.state_dict()), rtol=0, atol=2e-3)

"""Silero VAD's own archive, from the silero-vad package, as docs/silero-vad.md uses it."""

import importlib.metadata
import math
import re
import subprocess
import wave

import pytest
import torch
from harness import ROOT, assert_mentions, rnnc, save_tensors
from safetensors.torch import load_file

ARCHIVE = importlib.metadata.distribution("silero-vad").locate_file(
    "silero_vad/data/silero_vad.jit"
)
TOLERANCE = 1e-4
SPEECH = (0.75, 2.25)


def babble(rate):
    """Three seconds of faint noise, with vowels from a buzz and three formants during SPEECH."""
    time = torch.arange(3 * rate, dtype=torch.float64) / rate
    pitch = 125 + 25 * torch.sin(2 * math.pi * 1.3 * time)
    phase = 2 * math.pi * pitch.cumsum(0) / rate
    harmonics = torch.arange(1, 26)[:, None]
    formants = [500 + 250 * torch.sin(19 * time), 1500 + 600 * torch.sin(13 * time), 2500]
    gains = sum(1 / (1 + ((harmonics * pitch - formant) / 80) ** 2) for formant in formants)
    voice = (gains / harmonics * torch.sin(harmonics * phase)).sum(0)
    syllables = torch.sin(4 * math.pi * time).abs() * ((time > SPEECH[0]) & (time < SPEECH[1]))
    return (voice * syllables + 0.002 * torch.randn(len(time))).float()


def chunks_of(rate):
    return babble(rate).unfold(0, rate * 32 // 1000, rate * 32 // 1000)[:, None]


def stream(folder, target, calls):
    """The result of the last of `calls`, on one instance."""
    files = [save_tensors(call, folder / f"{i}.safetensors") for i, call in enumerate(calls)]
    rnnc("run", *target, *[f"--data={file}" for file in files], "-o", folder / "out.safetensors")
    return load_file(folder / "out.safetensors")["out"]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("vad") / "libvad.so"
    rnnc("compile", ARCHIVE, "--inputs", "x=f32[1, N], sr=int", "-o", path)
    return path


@pytest.fixture
def twin():
    with torch.no_grad():
        yield torch.jit.load(str(ARCHIVE))


@pytest.mark.parametrize("rate", [16000, 8000])
def test_a_literal_rate(tmp_path, twin, rate, engine):
    chunks = chunks_of(rate)[:24]  # up to the onset, where the probability is not saturated
    target = [ARCHIVE, "--inputs", f"x=f32[1, {chunks.size(2)}], sr={rate}"]
    if engine == "so":
        rnnc("compile", *target, "-o", tmp_path / "libvad.so")
    target = [tmp_path / "libvad.so"] if engine == "so" else [*target, "--engine", engine]
    expected = [twin(chunk, rate) for chunk in chunks][-1]
    actual = stream(tmp_path, target, [{"x": chunk} for chunk in chunks])
    assert 0.05 < expected < 0.95
    assert (actual - expected).abs() < TOLERANCE


def test_a_rate_that_changes_at_run_time(tmp_path, twin, library):
    calls = [
        {"x": chunk, "sr": torch.tensor(rate)}
        for rate in (16000, 8000)
        for chunk in chunks_of(rate)[:75]
    ]
    expected = [twin(call["x"], int(call["sr"])) for call in calls]
    for count in (1, 24, 25, 50, 71, 75, 76, 99, 146, 150):
        assert (stream(tmp_path, [library], calls[:count]) - expected[count - 1]).abs() < TOLERANCE


def test_a_wrong_chunk_gives_the_models_own_message(tmp_path, library):
    call = {"x": torch.zeros(1, 600), "sr": torch.tensor(16000)}
    process = rnnc("run", library, "--data", save_tensors(call, tmp_path / "in"), status=1)
    assert_mentions(process.stderr, "Provided number of samples is 600")


@pytest.mark.parametrize("rate", [16000, 8000])
def test_the_c_host_finds_the_speech(tmp_path, library, rate):
    host, recording = tmp_path / "vad", tmp_path / "recording.wav"
    source = ROOT / "examples/vad/host.c"
    warnings = ["-Wall", "-Wextra", "-Werror"]
    subprocess.run(
        ["cc", *warnings, f"-I{library.parent}", source, library, "-o", host], check=True
    )
    with wave.open(str(recording), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((babble(rate) * 32767).short().numpy().tobytes())
    printed = subprocess.check_output([host, recording], text=True)
    times = re.fullmatch(r"speech from (\S+) s to (\S+) s\n", printed).groups()
    assert list(map(float, times)) == pytest.approx(SPEECH, abs=0.1)

"""A compile that fails or is killed leaves the old output whole, and nothing else behind."""

import os
import resource
import signal
import subprocess
import time

import pytest
from harness import MODELS, RNNC, TIMEOUT_SECONDS, rnnc
from programs import run

# Preloaded, this fills the disk at the flush with this number.
FULL_DISK = """
#include <errno.h>
int fsync(int file) {
    static int flushes;
    errno = ENOSPC;
    return ++flushes < NUMBER ? 0 : -1;
}
"""


def has_nameless_files(folder):
    try:
        os.close(os.open(folder, os.O_TMPFILE | os.O_WRONLY))
    except OSError:
        return False
    return True


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Scene:
    def __init__(self, folder):
        self.folder, self.scratch, self.output = folder, folder / "scratch $x", folder / "out"
        self.scratch.mkdir()
        self.output.mkdir()
        for name in ("libnet.so", "libnet.h"):
            (self.output / name).write_text("old")
        self.environment = os.environ | {"TMPDIR": self.scratch}
        self.command = ["compile", MODELS / "gru.py", "--model", "gru(64, 64)"]
        self.command += ["--random-weights=0", "--inputs=f32[T,B,64]", "-o", "out/libnet.so"]

    def use_linker(self, script):
        (self.folder / "cc").write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / "cc").chmod(0o755)
        self.environment["PATH"] = f"{self.folder}:{os.environ['PATH']}"

    def fail(self, *extra, **options):
        options |= {"env": self.environment, "cwd": self.folder}
        message = rnnc(*self.command, *extra, status=1, **options).stderr
        assert len([*self.output.iterdir(), *self.scratch.iterdir()]) == 2, "files are left"
        return message

    def kill_when_stalled(self, number):
        process = subprocess.Popen(
            [RNNC, *self.command], env=self.environment, cwd=self.folder, process_group=0
        )
        try:
            wait_until(lambda: (self.folder / "stalled").exists() or process.poll() is not None)
        finally:
            os.killpg(process.pid, number)
        assert process.wait() == -number
        wait_until(lambda: not any(self.scratch.iterdir()))
        if has_nameless_files(self.output):
            assert len([*self.output.iterdir()]) == 2, "files are left"


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path)
    yield scene
    assert [path.read_bytes() for path in scene.output.glob("libnet.*")] == [b"old"] * 2


def test_a_fault_in_the_model(scene):
    assert "nothing" in scene.fail("--method", "nothing")


def test_a_missing_linker(scene):
    scene.environment["PATH"] = scene.output
    assert "cannot run 'cc'" in scene.fail()


def test_a_failing_linker(scene):
    scene.use_linker("echo half > output; echo out of tape; exit 1")
    assert "out of tape" in scene.fail()


def test_no_room_to_link(scene):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    assert "cannot write" in scene.fail(preexec_fn=limit)


@pytest.mark.parametrize("number", [1, 2])
def test_no_room_for_one_of_the_two_files(scene, number):
    preload = scene.environment["LD_PRELOAD"] = scene.folder / "full.so"
    run("cc", "-xc", "-", f"-DNUMBER={number}", "-shared", "-fPIC", "-o", preload, input=FULL_DISK)
    assert "No space left" in scene.fail()


def test_a_kill_while_linking(scene):
    scene.use_linker(f"mktemp; touch '{scene.folder}/stalled'; sleep 60")
    scene.kill_when_stalled(signal.SIGTERM)


def test_a_kill_in_mid_write(scene):
    # The linker's output is a pipe that stalls after 2 MB, which rnnc is then busy copying.
    writer = f"(head -c 2000000 /dev/zero; touch '{scene.folder}/stalled'; sleep 60) >output &"
    scene.use_linker(f"mkfifo output; {writer}")
    scene.kill_when_stalled(signal.SIGKILL)

"""Drives the command in $ARR as a user does, from an empty folder."""

import contextlib
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest


class Arr:
    path = os.environ["ARR"]

    def call(self, *words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        return subprocess.run([self.path, *map(str, words)], text=True, timeout=120, **options)

    def __call__(self, *words, **options):
        """What a command that succeeds prints."""
        done = self.call(*words, **options)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def results(self, *words, count=1, **arrays):
        """The results of a command, whose arguments are given by name, as NumPy's arrays."""
        for name, array in arrays.items():
            np.save(f"{name}.npy", array)
        outputs = [f"result{k}.npy" for k in range(count)]
        self(*words, *(f"{name}={name}.npy" for name in arrays), *(w for o in outputs for w in ("-o", o)))
        return [np.load(output) for output in outputs]

    def fails(self, *words, status=1, **options):
        """The message of a command that fails."""
        done = self.call(*words, **options)
        assert done.returncode == status, done.stderr
        assert not done.stdout
        return done.stderr


@pytest.fixture
def arr(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Arr()


@pytest.fixture
def program(tmp_path):
    def write(text, name="p.arr"):
        (tmp_path / name).write_bytes(text.encode())
        return name

    return write


@pytest.fixture
def simulator():
    """The settings that run kernels on the simulator."""
    folder = Path(Arr.path).parent / "tests/simulator"
    if not folder.exists():
        pytest.skip("there is no CUDA toolkit")
    return {"LD_LIBRARY_PATH": str(folder), "ARR_DEVICE": "cuda"}


def read_screen(screen):
    """All that a closed terminal was sent. It may come in parts, and ends with an error."""
    text = b""
    with open(screen, "rb", buffering=0) as file, contextlib.suppress(OSError):
        while part := file.read(4096):
            text += part
    return text

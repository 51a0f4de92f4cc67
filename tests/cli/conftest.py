"""Drives the command in $ARR as a user does, from an empty folder."""

import os
import subprocess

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

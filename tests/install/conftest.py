"""Works as a user does: in a shell, in an empty folder outside the checkout."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def shell(script, folder, **variables):
    """What a script that succeeds prints. It has the checkout in $ROOT."""
    env = os.environ | {name: str(value) for name, value in variables.items()} | {"ROOT": str(ROOT)}
    done = subprocess.run(["bash", "-ec", script], cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture
def sh(tmp_path):
    return lambda script, **variables: shell(script, tmp_path, **variables)

"""Plug-ins, missing libraries, and transforms beside NumPy's."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

PLUGIN = os.environ["PLUGIN"]
TRIPLE = (
    "foreign fn triple(x: i64[n]) -> i64[n]\n# test: [1, 2] => [4, 7]\nfn main(x: i64[n]) = triple(x) + 1\n"
)
PRODUCT = "sum(eye(64) @ eye(64))"


def test_load(arr, program):
    source = program(TRIPLE)
    shutil.copy(PLUGIN, "mine.so")
    assert arr("run", source, "[1, 2]", "--load", "mine.so") == "[4, 7]\n"
    assert arr("test", source, f"--load={PLUGIN}") == "1 passed, 0 failed\n"
    assert "call to triple" in arr("explain", source, "--load", PLUGIN)
    arr("check", source, "--load", PLUGIN)
    assert "no implementation" in arr.fails("run", source, "[1]")
    message = arr.fails("run", source, "[1, -2]", "--load", PLUGIN)
    assert message.startswith("p.arr:3:") and "triple failed: element 1 is negative" in message


def test_bad_plugins(arr, program):
    assert "cannot load the plug-in none.so" in arr.fails("eval", "1", "--load", "none.so")
    assert "cannot load the plug-in p.arr" in arr.fails("eval", "1", "--load", program("text"))
    library = Path(arr.path).parent / "frontend/libarr.so.0"
    assert "does not define arr_plugin" in arr.fails("eval", "1", "--load", library)
    assert "registered already" in arr.fails("eval", "1", "--load", PLUGIN, "--load", PLUGIN)


@pytest.mark.parametrize(
    "device, file, title, expression",
    [
        ("cpu", "libfftw3_threads.so.3", "FFTW", "fft([1.0])"),
        ("cpu", "libopenblas.so.0", "OpenBLAS", PRODUCT),
        ("cuda", "libcufft.so.*", "cuFFT", "fft([1.0])"),
        ("cuda", "libcublas.so.*", "cuBLAS", PRODUCT),
    ],
)
def test_missing_library(arr, tmp_path, device, file, title, expression):
    simulator = Path(arr.path).parent / "tests/simulator"
    if device == "cuda":
        if not simulator.exists():
            pytest.skip("there is no CUDA toolkit")
        file = min(path.name for path in simulator.glob(file))
    Path(file).write_text("not a library")
    env = os.environ | {"LD_LIBRARY_PATH": f"{tmp_path}:{simulator}", "ARR_DEVICE": device, "ARR_DUMP": "."}
    assert f"needs {title} ({file})" in arr.fails("eval", expression, env=env)
    assert re.search(f"\n{title} +missing: .*{file}.*\n +For .*install", arr("devices", env=env))
    assert arr("devices", env=env).count(" found: ") == (5 if simulator.exists() else 1)
    assert arr("eval", "sum(eye(64) @ range(64))", env=env) == "2016.0\n"


@pytest.mark.parametrize("axes", [[0], [2, 0], [0, 1, 2], [3, 1, 0, 2]])
def test_transforms_match_numpy(arr, axes):
    random = np.random.default_rng(1)
    z = random.normal(size=(4, 3, 6, 5)) + 1j * random.normal(size=(4, 3, 6, 5))
    lengths = [5, 2, 7, 4][-len(axes) :]
    text = f"(fftn(z, {axes}), ifftn(z, {axes}), rfftn(real(z), {axes}), irfftn(z, {lengths}, {axes}))"
    wanted = [
        np.fft.fftn(z, axes=axes),
        np.fft.ifftn(z, axes=axes),
        np.fft.rfftn(z.real, axes=axes),
        np.fft.irfftn(z, lengths, axes),
    ]
    for got, right in zip(arr.results("eval", text, count=4, z=z), wanted, strict=True):
        np.testing.assert_allclose(got, right, atol=1e-12)

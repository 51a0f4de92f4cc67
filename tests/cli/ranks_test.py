"""Runs that are shared among local MPI ranks."""

import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

ON_CPU = os.environ["ARR_DEVICE"] == "cpu"
on_cpu = pytest.mark.skipif(not ON_CPU, reason="it does not depend on the device")

# Only this machine and shared memory, with more ranks than cores. Open MPI does not free all that it takes.
SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",  # containers may forbid it
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0",
}


def start(*words):
    command = ["mpirun", "--quiet", "--oversubscribe", "--bind-to", "none", *map(str, words)]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, env=os.environ | SETTINGS, text=True, **pipes)


def finish(run):
    try:
        out, errors = run.communicate(timeout=120)
    finally:
        run.terminate()
    return run.returncode, out, errors


def across(arr, ranks, *words):
    return finish(start("-n", ranks, arr.path, *words, "--mpi"))


def failure(outcome):
    status, out, errors = outcome
    assert (status, out, errors.count("error: ")) == (1, "", 1), errors
    return errors


PRODUCTS = """
fn main(s: seq i64[2, 2]) {
  let (times, seed) = ((p, q) => p @ q % 10007, [[1, 2], [3, 5]])
  let chain = scanSeq(times, seed, s)
  (chain, foldSeq(times, seed, s), scanSeq((+), 7, chain), reverse(fromSeq(mapSeq(sum, s)), 0))
}
"""


@pytest.mark.parametrize(
    ("ranks", "length"), [(1, 50), (2, 3001), (3, 50), (3, 2), (3, 0)] if ON_CPU else [(3, 50)]
)
def test_an_operator_that_does_not_commute(arr, program, ranks, length):
    matrices = np.random.default_rng(1).integers(0, 100, (length, 2, 2))
    np.save("in.npy", matrices)
    chain = [np.array([[1, 2], [3, 5]])]
    for matrix in matrices:
        chain.append(chain[-1] @ matrix % 10007)
    outputs = ["-o", "chain.npy", "-o", "last.npy", "-o", "sums.bin", "-o", "backwards.npy"]
    assert across(arr, ranks, "run", program(PRODUCTS), "in.npy", "--memory", "8K", *outputs) == (0, "", "")
    np.testing.assert_array_equal(np.load("chain.npy"), np.array(chain)[1:], strict=True)
    np.testing.assert_array_equal(np.load("last.npy"), chain[-1])
    np.testing.assert_array_equal(np.fromfile("sums.bin", int), 7 + np.array(chain)[1:].cumsum(0).ravel())
    np.testing.assert_array_equal(np.load("backwards.npy"), matrices.sum((1, 2))[::-1])
    assert len(os.listdir()) == 6


KMEANS = """
fn main(points: f32[n, d], first: f32[k, d]) {
  var (centres, moved) = (first, true)
  while moved {
    let owners = mapSeq(p => f32(range(k) == argmin(sum((centres - p) ** 2, axis=1))), toSeq(points))
    let sums = foldSeq((+), 0, zipWithSeq((own, p) => own[:, None] * p, owners, toSeq(points)))
    let next = sums / foldSeq((+), 0, owners)[:, None]
    moved = any(next != centres)
    centres = next
  }
  flatten(centres)
}
"""


@pytest.mark.parametrize("ranks", [1, 2, 3] if ON_CPU else [2])
def test_kmeans_over_a_file_is_printed_once(arr, program, ranks):
    points = np.random.default_rng(2).integers(0, 20, (300, 2)) + np.arange(300)[:, None] // 100 * 30
    np.save("points.npy", points.astype(np.float32))
    first = "[[0, 0], [25, 25], [45, 45]]"
    status, out, errors = across(arr, ranks, "run", program(KMEANS), "points.npy", first, "--memory", "2K")
    assert (status, errors) == (0, "")
    centres = np.array(out.strip("[]\r\n").split(","), float)
    np.testing.assert_allclose(centres, points.reshape(3, 100, 2).mean(1).ravel(), rtol=1e-5)


@on_cpu
def test_a_converted_file_and_outputs_that_one_rank_writes(arr, program):
    rows = np.arange(200_000.0).reshape(-1, 4)
    np.save("in.npy", rows)
    source = program("fn main(s: seq i32[n]) = (mapSeq(r => bf16(r % 7), s), scanSeq((+), 0i64, s))")
    assert across(arr, 2, "run", source, "in.npy", "--memory", "1M", "-o", "a.npy", "-o", "b.csv")[0] == 0
    np.testing.assert_array_equal(np.load("a.npy"), rows % 7)
    np.testing.assert_array_equal(np.loadtxt("b.csv", delimiter=","), rows.cumsum(0))


@on_cpu
def test_an_error_on_one_rank_ends_them_all(arr, program):
    """The others would go on for hours."""
    Path("out.npy").write_text("old")
    source = program("fn main(n: i64) = foldSeq((+), 0, generateSeq(3 * n, i => 1 // (i - n - 5)))")
    message = failure(across(arr, 3, "run", source, "1 << 46", "--memory", "64K", "-o", "out.npy"))
    assert message.startswith("p.arr:1:") and "zero" in message and "rank 1 of 3" in message
    assert sorted(os.listdir()) == ["out.npy", "p.arr"] and Path("out.npy").read_text() == "old"


@on_cpu
@pytest.mark.parametrize(
    ("other", "words"),
    [("absent.npy", "cannot read absent.npy"), ("-", "needs a file"), ("[1]", "out of step")],
)
def test_ranks_whose_arguments_differ(arr, program, other, words):
    command = arr.path, "run", "--mpi", program("fn main(s: seq i32) = s"), "-o", "out.bin"
    assert words in failure(finish(start("-n", 1, *command, "[1, 2]", ":", "-n", 1, *command, other)))
    assert os.listdir() == ["p.arr"]


@on_cpu
def test_an_interrupt_leaves_no_file(arr):
    slow = "generateSeq(1 << 30, i => sum(sin(range(1000) + i)))"
    run = start("-n", 2, arr.path, "eval", "--mpi", slow, "--memory", "1K", "-o", "out.bin")
    while run.poll() is None and not any(draft.stat().st_size for draft in Path().glob("out.bin.*")):
        time.sleep(0.01)
    run.send_signal(signal.SIGINT)
    status, _, _ = finish(run)
    assert status and not os.listdir()


@on_cpu
@pytest.mark.parametrize("name", ["MPI_TEST", "MPI_EXAMPLE"])
def test_from_c(name):
    status, out, errors = finish(start("-n", 3, os.environ[name]))
    assert status == 0, out + errors

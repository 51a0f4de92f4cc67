"""arrlang with NumPy, on the device in $ARR_DEVICE."""

import array
import gc
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import arrlang

SOURCE = """
fn main(x: f32[n], k: f32 = 2, shift: i32 = 0) = x * k + shift
fn same(x) = x
fn twice(x) = (x + 1, x + 1)
fn times(x, k) = x * k
fn at(x: f64[n], i: i64[m]) = x[i]
fn byte(k: u8, small: i8 = 0, half: f16 = 0) = (k, small, half)
fn pairs(p: (f64, (f64, i64[2])), (a, b): (i64, i64) = (0, 0)) = p.0 + p.1.0 + p.1.1 + a * b
fn nothing(k: i64) { assert(k > 0, "k is not positive") }
fn total(s: seq f32[n]) = foldSeq((+), 0, s)
"""
TYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
X = np.arange(5, dtype="f4")


@pytest.fixture(scope="module")
def m():
    return arrlang.compile(SOURCE)


def same(got, want):
    assert (type(got), got.dtype, got.shape) == (type(want), want.dtype, want.shape)
    assert_array_equal(got, want)


def test_arguments_match_as_in_python(m):
    same(m(X), X * 2)
    same(m.main(X, 3), X * 3)
    same(m["main"](shift=1, x=X), X * 2 + 1)
    same(m(X, None, 1.0), X * 2 + 1)
    same(m(X, np.float64(3), np.int64(-1)), X * 3 - 1)
    for values, named, message in [
        ((), {}, "missing the argument 'x'"),
        ((None,), {}, "x is None"),
        ((X, 1, 2, 3), {}, "takes 3 arguments"),
        ((X,), {"x": X}, "'x' twice"),
        ((X,), {"scale": 1}, "no parameter 'scale'"),
        (("text",), {}, "the argument x must be an array of numbers"),
        ((np.ma.array(X, mask=X > 1),), {}, "mask"),
    ]:
        with pytest.raises(TypeError, match=message):
            m(*values, **named)


def test_tuples(m):
    same(m.pairs((1, (2, [10, 20]))), np.array([13.0, 23.0]))
    same(m.pairs((1, (2, [10, 20])), (2, 3)), np.array([19.0, 29.0]))
    same(m.pairs(b=3, a=2, p=(1, (2, [10, 20]))), np.array([19.0, 29.0]))
    with pytest.raises(TypeError, match="a tuple of 3"):
        m.pairs((1, 2))
    assert m.nothing(1) is None


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_comes_back(m, dtype):
    values = np.array([[0, 1, 100], [3, 0, 5]]).astype(dtype)
    same(m.same(values), values)
    same(m.same(values[0, 2]), values[0, 2])


def test_numbers_and_lists_take_the_type_if_they_fit(m):
    assert m.byte(255, -128, 0.5) == (255, -128, 0.5)
    assert [value.dtype for value in m.byte(True, 2.0, 3)] == ["u1", "i1", "f2"]
    for values in [(256,), (-1,), (0, 128), (0, -129), (1.5,), (1j,), (2**63,)]:
        with pytest.raises(arrlang.Error, match=r"the argument (k|small): .*does not fit"):
            m.byte(*values)
    with pytest.raises(OverflowError):
        m.byte(2**64)
    for number in (True, -3, 0.1, 1 - 2j):
        same(m.same(number), np.array(number)[()])
    same(m.same(2**64 - 1), np.uint64(2**64 - 1))
    same(m([0.1, 2]), np.array([0.2, 4], "f4"))
    same(m.at((5, 6), []), np.zeros(0))
    with pytest.raises(arrlang.Error, match=r"the argument i: .*does not fit"):
        m.at([1], [0.5])


def test_a_number_adapts_to_what_it_meets(m):
    small = np.array([1, 2], "u1")
    same(m.times(X, 0.5), X / 2)
    same(m.times(X, np.float64(0.5)), X.astype("f8") / 2)
    same(m.times(small, 3), np.array([3, 6], "u1"))
    with pytest.raises(arrlang.Error, match="fit"):
        m.times(small, 300)


def test_any_layout_is_read_rightly(m):
    grid = np.arange(48.0).reshape(6, 8)
    records = np.zeros(4, [("tag", "u1"), ("value", "f8")])
    records["value"] = range(4)
    views = [grid.T, grid[::-2, 1::3], grid[:0], grid[:, 3:3], np.broadcast_to(grid[0], (3, 8))]
    for view in [*views, records["value"], grid.astype(">f8"), np.frombuffer(grid.tobytes())]:
        same(m.times(view, 2.0), view * 2.0)
    same(m.same(array.array("h", [1, 2])), np.array([1, 2], "i2"))
    with pytest.raises(ValueError, match="8 axes"):
        m.same(np.zeros([1] * 9))
    with pytest.raises(TypeError, match="no type"):
        m.same(np.zeros(2, np.longdouble))


def test_results_are_the_callers_own():
    x = np.arange(4.0)
    module = arrlang.compile(SOURCE)
    first, second, copy = *module.twice(x), module.same(x)
    del module
    first[:], copy[:] = 0, 0
    same(second, np.arange(4.0) + 1)
    same(x, np.arange(4.0))


def test_errors_show_their_place(m):
    with pytest.raises(arrlang.Error) as caught:
        arrlang.compile("fn main(x: f32) =\n  x + y", "mine.arr")
    assert str(caught.value).startswith("mine.arr:2:7: error: unknown name 'y'")
    assert "^" in str(caught.value)
    with pytest.raises(arrlang.Error, match=r"(?s)<source>:6:.*bounds.*\^"):
        m.at(np.zeros(3), np.array([0, 3]))
    with pytest.raises(arrlang.Error, match="type"):
        m(np.zeros(3))
    with pytest.raises(arrlang.Error, match="unknown device"):
        arrlang.compile(SOURCE, device="abacus")
    with pytest.raises(TypeError, match="NumPy has no bf16"):
        arrlang.compile("fn main() = bf16(1)")()
    with pytest.raises(AttributeError, match="no function 'missing'"):
        m.missing()
    same(m.at(np.arange(3.0), [2]), np.array([2.0]))


def test_files_import_and_stream(tmp_path):
    (tmp_path / "parts.arr").write_text(SOURCE.replace("main", "first"))
    (tmp_path / "main.arr").write_text('import "parts.arr"\nfn main(s: seq f32[n]) = total(s)')
    np.save(tmp_path / "rows.npy", np.ones((1000, 8), "f4"))
    module = arrlang.load(tmp_path / "main.arr", memory=8000)
    same(module(np.load(tmp_path / "rows.npy", mmap_mode="r")), np.full(8, 1000, "f4"))
    with pytest.raises(FileNotFoundError):
        arrlang.load(tmp_path / "missing.arr")


@pytest.mark.skipif("GPU_SANITIZER" in os.environ, reason="under it, Python's count of blocks rises")
def test_nothing_is_kept(m):
    def calls():
        m.twice(x)
        m(X, k=1.5)
        with pytest.raises(arrlang.Error):
            m(x)

    x = np.zeros(3)
    calls()
    gc.collect()
    references, blocks = sys.getrefcount(x), sys.getallocatedblocks()
    for _ in range(300):
        calls()
    gc.collect()
    assert sys.getrefcount(x) == references
    assert sys.getallocatedblocks() - blocks < 100

    # The budget, which is at least 64 MiB, would run out if results were not freed.
    module = arrlang.compile("fn main(n: i64) = fill([n], 1u8)", device="cpu", memory=1)
    for _ in range(8):
        assert module(20 << 20)[-1] == 1
    function = weakref.ref(module.main)
    del module
    assert function() is None


def test_threads_share_a_function(m):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda k: m(X, k)[-1], range(400)))
    assert results == [4 * k for k in range(400)]


@pytest.mark.skipif(os.environ["ARR_DEVICE"] != "cpu", reason="CUDA does not outlive a fork")
def test_other_processes():
    module, x = arrlang.compile("fn main(x) = sum(sqrt(x))"), np.ones(1 << 20)
    assert pickle.loads(pickle.dumps(module))(x) == len(x)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(module.main, [4 * x]).get(60) == [2 * len(x)]
    assert module(x) == len(x)


def test_a_run_lets_other_threads_work(tmp_path):
    """The call reads a pipe, which only Python's other thread can fill."""
    os.mkfifo(tmp_path / "late.arr")
    writer = threading.Timer(0.05, (tmp_path / "late.arr").write_text, ["fn answer() = 42"])
    writer.start()
    assert (
        arrlang.compile('import "late.arr"\nfn main() = answer()', tmp_path / "p.arr", device="cpu")() == 42
    )


def test_ctrl_c_stops_a_run():
    spin = arrlang.compile("fn main(k: i64) { var x = 1; while x != k { x = x * 3 % 7 }; x }", device="cpu")
    assert spin(6) == 6
    heard = []

    def stop_the_second_time(*_):
        if heard:
            raise KeyboardInterrupt
        heard.append(True)
        press()

    def press():
        threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()

    previous = signal.signal(signal.SIGINT, stop_the_second_time)
    time.sleep(0.002)
    press()
    with pytest.raises(KeyboardInterrupt):
        spin(0)
    signal.signal(signal.SIGINT, previous)
    assert spin(6) == 6

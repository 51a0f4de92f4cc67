"""Sequences that come from files and pipes, and go to them."""

import os
import pty
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import read_screen

TOTAL = "fn main(s: seq i32[n]) = foldSeq((+), 0i64, s)"
RUNNING = "fn main(s: seq i32[n]) -> seq i32[n] = scanSeq((+), 0, s)"
ROWS = np.arange(3000, dtype=np.int32).reshape(-1, 3) ** 2 % 101
on_cpu = pytest.mark.skipif(os.environ["ARR_DEVICE"] != "cpu", reason="it is too much work to simulate")


def piped(arr, data, *words, **options):
    return subprocess.run([arr.path, *words], input=data, capture_output=True, timeout=120, **options)


def start(arr, *words, **options):
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    return subprocess.Popen([arr.path, *words], bufsize=0, **options)


def wait_until(condition):
    deadline = time.monotonic() + 100
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("rows", "memory"), [(0, "4K"), (1, "4K"), (7, "1"), (64, "4K"), (1000, "4K"), (1000, "1G")]
)
def test_from_a_pipe_to_a_pipe_and_a_file(arr, program, rows, memory):
    source = program("fn main(s: seq i32[n]) = (scanSeq((+), 0, s), mapSeq(r => -r, s), foldSeq(max, -1, s))")
    outputs = ["-o", "-", "-o", "negated.npy", "-o", "most.bin"]
    done = piped(arr, ROWS[:rows].tobytes(), "run", source, "-", "n=3", "--memory", memory, *outputs)
    assert (done.returncode, done.stderr) == (0, b"")
    assert done.stdout == ROWS[:rows].cumsum(0, np.int32).tobytes()
    np.testing.assert_array_equal(np.load("negated.npy"), -ROWS[:rows], strict=True)
    assert np.fromfile("most.bin", np.int32).tolist() == ROWS[:rows].max(0, initial=-1).tolist()


@pytest.mark.parametrize("name", ["in.npy", "columns.npy", "in.bin"])
def test_from_a_file_to_a_file(arr, program, name):
    np.save("in.npy", ROWS)
    np.save("columns.npy", np.asfortranarray(ROWS))
    ROWS.tofile("in.bin")
    sizes = ["n=3"] if name == "in.bin" else []
    arr("run", program(RUNNING), name, *sizes, "--memory", "1K", "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), ROWS.cumsum(0))


def test_a_spectrogram_of_overlapping_frames(arr, program):
    x = np.random.default_rng(1).normal(size=5000)
    source = program("fn main(x: f64[n]) = fromSeq(mapSeq(f => abs(rfft(f)), toSeq(windows(x, 64, 27))))")
    want = abs(np.fft.rfft(np.lib.stride_tricks.sliding_window_view(x, 64)[::27]))
    np.testing.assert_allclose(arr.results("run", source, "--memory", "100K", x=x)[0], want, atol=1e-9)


def test_a_program_that_needs_all_of_a_pipe_gets_it(arr, program):
    source = program("fn main(a: i32[m, n], w: i32[n]) = (m, a[-1] @ w, foldSeq((+), 0, toSeq(a)))")
    done = piped(arr, ROWS.tobytes(), "run", source, "-", "[1, 0, 1]")
    assert done.stdout.decode() == f"1000\n{ROWS[-1] @ [1, 0, 1]}\n{ROWS.sum(0).tolist()}\n"
    assert piped(arr, bytes([0, 7, 1]), "run", program("fn main(a: bool[n]) = sum(a)"), "-").stdout == b"2\n"


ZIPPED = "fn main(s: seq i32[n], t: seq i32[n]) = (zipWithSeq((+), s, t), foldSeq((+), 0, t))"


@pytest.mark.parametrize("other", ["file", "stream"])
@pytest.mark.parametrize(
    ("rows", "others"), [(32, 32), (33, 33), (32, 33), (33, 32), (5, 70), (70, 5), (0, 1), (1, 0)]
)
def test_a_pipe_zips_with_a_file_or_another(arr, program, other, rows, others):
    ROWS[:others].tofile("file.bin")
    out, into = os.pipe()
    os.write(into, ROWS[:others].tobytes())
    os.close(into)
    os.symlink(f"/dev/fd/{out}", "stream.bin")
    words = "run", program(ZIPPED), "-", other + ".bin", "n=3", "--memory", "3K", "-o", "-", "-o", "total.npy"
    done = piped(arr, ROWS[:rows].tobytes(), *words, pass_fds=[out])
    os.close(out)
    if rows == others:
        assert done.stdout == (2 * ROWS[:rows]).tobytes()
        np.testing.assert_array_equal(np.load("total.npy"), ROWS[:rows].sum(0))
    else:
        assert done.returncode == 1 and b"shapes" in done.stderr


def test_endless_streams_are_zipped_as_they_come(arr, program):
    os.symlink("/dev/zero", "zeros.bin")
    words = "zeros.bin", "zeros.bin", "n=3", "--memory", "3K", "-o", "-", "-o", "total.npy"
    with start(arr, "run", program(ZIPPED), *words) as run:
        assert run.stdout.read(1) == b"\0"
        run.stdout.close()
        assert run.wait() == 1 and b"Broken pipe" in run.stderr.read()
    assert sorted(os.listdir()) == ["p.arr", "zeros.bin"]


def test_a_large_file_is_converted_as_it_is_read(arr, program):
    x = np.arange(200_000.0).reshape(-1, 4)
    np.testing.assert_array_equal(arr.results("run", program(TOTAL), "--memory", "1M", s=x)[0], x.sum(0))
    twice = "fn main(a: i32[m, n]) = foldSeq(max, foldSeq((+), 0i64, toSeq(a)), toSeq(a))"
    for text in twice, "fn main(a: i32[m, n]) = sum(i64(a), axis=0)":
        np.testing.assert_array_equal(arr.results("run", program(text), "--memory", "1M", a=x)[0], x.sum(0))
    x[-1] = 0.5
    np.save("in.npy", x)
    assert "in.npy, for 's'" in arr.fails("run", program(TOTAL), "in.npy", "--memory", "1M")


def test_a_break_ends_an_endless_source(arr, program):
    source = program(
        "fn main(s: seq u8) { var k = 0; for x in s { k += 1 + i64(x); if k == 9 { break } }; k }"
    )
    with open("/dev/zero", "rb") as zeros:
        assert arr("run", source, "-", "--memory", "64", stdin=zeros) == "9\n"


def test_a_pipe_can_be_timed(arr, program):
    assert b"each call" in piped(arr, ROWS[:4].tobytes(), "bench", program(TOTAL), "-", "n=3").stdout


def test_raw_shapes_that_cannot_be(arr, program):
    ROWS.tofile("in.bin")
    assert "give the size n" in arr.fails("run", program(TOTAL), "in.bin")
    assert "a multiple of 28" in arr.fails("run", program(TOTAL), "in.bin", "n=7")
    assert "whole number" in arr.fails("run", program(TOTAL), "in.bin", "n=-3")
    assert "unknown parameter 'k'" in arr.fails("run", program(TOTAL), "in.bin", "n=3", "k=1")
    assert "No such file" in arr.fails("run", program(TOTAL), "absent.bin", "n=3")
    assert "declared type" in arr.fails("eval", "x", "x=in.bin")
    assert "give the size n" in arr.fails("run", program("fn main(a: i32[2, n]) = a"), "-", input="")
    assert "twice" in arr.fails("eval", "(1, 2)", "-o", "-", "-o", "-", status=2)
    assert "size" in arr.fails("eval", "1", "--memory", "2X", status=2)


@pytest.mark.parametrize(
    ("text", "data", "sizes", "words"),
    [
        (RUNNING, ROWS.tobytes()[:-1], [], b"standard input is cut short"),
        (
            "fn main(a: i32[m, n]) = toSeq(a)",
            ROWS.tobytes(),
            ["m=1001"],
            b"it has 12000 bytes, and its shape needs 12012",
        ),
        ("fn main(s: seq i32[n]) = mapSeq(r => 1 // (r + 1), s)", ROWS.tobytes() + b"\xff" * 12, [], b"zero"),
    ],
    ids=["part of an element", "too few elements", "a late error"],
)
def test_a_failure_leaves_the_old_file(arr, program, text, data, sizes, words):
    Path("out.npy").write_text("old")
    done = piped(arr, data, "run", program(text), "-", "n=3", *sizes, "--memory", "4K", "-o", "out.npy")
    assert done.returncode == 1 and words in done.stderr
    assert sorted(os.listdir()) == ["out.npy", "p.arr"] and Path("out.npy").read_text() == "old"


def test_a_source_that_fails(arr, program):
    os.mkdir("folder.bin")
    assert "cannot read folder.bin: Is a directory" in arr.fails("run", program(TOTAL), "folder.bin", "n=3")


def test_a_full_disk(arr):
    endless = "generateSeq(1 << 40, i => i)"
    with open("/dev/full", "wb") as full:
        assert "No space left" in arr.fails("eval", endless, "--memory", "64K", "-o", "-", stdout=full)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    message = arr.fails("eval", endless, "--memory", "1M", "-o", "out.bin", preexec_fn=limit_files)
    assert "cannot write out.bin: File too large" in message and not os.listdir()


def test_an_interrupt_leaves_no_file(arr, program):
    words = "run", program(RUNNING), "-", "n=3", "--memory", "1K", "-o", "out.bin"
    with start(arr, *words, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as run:
        run.stdin.write(ROWS.tobytes())
        wait_until(lambda: any(draft.stat().st_size for draft in Path().glob("out.bin.*")))
        run.send_signal(signal.SIGINT)
        assert run.wait() == -signal.SIGINT and b"interrupted" in run.stderr.read()
    assert os.listdir() == ["p.arr"]


def test_only_a_terminal_gets_a_progress_bar(arr, program):
    ours, theirs = pty.openpty()
    source = program("fn main(a: i32[m, n]) = toSeq(a)")
    words = "run", source, "-", "m=1000", "n=3", "--memory", "1K", "-o", "-"
    with start(arr, *words, stderr=theirs) as shown, start(arr, *words) as hidden:
        for run in shown, hidden:
            run.stdin.write(ROWS[:500].tobytes())
            assert run.stdout.read(1)
        time.sleep(1.1)  # a short run has no bar
        assert hidden.communicate(ROWS[500:].tobytes())[1] == b""
        shown.communicate(ROWS[500:].tobytes())
    os.close(theirs)
    bar = read_screen(ours)
    assert b"%" in bar and b"MB/s" in bar and b"s left" in bar and bar.endswith(b"\r\x1b[K")


def test_the_budget_is_a_cap(arr, program):
    assert "budget" in arr.fails("eval", "range(10_000_000)", "--memory", "64M")
    with open("/dev/zero", "rb") as zeros:
        message = arr.fails("run", program("fn main(a: u8[n]) = a[-1]"), "-", "--memory", "64M", stdin=zeros)
    assert "standard input is too large" in message


def test_a_file_larger_than_the_budget_stays_on_the_host(arr, program):
    with open("in.bin", "wb") as file:
        file.write(b"\7")
        file.truncate(80 << 20)
    source = program("fn main(a: u8[m, n]) = foldSeq((+), 0, mapSeq(r => 1 + i64(r[0]), toSeq(a)))")
    assert arr("run", source, "in.bin", "n=1048576", "--memory", "16M") == "87\n"
    source = program("fn main(a: u8[4, m, n]) = foldSeq((+), 0, mapSeq(r => 1 + i64(r[0, 0]), toSeq(a, 1)))")
    assert arr("run", source, "in.bin", "n=1048576", "--memory", "16M") == "27\n"


@pytest.mark.parametrize("order", "CF")
def test_slices_of_a_file_along_any_axes(arr, program, order):
    a = np.arange(70 * 3 * 67, dtype=np.int16).reshape(70, 3, 67)
    choices = [0], [1], [2], [0, 1], [0, 2], [0, 1, 2]
    names = "abcdef"
    results = ", ".join(f"toSeq({name}, {axes})" for name, axes in zip(names, choices, strict=True))
    source = program(f"fn main({', '.join(names)}) = ({results})")
    arrays = dict.fromkeys(names, np.asarray(a, order=order))
    for axes, got in zip(
        choices, arr.results("run", source, "--memory", "200K", count=6, **arrays), strict=True
    ):
        moved = np.moveaxis(a, axes, range(len(axes)))
        np.testing.assert_array_equal(got, moved.reshape(-1, *moved.shape[len(axes) :]), strict=True)


def test_a_sequence_of_tuples_from_a_pipe_and_a_file(arr, program):
    np.save("weights.npy", np.arange(1000))
    source = program("fn main(s: seq (i32[n], i64)) = foldSeq((+), 0, mapSeq(e => e.0 * e.1, s))")
    done = piped(arr, ROWS.tobytes(), "run", source, "-", "weights.npy", "n=3", "--memory", "4K")
    assert done.stdout.decode() == f"{(np.arange(1000) @ ROWS).tolist()}\n"


@on_cpu
def test_two_gibibytes_from_a_pipe_take_little_memory(arr, program):
    with start(arr, "run", program(TOTAL), "-", "n=4", "--memory", "64M") as run:
        block = np.ones(1 << 18, np.int32).tobytes()
        for _ in range(2048):
            run.stdin.write(block)
        status = Path(f"/proc/{run.pid}/status").read_text()
        assert run.communicate()[0].decode() == f"{[1 << 27] * 4}\n"
    assert int(status.split("VmHWM:")[1].split()[0]) < 250_000

"""Each kind of output, when the disk is full, when its reader has gone, and in another locale."""

import json
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest

SOURCE = "fn main(n: i64 = 9000) = f32(range(n)) / 9000\nfn image() = reshape(main(), [90, 100])"
TO_FILES = [
    *(f"run p.arr -o out.{extension}" for extension in ("npy", "bin", "csv", "wav")),
    "run p.arr --entry image -o out.png",
    "ptx p.arr -o out.ptx",
    "explain p.arr --emit dot -o out.dot",
]
PRINTED = ["run p.arr", "run p.arr -o -", "ptx p.arr", "explain p.arr", "devices --json", "repl", "--help"]


@pytest.fixture(autouse=True)
def source(program):
    program(SOURCE)


def room(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("line", [*TO_FILES, "build p.arr --arch cpu -o libout.so"])
def test_a_file_with_no_room_stays_as_it_was(arr, line):
    path = Path(line.split()[-1])
    path.write_text("old")
    assert f"cannot write {path}: File too large" in arr.fails(*line.split(), preexec_fn=room(0))
    assert path.read_text() == "old" and set(os.listdir()) == {path.name, "p.arr"}


def test_room_that_runs_out_midway_and_a_missing_folder(arr):
    Path("out.npy").write_text("old")
    assert "cannot write out.npy" in arr.fails("run", "p.arr", "-o", "out.npy", preexec_fn=room(10_000))
    assert Path("out.npy").read_text() == "old" and set(os.listdir()) == {"out.npy", "p.arr"}
    assert "cannot write" in arr.fails("run", "p.arr", "-o", "absent/out.npy")


def test_a_named_pipe_whose_reader_leaves(arr):
    os.mkfifo("out.csv")
    with subprocess.Popen(["head", "-c1", "out.csv"], stdout=subprocess.DEVNULL):
        assert "cannot write out.csv: Broken pipe" in arr.fails("eval", "range(500000)", "-o", "out.csv")


@pytest.mark.parametrize("line", PRINTED)
def test_printing_that_fails(arr, line):
    with open("/dev/full", "w") as full:
        message = arr.fails(*line.split(), stdout=full, input="1\n")
    assert "cannot write" in message and "No space left" in message
    reader, writer = os.pipe()
    os.close(reader)
    assert not arr.fails(*line.split(), stdout=writer, input="1\n", status=-signal.SIGPIPE)
    os.close(writer)


def test_a_decimal_comma_changes_nothing(arr, monkeypatch):
    monkeypatch.setenv("LC_ALL", "comma")
    assert subprocess.check_output(["locale", "decimal_point"], text=True) == ",\n"
    Path("in.csv").write_text("1234.5,0.1234567890123456789012\n")
    assert arr("eval", "x + y", "x=in.csv", "y=0.25") == "[1234.75, 0.3734567890123457]\n"
    arr("eval", "[[1234.5, 0.25]]", "-o", "out.csv")
    assert Path("out.csv").read_text() == "1234.5,0.25\n"
    assert json.loads(arr("devices", "--json"))[-1]["memory"] > 1000

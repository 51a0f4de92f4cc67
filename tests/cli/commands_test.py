"""The commands: what they print, their messages and their exit statuses."""

import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

SCALE = "fn main(x: f32[n], k: f32 = 2) = x * k\nfn add(x: i32[n], y: i32[n]) = x + y\n"


def test_arguments_by_place_by_name_and_by_default(arr, program):
    source = program(SCALE)
    assert arr("run", source, "[1, 2]") == "[2.0, 4.0]\n"
    assert arr("run", source, "[1, 2]", "-1") == "[-1.0, -2.0]\n"
    assert arr("run", source, "k=-inf", "x=range(1, 3)", "--unfused") == "[-inf, -inf]\n"
    assert arr("--device=cpu", "run", source, "--entry", "add", "[1]", "[2]") == "[3]\n"


def test_eval(arr):
    assert arr("eval", "mean(x, axis=0)", "x=[[1, 2], [3, 6]]") == "[2.0, 4.0]\n"
    assert arr("eval", "(a, (a == b, b))", "a=1", "b=2") == "1\nfalse\n2\n"
    assert arr("eval", "--", "-x", "x=3") == "-3\n"


def test_each_output_takes_one_result(arr):
    assert arr("eval", "(range(3), 2.5)", "-o", "a.npy", "-o", "b.npy") == ""
    assert np.load("a.npy").tolist() == [0, 1, 2] and np.load("b.npy") == 2.5
    assert "-o" in arr.fails("eval", "(1, 2)", "-o", "c.npy")
    assert not os.path.exists("c.npy")


def test_a_wrong_program_gets_its_place_and_a_caret(arr, program):
    source = program("fn main(x: f32[n]) {\n  x + missing\n}\n")
    for command in "run", "check", "ptx", "explain", "bench":
        place, line, caret = arr.fails(command, source, "[1]").splitlines()
        assert place.startswith("p.arr:2:7: error: ") and "unknown" in place
        assert caret.index("^") == line.index("missing")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--entry", "add", "[1, 2]", "[1]"], "shape"),
        (["--entry", "add", "[1.5]", "[1]"], "type"),
        (["--entry", "absent"], "absent"),
        (["[[1]]"], "x"),
        (["[1"], "error: "),
        ([], "x"),
        (["[1]", "2", "3"], "too many"),
        (["[1]", "x=[2]"], "twice"),
        (["[1]", "z=2"], "unknown parameter 'z'"),
        (["[1]", "--device", "cuda:99"], "CUDA|cuda"),
        (["[1]", "--device", "abacus"], "abacus"),
    ],
)
def test_wrong_input(arr, program, words, message):
    assert re.search(message, arr.fails("run", program(SCALE), *words))


def test_a_missing_file_and_a_missing_device(arr):
    assert "absent.arr" in arr.fails("run", "absent.arr")
    assert "error: " in arr.fails("eval", "1", env=os.environ | {"ARR_DEVICE": "cuda:99"})


def test_an_error_at_run_time_writes_nothing(arr):
    assert "bounds" in arr.fails("eval", "x[i]", "x=[1, 2]", "i=[0, 2]", "-o", "out.npy")
    assert os.listdir() == []


@pytest.mark.parametrize(
    "line",
    [
        *("", "fly", "run", "eval", "test", "devices more", "run p.arr --fast", "run p.arr -q"),
        "run p.arr -o",
        *("run p.arr --arch sm_90", "run p.arr -o out.doc", "run p.arr --unfused=1", "eval 1 2"),
        *("devices memory=x", "devices ecc=2", "devices --json=1", "devices --device cpu ecc=0"),
        *("explain p.arr --emit prose", "ptx p.arr --arch cpu", "ptx p.arr -o a -o b"),
    ],
)
def test_wrong_usage(arr, line):
    assert "--help" in arr.fails(*line.split(), status=2)


def test_help_version_and_devices(arr):
    assert arr("help", "run") == arr("run", "-h") and "arr explain" in arr("--help")
    assert re.fullmatch(r"arr \d+\.\d+\.\d+\n", arr("--version"))
    assert arr("devices").partition("\n\n")[0].splitlines()[-1].startswith("cpu ")


def test_devices_as_json_and_by_need(arr):
    cpu = json.loads(arr("devices", "--json"))[-1]
    assert cpu["id"] == "cpu" and cpu["capability"] == 0 and cpu["processors"] > 0 and cpu["memory"] > 0
    assert json.loads(arr("devices", "--device", "cuda:99,cpu", "--json")) == [cpu]
    assert (
        dict(line.split(None, 1) for line in arr("devices", "--device=cpu").splitlines())["name"]
        == cpu["name"]
    )
    assert "processors" in arr("devices", "processors=1", "memory=1e6")
    assert "no device meets" in arr.fails("devices", "capability=9999")


def test_profile(arr):
    done = arr.call("eval", "sum(sort(2 * range(100000) % 7))", "--profile")
    assert (done.returncode, done.stdout) == (0, f"{sum(2 * i % 7 for i in range(100000))}\n")
    header, *rows, total = (line.split() for line in done.stderr.splitlines())
    assert header[:3] == ["kernel", "launches", "ms"] and "sort" in [row[0] for row in rows]
    assert total[0] == "total" and int(total[1]) == sum(int(row[1]) for row in rows) and total[3] == "100.0%"


def test_check(arr, program):
    assert arr("check", program(SCALE)) == ""
    assert arr("check", program("fn twice(x) = 2 * x\nfn four(x: f32) = twice(twice(x))")) == ""
    assert "type" in arr.fails("check", program("fn fine(x: f32) = x\nfn wrong(a: u64, b: i8) = a + b"))
    assert "type" in arr.fails("check", program("fn main(a) = a + 1i8"), "1u64")


def test_explain(arr, program):
    source = program(SCALE)
    plan, graph, module = (
        arr("explain", source, "--arch", "sm_90", *emit) for emit in ([], ["--emit", "ir"], ["--emit=llvm"])
    )
    assert re.search(r"define .*ptx_kernel .*@(\w+)", module)[1] in plan
    assert "mul" in graph
    assert "nvptx" not in arr("explain", source, "[1, 2]", "--arch", "cpu", "--emit", "llvm")


@pytest.mark.parametrize("arch", ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"])
def test_ptx_for_each_architecture(arr, program, arch):
    source = program("fn energy(x: f32[n]) = (sum(x * x), cumsum(x), histogram(i32(x), 9))")
    arr("ptx", source, "--entry", "energy", "--arch", arch, "-o", "p.ptx")
    ptx = Path("p.ptx").read_text()
    assert f".target {arch}" in ptx and re.search(r"\.entry \w*energy", ptx)
    ptxas = shutil.which(os.environ["PTXAS"]) or pytest.skip("there is no CUDA toolkit")
    assert os.spawnv(os.P_WAIT, ptxas, [ptxas, f"-arch={arch}", "p.ptx"]) == 0


def test_ptx_has_the_programs_lines_and_keeps_its_name_as_text(arr, program):
    source = program("fn main(x: f32[n]) {\n  let y = sqrt(x)\n\n  y / 3\n}\n", 'a"\n.entry \\é.arr')
    arr("ptx", source, "-o", "p.ptx")
    ptx = Path("p.ptx").read_text()
    assert re.findall(r"\.file\s+1 (.*)", ptx) == ['"a__.entry ___.arr"']
    for instruction, line in ("sqrt.rn.f32", "2"), ("div.rn.f32", "4"):
        assert re.findall(r"\.loc\s+1 (\d+)", ptx[: ptx.index(instruction)])[-1] == line


def test_ptx_needs_no_gpu_and_a_known_architecture(arr, program):
    source = program(SCALE)
    assert ".target sm_90" in arr("ptx", source, "range(100)")
    assert "sm_1" in arr.fails("ptx", source, "--arch", "sm_1")


def test_a_listing_goes_to_a_dash_and_not_over_a_program(arr, program):
    source = program(SCALE)
    for command in "ptx", "explain":
        assert arr(command, source, "-o", "-") == arr(command, source)
        assert "name of a program" in arr.fails(command, source, "-o", source, status=2)
    assert os.listdir() == [source] and Path(source).read_text() == SCALE


def test_bench(arr, program):
    assert re.search(r"each call +\d+\.\d+ ms", arr("bench", program(SCALE), "range(1000)"))


def test_tests_that_pass(arr, program):
    source = program(
        "# test: [1, 2, 3]; 2 => [2, 4.00001, 6]\r\n"
        "# test: [1, 2, 3]; [1, 2] => error: SHAPE\r\n"
        "# kernels: 1\r\n"
        "fn scale(x: f32[n], k) = x * k\r\n"
        "# test: map(v => { let w = v; w }, [nan]) => [nan]; 18446744073709551615\r"
        "fn same(x) = (x, ~0u64)\r"
        "# test: => true\n"
        "fn nothing() = true"
    )
    assert arr("test", source, source) == "8 passed, 0 failed\n"
    assert arr("test", source, "--unfused", "--entry", "scale") == "2 passed, 0 failed\n"


@pytest.mark.parametrize(
    ("comment", "verdict"),
    [
        ("test: [1, 2] => [2.0, 3.0001]; 2", "result 1 at [1] is 3, expected 3.0001"),
        ("test: [1, 2] => [2, inf]; 2", "expected inf"),
        ("test: [1, 2] => [2, nan]; 2", "expected nan"),
        ("test: [1, 2] => [[2, 3]]; 2", "shape [2], expected [1, 2]"),
        ("test: [1, 2] => [2, 3]; 2.0000001", "result 2 is 2"),
        ("test: [1] => [2]; true", "expected true"),
        ("test: [1, 2] => [2, 3]", "expected 1 results, got 2"),
        ("test: [1, 2] => error: shape", "got none"),
        ("test: [[1]] => error: p.arr", "expected an error with 'p.arr'"),
        ("test: [1] => [2; 1", "expected"),
        ("test: [1, 2]", "=>"),
        ("test: [1, 2] => error:", "WORD"),
        ("test: [1, 2] => [2, 3]; 2\n# kernels: 0", "has 1 kernels, expected at most 0"),
        ("kernels: 1", "needs a test"),
        ("kernels: few", "number"),
        ("test: 1 => 1\nlet a = 1", "no function"),
    ],
)
def test_tests_that_fail(arr, program, comment, verdict):
    done = arr.call("test", program(f"# {comment}\nfn f(x: f32[n]) = (x + 1, n)\n"))
    assert done.returncode == 1 and done.stdout.startswith("p.arr:1: FAILED")
    assert verdict in done.stdout and done.stdout.endswith("\n0 passed, 1 failed\n")


def test_a_broken_file_does_not_stop_the_others(arr, program):
    done = arr.call("test", program("fn (", "bad.arr"), "absent.arr", program("# test: 1 => 1\nfn f(x) = x"))
    assert done.returncode == 1 and done.stdout.endswith("\n1 passed, 2 failed\n")
    assert "no tests" in arr.call("test", program(SCALE)).stderr

"""arr build, and the libraries that it writes."""

import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ARR = os.environ["ARR"]
FLAGS = ["-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", *os.environ["CFLAGS"].split()]
PLAIN = "fn twice(x: f32[n]) = 2 * x\nfn main(x: f32[m, n]) = sum(x, axis=1)"


def output(*words, **options):
    return subprocess.check_output(list(map(str, words)), text=True, timeout=120, **options)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built, $x")
    example = ["cast:", "range(6)", "range(6)"]
    env = os.environ | {"ARR_DUMP": str(folder / "dump")}
    output(ARR, "build", HERE / "built.arr", *example, "-o", folder / "libstatic.so", env=env)
    link = ["-I.", "-L.", "-lstatic", "-Wl,-rpath,$ORIGIN", "-o", "main"]
    output("cc", "-std=c99", *FLAGS, HERE / "built.c", *link, cwd=folder)
    return folder


@pytest.mark.parametrize("change", [{}, {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"}], ids=["new", "old"])
def test_calls_on_a_cpu(built, change):
    output(built / "main", env=os.environ | change)


@pytest.mark.parametrize("capability", ["90", "75"])
def test_calls_on_a_gpu(built, simulator, capability):
    gpu = simulator | {"ARR_DUMP": str(built / "dump"), "ARR_SIMULATOR_CAPABILITY": capability}
    output(built / "main", env=os.environ | gpu)


def test_the_header_is_cplusplus(built):
    output("c++", "-fsyntax-only", *FLAGS, "-I", built, "-xc++", HERE / "built.c")


def test_it_stands_alone(built):
    library = built / "libstatic.so"
    assert library.stat().st_size < 5_000_000 or os.environ["CFLAGS"]  # sanitizers make it ten times larger
    needs = [line for line in output("readelf", "-d", library).splitlines() if "NEEDED" in line]
    assert needs and not any(name in line for line in needs for name in ("libarr", "LLVM", "stdc++"))
    exports = {line.split()[-1] for line in output("nm", "-D", "--defined-only", library).splitlines()}
    words = ("open", "close", "error", "free", "cast_", "open_", "open__")
    assert exports == {f"static_{word}" for word in words}
    assert {path.name for path in built.iterdir()} - {"dump"} == {"libstatic.so", "static.h", "main"}


def test_an_example_adds_its_plan(arr, program):
    source, counts = program(PLAIN), []
    for example in ([], ["fill([2 ** 15, 3], 1.0)"]):
        arr("build", source, *example, "--arch", "cpu", "-o", "libmy-rows.so")
        counts.append(Path("libmy-rows.so").read_bytes().count(b"\x7fELF"))
    assert counts[1] == counts[0] + 1
    assert b".target sm_" not in Path("libmy-rows.so").read_bytes()
    assert "my_rows_twice(" in Path("my-rows.h").read_text()


def test_refusals_leave_nothing(arr, program):
    source = program("fn main(k: i64) = k + 1\nfn other(x) = x")

    def refusal(*words, **variables):
        return arr.fails("build", *words, env=os.environ | variables)

    assert "needs one -o" in arr.fails("build", source, status=2)
    for name in ("p.so", "lib.so", "lib1.so", "liba b.so", "libp.a"):
        assert "must be called libNAME.so" in refusal(source, "-o", name)
    for name in ("libarr.so", "libshm.so"):
        assert "choose another name" in refusal(source, "-o", name)
    assert "cannot write none/libp.so" in refusal(source, "-o", "none/libp.so")
    assert "unknown architecture" in refusal(source, "-o", "libp.so", "--arch", "sm")
    assert "needs an argument k of type i64 and rank 0" in refusal(source, "[1]", "-o", "libp.so")
    assert "other, which is not a typed function" in refusal(source, "other:", "1", "-o", "libp.so")
    assert "no linker was found" in refusal(source, "-o", "libp.so", PATH="/nowhere", CC="")
    assert "could not link" in refusal(source, "-o", "libp.so", CC="false")
    assert "nothing to build" in refusal(program("fn f(x) = x"), "-o", "libp.so")
    assert refusal(program("fn f(x: f32) = y"), "-o", "libp.so").startswith("p.arr:1:16: error: ")
    assert os.listdir() == ["p.arr"]

    program("mine", "p.h")
    assert "p.h is in the way" in refusal(program(PLAIN), "-o", "libp.so")
    assert Path("p.h").read_text() == "mine"

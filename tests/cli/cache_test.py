"""The cache of plans. A miss replaces a key's file, so a file that is still the same one was a hit."""

import os
import shutil
import stat
import subprocess
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "new/cache"))
    monkeypatch.delenv("ARR_CACHE_MEGABYTES", raising=False)
    return tmp_path / "new/cache/arr"


def files(folder):
    return {path.name: (path.stat().st_ino, path.stat().st_size) for path in folder.iterdir()}


def doubled(arr, n=3, **options):
    assert arr("eval", f"sum(2 * range({n}))", **options) == f"{n * (n - 1)}\n"


def test_a_second_process_compiles_nothing(arr, program, folder):
    source = program("fn main(n: i64, k: i64) = cumsum(range(n))[k] + sum(range(n) % 2)")
    assert arr("run", source, 5, 3) == "8\n"
    before = files(folder)
    assert len(before) == 1
    assert arr("run", source, 6, 4) == "13\n"
    assert arr.fails("run", source, 6, 9).startswith("p.arr:1:43: error: ")
    assert files(folder) == before

    assert arr("run", source, 10**6, 1000) == "1000500\n"
    both = files(folder)
    assert both != before and both.keys() == before.keys()
    assert arr("run", source, 5, 2) == "5\n" and arr("run", source, 10**6, 2) == "500003\n"
    assert files(folder) == both


def test_the_key_covers_imports_options_and_foreign_functions(arr, program, folder):
    source = program('import "k.arr"\nfn main(n: i64) = sum(k * range(n))')
    for k in (2, 3):
        program(f"let k = {k}", "k.arr")
        assert arr("run", source, 4) == f"{6 * k}\n"
    assert arr("run", source, 4, "--unfused") == "18\n"
    assert len(files(folder)) == 3

    source = program("foreign fn triple(x: i64[n]) -> i64[n] = x\nfn main(n: i64) = sum(triple(range(n)))")
    assert arr("run", source, 4) == "6\n"
    assert arr("run", source, 4, "--load", os.environ["PLUGIN"]) == "18\n"


def test_the_key_covers_the_build_and_the_processor(arr, folder, monkeypatch):
    doubled(arr)
    library = Path(subprocess.getoutput(f"ldd {arr.path} | awk '/libarr.so/ {{ print $3 }}'"))
    with open(shutil.copy(library, library.name), "r+b") as other:
        other.seek(other.read(4096).index(b"\3\0\0\0GNU\0") + 8)
        other.write(b"another")
    arr.path = shutil.copy(arr.path, "./arr")
    monkeypatch.setenv("LD_LIBRARY_PATH", ".")
    doubled(arr)
    assert len(files(folder)) == 2
    if "avx2" in Path("/proc/cpuinfo").read_text():
        doubled(arr, env=os.environ | {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2"})
        assert len(files(folder)) == 3


def test_the_key_covers_the_gpu_and_its_tuning(arr, folder, simulator):
    gpu = os.environ | simulator | {"ARR_SIMULATOR_DUMP": "."}
    for change in ({}, {"ARR_TUNE": "block=128"}, {"ARR_SIMULATOR_PROCESSORS": "2"}):
        doubled(arr, env=gpu | change | {"ARR_DUMP": "."})
    before = files(folder)
    assert len(before) == 3
    doubled(arr, env=gpu)
    assert files(folder) == before


def test_damage_costs_only_time(arr, folder):
    doubled(arr)
    (path,) = folder.iterdir()
    good = path.read_bytes()
    code = good.index(b"\x7fELF") + 80
    for bad in (b"", good[:5], good[:-1], good + b"?", good[:code] + b"\xcc" * 8 + good[code + 8 :]):
        path.write_bytes(bad)
        doubled(arr)
        assert path.read_bytes() == good

    doubled(arr, 4)
    (other,) = set(folder.iterdir()) - {path}
    other.write_bytes(good)
    doubled(arr, 4)


def test_it_is_private(arr, folder):
    doubled(arr, umask=0)
    (path,) = folder.iterdir()
    assert [stat.S_IMODE(each.stat().st_mode) for each in (folder, path)] == [0o700, 0o600]
    path.chmod(0o666)
    before = files(folder)
    doubled(arr)
    assert files(folder) != before
    path.unlink()
    folder.chmod(0o777)
    doubled(arr)
    assert not files(folder)


def test_it_can_be_off_or_out_of_reach(arr, program, folder, tmp_path):
    doubled(arr, env=os.environ | {"ARR_CACHE_MEGABYTES": "0"})
    arr("bench", program("fn main() = 2 * range(5)"))
    assert not folder.exists()
    for place in ("/proc", tmp_path / "p.arr"):
        doubled(arr, env=os.environ | {"XDG_CACHE_HOME": str(place)})
    doubled(arr, env=os.environ | {"XDG_CACHE_HOME": "", "HOME": str(tmp_path)})
    assert files(tmp_path / ".cache/arr")
    assert "whole number" in arr.fails("eval", "1", env=os.environ | {"ARR_CACHE_MEGABYTES": "1G"})


def test_the_least_used_files_go(arr, folder):
    doubled(arr)
    (used,) = folder.iterdir()
    for age, name in enumerate(("plan-new", "plan-old", "notes"), 1):
        (folder / name).write_bytes(bytes(600_000))
        os.utime(folder / name, (0, 1000 - age))
    os.utime(used, (0, 0))
    doubled(arr)
    doubled(arr, 4, env=os.environ | {"ARR_CACHE_MEGABYTES": "1"})
    assert {used.name, "plan-new", "notes"} < files(folder).keys() and len(files(folder)) == 4


def test_eight_processes_share_it(arr, program, folder):
    source = program("fn main(n: i64) = sum(range(n) % 2)")
    sizes = [10 ** (k % 4 * 2 + 1) for k in range(8)]
    for _ in range(2):
        runs = [subprocess.Popen([arr.path, "run", source, str(n)], stdout=subprocess.PIPE) for n in sizes]
        assert [int(run.communicate(timeout=120)[0]) for run in runs] == [n // 2 for n in sizes]
    assert len(files(folder)) == 1

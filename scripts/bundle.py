"""Pack the command, the library, the GPU's tests, the samples and the benchmark into one relocatable archive.

usage: bundle.py BUILD [XZ LEVEL]
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("bench", "include", "samples", "tests/algorithms", "tests/programs", "tests/python")
MOST_BYTES = 30_000_000

# Every host has these, and its own must be used: the driver and Python depend on them too.
SYSTEM_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|cufft|dl|rt|pthread|gcc_s|stdc\+\+|z))\.so")


def add_binary(stage: Path, built: Path) -> str:
    """Adds an executable and its libraries, which it finds at $ORIGIN/../lib. Gives its new path."""
    needs = re.findall(r"(\S+) => (/.*) \(0x", subprocess.check_output(["ldd", built], text=True))
    files = {f"lib/{name}": path for name, path in needs if not SYSTEM_LIBRARY.match(name)}
    for name, path in (files | {f"bin/{built.name}": built}).items():
        if not (stage / name).exists():
            subprocess.run(["strip", "-o", stage / name, path], check=True)
    return f"bin/{built.name}"


def add_python(stage: Path, build: Path) -> None:
    """The extension finds the library in its package's lib/, as it does in a wheel."""
    package = stage / "lib/python/arrlang"
    shutil.copytree(build / "python/arrlang", package, ignore=shutil.ignore_patterns("*.p", "__pycache__"))
    (package / "lib").symlink_to("../..")


def add_tests(stage: Path, build: Path) -> None:
    def relocate(word: str) -> str:
        if word.startswith("PYTHONPATH="):
            return "PYTHONPATH=lib/python"
        path = build / word
        if build not in path.parents or not path.is_file():
            return word.removeprefix(f"{ROOT}/")
        if os.access(path, os.X_OK):
            return add_binary(stage, path)
        shutil.copy(path, stage / "tests")
        return f"tests/{path.name}"

    tests = [
        test
        | {"cmd": [relocate(word) for word in test["cmd"]], "env": {"ARR_DEVICE": "cuda"}, "workdir": None}
        for test in json.loads((build / "meson-info/intro-tests.json").read_text())
        if "arr:gpu" in test["suite"]
    ]
    (stage / "tests.json").write_text(json.dumps(tests, indent=1))
    shutil.copy(ROOT / "tests/cublas.xml", stage / "tests")
    shutil.copy(ROOT / "scripts/test.py", stage / "test")


def main() -> None:
    build, level = Path(sys.argv[1]).resolve(), sys.argv[2] if len(sys.argv) > 2 else "1"
    stage, archive = build / "arr-bundle", build / "arr-bundle.tar.xz"
    shutil.rmtree(stage, ignore_errors=True)
    for folder in ("bin", "lib"):
        (stage / folder).mkdir(parents=True)
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, stage / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "LICENSE", stage)
    add_binary(stage, build / "arr")
    (stage / "lib/libarr.so").symlink_to("libarr.so.0")
    add_python(stage, build)
    if (mpi := build / "frontend/libarr-mpi.so").exists():  # it takes the host's own Open MPI
        subprocess.run(["strip", "-o", stage / "lib" / mpi.name, mpi], check=True)
    for name in ("cached_call", "small_call"):
        add_binary(stage, build / "bench" / name)
    add_tests(stage, build)
    # Some tests link LLVM, as the library does. With one large dictionary, those copies cost little.
    xz = f"xz --threads=1 --lzma2=preset={level},dict=64M"
    subprocess.run(
        ["tar", "-I", xz, "--owner=0", "--group=0", "-cf", archive, "-C", build, stage.name], check=True
    )
    print(f"{archive}: {archive.stat().st_size / 1e6:.1f} MB")
    if archive.stat().st_size > MOST_BYTES:
        sys.exit("bundle: that is over the limit of 30 MB")


if __name__ == "__main__":
    main()

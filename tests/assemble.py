"""Assemble the PTX that the other tests dumped, and that of the benchmarks, which must not spill.

usage: assemble.py PTXAS ARR DUMP
"""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parent.parent / "bench/programs"
SKIP_STATUS = 77

# Where short rows choose the kernels, arguments with the benchmark's own.
ARGUMENTS = {
    "rowsum": ["fill([1 << 18, 12], 0f32)"],
    "softmax": ["fill([2048, 4096], 0f32)"],
    "kmeans": ["fill([32, 8], 0f32)", "fill([1 << 18, 8], 0f32)", "10"],
    "logistic": ["fill([128], 0f32)", "fill([1 << 16, 128], 0f32)", "fill([1 << 16], 0f32)", "20"],
    "mixture": ["fill([16, 16], 0f32)", "fill([1 << 18, 16], 0f32)", "5"],
}


def assemble(ptxas: str, ptx: Path, *options: str) -> str:
    """Gives what is wrong, if anything."""
    arch = re.findall(r"^\.target (\w+)", ptx.read_text(), re.M)[0]
    with tempfile.TemporaryDirectory() as folder:
        command = [ptxas, f"-arch={arch}", *options, str(ptx)]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    return f"{ptx}: status {done.returncode}\n{done.stderr}" if done.returncode else ""


def assemble_benchmark(ptxas: str, arr: str, program: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        ptx = Path(folder, f"{program.stem}.ptx")
        command = [arr, "ptx", str(program), *ARGUMENTS.get(program.stem, []), "--arch=sm_90", "-o", str(ptx)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            return f"{program}: status {done.returncode}\n{done.stderr}"
        if ".entry" not in ptx.read_text():  # it is all a library's work
            return ""
        return assemble(ptxas, ptx, "--warn-on-spills", "--warning-as-error")


def main() -> int:
    ptxas, arr, dump = (os.path.abspath(word) for word in sys.argv[1:])
    if not os.path.exists(ptxas):
        print("there is no CUDA toolkit")
        return SKIP_STATUS
    programs = sorted(BENCHMARKS.glob("*.arr"))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        problems = [
            *pool.map(lambda program: assemble_benchmark(ptxas, arr, program), programs),
            *pool.map(lambda ptx: assemble(ptxas, ptx, "-O0"), sorted(Path(dump).glob("*.ptx"))),
        ]
    passed = problems.count("")
    print(*problems, f"{passed} passed, {len(problems) - passed} failed", sep="")
    return passed < len(problems)


if __name__ == "__main__":
    sys.exit(main())

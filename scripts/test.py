#!/usr/bin/env python3
"""Run the tests that Meson lists, or those of the bundle that this is in, and count their cases."""

import argparse
import json
import os
import re
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Test = dict[str, Any]  # as in Meson's intro-tests.json

SKIP_STATUS = 77
OUTCOMES = ("passed", "failed", "skipped")

# A sanitizer's report must not pass for arr's own exit status of 1. LLVM soon fills the quarantine, at a
# fault for each page.
SANITIZERS = {
    "ASAN_OPTIONS": "exitcode=99:quarantine_size_mb=64",
    "UBSAN_OPTIONS": "exitcode=99:halt_on_error=1:print_stacktrace=1",
}
# Tests run side by side, so a thread that spins only takes a core from another.
DEFAULTS = SANITIZERS | {"OPENBLAS_THREAD_TIMEOUT": "4"}
NO_CACHE = {"ARR_CACHE_MEGABYTES": "0"}  # tests leave the user's alone


def suite(test: Test) -> str:
    return str(test["suite"][0]).rpartition(":")[2]


def title(test: Test) -> str:
    return f"{suite(test)}/{test['name']}"


def count_cases(output: str, status: int) -> Counter[str]:
    """From cmocka's summaries, or lines like "3 passed, 1 failed". Any other test is one case."""
    counts: Counter[str] = Counter()
    for outcome, number in re.findall(r"^\[ +(PASSED|FAILED|SKIPPED) +\] (?:\S+ )?(\d+) test", output, re.M):
        counts[outcome.lower()] += int(number)
    for line in re.findall(r"^\d+ (?:passed|failed|skipped).*", output, re.M):
        for number, outcome in re.findall(r"(\d+) (passed|failed|skipped)", line):
            counts[outcome] += int(number)
    outcome = {0: "passed", SKIP_STATUS: "skipped"}.get(status, "failed")
    if not counts.total() or (outcome == "failed" and not counts["failed"]):
        counts[outcome] += 1
    return counts


def execute(test: Test, folder: Path, wrapper: list[str]) -> tuple[str, int]:
    try:
        done = subprocess.run(
            wrapper + test["cmd"],
            cwd=test["workdir"] or folder,
            env=DEFAULTS | os.environ | NO_CACHE | test["env"],
            timeout=test["timeout"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
    except subprocess.TimeoutExpired as late:
        return f"{(late.output or b'').decode(errors='replace')}no end after {late.timeout:.0f} s\n", 1
    except OSError as failure:
        return f"{failure}\n", 1
    ending = "" if done.returncode in (0, 1, SKIP_STATUS) else f"ended with status {done.returncode}\n"
    return done.stdout.decode(errors="replace") + ending, done.returncode


def report(name: str, output: str, status: int, seconds: float) -> Counter[str]:
    counts = count_cases(output, status)
    summary = ", ".join(f"{counts[outcome]} {outcome}" for outcome in OUTCOMES if counts[outcome])
    verdict = "FAIL" if counts["failed"] else "ok" if counts["passed"] else "skip"
    text = f"{verdict:6}{name:36}{seconds:6.1f} s  {summary}\n"
    if counts["failed"] or status == SKIP_STATUS:
        text += "".join(
            f"      {line}\n" for line in output.splitlines() if not re.match(r"\[ +(RUN|OK) ", line)
        )
    print(text, end="", flush=True)
    return counts


def run_all(tests: list[Test], folder: Path, wrapper: list[str], jobs: int) -> Counter[str]:
    def run(test: Test) -> Counter[str]:
        start = time.monotonic()
        output, status = execute(test, folder, wrapper if suite(test) == "gpu" else [])
        return report(title(test), output, status, time.monotonic() - start)

    with ThreadPoolExecutor(jobs) as pool:
        total = sum(pool.map(run, [test for test in tests if test["is_parallel"]]), Counter[str]())
    return sum((run(test) for test in tests if not test["is_parallel"]), total)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="run only the tests with one of these in SUITE/NAME")
    parser.add_argument("--without", nargs="+", default=[], metavar="NAME", help="leave out these tests")
    parser.add_argument("--build", type=Path, help="Meson's build folder")
    parser.add_argument("--jobs", "-j", type=int, default=min(16, os.cpu_count() or 1))
    tools = ("memcheck", "racecheck", "initcheck", "synccheck")
    parser.add_argument("--sanitize", choices=tools, help="run the GPU's tests under compute-sanitizer")
    options = parser.parse_args()

    folder = (options.build or Path(__file__).parent).resolve()
    listing, arr = ("meson-info/intro-tests.json", "arr") if options.build else ("tests.json", "bin/arr")
    tests = json.loads((folder / listing).read_text())
    tests = [test for test in tests if any(name in title(test) for name in options.names or [""])]
    tests = [test for test in tests if not any(name in title(test) for name in options.without)]
    if not tests:
        parser.error("no test has such a name")

    total: Counter[str] = Counter()
    on_gpu = [test for test in tests if suite(test) == "gpu"]
    if on_gpu and "cuda:" not in subprocess.check_output([folder / arr, "devices"], text=True):
        total += report("gpu/*", f"there is no GPU\n{len(on_gpu)} skipped", SKIP_STATUS, 0)
        tests = [test for test in tests if test not in on_gpu]
    root = Path(__file__).resolve().parents[1] if options.build else folder
    # Tests provoke the driver's errors on purpose, and counting a kernel's parameters ends in one.
    sanitizer = [
        "env",
        "ARR_EXACT_MEMORY=1",
        f"GPU_SANITIZER={options.sanitize}",
        "compute-sanitizer",
        "--error-exitcode=99",
        "--report-api-errors=no",
        f"--suppressions={root / 'tests/cublas.xml'}",
    ]
    wrapper = [*sanitizer, f"--tool={options.sanitize}"] if options.sanitize else []
    total += run_all(tests, folder, wrapper, options.jobs)
    print(", ".join(f"{total[outcome]} {outcome}" for outcome in OUTCOMES))
    return total["failed"] > 0 or total["passed"] == 0


if __name__ == "__main__":
    sys.exit(main())

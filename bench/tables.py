"""Time reading a large table, against numpy.loadtxt.

usage: tables.py ARR [GIGABYTES]
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

COLUMNS = 10
FORMS = {"full precision": ("%.18e", " "), "four decimals": ("%.4f", ","), "integers": ("%d", ",")}


def write_table(path: Path, form: str, separator: str, size: float) -> None:
    np.savetxt(path, np.random.default_rng(1).normal(0, 1000, (20_000, COLUMNS)), form, separator)
    block = path.read_bytes()
    with path.open("ab") as file:
        while file.tell() < size:
            file.write(block)


def measure(*command: str) -> tuple[float, float, float]:
    """The number that the command prints, and its seconds on the clock and on the CPU."""
    start, before = time.perf_counter(), os.times()
    total = float(subprocess.check_output(command))
    after = os.times()
    used = after.children_user + after.children_system - before.children_user - before.children_system
    return total, time.perf_counter() - start, used


def main() -> None:
    arr, size = sys.argv[1], float(sys.argv[2]) * 1e9 if len(sys.argv) > 2 else 1e9
    print(f"{'table':16}{'arr: s':>9}{'CPU s':>8}{'NumPy: s':>11}{'CPU s':>8}{'CPU ratio':>11}")
    for name, (form, separator) in FORMS.items():
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "table.csv"
            write_table(path, form, separator, size)
            ours = measure(arr, "eval", "sum(x)", f"x={path}", "--device", "cpu")
            load = f"numpy.loadtxt({str(path)!r}, delimiter={separator!r})"
            theirs = measure(sys.executable, "-c", f"import numpy; print({load}.sum())")
        if not np.isclose(ours[0], theirs[0], rtol=1e-9):
            sys.exit(f"{name}: the sums differ: {ours[0]} and {theirs[0]}")
        ratio = theirs[2] / ours[2]
        print(f"{name:16}{ours[1]:9.1f}{ours[2]:8.1f}{theirs[1]:11.1f}{theirs[2]:8.1f}{ratio:11.2f}")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Time the compiling of long programs of several shapes, to see how it grows with their length."""

import argparse
import os
import resource
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COLD = os.environ | {"ARR_CACHE_MEGABYTES": "0", "CUDA_CACHE_DISABLE": "1"}
LENGTHS = (1000, 10000)

# The operations in a statement, and the kth statement. Each changes the vector y or the number s,
# or is a part to join.
SHAPES: dict[str, tuple[int, Callable[[int], str]]] = {
    "chain": (2, lambda k: f"y = y * x + {k}.5"),
    "turns": (2, lambda k: f"y = y * x + {k}.5"),
    "terms": (4, lambda k: f"y = y + (x - {k}.5) * (x + {k}.25)"),
    "maths": (4, lambda k: f"y = exp(-abs(y)) + {k}.5"),
    "integers": (5, lambda k: f"h = (h ^ (h >> {k % 13 + 1})) * {2 * k + 3} + i32(x)"),
    "branches": (5, lambda k: f"y = where(y > {k}.5, y - x, y * x + 1)"),
    "gathers": (5, lambda k: f"y = y + generate([n], i => x[(i * {k + 2}) % n])"),
    "stencils": (4, lambda k: f"y = (roll(y, 1) + roll(y, -1)) * 0.{k + 1}"),
    "folds": (4, lambda k: f"s = s + sum(abs(x - {k}.5))"),
    "stages": (4, lambda k: f"y = y / max(y) + {k}.5"),
    "numbers": (2, lambda k: f"s = s * f32(n) + {k}.5"),
    "concat": (10, lambda k: f"[x[{k}], s, {k}.5],"),
    "stack": (10, lambda k: f"x * x[{k}] + {k}.5,"),
}


def program(shape: str, operations: int) -> str:
    each, statement = SHAPES[shape]
    body = [statement(k) for k in range(operations // each)]
    if shape == "turns":  # a loop inside each thread, whose body cannot be cut into kernels
        body = ["y = map(x => { var y = x", "for t in range(n % 7) {", *body, "}", "y }, x)"]
    if shape in ("concat", "stack"):
        body = [f"s = sum(materialize({shape}((", *body, "))))"]
    lines = ["var y = x", "var s = f32(n)", "var h = i32(x)", *body]
    return "fn main(x: f32[n]) {\n" + "\n".join(lines) + "\ny + s + f32(h)\n}\n"


def seconds(command: list[str | Path], limit: float) -> float:
    """The processor time of all its threads, which other work on the machine disturbs least."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    try:
        subprocess.run(command, env=COLD, check=True, stdout=subprocess.DEVNULL, timeout=limit)
    except subprocess.TimeoutExpired:
        return float("inf")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help=f"of {', '.join(SHAPES)} (default: all)")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--ptx", action="store_true", help="stop at PTX, which needs no GPU")
    parser.add_argument("--timeout", type=float, default=60, metavar="S")
    options = parser.parse_args()
    arr = ROOT / "bin/arr" if (ROOT / "bin/arr").exists() else ROOT / "build/arr"
    how = ["ptx", "--arch", "sm_90"] if options.ptx else ["run", "-o", "-", "--device", options.device]

    print(f"{'shape':10}{LENGTHS[0]:>9}{LENGTHS[1]:>9}{'ratio':>8}   (ms, less those of an empty program)")
    with tempfile.NamedTemporaryFile("w", suffix=".arr") as file:

        def time(shape: str, operations: int) -> float:
            Path(file.name).write_text(program(shape, operations))
            return 1e3 * seconds([arr, *how, file.name, "fill([2 ** 16], 1.0)"], options.timeout)

        empty = min(time("chain", 0) for _ in range(2))
        for shape in options.shapes or SHAPES:
            short, long = (time(shape, operations) - empty for operations in LENGTHS)
            print(f"{shape:10}{short:9.0f}{long:9.0f}{long / max(short, 1):8.1f}", flush=True)


if __name__ == "__main__":
    main()

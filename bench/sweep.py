#!/usr/bin/env python3
"""Look for cliffs: time arr's primitives at sizes drawn from a seed, in many shapes and types, check their
answers, and print them worst first, as a fraction of the memory floor and as a ratio to the best peer."""

import argparse
import multiprocessing
import os
import re
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any

from report import Timing

MOST_WORKERS = 16
LARGE = 64 << 20  # bytes
LEAST_FRACTION, LEAST_RATIO = 0.75, 0.8

trials: Any = None  # in a worker


def start(*settings: Any) -> None:
    from trials import Trials

    global trials
    trials = Trials(*settings)


def serve(method: str, *arguments: Any) -> Any:
    return getattr(trials, method)(*arguments)


class Worker(ProcessPoolExecutor):
    def ask(self, method: str, *arguments: Any) -> Future[Any]:
        """Calls a method of trials.Trials."""
        return self.submit(serve, method, *arguments)


@dataclass
class Row:
    name: str
    streams: bool
    bytes: int = 0
    floor_ms: float = 0
    timings: dict[str, Timing] = field(default_factory=dict)

    @property
    def ms(self) -> float | None:
        return self.timings["arr"].ms

    @property
    def fraction(self) -> float:
        return self.floor_ms / self.ms if self.ms else 0

    def measure(self, worker: Worker) -> None:
        timings = worker.ask("time", self.ms if self.timings else None).result()
        self.timings |= {timing.label: timing for timing in timings}

    def best_peer(self) -> tuple[float, str] | None:
        peers = (t for t in self.timings.values() if not t.label.startswith("arr"))
        return min(((t.ms, t.label) for t in peers if t.ms), default=None)

    def misses(self) -> bool:
        best = self.best_peer()
        too_slow = self.streams and self.bytes >= LARGE and self.fraction < LEAST_FRACTION
        return not self.ms or too_slow or bool(best and best[0] < LEAST_RATIO * self.ms)

    def line(self, tunings: list[str]) -> str:
        if not self.ms:
            return f"! {self.name:52}{self.timings['arr'].problem}"
        text = f"{'!' if self.misses() else ' '} {self.name:52}{self.ms:8.3f}{self.fraction:9.2f}"
        for timing in (self.timings[label] for label in tunings):
            text += f"{self.floor_ms / timing.ms:7.2f}" if timing.ms else f" {timing.problem}"
        best = self.best_peer()
        return f"{text}{best[0] / self.ms:8.2f}  {best[1]}" if best else text


def rounds(workers: list[Worker], rows: list[Row]) -> Iterator[list[tuple[Worker, Row]]]:
    """Compiling takes most of the time, so the workers compile together, and then take turns."""
    for first in range(0, len(rows), len(workers)):
        yield list(zip(workers, rows[first:], strict=False))


def time_arr(workers: list[Worker], rows: list[Row], tunings: dict[str, str], with_eager: bool) -> None:
    for pairs in rounds(workers, rows):
        ready = [worker.ask("ready_arr", row.name, tunings, with_eager) for worker, row in pairs]
        for (worker, row), moved in zip(pairs, [each.result() for each in ready], strict=True):
            row.bytes = moved
            row.measure(worker)


def time_peers(workers: list[Worker], rows: list[Row], deadline: float) -> None:
    """No peer beats the floor, so rows that are near it are within the least ratio."""
    far = sorted((row for row in rows if 0 < row.fraction < LEAST_RATIO), key=lambda row: row.bytes < LARGE)
    left = len(far)
    for pairs in rounds(workers, far):
        ready = [worker.ask("ready_peers", row.name) for worker, row in pairs]
        if wait(ready, max(0, deadline - time.monotonic())).not_done:
            print(f"Time ran out: {left} of {len(far)} cases that need every peer have only eager PyTorch.")
            return
        for (worker, row), each in zip(pairs, ready, strict=True):
            each.result()
            row.measure(worker)
        left -= len(pairs)


def report(rows: list[Row], tunings: list[str]) -> None:
    tuned = "".join(f"{label:>7}" for label in tunings)
    print(f"  {'case':52}{'arr ms':>8}{'of floor':>9}{tuned}{'to peer':>8}")
    for row in sorted(rows, key=lambda row: (not row.misses(), row.fraction)):
        print(row.line(tunings))
    print(f"{sum(row.misses() for row in rows)} of {len(rows)} miss a target.", flush=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "patterns", nargs="*", help="only the cases whose names match one of these expressions"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=26, metavar="K", help="about 2^K elements (default: 26)")
    parser.add_argument("--peers", choices=("none", "eager", "all"), default="all", help="(default: all)")
    parser.add_argument(
        "--tune",
        action="append",
        default=[],
        metavar="SETTINGS",
        help="adds a column: arr with this ARR_TUNE",
    )
    parser.add_argument(
        "--seconds", type=float, default=600, help="then no more peers compile (default: 600)"
    )
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    deadline = time.monotonic() + options.seconds
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"  # the workers fill the cores already
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["torch"])
    settings = options.seed, 1 << options.size
    workers = [Worker(1, context, start, settings) for _ in range(min(os.cpu_count() or 1, MOST_WORKERS))]
    started = wait([worker.ask("names") for worker in workers]).done
    names = started.pop().result()
    rows = [Row(*pair) for pair in names.items() if re.search("|".join(options.patterns), pair[0])]

    tunings = {f"arr {number}": tuning for number, tuning in enumerate(options.tune, 1)}
    time_arr(workers, rows, {"arr": os.environ.get("ARR_TUNE", "")} | tunings, options.peers != "none")
    rate = workers[0].ask("copy_rate").result()  # now that the device is warm
    print(f"The floor is a copy's {rate / 1e6:.0f} GB/s.", flush=True)
    for row in rows:
        row.floor_ms = row.bytes / rate
    if options.peers == "all":
        time_peers(workers, rows, deadline)
    report(rows, list(tunings))
    for worker in workers:
        worker.shutdown()
    return not all(row.ms for row in rows)


if __name__ == "__main__":
    sys.exit(main())

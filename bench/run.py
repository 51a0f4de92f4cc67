#!/usr/bin/env python3
"""Time arr and its peers on the same resident inputs, check their answers, and print how many times as fast
as the best peer arr is. The exit status is 1 if arr failed or gave a wrong answer."""

import argparse
import json
import multiprocessing
import os
import sys
from dataclasses import asdict
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from ahead import Compilers
from report import HEADING, Row, Scale, Timing, mean_lines, row_lines

PEERS_SECONDS = 600


def serve(pipe: Connection, scale: Scale) -> None:
    from measure import Bench, describe

    bench = Bench(scale)
    while request := pipe.recv():
        try:
            pipe.send(getattr(bench, request[0])(*request[1:]))
        except Exception as failure:
            pipe.send(WorkerError(describe(failure)))


class WorkerError(Exception):
    pass


class Worker:
    """The process that measures. If a workload crashes it, hangs it or spoils its GPU, another takes over."""

    def __init__(self, scale: Scale) -> None:
        self.scale = scale
        self.process: Any = None

    def start(self) -> None:
        spawning = multiprocessing.get_context("spawn")
        self.pipe, theirs = spawning.Pipe()
        self.process = spawning.Process(target=serve, args=(theirs, self.scale))
        self.process.start()
        theirs.close()

    def ask(self, *request: str, seconds: float = PEERS_SECONDS) -> Any:
        """Calls a method of measure.Bench."""
        if not self.process:
            self.start()
        try:
            self.pipe.send(request)
            answer = (
                self.pipe.recv() if self.pipe.poll(seconds) else WorkerError(f"no end after {seconds:g} s")
            )
        except (EOFError, ConnectionError):
            self.process.join()
            answer = WorkerError(f"the process ended with status {self.process.exitcode}")
        if isinstance(answer, WorkerError):
            self.process.kill()
            self.process.join()
            self.process = None
            raise answer
        return answer

    def stop(self) -> None:
        if self.process and self.process.is_alive():
            self.pipe.send(None)
            self.process.join()


def measure_row(worker: Worker, row: Row, options: argparse.Namespace) -> None:
    try:
        row.peers = [] if options.arr_only else worker.ask("peers", row.name)
    except WorkerError as failure:
        row.peers = [Timing("all peers", problem=f"failed: {failure}")]
    if options.peers_only:
        return
    try:
        worker.ask("load", row.name)
        row.arr = worker.ask("arr", row.name, seconds=options.timeout)
        worker.ask("healthy")
    except WorkerError as failure:
        if not (row.arr and row.arr.problem):
            row.arr = Timing("arr", problem=f"FAILED: {failure}")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names",
        nargs="*",
        help="workloads, or the groups 'primitive', 'program', 'further' and 'fresh' (default: all)",
    )
    parser.add_argument("--shrink", type=int, default=1, metavar="N", help="divide the sizes by N")
    parser.add_argument("--odd", action="store_true", help="make the large extents odd, and a little smaller")
    parser.add_argument(
        "--jobs", type=int, default=(os.cpu_count() or 1) - 2, metavar="N", help="peers to compile at once"
    )
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--arr-only", action="store_true", help="time no peer; answers are still checked")
    only.add_argument("--peers-only", action="store_true")
    parser.add_argument("--all-peers", action="store_true", help="print every peer's time, not only the best")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every figure to FILE")
    parser.add_argument(
        "--timeout", type=float, default=30, metavar="S", help="for arr on a workload (default: 30)"
    )
    options = parser.parse_args()
    if options.shrink < 1:
        parser.error("--shrink must be at least 1")
    return options


def run(worker: Worker, options: argparse.Namespace) -> list[Row]:
    compilers = Compilers(options.jobs) if options.jobs > 0 and not options.arr_only else None
    groups, device = worker.ask("groups"), worker.ask("device")
    if unknown := set(options.names) - {*groups, *groups.values()}:
        sys.exit(f"unknown workloads: {' '.join(sorted(unknown))}; there are: {' '.join(groups)}")
    rows = [Row(*pair) for pair in groups.items() if not options.names or set(pair) & set(options.names)]
    if compilers:
        compilers.compile([row.name for row in rows], worker.scale)
        worker.ask("start_peers")
        compilers.wait()
    print(device, HEADING, sep="\n", flush=True)
    for done, row in enumerate(rows, 1):
        measure_row(worker, row, options)
        print(row_lines(row, options.all_peers), flush=True)
        if options.json:  # after each row, so that a run that is cut short leaves its figures
            figures = [asdict(r) | {"ratio": r.ratio()} for r in rows[:done]]
            options.json.write_text(
                json.dumps({"device": device, **asdict(worker.scale), "rows": figures}, indent=1)
            )
    return rows


def main() -> int:
    options = parse_options()
    worker = Worker(Scale(options.shrink, options.odd))
    try:
        rows = run(worker, options)
    except WorkerError as failure:
        sys.exit(f"cannot measure: {failure}")
    finally:
        worker.stop()
    for line in mean_lines(rows):
        print(line)
    return any(row.arr and row.arr.problem and not row.arr.refused for row in rows)


if __name__ == "__main__":
    sys.exit(main())

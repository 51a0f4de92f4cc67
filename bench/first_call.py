#!/usr/bin/env python3
"""Time the way from source to first result in arr and in JAX, in a warm process with every cache cold."""

import argparse
import multiprocessing
import os
import statistics
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from report import Scale

COLD = {"ARR_CACHE_MEGABYTES": "0", "CUDA_CACHE_DISABLE": "1", "JAX_ENABLE_COMPILATION_CACHE": "false"}


def first_calls(name: str, scale: Scale) -> tuple[float, float]:
    """arr's milliseconds, and those of the spelling in JAX that is soonest done."""
    from measure import batch_ms, bind_arr
    from peers import with_jax, with_torch
    from workloads import inputs_of

    inputs = inputs_of(name, scale)
    with_torch.wait()
    source, calls = (Path(__file__).parent / f"programs/{name}.arr").read_text(), []

    def compile_and_run() -> object:
        calls.append(bind_arr(source, inputs))  # so that freeing it is not timed
        return calls[0]()

    ours = batch_ms(compile_and_run, with_torch.wait, 1)[0]
    arguments = with_jax.adopt(inputs)
    spellings = with_jax.spellings(name).values()
    return ours, min(batch_ms(partial(fn, *arguments), with_jax.wait, 1)[0] for fn in spellings)


def warm_up() -> None:
    """Starts each system's compiler, and loads the libraries."""
    from peers import with_jax
    from workloads import inputs_of

    for name in ("softmax", "fft"):
        first_calls(name, Scale(256))
    left, right = with_jax.adopt(inputs_of("gemm", Scale(256)))
    with_jax.wait(left @ right)


def program_names() -> list[str]:
    from workloads import WORKLOADS

    return [name for name, workload in WORKLOADS.items() if workload.group == "program"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="workloads (default: the programs)")
    parser.add_argument("--shrink", type=int, default=1, metavar="N", help="divide the sizes by N")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="processes to share them among")
    options = parser.parse_args()
    os.environ.update(COLD)

    ratios = []
    print(f"{'workload':14}{'arr ms':>8}{'JAX ms':>8}{'arr/JAX':>9}", flush=True)
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn"), warm_up) as pool:
        names = options.names or pool.submit(program_names).result()
        times = pool.map(partial(first_calls, scale=Scale(options.shrink)), names)
        for name, (ours, theirs) in zip(names, times, strict=True):
            ratios.append(ours / theirs)
            print(f"{name:14}{ours:8.0f}{theirs:8.0f}{ratios[-1]:9.2f}", flush=True)
        print(f"geometric mean {statistics.geometric_mean(ratios):.2f}", flush=True)


if __name__ == "__main__":
    main()

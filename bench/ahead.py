"""Fills the disk caches of the peers that are slow to compile, in many processes at once."""

import importlib
import multiprocessing
import shutil
from concurrent.futures import ProcessPoolExecutor

from report import Scale

SLOWEST = (
    "mandelbrot",
    "lorenz",
    "multigrid",
    "mixture",
    "kmeans",
    "bollinger",
    "sinkhorn",
    "logistic",
    "groupby",
    "cg",
)


def build_cub(names: list[str]) -> None:
    from peers import with_cub

    if shutil.which("nvcc") and set(names) & set(with_cub.JOBS):
        with_cub.library()


def compile_torch(name: str, scale: Scale) -> None:
    import torch

    from peers import with_torch
    from workloads import inputs_of

    for label, fn in with_torch.spellings(name).items():
        if "compile" in label:
            fn(*inputs_of(name, scale))
    torch.cuda.empty_cache()


def load_torch() -> None:
    importlib.import_module("torch._inductor.compile_fx")


class Compilers:
    """They start at once, since loading torch takes as long as compiling a workload."""

    def __init__(self, jobs: int) -> None:
        spawning = multiprocessing.get_context("spawn")  # torch's compiler starts CUDA, which cannot fork
        self.pool = ProcessPoolExecutor(jobs, spawning)
        for _ in range(jobs):
            self.pool.submit(load_torch)

    def compile(self, names: list[str], scale: Scale) -> None:
        """A failure here comes again when its peer is timed, and is reported then."""
        self.pool.submit(build_cub, names)
        for name in sorted(names, key=lambda name: name not in SLOWEST):
            self.pool.submit(compile_torch, name, scale)

    def wait(self) -> None:
        self.pool.shutdown()

"""Fills the disk caches of the peers that are slow to compile, in many processes at once."""

import multiprocessing
import shutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager

from report import Scale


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


@contextmanager
def compiling_ahead(names: list[str], scale: Scale, jobs: int) -> Iterator[None]:
    """Ends once all is compiled. A failure here comes again when its peer is timed, and is reported then."""
    if jobs < 1:
        yield
        return
    spawning = multiprocessing.get_context(
        "spawn"
    )  # importing torch's compiler starts CUDA, which cannot fork
    with ProcessPoolExecutor(jobs, spawning) as pool:
        pool.submit(build_cub, names)
        for name in reversed(names):  # the programs come last, and take longest
            pool.submit(compile_torch, name, scale)
        yield

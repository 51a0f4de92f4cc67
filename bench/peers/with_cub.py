"""NVIDIA's CUB, through the functions of cub.cu, which nvcc builds on first use."""

import ctypes
import hashlib
import subprocess
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from peers import with_torch
from peers.portable import Fn


@cache
def library() -> ctypes.CDLL:
    source = Path(__file__).with_name("cub.cu")
    built = source.parent / "__pycache__" / f"cub-{hashlib.sha1(source.read_bytes()).hexdigest()}.so"
    if not built.exists():
        built.parent.mkdir(exist_ok=True)
        subprocess.run(
            ["nvcc", "-O3", "-arch=native", "-shared", "-Xcompiler=-fPIC", source, "-o", built], check=True
        )
    return ctypes.CDLL(str(built))


def call(name: str, *tensors: Tensor) -> None:
    """By CUB's convention, a first call with no scratch memory asks how much it needs."""
    function, size = getattr(library(), f"cub_{name}"), ctypes.c_size_t()
    arguments = ctypes.byref(size), len(tensors[0]), *(ctypes.c_void_p(t.data_ptr()) for t in tensors)
    status = function(None, *arguments)
    scratch = torch.empty(size.value + 1, dtype=torch.uint8, device="cuda")
    if status := status or function(ctypes.c_void_p(scratch.data_ptr()), *arguments):
        raise RuntimeError(f"CUDA error {status}")


def same_length(name: str) -> Fn:
    def run(*inputs: Tensor) -> Tensor:
        out = torch.empty_like(inputs[0])
        call(name, *inputs, out)
        return out

    return run


def histogram(x: Tensor) -> Tensor:
    counts = x.new_empty(256)
    call("histogram", x, counts)
    return counts


def keep(x: Tensor) -> Fn:
    """The count stays on the device, and is fetched only to check the answer."""
    out, count = torch.empty_like(x), x.new_empty(1, dtype=torch.int32)
    call("filter", x, out, count)
    return lambda: out[: int(count)]


JOBS: dict[str, Fn] = {name: same_length(name) for name in ("cumsum", "sort", "recurrence")}
JOBS |= {"histogram": histogram, "filter": keep}


def spellings(name: str) -> dict[str, Fn]:
    return {"cub": JOBS[name]} if name in JOBS else {}


adopt, wait = with_torch.adopt, with_torch.wait

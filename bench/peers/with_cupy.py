"""CuPy."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import cupy
import torch

from peers import further, portable
from peers.portable import Fn

JOBS: dict[str, Fn] = {name: partial(job, cupy) for name, job in portable.WHOLE.items()}
JOBS["filter"] = lambda x: x[x > 0.5]
JOBS["histogram"] = lambda x: cupy.bincount(x, minlength=256)
JOBS["sort"] = cupy.sort
JOBS["transpose"] = lambda x: x.T.copy()
JOBS["layernorm"] = partial(further.layernorm, cupy)
JOBS["bollinger"] = partial(further.bollinger, cupy)
JOBS["equalize"] = lambda x: (cupy.bincount(x.ravel(), minlength=256).cumsum() * 255 // x.size).astype("u1")[
    x
]


def spellings(name: str) -> dict[str, Fn]:
    cupy.get_default_memory_pool().free_all_blocks()  # what the last workload left
    return {"cupy": JOBS[name]} if name in JOBS else {}


def adopt(inputs: Sequence[Any]) -> Sequence[Any]:
    return [cupy.from_dlpack(v) if torch.is_tensor(v) else v for v in inputs]


def wait(_: Any) -> None:
    torch.cuda.synchronize()

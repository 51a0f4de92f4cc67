"""NumPy, where there is no GPU. It sits out the workloads whose temporaries would be vast, and those that
it lacks a routine for.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from peers import portable
from peers.portable import Fn
from peers.with_torch import repeated


def pagerank(offsets: Any, sources: Any, share: Any, steps: int) -> Any:
    """No page of the benchmark's graph lacks links, which reduceat needs."""
    n = len(share)
    return repeated(lambda rank: 0.15 / n + 0.85 * np.add.reduceat((rank * share)[sources], offsets[:-1]))(
        np.full(n, 1 / n, share.dtype), steps
    )


def groupby(key: Any, date: Any, quantity: Any, price: Any, discount: Any, tax: Any) -> Any:
    net, group = price * (1 - discount), np.where(date <= 2400, key, 6)
    return tuple(np.bincount(group, column, 7)[:6] for column in (quantity, price, net, net * (1 + tax)))


def asian(paths: int) -> Any:
    return portable.asian(np, np.random.default_rng(1).standard_normal((paths, 64), np.float32))


JOBS: dict[str, Fn] = {name: partial(job, np) for name, job in portable.WHOLE.items()} | {
    "dot": np.dot,
    "filter": lambda x: np.compress(x > 0.5, x),
    "histogram": lambda x: np.bincount(x, minlength=256),
    "sort": np.sort,
    "transpose": lambda x: np.ascontiguousarray(x.T),
    "gemm": np.matmul,
    "fft": np.fft.fft,
    "heat": repeated(partial(portable.heat_step, np)),
    "life": repeated(partial(portable.life_step, np)),
    "drawdown": lambda x: (np.maximum.accumulate(x) - x).max(),
    "pagerank": pagerank,
    "groupby": groupby,
    "logistic": repeated(partial(portable.logistic_step, np, True)),
    "asian": asian,
}


def as_arrays(result: Any) -> Any:
    return tuple(map(np.asarray, result)) if isinstance(result, tuple) else np.asarray(result)


def spellings(name: str) -> dict[str, Fn]:
    return {"numpy": lambda *arguments: as_arrays(JOBS[name](*arguments))} if name in JOBS else {}


def adopt(inputs: Sequence[Any]) -> Sequence[Any]:
    return [v.numpy() if torch.is_tensor(v) else v for v in inputs]


def wait(_: Any) -> None:
    pass

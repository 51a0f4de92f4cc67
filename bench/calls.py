#!/usr/bin/env python3
"""Time one call from Python on tiny arrays, in microseconds, beside each library's own addition."""

import importlib
import importlib.util
import operator
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

from binding import arrlang


def arrays() -> Iterator[tuple[str, Any]]:
    yield "NumPy", np.ones(8, "f4")
    yield "PyTorch, CPU", torch.ones(8)
    if torch.cuda.is_available():
        yield "PyTorch, GPU", torch.ones(8, device="cuda")
    for label, name in (("CuPy", "cupy"), ("JAX", "jax.numpy")):
        if importlib.util.find_spec(name.partition(".")[0]):
            yield label, importlib.import_module(name).ones(8, "float32")


def microseconds(call: Callable[[], Any]) -> float:
    return min(timeit.repeat(call, number=200, repeat=25)) / 200 * 1e6


def main() -> None:
    add = arrlang.compile("fn main(x: f32[n], y: f32[n]) = x + y").main
    print(f"{'x + y on':16}{'arr':>8}{'its own':>10}")
    for label, x in arrays():
        ours, theirs = (microseconds(partial(f, x, x)) for f in (add, operator.add))
        print(f"{label:16}{ours:8.1f}{theirs:10.1f}", flush=True)


if __name__ == "__main__":
    main()

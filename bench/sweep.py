#!/usr/bin/env python3
"""Look for cliffs: time arr's primitives at sizes drawn from a seed, in many shapes and types, and print
them worst first, as a fraction of the memory floor and as a ratio to eager PyTorch, which also checks the
answers."""

import argparse
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch

import libarr
from measure import GPU, describe, distance, leaves, median_ms
from peers.with_torch import wait
from run import default_library

DEVICE = "cuda" if GPU else "cpu"
TYPES = {
    "u8": torch.uint8,
    "f16": torch.float16,
    "i32": torch.int32,
    "f32": torch.float32,
    "f64": torch.float64,
    "c64": torch.complex64,
}
TOLERANCE = 2e-3


@dataclass
class Case:
    name: str
    program: str  # of x, and perhaps y
    peer: Callable[..., Any]
    inputs: Callable[[], tuple[torch.Tensor, ...]]


def data(kind: str, *shape: int) -> torch.Tensor:
    dtype = TYPES[kind]
    if dtype.is_floating_point or dtype.is_complex:
        return torch.rand(shape, device=DEVICE, dtype=dtype)
    return torch.randint(100, shape, device=DEVICE, dtype=dtype)


def arrays(kind: str, *shape: int) -> Callable[[], tuple[torch.Tensor, ...]]:
    return lambda: (data(kind, *shape),)


def vectors(draw: random.Random, size: int) -> Iterator[Case]:
    for kind in TYPES:
        n = draw.randrange(size // 2, size) | 1
        yield Case(f"map {kind}[{n}]", "x * x + x", lambda x: torch.addcmul(x, x, x), arrays(kind, n))
        if kind != "f16":
            yield Case(f"sum {kind}[{n}]", "sum(x)", torch.sum, arrays(kind, n))
            yield Case(f"cumsum {kind}[{n}]", "cumsum(x)", lambda x: x.cumsum(0), arrays(kind, n))
    for name, view in (("unaligned", slice(1, None)), ("strided", slice(None, None, 2))):
        yield Case(f"map {name}", "x + 1", lambda x: x + 1, partial(lambda v: (data("f32", size)[v],), view))
        yield Case(f"sum {name}", "sum(x)", torch.sum, partial(lambda v: (data("f32", size)[v],), view))
    for n in (draw.randrange(1 << k, 2 << k) for k in range(10, size.bit_length() - 2, 4)):
        yield Case(f"sum f32[{n}]", "sum(x)", torch.sum, arrays("f32", n))
    yield Case("argmax", "argmax(x)", torch.argmax, arrays("f32", size))
    last = "fold((p, q) => if q > 90 { q } else { p }, 0, x)"
    yield Case("ordered fold", last, lambda x: x[x > 90][-1], arrays("i32", size))
    for share in (0.01, 0.5, 0.99):
        keep = partial(lambda s, x: x[x < s], share)
        yield Case(f"filter {share:.0%}", f"x[x < {share}]", keep, arrays("f32", size - 1))


def matrices(draw: random.Random, size: int) -> Iterator[Case]:
    for power in range(1, size.bit_length() - 3, 3):
        n = draw.randrange(1 << power, 2 << power)
        for axis in (0, 1):
            shape = (size // n, n) if axis else (n, size // n)
            peers = {"sum": torch.sum, "cumsum": torch.cumsum, "softmax": torch.softmax}
            for name, peer in peers.items():
                program = f"{name}(x, axis={axis})"
                yield Case(
                    f"{name} {list(shape)} axis {axis}",
                    program,
                    partial(peer, dim=axis),
                    arrays("f32", *shape),
                )
    for order in ([1, 0], [0, 2, 1], [2, 1, 0], [1, 2, 0], [0, 3, 1, 2], [3, 2, 1, 0]):
        side = size ** (1 / len(order))
        extents = [draw.randrange(int(side * 0.7), int(side * 1.2)) for _ in order]
        permute = partial(lambda o, x: x.permute(o).contiguous(), order)
        yield Case(
            f"transpose {extents} to {order}", f"transpose(x, {order})", permute, arrays("f32", *extents)
        )


def segments(size: int, exponent: float) -> tuple[torch.Tensor, ...]:
    lengths = (8 / torch.rand(size // 32, device=DEVICE).clamp(min=1e-7) ** exponent).long()
    offsets = torch.nn.functional.pad(lengths.cumsum(0), (1, 0))
    return data("f32", int(offsets[-1])), offsets


def irregular(draw: random.Random, size: int) -> Iterator[Case]:
    for power in range(1, size.bit_length() - 3, 5):
        bins = draw.randrange(1 << power, 2 << power)
        for name, spread in (("even", bins), ("one", 1)):
            keys = partial(lambda s: (torch.randint(s, (size,), device=DEVICE, dtype=torch.int32),), spread)
            count = partial(torch.bincount, minlength=bins)
            yield Case(f"histogram {bins} {name}", f"histogram(x, {bins})", count, keys)
    for name, exponent in (("even", 0.1), ("heavy-tailed", 0.7)):
        add = lambda x, y: torch.segment_reduce(x, "sum", offsets=y)  # noqa: E731
        yield Case(f"segments {name}", "foldSeg((+), 0, x, y)", add, partial(segments, size, exponent))
    for n in (draw.randrange(4, 40), draw.randrange(200, 2000), size // 4):
        rows = arrays("f32", size // 4 // n, n)
        yield Case(f"sort rows of {n}", "sort(x)", lambda x: x.sort().values, rows)
        yield Case(f"argsort rows of {n}", "argsort(x)", lambda x: x.argsort(stable=True), rows)


def bytes_in(tensors: Any) -> int:
    return sum(t.numel() * t.element_size() for t in tensors)


def measure(case: Case, library: Path, bytes_per_ms: float) -> tuple[float, float, float]:
    """arr's time, its fraction of the floor, and its ratio to the peer."""
    inputs = case.inputs()
    peer_ms, expected = median_ms(lambda: case.peer(*inputs), wait)
    with ExitStack() as cleanup:
        source = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / "case.arr"
        source.write_text(f"fn main({', '.join('xy'[: len(inputs)])}) = {case.program}\n")
        call = libarr.Call(library, source, inputs, cleanup)
        call.run()
        call.wait()
        ms = median_ms(call.run, call.wait)[0]
        for got, want in zip(call.results(), leaves(expected), strict=True):
            if got.shape != want.shape or not distance(got, want) <= TOLERANCE:
                raise libarr.ArrError("WRONG")
        return ms, (bytes_in(inputs) + bytes_in(call.results())) / bytes_per_ms / ms, peer_ms / ms


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only the cases with one of these in their names")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--size", type=int, default=26, metavar="K", help="about 2^K elements (default: 26)")
    parser.add_argument("--library", type=Path, default=default_library(), help="libarr.so")
    options = parser.parse_args()

    draw, size, rows, failures = random.Random(options.seed), 1 << options.size, [], 0
    large = data("f32", 4 * size)
    bytes_per_ms = 2 * bytes_in([large]) / median_ms(large.clone, wait)[0]
    print(f"The floor is a copy's {bytes_per_ms / 1e6:.0f} GB/s.", flush=True)
    for case in (*vectors(draw, size), *matrices(draw, size), *irregular(draw, size)):
        try:
            if any(name in case.name for name in options.names or [""]):
                rows.append((*measure(case, options.library, bytes_per_ms), case.name))
        except libarr.ArrError as failure:
            failures += 1
            print(f"{case.name}: {describe(failure)}", flush=True)
    print(f"{'case':48}{'arr ms':>9}{'of floor':>10}{'to torch':>10}")
    for ms, fraction, ratio, name in sorted(rows, key=lambda row: row[1]):
        print(f"{name:48}{ms:9.3f}{fraction:10.2f}{ratio:10.2f}")
    return failures > 0


if __name__ == "__main__":
    sys.exit(main())

"""The sweep's cases: each primitive in many shapes and types, at sizes drawn from a seed."""

import math
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor

from measure import GPU
from peers.portable import Fn
from peers.with_torch import EAGER

DEVICE = "cuda" if GPU else "cpu"
TYPES = {
    "u8": torch.uint8,
    "f16": torch.float16,
    "i32": torch.int32,
    "f32": torch.float32,
    "f64": torch.float64,
    "c64": torch.complex64,
}
RECURRENCE = "scan((p, q) => (p.0 * q.0, q.0 * p.1 + q.1), (1, 0), (x, y)).1"


@dataclass
class Case:
    name: str
    program: str  # of x, and perhaps y
    inputs: Callable[[], Tensor | tuple[Tensor, ...]]
    torch: Fn  # also gives the reference answer
    numpy: Fn | None = None  # for JAX and CuPy, whose module comes first
    workload: str = ""  # one of run.py's that is the same job, and lends its spellings
    streams: bool = True  # one pass over the inputs and the results could do it


def data(kind: str, *shape: int) -> Tensor:
    dtype = TYPES[kind]
    if dtype.is_floating_point or dtype.is_complex:
        return torch.rand(shape, device=DEVICE, dtype=dtype)
    return torch.randint(100, shape, device=DEVICE, dtype=dtype)


def two(kind: str, *shape: int) -> tuple[Tensor, ...]:
    return data(kind, *shape), data(kind, *shape)


def around(draw: random.Random, size: int) -> int:
    return draw.randrange(size, 2 * size)


def softmax(xp: Any, x: Any, axis: int) -> Any:
    e = xp.exp(x - x.max(axis, keepdims=True))
    return e / e.sum(axis, keepdims=True)


def cumsum(x: Tensor, axis: int) -> Tensor:
    """PyTorch gives a column one thread, which takes seconds over a long one and drifts."""
    return (
        x.T.contiguous().cumsum(1).T.contiguous()
        if axis < x.dim() - 1 and len(x) > 1 << 14
        else x.cumsum(axis)
    )


def basics(label: str, inputs: Callable[[], Tensor], names: str = "map sum cumsum") -> Iterator[Case]:
    cases = {
        "map": ("x * x", inputs, lambda x: x * x, lambda _, x: x * x),
        "sum": ("sum(x)", inputs, torch.sum, lambda xp, x: xp.sum(x)),
        "cumsum": ("cumsum(x)", inputs, lambda x: x.cumsum(0), lambda xp, x: xp.cumsum(x)),
    }
    return (Case(f"{name} {label}", *cases[name]) for name in names.split())


def vectors(draw: random.Random, size: int) -> Iterator[Case]:
    for kind, dtype in TYPES.items():
        n = around(draw, 2 * size // dtype.itemsize) | 1
        names = "map" if kind == "f16" else "map sum cumsum"  # the sums would overflow
        yield from basics(f"{kind}[{n}]", partial(data, kind, n), names)
    for n in (*(around(draw, 1 << k) for k in range(10, size.bit_length() - 2, 4)), 16 * size):
        yield from basics(f"f32[{n}]", partial(data, "f32", n))
    for kind in ("u8", "f32"):
        n = 4 * size // TYPES[kind].itemsize
        yield from basics(f"{kind} unaligned", partial(lambda *a: data(*a)[1:], kind, n), "map sum")
    yield from basics("f32 unaligned", lambda: data("f32", size)[1:], "cumsum")
    yield from basics("f32 strided", lambda: data("f32", size)[::2])


def tuples(draw: random.Random, size: int) -> Iterator[Case]:
    n = around(draw, size // 2)
    one, pair = partial(data, "f32", n), partial(two, "f32", n)
    yield Case("argmax", "argmax(x)", one, torch.argmax, lambda xp, x: xp.argmax(x))
    both = "fold((p, q) => (min(p.0, q.0), max(p.1, q.1)), (inf, -inf), (x, y))"
    yield Case("fold of pairs", both, pair, lambda x, y: (x.min(), y.max()))
    last = "fold((p, q) => if q > 90 { q } else { p }, 0, x)"
    yield Case("ordered fold", last, partial(data, "i32", n), lambda x: x[x > 90][-1])
    yield Case("ordered scan of pairs", RECURRENCE, pair, EAGER["recurrence"], workload="recurrence")
    for share in (0.01, 0.5, 0.99):
        shifted = partial(lambda s: data("f32", n) + (s - 0.5), share)
        yield Case(f"filter {share:.0%}", "x[x > 0.5]", shifted, EAGER["filter"], workload="filter")
    for kind in ("u8", "f64"):
        kept = "x[x > 49]" if kind == "u8" else "x[x > 0.5]"
        keep = partial(lambda limit, x: x[x > limit], 49 if kind == "u8" else 0.5)
        yield Case(f"filter {kind}", kept, partial(data, kind, n), keep)


def matrices(draw: random.Random, size: int) -> Iterator[Case]:
    spellings: dict[str, tuple[Fn, Fn]] = {
        "sum": (torch.sum, lambda xp, x, axis: xp.sum(x, axis)),
        "cumsum": (cumsum, lambda xp, x, axis: xp.cumsum(x, axis)),
        "softmax": (torch.softmax, softmax),
    }
    for power in (1, 3, 4, 6, 8, 10, 12, 14, 17, 20, 23):
        n = around(draw, 1 << power)
        for axis in (0, 1) if 4 * n < size else ():
            shape = (size // n, n) if axis else (n, size // n)
            for name, (eager, numpy) in spellings.items():
                yield Case(
                    f"{name} {list(shape)} axis {axis}",
                    f"{name}(x, axis={axis})",
                    partial(data, "f32", *shape),
                    partial(lambda f, k, x: f(x, k), eager, axis),
                    partial(numpy, axis=axis),
                )


def products(draw: random.Random, size: int) -> Iterator[Case]:
    def inputs(kind: str, rows: int, columns: int) -> tuple[Tensor, ...]:
        return data(kind, rows) / 64, data(kind, rows, columns)

    for kind, power in (("f32", 5), ("f32", 10), ("f16", 15)):
        columns = 8 * around(draw, min(1 << power, size // 64))
        rows = 4 * size // TYPES[kind].itemsize // columns
        made = partial(inputs, kind, rows, columns)
        yield Case(
            f"vector times {kind}{[rows, columns]}", "x @ y", made, torch.matmul, lambda _, x, y: x @ y
        )


def transposes(draw: random.Random, size: int) -> Iterator[Case]:
    def case(kind: str, extents: list[int], order: list[int]) -> Case:
        return Case(
            f"transpose {kind}{extents} to {order}",
            f"transpose(x, {order})",
            partial(data, kind, *extents),
            lambda x: x.permute(order).contiguous(),
            lambda xp, x: xp.transpose(x, order).copy(),
        )

    def extents(rank: int, count: int = size) -> list[int]:
        return [int(count ** (1 / rank) * draw.uniform(0.7, 1.2)) for _ in range(rank)]

    for order in (
        [1, 0],
        [0, 2, 1],
        [2, 1, 0],
        [1, 2, 0],
        [1, 0, 2],
        [0, 3, 1, 2],
        [0, 2, 1, 3],
        [3, 2, 1, 0],
    ):
        yield case("f32", extents(len(order)), order)
    for kind in ("u8", "f16", "f64"):
        yield case(kind, extents(2, 4 * size // TYPES[kind].itemsize), [1, 0])
    for thin in (draw.randrange(2, 6), draw.randrange(9, 30)):
        yield case("f32", [size // thin, thin], [1, 0])
        yield case("f32", [thin, size // thin], [1, 0])


def histograms(draw: random.Random, size: int) -> Iterator[Case]:
    for bins in (around(draw, 1 << power) for power in (1, 6, 11, 13, 15, 19, 23)):
        for name, spread in (("even", bins), ("in one", 1)):
            yield Case(
                f"histogram {bins} {name}",
                f"histogram(x, {bins})",
                partial(torch.randint, spread, (size,), device=DEVICE, dtype=torch.int32),
                partial(torch.bincount, minlength=bins),
                partial(lambda n, xp, x: xp.bincount(x, **{length_keyword(xp): n}), bins),
                streams=False,
            )


def length_keyword(xp: Any) -> str:
    return "length" if xp.__name__ == "jax.numpy" else "minlength"


def segmented(size: int, least: int, exponent: float) -> tuple[Tensor, ...]:
    lengths = (least / torch.rand(size // least // 2, device=DEVICE).clamp(min=1e-7) ** exponent).long()
    offsets = torch.nn.functional.pad(lengths.cumsum(0), (1, 0))
    return data("f32", int(offsets[-1])), offsets


def segments(_: random.Random, size: int) -> Iterator[Case]:
    for name, least, exponent in (
        ("even, short", 16, 0.1),
        ("even, long", 1000, 0.1),
        ("heavy-tailed", 8, 0.7),
    ):
        yield Case(
            f"segments {name}",
            "foldSeg((+), 0, x, y)",
            partial(segmented, size, least, exponent),
            lambda x, y: torch.segment_reduce(x, "sum", offsets=y, unsafe=True),
        )


def sorts(draw: random.Random, size: int) -> Iterator[Case]:
    size //= 4
    lengths = (
        around(draw, 8),
        around(draw, 64),
        draw.randrange(257, 300),
        around(draw, 1024),
        around(draw, 1 << 14),
    )
    rows = [("f32", [math.ceil(size / n), n]) for n in lengths]
    for kind, shape in rows + [(kind, [around(draw, size)]) for kind in ("u8", "f32", "f64")]:
        keys = partial(data, kind, *shape)
        workload = "sort" if (kind, len(shape)) == ("f32", 1) else ""
        by_key, by_place = (lambda xp, x: xp.sort(x)), (lambda xp, x: xp.argsort(x))
        yield Case(f"sort {kind}{shape}", "sort(x)", keys, lambda x: x.sort().values, by_key, workload, False)
        yield Case(
            f"argsort {kind}{shape}",
            "argsort(x)",
            keys,
            partial(torch.argsort, stable=True),
            by_place,
            "",
            False,
        )


def draw_cases(seed: int, size: int) -> dict[str, Case]:
    draw = random.Random(seed)
    groups = (vectors, tuples, matrices, products, transposes, histograms, segments, sorts)
    return {case.name: case for group in groups for case in group(draw, size)}

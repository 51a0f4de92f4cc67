"""The workloads and their inputs. programs/NAME.arr takes the same arguments in the same order."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from report import Scale

Arguments = tuple[Any, ...]


class Source:
    """Random inputs. `shrink` divides the large extents, and `odd` makes them odd."""

    def __init__(self, shrink: int, odd: bool = False) -> None:
        self.shrink, self.odd = shrink, odd
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        torch.manual_seed(1)

    def uneven(self, extent: int) -> int:
        return extent * 10 // 11 | 1 if self.odd else extent

    def n(self, log2: int, least: int = 64) -> int:
        return self.uneven(max(least, (1 << log2) // self.shrink))

    def side(self, extent: int, least: int = 32) -> int:
        return self.uneven(max(least, extent // math.isqrt(self.shrink)))

    def square(self, extent: int) -> tuple[int, int]:
        return self.side(extent), self.side(extent)

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, device=self.device)

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, device=self.device)

    def integers(self, below: int, *shape: int) -> Tensor:
        return torch.randint(below, shape, device=self.device, dtype=torch.int32)


def vector(s: Source) -> Arguments:
    return (s.uniform(s.n(28)),)


def matrix(s: Source) -> Arguments:
    return (s.uniform(*s.square(16384)),)


def options(s: Source) -> Arguments:
    return tuple(low + 9 * s.uniform(s.n(26)) for low in (20, 20, 0.25))


def blobs(s: Source) -> Arguments:
    centres = 10 * s.normal(32, 8)
    return centres + s.normal(32, 8), centres[s.integers(32, s.n(23))] + s.normal(s.n(23), 8), 10


def plane(s: Source) -> Arguments:
    re, im = (torch.linspace(*ends, s.side(4096, 512), device=s.device) for ends in ((-2, 1), (-1.2, 1.2)))
    return re, im, 512


def graph(s: Source) -> Arguments:
    """Incoming edges in CSR form, with heavy-tailed degrees."""
    n = s.n(22)
    degree = (6 / s.uniform(n).clamp(min=1e-7) ** 0.65).int()
    offsets = torch.nn.functional.pad(degree.cumsum(0), (1, 0)).int()
    sources = s.integers(n, int(offsets[-1]))
    return offsets, sources, 1 / torch.bincount(sources, minlength=n).clamp(min=1).float(), 10


def orders(s: Source) -> Arguments:
    n = s.n(27)
    return s.integers(6, n), s.integers(2500, n), *(s.uniform(n) for _ in range(4))


def signal(s: Source) -> Arguments:
    return s.normal(s.n(26, 4096) // 512 * 512), torch.hann_window(1024, device=s.device)


def labelled(s: Source) -> Arguments:
    return 0 * s.normal(128), s.normal(s.n(22), 128), s.uniform(s.n(22)).round(), 20


def medium(s: Source) -> Arguments:
    side = s.uneven(max(32, round(384 / s.shrink ** (1 / 3))))
    return s.normal(side, side, side), 0.1 + 0.2 * s.uniform(side, side, side), 24


def chemicals(s: Source) -> Arguments:
    return 0.5 + 0.5 * s.uniform(*s.square(4096)), 0.25 * s.uniform(*s.square(4096)), 60


def activations(s: Source) -> Arguments:
    return s.normal(s.n(17), 1024), s.uniform(1024), s.normal(s.n(17), 1024)


def edges(s: Source) -> Arguments:
    return s.integers(s.n(22), s.n(25)), s.integers(s.n(22), s.n(25)), s.n(22), 6


@dataclass(frozen=True)
class Workload:
    group: str
    inputs: Callable[[Source], Arguments]
    tolerance: float  # on |result - reference| / |reference|


def primitive(inputs: Callable[[Source], Arguments], tolerance: float = 1e-4) -> Workload:
    return Workload("primitive", inputs, tolerance)


def program(inputs: Callable[[Source], Arguments], tolerance: float = 1e-3) -> Workload:
    return Workload("program", inputs, tolerance)


def further(inputs: Callable[[Source], Arguments], tolerance: float = 1e-3) -> Workload:
    return Workload("further", inputs, tolerance)


WORKLOADS = {
    "saxpy": primitive(lambda s: (2.5, *vector(s), *vector(s))),
    "dot": primitive(lambda s: (*vector(s), *vector(s))),
    "rowsum": primitive(lambda s: (s.uniform(s.n(24), 12),)),
    "colsum": primitive(matrix),
    "cumsum": primitive(vector, 1e-3),
    "filter": primitive(vector, 0),
    "histogram": primitive(lambda s: (s.integers(256, s.n(28)),), 0),
    "sort": primitive(lambda s: (s.normal(s.n(26)),), 0),
    "transpose": primitive(matrix, 0),
    "softmax": primitive(lambda s: (s.normal(s.n(15), 4096),)),
    "blackscholes": primitive(options),
    "gemm": primitive(lambda s: (s.normal(*s.square(4096)),) * 2),
    "fft": primitive(lambda s: (torch.view_as_complex(s.normal(s.n(16), 1024, 2)),)),
    "heat": program(lambda s: (s.uniform(*s.square(8192)), 100)),
    "life": program(lambda s: (s.integers(2, *s.square(8192)).byte(), 100), 0),
    "harris": program(lambda s: (s.uniform(*s.square(8192)),)),
    "nbody": program(lambda s: tuple(s.uniform(s.side(65536)) for _ in range(4))),
    "kmeans": program(blobs),
    "mandelbrot": program(plane, 2e-2),
    "cg": program(lambda s: (s.normal(*s.square(1024)).double(), 1e-12, 500)),
    "recurrence": program(lambda s: (s.uniform(s.n(27)), s.normal(s.n(27)))),
    "drawdown": program(lambda s: (s.normal(s.n(27)).cumsum(0),)),
    "pagerank": program(graph),
    "groupby": program(orders),
    "stats": program(vector),
    "welch": program(signal),
    "logistic": program(labelled),
    "asian": program(lambda s: (s.n(22, 1 << 17),), 2e-2),  # each system draws its own numbers
    "wave": further(medium),
    "jacobi": further(lambda s: (s.uniform(*s.square(4096)), 1e-6, 100)),
    "grayscott": further(chemicals),
    "layernorm": further(activations),
    "chamfer": further(lambda s: (s.uniform(s.side(65536), 3), s.uniform(s.side(49152), 3))),
    "components": further(edges, 0),
    "lorenz": further(lambda s: (*(5 + s.uniform(s.n(22)) for _ in range(3)), 200)),
    "sinkhorn": further(lambda s: (s.uniform(s.side(32768), s.side(4096)), 20)),
    "equalize": further(lambda s: ((256 * s.uniform(*s.square(16384)) ** 2).byte(),), 1e-2),
    "bollinger": further(lambda s: (s.normal(s.n(15), 4096),), 1e-2),
}


def cpu_shrink(name: str) -> int:
    """Gives sizes at which a few cores take some tens of milliseconds."""
    return 64 if name in ("heat", "nbody", "kmeans", "mandelbrot", "logistic", "asian") else 16


def inputs_of(name: str, scale: Scale) -> Arguments:
    shrink = scale.shrink * (1 if torch.cuda.is_available() else cpu_shrink(name))
    return WORKLOADS[name].inputs(Source(shrink, scale.odd))

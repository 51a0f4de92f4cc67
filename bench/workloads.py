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


def fluid(s: Source) -> Arguments:
    """Near rest, with a twentieth of the cells solid."""
    rest = torch.tensor([16, 4, 4, 4, 4, 1, 1, 1, 1], device=s.device)[:, None, None] / 36
    return rest * (0.8 + 0.4 * s.uniform(9, *s.square(2048))), s.uniform(*s.square(2048)) < 0.05, 30


def clusters(s: Source) -> Arguments:
    centres, n = s.normal(16, 16), s.n(21, 4096)
    return centres + 0.5 * s.normal(16, 16), centres[s.integers(16, n)] + s.normal(n, 16), 5


def markov(s: Source) -> Arguments:
    return s.normal(64, 64).log_softmax(1), s.normal(256, 64).log_softmax(0), s.integers(256, 64, s.n(14))


def series(s: Source) -> Arguments:
    """Their table has 222 antidiagonals after the first, which the peers take three at a time."""
    return tuple(s.normal(s.n(16), length).cumsum(1) for length in (128, 96))


def particles(s: Source) -> Arguments:
    """Ends with the spectrum that turns counts of particles into a potential."""
    n, g = s.n(23, 4096), s.side(512)
    k = 2 * math.pi * torch.fft.fftfreq(g, device=s.device)
    green = g * g / n / (k[:, None] ** 2 + k[: g // 2 + 1] ** 2)
    green[0, 0] = 0
    return g * s.uniform(n), g * s.uniform(n), s.normal(n), s.normal(n), green, 8


def training(s: Source) -> Arguments:
    n = s.n(27)
    return 0.02 * s.normal(n), s.normal(n), 1e-4 * s.normal(n), 1e-8 * s.uniform(n), 100


def predictions(s: Source) -> Arguments:
    n, words = s.side(8192), s.side(50304)
    return (3 * s.normal(n, words)).bfloat16(), s.integers(words, n)


def charges(s: Source) -> Arguments:
    """Each side can be halved four times."""
    f = s.normal(16 * s.side(256, 4), 16 * s.side(256, 4))
    return f - f.mean(), 10


def rays(s: Source) -> Arguments:
    n = s.n(19)
    return s.normal(n, 192), s.uniform(n, 192, 3), 2 + (s.uniform(n, 193) / 24).cumsum(1)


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


def fresh(inputs: Callable[[Source], Arguments], tolerance: float = 1e-5) -> Workload:
    return Workload("fresh", inputs, tolerance)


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
    "lattice": fresh(fluid),
    "mixture": fresh(clusters, 1e-3),  # a variance is the difference of two long sums
    "viterbi": fresh(markov, 0),  # every system does the same additions
    "dtw": fresh(series),
    "plasma": fresh(particles, 1e-4),  # the charges add up in any order
    "adam": fresh(training, 1e-4),  # 1 - 0.999^100 loses digits in f32
    "entropy": fresh(predictions, 1e-3),  # a few elements round to the next bf16
    "bilateral": fresh(lambda s: (s.uniform(*s.square(4096)),)),
    "multigrid": fresh(charges, 1e-4),  # a residual is far smaller than its terms
    "render": fresh(rays),
}


def cpu_shrink(name: str) -> int:
    """Gives sizes at which a few cores take some tens of milliseconds."""
    return 64 if name in ("heat", "nbody", "kmeans", "mandelbrot", "logistic", "asian") else 16


def inputs_of(name: str, scale: Scale) -> Arguments:
    shrink = scale.shrink * (1 if torch.cuda.is_available() else cpu_shrink(name))
    return WORKLOADS[name].inputs(Source(shrink, scale.odd))

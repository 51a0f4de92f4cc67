"""PyTorch, eager and compiled. The eager spelling of each workload is also its reference."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import torch
import torch._inductor.config
from torch import Tensor

from peers import fresh, further, portable
from peers.portable import Fn

# Kernels are compiled ahead by many processes, and must be chosen among later, when the device is quiet.
torch._inductor.config.autotune_local_cache = False
torch._inductor.config.compile_threads = 1


def repeated(step: Fn) -> Fn:
    """f(state, *rest, steps): `state = step(state, *rest)`, `steps` times, from Python."""

    def run(state: Any, *rest: Any) -> Any:
        for _ in range(rest[-1]):
            state = step(state, *rest[:-1])
        return state

    return run


def kmeans_step(onehot: bool, centres: Tensor, points: Tensor) -> Tensor:
    nearest = portable.nearest(centres, points)
    member = (nearest[:, None] == torch.arange(len(centres), device=points.device)).float()
    total = member.T @ points if onehot else torch.zeros_like(centres).index_add(0, nearest, points)
    return total / member.sum(0).clamp(min=1)[:, None]


def mandelbrot(escape_32: Fn, re: Tensor, im: Tensor, limit: int) -> Any:
    zero = re.new_zeros(len(im), len(re))
    return repeated(escape_32)((zero, zero.clone(), zero.int()), re, im, limit // 32)[2]


def cg(step: Fn, b: Tensor, tolerance: float, limit: int) -> Tensor:
    state = (0 * b, b.clone(), b.clone(), (b * b).sum())
    for _ in range(limit):
        if state[3].item() <= tolerance:
            break
        state = step(*state)
    return state[0]


def asian(device: str, paths: int) -> Any:
    return portable.asian(torch, torch.randn(paths, 64, device=device))


def drawdown(x: Tensor) -> Tensor:
    return (x.cummax(0).values - x).max()


def nbody_in_pieces(x: Tensor, y: Tensor, z: Tensor, mass: Tensor) -> Any:
    """All the pairs at once would not fit in memory."""
    pieces = [portable.nbody(torch, x, y, z, mass, slice(i, i + 4096)) for i in range(0, len(x), 4096)]
    return tuple(torch.cat(axis) for axis in zip(*pieces, strict=True))


def recurrence_by_doubling(a: Tensor, b: Tensor) -> Tensor:
    a, b = a.clone(), b.clone()
    for reach in (1 << k for k in range((len(a) - 1).bit_length())):
        a[reach:], b[reach:] = portable.affine((a[:-reach], b[:-reach]), (a[reach:], b[reach:]))
    return b


def recurrence_by_scan(a: Tensor, b: Tensor) -> Any:
    from torch._higher_order_ops.associative_scan import associative_scan

    return associative_scan(portable.affine, (a, b), 0, combine_mode="pointwise")[1]


@lru_cache(maxsize=1)  # built once, outside the timing
def adjacency(offsets: Tensor, sources: Tensor, n: int) -> Tensor:
    ones = torch.ones(len(sources), device=sources.device)
    return torch.sparse_csr_tensor(offsets, sources, ones, (n, n))


def pagerank(offsets: Tensor, sources: Tensor, share: Tensor, steps: int) -> Any:
    n = len(share)
    links = adjacency(offsets, sources, n)
    return repeated(lambda rank: 0.15 / n + 0.85 * (links @ (rank * share)))(
        share.new_full((n,), 1 / n), steps
    )


def chamfer(least: Fn, a: Tensor, b: Tensor) -> Any:
    return further.chamfer(lambda cloud: torch.stack(cloud.unbind(1)), least, a, b)


def closest(p: Tensor, q: Tensor) -> Any:
    return further.squared_distances(p, q).amin(1)


def closest_in_pieces(p: Tensor, q: Tensor) -> Any:
    return torch.cat([closest(piece, q) for piece in p.split(4096, 1)])


def jacobi(step: Fn, u: Tensor, tolerance: float, limit: int) -> Tensor:
    for _ in range(limit):
        u, change = step(u)
        if change.item() <= tolerance:
            break
    return u


def wave(step: Fn, start: Tensor, speed: Tensor, steps: int) -> Any:
    return repeated(step)((start, start.clone()), speed, steps)[0]


def components(step: Fn, source: Tensor, to: Tensor, n: int, steps: int) -> Any:
    return repeated(step)(torch.arange(n, dtype=torch.int32, device=to.device), source, to.long(), steps)


def sinkhorn(prepare: Callable[[Fn], Fn], blas: bool) -> Fn:
    start, total = prepare(lambda cost: (-10 * cost).exp()), prepare(further.transport_cost)
    step = prepare(lambda *rest: further.sinkhorn_step(blas, *rest))

    def run(cost: Tensor, steps: int) -> Any:
        kernel = start(cost)
        return total(*repeated(step)(tuple(map(cost.new_ones, cost.shape)), kernel, steps), kernel, cost)

    return run


def equalize(look_up: Fn, image: Tensor) -> Any:
    levels = torch.bincount(image.flatten(), minlength=256).cumsum(0) * 255 // image.numel()
    return look_up(levels.byte(), image)


def lattice(step: Fn, start: Tensor, solid: Tensor, steps: int) -> Any:
    return torch.stack(repeated(step)(start.unbind(), solid, steps))


def mixture(step: Fn, start: Tensor, points: Tensor, steps: int) -> Any:
    return repeated(step)(fresh.mixture_start(torch, start), points, steps)


def viterbi(step: Fn, move: Tensor, emit: Tensor, seen: Tensor) -> Any:
    score, trail = emit[seen[0]], []
    for symbols in seen[1:]:
        score, before = step(score, symbols, move, emit)
        trail.append(before)
    best, last = score.max(1)
    path = [last[:, None]]
    for before in reversed(trail):
        path.append(before.gather(1, path[-1]).long())
    return torch.stack(path[::-1])[:, :, 0].byte(), best


def dtw_3_steps(state: Any, xs: Tensor, tape: Tensor) -> Any:
    """The window's place is a tensor, so that one compiled function serves every turn."""
    diagonals, at = state
    across = torch.arange(xs.shape[1], device=xs.device)
    for back in (1, 2, 3):
        diagonals = fresh.dtw_step(torch, diagonals, xs, tape[:, at - back + across])
    return diagonals, at - 3


def dtw(three_steps: Fn, xs: Tensor, ys: Tensor) -> Any:
    start, tape = fresh.dtw_start(torch, xs, ys)
    steps = tape.shape[1] - xs.shape[1]
    at = torch.full((1,), steps, device=xs.device)
    return repeated(three_steps)((start, at), xs, tape, steps // 3)[0][1][:, -1].contiguous()


def plasma(deposit: Fn, push: Fn, *arguments: Any) -> Any:
    """The compiler has no code for complex numbers, so the field is left to the eager functions."""

    def step(p: Any, green: Tensor) -> Any:
        return push(p, fresh.field(torch, deposit(len(green), *p[:2]), green))

    return repeated(step)(arguments[:4], *arguments[4:])


def bilateral(blur: Fn, image: Tensor) -> Any:
    """Compiled with the rest, the border would put clamps in all 49 reads, and take many seconds more."""
    return blur(torch.nn.functional.pad(image[None], (3,) * 4, "replicate")[0])


def multigrid(cycle: Fn, f: Tensor, cycles: int) -> Any:
    return repeated(cycle)(torch.zeros_like(f), f, cycles)


def either_way(prepare: Callable[[Fn], Fn]) -> dict[str, Fn]:
    """The workloads that can be run as they are or compiled: `prepare` gets the part to compile."""

    def bound(fn: Fn, *first: Any) -> Fn:
        return prepare(lambda *rest: fn(*first, *rest))

    grayscott, lorenz = (
        repeated(bound(further.grayscott_step, torch)),
        repeated(bound(further.lorenz_steps, 5)),
    )
    return {name: bound(job, torch) for name, job in portable.WHOLE.items()} | {
        "transpose": prepare(lambda x: x.T.contiguous()),
        "blackscholes": bound(portable.black_scholes, torch, torch),
        "heat": repeated(bound(portable.heat_step, torch)),
        "life": repeated(bound(portable.life_step, torch)),
        "kmeans": repeated(bound(kmeans_step, True)),
        "mandelbrot": partial(mandelbrot, bound(portable.escape_steps, torch, 32)),
        "cg": partial(cg, bound(portable.cg_step, torch)),
        "drawdown": prepare(drawdown),
        "groupby": bound(portable.groupby, torch),
        "logistic": repeated(bound(portable.logistic_step, torch, True)),
        "asian": bound(asian, "cuda" if torch.cuda.is_available() else "cpu"),
        "wave": partial(wave, bound(further.wave_step, torch)),
        "jacobi": partial(jacobi, bound(further.jacobi_step, torch)),
        "grayscott": lambda u, v, steps: grayscott((u, v), steps),
        "layernorm": bound(further.layernorm, torch),
        "chamfer": bound(chamfer, closest),
        "components": partial(components, bound(further.components_step, torch)),
        "lorenz": lambda x, y, z, steps: lorenz((x, y, z), steps // 5),
        "sinkhorn": sinkhorn(prepare, True),
        "equalize": partial(equalize, prepare(lambda levels, image: levels[image.int()])),
        "bollinger": bound(further.bollinger, torch),
        "lattice": partial(lattice, bound(fresh.lattice_step, torch)),
        "mixture": partial(mixture, bound(fresh.mixture_step, torch, False)),
        "viterbi": partial(viterbi, bound(fresh.viterbi_step, torch)),
        "dtw": partial(dtw, prepare(dtw_3_steps)),
        "plasma": partial(plasma, bound(fresh.deposit, torch), bound(fresh.push, torch)),
        "adam": bound(fresh.adam, torch),
        "entropy": bound(fresh.entropy, torch),
        "bilateral": partial(bilateral, bound(fresh.bilateral, torch)),
        "multigrid": partial(multigrid, bound(fresh.v_cycle, torch, lambda a: a)),
        "render": bound(fresh.render, torch, True),
    }


EAGER: dict[str, Fn] = either_way(lambda fn: fn) | {
    "filter": lambda x: x[x > 0.5],
    "histogram": lambda x: torch.bincount(x, minlength=256),
    "sort": lambda x: x.sort().values,
    "gemm": torch.matmul,
    "fft": torch.fft.fft,
    "nbody": nbody_in_pieces,
    "recurrence": recurrence_by_doubling,
    "pagerank": pagerank,
    "chamfer": partial(chamfer, closest_in_pieces),
}


def compiled(fn: Fn) -> Fn:
    return torch.compile(fn, dynamic=False)


def spellings(name: str) -> dict[str, Fn]:
    torch.compiler.reset()  # the workloads share lambdas, and would use up each one's recompilations
    all_compiled = either_way(compiled) | {
        "nbody": compiled(lambda *bodies: portable.nbody(torch, *bodies)),
        "recurrence": compiled(recurrence_by_scan),
    }
    others: dict[str, dict[str, Fn]] = {
        "sinkhorn": {"torch compile, sums": sinkhorn(compiled, False)},
        "bollinger": {"torch compile, windows": compiled(lambda x: further.bollinger_by_windows(torch, x))},
        "mixture": {
            "torch compile, products": partial(
                mixture, compiled(lambda *a: fresh.mixture_step(torch, True, *a))
            )
        },
        "render": {"torch compile, one fold": compiled(lambda *a: fresh.render(torch, False, *a))},
        "dot": {"torch blas": torch.dot},
        "softmax": {"torch builtin": lambda x: x.softmax(1)},
        "kmeans": {"torch compile, scatter": repeated(compiled(lambda *a: kmeans_step(False, *a)))},
        "logistic": {
            "torch compile, sums": repeated(compiled(lambda *a: portable.logistic_step(torch, False, *a)))
        },
    }
    found = {"torch eager": EAGER[name]} | others.get(name, {})
    return found | {"torch compile": all_compiled[name]} if name in all_compiled else found


def adopt(inputs: Sequence[Any]) -> Sequence[Any]:
    return inputs


def wait(_: Any = None) -> None:
    if torch.cuda.is_available():
        torch.cuda.synchronize()

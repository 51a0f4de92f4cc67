"""JAX, with each whole workload under one jit."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import torch
from jax import lax

from peers import fresh, further, portable
from peers.portable import Fn

jax.config.update("jax_default_matmul_precision", "highest")


def jit(fn: Fn, *first: Any, static: int | tuple[int, ...] = ()) -> Fn:
    return jax.jit(lambda *rest: fn(*first, *rest), static_argnums=static)


def jit_untuned(fn: Fn, *first: Any) -> Fn:
    """For a lone fold of very long rows: on chamfer's, XLA's autotuner had not ended after 40 s."""
    return jax.jit(partial(fn, *first), compiler_options={"xla_gpu_autotune_level": 0})


def repeated(step: Fn, state: Any, *rest: Any) -> Any:
    """`state = step(state, *rest)`, as many times as the last argument says."""
    return lax.fori_loop(0, rest[-1], lambda _, s: step(s, *rest[:-1]), state, unroll=2)


def kmeans_step(onehot: bool, centres: Any, points: Any) -> Any:
    k, nearest = len(centres), portable.nearest(centres, points)
    member = (nearest[:, None] == jnp.arange(k)).astype(points.dtype)
    total = member.T @ points if onehot else jax.ops.segment_sum(points, nearest, k)
    return total / jnp.maximum(member.sum(0), 1)[:, None]


def mandelbrot(unroll: int, re: Any, im: Any, limit: int) -> Any:
    def steps(_: Any, state: Any) -> Any:
        return portable.escape_steps(jnp, unroll, state, re, im)

    zero = jnp.zeros((im.size, re.size), re.dtype)
    return lax.fori_loop(0, limit // unroll, steps, (zero, zero, zero.astype(jnp.int32)))[2]


def cg(b: Any, tolerance: float, limit: int) -> Any:
    def step(s: Any) -> Any:
        return (*portable.cg_step(jnp, *s[:4]), s[4] + 1)

    return lax.while_loop(
        lambda s: (s[3] > tolerance) & (s[4] < limit), step, (0 * b, b, b, (b * b).sum(), 0)
    )[0]


def pagerank(offsets: Any, sources: Any, share: Any, steps: int) -> Any:
    n = share.size
    rows = jnp.repeat(jnp.arange(n, dtype=jnp.int32), jnp.diff(offsets), total_repeat_length=sources.size)

    def step(_: Any, rank: Any) -> Any:
        return 0.15 / n + 0.85 * jax.ops.segment_sum(
            (rank * share)[sources], rows, n, indices_are_sorted=True
        )

    return lax.fori_loop(0, steps, step, jnp.full(n, 1 / n, share.dtype))


def asian(paths: int) -> Any:
    return portable.asian(jnp, jax.random.normal(jax.random.key(1), (paths, 64), jnp.float32))


def wave(start: Any, speed: Any, steps: int) -> Any:
    """Three steps a turn bring the buffers back to their places."""
    return lax.fori_loop(0, steps, lambda _, s: further.wave_step(jnp, s, speed), (start, start), unroll=3)[0]


def jacobi(start: Any, tolerance: float, limit: int) -> Any:
    return lax.while_loop(
        lambda s: (s[1] > tolerance) & (s[2] < limit),
        lambda s: (*further.jacobi_step(jnp, s[0]), s[2] + 1),
        (start, jnp.float32(jnp.inf), 0),
    )[0]


def least_of_pairs(squares: Any) -> Any:
    """A fold of pairs, which the autotuner gets through."""

    def both(p: Any, q: Any) -> Any:
        return jnp.minimum(p[0], q[0]), jnp.maximum(p[1], q[1])

    ends = jnp.float32(jnp.inf), jnp.float32(-jnp.inf)
    return lax.optimization_barrier(lax.reduce((squares, -squares), ends, both, (1,)))[0]


def chamfer(fold: Fn, a: Any, b: Any) -> Any:
    keep = lax.optimization_barrier
    return further.chamfer(
        lambda cloud: keep(tuple(cloud.T)), lambda p, q: keep(fold(further.squared_distances(p, q))), a, b
    )


def components(source: Any, to: Any, n: int, steps: int) -> Any:
    return repeated(partial(further.components_step, jnp), jnp.arange(n, dtype=jnp.int32), source, to, steps)


def lorenz(x: Any, y: Any, z: Any, steps: int) -> Any:
    return lax.fori_loop(0, steps // 5, lambda _, p: further.lorenz_steps(5, p), (x, y, z))


def sinkhorn(cost: Any, steps: int) -> Any:
    kernel = jnp.exp(-10 * cost)
    u, v = repeated(partial(further.sinkhorn_step, True), tuple(map(jnp.ones, cost.shape)), kernel, steps)
    return further.transport_cost(u, v, kernel, cost)


def equalize(image: Any) -> Any:
    below = jnp.bincount(image.ravel().astype(jnp.int32), length=256).cumsum()
    return jnp.floor(below / image.size * 255).astype(jnp.uint8)[image]


def lattice(start: Any, solid: Any, steps: int) -> Any:
    return jnp.stack(repeated(partial(fresh.lattice_step, jnp), tuple(start), solid, steps))


def mixture(start: Any, points: Any, steps: int) -> Any:
    """By products, since XLA is over ten times slower with the sums."""
    step = partial(fresh.mixture_step, jnp, True)
    return lax.fori_loop(0, steps, lambda _, s: step(s, points), fresh.mixture_start(jnp, start))


def viterbi(move: Any, emit: Any, seen: Any) -> Any:
    def back(state: Any, before: Any) -> Any:
        return (before[jnp.arange(len(state)), state],) * 2

    score, before = lax.scan(partial(fresh.viterbi_step, jnp, move=move, emit=emit), emit[seen[0]], seen[1:])
    last = score.argmax(1).astype(jnp.uint8)
    return jnp.vstack([lax.scan(back, last, before, reverse=True)[1], last]), score.max(1)


def dtw(xs: Any, ys: Any) -> Any:
    (start, tape), n = fresh.dtw_start(jnp, xs, ys), xs.shape[1]
    steps = tape.shape[1] - n

    def step(t: Any, diagonals: Any) -> Any:
        return fresh.dtw_step(jnp, diagonals, xs, lax.dynamic_slice_in_dim(tape, steps - 1 - t, n, 1))

    return lax.fori_loop(0, steps, step, start, unroll=3)[1][:, -1]


def plasma(x: Any, y: Any, vx: Any, vy: Any, green: Any, steps: int) -> Any:
    def step(_: Any, p: Any) -> Any:
        force = fresh.field(jnp, fresh.deposit(jnp, len(green), *p[:2]), green)
        return fresh.push(jnp, p, lax.optimization_barrier(force))

    return lax.fori_loop(0, steps, step, (x, y, vx, vy))


def multigrid(keep: Fn, f: Any, cycles: int) -> Any:
    return lax.fori_loop(0, cycles, lambda _, u: fresh.v_cycle(jnp, keep, u, f), jnp.zeros_like(f))


JOBS: dict[str, Fn] = {name: jit(job, jnp) for name, job in portable.WHOLE.items()} | {
    "histogram": jit(lambda x: jnp.bincount(x, length=256)),
    "sort": jit(jnp.sort),
    "transpose": jit(lambda x: x.T),
    "blackscholes": jit(portable.black_scholes, jnp, lax),
    "fft": jit(jnp.fft.fft),
    "heat": jit(repeated, partial(portable.heat_step, jnp), static=1),
    "life": jit(repeated, partial(portable.life_step, jnp), static=1),
    "nbody": jit(portable.nbody, lax),
    "kmeans": jit(repeated, partial(kmeans_step, True), static=2),
    "mandelbrot": jit(mandelbrot, 32, static=2),
    "cg": jit(cg, static=(1, 2)),
    "recurrence": jit(lambda a, b: lax.associative_scan(portable.affine, (a, b))[1]),
    "drawdown": jit(lambda x: (lax.cummax(x) - x).max()),
    "pagerank": jit(pagerank, static=3),
    "groupby": jit(portable.groupby, jnp),
    "logistic": jit(repeated, partial(portable.logistic_step, jnp, True), static=3),
    "asian": jit(asian, static=0),
    "wave": jit(wave, static=2),
    "jacobi": jit(jacobi, static=(1, 2)),
    "grayscott": jit(
        lambda u, v, steps: repeated(partial(further.grayscott_step, jnp), (u, v), steps), static=2
    ),
    "layernorm": jit(further.layernorm, jnp),
    "chamfer": jit_untuned(chamfer, partial(jnp.min, axis=1)),
    "components": jit(components, static=(2, 3)),
    "lorenz": jit(lorenz, static=3),
    "sinkhorn": jit(sinkhorn, static=1),
    "equalize": jit(equalize),
    "bollinger": jit(further.bollinger, jnp),
    "lattice": jit(lattice, static=2),
    "mixture": jit(mixture, static=2),
    "viterbi": jit(viterbi),
    "dtw": jit(dtw),
    "plasma": jit(plasma, static=5),
    "adam": jit(fresh.adam, jnp, static=4),
    "entropy": jit_untuned(fresh.entropy, jnp),
    "bilateral": jit(lambda image: fresh.bilateral(jnp, jnp.pad(image, 3, "edge"))),
    "multigrid": jit(multigrid, lax.optimization_barrier, static=1),
    "render": jit(fresh.render, jnp, True),
}

OTHERS: dict[str, dict[str, Fn]] = {
    "bollinger": {"jax, windows": jit(further.bollinger_by_windows, jnp)},
    "multigrid": {"jax, no barriers": jit(multigrid, lambda a: a, static=1)},
    "render": {"jax, one fold": jit(fresh.render, jnp, False)},
    "chamfer": {"jax, pairs": jit(chamfer, least_of_pairs)},
    "kmeans": {"jax, scatter": jit(repeated, partial(kmeans_step, False), static=2)},
    "mandelbrot": {"jax, 8 steps a turn": jit(mandelbrot, 8, static=2)},
    "logistic": {"jax, sums": jit(repeated, partial(portable.logistic_step, jnp, False), static=3)},
}


def spellings(name: str) -> dict[str, Fn]:
    return {"jax": JOBS[name]} | OTHERS.get(name, {}) if name in JOBS else {}


def adopt(inputs: Sequence[Any]) -> Sequence[Any]:
    jax.config.update("jax_enable_x64", any(getattr(v, "dtype", None) is torch.float64 for v in inputs))
    return [jax.dlpack.from_dlpack(v) if torch.is_tensor(v) else v for v in inputs]


wait = jax.block_until_ready

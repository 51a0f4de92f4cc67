"""The parts of the further programs that read the same in torch and JAX, as in portable.py."""

from typing import Any

import torch

from peers.portable import Fn


def wave_step(xp: Any, state: Any, speed: Any) -> Any:
    u, before = state
    p = torch.nn.functional.pad(u, (1,) * 6) if xp is torch else xp.pad(u, 1)
    inner = slice(1, -1)
    around = sum(
        p[(inner,) * axis + (side,) + (inner,) * (2 - axis)]
        for axis in range(3)
        for side in (slice(None, -2), slice(2, None))
    )
    return 2 * u - before + speed * (around - 6 * u), u


def jacobi_step(xp: Any, u: Any) -> Any:
    inner = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    if xp is torch:
        new = u.clone()
        new[1:-1, 1:-1] = inner
    else:
        new = u.at[1:-1, 1:-1].set(inner)
    return new, abs(new - u).max()


def torus_laplace(xp: Any, a: Any) -> Any:
    return sum(xp.roll(a, by, axis) for axis in (0, 1) for by in (1, -1)) - 4 * a


def grayscott_step(xp: Any, state: Any) -> Any:
    u, v = state
    meeting, du, dv = u * v * v, torus_laplace(xp, u), torus_laplace(xp, v)
    return u + 0.16 * du - meeting + 0.035 * (1 - u), v + 0.08 * dv + meeting - 0.1 * v


def layernorm(_: Any, x: Any, gain: Any, dy: Any) -> Any:
    def average(a: Any) -> Any:
        return a.mean(1)[:, None]

    centred = x - average(x)
    scale = (average(centred * centred) + 1e-5) ** -0.5
    normal, g = centred * scale, dy * gain
    return scale * (g - average(g) - normal * average(g * normal)), (dy * normal).sum(0), dy.sum(0)


def chamfer(columns: Fn, least: Fn, a: Any, b: Any) -> Any:
    """`least` folds the rows of `squared_distances` between two clouds, which `columns` has taken apart."""
    a, b = columns(a), columns(b)
    return (least(a, b) ** 0.5).mean() + (least(b, a) ** 0.5).mean()


def squared_distances(p: Any, q: Any) -> Any:
    """A coordinate at a time, which leaves the compilers one fold."""
    return sum((p[k][:, None] - q[k]) ** 2 for k in range(3))


def components_step(xp: Any, label: Any, source: Any, to: Any) -> Any:
    if xp is torch:
        label = label.scatter_reduce(0, to, label[source], "amin")
    else:
        label = label.at[to].min(label[source])
    return label[label]


def lorenz_steps(count: int, p: Any) -> Any:
    def slope(x: Any, y: Any, z: Any) -> Any:
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    def moved(p: Any, by: float, k: Any) -> Any:
        return tuple(p[i] + by * k[i] for i in range(3))

    dt = 0.005
    for _ in range(count):
        k1 = slope(*p)
        k2 = slope(*moved(p, dt / 2, k1))
        k3 = slope(*moved(p, dt / 2, k2))
        k4 = slope(*moved(p, dt, k3))
        p = moved(moved(moved(moved(p, dt / 6, k1), dt / 3, k2), dt / 3, k3), dt / 6, k4)
    return p


def sinkhorn_step(blas: bool, state: Any, kernel: Any) -> Any:
    (n, m), v = kernel.shape, state[1]
    u = 1 / (n * (kernel @ v if blas else (kernel * v).sum(1)))
    return u, 1 / (m * (u @ kernel if blas else (kernel * u[:, None]).sum(0)))


def transport_cost(u: Any, v: Any, kernel: Any, cost: Any) -> Any:
    return (u[:, None] * kernel * cost * v).sum()


def bollinger(xp: Any, x: Any) -> Any:
    return outliers(x, lambda a: (total := xp.cumsum(a, 1))[:, 20:] - total[:, :-20])


def bollinger_by_windows(_: Any, x: Any) -> Any:
    """Twenty shifted reads fuse where a scan does not."""
    n = x.shape[1]
    return outliers(x, lambda a: sum(a[:, 1 + k : n - 19 + k] for k in range(20)))


def outliers(x: Any, moving_sum: Any) -> Any:
    average = moving_sum(x) / 20
    return ((x[:, 20:] - average) ** 2 > 4 * (moving_sum(x * x) / 20 - average**2)).sum(1)

"""The jobs that read the same in torch, JAX and CuPy. Each takes the array namespace first."""

from collections.abc import Callable
from typing import Any

import torch

Fn = Callable[..., Any]


def window(xp: Any, a: Any) -> Fn:
    """s(i, j): the array shifted by (i, j), with zeros outside."""
    h, w = a.shape
    padded = torch.nn.functional.pad(a, (1, 1, 1, 1)) if xp is torch else xp.pad(a, 1)
    return lambda i, j: padded[1 + i : 1 + i + h, 1 + j : 1 + j + w]


def laplace(xp: Any, u: Any) -> Any:
    s = window(xp, u)
    return s(-1, 0) + s(1, 0) + s(0, -1) + s(0, 1) - 4 * u


def box(xp: Any, a: Any) -> Any:
    s = window(xp, a)
    return sum(s(i, j) for i in (-1, 0, 1) for j in (-1, 0, 1))


def softmax(xp: Any, x: Any) -> Any:
    e = xp.exp(x - xp.amax(x, 1)[:, None])
    return e / e.sum(1)[:, None]


def harris(xp: Any, image: Any) -> Any:
    s = window(xp, image)
    gx = s(-1, 1) + 2 * s(0, 1) + s(1, 1) - s(-1, -1) - 2 * s(0, -1) - s(1, -1)
    gy = s(1, -1) + 2 * s(1, 0) + s(1, 1) - s(-1, -1) - 2 * s(-1, 0) - s(-1, 1)
    xx, yy, xy = box(xp, gx * gx), box(xp, gy * gy), box(xp, gx * gy)
    return xx * yy - xy * xy - 0.04 * (xx + yy) ** 2


def stats(xp: Any, x: Any) -> Any:
    return x.mean(), (x.var(correction=0) if xp is torch else x.var()), x.min(), x.max(), x.argmax()


def welch(xp: Any, x: Any, taper: Any) -> Any:
    halves = x.reshape(-1, 512)
    frames = x.unfold(0, 1024, 512) if xp is torch else xp.concatenate([halves[:-1], halves[1:]], 1)
    f = xp.fft.rfft(frames * taper)
    return (f.real**2 + f.imag**2).mean(0)


# Whole workloads, for all three systems.
WHOLE: dict[str, Fn] = {
    "saxpy": lambda _, a, x, y: a * x + y,
    "dot": lambda _, x, y: (x * y).sum(),
    "rowsum": lambda _, x: x.sum(1),
    "colsum": lambda _, x: x.sum(0),
    "cumsum": lambda xp, x: xp.cumsum(x, 0),
    "softmax": softmax,
    "harris": harris,
    "stats": stats,
    "welch": welch,
}

# The rest are parts that torch and JAX share. `special` is the namespace with erf and rsqrt.


def black_scholes(xp: Any, special: Any, s: Any, k: Any, t: Any) -> Any:
    spread = 0.3 * xp.sqrt(t)
    d1 = (xp.log(s / k) + 0.065 * t) / spread
    cash = k * xp.exp(-0.02 * t)
    call = 0.5 * (
        s * (1 + special.erf(d1 * 0.70710678)) - cash * (1 + special.erf((d1 - spread) * 0.70710678))
    )
    return call, call - s + cash


def nbody(special: Any, x: Any, y: Any, z: Any, m: Any, rows: slice = slice(None)) -> Any:
    dx, dy, dz = (c[None, :] - c[rows, None] for c in (x, y, z))
    r = special.rsqrt(dx * dx + dy * dy + dz * dz + 0.01)
    f = m * r * r * r
    return (f * dx).sum(1), (f * dy).sum(1), (f * dz).sum(1)


def groupby(xp: Any, key: Any, date: Any, quantity: Any, price: Any, discount: Any, tax: Any) -> Any:
    net = price * (1 - discount)
    masks = [(key == g) & (date <= 2400) for g in range(6)]
    columns = quantity, price, net, net * (1 + tax)
    return tuple(xp.stack([xp.where(mask, column, 0).sum() for mask in masks]) for column in columns)


def asian(xp: Any, draws: Any) -> Any:
    price = 100 * xp.exp(xp.cumsum(0.0005 + 0.025 * draws, 1))
    return xp.clip(price.mean(1) - 100, 0, None).mean()


def affine(p: Any, q: Any) -> Any:
    return p[0] * q[0], q[0] * p[1] + q[1]


def nearest(centres: Any, points: Any) -> Any:
    return ((points[:, None, :] - centres[None, :, :]) ** 2).sum(2).argmin(1)


def heat_step(xp: Any, u: Any) -> Any:
    return u + 0.2 * laplace(xp, u)


def life_step(xp: Any, cells: Any) -> Any:
    around = box(xp, cells) - cells
    alive = (around == 3) | ((around == 2) & (cells == 1))
    return alive.to(torch.uint8) if xp is torch else alive.astype(xp.uint8)


def logistic_step(xp: Any, blas: bool, w: Any, x: Any, y: Any) -> Any:
    miss = 1 / (1 + xp.exp(-(x @ w if blas else (x * w).sum(1)))) - y
    return w - 0.5 * (miss @ x if blas else (x * miss[:, None]).sum(0)) / len(y)


def escape_steps(xp: Any, count: int, state: Any, re: Any, im: Any) -> Any:
    x, y, n = state
    for _ in range(count):
        inside = x * x + y * y <= 4
        x, y = xp.where(inside, x * x - y * y + re, x), xp.where(inside, 2 * x * y + im[:, None], y)
        n = n + inside
    return x, y, n


def cg_step(xp: Any, x: Any, r: Any, p: Any, rr: Any) -> Any:
    ap = -laplace(xp, p)
    alpha = rr / (p * ap).sum()
    r = r - alpha * ap
    rr_next = (r * r).sum()
    return x + alpha * p, r, r + rr_next / rr * p, rr_next

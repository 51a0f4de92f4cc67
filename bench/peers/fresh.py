"""The parts of the fresh programs that read the same in torch and JAX, as in portable.py."""

import math
from typing import Any

import torch

from peers.further import torus_laplace
from peers.portable import Fn

VELOCITIES = (0, 0), (1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)
DT = 0.2  # of plasma


def cast(xp: Any, a: Any, dtype: Any) -> Any:
    return a.to(dtype) if xp is torch else a.astype(dtype)


def lattice_step(xp: Any, planes: Any, solid: Any) -> Any:
    """An array for each velocity, so that the step is one pass with constant coefficients."""
    f = {(x, y): xp.roll(plane, (y, x), (0, 1)) for (x, y), plane in zip(VELOCITIES, planes, strict=True)}
    density = sum(f.values())
    ux, uy = (sum(e[axis] * f[e] for e in VELOCITIES if e[axis]) / density for axis in (0, 1))
    still = 1 - 1.5 * (ux * ux + uy * uy)

    def collided(x: int, y: int) -> Any:
        along, weight = x * ux + y * uy, 4 / 9 / 4 ** (x * x + y * y)
        settled = weight * density * (still + 3 * along + 4.5 * along * along)
        return xp.where(solid, f[-x, -y], f[x, y] + 1.2 * (settled - f[x, y]))

    return tuple(collided(*e) for e in VELOCITIES)


def mixture_start(xp: Any, centre: Any) -> Any:
    return xp.ones_like(centre[:, 0]) / len(centre), centre, xp.ones_like(centre)


def mixture_step(xp: Any, blas: bool, state: Any, points: Any) -> Any:
    share, centre, spread = state
    squares, tightness = points * points, 1 / spread
    if blas:
        pull = centre * tightness
        distance = squares @ tightness.T - 2 * (points @ pull.T) + (centre * pull).sum(1)
    else:
        distance = ((points[:, None, :] - centre) ** 2 * tightness).sum(2)
    score = xp.log(share) - 0.5 * (xp.log(spread).sum(1) + distance)
    belief = xp.exp(score - xp.amax(score, 1)[:, None])
    belief = belief / belief.sum(1)[:, None]
    mass = belief.sum(0)
    centre = belief.T @ points / mass[:, None]
    return mass / len(points), centre, belief.T @ squares / mass[:, None] - centre**2 + 1e-3


def viterbi_step(xp: Any, score: Any, seen: Any, move: Any, emit: Any) -> Any:
    ways = score[:, :, None] + move
    best, before = ways.max(1) if xp is torch else (ways.max(1), ways.argmax(1))
    return best + emit[seen], cast(xp, before, xp.uint8)


def padded_with_inf(xp: Any, a: Any, left: int, right: int) -> Any:
    if xp is torch:
        return torch.nn.functional.pad(a, (left, right), value=math.inf)
    return xp.pad(a, ((0, 0), (left, right)), constant_values=math.inf)


def dtw_start(xp: Any, xs: Any, ys: Any) -> Any:
    """The first two antidiagonals, and `ys` on a tape, which slides past `xs` by one for each of the rest."""
    n = xs.shape[1]
    tape = padded_with_inf(xp, xp.flip(ys, (1,)), n - 1, n - 1)
    return (xp.full_like(xs, math.inf), abs(xs - tape[:, -n:])), tape


def dtw_step(xp: Any, diagonals: Any, xs: Any, facing: Any) -> Any:
    older, old = diagonals
    above = padded_with_inf(xp, xp.minimum(older, old)[:, :-1], 1, 0)
    return old, xp.minimum(old, above) + abs(xs - facing)


def corners(xp: Any, g: int, x: Any, y: Any) -> Any:
    """The four cells around each particle, in the flattened grid, and their shares of it."""

    def sides(p: Any) -> Any:
        low = xp.floor(p)
        cell = cast(xp, low, xp.int32)
        return (cell % g, 1 - (p - low)), ((cell + 1) % g, p - low)

    return [(i * g + j, a * b) for i, a in sides(x) for j, b in sides(y)]


def deposit(xp: Any, g: int, x: Any, y: Any) -> Any:
    charge = x.new_zeros(g * g) if xp is torch else xp.zeros(g * g, x.dtype)
    for cell, share in corners(xp, g, x, y):
        charge = charge.index_add(0, cell, share) if xp is torch else charge.at[cell].add(share)
    return charge.reshape(g, g)


def field(xp: Any, charge: Any, green: Any) -> Any:
    """A cell's two components lie together, to be fetched together."""
    potential = xp.fft.irfft2(xp.fft.rfft2(charge) * green, charge.shape)
    return xp.stack([(xp.roll(potential, 1, k) - xp.roll(potential, -1, k)) / 2 for k in (0, 1)], 2)


def push(xp: Any, particles: Any, force: Any) -> Any:
    x, y, *velocity = particles
    around, flat = corners(xp, len(force), x, y), force.reshape(-1, 2)
    vx, vy = (velocity[k] + DT * sum(share * flat[cell, k] for cell, share in around) for k in (0, 1))
    return x + DT * vx, y + DT * vy, vx, vy


def adam(xp: Any, weights: Any, gradient: Any, first: Any, second: Any, step: int) -> Any:
    g = gradient * xp.clip(1 / (xp.sqrt((gradient * gradient).sum()) + 1e-6), None, 1)
    m, v = 0.9 * first + 0.1 * g, 0.999 * second + 0.001 * g * g
    change = m / (1 - 0.9**step) / (xp.sqrt(v / (1 - 0.999**step)) + 1e-8)
    return weights - 1e-3 * (change + 0.01 * weights), m, v


def entropy(xp: Any, logits: Any, label: Any) -> Any:
    place = {"device": label.device} if xp is torch else {}
    rows, words = (xp.arange(extent, **place) for extent in logits.shape)
    x = cast(xp, logits, xp.float32)
    most = xp.amax(x, 1, keepdims=True)
    normaliser = most + xp.log(xp.exp(x - most).sum(1, keepdims=True))
    gradient = (xp.exp(x - normaliser) - cast(xp, words == label[:, None], x.dtype)) / len(label)
    return (normaliser[:, 0] - logits[rows, label]).mean(), cast(xp, gradient, logits.dtype)


def bilateral(xp: Any, padded: Any) -> Any:
    image = padded[3:-3, 3:-3]
    h, w = image.shape
    total = weights = 0
    for i in range(7):
        for j in range(7):
            other = padded[i : i + h, j : j + w]
            weight = xp.exp(-50 * (other - image) ** 2 - ((i - 3) ** 2 + (j - 3) ** 2) / 8)
            total, weights = total + weight * other, weights + weight
    return total / weights


def v_cycle(xp: Any, keep: Fn, guess: Any, f: Any, grids: int = 5) -> Any:
    """A guess of None is zero. `keep` marks the arrays that are better stored than worked out again."""

    def smooth(u: Any) -> Any:
        return keep(u + 0.2 * (f + torus_laplace(xp, u)))

    u = 0.2 * f if guess is None else smooth(guess)
    if grids > 1:
        (h, w), residual = f.shape, f + torus_laplace(xp, u)
        left = keep(residual.reshape(h // 2, 2, w // 2, 2).sum((1, 3)))
        error = v_cycle(xp, keep, None, left, grids - 1)
        u = u + xp.broadcast_to(error[:, None, :, None], (h // 2, 2, w // 2, 2)).reshape(h, w)
    return smooth(u)


def render(xp: Any, by_channel: bool, density: Any, colour: Any, edges: Any) -> Any:
    near, far = edges[:, :-1], edges[:, 1:]
    thickness = xp.clip(density, 0, None) * (far - near)
    weight = (1 - xp.exp(-thickness)) * xp.exp(thickness - xp.cumsum(thickness, 1))
    if by_channel:  # all the folds then have one shape, and can share a pass
        seen = xp.stack([(weight * colour[:, :, k]).sum(1) for k in range(3)], 1)
    else:
        seen = (weight[:, :, None] * colour).sum(1)
    return seen + 1 - weight.sum(1)[:, None], (weight * (near + far) / 2).sum(1)

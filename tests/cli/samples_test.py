"""Samples and algorithms against NumPy, on the device in $ARR_DEVICE, both small and over many blocks."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

ROOT = Path(__file__).resolve().parents[2]
PATHS = {path.stem: path for folder in ("samples", "tests/algorithms") for path in (ROOT / folder).iterdir()}


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def sample(arr):
    return lambda name, count=1, **arrays: arr.results("run", PATHS[name], count=count, **arrays)


@pytest.mark.parametrize(("n", "longest", "m"), [(3, 5, 0), (700, 20, 23)])
def test_edit_distance(sample, rng, n, longest, m):
    words, target = rng.integers(0, 4, (n, longest), np.uint8), rng.integers(0, 4, m, np.uint8)
    lengths = rng.integers(0, longest + 1, n)
    table = np.add.outer(np.arange(longest + 1), np.arange(m + 1))[..., None].repeat(n, axis=2)
    for i, j in np.ndindex(longest, m):
        changed = table[i, j] + (words[:, i] != target[j])
        table[i + 1, j + 1] = np.minimum(changed, np.minimum(table[i, j + 1], table[i + 1, j]) + 1)
    (distances,) = sample("edit_distance", words=words, lengths=lengths, target=target)
    assert_array_equal(distances, table[lengths, m, np.arange(n)])


@pytest.mark.parametrize(("n", "limit"), [(6, 9), (30, 5000)])
def test_knapsack(sample, rng, n, limit):
    weights, values = rng.integers(1, limit // 3, n), rng.integers(1, 100, n)
    best = np.zeros(limit + 1, int)
    for weight, value in zip(weights, values, strict=True):
        best[weight:] = np.maximum(best[weight:], best[:-weight] + value)
    total, taken = sample("knapsack", 2, weights=weights, values=values, limit=limit)
    assert total == best[-1] == values[taken].sum()
    assert weights[taken].sum() <= limit


@pytest.mark.parametrize("n", [7, 3000])
def test_search(sample, rng, n):
    degrees = rng.integers(0, 9, n) + (np.arange(n) == 0)
    sources, targets = np.arange(n).repeat(degrees), rng.integers(0, n, degrees.sum())
    want, level = np.where(np.arange(n) == 0, 0, -1), 0
    while len(reached := targets[(want[sources] == level) & (want[targets] < 0)]):
        want[reached] = level = level + 1
    assert_array_equal(sample("search", offsets=np.r_[0, degrees.cumsum()], targets=targets)[0], want)


@pytest.mark.parametrize("n", [1, 70])
def test_solve(sample, rng, n):
    a, b = rng.normal(size=(n, n)), rng.normal(size=n)
    x, log_determinant = sample("solve", 2, a=a, b=b)
    assert_allclose(x, np.linalg.solve(a, b), rtol=1e-8)
    assert_allclose(log_determinant, np.linalg.slogdet(a)[1])


@pytest.mark.parametrize("n", [1, 600])
def test_oscillators(sample, n):
    def slope(y):
        return np.array([y[1], damping * (1 - y[0] ** 2) * y[1] - y[0]])

    damping, y, h = np.linspace(0.5, 4, n), np.outer([2.0, 0.0], np.ones(n)), 0.002
    for _ in range(1500):
        k1 = slope(y)
        k2 = slope(y + h / 2 * k1)
        k3 = slope(y + h / 2 * k2)
        y = y + h * (k1 + 2 * k2 + 2 * k3 + slope(y + h * k3)) / 6
    states, tries = sample("oscillators", 2, damping=damping, duration=3.0, tolerance=1e-7)
    assert_allclose(states, y.T, atol=1e-4)
    assert n == 1 or tries.min() < tries.max()


@pytest.mark.parametrize("shape", [(3, 2), (70, 132)])
def test_shallow_water(sample, rng, shape):
    depth = rng.uniform(1, 1.5, shape).astype(np.float32)
    u, left = np.stack([depth, 0 * depth, 0 * depth]).astype(float), 0.6
    while left > 0:
        h, p, q = u
        dt = min(left, 0.4 / (np.maximum(abs(p), abs(q)) / h + np.sqrt(9.81 * h)).max())
        pressure = 9.81 / 2 * h**2
        flows = {1: [p, p * p / h + pressure, p * q / h], 2: [q, p * q / h, q * q / h + pressure]}
        u = sum(
            np.roll(u / 4 + k * dt / 2 * np.array(flows[axis]), k, axis) for axis in flows for k in (1, -1)
        )
        left -= dt
    assert_allclose(sample("shallow_water", depth=depth, duration=0.6)[0], u[0], rtol=1e-5)


@pytest.mark.parametrize("shape", [(2, 1), (600, 50), (2, 100_000)])  # the last would take minutes in O(n^2)
def test_tridiagonal(sample, rng, shape):
    below, above, x = rng.uniform(-1, 1, (3, *shape))
    diagonal = rng.uniform(3, 4, shape)
    right = diagonal * x
    right[:, 1:] += below[:, 1:] * x[:, :-1]
    right[:, :-1] += above[:, :-1] * x[:, 1:]
    assert_allclose(sample("tridiagonal", below=below, diagonal=diagonal, above=above, right=right)[0], x)


def traced(spheres, direction):
    def distances(origin, direction):
        offsets = spheres[:, :3] - origin
        along = offsets @ direction
        with np.errstate(invalid="ignore"):
            t = along - np.sqrt(along**2 - (offsets**2).sum(1) + spheres[:, 3] ** 2)
        return np.where(t > 1e-6, t, np.inf)

    origin, colour, weight, light = np.zeros(3), np.zeros(3), 1, np.array([1, 2, -2]) / 3
    for _ in range(4):
        ts = distances(origin, direction)
        if np.isinf(ts.min()):
            return colour + weight * np.array([0.5, 0.7, 1])
        sphere, origin = spheres[ts.argmin()], origin + ts.min() * direction
        outward = (origin - sphere[:3]) / np.linalg.norm(origin - sphere[:3])
        lit = np.isinf(distances(origin, light)).all()
        colour += weight * (1 - sphere[7]) * sphere[4:7] * (0.1 + lit * max(outward @ light, 0))
        weight, direction = weight * sphere[7], direction - 2 * (direction @ outward) * outward
    return colour


@pytest.mark.parametrize(("height", "width", "n"), [(3, 2, 2), (30, 45, 20)])
def test_ray_tracer(sample, rng, height, width, n):
    spheres = rng.uniform([-2, -1, 3, 0.3, 0, 0, 0, 0], [2, 1, 6, 0.9, 1, 1, 1, 1], (n, 8))
    aims = [[j + 0.5 - width / 2, height / 2 - i - 0.5, height] for i, j in np.ndindex(height, width)]
    want = [traced(spheres, aim / np.linalg.norm(aim)) for aim in aims]
    (picture,) = sample("ray_tracer", height=height, width=width, spheres=spheres)
    assert_allclose(picture, np.reshape(want, (height, width, 3)), atol=1e-7)


@pytest.mark.parametrize(("n", "m"), [(4, 0), (5000, 3000)])
def test_components(sample, rng, n, m):
    edges, want = rng.integers(0, n, (m, 2)), np.arange(n)
    while (want[edges[:, 0]] != want[edges[:, 1]]).any():
        np.minimum.at(want, edges, want[edges[:, ::-1]])
    labels, sizes = sample("components", 2, n=n, edges=edges)
    assert_array_equal(labels, want)
    assert_array_equal(sizes, np.sort(np.unique(want, return_counts=True)[1])[::-1])


@pytest.mark.parametrize(("n", "d", "hidden", "classes"), [(5, 2, 3, 2), (300, 20, 33, 5)])
def test_network(arr, sample, rng, n, d, hidden, classes):
    x, labels = rng.normal(size=(n, d)).astype(np.float32), rng.integers(0, classes, n)
    w1, w2 = arr.results("eval", f"(normal(2, [{d}, {hidden}]), normal(3, [{hidden}, {classes}]))", count=2)
    weights, speeds, want = [w1 / d**0.5, np.zeros(hidden), w2 / hidden**0.5, np.zeros(classes)], [0] * 4, []
    for _ in range(4):
        inner = np.tanh(x @ weights[0] + weights[1])
        chance = np.exp(inner @ weights[2] + weights[3])
        chance /= chance.sum(1, keepdims=True)
        want.append(-np.log(chance[np.arange(n), labels]).mean())
        miss = (chance - np.eye(classes)[labels]) / n
        back = miss @ weights[2].T * (1 - inner**2)
        slopes = x.T @ back, back.sum(0), inner.T @ miss, miss.sum(0)
        speeds = [0.9 * speed - 0.2 * slope for speed, slope in zip(speeds, slopes, strict=True)]
        weights = [weight + speed for weight, speed in zip(weights, speeds, strict=True)]
    (losses,) = sample("network", x=x, labels=labels, classes=classes, hidden=hidden, steps=4)
    assert_allclose(losses, want, rtol=1e-4)


@pytest.mark.parametrize(("n", "t", "k"), [(2, 1, 2), (3, 20, 40), (600, 15, 5)])
def test_viterbi(sample, rng, n, t, k):
    series = rng.integers(0, 4, (n, t))
    first, moves, emits = (rng.dirichlet(np.ones(size), rows) for size, rows in [(k, ()), (k, k), (4, k)])
    best = np.log(first * emits.T[series[:, 0]])
    for i in range(1, t):
        best = (best[:, :, None] + np.log(moves)).max(1) + np.log(emits.T[series[:, i]])
    (path,) = sample("viterbi", series=series, first=first, moves=moves, emits=emits)
    chance = first[path[:, 0]] * moves[path[:, :-1], path[:, 1:]].prod(1) * emits[path, series].prod(1)
    assert_allclose(np.log(chance), best.max(1))


def test_covariance(sample, rng):
    table = (1000 + rng.normal(size=(700, 4)) @ rng.normal(size=(4, 4))).astype(np.float32)
    means, covariances = sample("covariance", 2, table=table)
    assert_allclose(means, table.mean(0, float))
    assert_allclose(covariances, np.cov(table.T))


def test_spectrogram(sample, rng):
    sound = rng.uniform(-1, 1, (1000, 2)).astype(np.float32)
    frames = np.lib.stride_tricks.sliding_window_view(sound.mean(1), 64)[::20] * np.hanning(65)[:-1]
    want = 20 * np.log10(abs(np.fft.rfft(frames)) / 64)
    assert_allclose(sample("spectrogram", sound=sound, size=64, hop=20)[0], want.T[::-1], atol=0.01)

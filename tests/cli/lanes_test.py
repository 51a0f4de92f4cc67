"""The CPU's vector code and threads against NumPy, at sizes that reach them and leave remainders."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

rng = np.random.default_rng(1)
LONG = 140_003
FUNCTIONS = "exp exp2 expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh atanh cbrt"


def whole(*shape, dtype=np.float32, below=10):
    """Sums of these are exact in any order."""
    return rng.integers(0, below, shape).astype(dtype)


def agree(arr, cases, **arrays):
    """`cases` gives NumPy's answer for each expression."""
    results = arr.results("eval", f"({', '.join(cases)})", count=len(cases), **arrays)
    for (text, want), got in zip(cases.items(), results, strict=True):
        assert_array_equal(got, want, err_msg=text)


@pytest.mark.parametrize(("dtype", "shape"), [(np.uint8, (70, 203)), (np.float32, (3, 17_001))])
def test_stencils_at_every_boundary(arr, dtype, shape):
    x = whole(*shape, dtype=dtype)
    modes = {"clamp": "edge", "mirror": "reflect", "wrap": "wrap", "constant(0)": "constant"}
    padded = {name: np.pad(x, ((1, 1), (2, 2)), mode) for name, mode in modes.items()}
    rule = "s => s[-1, -2] + 3 * s[1, 1]"
    agree(arr, {f"stencil({rule}, x, {n})": p[:-2, :-4] + 3 * p[2:, 3:-1] for n, p in padded.items()}, x=x)


def test_views_and_gathers(arr):
    x, m, at = whole(9001), whole(131, 77), rng.integers(0, 9001, 5003)
    z, thin = (x + 2j * x[::-1]).astype(np.complex64), whole(4001, 3)
    cases = {
        "concat((x[5:], x[::-1], x[::3]))": np.r_[x[5:], x[::-1], x[::3]],
        "transpose(m)": m.T,
        "x[at]": x[at],
        "where(at < 4000, x[:4000][at], -1)": np.where(at < 4000, x[at], -1),
        "where(x > 4, z * z, z[::-1])": np.where(x > 4, z * z, z[::-1]),
        "thin - thin[:, :1]": thin - thin[:, :1],
        "flatten(m + m[0])": (m + m[0]).ravel(),
    }
    agree(arr, cases, x=x, m=m, at=at, z=z, thin=thin)


def test_folds_along_down_and_across(arr):
    x, m, w, thin = whole(LONG), whole(301, 2101), whole(131, below=2), whole(3001, 5)
    tall, offsets = whole(1001, 131, below=2), np.r_[0, np.sort(rng.integers(0, LONG, 2000))]
    sums = np.r_[0, x.cumsum()]
    cases = {
        "sum(x)": x.sum(),
        "argmax(x)": x.argmax(),
        "fold((a, b) => where(b == 0, a, b), 0, x)": x[x != 0][-1],
        "sum(m, axis=0)": m.sum(0),
        "argmin(m, axis=1)": m.argmin(1),
        "max(thin, axis=1)": thin.max(1),
        "(tall @ w) @ tall": (tall @ w) @ tall,
        "foldSeg((+), 0, x, offsets)": np.diff(sums[offsets]),
        "generate([700], i => sum(x[:i]))": sums[:700],
    }
    agree(arr, cases, x=x, m=m, w=w, thin=thin, tall=tall, offsets=offsets)


def test_scans_in_chunks_and_along_each_axis(arr):
    x, m = whole(LONG), whole(101, 203)
    walk = (x - 4.5).cumsum()
    last = x[np.maximum.accumulate(np.where(x != 0, np.arange(LONG), 0))]
    cases = {
        "scan((+), 0, x, exclusive=true)": x.cumsum() - x,
        "scan((a, b) => where(b == 0, a, b), 0, x)": last,
        "max(cummax(walk) - walk)": (np.maximum.accumulate(walk) - walk).max(),
        "filter(v => v > 4, x)": x[x > 4],
        "cumsum(m, axis=0)": m.cumsum(0),
        "sum(cummax(m), axis=1)": np.maximum.accumulate(m, 1).sum(1),
    }
    agree(arr, cases, x=x, m=m, walk=walk)


def test_scatters_into_copies_of_the_bins(arr):
    x, at, rows = whole(LONG, below=1000), rng.integers(0, 1500, LONG), whole(20_001, 11)
    highest, totals, last = np.full(1500, 990, np.float32), np.ones((7, 11), np.float32), np.zeros(1500)
    np.maximum.at(highest, at[x % 2 == 0], x[x % 2 == 0])
    np.add.at(totals, at[:20_001] % 7, rows)
    last[at] = x
    cases = {
        "histogram(at, 1500)": np.bincount(at, minlength=1500),
        "permute(max, fill([1500], 990f32), at, x, where=x % 2 == 0)": highest,
        "permute((+), fill([7, 11], 1f32), at[:20001] % 7, rows)": totals,
        "scatter(fill([1500], 0f32), at, x)": last,
    }
    agree(arr, cases, x=x, at=at, rows=rows)


def test_each_lane_of_a_loop_stops_by_itself(arr, program):
    text = """fn main(x: i64[n]) = map(start => {
                var (v, steps) = (start, 0)
                while v != 1 { v = where(v % 2 == 0, v // 2, 3 * v + 1); steps += 1 }
                steps
              }, x)"""
    x = np.arange(1, 1004)
    (got,) = arr.results("run", program(text), x=x)
    want = np.zeros_like(x)
    while (x != 1).any():
        want, x = want + (x != 1), np.where(x == 1, 1, np.where(x % 2, 3 * x + 1, x // 2))
    assert_array_equal(got, want)


def test_the_first_failure_is_the_one_reported(arr):
    at = np.zeros(LONG, np.int64)
    at[[70_005, 70_006, 130_000]] = 11, 12, 13
    np.save("at.npy", at)
    assert "11" in arr.fails("eval", "range(10)[at] + 1", "at=at.npy").splitlines()[0].split("error:")[1]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_maths_is_accurate_and_the_same_wherever_it_falls(arr, dtype):
    names = FUNCTIONS.split()
    text = f"({', '.join(f'{name}(x)' for name in names)})"
    few = rng.random(7).astype(dtype)
    alone = arr.results("eval", text, count=len(names), x=few)
    among = arr.results("eval", text, count=len(names), x=np.tile(few, 301))
    for name, short, long in zip(names, alone, among, strict=True):
        want = getattr(np, "arc" + name[1:] if name.startswith("a") else name)(few.astype(np.longdouble))
        assert_allclose(short, want, rtol=4 * np.finfo(dtype).eps, err_msg=name)
        assert_array_equal(long, np.tile(short, 301), err_msg=name)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_conversions_saturate_and_powers_vanish(arr, dtype):
    edges = [np.nan, np.inf, 0.9, 103, 104.5, 127.9, 128, 129, 255.5, 256, 745, 747]
    edges += [2**31 - 128, 2**31, 2**32]
    x = np.tile(np.r_[edges, np.negative(edges)], 300).astype(dtype)
    cases = {"exp(x) == 0": np.exp(x.clip(None, 0)) == 0}
    for name, kind in {"i8": np.int8, "u8": np.uint8, "i32": np.int32, "u32": np.uint32}.items():
        cases[f"{name}(x)"] = (
            np.nan_to_num(x.astype(float)).clip(np.iinfo(kind).min, np.iinfo(kind).max).astype(kind)
        )
    agree(arr, cases, x=x)


def test_random_numbers_do_not_depend_on_the_shape(arr):
    flat, odd, few = arr.results("eval", "(normal(1, [9090]), normal(1, [90, 101]), normal(1, [9]))", count=3)
    assert_array_equal(odd.ravel(), flat)
    assert_array_equal(few, flat[:9])


def test_floats_do_not_depend_on_the_threads(arr, monkeypatch):
    x = rng.normal(size=(40, 9001)).astype(np.float32)
    text = """(sum(x), sum(x, axis=0), sum(x, axis=1), cumsum(flatten(x)),
               permute((+), fill([2000], 0f32), i64(abs(x) * 99), x))"""
    runs = []
    for threads in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        runs.append(arr.results("eval", text, count=5, x=x))
    for one, three in zip(*runs, strict=True):
        assert_array_equal(one, three)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.int8, np.int64])
def test_threads_share_a_long_sort(arr, monkeypatch, dtype):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    x = (rng.normal(size=LONG) * 30).clip(-120, 120).astype(dtype)
    if x.dtype.kind == "f":
        x[rng.integers(0, LONG, 600)] = np.tile([0.0, -0.0, np.nan, -np.nan, np.inf, -np.inf], 100)
    text = "(sort(x), argsort(x), sort(x, descending=true))"
    up, places, down = arr.results("eval", text, count=3, x=x)
    assert_array_equal(places, np.argsort(x, kind="stable"))
    assert up.tobytes() == x[places].tobytes()
    assert down.tobytes() == x[np.argsort(-x, kind="stable")].tobytes()

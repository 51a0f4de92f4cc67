"""The library's numerical functions against NumPy, on the device in $ARR_DEVICE."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

ANALYTIC = "sqrt exp exp2 expm1 log log2 log10 log1p sin cos tan sinh cosh tanh round"
INVERSES = "asin acos atan asinh acosh atanh"


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_functions_on_both_sides_of_their_cuts(arr, dtype):
    parts = np.array([0.0, 1e-4, 0.3, 1.0, 2.5, 30.0])
    parts = np.r_[parts, -parts]
    z = np.empty((len(parts), len(parts)), dtype)
    z.real, z.imag = parts[:, None], parts
    z = z[~np.isin(z, [0, 1, -1, 1j, -1j])]
    names = ANALYTIC.split() + INVERSES.split()
    results = arr.results("eval", f"({', '.join(f'{name}(z)' for name in names)})", count=len(names), z=z)
    for name, got in zip(names, results, strict=True):
        want = getattr(np, "arc" + name[1:] if name.startswith("a") else name)(z.astype(np.clongdouble))
        assert got.dtype == dtype
        assert_allclose(got, want, rtol=30 * np.finfo(dtype).eps, atol=1e-18, err_msg=name)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64])
def test_variance_far_from_zero_and_after_an_outlier(arr, dtype):
    x = (1e5 + np.random.default_rng(1).normal(size=(30_000, 3))).astype(dtype)
    x[0, 0] = 0
    exact = x.astype(np.clongdouble)
    results = arr.results("eval", "(variance(x), variance(x, axis=0), std(x, axis=1, ddof=1))", count=3, x=x)
    for got, want in zip(results, [exact.var(), exact.var(0), exact.std(1, ddof=1)], strict=True):
        assert got.dtype == x.real.dtype
        assert_allclose(got, want, rtol=1e-13 if dtype == np.float64 else 2e-7)


def test_normal_is_box_muller_of_uniform(arr):
    u, z = arr.results("eval", "(uniform(5, [5000, 2]), normal(5, [10_000]))", count=2)
    points = np.sqrt(-2 * np.log1p(-u[:, 0].astype(float))) * np.exp(2j * np.pi * u[:, 1].astype(float))
    assert_allclose(z, points.view(float), rtol=5e-7, atol=1e-15)

"""Plans that spare a pass over memory, or share out their work."""

import re

import pytest

MATRIX, VECTOR = "fill([8192, 2048], 1f32)", "fill([2048], 1f32)"


@pytest.mark.parametrize(
    "body",
    [
        "let m = mean(x, axis=1); (x - m[:, None], m)",
        "let m = mean(x, axis=0); (x - m, m)",
        "let t = log(sum(exp(x), axis=1)); (exp(x - t[:, None]), mean(t))",
        "let s = x + g; (s, s / norm(s, axis=1, keepdims=true))",
        "let s = x + g; (s, max(s, axis=1))",
        "let s = x + g; (s, sum(s, axis=0))",
        "let s = x + g; (s, sum(s * s))",
        "(sum(x, axis=0), max(x, axis=1))",
        "(mean(x, axis=1), sum(x, axis=0))",
        "softmax(tanh(log(exp(x) + erf(x))) * sin(x))",
        "reshape(softmax(reshape(x, [m, -1, 128])), [m, n])",
    ],
)
def test_one_pass(arr, program, body):
    source = program(f"fn main(x: f32[m, n], g: f32[n]) {{ {body} }}")
    plan = arr("explain", source, MATRIX, VECTOR, "--arch", "sm_90")
    assert len(re.findall(r"reads up to (6[7-9]|[0-9]{3}) MB", plan)) == 1, plan


def test_sliding_windows_share_their_loads(arr, program):
    source = program("fn main(x: f32[n], taps: f32[k]) = windows(x, k, 1) @ taps")
    ptx = arr("ptx", source, "fill([2 ** 22], 1f32)", "fill([99], 1f32)", "--arch", "sm_90")
    assert ptx.count("fma.") > 2 * ptx.count("ld.global")


@pytest.mark.parametrize("arch", ["cpu", "sm_90"])
def test_heavy_terms_of_a_short_fold_are_shared_out(arr, program, arch):
    source = program("fn main(x: f32[n]) = sum(map(v => { var y = v; while y > 1 { y /= 2 }; y }, x))")
    assert "over [20000]" in arr("explain", source, "fill([20000], 9f32)", "--arch", arch)


def test_one_divisor_for_all_needs_no_division(arr, program):
    ptx = arr("ptx", program("fn main(x: i64[n], d: i64) = (x % d, i32(x) // i32(d))"), "--arch", "sm_90")
    assert "mul.hi" in ptx and not re.search(r"\b(div|rem)\.", ptx)

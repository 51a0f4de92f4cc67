"""Input past a limit is refused with the limit named, in modest memory; input below them all runs."""

import os
import subprocess

import pytest

DEEP = 200_000


def doubling(body, count, argument):
    """Each function calls the last twice."""
    calls = "".join(f"fn f{k + 1}(x) = f{k}(f{k}(x))\n" for k in range(count))
    return f"fn f0(x) = {body}\n{calls}fn main(one: f64 = 1) = f{count}({argument})"


def main(expression):
    return f"fn main(x: f64 = 1) = {expression}"


REFUSED = {
    "brackets": (lambda: main("(" * DEEP), "more than 400 deep"),
    "squares": (lambda: main("[" * DEEP), "more than 400 deep"),
    "signs": (lambda: main("-" * DEEP + "1"), "more than 400 deep"),
    "lambdas": (lambda: main("y => " * DEEP + "1"), "more than 400 deep"),
    "powers": (lambda: main("x ** " * DEEP + "1"), "more than 400 deep"),
    "source": (lambda: main("x" + "+x" * (2 << 20)), "limit for source text is 4 MiB"),
    "operations": (lambda: doubling("x * x + 1", 60, "one"), "limit is 2097152 expressions"),
    "calls": (lambda: doubling("x", 60, "one"), "limit is 2097152 expressions"),
    "tuples": (lambda: doubling("(x, x)", 6, "one"), "limit is 65536 members"),
    "rank": (lambda: main(f"fill({[1] * 9}, x)"), "more than 8 axes"),
    "axes": (lambda: main("generate([1], i => sum(" * 40 + "[1]" + "))" * 40), "limit is 32 axes"),
    "loops": (lambda: main("{" + "for i in range(2) {" * 100 + "}" * 100 + "\nx }"), "limit is 62"),
    "product": (lambda: main("sum(fill([2 ** 40, 2 ** 40], x))"), "limit is 2 ** 62"),
    "negative": (lambda: main("fill([-3 * i64(x)], x)"), "negative extent -3"),
    "terabyte": (lambda: main("range(2 ** 37)"), "1099511627776 bytes are needed"),
    "hidden terabyte": (lambda: main("sort(f64(range(2 ** 37)) * x)[5]"), "1099511627776 bytes are needed"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_past_a_limit(arr, program, name):
    make, words = REFUSED[name]
    with subprocess.Popen([arr.path, "run", program(make())], stderr=subprocess.PIPE, text=True) as child:
        message = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 1 and words in message
    assert usage.ru_maxrss < 1 << 20


def test_an_endless_source(arr):
    with subprocess.Popen(["yes", "#"], stdout=subprocess.PIPE) as endless:
        assert "4 MiB" in arr.fails("run", "/dev/stdin", stdin=endless.stdout)


@pytest.mark.parametrize(
    "make, result",
    [
        (lambda: main("(" * 390 + "x" + ")" * 390), "1.0"),
        (lambda: main(f"sum({list(range(50_000))})"), "1249975000"),
        (lambda: "".join(f"fn f{k}() = {k}\n" for k in range(50_000)) + main("f7()"), "7"),
        (lambda: doubling("x + 1", 15, "one"), "32769.0"),
    ],
)
def test_below_the_limits(arr, program, make, result):
    assert arr("run", program(make())) == result + "\n"


def test_a_long_body_of_a_loop_in_a_thread(arr, program):
    climb = "v => { var y = v\n while y < 9999 { y = y" + " + x" * 1500 + " }\n y }"
    right = sum(v - 1500 * ((v - 9999) // 1500) for v in range(5000))
    assert arr("run", program(main(f"sum(map({climb}, x * range(5000)))"))) == f"{right}.0\n"

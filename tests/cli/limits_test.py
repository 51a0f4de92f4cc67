"""Input past a limit is refused with the limit named, in modest memory; input below them all runs."""

import os
import resource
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
    "shared tuples": (
        lambda: main("{ let t = x\n" + "let t = (t, t)\n" * 60 + "map(v => t, [1]) }"),
        "65536",
    ),
    "nested tuples": (lambda: main("{ let t = x\n" + "let t = (t,)\n" * 300 + "x }"), "nested 200 deep"),
    "memory": (lambda: doubling("f64(x)", 60, f"({'one,' * 60_000})"), "limit is 512 MiB"),
    "statements": (lambda: doubling(f"{{ while x < 0 {{ {'break;' * 9999} }}; x }}", 60, "one"), "2097152"),
    "parameters": (lambda: main(f"({''.join(f'p{k},' for k in range(1025))}) => x"), "limit is 1024"),
    "redefinitions": (lambda: "let k = 1\n" + "let k = k + 1\n" * DEEP + main("k"), "limit is 1000 times"),
    "name": (lambda: main("n" * 256), "limit is 255"),
    "string": (lambda: main('{ assert(true, "' + "m" * 4096 + '"); x }'), "limit is 4095"),
    "guarded": (lambda: main("where([x > 0], [x][i64(x)]" + " + x" * 5000 + ", 0)"), "limit is 4096"),
    "rank": (lambda: main(f"fill({[1] * 9}, x)"), "more than 8 axes"),
    "axes": (lambda: main("generate([1], i => sum(" * 40 + "[1]" + "))" * 40), "limit is 32 axes"),
    "loops": (lambda: main("{" + "for i in range(2) {" * 100 + "}" * 100 + "\nx }"), "limit is 62"),
    "product": (lambda: main("sum(fill([2 ** 40, 2 ** 40], x))"), "limit is 2 ** 62"),
    "joined": (lambda: main(f"concat(({'range(2 ** 62 * i64(x)), ' * 4} [7]))"), "limit is 2 ** 62"),
    "padded": (lambda: main("sum(pad([1], 2 ** 62, constant(0)))"), "limit is 2 ** 62"),
    "repeated": (lambda: main("repeat([1, 2, 3, 4], 2 ** 62)"), "limit is 2 ** 62"),
    "wrapped product": (lambda: main("sum(flatten(fill([3, 2 ** 62], 1)))"), "limit is 2 ** 62"),
    "each repeated": (lambda: main("repeat([1, 2, 3, 4], fill([4], 2 ** 62))"), "limit is 2 ** 62"),
    "span": (lambda: main("range(-2 ** 62, 2 ** 62 * i64(x))"), "limit is 2 ** 62"),
    "steps": (lambda: main("len(range(0, inf))"), "limit is 2 ** 62"),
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


def test_endless_imports(arr, program, tmp_path):
    names = tmp_path / "names.arr"
    names.write_text("".join(f"let k{k} = 1\n" for k in range(3000)))
    assert "limit is 2097152" in arr.fails("run", program(f'import "{names}"\n' * 1000 + main("x")))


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
        (lambda: main("sum([fill([2000000], [1, 2]), fill([2000000], [3, 4])])"), "20000000"),
        (
            lambda: main(f"concat(({''.join(f'[x, {k}],' for k in range(21))}))[13::9]"),
            "[6.0, 1.0, 15.0, 1.0]",
        ),
        (lambda: main(" + ".join(f"foldSeq((+), {k}, toSeq([x, 2]))" for k in range(300))), "45750.0"),
    ],
)
def test_below_the_limits(arr, program, make, result):
    assert arr("run", program(make())) == result + "\n"


def test_a_long_chain_of_calls_is_not_recursion(arr, program):
    chain = "".join(f"fn f{k + 1}(x) {{ f{k}(x) + 1 }}\n" for k in range(900))
    assert arr("run", program(f"fn f0(x) = x\n{chain}fn main() = f900(0)")) == "900\n"


@pytest.mark.parametrize(
    "expression",
    [
        "foldSeq((p, q) => p" + " + q" * 9999 + ", [0.0, 0.0], toSeq(fill([5, 2], x)))",
        "where([x > 0], { var y = x\n while y < 0 { y = y" + " + x" * 9999 + " }\n y }, 0)",
        "{ let i = range(9)\n var y = fill([9], x)\n"
        + "".join(f"y = where(i == {k % 8 + 1}, {k}, y)\n" for k in range(2000))
        + "y[0] }",
    ],
    ids=["a fold's function", "a guarded loop", "selects"],
)
def test_a_chain_takes_no_stack(arr, program, expression):
    def shrink_stack():
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 19, 1 << 19))

    assert arr("check", program(main(expression)), preexec_fn=shrink_stack) == ""


def test_a_long_body_of_a_loop_in_a_thread(arr, program):
    climb = "v => { var y = v\n while y < 9999 { y = y" + " + x" * 1500 + " }\n y }"
    right = sum(v - 1500 * ((v - 9999) // 1500) for v in range(5000))
    assert arr("run", program(main(f"sum(map({climb}, x * range(5000)))"))) == f"{right}.0\n"

"""The prompt, help, advice in messages, drawings and the grammar for editors."""

import json
import os
import pty
import re
import select
import shlex
import subprocess
import termios
import time
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


def typed(arr, *lines):
    done = arr.call("repl", input="\n".join(lines))
    assert done.returncode == bool(done.stderr)
    return done.stdout.splitlines(), done.stderr


def test_definitions_last_and_mean_what_they_would_in_a_file(arr):
    assert typed(
        arr,
        "let axis = 0; let half = 0.5  # constants; both",
        "(x, y) = (1, 2)",
        "x = f32(range(100))[:, None]",
        "fn total() {\n\n  sum(x, axis=axis)\n}",
        "for i in range(3) { x += 1 }",
        "if true { x[0] = 0 }",
        "let twice = v =>\n  2 * v",
        "let (pair, s) = ((1, x), toSeq(x))",
        "(total(), twice(sum(x)), shape(x + range(3)), pair.0, foldSeq((+), 0, s))",
        "x[1, 0] * half / 3",
    ) == (["[4950.0]", "10494.0", "[100, 3]", "1", "[5247.0]", "0.6666667"], "")


def test_an_error_changes_nothing(arr):
    lines = [
        "x = range(100)",
        "x += x[sum(x)]",
        "let x = nope",
        "x[",
        "1 2]",
        'import "no.arr"',
        "x = no.csv",
    ]
    shown, errors = typed(arr, *lines, ":svae", "sum(x)", "(1 +")
    assert shown == ["4950"] and errors.count("error:") == 7
    assert "out of bounds" in errors and "did you mean ':save'" in errors


def test_files_at_the_prompt(arr, program):
    Path("my data.csv").write_text("a,b\n1,2\n3,4\n")
    source = program("fn main(x) = x * 10")
    lines = ":save out.npy main(x)\n:save --colormap out.png x\ny = out.png\nshape(y)"
    assert arr("repl", source, "x=my data.csv", input=lines) == "[2, 2, 3]\n"
    assert np.load("out.npy").tolist() == [[10, 20], [30, 40]]
    assert "--colormap" in typed(arr, ":save bad.png [[7.0]]")[1] and not list(Path().glob("bad*"))


class Terminal:
    def __init__(self, arr, *words, **variables):
        environment = os.environ | {"HOME": os.getcwd(), "TERM": "xterm", "NO_COLOR": ""} | variables
        self.process, self.screen = pty.fork()
        if not self.process:
            os.execve(arr.path, [arr.path, *words], environment)

    def answer(self, keys, ending="arr> "):
        """What appears, up to the ending."""
        os.write(self.screen, keys.encode())
        text = b""
        while not text.endswith(ending.encode()):
            assert select.select([self.screen], [], [], 30)[0], text
            text += os.read(self.screen, 1)
        deadline = time.monotonic() + 30
        while ending.endswith(" ") and termios.tcgetattr(self.screen)[3] & termios.ICANON:
            assert time.monotonic() < deadline  # libedit takes keys only a moment after it prompts
            time.sleep(0.001)
        return text.decode()

    def status(self, keys=""):
        os.write(self.screen, keys.encode())
        assert select.select([os.pidfd_open(self.process)], [], [], 30)[0]
        status = os.waitpid(self.process, 0)[1]
        os.close(self.screen)
        return os.waitstatus_to_exitcode(status)


def test_editing_history_and_interrupts(arr):
    terminal = Terminal(arr, "repl")
    terminal.answer("")
    terminal.answer("var count = 3\n")
    terminal.answer("fn grown(v) = (\n", "...  ")
    terminal.answer("v + 1)\n")
    assert "\n40\r" in terminal.answer("gro\t(cou\t)\x0110 * \n")  # Tab completes, Ctrl-A goes to the start
    terminal.answer("count = (\n", "...  ")
    terminal.answer("5 +", "5 +")
    terminal.answer("\x03")
    terminal.answer("1; while count != 0 { count = count * 3 % 7 }\n", "\n1\r\n")
    assert "cancelled" in terminal.answer("\x03")
    assert "\n4\r" in terminal.answer("grown(count)\n")
    assert terminal.status(":quit\n") == 0

    terminal = Terminal(arr, "repl")
    terminal.answer("")
    terminal.answer("\x10" * 5 + "\n")  # back to the function, which is one entry
    assert "\n9\r" in terminal.answer("grown(8)\n")
    assert terminal.status("\x04") == 0


def test_colour_is_for_terminals_that_want_it(arr):
    for refusal in "", "1":
        terminal = Terminal(arr, "eval", "nope", NO_COLOR=refusal)
        assert ("\x1b[31merror:" in terminal.answer("", "^")) == (not refusal)
        assert terminal.status() == 1
    assert "\x1b" not in arr.fails("eval", "nope")


def test_every_example_in_the_help_works(arr, program):
    program(
        "# test: [[1]] => [1]\nfn main(x: f32[n, d] = eye(2), steps = 1) = sum(x, axis=0) * steps", "fit.arr"
    )
    Path("data.csv").write_text("1,2\n3,4\n")
    for command in re.findall(r"^  arr (\w+).*  \w", arr("--help"), re.M):
        examples = re.findall(r"^  arr (.*)", arr(command, "--help"), re.M)
        assert examples
        for example in examples:
            if "--mpi" not in example:
                done = arr.call(*shlex.split(example), stdin=subprocess.DEVNULL)
                assert done.returncode == 0, (example, done.stderr)


@pytest.mark.parametrize(
    ("words", "status", "advice"),
    [
        ("explian p.arr", 2, "'explain'"),
        ("p.arr", 2, "'arr run p.arr'"),
        ("run p.arr --devcie=cpu", 2, "'--device'"),
        ("run p.arr --output a.npy", 2, "'-o'"),
        ("run p.arr --colormap=grey -o a.png", 2, "'gray'"),
        ("run p.arr step=3", 1, "'steps'"),
        ("run p.arr --entry mian", 1, "'main'"),
    ],
)
def test_slips_on_the_command_line(arr, program, words, status, advice):
    program("fn main(steps = 1) = steps")
    assert f"did you mean {advice}?" in arr.fails(*words.split(), status=status)


MISTAKES = {
    "np.linalg.norm(x)": "write just norm",
    "x.sum()": "write sum(x)",
    "x.T": "transpose(x)",
    "zeros(3)": "fill(shape, 0.0)",
    "var(x)": "variance(x)",
    "meen(x)": "did you mean 'mean'?",
    "let total = 3; totl": "did you mean 'total'?",
    "sum(x, dim=0)": "did you mean 'axis'?",
    "sum(x, keepdims=True)": "write true",
    "reshape(x, 3, 2)": "reshape(a, shape)",
    "uniform([3])": "uniform(seed, shape",
    "concat([x, x])": "concat((a, b))",
    "map(x, v => v)": "map(f, a)",
    "x > 0 and x < 3": "write &&",
    "not x": "write !",
    "lambda v: v": "x => ...",
    "fn f(a) { return a }; f(1)": "last expression",
    "fn f(a: float32) = a; f(1)": "write f32",
    "1 if x > 0 else 2": "if c { a } else { b }",
    "if x > 0 { 1 } else { 2 }": "where(c, a, b)",
    "for i in range(3): i": "between { and }",
    "[v for v in x]": "map(v => ..., a)",
    "x[..., 0]": "':' for each",
    "x[len(x) / 2]": "divide with //",
    "x ^ 2": "write **",
    "x[0] = 1; x": "'var x = ...'",
    "x \u2212 1": "plain '-'",
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_numpy_habit_is_told_what_to_write(arr, mistake):
    np.save("x.npy", np.eye(2))
    assert MISTAKES[mistake] in arr.fails("eval", mistake, "x=x.npy").splitlines()[0]


@pytest.mark.parametrize("fault", ["a[len(a)]", "a[0.5]"], ids=["running", "compiling"])
def test_an_error_shows_the_calls_that_led_to_it(arr, program, fault):
    program(f"fn last(a) = {fault}", "lib.arr")
    source = program('import "lib.arr"\nfn ends(a) = map(v => last(a), a)\nfn main(x: f32[n]) =\n  ends(x)')
    for _ in range(2):  # the second may come from the cache
        lines = arr.fails("run", source, "[1, 2]").splitlines()
        assert lines[0].startswith("lib.arr:1:15: error: ")
        assert lines[3::3] == [
            "p.arr:2:23: note: in last, called here",
            "p.arr:4:3: note: in ends, called here",
        ]


def test_a_drawing_joins_the_kernels_and_keeps_text_as_text(arr, program):
    comment = r'# "] x -> y \N \l &lt; <b> é'
    source = program(f"fn main(x: f32[n]) = sort(x * 2) + 1 {comment}", 'a"b.arr')
    drawing = arr("explain", source, "--emit", "dot", "--arch", "sm_90")
    graph = json.loads(subprocess.check_output(["dot", "-Tjson"], input=drawing, text=True))
    names = [node["name"] for node in graph["objects"]]
    following = {names[edge["tail"]]: names[edge["head"]] for edge in graph["edges"]}
    path = ["argument 1"]
    while path[-1] in following:
        path.append(following[path[-1]])
    assert path[-1] == "results" and sorted(path) == sorted(names) and len(path) > 3
    lines = [step["text"] for node in graph["objects"] for step in node["_ldraw_"] if "text" in step]
    assert any(line.strip().startswith('a"b.arr:1:') and line.endswith(comment) for line in lines)


def test_the_grammar_knows_every_word_and_number(arr):
    patterns = json.loads((ROOT / "editors/arr.tmLanguage.json").read_text())["patterns"]
    rules = {rule["name"]: rule["match"] for rule in patterns if "name" in rule and "match" in rule}

    def words(*scopes):
        return {word for scope in scopes for word in rules[f"{scope}.arr"][3:-3].split("|")}

    keywords = re.search(r"keywords\[\] = {(.*?)}", (ROOT / "frontend/syntax/lexer.c").read_text(), re.S)[1]
    assert words("storage.type", "keyword.control") == set(re.findall(r"\w+", keywords))
    names = {"seq", *arr("repl", input=":names").split()}
    assert words("support.type", "constant.language", "support.function") == names
    for number in ["3", "0xffu8", "1_000", "2.5", ".5", "1e-3", "2j", "0f32", "1.5bf16"]:
        assert re.fullmatch(rules["constant.numeric.arr"], number)

"""What helps a user along: the help itself, advice in messages, drawings and the grammar for editors."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]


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

"""Follows each page of the manual, and the commands on top of each sample, from an empty folder.

A block's first word says what to do with it. With a second, it is saved under that name; or it is `untested`.
"""

import doctest
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from ranks_test import SETTINGS as MPI_SETTINGS

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*) ?(.*)\n((?s:.*?))^```", re.M)
COMMANDS = {
    path.name: re.findall(r"^#     (.*)", path.read_text(), re.M) for path in ROOT.glob("samples/*.arr")
}


@pytest.fixture
def shell(arr):
    """The folder looks like a checkout that has been built."""
    for name in ("samples", "include"):
        Path(name).symlink_to(ROOT / name)
    Path("build").symlink_to(Path(arr.path).parent)
    Path("dev").symlink_to(arr.path)
    path = f"{Path(arr.path).parent}:{os.environ['PATH']}"
    env = os.environ | MPI_SETTINGS | {"PATH": path, "OMPI_MCA_rmaps_base_oversubscribe": "1"}

    def run(script, must_succeed=True):
        words = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(words, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        assert done.returncode in ((0,) if must_succeed else (0, 1)), script + done.stdout
        return done.stdout

    return run


def follow_console(shell, text):
    for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M):
        printed = shell(command, must_succeed="error:" not in shown)
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


def follow_python(text, names):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    test = doctest.DocTestParser().get_doctest(text, names, "the example", None, 0)
    assert not runner.run(test, clear_globs=False).failed
    names |= test.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(shell, page):
    for link in re.findall(r"\]\(([^):#]+)(?:#[^) ]*)?\)", BLOCK.sub("", page.read_text())):
        assert (page.parent / link).exists()
    names = {}
    for kind, name, text in BLOCK.findall(page.read_text()):
        if name == "untested":
            continue
        if name:
            Path(name).write_text(text)
        if kind == "arr" and page.name != "language.md":  # which runs on every device, as the C examples do
            Path("block.arr").write_text(text)
            shell("arr test block.arr" if "# test:" in text else "arr check block.arr")
        elif kind == "sh":
            shell(text)
        elif kind == "console":
            follow_console(shell, text)
        elif kind == "pycon" and "import torch" not in text:
            follow_python(text, names)


@pytest.mark.usefixtures("shell")
def test_python_with_pytorch():
    pytest.importorskip("torch")
    follow_python("\n".join(text for *_, text in BLOCK.findall((ROOT / "docs/python.md").read_text())), {})


@pytest.mark.parametrize("name", sorted(name for name, lines in COMMANDS.items() if lines))
def test_sample(shell, name):
    shell("\n".join(COMMANDS[name]))


def test_the_table_for_numpy(arr):
    rows = re.findall(r"^\| (`.*?`) \| (`.*?`) \|.*\|$", (ROOT / "docs/from-numpy.md").read_text(), re.M)
    theirs, ours = ([code for row in rows for code in re.findall("`(.*?)`", row[side])] for side in (0, 1))
    arrays = {
        "a": np.arange(12.0).reshape(3, 4) * 1.5,
        "v": np.array([3.0, 1, 4, 2]),
        "i": np.array([2, 0, 2, 1]),
    }
    results = arr.results("eval", f"({', '.join(ours)})", count=len(ours), **arrays)
    assert len(rows) > 20
    for code, got in zip(theirs, results, strict=True):
        want = np.asarray(eval(code, {"np": np, **arrays}))
        assert got.shape == want.shape and np.allclose(got, want), code

"""The prompt, from a pipe and on a terminal."""

import os
import pty
import select
import termios
import time
from pathlib import Path

import numpy as np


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

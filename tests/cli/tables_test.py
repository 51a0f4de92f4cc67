"""Tables as people save them."""

import os
from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

WANT = "[[1.5, -2.0], [1234.25, 4.0], [0.5, 6.0]]\n"
SAVED = {
    "clean": "1.5,-2\n1234.25,4\n0.5,6\n",
    "marked, with CRLF": "\ufeff1.5,-2\r\n1234.25,4\r\n0.5,6",
    "with CR": "a,b\r1.5,-2\r1234.25,4\r0.5,6\r",
    "quoted": '"a, or ""b""","two\nlines"\n"1.5","-2"\n"1,234.25","4"\n".5","6"\n',
    "titled": 'Sales 2024\nVersion,3\n# a "note\n\nθ1,θ2\n(m),(s)\n1.5,-2\n# more\n1234.25,4\n0.5,6\n',
    "titled, with no header": "2024 results\n1.5,-2\n1234.25,4\n0.5,6\n",
    "with blank rows": ",\na,b\n\n1.5,-2\n,\n  \n1234.25,4\n0.5,6\n,\n\n",
    "fenced": "```csv\na,b\n1.5,-2\n1234.25,4\n0.5,6\n```\n",
    "padded": " 1.5 ,\t-2\t\n+1234.25, 4.0\u00a0\n5e-1, 6 \n",
    "with spacers": ",a,,b,\n,1.5,,-2,\n,1234.25,,4\n,0.5,,6,,\n",
    "with trailing commas": "1.5,-2,\n1234.25,4,\n0.5,6,\n",
    "German": "sep=;\na;b\n1,5;\u22122\n1.234,25;4\n0,5;6\n",
    "French": "1,5\t-2\n1 234,25\t4\n0,5\t6\n",
    "with semicolons and points": "1.500;-2\n1234.25;4\n0.5;6\n",
    "with quoted commas": '"1,500",-2\n"1234,25",4\n"0,5",6\n',
    "aligned": "time (s)   speed\n   1.5   -2\n1234.25 \t4\n\t0.5\t6 \n",
}


def saved(text, name="t.csv"):
    Path(name).write_bytes(text.encode())
    return name


@pytest.mark.parametrize("way", SAVED)
def test_any_way_of_saving_gives_the_same_numbers(arr, way):
    assert arr("eval", "x", "x=" + saved(SAVED[way], "T.CSV")) == WANT


@pytest.mark.parametrize("form", ["%.18e", "%r", "%.6f", "%g"])
def test_numbers_are_rounded_as_numpy_rounds_them(arr, form):
    random = np.random.default_rng(1)
    table = random.normal(size=(300, 4)) * 10.0 ** random.integers(-12, 12, (300, 4))
    table[0] = np.nan, np.inf, -np.inf, -0.0
    np.savetxt("t.txt", table.astype(object), form, header="a b c d")
    assert arr.results("eval", "x", "x=t.txt")[0].tobytes() == np.loadtxt("t.txt").tobytes()


def test_numbers_next_to_a_tie_are_rounded_once(arr):
    lows = np.random.default_rng(3).uniform(1, 9, 500)
    cells = [f"{Decimal(x) + Decimal(np.spacing(x)) / 2:.18e}" for x in lows] + ["9007199254740993", "1e23"]
    got = arr.results("eval", "x", "x=" + saved("\n".join(cells)))[0]
    assert got.tolist() == [float(cell) for cell in cells]


@pytest.mark.parametrize(
    ("text", "declared", "want"),
    [
        ("1,2,3\n", "", "[1.0, 2.0, 3.0]"),
        ('x\n1\n""\n3\n', "", "[1.0, nan, 3.0]"),
        ('Title\n""\nx\n""\n3\n', "", "[nan, 3.0]"),
        ("1.250\t5\n2.000\t6\n", "", "[[1.25, 5.0], [2.0, 6.0]]"),
        ("1,,\n4,,6\n", "", "[[1.0, nan, nan], [4.0, nan, 6.0]]"),
        ("a,b\n1,\n2,\n", "", "[[1.0, nan], [2.0, nan]]"),
        ("1,234;5,678\n", "", "[1.234, 5.678]"),
        ("1.234;0,5\n", "", "[1234.0, 0.5]"),
        ("1\n2\n", ": f32[m, n]", "[[1.0], [2.0]]"),
        ("7\n", ": f16", "7.0"),
        ("9007199254740993,-3.000e+00\n", ": i64[n]", "[9007199254740993, -3]"),
        ("18446744073709551615\n", ": u64[n]", "[18446744073709551615]"),
        ("TRUE,false,1\n", ": bool[n]", "[true, false, true]"),
    ],
)
def test_shapes_and_types(arr, program, text, declared, want):
    assert arr("run", program(f"fn main(x{declared}) = x"), saved(text)) == want + "\n"


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("1,2\n3\n", "2:2", "1 cell, but the table has 2"),
        ("1,2\r\n\r\n3,4, 5\r\n", "3:6", "3 cells"),
        ("1\n2,3\n", "2:3", "2 cells"),
        ("a,b\n1,2\n3,oops\n", "3:3", "'oops' in column 2"),
        ("1,oops\n3,4\n", "1:3", "'oops'"),
        ("oops,2\n3,4\n", "1:1", "'oops'"),
        ("a,b\n1,2\nc,d\n5,6\n", "3:1", "'c'"),
        ("name,age\nann,31\nbob,40\n", "2:1", "'ann' in column 1 is not a number; a table holds only"),
        ("a,b\n-,-\n3,4\n", "2:1", "for units"),
        ("a,b\nNA,NA\n3,4\n", "2:1", "missing value"),
        ("1,2\n#DIV/0!,4\n", "2:1", "#DIV/0!"),
        ("colour\nred\ngreen\nblue\n5\n", "4:1", "'blue'"),
        ("$5\n6\n", "1:1", "'$5'"),
        ("1;2;3\n4,5,6\n7,8,9\n", "1:1", "'1;2;3'"),
        ("1.234;5\n", "1:1", "ambiguous"),
        ("5\t1,234\n", "1:3", "ambiguous"),
        ("1\t5\n2.000\t6\n", "2:1", "ambiguous"),
        ("price\n1 500\n2 250\n", "2:1", "ambiguous"),
        ("price\nabout 5\n6\n", "2:1", "'about 5'"),
        ("1,5;2\n3.5;4\n", "2:1", "ambiguous"),
        ("price\n1,5\n2,25\n", "2:1", "ambiguous"),
        ("a,b\n1,5,2,5\n", "2:1", "the header has 2"),
        ('"a,b\n1,2\n3,4\n', "1:1", "quote"),
        ("1,1e999\n", "1:3", "does not fit"),
    ],
)
def test_no_row_is_dropped_or_guessed_at(arr, text, place, words):
    message = arr.fails("eval", "x", "x=" + saved(text))
    assert message.startswith(f"t.csv:{place}: error: ") and words in message


def test_integers_must_be_there_and_fit(arr, program):
    source = program("fn main(x: u8[m, n]) = x")
    assert "t.csv:2:3: error: column 2 is empty" in arr.fails("run", source, saved("1,2\n3,\n"))
    for cell in "256", "-1", "0.5", "nan":
        assert f"t.csv:1:3: error: '{cell}'" in arr.fails("run", source, saved(f"1,{cell}\n"))


def test_files_with_no_table(arr):
    assert "empty" in arr.fails("eval", "x", "x=" + saved(""))
    assert "no row of numbers" in arr.fails("eval", "x", "x=" + saved("a,b\n"))
    Path("t.csv").write_text("1,2\n", encoding="utf-16")
    assert "UTF-8" in arr.fails("eval", "x", "x=t.csv")


def test_tables_are_written_to_read_back_exactly(arr, program):
    want = np.random.default_rng(2).normal(size=(50, 3))
    want[0] = np.nan, -np.inf, 1.234
    np.save("in.npy", want)
    streaming = program("fn main(x: seq f64[n]) = mapSeq(row => row, x)")
    for name, separator in ("t.csv", ","), ("t.tsv", "\t"), ("t.txt", None):
        arr("run", streaming, "in.npy", "--memory", "1K", "-o", name)
        np.testing.assert_array_equal(np.loadtxt(name, delimiter=separator), want)
        np.testing.assert_array_equal(arr.results("eval", "x", f"x={name}")[0], want)
    arr("eval", "[true, false]", "-o", "t.csv")
    assert Path("t.csv").read_text() == "1\n0\n"


def test_what_is_no_table_is_not_written(arr):
    assert "rank 2 at most" in arr.fails("eval", "(1, fill([1, 1, 1], 0))", "-o", "a.csv", "-o", "b.csv")
    assert "c128" in arr.fails("eval", "1j", "-o", "a.csv")
    assert not os.listdir()

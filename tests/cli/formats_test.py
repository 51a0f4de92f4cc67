"""Files and literals, judged by NumPy."""

import os
import pty
from pathlib import Path

import numpy as np
import pytest
from conftest import read_screen

TYPES = {
    "bool": "b1", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "u8": "u1", "u16": "u2", "u32": "u4",
    "u64": "u8", "f16": "f2", "f32": "f4", "f64": "f8", "c64": "c8", "c128": "c16",
}  # fmt: skip


def awkward(code):
    """Extreme values, and random bit patterns."""
    dtype = np.dtype(code)
    if dtype.kind == "b":
        return np.array([True, False, True, True])
    if dtype.kind == "c":
        parts = awkward(f"f{dtype.itemsize // 2}")
        return np.concatenate([parts, parts[1:-1]]).view(dtype)
    random = np.frombuffer(np.random.default_rng(1).bytes(40 * dtype.itemsize), dtype)
    if dtype.kind != "f":
        return np.concatenate([np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype), random])
    info = np.finfo(dtype)
    edges = [0, -0.0, 1, -0.1, np.inf, -np.inf, np.nan, info.max, info.tiny, info.smallest_subnormal]
    return np.concatenate([np.array(edges, dtype), np.where(np.isnan(random), dtype.type(2), random)])


def assert_same(got, want):
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    assert got.tobytes() == want.tobytes()


def copied(arr):
    arr("eval", "x", "x=in.npy", "-o", "out.npy")
    return np.load("out.npy")


def write_npy(header, data=b"", version=1):
    size = len(header).to_bytes(2 if version == 1 else 4, "little")
    Path("in.npy").write_bytes(b"\x93NUMPY" + bytes([version, 0]) + size + header.encode() + data)


def header(descr="'<i4'", shape="(2,)"):
    return f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}"


@pytest.mark.parametrize("code", TYPES.values())
def test_every_type_in_both_byte_and_memory_orders(arr, code):
    want = awkward(code).reshape(2, -1) if code[0] != "c" else awkward(code)[:48].reshape(2, -1)
    for stored in want, np.asfortranarray(want.byteswap().view(want.dtype.newbyteorder())):
        np.save("in.npy", stored)
        assert_same(copied(arr), want)


@pytest.mark.parametrize("shape", [(), (0,), (3,), (2, 0, 3), (2, 3, 4), (1, 2) * 4])
def test_shapes(arr, shape):
    want = np.arange(np.prod(shape), dtype="f4").reshape(shape)
    np.save("in.npy", np.array(want, order="F"))
    assert_same(copied(arr), want)


@pytest.mark.parametrize("version", [1, 2, 3])
def test_versions_with_any_key_order_and_no_padding(arr, version):
    want = np.arange(6, dtype="<f8").reshape(2, 3)
    write_npy('{"shape":(2L,3L),"fortran_order":False,"descr":"<f8"}', want.tobytes(), version)
    before = Path("in.npy").read_bytes()
    assert_same(copied(arr), want)
    assert Path("in.npy").read_bytes() == before


def test_any_byte_but_zero_is_true(arr):
    write_npy(header("'|b1'", "(3,)"), b"\x00\x02\xff")
    assert arr("eval", "sum(x)", "x=in.npy") == "2\n"


def test_bf16_is_written_as_f32(arr):
    arr("eval", "bf16([1.5, -259.0])", "-o", "out.npy")
    assert_same(np.load("out.npy"), np.float32([1.5, -260]))


@pytest.mark.parametrize(
    ("text", "word"),
    [
        (header("'|O'"), "type"),
        (header("'<U3'"), "type"),
        (header("[('a', '<i4')]"), "type"),
        (header(shape="(3,)"), "cut short"),
        (header(shape="(-1,)"), "malformed"),
        (header(shape="(99999999999999999999,)"), "malformed"),
        (header(shape="(4294967296, 4294967296)"), "too large"),
        (header(shape=str((1,) * 9)), "8 axes"),
        ("{'descr': '<i4'}", "malformed"),
        (header()[:-3], "malformed"),
    ],
)
def test_bad_headers(arr, text, word):
    write_npy(text, bytes(8))
    message = arr.fails("eval", "x", "x=in.npy")
    assert "in.npy" in message and word in message


def test_files_that_are_cut_short_or_no_arrays(arr):
    np.save("whole.npy", np.arange(4))
    for size in 0, 5, 9, 40, 130:
        Path("in.npy").write_bytes(Path("whole.npy").read_bytes()[:size])
        assert "cannot read in.npy" in arr.fails("eval", "x", "x=in.npy")
    os.mkdir("folder.npy")
    assert "regular file" in arr.fails("eval", "x", "x=folder.npy")
    assert "No such file" in arr.fails("eval", "x", "x=absent.npy")
    assert "unknown format" in arr.fails("eval", "x", "x=table.xlsx")
    Path("table").write_text("1,2")
    assert "cannot read ./table: unknown format" in arr.fails("eval", "x", "x=./table")


def test_files_are_converted_to_the_parameters_type(arr, program):
    source = program("fn main(a: u8[n], b: f32[n]) = (a, b)")
    np.save("exact.npy", [2.0, 255.0])
    np.save("rough.npy", [0.1, 256.0])
    assert arr("run", source, "exact.npy", "rough.npy") == "[2, 255]\n[0.1, 256.0]\n"
    assert "rough.npy" in arr.fails("run", source, "rough.npy", "rough.npy")


def test_a_file_can_be_replaced_by_its_own_result_through_a_link(arr):
    np.save("in.npy", np.arange(5))
    os.chmod("in.npy", 0o600)
    os.symlink("in.npy", "link.npy")
    arr("eval", "reverse(x, axis=0)", "x=in.npy", "-o", "link.npy")
    assert_same(np.load("in.npy"), np.arange(5)[::-1])
    assert os.path.islink("link.npy") and os.stat("in.npy").st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", TYPES)
def test_literals_read_back_exactly(arr, program, name):
    want = awkward(TYPES[name])
    np.save("in.npy", want)
    literal = arr("eval", "x", "x=in.npy")
    arr("run", program(f"fn main(x: {name}[n]) = x"), literal, "-o", "out.npy")
    assert_same(np.load("out.npy"), want)


@pytest.mark.parametrize("code", ["f2", "f4", "f8"])
def test_literals_are_as_short_as_numpys(arr, code):
    want = awkward(code)
    np.save("in.npy", want)
    printed = arr("eval", "x", "x=in.npy").strip("[]\n").split(", ")
    np.testing.assert_array_equal([float(word) for word in printed], [float(str(x)) for x in want])


def test_the_forms_of_literals(arr):
    forms = {
        "[[1, 2.5], [nan, -inf]]": "[[1.0, 2.5], [nan, -inf]]",
        "[1e15, 1e16, 1e-4, 1.5e-5, -0.0]": "[1000000000000000.0, 1e16, 0.0001, 1.5e-5, -0.0]",
        "1 < 2": "true",
        "[1 + 2j, 1 - 2j]": "[1.0+2.0j, 1.0-2.0j]",
        "complex(1.0, inf)": "complex(1.0, inf)",
        "bf16(0.1)": "0.1",
        "range(0)": "[]",
        "fill([0, 3], 0.0)": "fill([0, 3], 0.0)",
        "range(2000)": str(list(range(2000))),
    }
    assert arr("eval", f"({', '.join(forms)})").splitlines() == list(forms.values())


def on_terminal(arr, expression):
    screen, terminal = pty.openpty()
    arr("eval", expression, stdout=terminal)
    os.close(terminal)
    return read_screen(screen).decode().splitlines()


def test_a_terminal_gets_rows_and_a_shortened_array(arr):
    assert on_terminal(arr, "[[1, 20], [-30, 4]]") == ["[[  1,  20],", " [-30,   4]]"]
    assert on_terminal(arr, "range(2000)") == ["[   0,    1,    2, ..., 1997, 1998, 1999]"]
    lines = on_terminal(arr, "range(100)")
    assert len(lines) > 1 and max(map(len, lines)) <= 80

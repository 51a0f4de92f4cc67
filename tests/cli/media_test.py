"""Pictures and sounds, judged by code that shares no library with the command."""

import os
import struct
import subprocess
import wave
import zlib
from pathlib import Path

import numpy as np
import pytest

KINDS = {1: 0, 2: 4, 3: 2, 4: 6}  # PNG's colour type for each number of channels


def save_png(width, rows, depth=8, kind=0, extra=(), height=None, interlaced=False):
    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    header = struct.pack(">IIBBBBB", width, height or len(rows), depth, kind, 0, 0, interlaced)
    pixels = zlib.compress(b"".join(b"\0" + bytes(row) for row in rows))
    chunks = [(b"IHDR", header), *extra, (b"IDAT", pixels), (b"IEND", b"")]
    Path("in.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*c) for c in chunks))


def pixels(arr, expression, *options):
    arr("eval", expression, *options, "-o", "out.png")
    return arr.results("eval", "x", "x=out.png")[0]


@pytest.mark.parametrize(("channels", "size"), [(1, 1), (1, 2), (2, 1), (3, 2), (4, 1)])
def test_pictures_are_read_and_written_as_stored(arr, channels, size):
    want = np.random.default_rng(1).integers(0, 256**size, (3, 5, channels)).astype(f"u{size}")
    save_png(5, [row.astype(f">u{size}").tobytes() for row in want], 8 * size, KINDS[channels])
    for got in arr.results("eval", "x", "x=in.png")[0], pixels(arr, "x", "x=in.png"):
        np.testing.assert_array_equal(got, want.squeeze(), strict=True)


def test_packed_indexed_and_interlaced_pictures(arr, program):
    save_png(3, [[0b00_01_11_00]], depth=2)
    assert arr("eval", "x", "x=in.png") == "[[0, 1, 3]]\n"
    assert arr("run", program("fn main(x: f32[h, w, c]) = x * 3"), "in.png") == "[[[0.0], [1.0], [3.0]]]\n"
    save_png(2, [[1, 0]], kind=3, extra=[(b"PLTE", bytes([1, 2, 3, 4, 5, 6])), (b"tRNS", b"\7")])
    assert arr("eval", "x", "x=in.png") == "[[[4, 5, 6, 255], [1, 2, 3, 7]]]\n"
    assert "[h, w, channels]" in arr.fails("run", program("fn main(x: f32[h, w]) = x"), "in.png")
    save_png(2, [[1], [2], [3, 4]], height=2, interlaced=True)
    assert arr("eval", "x", "x=in.png") == "[[1, 2], [3, 4]]\n"


def test_values_become_pixels(arr):
    assert pixels(arr, "[[0, 0.2, 1.0001]]").tolist() == [[0, 51, 255]]
    assert pixels(arr, "[[false, true]]").tolist() == [[0, 255]]
    assert pixels(arr, "[[0, 255]]").dtype == np.uint8
    assert pixels(arr, "[[0, 256]]").tolist() == [[0, 256]]


def lightness(colours):
    """CIE L*."""
    value = colours / 255
    light = np.where(value > 0.04045, ((value + 0.055) / 1.055) ** 2.4, value / 12.92) @ [
        0.2126,
        0.7152,
        0.0722,
    ]
    return np.where(light > 0.008856, 116 * np.cbrt(light) - 16, 903.3 * light)


@pytest.mark.parametrize("option", ["--colormap", "--colormap=fire", "--colormap=gray"])
def test_a_palette_grows_evenly_lighter_over_any_range(arr, option):
    steps = np.diff(lightness(pixels(arr, "linspace(-1, 1, 9)[None, :] * 1.7e308", option)[0]))
    assert steps.min() > 7 and steps.max() < 1.3 * steps.min()


def test_a_palette_shows_what_is_not_finite_or_does_not_vary(arr):
    low, middle, high = pixels(arr, "[[5, 6, 7]]", "--colormap")[0].tolist()
    got = pixels(arr, "[[-inf, 3, inf, nan]]", "--colormap")[0].tolist()
    assert got == [[*low, 255], [*middle, 255], [*high, 255], [0, 0, 0, 0]]
    assert pixels(arr, "[[-1, 0, 9]]", "--colormap", "balance")[0, 1].min() > 240


def save_wav(samples, rate=8000):
    with wave.open("in.wav", "wb") as file:
        file.setparams((samples.shape[1], 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())


def load_wav():
    with wave.open("out.wav") as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2")
        return file.getframerate(), samples.reshape(-1, file.getnchannels()).tolist()


def test_a_sound_comes_through_with_its_rate(arr, program):
    samples = np.array([[-32768, 32767], [16384, 1], [0, -1]])
    save_wav(samples)
    np.testing.assert_array_equal(
        arr.results("eval", "x", "x=in.wav")[0], np.float32(samples / 32768), strict=True
    )
    assert arr("run", program("fn main(x: i16[n, c]) = x"), "in.wav") == f"{samples.tolist()}\n"
    arr("eval", "x", "x=in.wav", "-o", "out.wav")
    assert load_wav() == (8000, samples.tolist())
    arr("eval", "[1.0, -0.5]", "--rate", 48000, "-o", "out.wav")
    assert load_wav() == (48000, [[32767], [-16384]])
    assert arr("eval", "shape(x)", "x=out.wav") == "[2]\n"
    assert "--rate" in arr.fails("eval", "x", "x=in.wav", "y=out.wav", "-o", "mix.wav")


def test_a_long_sound_goes_down_a_pipe(arr):
    os.symlink("/dev/stdout", "pipe.wav")
    command = [arr.path, "eval", "range(30000)", "-o", "pipe.wav"]
    Path("out.wav").write_bytes(subprocess.check_output(command, timeout=120))
    assert load_wav() == (44100, [[k] for k in range(30000)])


@pytest.mark.parametrize(
    ("expression", "name", "words"),
    [
        ("[[0, 1.5]]", "a.png", "--colormap"),
        ("[[-1, 0]]", "a.png", "--colormap"),
        ("[[nan]]", "a.png", "NaN"),
        ("[0.5]", "a.png", "not [1]"),
        ("fill([0, 3], 0.0)", "a.png", "not [0, 3]"),
        ("[1.5]", "a.wav", "-1 to 1"),
        ("fill([2, 1000], 0.0)", "a.wav", "[frames, channels]"),
    ],
)
def test_what_a_format_cannot_hold_leaves_the_old_file(arr, expression, name, words):
    Path(name).write_text("old")
    assert words in arr.fails("eval", expression, "-o", name)
    assert os.listdir() == [name] and Path(name).read_text() == "old"


@pytest.mark.parametrize("name", ["in.png", "in.wav"])
def test_damaged_files(arr, name):
    save_png(9, [range(9)] * 9)
    save_wav(np.zeros((50, 1)))
    whole = Path(name).read_bytes()
    for damaged, words in (whole[:-20], "cut short"), (whole[:20], name), (b"<html>" * 9, "not a"):
        Path(name).write_bytes(damaged)
        assert words in arr.fails("eval", "x", f"x={name}")

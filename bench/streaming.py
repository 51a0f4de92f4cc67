#!/usr/bin/env python3
"""Time statistics and a spectrogram over host data that is larger than the budget, beside a plain copy."""

import argparse
import ctypes
import mmap
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from ctypes import CFUNCTYPE, byref, c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray

HERE = Path(__file__).resolve().parent
F32, HOST, WIDTH, RUNS = 11, 0, 1024, 3

# The input repeats this, so the right answers are cheap to know.
BLOCK = np.random.default_rng(1).normal(1, 2, (4099, WIDTH)).astype(np.float32)
STATISTICS = [BLOCK.mean(0, float), BLOCK.std(0, float), BLOCK.min(0), BLOCK.max(0)]
SPECTRA = abs(np.fft.rfft(BLOCK * np.hanning(WIDTH + 1)[:-1]))

# The address of its elements, and a way to have them as an argument.
Input = tuple[int, Callable[[], AbstractContextManager[int]]]

Writer = CFUNCTYPE(c_bool, c_void_p, c_size_t, c_void_p)
Observer = CFUNCTYPE(c_bool, c_void_p, c_void_p)

# The result's type, then the parameters'.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "context_new": (c_void_p, c_char_p),
    "context_free": (None, c_void_p),
    "context_set_memory": (None, c_void_p, c_size_t),
    "context_set_observer": (None, c_void_p, Observer, c_void_p),
    "cuda_context": (c_void_p, c_void_p),
    "error": (c_char_p, c_void_p),
    "wait": (c_bool, c_void_p),
    "array_new": (c_void_p, c_void_p, c_int, c_int, c_void_p, c_void_p),
    "array_wrap": (c_void_p, c_void_p, c_int, c_int, c_void_p, c_void_p, c_void_p, c_int),
    "array_pinned": (c_void_p, c_void_p, c_int, c_int, c_void_p, c_void_p),
    "array_copy": (c_bool, c_void_p, c_void_p),
    "array_read": (c_bool, c_void_p, c_void_p),
    "array_free": (None, c_void_p),
    "compile_file": (c_void_p, c_void_p, c_char_p),
    "run_to": (c_bool, c_void_p, c_void_p, c_int, c_void_p, c_void_p, c_int),
}


class Sink(ctypes.Structure):
    _fields_ = (
        *(("name", c_char_p), ("begin", c_void_p), ("write", Writer), ("end", c_void_p)),
        *(("env", c_void_p), ("seek", c_void_p), ("concurrent", c_bool)),
    )


def floats_at(address: int, count: int) -> NDArray[np.float32]:
    return np.frombuffer((ctypes.c_float * count).from_address(address), np.float32)


def fill(address: int, rows: int) -> None:
    starts = range(address, address + rows * WIDTH * 4, BLOCK.nbytes)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda start: ctypes.memmove(start, BLOCK.ctypes.data, BLOCK.nbytes), starts))


class Bench:
    def __init__(self, library: Path, budget: int) -> None:
        self.library, self.context = ctypes.CDLL(str(library)), None
        self.context = self.call("context_new", None)
        self.gpu = c_void_p(self.function("cuda_context")(self.context))
        self.call("context_set_memory", self.context, budget)
        self.programs = {
            path.stem: self.call("compile_file", self.context, bytes(path))
            for path in (HERE / "streams").glob("*.arr")
        }

    def function(self, name: str) -> Any:
        function = getattr(self.library, "arr_" + name)
        function.restype, *parameters = SIGNATURES[name]
        function.argtypes = parameters
        return function

    def call(self, name: str, *arguments: Any) -> Any:
        result = self.function(name)(*arguments)
        if not result and SIGNATURES[name][0]:
            raise SystemExit(self.function("error")(self.context).decode())
        return result

    def free_on_gpu(self) -> int:
        """As the driver sees it, so the libraries' memory counts too."""
        free, total = c_size_t(), c_size_t()
        if self.gpu:
            driver = ctypes.CDLL("libcuda.so.1")
            driver.cuCtxPushCurrent_v2(self.gpu)
            driver.cuMemGetInfo_v2(byref(free), byref(total))
            driver.cuCtxPopCurrent_v2(None)
        return free.value

    @contextmanager
    def wrapped(self, address: int, rows: int) -> Iterator[int]:
        array = self.call("array_wrap", self.context, F32, 2, (c_int64 * 2)(rows, WIDTH), None, address, HOST)
        yield array
        self.call("array_free", array)

    @contextmanager
    def ordinary(self, rows: int) -> Iterator[Input]:
        data: NDArray[np.float32] = np.empty((rows, WIDTH), np.float32)
        fill(data.ctypes.data, rows)
        yield data.ctypes.data, partial(self.wrapped, data.ctypes.data, rows)

    @contextmanager
    def mapped(self, rows: int) -> Iterator[Input]:
        """A file in memory. Each run maps it afresh, and so pays for its page faults."""

        def address_of(mapping: mmap.mmap) -> int:
            return ctypes.addressof(ctypes.c_char.from_buffer(mapping))

        @contextmanager
        def argument() -> Iterator[int]:
            with (
                mmap.mmap(file, 0, mmap.MAP_PRIVATE) as fresh,
                self.wrapped(address_of(fresh), rows) as array,
            ):
                yield array

        file = os.memfd_create("input")
        os.truncate(file, rows * WIDTH * 4)
        with mmap.mmap(file, 0) as mapping:
            fill(address_of(mapping), rows)
            yield address_of(mapping), argument
        os.close(file)

    @contextmanager
    def pinned(self, rows: int) -> Iterator[Input]:
        data = c_void_p()
        array = self.call("array_pinned", self.context, F32, 2, (c_int64 * 2)(rows, WIDTH), byref(data))
        assert data.value
        fill(data.value, rows)
        yield data.value, partial(self.wrapped, data.value, rows)
        self.call("array_free", array)

    # Each workload runs once, and checks its answers.

    def statistics(self, array: int, _rows: int) -> None:
        results = (c_void_p * len(STATISTICS))()
        self.call(
            "run_to", self.programs["statistics"], byref(c_void_p(array)), 1, None, results, len(results)
        )
        got: NDArray[np.float32] = np.empty(WIDTH, np.float32)
        for result, want in zip(results, STATISTICS, strict=True):
            self.call("array_read", result, got.ctypes.data)
            self.call("array_free", result)
            np.testing.assert_allclose(got, want, rtol=1e-4)

    def spectrogram(self, array: int, rows: int) -> None:
        """The spectra come back to the host, where the first of each piece is kept."""
        bins, done, kept = SPECTRA.shape[1], 0, {}

        def write(data: int, size: int, _env: int) -> bool:
            nonlocal done
            kept[done] = floats_at(data, bins).copy()
            done += size // (4 * bins)
            return True

        sink, result = Sink(write=Writer(write)), c_void_p()
        self.call(
            "run_to", self.programs["spectrogram"], byref(c_void_p(array)), 1, byref(sink), byref(result), 1
        )
        assert done == rows
        np.testing.assert_allclose(list(kept.values()), SPECTRA[np.array(list(kept)) % len(BLOCK)], atol=1e-2)

    def peak(self, run: Callable[[], None]) -> int:
        """The least memory that the GPU had free after any chunk."""
        free = []

        def observe(_pass: int, _env: int) -> bool:
            free.append(self.free_on_gpu())
            return True

        observer = Observer(observe)
        self.call("context_set_observer", self.context, observer, None)
        run()
        self.call("context_set_observer", self.context, Observer(), None)
        return min(free)

    def copy_rate(self, address: int, rows: int) -> float:
        """Of one plain copy to the device. It has a context of its own, which gives its memory back."""
        rows = min(rows, 2**18)
        context, shape = self.call("context_new", None), (c_int64 * 2)(rows, WIDTH)
        target = self.call("array_new", context, F32, 2, shape, address)
        source = self.call("array_wrap", context, F32, 2, shape, None, address, HOST)
        self.call("wait", context)
        start = time.perf_counter()
        self.call("array_copy", target, source)
        self.call("wait", context)
        seconds = time.perf_counter() - start
        self.call("array_free", target)
        self.call("array_free", source)
        self.call("context_free", context)
        return rows * WIDTH * 4 / seconds


def main() -> None:
    kinds = ["ordinary", "mapped", "pinned"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="MEMORY", help=f"{', '.join(kinds)} (default: all)")
    parser.add_argument("--gigabytes", type=float, default=20, help="of input (default: 20)")
    parser.add_argument("--memory", type=int, default=1024, metavar="MIB", help="the budget (default: 1024)")
    parser.add_argument("--library", type=Path, default=HERE.parent / "lib/libarr.so")
    options = parser.parse_args()
    if not set(options.kinds) <= set(kinds):
        parser.error(f"the kinds of memory are {', '.join(kinds)}")

    bench = Bench(options.library, options.memory << 20)
    rows = -(-int(options.gigabytes * 1e9) // BLOCK.nbytes) * len(BLOCK)
    size, at_start = rows * WIDTH * 4, bench.free_on_gpu()
    print(f"{size / 1e9:.1f} GB of input, and a budget of {options.memory} MiB; the median of {RUNS} runs")
    print(f"{'memory':10}{'program':13}{'GB/s':>6}{'plain copy':>12}{'ratio':>7}{'peak on GPU':>13}")
    for kind in options.kinds or kinds:
        with getattr(bench, kind)(rows) as (address, argument):
            copy = bench.copy_rate(address, rows)
            for workload in bench.statistics, bench.spectrogram:
                times: list[float] = []
                for _ in range(RUNS):
                    with argument() as array:
                        start = time.perf_counter()
                        if times:
                            workload(array, rows)
                        else:  # the first run compiles too, and is watched
                            used = at_start - bench.peak(partial(workload, array, rows))
                        times.append(time.perf_counter() - start)
                rate = size / median(times)
                figures = f"{rate / 1e9:6.1f}{copy / 1e9:12.1f}{rate / copy:7.2f}{used >> 20:9} MiB"
                print(f"{kind:10}{workload.__name__:13}{figures}", flush=True)


if __name__ == "__main__":
    main()

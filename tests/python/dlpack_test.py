"""arrlang with a least library of arrays on a GPU, so that the simulator can run their path."""

import ctypes
import struct

import pytest

import arrlang

CUDA = 2


class Array:
    def __init__(self, source):
        self.source, self.streams = source, []

    def __dlpack_device__(self):
        return self.source.__dlpack_device__()

    def __dlpack__(self, stream=None):
        self.streams.append(stream)
        return self.source.__dlpack__(max_version=(1, 0) if len(self.streams) % 2 else None)


from_dlpack = Array


class Empty(Array):
    def __init__(self, device):
        self.device, self.shape = device, ctypes.c_int64(0)
        fields = struct.pack(
            "PiiiBBHPPQPP", 0, *device, 1, 2, 32, 1, ctypes.addressof(self.shape), 0, 0, 0, 0
        )
        self.tensor = ctypes.create_string_buffer(fields)

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, stream=None):
        new = ctypes.PYFUNCTYPE(ctypes.py_object, *[ctypes.c_void_p] * 3)(("PyCapsule_New", ctypes.pythonapi))
        return new(self.tensor, b"dltensor", None)


class ReadOnly(Array):
    def __dlpack__(self, stream=None, max_version=None):
        if not max_version:
            raise BufferError("the old capsule cannot say that it is read-only")
        return self.source.__dlpack__(max_version=max_version)


def holds(array, values):
    """arr has to check, since this library can read no memory."""
    arrlang.compile('fn main(x, y) { assert(all(x == y), "they differ") }')(array, values)
    return True


def test_results_stay_on_the_gpu():
    module = arrlang.compile("fn main(n: i64) = (range(n), range(n), n)", like=Empty((CUDA, 0)))
    first, second, n = module(3)
    assert [result.__dlpack_device__() for result in (first, second, n)] == [(CUDA, 0)] * 3
    total = arrlang.compile("fn main(a, b, c) = a + b * c")(first, second, [10, 20, 30])
    assert first.streams == [1]
    del module, first, second
    assert holds(total, [0, 21, 62])
    assert holds(n, 3) and holds(ReadOnly(n.source), 3)
    with pytest.raises(arrlang.Error, match="they differ"):
        holds(total, [0, 21, 63])


def test_arrays_must_be_where_arr_can_read_them():
    add = arrlang.compile("fn main(a, b) = a + b")
    with pytest.raises(ValueError, match="two GPUs"):
        add(Empty((CUDA, 0)), Empty((CUDA, 1)))
    with pytest.raises(ValueError, match="CPU or on a CUDA device"):
        add(Empty((10, 0)), 1)

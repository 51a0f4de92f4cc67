"""Runs an arr program on torch's tensors where they lie, through the C API."""

import ctypes
from collections.abc import Sequence
from contextlib import ExitStack
from ctypes import POINTER, c_bool, c_char_p, c_int, c_int64, c_void_p
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch

# In the order of arr_type.
DTYPES = [
    *(torch.bool, torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.uint8, torch.uint16, torch.uint32, torch.uint64),
    *(torch.float16, torch.bfloat16, torch.float32, torch.float64, torch.complex64, torch.complex128),
]
HOST, DEVICE = range(2)


class Parameter(ctypes.Structure):
    """The start of an arr_parameter."""

    _fields_ = (("name", c_char_p), ("has_default", c_bool), ("typed", c_bool), ("type", c_int))


# The result's type, then the parameters'.
SIGNATURES: dict[str, tuple[Any, ...]] = {
    "arr_context_new": (c_void_p, c_char_p),
    "arr_context_free": (None, c_void_p),
    "arr_error_message": (c_char_p, c_void_p),
    "arr_wait": (c_bool, c_void_p),
    "arr_array_wrap": (c_void_p, c_void_p, c_int, c_int, c_void_p, c_void_p, c_void_p, c_int),
    "arr_array_free": (None, c_void_p),
    "arr_array_type": (c_int, c_void_p),
    "arr_array_rank": (c_int, c_void_p),
    "arr_array_shape": (POINTER(c_int64), c_void_p),
    "arr_array_size": (c_int64, c_void_p),
    "arr_array_data": (c_void_p, c_void_p),
    "arr_array_memory": (c_int, c_void_p),
    "arr_compile_file": (c_void_p, c_void_p, c_char_p),
    "arr_program_free": (None, c_void_p),
    "arr_program_parameter": (POINTER(Parameter), c_void_p, c_int),
    "arr_program_check": (c_int, c_void_p, c_void_p, c_int),
    "arr_run": (c_bool, c_void_p, c_void_p, c_int, c_void_p, c_int),
}


class ArrError(Exception):
    pass


class RefusedError(ArrError):
    """arr does not accept the program."""


@cache
def load(path: Path) -> ctypes.CDLL:
    library = ctypes.CDLL(str(path))
    for name, (result, *parameters) in SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, parameters
    return library


class Call:
    """A program bound to its arguments, in a context of its own. `cleanup` frees it all."""

    def __init__(self, library: Path, source: Path, inputs: Sequence[Any], cleanup: ExitStack) -> None:
        self.api, self.cleanup, self.context = load(library), cleanup, None
        device = b"cuda:0" if torch.cuda.is_available() else b"cpu"
        self.context = self.own(self.api.arr_context_new(device), self.api.arr_context_free)
        program = self.api.arr_compile_file(self.context, bytes(source))
        self.require(program, RefusedError)
        self.program = self.own(program, self.api.arr_program_free)
        self.tensors = [self.typed(index, value) for index, value in enumerate(inputs)]
        self.arguments = (c_void_p * len(inputs))(*map(self.wrap, self.tensors))
        count = self.api.arr_program_check(self.program, self.arguments, len(inputs))
        self.require(count >= 0, RefusedError)
        self.arrays = (c_void_p * count)()
        cleanup.callback(self.free_results)

    def require(self, ok: object, error: type[ArrError] = ArrError) -> None:
        if not ok:
            raise error(self.api.arr_error_message(self.context).decode())

    def own(self, pointer: Any, free: Any) -> Any:
        self.require(pointer)
        self.cleanup.callback(free, pointer)
        return pointer

    def typed(self, index: int, value: Any) -> torch.Tensor:
        dtype = DTYPES[self.api.arr_program_parameter(self.program, index).contents.type]
        return value if isinstance(value, torch.Tensor) else torch.tensor(value, dtype=dtype)

    def wrap(self, t: torch.Tensor) -> Any:
        shape, strides = ((c_int64 * t.dim())(*extents) for extents in (t.shape, t.stride()))
        memory = DEVICE if t.is_cuda else HOST
        array = self.api.arr_array_wrap(
            self.context, DTYPES.index(t.dtype), t.dim(), shape, strides, t.data_ptr(), memory
        )
        return self.own(array, self.api.arr_array_free)

    def free_results(self) -> None:
        for array in self.arrays:
            self.api.arr_array_free(array)

    def run(self) -> None:
        self.free_results()
        self.require(
            self.api.arr_run(self.program, self.arguments, len(self.tensors), self.arrays, len(self.arrays))
        )

    def wait(self, _: None = None) -> None:
        self.require(self.api.arr_wait(self.context))

    def results(self) -> tuple[torch.Tensor, ...]:
        """Views of the last run's results, valid until the next."""
        return tuple(map(self.view, self.arrays))

    def view(self, array: int) -> torch.Tensor:
        dtype = DTYPES[self.api.arr_array_type(array)]
        shape = [self.api.arr_array_shape(array)[axis] for axis in range(self.api.arr_array_rank(array))]
        address, size = self.api.arr_array_data(array), self.api.arr_array_size(array) * dtype.itemsize
        if size == 0:
            return torch.empty(shape, dtype=dtype)
        if self.api.arr_array_memory(array) == HOST:
            data = torch.frombuffer((ctypes.c_char * size).from_address(address), dtype=torch.uint8)
        else:
            interface = {"shape": (size,), "typestr": "|u1", "data": (address, False), "version": 2}
            data = torch.as_tensor(SimpleNamespace(__cuda_array_interface__=interface), device="cuda")
        return data.view(dtype).reshape(shape)

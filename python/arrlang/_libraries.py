"""How each library's arrays come and go."""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np

from arrlang import _core

ON_GPU = (2, 13)  # DLPack's device types
NO_STREAM, LEGACY_STREAM, PER_THREAD_STREAM = -1, 1, 2


class Library(NamedTuple):
    export: Callable[[Any], Any] | None  # gives a capsule, or what `exchange` can view; None for a buffer
    adopt: Callable[[Any], Any]
    exchange: object = None  # DLPack's table of C functions
    stream: Callable[[int], int | None] | None = None  # the current one on a GPU; None has the call wait


def to_numpy(result: Any) -> Any:
    array = np.asarray(result)
    return array if array.ndim else array[()]


def capsule(array: Any, stream: int | None) -> Any:
    """Only DLPack 1 can export what is read-only, and older libraries do not know the keyword."""
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:
        return array.__dlpack__(stream=stream)


def export(array: Any) -> Any:
    return capsule(array, LEGACY_STREAM if array.__dlpack_device__()[0] in ON_GPU else None)


def refuse_mask(array: Any) -> Any:
    raise TypeError("a masked array would lose its mask: give its .filled() or .compressed()")


@cache
def torch_library(torch: Any) -> Library:
    def plain(tensor: Any) -> Any:
        if tensor.requires_grad:
            if torch.is_grad_enabled():
                raise BufferError("arr computes no gradients: give tensor.detach(), or use torch.no_grad()")
            tensor = tensor.detach()
        return tensor.resolve_conj().resolve_neg() if tensor.is_neg() or tensor.is_conj() else tensor

    exchange = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
    if _core.can_exchange(exchange):
        return Library(plain, torch.from_dlpack, exchange)
    return Library(lambda tensor: export(plain(tensor)), torch.from_dlpack)


def cupy_library(cupy: Any) -> Library:
    def stream(gpu: int) -> int | None:
        current = cupy.cuda.get_current_stream(gpu).ptr
        return None if current == PER_THREAD_STREAM else current  # which the default stream follows

    return Library(partial(capsule, stream=NO_STREAM), cupy.from_dlpack, stream=stream)


def stream_owner(gpu: int, stream: int) -> object:
    """CuPy destroys a stream that nothing refers to. PyTorch keeps its own for good."""
    current = sys.modules["cupy"].cuda.get_current_stream(gpu) if stream and "cupy" in sys.modules else None
    return current if current is not None and current.ptr == stream else None


NUMPY = Library(None, to_numpy)


def library_of(kind: type) -> Library:
    for ancestor in kind.__mro__:
        if ancestor.__module__.startswith("numpy.ma"):
            return Library(refuse_mask, to_numpy)
    packages = [ancestor.__module__.partition(".")[0] for ancestor in kind.__mro__]
    if "numpy" in packages or not hasattr(kind, "__dlpack__"):
        return NUMPY
    if "torch" in packages:
        return torch_library(sys.modules["torch"])
    if "cupy" in packages:
        return cupy_library(sys.modules["cupy"])
    home = sys.modules.get("jax.numpy" if packages[0] in ("jax", "jaxlib") else packages[0])
    return Library(export, getattr(home, "from_dlpack", np.from_dlpack))


class Libraries(dict[type | None, Library]):
    """By the type of an array. None has the library of a call with no arrays."""

    def __missing__(self, kind: type) -> Library:
        return self.setdefault(kind, library_of(kind))

    @staticmethod
    def order(array: Any, stream: int) -> None:
        capsule(array, stream)


LIBRARIES = Libraries({None: NUMPY})

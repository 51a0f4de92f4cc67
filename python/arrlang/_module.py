"""Source text, opened on each device and stream that it is called on."""

import os
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, Unpack

from arrlang import _core
from arrlang._function import Function, Parameter
from arrlang._libraries import stream_owner

MOST_STREAMS = 64  # each has its own code and memory; the one used longest ago goes first
FilePath = str | os.PathLike[str]


class Options(TypedDict, total=False):
    device: str | None  # where a call with no array on a GPU runs: "auto", "cpu", "cuda" or "cuda:N"
    like: Any  # an array: calls run on its device, and give arrays of its library
    memory: int  # the budget on a device, in bytes
    plugins: Iterable[FilePath]  # shared libraries with implementations of foreign functions


class Source(NamedTuple):
    text: bytes
    name: bytes
    plugins: tuple[bytes, ...]
    memory: int


def open_session(source: Source, device: str, stream: int) -> tuple[object, tuple[str, ...]]:
    owner = stream_owner(int(device.removeprefix("cuda:")), stream) if stream else None
    return _core.open(*source, device, stream, owner)


def locate(
    compiled: Callable[[str, int], _core.Program], device: str | None, gpu: int, stream: int, has_arrays: bool
) -> _core.Program:
    return compiled(f"cuda:{gpu}" if gpu >= 0 else device or ("cpu" if has_arrays else "auto"), stream)


class Module:
    """Compiled source. Its functions are its attributes and its items, and calling it calls `main`."""

    def __init__(
        self,
        text: bytes,
        name: FilePath,
        *,
        device: str | None = None,
        like: Any = None,
        memory: int = 0,
        plugins: Iterable[FilePath | bytes] = (),
    ) -> None:
        if memory < 0:
            raise ValueError("the memory budget is negative")
        if b"\0" in text:
            raise _core.Error(f"{name}: error: the source has a NUL byte")
        source = Source(text, os.fsencode(name), tuple(map(os.fsencode, plugins)), memory)
        self.__again = partial(
            Module, text, name, device=device, like=like, memory=memory, plugins=source.plugins
        )
        self.__name, self.__like, self.__device = name, like, device or os.environ.get("ARR_DEVICE")
        self.__session = lru_cache(MOST_STREAMS)(partial(open_session, source))
        self.__names = self.__session(self.__device or "cpu", 0)[1]
        self.__functions: dict[str, Function] = {}
        if "main" in self.__names:
            self["main"]  # is checked at once

    def __getitem__(self, name: str) -> Function:
        if name not in self.__functions:
            session = self.__session  # not the module, whose memory would then wait for the collector

            @lru_cache(MOST_STREAMS)
            def compiled(device: str, stream: int) -> _core.Program:
                return _core.compile(session(device, stream)[0], name)

            parameters = [Parameter(*p) for p in compiled(self.__device or "cpu", 0).parameters()]
            located = lru_cache(MOST_STREAMS)(partial(locate, compiled, self.__device))
            self.__functions[name] = Function(name, parameters, located, self.__like, self.__again)
        return self.__functions[name]

    def __getattr__(self, name: str) -> Function:
        if name.startswith("_Module__") or name not in self.__names:
            raise AttributeError(f"the arr module has no function '{name}'", name=name, obj=self)
        setattr(self, name, self[name])
        return self[name]

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        return self["main"](*values, **named)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.__again, ()

    def __dir__(self) -> list[str]:
        return list(self.__names)

    def __repr__(self) -> str:
        return f"<arrlang module {self.__name}: {', '.join(self.__names)}>"


def compile(source: str, name: FilePath = "<source>", **options: Unpack[Options]) -> Module:
    """The functions in `source`. Messages call it `name`, and its imports are sought beside that."""
    return Module(source.encode(), name, **options)


def load(path: FilePath, **options: Unpack[Options]) -> Module:
    """The functions in a file."""
    return Module(Path(path).read_bytes(), path, **options)

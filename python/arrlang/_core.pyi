from typing import Any, final

from arrlang._function import Route

version: str

class Error(Exception): ...

@final
class Program:
    def parameters(self) -> tuple[tuple[str, int, str | None, bool], ...]: ...

def open(
    text: bytes,
    name: bytes,
    plugins: tuple[bytes, ...],
    memory: int,
    device: str,
    stream: int,
    stream_owner: object,
    /,
) -> tuple[object, tuple[str, ...]]: ...
def compile(session: object, function: str, /) -> Program: ...
def call(route: Route, values: tuple[Any, ...], /) -> Any: ...
def can_exchange(capsule: object, /) -> bool: ...

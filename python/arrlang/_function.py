"""Matches Python's arguments to a function's parameters."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from arrlang import _core
from arrlang._libraries import LIBRARIES, Libraries

Locate = Callable[[int, int, bool], _core.Program]


class Parameter(NamedTuple):
    """Each member of a tuple is one, and they share a position."""

    name: str
    position: int
    type: str | None
    has_default: bool


class Route(NamedTuple):
    """What the extension needs for a call."""

    libraries: Libraries
    convert: Callable[[Any, int], Any]
    locate: Locate
    like: Any


def numpy_type(name: str) -> np.dtype[Any]:
    return np.dtype(bool if name == "bool" else f"{name[0]}{int(name[1:]) // 8}")


def convert(parameters: Sequence[Parameter], value: Any, place: int) -> Any:
    """Copies what cannot be used as it lies. A list takes its parameter's type, as a number does."""
    name, _, wanted, _ = parameters[place] if place < len(parameters) else Parameter("like", 0, None, True)
    array = np.asarray(value)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"the argument {name} must be an array of numbers, not of {array.dtype}")
    if not isinstance(value, list | tuple | range) or wanted in (None, "bf16"):
        return array.astype(array.dtype.newbyteorder("="), order="C")
    dtype = numpy_type(wanted or "")
    with np.errstate(invalid="ignore", over="ignore"):
        converted = (array if dtype.kind == "c" else array.real).astype(dtype)
    if dtype.kind != "c" and not np.array_equal(array.real if dtype.kind == "f" else converted, array, True):
        raise _core.Error(f"error: the argument {name}: a value does not fit the type {wanted}")
    return converted


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for member in value:
            yield from leaves(member)
    else:
        yield value


def function_of(module: Callable[[], Any], name: str) -> Any:
    return module()[name]


class Function:
    """A function of a module. It gives an array, or a tuple of them, or None."""

    def __init__(
        self, name: str, parameters: Sequence[Parameter], locate: Locate, like: Any, module: Callable[[], Any]
    ) -> None:
        self.__name__, self._module = name, module
        self._parameters = parameters
        self._route = Route(LIBRARIES, partial(convert, parameters), locate, like)
        self._places = {parameter.name: [place] for place, parameter in enumerate(parameters)}
        self._positions = [
            [place for place, _ in members]
            for _, members in groupby(enumerate(parameters), lambda pair: pair[1].position)
        ]
        for places in self._positions:
            self._places.setdefault(parameters[places[0]].name.partition(".")[0], places)
        self._needed = [place for place, parameter in enumerate(parameters) if not parameter.has_default]
        # Between these counts, arguments with no names need no matching.
        self._most = len(self._positions)
        self._least = max(self._needed, default=-1) + 1 if self._most == len(parameters) else sys.maxsize

    def __call__(self, /, *values: Any, **named: Any) -> Any:
        if named or not self._least <= len(values) <= self._most:
            values = self._match(values, named)
        return _core.call(self._route, values)

    def __reduce__(self) -> tuple[Any, ...]:
        return function_of, (self._module, self.__name__)

    def __repr__(self) -> str:
        return f"<arrlang function {self.__name__}({', '.join(p.name for p in self._parameters)})>"

    def _match(self, values: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        if len(values) > self._most:
            raise TypeError(f"{self.__name__}() takes {self._most} arguments, and was given {len(values)}")
        matched: list[Any] = [None] * len(self._parameters)
        if self._most == len(matched):
            matched[: len(values)] = values
        else:
            for places, value in zip(self._positions, values, strict=False):
                self._put(matched, places, value)
        for name, value in named.items():
            if name not in self._places:
                raise TypeError(f"{self.__name__}() has no parameter '{name}'")
            if matched[self._places[name][0]] is not None:
                raise TypeError(f"{self.__name__}() was given '{name}' twice")
            self._put(matched, self._places[name], value)
        for place in self._needed:
            if matched[place] is None:
                raise TypeError(f"{self.__name__}() is missing the argument '{self._parameters[place].name}'")
        return tuple(matched)

    def _put(self, matched: list[Any], places: list[int], value: Any) -> None:
        if len(places) == 1:
            matched[places[0]] = value
        elif value is not None:
            members = list(leaves(value))
            if len(members) != len(places):
                names = ", ".join(self._parameters[place].name for place in places)
                raise TypeError(f"{self.__name__}() takes a tuple of {len(places)} for ({names})")
            matched[places[0] : places[-1] + 1] = members

"""One of the sweep's processes. It readies contenders while the others do too, and times them alone."""

import importlib
import os
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from types import ModuleType
from typing import Any

import torch
from torch import Tensor

from binding import arrlang
from cases import Case, data, draw_cases
from measure import batch_ms, bind_arr, describe, distance, leaves, median_ms, peer_modules
from peers import with_torch
from peers.portable import Fn
from report import Timing

warnings.filterwarnings("ignore", r"\s*Online softmax")

TOLERANCE = 2e-3
PIECE = 1 << 24  # elements that are compared at once
HOPELESS = 3  # a peer that takes so many times as long as arr is timed just once


def bytes_spanned(t: Tensor) -> int:
    """Memory moves in whole sectors, so the gaps of a strided view count."""
    return t.element_size() * (1 + sum((n - 1) * step for n, step in zip(t.shape, t.stride(), strict=True)))


def is_right(result: Any, reference: list[Tensor]) -> bool:
    return all(
        got.shape == want.shape
        and all(
            distance(*pair) <= TOLERANCE
            for pair in zip(*(t.flatten().split(PIECE) for t in (got, want)), strict=True)
        )
        for got, want in zip(leaves(result), reference, strict=True)
    )


def compiled_peers(case: Case) -> Iterator[tuple[str, ModuleType, Fn]]:
    if case.workload:
        for module in peer_modules():
            yield from ((label, module, fn) for label, fn in module.spellings(case.workload).items())
        return
    torch.compiler.reset()
    if case.streams:  # for the rest it calls the eager kernels
        yield "torch compile", with_torch, with_torch.compiled(lambda *inputs: case.torch(*inputs))
    for module in peer_modules():
        if case.numpy and module.__name__ == "peers.with_jax":
            yield "jax", module, module.jit(case.numpy, module.jnp)
        if case.numpy and module.__name__ == "peers.with_cupy":
            yield "cupy", module, partial(case.numpy, importlib.import_module("cupy"))


class Trials:
    def __init__(self, seed: int, size: int) -> None:
        self.size, self.cases = size, draw_cases(seed, size)
        self.contenders: list[tuple[str, Callable[[], Any], Fn]] = []
        self.problems: list[Timing] = []

    def names(self) -> dict[str, bool]:
        return {name: case.streams for name, case in self.cases.items()}

    def copy_rate(self) -> float:
        """In bytes a millisecond, by the driver or by a kernel, whichever is faster."""
        large = data("f32", 4 * self.size)
        return (
            2
            * bytes_spanned(large)
            / min(median_ms(copy, with_torch.wait)[0] for copy in (large.clone, large.neg))
        )

    def load(self, case: Case) -> tuple[tuple[Tensor, ...], list[Tensor]]:
        torch.manual_seed(0)
        made = case.inputs()
        inputs = made if isinstance(made, tuple) else (made,)
        reference = leaves(case.torch(*inputs))
        with_torch.wait()
        return inputs, reference

    def ready_arr(self, name: str, tunings: dict[str, str], with_eager: bool) -> int:
        """Compiles and checks arr under each tuning. Gives the bytes that must move."""
        case = self.cases[name]
        inputs, reference = self.load(case)
        source = f"fn main({', '.join('xy'[: len(inputs)])}) = {case.program}"
        for label, tuning in tunings.items():
            os.environ["ARR_TUNE"] = tuning
            try:
                call = bind_arr(source, inputs)
                self.admit(label, call, with_torch.wait, is_right(call(), reference))
            except arrlang.Error as failure:
                self.problems.append(Timing(label, problem=f"FAILED: {describe(failure)}"))
        if with_eager:
            self.admit("torch eager", partial(case.torch, *inputs), with_torch.wait, True)
        return sum(map(bytes_spanned, (*inputs, *reference)))

    def ready_peers(self, name: str) -> None:
        inputs, reference = self.load(self.cases[name])
        for label, module, fn in compiled_peers(self.cases[name]):
            try:
                call = partial(fn, *module.adopt(inputs))
                self.admit(label, call, module.wait, is_right(batch_ms(call, module.wait, 1)[1], reference))
            except Exception as failure:  # a peer that cannot do the job is a result too
                self.problems.append(Timing(label, problem=f"failed: {describe(failure)}"))

    def admit(self, label: str, call: Callable[[], Any], wait: Fn, right: bool) -> None:
        if right:
            self.contenders.append((label, call, wait))
        else:
            self.problems.append(Timing(label, problem="WRONG"))

    def time(self, arr_ms: float | None) -> list[Timing]:
        """Times all that is ready, and lets go of it."""
        timings, self.problems = self.problems, []
        for label, call, wait in self.contenders:
            ms = batch_ms(call, wait, 1)[0]
            if arr_ms is None or ms < HOPELESS * arr_ms + 1:
                ms = median_ms(call, wait)[0]
            timings.append(Timing(label, ms))
            arr_ms = arr_ms or ms
        self.contenders = []
        torch.cuda.empty_cache()
        return timings

"""Times arr and its peers on one workload's resident inputs, and checks their answers."""

import importlib
import importlib.util
import os
import shutil
import statistics
import time
import warnings
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import torch

from binding import arrlang
from peers import with_torch
from peers.portable import Fn
from report import Scale, Timing
from workloads import WORKLOADS, inputs_of

os.environ["ARR_CACHE_MEGABYTES"] = "0"  # a first call is to compile
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # JAX would take most of the memory
warnings.filterwarnings("ignore", "Sparse|Torchinductor does not support")

GPU = torch.cuda.is_available()
BATCHES, BATCH_MS, MOST_CALLS = 5, 20, 20
SLOW_MS = 200  # one call this long is its own figure


@cache
def peer_modules() -> list[ModuleType]:
    present = {
        "torch": True,
        "numpy": not GPU,
        "jax": importlib.util.find_spec("jax"),
        "cupy": GPU and importlib.util.find_spec("cupy"),
        "cub": GPU and shutil.which("nvcc"),
    }
    return [importlib.import_module(f"peers.with_{name}") for name, found in present.items() if found]


def leaves(result: Any) -> list[torch.Tensor]:
    """A result is an array, a tuple of them, or a function that fetches one."""
    result = result() if callable(result) else result
    return [torch.from_dlpack(leaf) for leaf in (result if isinstance(result, tuple) else (result,))]


def distance(got: torch.Tensor, want: torch.Tensor) -> float:
    wide = torch.complex128 if want.is_complex() else torch.float64
    got, want = got.to(want.device, wide), want.to(wide)
    return float((got - want).norm() / want.norm().clamp(min=1e-30))


def describe(failure: Exception) -> str:
    return (str(failure).strip() or repr(failure)).splitlines()[0][:200]


def batch_ms(call: Callable[[], Any], wait: Fn, calls: int) -> tuple[float, Any]:
    start = time.perf_counter()
    for _ in range(calls):
        result = call()
    wait(result)
    return (time.perf_counter() - start) * 1e3 / calls, result


def median_ms(call: Callable[[], Any], wait: Fn) -> tuple[float, Any]:
    once, result = batch_ms(call, wait, 1)
    if once > SLOW_MS:
        return once, result
    calls, times = max(1, min(MOST_CALLS, int(BATCH_MS / once))), []
    for _ in range(BATCHES):
        del result  # it would push the batch into fresh memory
        ms, result = batch_ms(call, wait, calls)
        times.append(ms)
    return statistics.median(times), result


def bind_arr(source: str, inputs: Sequence[Any]) -> Callable[[], Any]:
    """A call of `main` that gives tensors, even if no input is one."""
    like = None if any(map(torch.is_tensor, inputs)) else torch.empty(0, device="cuda" if GPU else "cpu")
    return partial(arrlang.compile(source, like=like).main, *inputs)


class Bench:
    """Holds the inputs and the reference answer of the workload at hand."""

    def __init__(self, scale: Scale) -> None:
        self.scale, self.name = scale, ""
        self.inputs: Sequence[Any] = ()
        self.reference: list[torch.Tensor] = []

    def device(self) -> str:
        return f"{torch.cuda.get_device_name() if GPU else 'CPU'}, torch {torch.__version__}"

    def start_peers(self) -> None:
        """Has each load its libraries."""
        for module in peer_modules():
            module.adopt([torch.zeros(1, device="cuda" if GPU else "cpu")])

    def groups(self) -> dict[str, str]:
        return {name: workload.group for name, workload in WORKLOADS.items()}

    def load(self, name: str) -> None:
        if name != self.name:
            self.name, self.inputs, self.reference = name, (), []
            self.inputs = inputs_of(name, self.scale)
            self.reference = leaves(with_torch.EAGER[name](*self.inputs))
        with_torch.wait()
        torch.cuda.empty_cache()

    def judge(self, result: Any) -> str | None:
        got = leaves(result)
        shapes, expected = ([list(leaf.shape) for leaf in side] for side in (got, self.reference))
        if shapes != expected:
            return f"WRONG: shapes {shapes}, expected {expected}"
        for index, error in enumerate(map(distance, got, self.reference)):
            if not error <= WORKLOADS[self.name].tolerance:
                return f"WRONG: result {index + 1} is off by {error:.1e}"
        return None

    def time_peer(self, module: ModuleType, label: str, fn: Fn) -> Timing:
        try:
            arguments = module.adopt(self.inputs)
            first = batch_ms(lambda: fn(*arguments), module.wait, 1)[0]
            ms, result = median_ms(lambda: fn(*arguments), module.wait)
            return Timing(label, ms, first, self.judge(result))
        except Exception as failure:  # a peer that cannot do the job is a result too
            return Timing(label, problem=f"failed: {describe(failure)}")
        finally:
            with_torch.wait()
            torch.cuda.empty_cache()

    def peers(self, name: str) -> list[Timing]:
        self.load(name)
        return [
            self.time_peer(m, *spelling) for m in peer_modules() for spelling in m.spellings(name).items()
        ]

    def arr(self, name: str) -> Timing:
        self.load(name)
        start = time.perf_counter()
        try:
            call = bind_arr((Path(__file__).parent / "programs" / f"{name}.arr").read_text(), self.inputs)
        except arrlang.Error as failure:
            return Timing("arr", problem=f"does not compile: {describe(failure)}", refused=True)
        try:
            result = batch_ms(call, with_torch.wait, 1)[1]
            first = (time.perf_counter() - start) * 1e3
            problem = self.judge(result)
            del result
            ms, result = median_ms(call, with_torch.wait)
            return Timing("arr", ms, first, problem or self.judge(result))
        except arrlang.Error as failure:
            return Timing("arr", problem=f"FAILED: {describe(failure)}")

    def healthy(self) -> bool:
        """After a fault in a kernel, every CUDA call in the process fails."""
        with_torch.wait()
        return True

"""A Triton kernel, which must be at the top of a module."""

import triton
import triton.language as tl


@triton.jit
def doubled(x):
    at = x + tl.arange(0, 8)
    tl.store(at, 2 * tl.load(at))

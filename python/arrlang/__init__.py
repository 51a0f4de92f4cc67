"""Array programs, compiled for the GPU and the CPU, on NumPy's, PyTorch's, JAX's and CuPy's arrays.

>>> arrlang.compile("fn main(x) = sum(x * x)")(numpy.arange(4.0))
np.float64(14.0)
"""

from arrlang._core import Error
from arrlang._core import version as __version__
from arrlang._function import Function
from arrlang._module import Module, compile, load

__all__ = ["Error", "Function", "Module", "__version__", "compile", "load"]

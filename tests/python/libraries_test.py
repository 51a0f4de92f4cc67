"""arrlang with PyTorch, JAX, CuPy and Triton, where they are installed, on the device in $ARR_DEVICE."""

import os

import numpy as np
import pytest

import arrlang

GPU = os.environ["ARR_DEVICE"] != "cpu"
DEVICE = "cuda" if GPU else "cpu"
os.environ |= {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "JAX_PLATFORMS": DEVICE}
on_gpu = pytest.mark.skipif(not GPU, reason="needs a GPU")

SOURCE = """
fn main(x, y) = (x + y, x + y, len(x))
fn same(x) = x
fn add(x, y) = x + y
fn ones(n: i64) = fill([n], 1f32)
fn slowly(x: f32[n], turns: i64) = map(a => { var b = a; for _ in range(turns) { b = sqrt(b * b) }; b }, x)
"""
TURNS = 200_000  # some milliseconds, in which work that was not ordered would overtake


@pytest.fixture(scope="module")
def m():
    return arrlang.compile(SOURCE)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(params=["torch", "jax.numpy", pytest.param("cupy", marks=on_gpu)])
def put(request):
    library = pytest.importorskip(request.param)
    return lambda values: library.asarray(values, **({"device": DEVICE} if request.param == "torch" else {}))


def test_results_are_of_the_arguments_library_and_device(m, put):
    x = put(np.arange(6, dtype="f4").reshape(2, 3))
    results = [*m(np.ones(2, "f4"), x.T), arrlang.compile(SOURCE, like=x).ones(2), m.same(x[:0])]
    assert [result.tolist() for result in results] == [*[[[1, 4], [2, 5], [3, 6]]] * 2, 2, [1, 1], []]
    assert {(type(result), result.__dlpack_device__()) for result in results} == {
        (type(x), x.__dlpack_device__())
    }
    for dtype in ("?", "u1", "i4", "f2", "c8"):
        x = put(np.array([1, 0, 1], dtype))
        assert (m.same(x).dtype, m.same(x).tolist()) == (x.dtype, x.tolist())


def test_torch_views_and_gradients(m, torch):
    z = torch.tensor([1 + 2j, 3 - 4j], device=DEVICE)
    for view in (z.conj(), z.conj().imag, z.real.bfloat16(), z[1].expand(3), z[0]):
        assert torch.equal(m.same(view), view)
    weights = torch.nn.Parameter(torch.ones(2, device=DEVICE))
    with pytest.raises(BufferError, match="gradients"):
        m.same(weights)
    with torch.no_grad():
        assert m.same(weights).tolist() == [1, 1]
    first, second, _ = m(z, z)
    first.zero_()
    assert torch.equal(second, z + z)


@on_gpu
def test_torch_streams(m, torch):
    for stream in (torch.cuda.default_stream(), torch.cuda.Stream()):
        with torch.cuda.stream(stream):
            for k in range(4):
                x = torch.zeros(1024, device="cuda")
                torch.cuda._sleep(10_000_000)
                y = m.slowly(x.fill_(k), TURNS)
                x.zero_()
                assert y.sum().item() == 1024 * k


@on_gpu
def test_cupy_streams_and_mixed_libraries(m, torch):
    cupy = pytest.importorskip("cupy")
    for k in range(1, 4):
        with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
            for _ in range(2):
                x = m.slowly(cupy.full(1024, k, "f4"), TURNS)
                y = m.slowly(torch.full([1024], 10.0 * k, device="cuda"), TURNS)
                assert (m.add(y, x).sum().item(), m.add(x, y).sum().item()) == (11 * 1024 * k,) * 2


@on_gpu
@pytest.mark.skipif("GPU_SANITIZER" in os.environ, reason="under it, JAX's products take minutes")
def test_jax_keeps_a_result_while_it_reads(m):
    jax = pytest.importorskip("jax")
    delay = jax.jit(lambda a: jax.lax.fori_loop(0, 50, lambda _, b: b @ b, a, unroll=True))
    read_late = jax.jit(lambda a, x: delay(a)[0, 0] * x)
    identity, sums = jax.numpy.eye(2048), []
    for x in [jax.numpy.full(1024, k, "float32") for k in range(6)]:
        sums.append(read_late(identity, m.same(x)))
    assert [float(x.sum()) for x in sums] == [1024 * k for k in range(6)]
    assert float(m.same(delay(identity)).sum()) == 2048


def test_triton_has_its_own_llvm(m, torch):
    triton = pytest.importorskip("triton")
    from kernel import doubled

    x = m.add(torch.arange(8.0, device=DEVICE), torch.ones(8, device=DEVICE))
    target = triton.backends.compiler.GPUTarget("cuda", 90, 32)
    assert (
        ".entry doubled"
        in triton.compile(triton.compiler.ASTSource(doubled, {"x": "*fp32"}), target).asm["ptx"]
    )
    if GPU:
        doubled[(1,)](x)
    assert arrlang.compile("fn main(x) = sum(x)")(x).item() == (72 if GPU else 36)

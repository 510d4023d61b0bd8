"""linalg, fft and einsum beyond the table: threads, sizes that change the routine, and plans."""

import numpy as np
import pytest
from support import ROOT, run_python, same

import ferrule as fr
from ferrule._base import standing_in
from ferrule._base.settings import settings

DTYPES = ["float32", "float64", "complex64", "complex128"]

# On CUDA: a loop of one, the batched routines, more than a grid's height of them, and a loop.
SHAPES = [(40, 33), (3, 9, 6), (40, 4, 7), (70_000, 2, 2), (2, 260, 270)]


def normal(shape, dtype="float64", seed=0):
    rng = np.random.default_rng(seed)
    values = rng.standard_normal(shape)
    is_complex = np.dtype(dtype).kind == "c"
    return (values + 1j * rng.standard_normal(shape) if is_complex else values).astype(dtype)


def near(got, want, ulps=300):
    got, want = fr.asnumpy(got), fr.asnumpy(want)
    tolerance = ulps * np.finfo(got.dtype).eps * max(np.abs(want).max(), 1)
    np.testing.assert_allclose(got, np.broadcast_to(want, got.shape), 0, tolerance)


def adjoint(a):
    return a.mT.conj()


@pytest.fixture
def solver_device(device):
    if device.backend not in ("native", "cuda"):
        pytest.skip("it runs the CPU's code")
    return device


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_factors_multiply_back(solver_device, shape, dtype, pytestconfig):
    is_long = np.prod(shape) > 10_000
    if is_long and solver_device.backend == "native" and not pytestconfig.getoption("--exhaustive"):
        pytest.skip("left to --exhaustive")
    host = normal(shape, dtype)
    side = min(shape[-2:])
    ulps = 100 * max(side, 3)

    q, r = map(fr.asnumpy, fr.linalg.qr(fr.array(host)))
    near(q @ r, host, ulps)
    near(adjoint(q) @ q, np.eye(side), ulps)
    np.testing.assert_array_equal(r, np.triu(r))

    u, s, vh = map(fr.asnumpy, fr.linalg.svd(fr.array(host), full_matrices=False))
    near((u * s[..., None, :]) @ vh, host, ulps)
    near(s, np.linalg.svdvals(host), ulps)

    square = host[..., :side, :side] + np.eye(side, dtype=dtype)[::-1] * (8 + side)
    right = host[..., :side, :2]
    near(fr.linalg.solve(fr.array(square), fr.array(right)), np.linalg.solve(square, right))
    sign, size = fr.linalg.slogdet(fr.array(square))
    near(sign, np.linalg.slogdet(square).sign, ulps)
    near(size, np.linalg.slogdet(square).logabsdet)

    positive = square @ adjoint(square)
    near(fr.linalg.cholesky(fr.array(positive)), np.linalg.cholesky(positive), ulps)
    values, vectors = map(fr.asnumpy, fr.linalg.eigh(fr.array(positive)))
    near((vectors * values[..., None, :]) @ adjoint(vectors), positive, ulps)
    near(values, np.linalg.eigvalsh(positive), ulps)


def test_singular_matrices_have_orthonormal_factors(solver_device):
    host = np.stack([np.zeros((4, 3)), np.ones((4, 3)), np.eye(4, 3)] * 2)
    u, s, vh = map(fr.asnumpy, fr.linalg.svd(fr.array(host)))
    q, r = map(fr.asnumpy, fr.linalg.qr(fr.array(host), "complete"))
    for factor in (u, vh, q):
        near(factor @ factor.mT, np.eye(factor.shape[-1]))
    near(s, np.linalg.svdvals(host))
    near(q @ r, host)


def test_eigenvalues_are_complex_and_real_ones_exactly_real(device):
    host = np.array([[0.0, -1, 0], [1, 0, 0], [0, 1, 2]])
    values, vectors = map(fr.asnumpy, fr.linalg.eig(fr.array(host)))
    near(host @ vectors, vectors * values)
    assert (values.imag == 0).sum() == 1
    assert fr.linalg.eigvals(fr.array(np.eye(2, dtype="float32"))).dtype == fr.complex64


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("rows", [9216, 10_001])
@pytest.mark.parametrize("repeats_a_column", [False, True])
def test_tall_least_squares(solver_device, dtype, rows, repeats_a_column):
    a, b = normal((rows, 4), dtype), normal((rows, 2), dtype, seed=1)
    if repeats_a_column:
        a[:, 3] = a[:, 0]
    results = fr.linalg.lstsq(fr.array(a), fr.array(b))
    for ours, theirs in zip(results, np.linalg.lstsq(a, b), strict=True):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
        if theirs.size:
            near(ours.astype(dtype), theirs.astype(dtype))


def test_tall_least_squares_of_awkward_values():
    def fit(a, b):
        return fr.linalg.lstsq(fr.array(a, device="cpu"), fr.array(b, device="cpu"))[0]

    a, x = np.vander(np.linspace(0, 1, 20_000), 12), normal((12, 2))  # a's condition is 1e8
    np.testing.assert_allclose(fr.asnumpy(fit(a, a @ x)), x, atol=1e-6)
    a, b = normal((20_000, 3)), normal((20_000, 2), seed=1)
    for scale in 1e307, 1e-300:
        near(fit(a * scale, b * scale), np.linalg.lstsq(a, b)[0])
    tiny_a, tiny_b = a * 1e-320, b * 1e-320
    near(fit(tiny_a, tiny_b), np.linalg.lstsq(tiny_a, tiny_b)[0])
    b[7, 0] = np.nan
    near(fit(a, b)[:, 1], np.linalg.lstsq(a, b[:, 1])[0])


def test_eigenvalues_of_a_long_stack(device):
    host = normal((200, 3, 3))
    values, vectors = map(fr.asnumpy, fr.linalg.eig(fr.array(host)))
    near(host @ vectors, vectors * values[:, None])
    near(fr.linalg.eigvals(fr.array(host)), values)


def test_one_matrix_serves_a_stack_of_right_hand_sides(solver_device):
    a, b = normal((1, 12, 12)), normal((5, 3, 12, 2))
    near(fr.linalg.solve(fr.array(a), fr.array(b)), np.linalg.solve(a, b), 10_000)


@pytest.mark.parametrize("order", "CF")
def test_a_library_overwrites_no_operand(solver_device, order):
    host = np.array(normal((12, 12)) + 12 * np.eye(12), order=order)
    for name in "inv det cholesky qr svd eigh eig".split():
        x = fr.array(host)
        doubled = x * 2
        getattr(fr.linalg, name)(x)
        same(x, host)
        same(doubled, host * 2)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_lapack_never_meets_what_it_would_complain_of(bad, capfd):
    a = fr.array(normal((30, 30)), device="cpu")
    a[0, -1] = bad
    near(fr.linalg.eigvalsh(a), np.linalg.eigvalsh(normal((30, 30))))  # which reads the other half
    for call in fr.linalg.svd, fr.linalg.eig, lambda a: fr.linalg.eigh(a, "U"):
        with pytest.raises(fr.linalg.LinAlgError):
            call(a)
    with pytest.raises(fr.linalg.LinAlgError):
        fr.linalg.lstsq(a, a[1])
    assert capfd.readouterr() == ("", "")


def test_a_program_for_numpy_gets_its_eigenvalues(device, monkeypatch):
    monkeypatch.setattr(standing_in, "is_on", True)
    for host in np.array([[2.0, 1], [0, 3]]), np.array([[0.0, 1], [-1, 0]]):
        for ours, theirs in zip(fr.linalg.eig(fr.array(host)), np.linalg.eig(host), strict=True):
            assert ours.device == device
            same(ours, theirs)
        assert fr.linalg.inv(fr.array(host)).device == device


def test_the_fitting_example_gives_the_answer_of_its_twin_in_c(fast_device, capsys):
    exec((ROOT / "examples/noisy_fit.py").read_text().replace("sys.argv", "['']"), {})
    assert capsys.readouterr().out.startswith("a typical miss is 1.0586 standard errors")


def test_threads_change_no_bit():
    host, larger = normal((2, 900, 3, 3)), normal((90, 17, 17))
    a = fr.array(host, device="cpu")
    with settings(threads=1):
        alone = fr.asnumpy(fr.linalg.solve(a, a[0, 0, 0]))
    with settings(threads=3):
        same(fr.linalg.solve(a, a[0, 0, 0]), alone)
        same(fr.linalg.inv(fr.array(larger, device="cpu")), np.linalg.inv(larger))
        for ours, theirs in zip(fr.linalg.svd(a), np.linalg.svd(host), strict=True):
            same(ours, theirs)
        a[1, -1] = 0
        with pytest.raises(fr.linalg.LinAlgError, match="Singular"):
            fr.linalg.inv(a)


def test_a_forked_child_has_threads_of_its_own():
    code = """
        import os, warnings
        import ferrule as fr
        warnings.simplefilter("ignore")
        x = fr.ones((300, 400))
        fr.fft.fft(x)
        if os.fork() == 0:
            os._exit(int(fr.fft.fft(x)[-1, 0].real) - 397)
        print(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    assert run_python(code, FERRULE_THREADS="2") == "3"


def test_a_transform_works_while_python_shuts_down():
    code = """
        import numpy.fft, ferrule as fr
        class Report:
            def __init__(self):
                self.x, self.fft = fr.ones((2048, 2048), device="cpu"), fr.fft.fft
            def __del__(self):
                print(self.fft(self.x)[-1, 0].item())
        report = Report()
    """
    assert run_python(code, FERRULE_THREADS="2") == "(2048+0j)"


def test_results_stay_with_their_operands_and_leave_them_alone(device):
    queue, host = fr.Queue(device), normal((4, 4), "complex64")
    kind = "shared" if "shared_memory" in device.aspects else "device"
    x = fr.array(host, queue=queue, usm_type=kind)
    for result in (fr.linalg.inv(x.T), fr.linalg.det(x), fr.fft.fft(x), fr.fft.irfft(x)):
        assert (result.queue, result.usm_type) == (queue, kind)
    same(x, host)
    with pytest.raises(fr.ExecutionPlacementError):
        fr.linalg.solve(x, fr.array(host))


def test_calls_are_in_order_with_pending_work(solver_device, lazy):
    host = normal((64, 64))
    x = fr.array(host)
    x *= 2
    spectrum, inverse = fr.fft.rfft2(x), fr.linalg.inv(x)
    x[...] = 0
    near(fr.fft.irfft2(spectrum), 2 * host)
    near(inverse, np.linalg.inv(2 * host), 10_000)
    assert fr.explain(spectrum * 2)  # nothing is left exported


def test_explain_tells_what_ran_on_the_host(device):
    explanation = fr.explain(fr.linalg.svdvals(fr.array([[2.0]])))
    if device.backend in ("native", "cuda"):
        assert "linalg.svdvals" not in explanation.ran_on_host.get(device, ())
    else:
        assert "linalg.svdvals" in explanation.ran_on_host[device]
        assert "ran on the host" in str(explanation)


def test_norms_and_thin_contractions_fuse(device):
    x = fr.ones((100_000, 3)) * fr.arange(3)
    assert len(fr.explain(fr.linalg.norm(x - 1, axis=1))) == 1
    assert len(fr.explain(fr.sqrt(fr.einsum("ij,ij->i", x, x + 1)))) == 1
    assert len(fr.explain(fr.einsum("ij,kj->ik", x, x[:5]) + 1)) == 1


def test_einsum_finds_matrix_products_and_a_cheap_order():
    with fr.default_device("cpu"):
        a, b, v = (fr.array(normal(shape)) for shape in ((300, 200), (200, 400), 400))
        forms = [kernel.form for kernel in fr.explain(a @ b)]
        assert [kernel.form for kernel in fr.explain(fr.einsum("ij,jk", a, b))] == forms
        assert fr.explain(fr.einsum("ij,jk,k", a, b, v)).temporary_bytes < a.nbytes / 4

        t, u = normal((3, 12, 4, 5)), normal((12, 6, 3, 5))
        near(fr.einsum("bkic,kjbc->jbi", t, u), np.einsum("bkic,kjbc->jbi", t, u))


def test_nothing_is_padded_with_zeros(device):
    same(fr.fft.irfft(fr.zeros((2, 0), "complex64"), 5), np.zeros((2, 5), "float32"))

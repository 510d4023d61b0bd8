"""Stacks and matrices beyond what one call of cuSOLVER or cuBLAS takes. It needs a GPU;
tests/c/algorithms/test_cuda_solver.c stands in for those libraries without one."""

import numpy
import pytest

import ferrule as fr

LONGEST_BATCH = 1 << 15


@pytest.fixture(autouse=True)
def gpu(device):
    if device.backend != "cuda":
        pytest.skip("it is about CUDA")


def positive_definite(count, n):
    a = numpy.random.default_rng(0).random((count, n, n))
    return a + a.transpose(0, 2, 1) + 2 * n * numpy.eye(n)


def assert_close(got, want):
    numpy.testing.assert_allclose(fr.asnumpy(got), want, rtol=1e-9, atol=1e-9)


def test_eigenvalues_of_millions_of_matrices():
    host = positive_definite(2_200_001, 3)
    values = fr.linalg.eigvalsh(fr.asarray(host))
    assert_close(values[::1000], numpy.linalg.eigvalsh(host[::1000]))
    assert_close(values.sum(axis=1), numpy.trace(host, axis1=1, axis2=2))


# Each gives its argument back.
ROUND_TRIPS = {
    "cholesky": lambda a: (lambda low: low @ low.mT)(fr.linalg.cholesky(a)),
    "qr": lambda a: fr.matmul(*fr.linalg.qr(a)),
    "svd": lambda a: (lambda u, s, vh: u * s[:, None] @ vh)(*fr.linalg.svd(a)),
    "eigh": lambda a: (lambda w, v: v * w[:, None] @ v.mT)(*fr.linalg.eigh(a)),
    "solve": lambda a: fr.linalg.solve(a, a @ a),
}


@pytest.mark.parametrize("routine", ROUND_TRIPS)
def test_a_long_stack_goes_in_batches(routine):
    host = positive_definite(2 * LONGEST_BATCH + 1, 9)
    assert_close(ROUND_TRIPS[routine](fr.asarray(host)), host)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_stacks_too_large_for_jacobi(dtype):
    host = positive_definite(5, 70).astype(dtype)
    assert_close(ROUND_TRIPS["solve"](fr.asarray(host)), host)
    assert_close(fr.linalg.inv(fr.asarray(host)), numpy.linalg.inv(host))
    values, vectors = fr.linalg.eigh(fr.triu(fr.asarray(host)), "U")
    assert_close(vectors * values[:, None] @ vectors.mT.conj(), host)


def test_a_failure_in_the_last_batch_is_seen():
    a = fr.asarray(positive_definite(2 * LONGEST_BATCH + 1, 9))
    a[-1] = 0
    for routine in fr.linalg.cholesky, fr.linalg.inv:
        with pytest.raises(numpy.linalg.LinAlgError):
            routine(a)


def test_eigenvalues_of_a_large_matrix():
    host = numpy.random.default_rng(0).standard_normal((300, 300))
    values, vectors = fr.linalg.eig(fr.asarray(host))
    assert_close(fr.asarray(host) @ vectors, fr.asnumpy(vectors * values))

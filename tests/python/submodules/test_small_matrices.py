"""solve, inv, det and cholesky of the smallest matrices, which need no library."""

import itertools

import numpy as np
import pytest
from support import run_python, same

import ferrule as fr
from ferrule._base.settings import settings

from .test_linalg import DTYPES, adjoint, near, normal

CALLS = {
    "solve": lambda xp, a: xp.linalg.solve(a, a[..., :1] + 1),
    "inv": lambda xp, a: xp.linalg.inv(a),
    "det": lambda xp, a: xp.linalg.det(a),
    "sign": lambda xp, a: xp.linalg.slogdet(a).sign,
    "logabsdet": lambda xp, a: xp.linalg.slogdet(a).logabsdet,
    "cholesky": lambda xp, a: xp.linalg.cholesky(a),
}


def matrices_for(name, n, dtype, count=37):
    """Well conditioned, with the large elements in every order of rows."""
    a = normal((count, n, n), dtype) + np.eye(n, dtype=dtype) * (5 + n)
    if name == "cholesky":
        return a @ adjoint(a)
    return np.take_along_axis(a, normal((count, n, 1), seed=1).argsort(1), 1)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("n", [*range(1, 10), 16])
def test_values_are_numpys(device, n, dtype, pytestconfig):
    is_sampled = (n, dtype) in [(2, "complex64"), (7, "float64")]
    if device.backend == "opencl" and not (is_sampled or pytestconfig.getoption("--exhaustive")):
        pytest.skip("left to --exhaustive on this device")
    for name, call in CALLS.items():
        host = matrices_for(name, n, dtype)
        got, want = call(fr, fr.array(host)), call(np, host)
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        assert got.flags.c_contiguous
        near(got, want, 50)


@pytest.mark.parametrize(("n", "dtype"), [(2, "complex128"), (3, "float32"), (4, "float64")])
def test_fusing_and_the_stacks_length_change_no_bit(n, dtype):
    for name, call in CALLS.items():
        a = fr.array(matrices_for(name, n, dtype), device="cpu")
        at_once = fr.asnumpy(call(fr, a))
        same(call(fr, a[5]), at_once[5])
        with settings(immediate_size=0):
            same(call(fr, a), at_once)


def test_compiling_changes_no_bit():
    a = fr.array(matrices_for("inv", 3, "float64"), device="cpu")
    for call in CALLS["inv"], CALLS["det"]:
        at_once = fr.asnumpy(call(fr, a))
        with settings(immediate_size=0, native=2):
            same(call(fr, a), at_once)


@pytest.mark.parametrize("isa", ["baseline", "avx2"])
def test_the_instruction_set_changes_no_bit(isa):
    code = """
        import numpy, ferrule as fr
        a = fr.array(numpy.random.default_rng(0).random((11, 5, 5, 2)).view(complex)[..., 0])
        print(fr.asnumpy(fr.linalg.inv(a)).tobytes().hex())
    """
    assert run_python(code, FERRULE_ISA=isa) == run_python(code)


def test_they_fuse_with_the_work_around_them(device):
    a = fr.array(matrices_for("inv", 3, "float64", 5000))
    assert len(fr.explain(1 / fr.linalg.det(a + fr.eye(3)))) == 1
    with fr.profile() as profile:
        fr.linalg.inv(a * 2)
    assert [total.kernel.form for total in profile.kernels].count("map") == 1


@pytest.mark.parametrize("count", [1, 3000])
def test_one_bad_matrix_fails_the_stack(device, count):
    a = fr.array(matrices_for("cholesky", 3, "float64", count))
    a[-1, 2] = a[-1, :, 2] = 0
    for name in "solve", "inv":
        with pytest.raises(fr.linalg.LinAlgError, match="^Singular matrix$"):
            CALLS[name](fr, a)
    with pytest.raises(fr.linalg.LinAlgError, match="^Matrix is not positive definite$"):
        fr.linalg.cholesky(a)
    sign, size = fr.linalg.slogdet(a)
    assert (fr.linalg.det(a)[-1], sign[-1], size[-1]) == (0, 0, -np.inf)


def test_rounding_decides_what_is_singular_as_in_numpy():
    def outcome(xp, call, a):
        try:
            return np.asarray(call(xp, a)).tolist()
        except np.linalg.LinAlgError:
            return None

    rng = np.random.default_rng(0)
    for n, _ in itertools.product((2, 3, 5), range(60)):
        half = rng.integers(-9, 10, (n, n - 1)).astype(float)
        host = half @ half.T
        for name in "inv", "det", "cholesky":
            ours = outcome(fr, CALLS[name], fr.array(host, device="cpu"))
            theirs = outcome(np, CALLS[name], host)
            assert ours == (pytest.approx(theirs, rel=1e-12, abs=0) if name == "det" else theirs)


@pytest.mark.parametrize("count", [1, 3000])
@pytest.mark.parametrize("n", [4, 17])
def test_a_determinant_survives_partial_products_out_of_range(fast_device, count, n):
    for first in 1e200, 1e-200:
        diagonal = np.r_[first, -first, 1 / first, 3 / first, np.ones(n - 4)]
        host = np.broadcast_to(np.diag(diagonal), (count, n, n))
        np.testing.assert_allclose(fr.asnumpy(fr.linalg.det(fr.array(host))), -3, 1e-12)


def test_nan_stays_in_its_own_matrix(fast_device):
    host = matrices_for("inv", 3, "float64")
    host[4, 1, 1] = np.nan
    got = fr.asnumpy(fr.linalg.inv(fr.array(host)))
    assert np.isnan(got[4]).any()
    near(np.delete(got, 4, 0), np.linalg.inv(np.delete(host, 4, 0)))


def test_no_floating_point_event_is_raised(lazy):
    with fr.errstate(all="raise"):
        same(fr.linalg.det(fr.zeros((5, 2, 2))), np.zeros(5))

"""What programs for numba-dpex import: its types, dpctl's arrays, and Numba's own names."""

import numpy
import pytest
from support import same

import ferrule as fr
from ferrule.compat import dpctl
from ferrule.compat import numba_dpex as dpex
from ferrule.compat.dpctl import tensor
from ferrule.kernel_api import PrivateArray


def test_signatures_are_taken_and_types_are_dtypes(device):
    rows = dpex.usm_ndarray(ndim=1, layout="C", dtype=dpex.float32)

    @dpex.device_func(dpex.int32(dpex.int32))
    def twice(n):
        return 2 * n

    @dpex.kernel(dpex.void(dpex.ItemType(1), rows, dpex.f4[:]))
    def fill(item, x, y):
        own = PrivateArray(1, dpex.int32)
        own[0] = twice(item.get_id(0))
        x[item.get_id(0)] = dpex.float32(own[0]) / 3 + y[0]

    x = tensor.zeros(4, dtype=dpex.float32)
    dpex.call_kernel(fill, items := dpex.Range(4), x, tensor.from_numpy(numpy.ones(1, "float32")))
    assert isinstance(x, tensor.usm_ndarray) and x.dtype == dpex.float32
    assert tensor.to_numpy(x).tolist() == (numpy.arange(0, 8, 2, "float32") / 3 + 1).tolist()
    assert (items.dim0, items.dim1, dpex.Range(1, 2, 3).dim2, dpex.int32(2.5)) == (4, -1, 3, 2)


def test_the_cpu_runs_the_largest_group_that_it_reports():
    @fr.kernel
    def count(item, out):
        out[0] = item.get_local_range(0)

    size = dpctl.select_cpu_device().max_work_group_size
    count[fr.NdRange(size, size)](out := fr.zeros(1, fr.int64, device="cpu"))
    assert out[0] == size > 1


def test_numbas_prange_types_and_functions(device):
    numba = pytest.importorskip("numba")

    @numba.njit
    def halve(v):
        return v / 2

    @fr.jit
    def function(x):
        for i in numba.prange(len(x)):
            for j in numba.prange(x.shape[1]):
                own = PrivateArray(1, numba.float32)
                own[0] = numba.int32(2.5 * j)
                x[i, j] = halve(own[0]) + i

    function(x := fr.zeros((2, 3), fr.float32))
    same(x, [[0, 1, 2.5], [1, 2, 3.5]], "float32")
    assert [plan.rank for plan in function._rewritten.loops[-1].parallel.plans()] == [2]

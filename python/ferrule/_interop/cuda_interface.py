"""Version 3 of `__cuda_array_interface__`, in both directions."""

from types import SimpleNamespace
from typing import Any

import numpy

from .. import _core
from .._base.dtypes import BFloat16
from .._base.placement import get_default_device
from .._base.public import add_attributes
from .._core import Device, ndarray
from . import dlpack


def describe(x: ndarray) -> dict[str, Any]:
    """The interface has no way to give memory back, so from now on it takes no part in fusion."""
    if x.device.backend != "cuda":
        raise AttributeError(f"an array on {x.device} has no __cuda_array_interface__")
    if isinstance(x.dtype, BFloat16):
        raise AttributeError("__cuda_array_interface__ has no name for bfloat16; use DLPack")
    address = _core.export_for_life(x)
    _core.expect_other_streams(x)
    x.queue.wait()
    return {
        "version": 3,
        "shape": x.shape,
        "strides": None if x._is_c_contiguous else x.strides,
        "typestr": x.dtype.str,
        "data": (address if x.size else 0, not x._is_writable),
        "stream": None,  # all work on it has finished, and later work will finish in its call
    }


def _borrow(owner: object, interface: dict[str, Any]) -> ndarray:
    if interface.get("mask") is not None:
        raise ValueError("asarray: the CUDA array has a mask, which ferrule's arrays lack")
    dtype, strides = numpy.dtype(interface["typestr"]), interface.get("strides")
    if not dtype.isnative or any(stride % dtype.itemsize for stride in strides or ()):
        raise ValueError("asarray: the CUDA array has a foreign byte order, or is not aligned")
    address = interface["data"][0]  # an empty array has none
    device = _core.cuda_device_holding(address) if address else Device("cuda")
    queue = _core.default_queue() if get_default_device() == device else device.queue
    # A NumPy array carries the address and keeps the owner alive. The host must never read it.
    layout = {key: interface.get(key) for key in ("shape", "strides", "typestr", "data")}
    carrier = SimpleNamespace(__array_interface__=layout | {"version": 3}, owner=owner)
    shared = _core.share_host(numpy.asarray(carrier), dtype, (queue, None))
    _core.expect_other_streams(shared)
    return shared


def view_on_gpu(obj: Any) -> ndarray | None:
    """An array over the memory of another library's, if that is on a GPU. DLPack comes first."""
    if hasattr(obj, "__dlpack_device__"):
        return dlpack.borrow(obj, None, may_move=False) if dlpack.is_on_cuda(obj) else None
    interface = getattr(obj, "__cuda_array_interface__", None)
    return None if interface is None else _borrow(obj, interface)


add_attributes(ndarray, {"__cuda_array_interface__": property(describe)})

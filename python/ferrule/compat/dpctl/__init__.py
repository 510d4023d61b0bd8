"""dpctl's names for devices and queues: `from ferrule.compat import dpctl`."""

from ..._base.placement import devices, queue_of
from ..._core import Device, Queue
from . import tensor

__all__ = [
    "SyclDevice",
    "SyclQueue",
    "get_device_cached_queue",
    "get_devices",
    "select_cpu_device",
    "select_default_device",
    "select_gpu_device",
    "tensor",
]

SyclDevice = Device
SyclQueue = Queue


def get_device_cached_queue(device: str | Device) -> Queue:
    """The one queue that the device's arrays share unless they are given another."""
    return queue_of(device)


def get_devices(backend: str = "all", device_type: str = "all") -> list[Device]:
    """The devices of a back end, such as "opencl", and of a type, such as "gpu"."""
    return [
        device
        for device in devices()
        if backend in ("all", device.backend) and device_type in ("all", device.type)
    ]


def select_default_device() -> Device:
    """The device on which arrays are made when nothing says otherwise."""
    return Device()


def select_cpu_device() -> Device:
    """The native CPU."""
    return Device("cpu")


def select_gpu_device() -> Device:
    """The first GPU. Raises DeviceNotFoundError if there is none."""
    return Device("gpu")

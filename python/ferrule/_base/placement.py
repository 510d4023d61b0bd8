"""Choosing devices, queues and kinds of memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .. import _core
from .._core import CPU_GROUP_ITEMS, Device, Queue, ndarray
from .public import add_attributes
from .typing import DeviceLike, MemoryKind, Place, Placement

__all__ = ["default_device", "devices", "get_default_device", "set_default_device"]

ANYWHERE: Place = (None, None)
PLACEMENT_KEYWORDS = ("device", *Placement.__annotations__)


def devices(filter: str | None = None) -> list[Device]:
    """The devices present, or those of them that match a filter such as "gpu"."""
    return _core.devices(filter)


def get_default_device() -> Device:
    """The device on which this thread makes arrays when nothing says otherwise."""
    return Device()


def set_default_device(device: DeviceLike) -> None:
    """Make arrays on this device or queue from now on. None goes back to FERRULE_DEVICE."""
    _core.set_default_queue(device)


@contextmanager
def default_device(device: DeviceLike) -> Iterator[None]:
    """Within the `with` block, this thread makes arrays on the device or queue."""
    outer = _core.swap_thread_queue(device)
    try:
        yield
    finally:
        _core.swap_thread_queue(outer)


def queue_of(device: str | Device | Queue) -> Queue:
    """A filter or a Device stands for its cached queue."""
    return device if isinstance(device, Queue) else Device(device).queue


def place(
    device: DeviceLike = None,
    *,
    queue: Queue | None = None,
    sycl_queue: Queue | None = None,
    usm_type: MemoryKind | None = None,
    **others: Any,
) -> Place:
    """Settle the placement keywords of a creation function, which hands over all that it lacks."""
    if others:
        raise TypeError(f"ferrule's function has no keyword {next(iter(others))!r}")
    if queue is None and sycl_queue is None:
        return device, usm_type
    for given in (queue, sycl_queue):
        if given is None:
            continue
        if not isinstance(given, Queue):
            raise TypeError(f"queue must be a Queue, not {type(given).__name__}")
        if device is not None and queue_of(device) != given:
            raise TypeError(f"got both {queue_of(device)} and {given}; give one device or queue")
        device = given
    return device, usm_type


def _has_aspect(aspect: str) -> property:
    return property(lambda device: aspect in device.aspects)


def _is_of_type(name: str) -> property:
    return property(lambda device: device.type == name)


def _print_device_info(device: Device) -> None:
    """Print the device's name, driver, vendor and filter."""
    for field in "name", "driver", "vendor", "filter_string":
        print(f"    {field:16}{getattr(device, field)}")


def _equals(device: Device, other: object) -> bool:
    """The CPU is also "cpu", which is the device of NumPy's scalars and arrays."""
    return device is other or (type(other) is str and other == "cpu" and device.backend == "native")


Device.__eq__ = _equals  # type: ignore[assignment]
Device.__hash__ = lambda device: hash("cpu" if device == "cpu" else id(device))  # type: ignore[assignment]

# dpnp's and dpctl's spellings. `place` has the keyword. A device is its own context.
_SYCL_ATTRIBUTES: dict[type, dict[str, object]] = {
    ndarray: {
        "sycl_context": ndarray.device,
        "sycl_device": ndarray.device,
        "sycl_queue": ndarray.queue,
    },
    Queue: {"sycl_context": Queue.device, "sycl_device": Queue.device},
    Device: {
        "sycl_device": property(lambda device: device),
        "sycl_queue": Device.queue,
        "print_device_info": _print_device_info,
        "global_mem_size": Device.memory_bytes,
        "local_mem_size": Device.local_bytes,
        "max_compute_units": Device.compute_units,
        "max_work_group_size": property(lambda device: device.max_group_size or CPU_GROUP_ITEMS),
        **{f"is_{name}": _is_of_type(name) for name in ("cpu", "gpu", "accelerator")},
        **{f"has_aspect_{name}": _has_aspect(name) for name in ("fp16", "fp64", "atomic64")},
        **{
            f"has_aspect_usm_{kind}_allocations": _has_aspect(f"{kind}_memory")
            for kind in ("device", "shared", "host")
        },
    },
}
for _owner, _attributes in _SYCL_ATTRIBUTES.items():
    add_attributes(_owner, _attributes)

"""The exceptions that ferrule raises besides Python's own."""

from numpy.exceptions import AxisError
from numpy.linalg import LinAlgError

from .. import _core

__all__ = [
    "AxisError",
    "DeviceError",
    "DeviceNotFoundError",
    "ExecutionPlacementError",
    "PerformanceWarning",
    "TypingError",
]


class ExecutionPlacementError(ValueError):
    """The operands of one operation are on different queues."""


class DeviceNotFoundError(ValueError):
    """A filter matches no device."""


class DeviceError(RuntimeError):
    """A driver or a compiler failed."""


class TypingError(TypeError):
    """Code cannot be compiled, or something else was passed where only a ferrule array will do."""


class PerformanceWarning(UserWarning):
    """A hot loop runs in Python, or a `prange` on one thread. The results are right."""


_core.set_exceptions(
    AxisError, ExecutionPlacementError, DeviceNotFoundError, DeviceError, LinAlgError
)

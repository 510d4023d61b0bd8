"""NumPy's exceptions and warnings, and ferrule's own."""

from numpy.exceptions import AxisError, ComplexWarning, RankWarning, TooHardError

from ._base.errors import (
    DeviceError,
    DeviceNotFoundError,
    ExecutionPlacementError,
    PerformanceWarning,
    TypingError,
)
from ._interop.stand_ins import stand_in as _stand_in

__all__ = [
    "AxisError",
    "ComplexWarning",
    "DeviceError",
    "DeviceNotFoundError",
    "ExecutionPlacementError",
    "PerformanceWarning",
    "RankWarning",
    "TooHardError",
    "TypingError",
]


_stand_in(globals())

"""The engine's settings and counters, for tests and benchmarks."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from .._core import counters, swap_setting

__all__ = [
    "GENERIC_ALWAYS",
    "GENERIC_OFF",
    "GENERIC_UNTIL_HOT",
    "NATIVE_ALWAYS",
    "NATIVE_OFF",
    "NATIVE_WHEN_HOT",
    "counters",
    "settings",
    "swap_setting",
]

# The values of the setting `native`.
NATIVE_OFF, NATIVE_WHEN_HOT, NATIVE_ALWAYS = range(3)

# The values of the setting `generic`.
GENERIC_OFF, GENERIC_UNTIL_HOT, GENERIC_ALWAYS = range(3)


@contextmanager
def settings(**values: int) -> Iterator[None]:
    """Change settings of ferrule/runtime.h, in the whole process, within the `with` block."""
    with ExitStack() as restore:
        for name, value in values.items():
            restore.callback(swap_setting, name, swap_setting(name, value))
        yield

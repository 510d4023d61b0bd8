"""NumPy's older interface: `RandomState`, and the functions that draw from a global one."""

from collections.abc import Callable
from typing import Any, Unpack

import numpy

from .._base.placement import ANYWHERE, place
from .._base.public import always_numpys, make_routine
from .._base.typing import ArrayLike, DeviceLike, DTypeLike, Placement
from .._core import ndarray, share_drawer
from .._interop.fallback import HostCall, recover, take_placement
from ._base import Size
from ._plain_calls import with_plain_calls
from ._sampler import Sampler
from ._source import Source, with_every_method
from ._stream import Philox4x32


class LegacySampler(Sampler):
    """The sampler, with NumPy's older names as well."""

    def seed(self, seed: Any = None) -> None:
        """Start again from a seed; None asks the system for one."""
        fresh = Philox4x32(seed)
        self.bit_generator.seed_seq, self.bit_generator.state = fresh.seed_seq, fresh.state

    def get_state(self, legacy: bool = False) -> dict[str, Any]:
        """All that decides the numbers to come. Only MT19937 has a `legacy` form."""
        return self.bit_generator.state

    def set_state(self, state: dict[str, Any]) -> None:
        """Go back to what `get_state` gave."""
        self.bit_generator.state = state

    def rand(self, *shape: int) -> ndarray:
        """Uniform in [0, 1)."""
        return self.random(shape)

    def randn(self, *shape: int) -> ndarray:
        """Normal, with mean 0 and deviation 1."""
        return self.standard_normal(shape)

    def random_sample(self, size: Size = None) -> ndarray:
        """Uniform in [0, 1)."""
        return self.random(size)

    def randint(
        self, low: ArrayLike, high: ArrayLike = None, size: Size = None, dtype: DTypeLike = int
    ) -> ndarray:
        """Uniform in [low, high), or in [0, low) without `high`."""
        return self.integers(low, high, size, dtype)

    def random_integers(self, low: ArrayLike, high: ArrayLike = None, size: Size = None) -> ndarray:
        """Uniform in [low, high], or in [1, low] without `high`."""
        low, high = (1, low) if high is None else (low, high)
        return self.integers(low, high, size, endpoint=True)


@with_every_method
class RandomState(Source, numpy.random.RandomState):
    """NumPy's older generator, whose arrays are ferrule's. They go where a `Generator`'s do."""

    _numpys_type, _sampler_type = numpy.random.RandomState, LegacySampler

    def __init__(
        self, seed: Any = None, *, device: DeviceLike = None, **placement: Unpack[Placement]
    ) -> None:
        self._start(HostCall(may_download=True).for_numpy(seed), place(device, **placement))

    def _placed(self, where: Any) -> "RandomState":
        """One that shares the stream."""
        placed = RandomState.__new__(RandomState)
        placed._start(self.bit_generator, where, self._numpys)
        return placed


_shared = RandomState.__new__(RandomState)
_shared._start(None, ANYWHERE, numpy.random.mtrand._rand)
share_drawer(_shared._drawer)


def get_random_state() -> RandomState:
    """The generator behind the module's functions. At first it has NumPy's global state."""
    return _shared


def set_random_state(state: RandomState) -> None:
    """Put another generator behind the module's functions, such as one with a `Philox4x32`."""
    global _shared
    if not issubclass(type(state), RandomState):
        raise TypeError(f"expected a RandomState, not {type(state).__name__}")
    _shared = state
    share_drawer(state._drawer)


def shared(name: str, public_name: str = "") -> Callable[..., Any]:
    """A method as a function of the shared generator, which also takes placement keywords."""

    @always_numpys
    def function(*arguments: Any, **keywords: Any) -> Any:
        where = take_placement(keywords) if keywords else ANYWHERE
        source = _shared if where is ANYWHERE else _shared._placed(where)
        try:
            return source._draw(name, arguments, keywords, False)
        except Exception as error:
            answer = recover(error, getattr(RandomState, name), (source, *arguments), keywords)
            if answer is error:
                raise
            return answer

    function.__doc__ = getattr(numpy.random.RandomState, name).__doc__
    draw = with_plain_calls(function, name, LegacySampler, is_method=False)
    name_given = public_name or name
    numpys = getattr(numpy.random, name_given)
    return make_routine(draw, numpys, name_given, __package__)  # type: ignore[no-any-return]


@always_numpys
def seed(seed: Any = None) -> None:
    """Seed NumPy's global state, which SciPy and scikit-learn use too, and the shared generator."""
    if _shared._numpys is not numpy.random.mtrand._rand:
        _shared.seed(seed)
    numpy.random.seed(HostCall(may_download=True).for_numpy(seed))

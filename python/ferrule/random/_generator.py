"""NumPy's newer interface."""

from __future__ import annotations

from typing import Any, Unpack

import numpy

from .._base import standing_in
from .._base.placement import place
from .._base.public import always_numpys
from .._base.typing import DeviceLike, Placement
from .._interop.fallback import HostCall
from ._sampler import Sampler
from ._source import Source, with_every_method
from ._stream import Philox4x32


@with_every_method
class Generator(Source, numpy.random.Generator):
    """NumPy's generator, whose arrays are ferrule's.

    They go beside any ferrule array among the parameters; or else on `device`, or the default one.
    """

    _numpys_type, _sampler_type = numpy.random.Generator, Sampler

    def __init__(
        self, bit_generator: Any, *, device: DeviceLike = None, **placement: Unpack[Placement]
    ) -> None:
        self._start(bit_generator, place(device, **placement))

    def spawn(self, n_children: int) -> list[Generator]:  # type: ignore[override]
        """New generators, independent of this one and of each other."""
        device, usm_type = self._place
        streams = self.bit_generator.spawn(n_children)
        return [type(self)(stream, device=device, usm_type=usm_type) for stream in streams]


@always_numpys
def default_rng(
    seed: Any = None, *, device: DeviceLike = None, **placement: Unpack[Placement]
) -> Generator:
    """A generator that gives NumPy's numbers for the seed, or draws from a given bit generator.

    With no seed, or with a `Philox4x32`, it makes its numbers inside the kernels that use them.
    Given a generator, it shares that one's stream.
    """
    if type(seed) is Generator and device is None and not placement:
        return seed
    if isinstance(seed, Source):
        seed = seed.bit_generator
    if seed is None and not standing_in.is_on:
        seed = Philox4x32()
    elif not isinstance(seed, Philox4x32):
        seed = numpy.random.default_rng(HostCall(may_download=True).for_numpy(seed)).bit_generator
    return Generator(seed, device=device, **placement)

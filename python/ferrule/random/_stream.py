"""ferrule's own stream of random bits. ferrule/random.h has the draws from it."""

from __future__ import annotations

import copyreg
from operator import index
from typing import Any

import numpy
from numpy.random import SeedSequence

from .._core import Stream, ndarray

WORDS = 1 << 64  # how many there are, and the length of a stream


class Philox4x32(Stream):
    """A stream of 64-bit words from Philox4x32-10, and a position in it.

    Give a seed (integers or a `SeedSequence`; None asks the system), or else the 64-bit `key`
    itself. `counter` is the first position. Threads may share one.
    """

    # A program may make a generator with no seed, and then restore the state of one of NumPy's. Its
    # generators go on with this one.
    replacement: numpy.random.BitGenerator | None

    def __init__(self, seed: Any = None, counter: int | None = None, key: int | None = None):
        if seed is not None and key is not None:
            raise ValueError("Philox4x32: give a seed or a key, not both")
        seed = seed.tolist() if type(seed) is ndarray else seed if key is None else key
        self.seed_seq = seed if isinstance(seed, SeedSequence) else SeedSequence(seed)
        if key is None:
            key = int(self.seed_seq.generate_state(1, "uint64")[0])
        self.state = {"bit_generator": "Philox4x32", "key": key, "counter": counter or 0}

    @property
    def _seed_seq(self) -> SeedSequence:
        """The name under which Dask looks for it."""
        return self.seed_seq

    @property
    def state(self) -> dict[str, Any]:
        """All that decides the words to come. Assign it to go back there."""
        if self.replacement is not None:
            return dict(self.replacement.state)
        return {"bit_generator": "Philox4x32", "key": self._key, "counter": self._position}

    @state.setter
    def state(self, state: dict[str, Any]) -> None:
        name = state.get("bit_generator") if isinstance(state, dict) else None
        if name in ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"):
            replacement = getattr(numpy.random, name)()
            replacement.state, self.replacement = state, replacement
            return
        if name != "Philox4x32":
            raise ValueError("that is not the state of a bit generator")
        key, position = index(state["key"]), index(state["counter"])
        if not (0 <= key < WORDS and 0 <= position < WORDS):
            raise ValueError("Philox4x32: the key and the counter must fit in 64 bits")
        self._key, self._position = key, position

    def __reduce__(self) -> tuple[Any, ...]:
        return copyreg.__newobj__, (type(self),), self.__getstate__()  # type: ignore[attr-defined]

    def __getstate__(self) -> tuple[SeedSequence, dict[str, Any]]:
        return self.seed_seq, self.state

    def __setstate__(self, saved: tuple[SeedSequence, dict[str, Any]]) -> None:
        self.seed_seq, self.state = saved

    def advance(self, delta: int) -> Philox4x32:
        """Skip that many words. Returns itself."""
        self._skip(index(delta))
        return self

    def forked(self) -> Philox4x32:
        """A stream of its own, so that any number of draws from it costs this one a word."""
        return Philox4x32(key=self._fork_key())

    def forked_for_numpy(self) -> numpy.random.BitGenerator:
        """Likewise, as a bit generator that NumPy's code can draw from."""
        return numpy.random.PCG64(self._fork_key())

    def for_c(self) -> numpy.random.BitGenerator:
        """The one that compiled libraries draw from. It depends on the key alone."""
        if "_for_c" not in vars(self):
            self._for_c = numpy.random.PCG64([self._key, 1])
        return self._for_c

    def __getattr__(self, name: str) -> Any:
        if name in ("capsule", "cffi", "ctypes", "jumped", "lock", "random_raw"):
            return getattr(self.for_c(), name)
        raise AttributeError(f"Philox4x32 has no attribute {name!r}")

    def spawn(self, n_children: int) -> list[Philox4x32]:
        """New streams, independent of this one and of each other."""
        return [Philox4x32(child) for child in self.seed_seq.spawn(n_children)]


Philox = Philox4x32  # the name in the first form of pickles

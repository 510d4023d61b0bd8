"""Streams of random numbers, for one launch. Compiled code inlines their methods.

A serial loop draws what the generator's own methods would have. Items that run side by side each
have a stream of their own, keyed by one draw from the generator.
"""

from __future__ import annotations

import ctypes
import math
from contextlib import AbstractContextManager, nullcontext
from functools import cache, cached_property
from typing import Any

import numpy

from ..random import Philox4x32


def call(address: int, dtype: Any, pointer: int) -> Any:
    """What the C function at an address gives for a pointer. `draws` has its compiled meaning."""
    raise NotImplementedError


def philox(position: Any, key: Any) -> Any:
    """Likewise, the word at a position of a stream."""
    raise NotImplementedError


def item_id() -> int:
    """Likewise, the linear id of the item that runs this."""
    raise NotImplementedError


class Stream:
    """The distributions, in terms of four that each kind of stream has."""

    lock: AbstractContextManager[Any] = nullcontext()

    def random(self) -> float:
        raise NotImplementedError

    def standard_normal(self) -> float:
        raise NotImplementedError

    def standard_exponential(self) -> float:
        raise NotImplementedError

    def below(self, span: numpy.uint64) -> numpy.uint64:
        """An integer from 0 up to `span`, which is from 1 to 2**32."""
        raise NotImplementedError

    def commit(self) -> None:
        """Let the generator go on from where the launch has come to."""

    def save(self) -> None:
        """Note where it stands, before a launch that may fail."""

    def undo(self) -> None:
        """Let it go on from there."""

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        span = float(high) - float(low)
        assert 0 <= span < math.inf, "uniform: high - low must be finite, and not negative"
        return float(low) + span * self.random()

    def normal(self, loc: float = 0.0, scale: float = 1.0) -> float:
        assert scale >= 0, "normal: the scale must not be negative"
        return float(loc) + float(scale) * self.standard_normal()

    def exponential(self, scale: float = 1.0) -> float:
        assert scale >= 0, "exponential: the scale must not be negative"
        return float(scale) * self.standard_exponential()

    def integers(self, low: int, high: int | None = None) -> numpy.int64:
        first = numpy.int64(0 if high is None else low | 0)  # which refuses a float
        span = numpy.int64((low if high is None else high) | 0) - first
        assert 0 < span <= 1 << 32, "compiled code draws from 1 to 2**32 integers"
        return first + numpy.int64(self.below(numpy.uint64(span)))

    def randint(self, low: int, high: int | None = None) -> int:
        return int(self.integers(low, high))


# ---- NumPy's generators, through the C interface of their bit generators ----


def _address(function: Any) -> int:
    return ctypes.c_void_p.from_buffer(function).value or 0


@cache
def _address_of_distribution(name: str) -> int:
    return _address(getattr(ctypes.CDLL(numpy.random._generator.__file__), name))


class _NumPyStream(Stream):
    def __init__(self, bits: Any) -> None:
        self.bits, self.lock, interface = bits, bits.lock, bits.ctypes
        self.state = interface.state_address
        self.next_double, self.next_half = map(
            _address, (interface.next_double, interface.next_uint32)
        )

    def random(self) -> float:
        return float(call(self.next_double, numpy.float64, self.state))

    def half_word(self) -> numpy.uint64:
        return numpy.uint64(call(self.next_half, numpy.uint32, self.state))


class GeneratorStream(_NumPyStream):
    def __init__(self, generator: numpy.random.Generator) -> None:
        super().__init__(generator.bit_generator)
        self.interface = self.bits.ctypes.bit_generator.value
        self.next_normal = _address_of_distribution("random_standard_normal")
        self.next_exponential = _address_of_distribution("random_standard_exponential")

    def save(self) -> None:
        self.saved = self.bits.state

    def undo(self) -> None:
        self.bits.state = self.saved

    def standard_normal(self) -> float:
        return float(call(self.next_normal, numpy.float64, self.interface))

    def standard_exponential(self) -> float:
        return float(call(self.next_exponential, numpy.float64, self.interface))

    def below(self, span: numpy.uint64) -> numpy.uint64:
        """By Lemire's method."""
        scaled = numpy.uint64(0)
        while span > 1:
            scaled = self.half_word() * span
            fraction = scaled & 0xFFFFFFFF
            if fraction >= span or fraction >= ((1 << 32) - span) % span:
                break
        return scaled >> 32


class LegacyStream(_NumPyStream):
    def __init__(self, generator: Any) -> None:
        super().__init__(generator._bit_generator)
        self.generator = generator

    # The state takes longer to read than a short loop to run, so it is read only where needed.
    saved = cached_property(lambda self: self.generator.get_state(legacy=False))
    has_gauss: Any = cached_property(lambda self: self.saved["has_gauss"])
    gauss: Any = cached_property(lambda self: self.saved["gauss"])

    def commit(self) -> None:
        kept = {name: vars(self)[name] for name in ("has_gauss", "gauss") if name in vars(self)}
        if any(self.saved[name] != value for name, value in kept.items()):
            self.generator.set_state(self.generator.get_state(legacy=False) | kept)

    def save(self) -> None:
        _ = self.saved

    def undo(self) -> None:
        self.generator.set_state(self.saved)

    def standard_normal(self) -> float:
        """By the polar method, which makes two at a time."""
        drawn = self.gauss
        self.has_gauss, self.gauss = 0 if self.has_gauss else 1, 0.0
        while self.has_gauss:
            x, y = 2.0 * self.random() - 1.0, 2.0 * self.random() - 1.0
            square = x * x + y * y
            if 0.0 < square < 1.0:
                scale = math.sqrt(-2.0 * math.log(square) / square)
                self.gauss, drawn = scale * x, scale * y
                break
        return drawn  # type: ignore[no-any-return]

    def standard_exponential(self) -> float:
        return -math.log(1.0 - self.random())

    def below(self, span: numpy.uint64) -> numpy.uint64:
        """By masking, until a draw is small enough."""
        mask, drawn = span - 1, numpy.uint64(0)
        for shift in (1, 2, 4, 8, 16):
            mask |= mask >> shift
        while span > 1:
            drawn = self.half_word() & mask
            if drawn < span:
                break
        return drawn


# ---- ferrule's own, whose words are a function of a key and a position ----


class CounterStream(Stream):
    """It draws as src/ops/random/ does."""

    def __init__(self, bits: Philox4x32) -> None:
        self.bits, state = bits, bits.state
        self.key, self.position = numpy.uint64(state["key"]), numpy.uint64(state["counter"])

    def commit(self) -> None:
        self.bits.state = self.bits.state | {"counter": int(self.position)}

    def word(self) -> Any:
        self.position += 1
        return philox(self.position - 1, self.key)

    def fraction(self, spare_bits: int, offset: float) -> float:
        """From 0 up to 1, with so many more bits than a float has after its point."""
        bits = (52 if (0.0).dtype == numpy.float64 else 23) + spare_bits  # type: ignore[attr-defined]
        return (float(self.word() >> (64 - bits)) + offset) * 2.0**-bits

    def random(self) -> float:
        return self.fraction(1, 0.0)

    def standard_normal(self) -> float:
        radius = numpy.sqrt(-2 * numpy.log(self.fraction(11, 0.5)))
        return float(radius * numpy.cos(math.pi * self.fraction(0, 0.5)))

    def standard_exponential(self) -> float:
        return float(-numpy.log(self.fraction(0, 0.5)))

    def below(self, span: numpy.uint64) -> numpy.uint64:
        word = self.word()
        return ((word >> 32) * span + ((word & 0xFFFFFFFF) * span >> 32)) >> 32  # type: ignore[no-any-return]


class ItemStream(CounterStream):
    """Each launch sets the input `key`."""

    def __init__(self) -> None:
        self.key = self.position = numpy.uint64(0)

    def word(self) -> Any:
        self.position += 1
        return philox(self.position, philox(numpy.uint64(item_id()), self.key))


def draw_key(source: Any) -> numpy.uint64:
    """For an `ItemStream`, from one of NumPy's generators or a `Philox4x32`."""
    if isinstance(source, Philox4x32):
        return numpy.uint64(source._fork_key())
    high, low = map(int, source._bit_generator.random_raw(2))  # MT19937 gives 32 bits at a time
    return numpy.uint64((high << 32 ^ low) % (1 << 64))

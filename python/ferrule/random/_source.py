"""What `Generator` and `RandomState` share: each draws by NumPy's code or by ferrule's own."""

import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy

from .._array.host import asnumpy, is_in_reach
from .._base import standing_in
from .._base.callers import calling_frame, is_installed, package_of
from .._base.errstate import untrapped
from .._base.placement import ANYWHERE
from .._base.public import method
from .._base.typing import Place
from .._core import Drawer, ndarray, with_scalars
from .._interop.conversion import adopt, place_beside
from .._interop.fallback import Arguments, HostCall, Keywords, NoCounterpart, on_host
from ._plain_calls import GIVING_SCALARS, with_plain_calls
from ._sampler import Sampler
from ._stream import Philox4x32


class _AlsoNumPys(type):
    """NumPy's own generators, which libraries hand out, count as instances too."""

    def __instancecheck__(cls, x: object) -> bool:
        numpys = vars(cls).get("_numpys_type")
        return isinstance(x, numpys) if numpys else super().__instancecheck__(x)


class Source(metaclass=_AlsoNumPys):
    """A base for the subclasses of NumPy's two generators, which SciPy and scikit-learn insist on.

    With one of NumPy's bit generators, `_numpys` draws. With a `Philox4x32`, `_sampler` does.
    """

    _numpys_type: Any
    _sampler_type: type[Sampler]
    _numpys: Any = None
    _sampler: Sampler | None = None
    _drawer: Drawer | None = None  # for plain calls, which the extension makes by itself
    _place: Place = ANYWHERE
    _maker = ""  # the package that made it

    def _start(self, bits: Any, where: Place, numpys: Any = None) -> None:
        """Draw from a bit generator, or else through the generator `numpys`."""
        self._place, self._maker = where, package_of(calling_frame()[0])
        if isinstance(bits, Philox4x32):
            self._sampler = self._sampler_type(bits, where)
        else:
            self._numpys = self._numpys_type(bits) if numpys is None else numpys
            bits = self._numpys._bit_generator
        self._numpys_type.__init__(self, bits.for_c() if self._sampler else bits)
        self._make_drawer()

    def _make_drawer(self) -> None:
        if self._place[0] in (None, "cpu") and self._place[1] is None:
            source = self._numpys or self.bit_generator
            self._drawer = Drawer(source, _adopted, self._numpys_type is numpy.random.RandomState)

    @property
    def bit_generator(self) -> Any:
        """The source of the random bits."""
        return self._sampler.bit_generator if self._sampler else self._numpys._bit_generator

    def __repr__(self) -> str:
        return f"{type(self).__name__}({type(self.bit_generator).__name__})"

    __str__ = __repr__

    def __reduce_ex__(self, _: object) -> tuple[Any, ...]:
        if standing_in.is_on and self._numpys:
            return self._numpys.__reduce__()  # type: ignore[no-any-return]
        return self.__reduce__()

    def __reduce__(self) -> tuple[Any, ...]:
        own = {"bit_generator": self.bit_generator} if self._sampler else {"numpys": self._numpys}
        return _blank, (type(self),), own | {"_place": self._place}

    def __getstate__(self) -> Any:
        return self.bit_generator.state if self._sampler else self._numpys.__getstate__()

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, dict) and "_place" in state:
            self._start(state.get("bit_generator"), state["_place"], state.get("numpys"))
        elif self._sampler:
            self.bit_generator.state = state
        else:
            self._numpys.__setstate__(state)

    def _for_numpy(self, _: HostCall | None) -> Any:
        """For what the sampler lacks, NumPy draws from a stream that the sampler's one seeds."""
        if self._sampler is None:
            raise NoCounterpart  # it has had its try
        return self._numpys_type(self._sampler.bit_generator.forked_for_numpy())

    def _is_lent_to(self, caller: FrameType) -> bool:
        """A library that was handed the generator expects NumPy's arrays of it."""
        is_unplaced = self._place == ANYWHERE
        return is_unplaced and is_installed(caller) and package_of(caller) != self._maker

    def _draw(self, name: str, arguments: Arguments, keywords: Keywords, is_lent: bool) -> Any:
        if self._sampler and (replacement := self._sampler.bit_generator.replacement):
            self._sampler, self._numpys = None, self._numpys_type(replacement)
            self._make_drawer()
        if self._sampler is None:
            return _by_numpy(
                self._numpys, name, arguments, keywords, None if is_lent else self._place
            )
        if is_lent and name not in ("get_state", "seed", "set_state"):
            return _by_numpy(self._for_numpy(None), name, arguments, keywords, None)
        drawn = _by_sampler(self._sampler, name, arguments, keywords)
        return (
            drawn.item()
            if isinstance(drawn, numpy.generic) and name not in GIVING_SCALARS
            else drawn
        )


def _blank(kind: Any) -> Any:
    return kind.__new__(kind)


def _adopted(drawn: Any) -> Any:
    return HostCall().from_numpy(drawn, ANYWHERE)


@untrapped
def _by_sampler(sampler: Sampler, name: str, arguments: Arguments, keywords: Keywords) -> Any:
    """Floating-point events inside a draw are not the program's."""
    return with_scalars(getattr(sampler, name)(*arguments, **keywords))


def _by_numpy(
    numpys: Any, name: str, arguments: Arguments, keywords: Keywords, where: Place | None
) -> Any:
    """NumPy draws on the host. Where it would write to an array there, a GPU's is written after."""
    function = getattr(numpys, name)
    if name == "shuffle":
        return _shuffle(numpys, *arguments, **keywords)
    if type(out := keywords.get("out")) is ndarray and not is_in_reach(out):
        staged = numpy.empty(out.shape, out.dtype)
        on_host(function, arguments, keywords | {"out": staged}, None)
        out[...] = adopt(staged, place_beside(out))
        return out
    return on_host(function, arguments, keywords, None if name == "get_state" else where)


def _shuffle(numpys: Any, x: Any, *axis: Any, **keywords: Any) -> None:
    if type(x) is not ndarray:
        numpys.shuffle(x, *axis, **keywords)  # a list keeps the arrays that it holds
    elif is_in_reach(x):
        on_host(numpys.shuffle, (x, *axis), keywords, None)
    else:
        host = asnumpy(x)
        numpys.shuffle(host, *axis, **keywords)
        x[...] = adopt(host, place_beside(x))


def _drawing(name: str, numpys: Any, sampler_type: type[Sampler]) -> Any:
    def draw(self: Source, /, *arguments: Any, **keywords: Any) -> Any:
        return self._draw(name, arguments, keywords, self._is_lent_to(sys._getframe(1)))

    draw.__doc__ = numpys.__doc__
    return method(with_plain_calls(draw, name, sampler_type, is_method=True), name)


def with_every_method(kind: Any) -> Any:
    """Give the class each method of NumPy's and of the sampler's that it does not define itself."""
    for owner in (kind._numpys_type, kind._sampler_type):
        for name in dir(owner):
            member: Callable[..., Any] = getattr(owner, name)
            if name[0] != "_" and callable(member) and name not in vars(kind):
                setattr(kind, name, _drawing(name, member, kind._sampler_type))
    return kind

"""Distributions of whole numbers. `integers`, `geometric` and `logseries` fuse."""

from typing import Any, Literal

from .._base.typing import ArrayLike, DTypeLike
from .._core import ndarray
from ._base import Drawing, Size
from ._stream import WORDS


def _as_integers(bound: Any) -> Any:
    if type(bound) is ndarray:
        return bound if bound.dtype.kind in "iu" else bound.astype("int64")
    if not -WORDS // 2 <= int(bound) <= WORDS:
        raise ValueError(f"integers: the bound {bound} is out of the range of every dtype")
    return int(bound)


class Discrete(Drawing):
    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike = None,
        size: Size = None,
        dtype: DTypeLike = "int64",
        endpoint: bool = False,
    ) -> ndarray:
        """Uniform in [low, high), or in [0, low) without `high`. The same on every device."""
        low, high = map(_as_integers, self._beside([0, low] if high is None else [low, high]))
        if type(high) is int and high == WORDS and not endpoint:
            high, endpoint = WORDS - 1, True
        return self.bit_generator._integers(low, high, endpoint, dtype, size, self._place)

    def binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> ndarray:
        """The successes in `n` trials, each with chance `p`. A single trial fuses."""
        return self._draw("binomial", size, n, p)

    def poisson(self, lam: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """The number of independent events, of which `lam` are expected."""
        return self._draw("poisson", size, lam)

    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: Size = None) -> ndarray:
        """The failures before the nth success, each trial having chance `p`."""
        return self._draw("negative_binomial", size, n, p)

    def geometric(self, p: ArrayLike, size: Size = None) -> ndarray:
        """The trials up to and including the first success, each having chance `p`."""
        return self._draw("geometric", size, p)

    def logseries(self, p: ArrayLike, size: Size = None) -> ndarray:
        """From 1 up, with the chance of k in proportion to p ** k / k."""
        return self._draw("logseries", size, p)

    def zipf(self, a: ArrayLike, size: Size = None) -> ndarray:
        """From 1 up, with the chance of k in proportion to k ** -a."""
        return self._draw("zipf", size, a)

    def hypergeometric(
        self, ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: Size = None
    ) -> ndarray:
        """The good items among `nsample` that are taken, and not put back."""
        return self._draw("hypergeometric", size, ngood, nbad, nsample)

    def multinomial(self, n: ArrayLike, pvals: ArrayLike, size: Size = None) -> ndarray:
        """How often each outcome comes in `n` trials. The last has the chance that is left."""
        trials, chances = self._beside([n, pvals])
        return self.bit_generator._multinomial(trials, chances, size)

    def multivariate_hypergeometric(
        self,
        colors: ArrayLike,
        nsample: int,
        size: Size = None,
        method: Literal["marginals", "count"] = "marginals",
    ) -> ndarray:
        """The items of each colour among `nsample` taken. Either method goes by marginals."""
        if method not in ("marginals", "count"):
            raise ValueError(f"the method is 'marginals' or 'count', not {method!r}")
        (urn,) = self._beside([colors])
        return self.bit_generator._from_urn(urn, nsample, size)

"""Distributions of real numbers.

Parameters broadcast, and `size` is the result's shape. Those made from gamma variates, and von
Mises's, have a kernel of their own; the others fuse.
"""

import warnings
from typing import Literal

from .._base.typing import ArrayLike, DTypeLike
from .._core import ndarray
from .._interop.conversion import asarray
from .._numpy.type_rules import finfo
from .._numpy.ufuncs import sqrt
from ._base import Drawing, Size, shape_of


class Continuous(Drawing):
    def random(
        self, size: Size = None, dtype: DTypeLike = None, out: ndarray | None = None
    ) -> ndarray:
        """Uniform in [0, 1). The same on every device."""
        return self._draw("uniform", size, 0, 1, dtype=dtype, out=out)

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Uniform in [low, high)."""
        return self._draw("uniform", size, low, high)

    def standard_normal(
        self, size: Size = None, dtype: DTypeLike = None, out: ndarray | None = None
    ) -> ndarray:
        """Normal, with mean 0 and deviation 1."""
        return self._draw("normal", size, 0, 1, dtype=dtype, out=out)

    def normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Normal, with mean `loc` and deviation `scale`."""
        return self._draw("normal", size, loc, scale)

    def lognormal(
        self, mean: ArrayLike = 0.0, sigma: ArrayLike = 1.0, size: Size = None
    ) -> ndarray:
        """The exponential of a normal variate with that mean and deviation."""
        return self._draw("lognormal", size, mean, sigma)

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DTypeLike = None,
        method: Literal["zig", "inv"] = "zig",
        out: ndarray | None = None,
    ) -> ndarray:
        """Exponential, with mean 1. Either of NumPy's methods gives inversion."""
        return self._draw("exponential", size, 1, dtype=dtype, out=out)

    def exponential(self, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Exponential, with mean `scale`."""
        return self._draw("exponential", size, scale)

    def standard_cauchy(self, size: Size = None) -> ndarray:
        """Cauchy's distribution, with quartiles at -1 and 1."""
        return self._draw("standard_cauchy", size)

    def gumbel(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """Gumbel's distribution of maxima, with mode `loc`."""
        return self._draw("gumbel", size, loc, scale)

    def laplace(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """An exponential with mean `scale`, on either side of `loc`."""
        return self._draw("laplace", size, loc, scale)

    def logistic(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """The logistic distribution, with mean `loc`."""
        return self._draw("logistic", size, loc, scale)

    def rayleigh(self, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """The length of a vector of two normal variates with deviation `scale`."""
        return self._draw("rayleigh", size, scale)

    def pareto(self, a: ArrayLike, size: Size = None) -> ndarray:
        """Pareto's distribution with shape `a`, moved to start at 0."""
        return self._draw("pareto", size, a)

    def power(self, a: ArrayLike, size: Size = None) -> ndarray:
        """In [0, 1], with density a * x ** (a - 1)."""
        return self._draw("power", size, a)

    def weibull(self, a: ArrayLike, size: Size = None) -> ndarray:
        """Weibull's distribution with shape `a` and scale 1."""
        return self._draw("weibull", size, a)

    def triangular(
        self, left: ArrayLike, mode: ArrayLike, right: ArrayLike, size: Size = None
    ) -> ndarray:
        """With a density that rises from `left` to `mode`, and falls to `right`."""
        return self._draw("triangular", size, left, mode, right)

    def wald(self, mean: ArrayLike, scale: ArrayLike, size: Size = None) -> ndarray:
        """The inverse Gaussian distribution."""
        return self._draw("wald", size, mean, scale)

    def vonmises(self, mu: ArrayLike, kappa: ArrayLike, size: Size = None) -> ndarray:
        """Angles in [-pi, pi] that gather about `mu`, the closer the larger `kappa` is."""
        return self._draw("vonmises", size, mu, kappa)

    def standard_gamma(
        self,
        shape: ArrayLike,
        size: Size = None,
        dtype: DTypeLike = None,
        out: ndarray | None = None,
    ) -> ndarray:
        """The gamma distribution with scale 1."""
        return self._draw("gamma", size, shape, 1, dtype=dtype, out=out)

    def gamma(self, shape: ArrayLike, scale: ArrayLike = 1.0, size: Size = None) -> ndarray:
        """The gamma distribution, with mean shape * scale."""
        return self._draw("gamma", size, shape, scale)

    def beta(self, a: ArrayLike, b: ArrayLike, size: Size = None) -> ndarray:
        """The beta distribution on [0, 1], with mean a / (a + b)."""
        return self._draw("beta", size, a, b)

    def chisquare(self, df: ArrayLike, size: Size = None) -> ndarray:
        """The sum of the squares of `df` standard normal variates."""
        return self._draw("chisquare", size, df)

    def noncentral_chisquare(self, df: ArrayLike, nonc: ArrayLike, size: Size = None) -> ndarray:
        """Like `chisquare`, where the squares of the variates' means sum to `nonc`."""
        return self._draw("noncentral_chisquare", size, df, nonc)

    def f(self, dfnum: ArrayLike, dfden: ArrayLike, size: Size = None) -> ndarray:
        """The ratio of two chi-square variates, each over its degrees of freedom."""
        return self._draw("f", size, dfnum, dfden)

    def noncentral_f(
        self, dfnum: ArrayLike, dfden: ArrayLike, nonc: ArrayLike, size: Size = None
    ) -> ndarray:
        """Like `f`, with a noncentral numerator."""
        return self._draw("noncentral_f", size, dfnum, dfden, nonc)

    def standard_t(self, df: ArrayLike, size: Size = None) -> ndarray:
        """Student's distribution with `df` degrees of freedom."""
        return self._draw("standard_t", size, df)

    def dirichlet(self, alpha: ArrayLike, size: Size = None) -> ndarray:
        """Shares that sum to 1 along a last axis, with means in proportion to `alpha`."""
        (weights,) = self._beside([alpha])
        return self.bit_generator._dirichlet(weights, size)

    def multivariate_normal(
        self,
        mean: ArrayLike,
        cov: ArrayLike,
        size: Size = None,
        check_valid: Literal["warn", "raise", "ignore"] = "warn",
        tol: float = 1e-8,
        *,
        method: Literal["svd", "eigh", "cholesky"] = "svd",
    ) -> ndarray:
        """Normal vectors along a last axis. `method` is how the covariance is factored."""
        if check_valid not in ("warn", "raise", "ignore"):
            raise ValueError(f"check_valid is 'warn', 'raise' or 'ignore', not {check_valid!r}")
        centre, covariance = map(asarray, self._beside([mean, cov]))
        if centre.ndim != 1 or covariance.shape != centre.shape * 2:
            raise ValueError(
                f"a mean of shape {centre.shape} and a cov of shape {covariance.shape} do not fit"
            )
        covariance = covariance.astype(covariance.device.default_float, casting="same_kind")
        root = _square_root(covariance, method)
        tol = max(tol, 128 * float(finfo(covariance.dtype).eps))
        is_checked = check_valid != "ignore" and method != "cholesky"
        if (
            is_checked
            and not (abs(root @ root.T - covariance) <= tol * (abs(covariance) + 1)).all()
        ):
            message = "the covariance is not symmetric and positive semidefinite"
            if check_valid == "raise":
                raise ValueError(message)
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        beside = Continuous(self.bit_generator, self._place_for(covariance))
        units = beside.standard_normal((*shape_of(() if size is None else size), len(centre)))
        return centre + units @ root.T


def _square_root(covariance: ndarray, method: str) -> ndarray:
    from .. import linalg

    if method == "cholesky":
        return linalg.cholesky(covariance)
    if method == "eigh":
        values, vectors = linalg.eigh(covariance)
    elif method == "svd":
        vectors, values, _ = linalg.svd(covariance)
    else:
        raise ValueError(f"the method is 'svd', 'eigh' or 'cholesky', not {method!r}")
    return vectors * sqrt(abs(values))

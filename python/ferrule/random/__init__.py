"""Random numbers. A seed gives NumPy's, which NumPy's own code draws on the host.

An unseeded generator, or one over a `Philox4x32`, makes them inside the kernel that uses them:

    rng = fr.random.default_rng(fr.random.Philox4x32(42))
    inside = rng.random(10**9) ** 2 + rng.random(10**9) ** 2 < 1  # never stored
    print(4 * inside.mean())
"""

from numpy.random import MT19937 as MT19937
from numpy.random import PCG64 as PCG64
from numpy.random import PCG64DXSM as PCG64DXSM
from numpy.random import SFC64 as SFC64
from numpy.random import BitGenerator as BitGenerator
from numpy.random import Philox as Philox
from numpy.random import SeedSequence as SeedSequence

from .._interop.stand_ins import stand_in as _stand_in
from ._generator import Generator as Generator
from ._generator import default_rng as default_rng
from ._legacy import RandomState as RandomState
from ._legacy import get_random_state as get_random_state
from ._legacy import seed as seed
from ._legacy import set_random_state as set_random_state
from ._legacy import shared as _shared
from ._stream import Philox4x32 as Philox4x32

beta = _shared("beta")
binomial = _shared("binomial")
bytes = _shared("bytes")
chisquare = _shared("chisquare")
choice = _shared("choice")
dirichlet = _shared("dirichlet")
exponential = _shared("exponential")
f = _shared("f")
gamma = _shared("gamma")
geometric = _shared("geometric")
get_state = _shared("get_state")
gumbel = _shared("gumbel")
hypergeometric = _shared("hypergeometric")
laplace = _shared("laplace")
logistic = _shared("logistic")
lognormal = _shared("lognormal")
logseries = _shared("logseries")
multinomial = _shared("multinomial")
multivariate_normal = _shared("multivariate_normal")
negative_binomial = _shared("negative_binomial")
noncentral_chisquare = _shared("noncentral_chisquare")
noncentral_f = _shared("noncentral_f")
normal = _shared("normal")
pareto = _shared("pareto")
permutation = _shared("permutation")
poisson = _shared("poisson")
power = _shared("power")
rand = _shared("rand")
randint = _shared("randint")
randn = _shared("randn")
random = _shared("random")
random_integers = _shared("random_integers")
random_sample = _shared("random_sample")
ranf = _shared("random_sample", "ranf")
rayleigh = _shared("rayleigh")
sample = _shared("random_sample", "sample")
set_state = _shared("set_state")
shuffle = _shared("shuffle")
standard_cauchy = _shared("standard_cauchy")
standard_exponential = _shared("standard_exponential")
standard_gamma = _shared("standard_gamma")
standard_normal = _shared("standard_normal")
standard_t = _shared("standard_t")
triangular = _shared("triangular")
uniform = _shared("uniform")
vonmises = _shared("vonmises")
wald = _shared("wald")
weibull = _shared("weibull")
zipf = _shared("zipf")

_stand_in(globals())

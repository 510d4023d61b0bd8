"""The part of the namespace that most programs never use. It loads when a name is first missed.

To add a module, give it an `__all__` and a line here. A public submodule, such as `linalg`, needs
no line: each loads by itself on first use.
"""

# ruff: noqa: F403
from ._jit import *
from ._numpy.bits import *
from ._numpy.calculus import *
from ._numpy.composed_ufuncs import *
from ._numpy.convolution import *
from ._numpy.coordinates import *
from ._numpy.diagonals import *
from ._numpy.editing import *
from ._numpy.einsum import *
from ._numpy.files import *
from ._numpy.functional import *
from ._numpy.gemm import *
from ._numpy.grids import *
from ._numpy.histograms import *
from ._numpy.iteration import *
from ._numpy.memory import *
from ._numpy.nan_reductions import *
from ._numpy.padding import *
from ._numpy.quantiles import *
from ._numpy.sets import *
from ._numpy.statistics import *
from ._numpy.windows import *
from ._run import *
from ._tools.custom import *
from ._tools.explain import *
from ._tools.installation import *
from ._tools.kernels import *
from ._tools.profile import *
from .lib._polynomials import *

"""A few of SciPy's routines, for ferrule arrays. SciPy itself is not needed."""

from . import linalg as linalg
from . import signal as signal
from . import sparse as sparse
from . import special as special

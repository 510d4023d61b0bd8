"""Linear algebra. Products, most norms and the smallest matrices fuse like any other code.

Factorisations run at their call: by cuSOLVER on CUDA, and otherwise by LAPACK on the host.
"""

from numpy.linalg import LinAlgError as LinAlgError

from .._interop.stand_ins import stand_in as _stand_in
from .._numpy.manipulation import matrix_transpose as matrix_transpose
from .._numpy.products import matmul as matmul
from .._numpy.products import tensordot as tensordot
from .._numpy.products import vecdot as vecdot
from ._decompositions import *
from ._equations import *
from ._norms import *
from ._products import *

_stand_in(globals())

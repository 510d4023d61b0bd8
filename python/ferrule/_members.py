"""The modules that complete the extension as they load, with its hooks and its types' members."""

# ruff: noqa: F401
from ._array import flags, methods, pickling, printing, raw_bytes, scalars
from ._interop import cuda_interface, dlpack, hooks, numpy_protocols, numpy_types, other_libraries
from ._numpy import flat, ufunc_methods
from ._numpy import methods as numpys_methods

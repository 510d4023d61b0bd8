"""What the extension leaves to Python. It imports nothing of the package, so it is handed these."""

from .. import _core
from .._base import errstate
from . import conversion, fallback, numpy_protocols

_core.set_hooks(  # in the order of fr_py_hook_name
    conversion.as_other_array,
    conversion.first_array,
    conversion.as_index,
    conversion.as_elements,
    numpy_protocols.array_ufunc,
    fallback.recover,
    errstate.respond,
    conversion.warn_of_imaginary_parts,
)

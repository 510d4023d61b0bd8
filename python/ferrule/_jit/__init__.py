"""Loops and kernels written in Python; docs/loops.md is the manual.

A call traces the syntax tree with the types of its inputs, and builds the loop IR as it goes:

    intrinsics, numba_names     the names of `kernel_api`, and Numba's
    decorated                   what the decorators keep of a function
    source, flow, reductions    a function's tree, its live names, and what it folds into
    inputs                      all that compiled code takes from Python, and the cache that it keys
    values, builder             what names stand for while tracing; notes on the IR's values
    arithmetic, exact, python_math      NumPy's promotion, and Python's own numbers
    joins, carried, attributes  names and attributes that paths give different values
    views, gathers, arrays, masks       subscripts
    temporaries, elementwise, folds     statements on arrays
    functions, array_functions, array_reductions, arguments     what can be called
    items, draws, streams       likewise: `kernel_api`, and random numbers
    expressions, statements, tracer     the tracer
    polynomials, dependence     whether turns meet in an array
    kernels, programs           `kernel`
    loops, parallel, serial, outputs    a loop of a `jit` function
    rewriting, visits, turns    how that function offers its loops' turns

Only the modules below load before the first call.
"""

from .decorators import jit, kernel
from .ranges import NdRange, Range, prange

__all__ = ["NdRange", "Range", "jit", "kernel", "prange"]

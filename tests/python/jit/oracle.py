"""Compiled code means what Python means by it on NumPy's arrays."""

import copy
import importlib.util
import warnings

import numpy
import pytest
from support import same

import ferrule as fr

ITEMS = 203  # enough for vectors on the CPU, and no multiple of one


def skip_without(device, *aspects):
    if not device.aspects.issuperset(aspects):
        pytest.skip(f"the device lacks one of {aspects}")


def like_python(function, *arguments, compare=same):
    """A `jit` function returns and writes what it does undecorated, and something is compiled."""
    ours = [fr.array(x) if isinstance(x, numpy.ndarray) else x for x in arguments]
    theirs = [x.copy() if isinstance(x, numpy.ndarray) else x for x in arguments]
    got = function(*ours)
    with numpy.errstate(all="ignore"):
        want = function.__wrapped__(*theirs)
    assert function.sources()
    if not isinstance(want, tuple):
        got, want = (got,), (want,)
    for x, y in zip((*got, *ours), (*want, *theirs), strict=True):
        if isinstance(y, numpy.ndarray | numpy.generic):
            compare(fr.array(x) if x is y else x, y)
        else:
            assert (type(x), x) == (type(y), y)


def can_fail(function):
    return any("FAULT(" in source for source in function.sources())


def load_module(path, text=None):
    if text is not None:
        path.write_bytes(text.encode())
    specification = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def python_turns(function):
    """How many turns of its loops were not compiled."""
    return sum(site.python_turns for site in function._rewritten.loops)


def outcome(function, arguments, xp):
    """What a call returns or raises, and its arguments afterwards, as arrays of the module `xp`."""
    given = [xp.array(x) if isinstance(x, numpy.ndarray) else copy.deepcopy(x) for x in arguments]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", RuntimeWarning)
            result = function(*given)
            fr.sync()
    except (
        ArithmeticError,
        AssertionError,
        LookupError,
        NameError,
        TypeError,
        ValueError,
    ) as error:
        result = type(error), str(error)
    return result, given


def identity_of(value):
    """Equal only for values of one type and with the same bits; but all NaNs are alike."""
    if isinstance(value, tuple | list):
        return [identity_of(part) for part in value]
    if isinstance(value, fr.ndarray | numpy.ndarray | numpy.generic):
        host = fr.asnumpy(fr.asarray(value))
        return host.dtype.name, host.shape, repr(host.tolist())
    if hasattr(value, "__dict__") and not isinstance(value, type):
        return {name: identity_of(part) for name, part in vars(value).items()}
    return type(value), repr(value)


def like_uncompiled(function, *arguments, is_compiled=True):
    """Under `jit`, a function does exactly what it does on ferrule's arrays without it."""
    compiled = fr.jit(function)
    before = python_turns(compiled)
    got, want = (outcome(f, arguments, fr) for f in (compiled, function))
    assert identity_of(got) == identity_of(want)
    reasons = [site.reason for site in compiled._rewritten.loops]
    assert not is_compiled or (compiled.sources() and python_turns(compiled) == before), reasons
    return got[0]

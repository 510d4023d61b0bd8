"""A plain call skips its Python function, and nothing else can tell."""

import numpy as np
import pytest

import ferrule as fr
from ferrule._base.public import OMITTED, make_routine, shortcut


def routine_to(target):
    @shortcut(target, "c", "a", "b", "constant")
    def function(a, /, b=2, rare=None, *, c=OMITTED):
        return "in Python"

    return make_routine(function, None, "function", "ferrule")


def test_a_plain_call_gives_the_target_its_slots():
    routine = routine_to(lambda *slots: slots)
    assert routine(1, c=3) == (3, 1, 2, "constant")
    assert routine(1, 5, c=3) == routine(1, c=3, b=5) == (3, 1, 5, "constant")


def test_any_other_call_runs_the_function():
    routine = routine_to(lambda *slots: slots)
    assert routine(1) == routine(1, 2, None, c=3) == routine(1, c=3, rare=4) == "in Python"
    assert routine(fr.zeros(0), c=3) == "in Python"
    for keywords in {"a": 1}, {"b": 1}, {"unknown": 1}:
        with pytest.raises(TypeError, match=next(iter(keywords))):
            routine(1, 2, c=3, **keywords)


def test_the_target_may_refuse():
    assert routine_to(lambda *_: NotImplemented)(1, c=3) == "in Python"
    assert routine_to(len)(1, c=3) == "in Python"
    with pytest.raises(ZeroDivisionError):
        routine_to(lambda *_: 1 / 0)(1, c=3)


def test_a_starred_parameter():
    x = fr.zeros((2, 3, 4))
    assert x.reshape(4, 6).shape == x.reshape((4, 6)).shape == x.reshape(4, -1, order="C").shape
    assert (x.transpose().shape, x.transpose(1, 0, 2).shape) == ((4, 3, 2), (3, 2, 4))


def test_a_small_operand_of_numpys_is_read_at_the_call():
    with fr.default_device("cpu"):
        host, ours = np.arange(3.0), fr.zeros((10_000, 3))
        results = [host - ours, ours + host, fr.dot(ours + 1, host), fr.array(host)]
        host[:] = 9
        assert [x[-1].tolist() for x in results] == [[0, 1, 2], [0, 1, 2], 3, 2]


@pytest.mark.parametrize("name", ["exp", "sin", "sqrt", "abs", "floor", "hypot", "maximum", "fmod"])
def test_a_ufunc_of_scalars_gives_what_an_array_gets(name):
    function = getattr(fr, name)
    with fr.default_device("cpu"):
        for x in 0.3, np.float64(7.25), fr.arange(3.0)[2]:
            operands = [x, 2][: function.nin]
            result = function(*operands)
            assert isinstance(result, np.float64)
            assert result == function(*(fr.array([operand], float) for operand in operands))[0]


def test_powers_of_scalars_are_numpys():
    with fr.default_device("cpu"):
        for x in fr.array([0.0, 0.3, 1e5]):
            assert [x**2, x**0.3, 0.5**x] == [x.item() ** 2, x.item() ** 0.3, 0.5 ** x.item()]
        with pytest.warns(RuntimeWarning, match="invalid"):
            assert np.isnan(fr.array([-1.0])[0] ** 0.5)

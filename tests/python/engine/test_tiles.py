"""Operands that lie across the result, which pass through tiles."""

import numpy
import pytest
from support import same, sample

import ferrule as fr


def check_in_tiles(expression, **hosts):
    got = eval(expression, {name: fr.array(host) for name, host in hosts.items()})
    assert [kernel.form for kernel in fr.explain(got)] == ["tile"]
    same(got, eval(expression, hosts))


@pytest.mark.parametrize("dtype", ["bool", "float16", "float32", "float64", "complex128"])
def test_every_size_of_element(tier, dtype):
    check_in_tiles("x.T.copy()", x=sample((4133, 301), dtype))


@pytest.mark.parametrize(
    "expression",
    [
        "y + x[:, ::-1].T",
        "y + x[::-1].T",
        "y[1:] + x[:, 1:].T - x[:, :-1].T",
        "y * x.T * small[::-1, ::-1].T",
        "y[:, ::2] + x[::2].T",
    ],
)
def test_views_and_several_tiles(tier, expression):
    x, y = sample((1101, 150), "float64"), sample((150, 1101), "float64")
    check_in_tiles(expression, x=x, y=y, small=sample((1101, 150), "int8"))


@pytest.mark.parametrize("channels", [64, 70])
def test_a_large_stack_with_few_lanes(tier, channels):
    x = numpy.random.default_rng(0).random((9, channels, 7501), numpy.float32)
    check_in_tiles("x.transpose(0, 2, 1).copy()", x=x)


def test_on_every_device(device):
    x, y = sample((300, 70), "float32"), sample((70, 300), "float32")
    same(fr.array(y) + fr.array(x)[:, ::-1].T, y + x[:, ::-1].T)

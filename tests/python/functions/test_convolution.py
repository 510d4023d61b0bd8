"""Convolution of rows, in several dimensions, and as a layer."""

from itertools import product

import numpy as np
import pytest
import scipy.signal
from support import equal, same, sample

import ferrule as fr

MODES = ("valid", "same", "full")


@pytest.mark.parametrize("dtype", ["float64", "float32", "int16", "complex64", "bool"])
def test_rows_of_any_lengths(dtype, either_path):
    lengths = 1, 2, 7, 32, 33, 300, 700
    for n, k, mode, name in product(lengths, lengths, MODES, ("convolve", "correlate")):
        a, v = sample(n, dtype), sample(k, dtype, 1)
        x, y = fr.array(a, device="native"), fr.array(v[::-1], device="native")[::-1]
        equal(getattr(fr, name)(x, y, mode), getattr(np, name)(a, v, mode))


@pytest.mark.parametrize(("length", "taps"), [(70_000, 4), (100, 40)])
def test_an_infinite_weight_meets_no_padding(device, length, taps):
    a, v = np.ones(length), np.ones(taps)
    v[0], v[-2] = np.inf, np.inf
    same(fr.convolve(fr.array(a), fr.array(v)), np.convolve(a, v))
    v[0] = 1
    same(fr.correlate(fr.array(a), fr.array(v), "full"), np.correlate(a, v, "full"))


def test_a_long_float32_filter_does_not_drift():
    a, v = np.full(200_010, 0.1, "float32"), np.ones(200_000, "float32")
    got = fr.correlate(fr.array(a, device="native"), fr.array(v, device="native"))
    np.testing.assert_allclose(fr.asnumpy(got), 20_000, rtol=2e-5)


def test_a_short_filter_fuses(device):
    x, taps = fr.array(np.ones(100_000)), fr.array(np.ones(5))
    assert len(fr.explain(fr.convolve(x + 1, taps, "valid") * 2)) == 1


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_several_dimensions_as_in_scipy(name, mode, either_path):
    shapes = [
        ((9,), (4,)),
        ((3,), (8,)),
        ((6, 7), (3, 2)),
        ((2, 3), (5, 6)),
        ((4, 5, 6), (2, 1, 3)),
    ]
    if mode != "valid":
        shapes += [((2, 9), (5, 4)), ((1, 3), (6, 2))]
    for (of_a, of_b), dtype in product(shapes, ["int32", "complex128"]):
        a, b = sample(of_a, dtype), sample(of_b, dtype, 1)
        want = getattr(scipy.signal, name)(a, b, mode, "fft").round()
        x, y = fr.array(a, device="native"), fr.array(b, device="native")
        equal(getattr(fr.scipy.signal, name)(x, y, mode), want, dtype)


def test_an_image_on_each_device(device):
    a, b = sample((30, 40), "float32"), sample((3, 5), "float32", 1)
    x, y = fr.array(a), fr.array(b)
    equal(fr.scipy.signal.convolve(x, y, "same"), scipy.signal.convolve(a, b, "same", "direct"))
    equal(fr.scipy.signal.correlate(x, y), scipy.signal.correlate(a, b, "full", "direct"))


def layer_by_definition(x, filters, stride, padding, dilation, groups):
    """For NCHW, with a stride, a pair of widths and a dilation for each spatial axis."""
    x = np.pad(x, [(0, 0), (0, 0), *padding])
    taps, channels, each = filters.shape[2:], filters.shape[1], len(filters) // groups
    spans = [(k - 1) * d + 1 for k, d in zip(taps, dilation, strict=True)]
    shape = [(n - k) // s + 1 for n, k, s in zip(x.shape[2:], spans, stride, strict=True)]
    result = np.zeros((len(x), len(filters), *shape), x.dtype)
    for out, place in product(range(len(filters)), np.ndindex(*shape)):
        starts = np.multiply(place, stride)
        window = map(slice, starts, starts + spans, dilation)
        group = slice(out // each * channels, (out // each + 1) * channels)
        terms = x[(slice(None), group, *window)] * filters[out]
        result[(slice(None), out, *place)] = terms.sum(tuple(range(1, x.ndim)))
    return result


LAYERS = {  # the input, the filters, strides, padding, dilations and groups
    "dense": ((2, 3, 9, 8), (8, 3, 3, 2), (1, 2), [(1, 1), (0, 2)], (2, 1), 1),
    "depthwise": ((2, 4, 7, 20), (8, 1, 3, 3), (2, 1), [(1, 1), (1, 1)], (1, 1), 4),
    "grouped": ((3, 6, 30), (10, 3, 4), (3,), [(2, 0)], (2,), 2),
    "pointwise": ((2, 12, 4, 5), (6, 12, 1, 1), (1, 1), [(0, 0), (0, 0)], (1, 1), 1),
    "volume": ((1, 2, 4, 5, 6), (2, 2, 2, 3, 2), (1, 1, 2), [(0, 1)] * 3, (1, 1, 1), 1),
    "no images": ((0, 3, 5), (4, 3, 2), (1,), [(1, 1)], (1,), 1),
}


@pytest.mark.parametrize("kind", LAYERS)
def test_layers_in_both_layouts(device, kind):
    of_x, of_filters, stride, padding, dilation, groups = LAYERS[kind]
    options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    for dtype in ("float32", "float16", "int64")[: 3 if device.backend == "native" else 1]:
        x, filters = sample(of_x, dtype), sample(of_filters, dtype, 1)
        want = layer_by_definition(x, filters, **options)
        equal(fr.conv(fr.array(x), fr.array(filters), **options), want)
        x, filters = np.moveaxis(x, 1, -1), np.moveaxis(filters, (0, 1), (-1, -2))
        got = fr.conv(fr.array(x.copy()), fr.array(filters.copy()), layout="NHWC", **options)
        equal(got, np.moveaxis(want, 1, -1))


def test_same_padding_and_the_inputs_own_layout():
    x, filters = sample((1, 7, 8, 2)), sample((4, 3, 2, 5), seed=1)
    tagged = fr.with_layout(fr.array(x), "NHWC")
    got = fr.conv(tagged, fr.array(filters), stride=2, padding="same")
    assert (got.shape, got.layout) == ((1, 4, 4, 5), "NHWC")
    padding = [(1, 2), (0, 1)]
    want = layer_by_definition(
        x.transpose(0, 3, 1, 2), filters.transpose(3, 2, 0, 1), (2, 2), padding, (1, 1), 1
    )
    equal(got, want.transpose(0, 2, 3, 1))


def test_a_depthwise_layer_fuses(device):
    x, filters = fr.array(np.ones((2, 8, 40, 50))), fr.array(np.ones((8, 1, 3, 3)))
    assert len(fr.explain(fr.maximum(fr.conv(x, filters, groups=8), 0))) == 1


@pytest.mark.parametrize(
    ("of_filters", "options", "cause"),
    [
        ((4, 3, 3), {}, "one rank"),
        ((4, 3, 3, 3), {}, "take 3 channels"),
        ((4, 2, 3, 3), {"groups": 3}, "among 3 groups"),
        ((4, 4, 3, 3), {"groups": 0}, "0 groups"),
        ((4, 4, 3, 3), {"dilation": 3}, "does not fit"),
        ((4, 4, 3, 3), {"stride": 0}, "strides must be at least 1"),
        ((4, 4, 3, 3), {"stride": (1, 1, 1)}, "2 spatial axes"),
        ((4, 4, 3, 3), {"padding": -1}, "at least 0"),
        ((4, 4, 3, 3), {"padding": "full"}, "'same', 'valid'"),
    ],
)
def test_bad_layers(of_filters, options, cause):
    with pytest.raises(ValueError, match=cause):
        fr.conv(fr.ones((1, 4, 5, 5)), fr.ones(of_filters), **options)

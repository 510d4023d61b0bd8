"""Fourier transforms beyond the table: each method, layout and instruction set, and accuracy."""

import numpy as np
import pytest
from support import ROOT, run_python, same

import ferrule as fr

FUNCTIONS = ("fft", "ifft", "rfft", "irfft")
DTYPES = ("float64", "float32")


def operand(function, shape, dtype):
    """Random, so a half spectrum has the imaginary parts that must be ignored."""
    parts = np.random.default_rng(sum(shape)).standard_normal((2, *shape)).astype(dtype)
    return parts[0] if function.startswith("rfft") else parts[0] + 1j * parts[1]


def error(result, exact):
    """The root mean square, relative to that of the exact result, in ulps."""
    difference = np.linalg.norm((result - exact).ravel()) / np.linalg.norm(exact.ravel())
    return float(difference / np.finfo(result.dtype).eps)


def exactly(function, x, *arguments):
    wide = x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)
    return getattr(np.fft, function)(wide, *arguments)


def check(function, x, *arguments):
    given = fr.array(x)
    result = fr.asnumpy(getattr(fr.fft, function)(given, *arguments))
    expected = getattr(np.fft, function)(x, *arguments)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    assert error(result, exactly(function, x, *arguments)) < 5, (function, x.shape, arguments)
    same(given, x)


def check_along(shape, axis, dtype):
    for function in FUNCTIONS:
        stored = list(shape)
        stored[axis] = shape[axis] // 2 + 1 if function == "irfft" else shape[axis]
        check(function, operand(function, stored, dtype), shape[axis], axis)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_short_length(device, dtype):
    for length in range(1, 140 if device.backend == "native" else 40):
        check_along((length,), 0, dtype)
        if device.backend == "native":
            check_along((19, length), 1, dtype)
            check_along((length, 19), 0, dtype)


# Powers of small primes, mixed radices, the largest radix, and large primes alone and as factors.
LONG = (256, 625, 729, 1000, 2310, 4096, 127 * 8, 127 * 127, 1009, 2 * 1009, 3 * 4999, 2**17)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("length", LONG)
def test_long_lines(length, dtype):
    check_along((length,), 0, dtype)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "shape",
    [(37, 48, 1), (5, 30, 2), (7, 21, 3), (3, 64, 9), (2, 100, 33), (3, 2048, 1), (2, 6000, 2),
     (3, 257, 5), (2, 262, 17), (1, 1875, 3), (1, 24, 151), (1, 7, 5)],
)  # fmt: skip
def test_rows_and_columns(shape, dtype):
    check_along(shape, 1, dtype)


def test_a_line_too_long_for_a_threads_memory():
    check_along((70_001,), 0, "float64")
    check("irfft2", operand("irfft", (140_000, 2), "float64"))


@pytest.mark.parametrize("function", [f"{name}n" for name in FUNCTIONS])
def test_any_axes_in_any_order_in_memory(function):
    x = operand(function, (6, 131, 5, 8), "float64")
    for view in x, x.T, x.transpose(2, 0, 3, 1), x[::-1, 1:, :, ::2]:
        for axes in (0, 1, 2, 3), (0, 1), (0, 1, 2), (3, 1), (2, 0, 1):
            check(function, view, None, axes)
        ours, theirs = getattr(fr.fft, function)(fr.array(view)), getattr(np.fft, function)(view)
        assert ours.strides == theirs.strides
    check(function, x, (9, 3, 12), (0, 1, 3), "ortho")


def test_a_real_signal_may_start_at_any_element():
    x = operand("rfft", (65,), "float64")
    assert error(fr.asnumpy(fr.fft.rfft(fr.array(x)[1:])), exactly("rfft", x[1:])) < 2


@pytest.mark.parametrize("function", FUNCTIONS)
def test_as_accurate_as_pocketfft(device, function):
    if device.backend == "cuda" or np.finfo(np.longdouble).eps == np.finfo(float).eps:
        pytest.skip("it is about ferrule's own kernels, and needs a wider float")
    ours, theirs = [], []
    for length in LONG:
        x = operand(function, (length // 2 + 1 if function == "irfft" else length,), "float64")
        exact = exactly(function, x, length)
        ours.append(error(fr.asnumpy(getattr(fr.fft, function)(fr.array(x), length)), exact))
        theirs.append(error(getattr(np.fft, function)(x, length), exact))
    ratios = np.divide(ours, theirs)
    assert ratios.mean() < 1.1 and max(ours) < max(theirs), ratios
    if device.backend == "native":  # OpenCL turns to Bluestein's method at smaller primes
        assert ratios.max() < 1.3, ratios


@pytest.mark.parametrize("length", [8, 9, 131, 262, 1000])
def test_the_real_frequencies_of_a_real_signal_are_exactly_real(device, length):
    if device.backend == "cuda":
        pytest.skip("cuFFT does not promise it")
    for shape in (length,), (20, length):
        spectrum = fr.asnumpy(fr.fft.rfft(fr.array(operand("rfft", shape, "float64"))))
        assert not spectrum[..., 0].imag.any()
        assert length % 2 or not spectrum[..., -1].imag.any()


@pytest.mark.parametrize("length", [15, 16])
def test_a_nan_stays_in_its_line(device, length):
    if device.backend == "cuda":
        pytest.skip("cuFFT may transform two real lines as one")
    x = operand("rfft", (20, length), "float64")
    x[3, 2] = np.nan
    for function in FUNCTIONS:
        result = fr.asnumpy(getattr(fr.fft, function)(fr.array(x), length))
        assert np.isnan(result).any(axis=1).tolist() == [row == 3 for row in range(20)]


def test_more_lengths_than_there_are_plans():
    for length in [*range(2, 80), 2, 3]:
        assert fr.fft.fft(fr.ones(length))[0] == pytest.approx(length)


def test_nothing_runs_on_the_host():
    assert not fr.explain(fr.fft.irfft2(fr.fft.fft2(fr.ones((6, 37))))).ran_on_host


SAMPLES = """
    import hashlib, numpy as np, ferrule as fr
    digest, worst = hashlib.sha256(), 0
    shapes = [(45,), (1000,), (1009,), (2**16,), (3, 20_011), (75, 131), (33, 20, 3), (200, 256)]
    for shape in [*shapes, (99, 3, 150)]:
        for dtype in "float64", "float32":
            x = np.random.default_rng(1).standard_normal(shape).astype(dtype)
            for name in "fftn", "ifftn", "rfftn", "irfftn":
                ours = fr.asnumpy(getattr(fr.fft, name)(fr.array(x, device="native")))
                theirs = getattr(np.fft, name)(x.astype(float))
                digest.update(ours.tobytes())
                ulp = abs(theirs).max() * np.finfo(dtype).eps
                worst = max(worst, abs(ours - theirs).max() / ulp)
    print(digest.hexdigest(), worst < 10)
"""


def test_the_bits_depend_on_no_threads_or_compiler():
    alone = run_python(SAMPLES, FERRULE_THREADS="1")
    assert alone.endswith("True")
    assert run_python(SAMPLES, FERRULE_THREADS="5", FERRULE_CC="none") == alone


@pytest.mark.parametrize("isa", ["baseline", "avx2"])
def test_each_instruction_set(isa):
    assert run_python(SAMPLES, FERRULE_ISA=isa).endswith("True")


def test_the_spectral_example_gives_numpys_answer(capsys):
    source = (ROOT / "examples/spectral_flow.py").read_text().replace("sys.argv", "['']")
    answers = []
    for library in "numpy", "ferrule":
        exec(source.replace("import numpy", f"import {library}"), {})
        answers.append(capsys.readouterr().out.splitlines()[0])
    assert answers == ["greatest speed across the layers 1.3691"] * 2


@pytest.mark.parametrize(
    ("call", "kind", "message"),
    [
        ("fft(x, 0)", ValueError, "at least 1 point, not 0"),
        ("fft(x, -2**31)", ValueError, "at least 1 point"),
        ("irfft(x[:, :1])", ValueError, "at least 1 point, not 0"),
        ("fft(x, 2.5)", TypeError, "integer"),
        ("fft(x, axis=None)", TypeError, "not None"),
        ("fft(x, axis=2)", np.exceptions.AxisError, "axis 2"),
        ("fft(x, norm='both')", ValueError, "'ortho' or 'forward', not 'both'"),
        ("rfft(x + 1j)", TypeError, "does not take complex128"),
        ("fftn(x, (2, 2), (0,))", ValueError, "2 lengths for 1 axes"),
        ("fftn(x, (), (0,))", ValueError, "0 lengths for 1 axes"),
        ("rfftn(x, axes=())", IndexError, "needs an axis"),
        ("fftfreq(-1)", ValueError, "at least 1 point"),
        ("fftfreq(4, 0)", ZeroDivisionError, "no frequencies"),
        ("fftshift(x, 2)", np.exceptions.AxisError, "axis 2"),
    ],
)
def test_mistakes_are_named(call, kind, message):
    with pytest.raises(kind, match=message):
        eval(f"fr.fft.{call}", {"fr": fr, "x": fr.ones((3, 4))})

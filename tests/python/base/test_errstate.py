"""Under errstate(...="raise"), an operation raises at its call just where NumPy's does."""

import asyncio
import threading
import warnings

import numpy as np
import pytest
from support import same

import ferrule as fr

EVENTS = ["divide", "over", "under", "invalid"]
CALLS = [
    "1 / zero",
    "zero / zero",
    "big / tiny",
    "tiny * tiny",
    "xp.log(zero)",
    "xp.sqrt(-big)",
    "xp.exp(big)",
    "zero ** -2.5",
    "inf - inf",
    "inf + big, nan * 2, xp.maximum(nan, inf), 1 / inf, zero * tiny",
    "big.astype('float16')",
    "nan.astype('int32')",
    "xp.full(3, 7) // zero.astype('int64')",
    "xp.full(3, -128, 'int8') // -1",
    "big.prod()",
    "big.cumprod()",
    "xp.hypot.reduce(big * 3e8)",
    "xp.hypot.reduce(big), xp.hypot.reduce(tiny), xp.hypot.reduce(inf)",
    "xp.concat([inf, -inf]).sum()",
    "xp.stack([big, big]) @ big",
    "xp.vecdot(big, big)",
    "xp.logaddexp.reduce(big[:0])",
    "xp.divide(1, zero, out=big, where=zero != 0)",
    "xp.multiply(big, big, out=big)",
    "xp.sinc(zero), xp.isclose(inf, inf), xp.nanmax(nan)",
    "xp.degrees(big * 1e7)",
    "xp.radians(tiny * 1e-7)",
    "xp.ldexp(big, 100)",
    "xp.ldexp(tiny, -100)",
    "xp.frexp(inf), xp.frexp(zero), xp.fabs(nan)",
    "xp.modf(inf), xp.histogram(inf, 2, (0, 1))",
]


def raises(xp, call, **responses):
    values = {"zero": 0, "big": 1e30, "tiny": 1e-30, "inf": np.inf, "nan": np.nan}
    arrays = {name: xp.asarray([1, value, value], "float32") for name, value in values.items()}
    try:
        with xp.errstate(all="ignore", **responses):
            eval(call, {"xp": xp, **arrays})
    except FloatingPointError as error:
        return str(error)
    return None


@pytest.mark.parametrize("call", CALLS)
def test_raises_for_the_events_that_numpy_does(call, device, either_path, pytestconfig):
    is_sampled = device.backend != "opencl" or pytestconfig.getoption("--exhaustive")
    if not is_sampled and call != "zero / zero":
        pytest.skip("left to --exhaustive on this device")
    for event in EVENTS:
        ours, theirs = (raises(xp, call, **{event: "raise"}) for xp in (fr, np))
        assert (ours is None) == (theirs is None), event
        assert ours is None or theirs.split()[0] in ours


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("fr.linalg.pinv(fr.diag([2.0, 0]))", [[0.5, 0], [0, 0]]),
        ("fr.linalg.cond(fr.zeros((2, 2)))", np.inf),
        ("(rng.gamma(0.01, size=99) >= 0).all()", True),
        ("rng.poisson(fr.arange(30.0))[:1]", [0]),
        ("rng.binomial(5, fr.array([0, 1.0]))", [0, 5]),
        ("fr.random.binomial(5, fr.array([0, 1.0]))", [0, 5]),
    ],
)
def test_a_value_that_is_discarded_raises_nothing(device, philox_state, call, expected):
    with fr.errstate(divide="raise", invalid="raise", over="raise"):
        same(fr.asarray(eval(call, {"fr": fr, "rng": fr.random.default_rng()})), expected)


def test_numpys_default_responses_can_be_asked_for(device):
    with fr.errstate(all="warn", under="ignore"), pytest.warns(RuntimeWarning, match="by zero"):
        fr.ones(3) / fr.zeros(3)


@pytest.mark.parametrize(
    "call",
    """nanmean(x,0) nanmax(x,0) nanmin(x,0) nanvar(x,0) nanstd(x,1,ddof=1) nanmedian(x,0)
    nanquantile(x,0.5,0) nanpercentile(x,50,0) nanmean(x,1) nanmax(x,0,initial=0)""".split(),
)
def test_a_slice_of_nans_warns_as_numpys_does_if_asked(device, call):
    messages = []
    for xp in (fr, np):
        with xp.errstate(all="warn"), warnings.catch_warnings(record=True, action="always") as seen:
            eval(f"xp.{call}", {"xp": xp, "x": xp.array([[np.nan, 1.0]])})
        messages.append([str(warning.message) for warning in seen])
    assert messages[0] == messages[1]


def test_error_names_the_operation_and_leaves_the_operands_usable():
    x = fr.array([1.0, 0.0])
    with fr.errstate(divide="raise"), pytest.raises(FloatingPointError, match="by zero .* log$"):
        fr.log(x, out=x)
    same(1 / x, [1, np.inf])


def test_work_is_pending_only_while_nothing_is_trapped(lazy):
    x = fr.ones(5)
    with fr.errstate(all="raise"):
        assert not fr.explain(x + 1)
    with fr.errstate(divide="warn"):
        assert not fr.explain(x + 1)
    with fr.errstate(divide="ignore"):
        assert fr.explain(x + 1)
    fr.seterr(**fr.seterr(all="raise"))
    assert fr.explain(x + 1)


def test_every_response_is_numpys(device, capsys):
    x, events = fr.array([1.0, 0.0]), []
    with fr.errstate(all="warn"), pytest.warns(RuntimeWarning) as caught:
        x /= 0
    same(x, [np.inf, np.nan])
    assert [(str(w.message), w.filename) for w in caught] == [
        (f"{event} encountered in divide", __file__)
        for event in ("divide by zero", "invalid value")
    ]
    with fr.errstate(over="call", call=lambda *event: events.append(event), invalid="print"):
        same(fr.exp(fr.full(1, 1e4)), [np.inf])
        fr.sqrt(-fr.ones(1))
    assert events == [("overflow", 2)]
    assert capsys.readouterr().out == "Warning: invalid value encountered in sqrt\n"


def test_an_integer_fold_sees_division_by_zero(device):
    with fr.errstate(divide="raise"), pytest.raises(FloatingPointError):
        fr.floor_divide.reduce(fr.array([1, 0]))


def test_state_belongs_to_a_task():
    async def divide(response):
        with fr.errstate(divide=response):
            await asyncio.sleep(0)
            return fr.ones(1) / 0

    async def both():
        return await asyncio.gather(divide("raise"), divide("ignore"), return_exceptions=True)

    strict, lenient = asyncio.run(both())
    assert isinstance(strict, FloatingPointError) and lenient.tolist() == [np.inf]


def test_state_nests_and_belongs_to_a_thread():
    seen = []

    @fr.errstate(over="ignore", invalid="raise")
    def look():
        seen.append([event for event, response in fr.geterr().items() if response == "raise"])

    with fr.errstate(divide="raise", over="raise"):
        look()
        thread = threading.Thread(target=look)
        thread.start()
        thread.join()
        assert fr.seterr(under="raise")["over"] == "raise"
    assert seen == [["divide", "invalid"], ["invalid"]]
    assert fr.geterr() == {"divide": "warn", "over": "warn", "under": "ignore", "invalid": "warn"}
    with pytest.raises(ValueError, match="shout"):
        fr.seterr(all="shout")

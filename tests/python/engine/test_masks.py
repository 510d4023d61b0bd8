"""The positions in a mask are found once, and again only after it is written."""

import numpy as np
import pytest
from support import same

import ferrule as fr
from ferrule._base.settings import counters

HOST = np.arange(24.0).reshape(4, 6)


def launches(work):
    before = counters()["kernels_launched"]
    work()
    return counters()["kernels_launched"] - before


@pytest.mark.parametrize("bound", [-1, 10, 99])
def test_a_mask_is_counted_once(device, lazy, bound):
    x = fr.array(HOST)
    mask = x > bound
    assert launches(lambda: x[mask]) > 0
    assert launches(lambda: (x[mask], (x + 1)[mask], mask.nonzero())) == 0
    same(x[mask], HOST[bound < HOST])


def test_assigning_a_scalar_runs_nothing(device, lazy):
    x = fr.array(HOST)
    assert launches(lambda: x.__setitem__(x > 10, 0)) == 0
    assert len(fr.explain(x)) == 1
    same(x, np.where(HOST > 10, 0, HOST))


@pytest.mark.parametrize(
    "change",
    [
        "mask[0, 0] = True",
        "mask[1][::2] ^= True",
        "mask[[0], [1]] = True",
        "mask[...] = ~mask",
        "np.asarray(mask)[0, 0] = True",
        "mask, x = mask.T, x.T",
        "mask, x = mask[1:], x[1:]",
        "places = mask.nonzero()[0]; places[0] = 0",
        "flat = mask.ravel(); flat.nonzero()[0][0] = 0; mask, x = flat, x.ravel()",
    ],
)
def test_a_changed_mask_is_counted_again(either_path, change):
    results = []
    for x in fr.array(HOST, device="cpu"), HOST:
        names = {"np": np, "x": x, "mask": x % 5 > 1}
        x[names["mask"]]
        exec(change, names)
        results.append(names["x"][names["mask"]])
    same(*results)


def test_a_mask_that_numpy_shares_is_counted_every_time():
    shared = np.array([True, False, False])
    mask, x = fr.asarray(shared, copy=False, device="cpu"), fr.arange(3, device="cpu")
    same(x[mask], [0])
    shared[2] = True
    same(x[mask], [0, 2])


UPDATES = [
    "x[x > 3] = 1 / x[x > 3]",
    "m = x > 3; x[m] += y[m] * 2",
    "m = x > 3; x[m].sum(); x[m] = x[m] ** 2 - y.max()",
    "x[y % 3 > 0] = (x[y % 3 > 0] > 9).astype('int8')",
    "x.T[x.T > 3] = y.T[x.T > 3] - x.T[x.T > 3]",
    "x[x > 3] = x[::-1, ::-1][x[::-1, ::-1] > 3] * 2",
    "x[x > 3] = y[x < x.max() - 3] * 2",
    "x[x > 3] = x[x > 3][::-1] * 2",
    "x[x > 3] = x[x > 3] + x[x > 3].cumsum()",
    "picked = x[x > 3] + 1; y[:] = 0; x[x > 3] = picked; y[0, 0] = picked[5]",
    "picked = y[x > 3] + 1; y[:] = 0; x[x > 3] = picked",
    "m = x > 3; picked = y[m] + 1; m[:] = m[::-1].copy(); x[m] = picked",
    "x[1:][y[1:] > 8] *= -1",
]


@pytest.mark.parametrize("update", UPDATES)
def test_an_update_through_a_mask(device, lazy, update):
    results = []
    for xp in fr, np:
        names = {"x": xp.array(HOST), "y": xp.array(HOST + 1)}
        exec(update, names)
        results.append(xp.stack([names["x"], names["y"]]))
    same(*results)


@pytest.mark.parametrize("update", UPDATES[:2])
def test_such_an_update_is_one_kernel(device, lazy, update):
    names = {"x": fr.array(HOST), "y": fr.array(HOST + 1)}
    exec(update, names)
    assert len(fr.explain(names["x"])) == 1


def test_a_mask_with_pending_positions_is_freed(lazy):
    fr.sync()
    x = fr.array(HOST, device="cpu")
    mask = x > 3
    x[mask]
    assert counters()["pending_nodes"] > 0
    del mask
    assert counters()["pending_nodes"] == 0


@pytest.mark.parametrize("place", [0, 63, 64, 4095, 4096, 65536, 99_999, None])
@pytest.mark.parametrize("step", [1, 3, -1])
def test_the_first_element_that_settles_a_question(place, step):
    for usual in False, True:
        whole = np.full(100_000 * abs(step), not usual)
        host = whole[::step]
        host[:] = usual
        host[slice(0) if place is None else place] = not usual
        mask = fr.array(whole, device="cpu")[::step]
        for name in "any", "all", "argmax", "argmin", "max", "min":
            same(getattr(mask, name)(), getattr(host, name)())


@pytest.mark.parametrize("length", [1, 63, 257, 2**18 + 77])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 1])
def test_a_stored_mask_is_counted_and_listed(length, share):
    rng = np.random.default_rng(0)
    host = rng.random(length + 3) < share
    mask = fr.array(host, device="cpu")
    same(mask[3:].sum(), host[3:].sum())
    same(fr.flatnonzero(mask[3:]), np.flatnonzero(host[3:]))


@pytest.mark.parametrize("value", ["x.ravel()[::-1]", "x.T.ravel().astype('int8')", "x[m] + 1"])
def test_assigning_through_a_mask_that_is_all_true(device, either_path, value):
    results = []
    for xp in fr, np:
        names = {"x": xp.array(HOST)}
        exec(f"m = x >= 0; x[m] = ({value}).copy()", names)
        results.append(names["x"])
    same(*results)


def test_what_is_made_of_a_selection_is_stored_with_the_next_mask(device, lazy):
    x = fr.array(HOST)
    x = x[x > 3] * 2
    x[x > 20]
    assert len(fr.explain(x)) == 0
    same(x, HOST[HOST > 3] * 2)

"""The C library's .npy files and bare elements are NumPy's, byte for byte."""

import gzip
import io
import pickle

import numpy as np
import pytest
from support import same

import ferrule as fr

DTYPES = "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8 c8 c16".split()
VIEWS = {
    "C": lambda x: x,
    "Fortran": lambda x: x.T,
    "strided": lambda x: x[::-1, :, ::2],
    "permuted": lambda x: x.transpose(1, 0, 2),
    "row": lambda x: x[1, 2],
    "0-d": lambda x: x[1, 2, 3, ...],
    "empty": lambda x: x[:, :0],
    "32 axes": lambda x: x.reshape(*[1] * 30, 2, 12).T,
}


def numbers(dtype="f8"):
    return np.arange(24).reshape(2, 3, 4).astype(dtype)


def saved(save, x):
    save(file := io.BytesIO(), x)
    return file.getvalue()


@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_the_bytes_are_numpys(view, tmp_path):
    for dtype in DTYPES:
        host, x = view(numbers(dtype)), view(fr.array(numbers(dtype)))
        fr.save(tmp_path / "x", x)
        assert saved(fr.save, x) == (tmp_path / "x.npy").read_bytes() == saved(np.save, host)
        x.tofile(tmp_path / "raw")
        assert (tmp_path / "raw").read_bytes() == host.tobytes()


def test_headers_of_every_length_are_padded_as_numpys():
    for rank in range(1, 33):
        for extent in (1, 10, 100, 10**9):
            shape = (*[1] * (rank - 1), extent, 0)[-32:]
            assert saved(fr.save, fr.zeros(shape, "u1")) == saved(np.save, np.zeros(shape, "u1"))


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
def test_numpys_files_load(view, version):
    file = io.BytesIO()
    for dtype in DTYPES:
        np.lib.format.write_array(file, view(numbers(dtype)), version)
    file.seek(0)
    for dtype in DTYPES:
        x, host = fr.load(file), view(numbers(dtype))
        same(x, host, dtype)
        assert type(x) is fr.ndarray and x.flags.writeable
        assert x.flags.f_contiguous == host.flags.f_contiguous
    with pytest.raises(EOFError):
        fr.load(file)


@pytest.mark.parametrize("dtype", [">f8", ">c8", "U2", "M8[s]", "i4,f8", "g"])
def test_what_no_array_holds_stays_numpys(dtype):
    file = io.BytesIO(b"skip" + saved(np.save, host := np.arange(3).astype(dtype)))
    file.seek(4)
    found = fr.load(file, device="cpu")
    assert type(found) is np.ndarray and found.dtype == host.dtype
    assert (found == host).all()


def test_other_contents_and_kinds_of_file(tmp_path):
    assert fr.load(io.BytesIO(pickle.dumps({1: 2})), allow_pickle=True) == {1: 2}
    with pytest.raises(ValueError, match="allow_pickle"):
        fr.load(io.BytesIO(saved(np.save, np.array([None]))))
    with gzip.open(tmp_path / "x.gz", "wb") as file:
        fr.save(file, fr.arange(3))
    with gzip.open(tmp_path / "x.gz") as file:
        same(fr.load(file), [0, 1, 2])
    with pytest.raises(FileNotFoundError, match="absent"):
        fr.load(tmp_path / "absent.npy")
    with pytest.raises(FileNotFoundError, match="absent"):
        fr.save(tmp_path / "absent/x", fr.arange(3))
    with open(tmp_path / "x.gz", "rb") as file, pytest.raises(OSError):
        fr.save(file, fr.arange(3))


def test_a_lying_header_is_refused_before_anything_is_allocated():
    data = saved(np.save, np.zeros(3)).replace(b"(3,), }" + b" " * 13, b"(30000000000000,), }")
    with pytest.raises(ValueError, match="needs 240000000000000 bytes, but only 24 are left"):
        fr.load(io.BytesIO(data))


def test_saving_again_writes_in_place(tmp_path):
    fr.save(path := tmp_path / "x.npy", fr.arange(3))
    with open(path, "rb") as file:
        fr.save(path, fr.arange(5))
        same(fr.load(file), np.arange(5))


def test_an_array_can_be_saved_over_the_file_that_it_maps(tmp_path):
    np.save(path := tmp_path / "x.npy", np.arange(10000))
    fr.save(path, fr.asarray(fr.load(path, mmap_mode="r", device="cpu"), device="cpu"))
    same(fr.load(path), np.arange(10000))


def test_elements_go_between_other_writes(tmp_path):
    with open(tmp_path / "raw", "wb") as file:
        file.write(b"a")
        fr.array([98, 99], "u1").tofile(file)
        assert (tmp_path / "raw").read_bytes() == b"abc"
        file.write(b"d")
    assert (tmp_path / "raw").read_bytes() == b"abcd"

"""Files, text and buffers. The C library takes plain .npy files, and NumPy all the rest."""

import codecs
import os
from collections.abc import Callable, Iterable, Iterator
from inspect import signature
from itertools import chain, islice
from typing import Any, Unpack

import numpy
from numpy.lib.npyio import NpzFile

from .. import _core
from .._array import binary_files
from .._array.host import asnumpy
from .._base.dtypes import bfloat16, names_bfloat16
from .._base.placement import ANYWHERE, place
from .._base.public import always_numpys, shortcut
from .._base.typing import ArrayLike, DeviceLike, DTypeLike, HostArray, Place, Placement
from .._core import ndarray
from .._interop.conversion import asarray, is_native
from .._interop.fallback import HostCall, take_placement

__all__ = [
    "frombuffer",
    "fromfile",
    "fromiter",
    "fromstring",
    "genfromtxt",
    "load",
    "loadtxt",
    "save",
    "savetxt",
    "savez",
    "savez_compressed",
]


def for_writing(x: ArrayLike) -> HostArray:
    """`x` on the host. NumPy's formats have no bfloat16, and float32 holds all its values."""
    if type(x) is ndarray and x.dtype is bfloat16:
        x = x.astype("float32")
    if type(x) is ndarray and x._is_f_contiguous:
        return asnumpy(x.T).T
    return asnumpy(x) if type(x) is ndarray else HostCall(may_download=True).for_numpy(x)


def _read(
    reader: Callable[[Any], Any], dtype: DTypeLike, where: Place, is_binary: bool = False
) -> Any:
    """What a reader gives for the dtype, on the device."""
    if not names_bfloat16(dtype):
        return HostCall().from_numpy(reader(dtype), where)
    found = HostCall().from_numpy(reader("uint16" if is_binary else "float32"), where)
    return found.view(bfloat16) if is_binary else found.astype(bfloat16)


@shortcut(_core.share_bytes, "buffer", "dtype", "count", "offset")
def frombuffer(
    buffer: Any,
    dtype: DTypeLike = float,
    count: int = -1,
    offset: int = 0,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> Any:
    """`count` elements of a buffer, or all, from `offset` bytes in. It shares as `asarray` does."""
    where = place(device, **placement)
    x = _read(lambda raw: numpy.frombuffer(buffer, raw, count, offset), dtype, where, True)
    return x if where == ANYWHERE else asarray(x, copy=True, device=where[0], usm_type=where[1])


@always_numpys
def fromfile(
    file: Any,
    dtype: DTypeLike = float,
    count: int = -1,
    sep: str = "",
    offset: int = 0,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> Any:
    """The elements in a file of raw bytes, or with `sep` in one of text."""
    where = place(device, **placement)
    return _read(lambda raw: numpy.fromfile(file, raw, count, sep, offset), dtype, where, not sep)


def fromstring(
    string: str | bytes,
    dtype: DTypeLike = float,
    count: int = -1,
    *,
    sep: str,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> Any:
    """The numbers in a text, which has `sep` between them."""
    where = place(device, **placement)
    return _read(lambda raw: numpy.fromstring(string, raw, count, sep=sep), dtype, where)


@always_numpys
def fromiter(
    iter: Iterable[Any],
    dtype: DTypeLike,
    count: int = -1,
    *,
    device: DeviceLike = None,
    **placement: Unpack[Placement],
) -> Any:
    """The first `count` numbers of an iterable, or all."""
    return _read(lambda raw: numpy.fromiter(iter, raw, count), dtype, place(device, **placement))


def _without_mark(lines: Iterable[Any]) -> Iterator[Any]:
    """It takes no line before that is asked for, so an open file is left where NumPy would."""

    def stripped(line: Any) -> Any:
        if isinstance(line, bytes):
            return line.removeprefix(codecs.BOM_UTF8)
        return line.removeprefix("\ufeff") if isinstance(line, str) else line

    rest = iter(lines)
    return chain(map(stripped, islice(rest, 1)), rest)


def _encoding_by_mark(path: str | os.PathLike[str], given: str | None) -> str | None:
    """The encoding that reads past a file's byte order mark, or else the given one."""
    if not os.path.isfile(path) or given and codecs.lookup(given).name != "utf-8":
        return given
    with open(path, "rb") as file:
        start = file.read(3)
    if start[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return "utf-16"
    return "utf-8-sig" if start == codecs.BOM_UTF8 else given


def _read_table(
    reader: Callable[..., HostArray],
    source: Any,
    dtype: DTypeLike,
    arguments: tuple[Any, ...],
    options: dict[str, Any],
) -> Any:
    """Spreadsheets start their text with a byte order mark, which NumPy would take for data."""
    where = take_placement(options)
    given = signature(reader).bind(source, dtype, *arguments, **options).arguments
    if not isinstance(source, str | os.PathLike):
        given["fname"] = _without_mark(source) if isinstance(source, Iterable) else source
    elif given.get("encoding") != "bytes":
        given["encoding"] = _encoding_by_mark(source, given.get("encoding"))
    return _read(lambda raw: reader(**given | {"dtype": raw}), dtype, where)


@always_numpys
def loadtxt(
    fname: Any, dtype: DTypeLike = float, *arguments: Any, device: DeviceLike = None, **options: Any
) -> Any:
    """A table of numbers from text. It takes the options of `numpy.loadtxt`, and a placement."""
    return _read_table(numpy.loadtxt, fname, dtype, arguments, options | {"device": device})


@always_numpys
def genfromtxt(
    fname: Any, dtype: DTypeLike = float, *arguments: Any, device: DeviceLike = None, **options: Any
) -> Any:
    """Like `loadtxt`, for tables with gaps. It takes the options of `numpy.genfromtxt`."""
    return _read_table(numpy.genfromtxt, fname, dtype, arguments, options | {"device": device})


@always_numpys
def savetxt(fname: Any, X: ArrayLike, *arguments: Any, **options: Any) -> None:
    """Write a vector or a matrix as text. It takes the options of `numpy.savetxt`."""
    numpy.savetxt(fname, for_writing(X), *arguments, **options)


def _are_plain(arguments: tuple[Any, ...], options: dict[str, Any]) -> bool:
    """Whether they change nothing about how an array of numbers is saved or loaded."""
    return not arguments and options.keys() <= {"allow_pickle"}


@always_numpys
def save(file: Any, arr: ArrayLike, *arguments: Any, **options: Any) -> None:
    """Write an array as a .npy file. It takes the options of `numpy.save`."""
    if isinstance(file, str | os.PathLike) and not hasattr(file, "write"):
        file = os.fspath(file)
        file = file if file.endswith(".npy") else f"{file}.npy"
    is_plain = type(arr) is ndarray and _are_plain(arguments, options) and type(file) is not bytes
    if not (is_plain and binary_files.write(file, arr, is_raw=False)):
        numpy.save(file, for_writing(arr), *arguments, **options)


@always_numpys
def savez(file: Any, *args: ArrayLike, **kwds: ArrayLike) -> None:
    """Write arrays as a .npz file, under their keywords or as arr_0, arr_1 and so on."""
    numpy.savez(file, *map(for_writing, args), **_all_for_writing(kwds))


@always_numpys
def savez_compressed(file: Any, *args: ArrayLike, **kwds: ArrayLike) -> None:
    """Like `savez`, compressed."""
    numpy.savez_compressed(file, *map(for_writing, args), **_all_for_writing(kwds))


def _all_for_writing(named: dict[str, Any]) -> dict[str, Any]:
    return {name: for_writing(x) for name, x in named.items()}


class Archive(NpzFile):
    """The arrays of a .npz file, each read when it is asked for. Close it, or use `with`."""

    where: Place

    def __getitem__(self, name: str) -> Any:
        return HostCall().from_numpy(super().__getitem__(name), self.where)


@always_numpys
def load(file: Any, *arguments: Any, device: DeviceLike = None, **options: Any) -> Any:
    """The array of a .npy file, or a mapping of those of a .npz file.

    It takes the options of `numpy.load`, and a placement. With `mmap_mode` it gives NumPy's
    `memmap`, which `asarray` can share.
    """
    where = take_placement(options := options | {"device": device})
    if _are_plain(arguments, options) and (x := binary_files.read_npy(file, where)) is not None:
        return x
    found = numpy.load(file, *arguments, **options)
    if type(found) is NpzFile:
        found.__class__ = Archive
        vars(found)["where"] = where
    elif type(found) is numpy.memmap and where[0] is not None and not is_native(where):
        raise ValueError(f"load: only the CPU can share a file's memory, not {where[0]}")
    return HostCall().from_numpy(found, where)

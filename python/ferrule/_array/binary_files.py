"""The files that the C library reads and writes by itself. NumPy sees to any other kind."""

import io
import os
from typing import Any

from .. import _core
from .._base.typing import Place
from .._core import ndarray

PATHS = (str, bytes, os.PathLike)
_ON_DISK = (io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.FileIO)
# No subclass is among them: one could keep the view of an array's memory that it is handed.
_PLAIN_FILES = (*_ON_DISK, io.BytesIO)
_MAGIC = b"\x93NUMPY"


def write(file: Any, x: ndarray, is_raw: bool) -> bool:
    """As a .npy file, or only the elements. False, with nothing done, for another kind of file."""
    if isinstance(file, PATHS):
        # Opening empties the file, in place as NumPy does. `x` may yet fail, or be mapped from it.
        ready = _core.copy_of_array(x, "C" if is_raw else "A")
        _core.sync([ready])
        with open(file, "wb") as opened:
            _core.write_array(opened, ready, is_raw)
    elif type(file) in (_ON_DISK if is_raw else _PLAIN_FILES):
        _core.write_array(file, x, is_raw)
        file.flush()
    else:
        return False
    return True


def read_npy(file: Any, where: Place) -> ndarray | None:
    """None, with nothing read, for another kind of file or elements that no array can hold."""
    if isinstance(file, PATHS):
        if not os.path.isfile(file):
            return None
        with open(file, "rb") as opened:
            return read_npy(opened, where)
    if type(file) not in _PLAIN_FILES or not file.seekable():
        return None
    start = file.tell()
    is_npy = file.read(len(_MAGIC)) == _MAGIC
    bytes_left = file.seek(0, io.SEEK_END) - file.seek(start)
    try:
        return _core.read_npy(file, bytes_left, where) if is_npy else None
    except TypeError:
        file.seek(start)
        return None

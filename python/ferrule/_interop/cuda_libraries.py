"""cuSOLVER, cuBLAS and cuFFT: loading them, and calling them on a queue's stream and memory."""

import ctypes
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from glob import escape, glob
from typing import Any, NamedTuple

from .. import _core
from .._base.errors import DeviceError
from .._core import Queue, ndarray

# The parameters of each entry point, a letter for each; all return a status.
#   h the library's handle, which comes first and which the session supplies
#   p a pointer: an array, None, or one of ctypes     b an array of pointers, to a stack's matrices
#   i int     c signed char     l 64-bit integer     z size_t
# A capital is a pointer to a result of that type. "?" in a name stands for S, D, C or Z.
ENTRY_POINTS = {
    "cuda": {
        "cuDriverGetVersion": "I",
        "cuDeviceGet": "Ii",
        "cuDeviceGetAttribute": "Iii",
        "cuDevicePrimaryCtxRetain": "Pi",
        "cuCtxPushCurrent_v2": "p",
        "cuCtxPopCurrent_v2": "P",
        "cuPointerGetAttribute": "pil",
    },
    "cublas": {
        "cublasCreate_v2": "P",
        "cublasDestroy_v2": "p",
        "cublasSetStream_v2": "pp",
        "cublas?geqrfBatched": "hiibibIi",
        "cublas?getrfBatched": "hibippi",
        "cublas?getrsBatched": "hiiibipbiIi",
    },
    "cusolver": {
        "cusolverDnCreate": "P",
        "cusolverDnDestroy": "p",
        "cusolverDnSetStream": "pp",
        "cusolverDnCreateGesvdjInfo": "P",
        "cusolverDnDestroyGesvdjInfo": "p",
        "cusolverDnCreateSyevjInfo": "P",
        "cusolverDnDestroySyevjInfo": "p",
        "cusolverDnCreateParams": "P",
        "cusolverDnDestroyParams": "p",
        "cusolverDn?geqrf_bufferSize": "hiipiI",
        "cusolverDn?geqrf": "hiipippip",
        "cusolverDn?gesvd_bufferSize": "hiiI",
        "cusolverDn?gesvd": "hcciipippipipipp",
        "cusolverDn?gesvdjBatched_bufferSize": "hiiipippipiIpi",
        "cusolverDn?gesvdjBatched": "hiiipippipipippi",
        "cusolverDn?getrf_bufferSize": "hiipiI",
        "cusolverDn?getrf": "hiipippp",
        "cusolverDn?getrs": "hiiipippip",
        "cusolverDn?orgqr_bufferSize": "hiiipipI",
        "cusolverDn?orgqr": "hiiipippip",
        "cusolverDn?potrf_bufferSize": "hiipiI",
        "cusolverDn?potrf": "hiipipip",
        "cusolverDn?potrfBatched": "hiibipi",
        "cusolverDn?syevd_bufferSize": "hiiipipI",
        "cusolverDn?syevd": "hiiipippip",
        "cusolverDn?syevjBatched_bufferSize": "hiiipipIpi",
        "cusolverDn?syevjBatched": "hiiipippippi",
        "cusolverDnXgeev_bufferSize": "hpiiliplipiplipliZZ",
        "cusolverDnXgeev": "hpiiliplipipliplipzpzp",
    },
}

_C_TYPES: dict[str, Any] = {
    **dict.fromkeys("hpb", ctypes.c_void_p),
    "i": ctypes.c_int,
    "c": ctypes.c_byte,
    "l": ctypes.c_int64,
    "z": ctypes.c_size_t,
}
_LIBRARY_OF = {name: library for library, names in ENTRY_POINTS.items() for name in names}
_PRECISIONS = {"float32": "S", "float64": "D", "complex64": "C", "complex128": "Z"}

INT_MAX = 2**31 - 1
_COMPUTE_CAPABILITY_MAJOR, _COMPUTE_CAPABILITY_MINOR = 75, 76  # CUdevice_attribute
_CUSOLVER_INVALID_VALUE = 3

# The statuses that tell of a shortage of memory.
_OUT_OF_MEMORY = {"cuda": 2, "cublas": 3, "cusolver": 2, "cufft": 2}

# How to make a library's handle, tie it to a stream and free it.
_HANDLES = {
    "cublas": ("cublasCreate_v2", "cublasSetStream_v2", "cublasDestroy_v2"),
    "cusolver": ("cusolverDnCreate", "cusolverDnSetStream", "cusolverDnDestroy"),
}


class Release(NamedTuple):
    """A major version of CUDA's libraries."""

    major: int
    oldest_card: int  # its compute capability, such as 75
    wheel_suffix: str
    file_versions: dict[str, int]  # the number that ends each library's file name


_RELEASES = (
    Release(13, 75, "", {"cublas": 13, "cusolver": 12, "cufft": 12}),
    Release(12, 50, "-cu12", {"cublas": 12, "cusolver": 11, "cufft": 11}),
)


def symbol(name: str, dtype: object) -> str:
    """The entry point for a dtype. Complex ones say unitary and Hermitian for their real twins."""
    if "?" not in name:
        return name
    precision = _PRECISIONS[str(dtype)]
    if precision in "CZ":
        name = name.replace("?or", "?un").replace("?sy", "?he")
    return name.replace("?", precision)


def _paths(file: str) -> Iterator[str]:
    yield file
    chosen = [os.environ.get(name) for name in ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX")]
    roots = [
        *(escape(root) for root in chosen if root),
        *(f"{escape(folder)}/nvidia/*" for folder in sys.path if os.path.isabs(folder)),
        "/usr/local/cuda*",
        "/opt/cuda",
    ]
    for root in roots:
        yield from sorted(glob(f"{root}/lib*/{file}"))


@cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")  # which the back end has loaded by now


@cache
def load(library: str, driver_major: int, architecture: int) -> ctypes.CDLL:
    """The newest version of a library that the driver can run, and that has code for the card."""
    releases = [r for r in _RELEASES if r.major <= driver_major and r.oldest_card <= architecture]
    if not releases:
        raise DeviceError(f"cannot load lib{library}: the card or its driver is too old")
    reasons = []
    for release in releases:
        for path in _paths(f"lib{library}.so.{release.file_versions[library]}"):
            try:
                return ctypes.CDLL(path)
            except OSError as error:
                reasons.append(str(error))
    newest = releases[0]
    raise DeviceError(
        f"cannot load lib{library}: pip install nvidia-{library}{newest.wheel_suffix}, or install "
        f"the toolkit of CUDA {newest.major} and set CUDA_HOME ({'; '.join(reasons)})"
    )


@cache
def _function(library: ctypes.CDLL, name: str, letters: str) -> Any:
    if not hasattr(library, name):
        raise DeviceError(f"{library._name} has no {name}; a newer release of CUDA has")
    function = library[name]
    function.argtypes = [_C_TYPES.get(letter, ctypes.c_void_p) for letter in letters]
    return function


def _call(loaded: ctypes.CDLL, name: str, *arguments: Any, dtype: object = None) -> Any:
    """Call an entry point with its lower-case parameters; give its result, or results.

    Pending work on the arrays among the arguments is started first.
    """
    library, loans, results, values = _LIBRARY_OF[name], list[object](), [], []
    letters, given, entry = ENTRY_POINTS[library][name], iter(arguments), symbol(name, dtype)
    for letter in letters:
        if letter.isupper():
            results.append(_C_TYPES[letter.lower()]())
            values.append(ctypes.addressof(results[-1]))
            continue
        values.append(_lower(letter, next(given), loans))
        if letter == "i" and abs(values[-1]) > INT_MAX:  # ctypes would drop the high bits
            raise ValueError(f"{entry} takes numbers up to {INT_MAX}, but got {values[-1]}")
    status = _function(loaded, entry, letters)(*values)
    if name.endswith("_bufferSize") and (status == _CUSOLVER_INVALID_VALUE or results[0].value < 0):
        raise ValueError(
            f"the matrix is too large for cuSOLVER: {entry} cannot count its workspace"
        )
    if status != 0:
        kind = MemoryError if status == _OUT_OF_MEMORY[library] else DeviceError
        raise kind(f"{entry} failed with status {status}")
    return results[0].value if len(results) == 1 else [result.value for result in results]


@contextmanager
def _made_current(context: int) -> Iterator[None]:
    """Other libraries work on the GPU of the thread's current context, so that is put back."""
    _call(_driver(), "cuCtxPushCurrent_v2", context)
    try:
        yield
    finally:
        _call(_driver(), "cuCtxPopCurrent_v2")


class Session:
    """The libraries' state for one queue. Its calls take their place in the queue's order."""

    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self.lock = threading.RLock()
        self._handles: dict[str, int] = {}
        card = self.call("cuDeviceGet", int(str(queue.device).rpartition(":")[2]))
        self.context = self.call("cuDevicePrimaryCtxRetain", card)
        self._driver_major = self.call("cuDriverGetVersion") // 1000
        major = self.call("cuDeviceGetAttribute", _COMPUTE_CAPABILITY_MAJOR, card)
        minor = self.call("cuDeviceGetAttribute", _COMPUTE_CAPABILITY_MINOR, card)
        self._architecture = 10 * major + minor

    def call(self, name: str, *arguments: Any, dtype: object = None) -> Any:
        """`_call`, with the library and its handle supplied."""
        library = _LIBRARY_OF[name]
        if ENTRY_POINTS[library][name].startswith("h"):
            arguments = (self._handle(library), *arguments)
        return _call(self._load(library), name, *arguments, dtype=dtype)

    def create(self, owner: object, create: str, destroy: str) -> int:
        """One of a library's objects, which lasts as long as `owner`."""
        made: int = self.call(create)
        destroy_it = partial(_call, self._load(_LIBRARY_OF[destroy]), destroy, made)
        finalizer = weakref.finalize(
            owner, _destroy, self.queue, self.context, os.getpid(), destroy_it
        )
        finalizer.atexit = False
        return made

    def parameters(self, kind: str) -> int:
        """cuSOLVER's default parameters of a kind: "Params", "GesvdjInfo" or "SyevjInfo"."""
        if kind not in self._handles:
            names = f"cusolverDnCreate{kind}", f"cusolverDnDestroy{kind}"
            self._handles[kind] = self.create(self, *names)
        return self._handles[kind]

    def _load(self, library: str) -> ctypes.CDLL:
        if library == "cuda":
            return _driver()
        return load(library, self._driver_major, self._architecture)

    def _handle(self, library: str) -> int:
        if library not in self._handles:
            create, set_stream, destroy = _HANDLES[library]
            handle = self.create(self, create, destroy)
            self.call(set_stream, handle, self.queue.native_handle)
            self._handles[library] = handle
        return self._handles[library]


def _destroy(queue: Queue, context: int, process: int, destroy_it: Callable[[], object]) -> None:
    if os.getpid() == process:  # a forked child must leave the driver alone
        queue.wait()
        with _made_current(context):
            destroy_it()


def _lower(letter: str, argument: Any, loans: list[object]) -> Any:
    """An array as its address, which is good while `loans` lasts. Anything else as it is."""
    if not isinstance(argument, ndarray):
        return argument
    if letter == "b":
        offsets = _core.arange(0, len(argument), 1, None, (argument.queue, None))
        offsets *= argument.strides[0]
        return _lower("p", offsets + _lower("p", argument, loans), loans)
    loans.append(_core.to_dlpack(argument, True, False))
    return _core.dlpack_address(loans[-1])


_session_of = lru_cache(maxsize=8)(Session)


@contextmanager
def session_on(queue: Queue) -> Iterator[Session]:
    """The queue's session, for this thread alone, with its device current."""
    session = _session_of(queue)
    with session.lock, _made_current(session.context):
        yield session

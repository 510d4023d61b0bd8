"""Seeing what ran, what made the program wait, and how much memory it used."""

import json
import linecache
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from .. import _core
from .._base.typing import DeviceLike
from .._core import Device
from .._interop import fallback
from .kernels import Kernel, kernels_of
from .table import format_bytes

__all__ = ["Profile", "memory", "profile"]

_TABLES = ("kernels", "waits", "unfused", "fallbacks", "overheads")  # as in fr_profile_table
_SMALL_CALL_SECONDS = 1e-4  # as in the extension
_HOSTS_WORK = ("plan", "compile", "run", "wait", "download", "upload")


class Line(NamedTuple):
    """A line of the program: the innermost one outside ferrule."""

    file: str
    number: int

    def __str__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.number}"

    @property
    def text(self) -> str:
        return linecache.getline(self.file, self.number).strip()


class Span(NamedTuple):
    """One thing that happened. `fr_span`, in ferrule/profile.h, describes the fields."""

    activity: str
    device: Device
    thread: int
    line: Line | None
    start: float
    seconds: float
    bytes: int
    causes: tuple[Line, ...]
    queue: str | None
    kernel: Kernel | None
    compile_seconds: float
    is_interpreted: bool


@dataclass(frozen=True)
class KernelTotal:
    """All the launches of one kernel."""

    kernel: Kernel
    device: Device
    lines: tuple[Line, ...]  # that recorded its operations
    launches: int
    interpreted_launches: int
    seconds: float  # on the device
    compile_seconds: float
    bytes: int  # read and written

    @property
    def bytes_per_second(self) -> float:
        return self.bytes / self.seconds if self.seconds else 0.0


@dataclass(frozen=True)
class Wait:
    """All the times that one line waited for a device, for one reason."""

    line: Line | None
    reason: str  # "run" (a CPU's kernels), "wait", "download" or "upload"
    times: int
    seconds: float


@dataclass(frozen=True)
class Unfused:
    """The operations of one line that ran at their call, because others can see their memory."""

    line: Line | None
    shared_at: tuple[Line, ...]  # empty if that was before any profile
    operations: int


@dataclass(frozen=True)
class Fallback:
    """All the calls of one function, from one line, that NumPy did."""

    line: Line
    function: str
    calls: int
    seconds: float


@dataclass(frozen=True)
class Overhead:
    """The time that one line took besides its kernels and waits.

    A small call is one that the next follows within 0.1 ms. Its time runs up to that, so it has the
    line's own Python in it.
    """

    line: Line
    reason: str  # "small calls", "planning" or "compiling"
    times: int
    seconds: float


_Cost = tuple[bool, str, int, int, float]  # whether NumPy's, then what, mark, times and seconds


def _span_of(row: tuple[Any, ...], lines: dict[int, Line], kernels: list[Kernel]) -> Span:
    marked: Any = Span._make(row)  # with numbers in place of lines and kernels
    span: Span = marked._replace(
        line=lines.get(marked.line),
        causes=tuple(sorted(lines[mark] for mark in marked.causes if mark in lines)),
        kernel=kernels[marked.kernel] if marked.activity == "kernel" else None,
    )
    return span


def _for_c(line: Line) -> tuple[bytes, int, bytes]:
    text = line.text.encode(sys.getfilesystemencoding(), "replace")
    return os.fsencode(line.file), line.number or 0, text


class Profile:
    """What `fr.profile()` notes. Its attributes are filled in when the `with` block ends.

    `kernels`, `waits`, `unfused`, `fallbacks` and `overheads` each have their costliest row first.
    """

    def __init__(self, show: bool = True) -> None:
        self._show = show
        self._calls: list[fallback.Call] = []
        self._text = "A profile that has not ended."
        self.spans: list[Span] = []
        self.seconds = 0.0
        self.still_pending = 0  # operations that were recorded in the block, and have not run
        self._clear_tables()

    def _clear_tables(self) -> None:
        self.kernels: list[KernelTotal] = []
        self.waits: list[Wait] = []
        self.unfused: list[Unfused] = []
        self.fallbacks: list[Fallback] = []
        self.overheads: list[Overhead] = []

    def __enter__(self) -> Self:
        _core.open_profile(f"{Path(__file__).parents[1]}{os.sep}")
        fallback.calls = self._calls = []
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        fallback.calls = None
        closed, rows, kernel_rows, places, self.seconds, self.still_pending, small_calls = (
            _core.close_profile()
        )
        places = [*dict.fromkeys([*places, *(call[:2] for call in self._calls)])]
        lines = dict(enumerate(map(Line._make, places), 1))
        kernels = kernels_of(kernel_rows)
        self.spans = [_span_of(row, lines, kernels) for row in rows]

        costs = tuple(self._costs({line: mark for mark, line in lines.items()}, small_calls))
        totals, self._text = _core.add_up_profile(closed, tuple(map(_for_c, lines.values())), costs)
        self._clear_tables()
        for table, what, mark, *amounts in totals:
            self._add_row(_TABLES[table], what, lines.get(mark), *amounts)
        if self._show and kind is None:
            print(self)

    def _costs(
        self, marks: dict[Line, int], small_calls: Sequence[tuple[int, float]]
    ) -> Iterator[_Cost]:
        """What the C library does not see. A small call's time is less that of the spans in it."""
        for call in self._calls:
            yield True, call.function, marks[Line(call.file, call.line)], 1, call.seconds
        for mark, (count, seconds) in enumerate(small_calls[1:], 1):
            yield False, "small calls", mark, count, seconds
        for span in self.spans:
            if span.line and span.activity in _HOSTS_WORK and span.seconds < _SMALL_CALL_SECONDS:
                yield False, "small calls", marks[span.line], 0, -span.seconds

    def _add_row(
        self, table: str, what: str, line: Line | None, times: int, seconds: float, *rest: Any
    ) -> None:
        first, interpreted, compiling, count = rest
        if table == "kernels":
            span = self.spans[first]
            assert span.kernel
            self.kernels.append(
                KernelTotal(
                    span.kernel,
                    span.device,
                    span.causes,
                    times,
                    interpreted,
                    seconds,
                    compiling,
                    count,
                )
            )
        elif table == "waits":
            self.waits.append(Wait(line, what, times, seconds))
        elif table == "unfused":
            self.unfused.append(Unfused(line, self.spans[first].causes, times))
        elif line and table == "fallbacks":
            self.fallbacks.append(Fallback(line, what, times, seconds))
        elif line:
            self.overheads.append(Overhead(line, what, times, seconds))

    def __repr__(self) -> str:
        return self._text

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the timeline as JSON in the Trace Event Format, which Perfetto opens."""
        Path(path).write_text(json.dumps({"traceEvents": list(_trace_events(self.spans))}))


def _trace_event(span: Span) -> dict[str, Any]:
    event = {"name": span.activity, "cat": span.activity, "ph": "X", "dur": span.seconds * 1e6}
    details: dict[str, Any] = {"device": str(span.device)}
    if span.kernel:
        event["name"] = f"{span.kernel.form}: {span.kernel.summary}"
        details["lines"] = " ".join(map(str, span.causes))
        details["bytes read"] = span.kernel.bytes_read
        details["bytes written"] = span.kernel.bytes_written
    elif span.activity == "unfused":
        details["shared at"] = " ".join(map(str, span.causes))
    elif span.bytes:
        details["bytes"] = span.bytes
    if span.line:
        details["called from"] = f"{span.line}: {span.line.text}"
    return event | {"args": details}


def _trace_events(spans: Iterable[Span]) -> Iterator[dict[str, Any]]:
    """A track for each queue and each thread, and a counter of each device's memory."""
    tracks: dict[str, int] = {}
    free_from: dict[str, float] = defaultdict(float)
    yield {"name": "process_name", "ph": "M", "pid": 1, "args": {"name": "ferrule"}}
    for span in spans:
        track = span.queue or f"thread {span.thread}"
        place = {"pid": 1, "tid": tracks.get(track, len(tracks) + 1), "ts": span.start * 1e6}
        if track not in tracks:
            tracks[track] = len(tracks) + 1
            yield place | {"name": "thread_name", "ph": "M", "args": {"name": track}}
        if span.kernel:
            # A GPU's clock is coarse, and Perfetto drops a slice that straddles another's end.
            place["ts"] = max(place["ts"], free_from[track])
            free_from[track] = place["ts"] + span.seconds * 1e6 + 0.002
            yield place | {"name": f"{span.device}", "ph": "C", "args": {"bytes": span.bytes}}
        yield place | _trace_event(span)


def profile(*, show: bool = True) -> Profile:
    """Note what all threads do within a `with` block, and print that at its end if `show`.

    It changes nothing about what runs or fuses, so work that is still pending at the end is left.
    """
    return Profile(show)


class Memory(NamedTuple):
    """The memory of one device that holds arrays, in bytes."""

    used: int
    peak: int  # the most that has been in use
    idle: int  # freed, and kept for reuse
    total: int  # that the device has

    def __repr__(self) -> str:
        amounts = (f"{name}={format_bytes(count)}" for name, count in self._asdict().items())
        return f"Memory({', '.join(amounts)})"


def memory(device: DeviceLike = None, *, reset_peak: bool = False) -> Memory:
    """What arrays take on a device now, and at most so far. Pending arrays take nothing yet.

    With `reset_peak`, later calls give the peak since this one.
    """
    found = Device(device)
    usage = found.memory_usage()
    if reset_peak:
        found.reset_peak_memory()
    return Memory(usage["used_bytes"], usage["peak_bytes"], usage["idle_bytes"], found.memory_bytes)

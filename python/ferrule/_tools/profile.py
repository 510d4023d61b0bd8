"""Seeing what ran, what made the program wait, and how much memory it used."""

import json
import linecache
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar

from .. import _core
from .._base.typing import DeviceLike
from .._core import Device
from .._interop import fallback
from .kernels import Kernel, kernels_of
from .table import format_bytes, format_count, format_seconds, format_table

__all__ = ["Profile", "memory", "profile"]

_Item = TypeVar("_Item")

_MOST_ROWS = 20
_SMALL_CALL_SECONDS = 1e-4  # as in the extension
_REASONS_TO_WAIT = ("run", "wait", "download", "upload")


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
    """The time that one line took besides its kernels and waits."""

    line: Line
    reason: str  # "small calls", "planning" or "compiling"
    times: int
    seconds: float


def _groups(spans: Iterable[_Item], key: Callable[[_Item], Hashable]) -> Iterable[list[_Item]]:
    groups = defaultdict(list)
    for span in spans:
        groups[key(span)].append(span)
    return groups.values()


def _kernel_key(span: Span) -> Hashable:
    assert span.kernel
    return span.kernel.form, span.kernel.operations, span.device, span.causes


def _kernel_total(spans: list[Span]) -> KernelTotal:
    kernels = [span.kernel for span in spans if span.kernel]
    return KernelTotal(
        kernels[0],
        spans[0].device,
        spans[0].causes,
        launches=len(spans),
        interpreted_launches=sum(span.is_interpreted for span in spans),
        seconds=sum(span.seconds for span in spans),
        compile_seconds=sum(span.compile_seconds for span in spans),
        bytes=sum(kernel.bytes_read + kernel.bytes_written for kernel in kernels),
    )


def _where(lines: Sequence[Line]) -> str:
    """Such as "heat.py:12-14,20"."""
    runs: dict[str, list[list[int]]] = defaultdict(list)
    for file, number in sorted(lines):
        if runs[file] and runs[file][-1][-1] == number - 1:
            runs[file][-1][1:] = [number]
        else:
            runs[file].append([number])
    return " ".join(
        f"{os.path.basename(file)}:{','.join('-'.join(map(str, run)) for run in file_runs)}"
        for file, file_runs in runs.items()
    )


def _quoted(line: Line | None) -> list[str]:
    return [str(line), line.text] if line else ["", ""]


def _table(title: str, heads: str, rows: list[list[str]], numbers: int) -> Iterator[str]:
    """Nothing if there are no rows. The first `numbers` columns are numbers."""
    if rows:
        table = format_table([heads.split("|"), *rows[:_MOST_ROWS]], range(numbers))
        rest = f"\n... and {len(rows) - _MOST_ROWS} more" if len(rows) > _MOST_ROWS else ""
        yield f"{title}\n{table}{rest}"


def _kernel_row(total: KernelTotal) -> list[str]:
    if total.interpreted_launches:
        compiling = "interpreted" if total.interpreted_launches == total.launches else "background"
    else:
        compiling = format_seconds(total.compile_seconds) if total.compile_seconds else "-"
    return [
        format_seconds(total.seconds),
        str(total.launches),
        f"{format_bytes(total.bytes_per_second)}/s",
        compiling,
        str(total.device),
        total.kernel.form,
        _where(total.lines),
        total.kernel.summary,
    ]


class Profile:
    """What `fr.profile()` notes. Its attributes are filled in when the `with` block ends."""

    def __init__(self, show: bool = True) -> None:
        self._show = show
        self.spans: list[Span] = []
        self._calls: list[fallback.Call] = []
        self._small_calls: dict[Line, tuple[int, float]] = {}
        self.seconds = 0.0
        self.still_pending = 0  # operations that were recorded in the block, and have not run

    def __enter__(self) -> Self:
        _core.open_profile(f"{Path(__file__).parents[1]}{os.sep}")
        fallback.calls = self._calls = []
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        fallback.calls = None
        rows, kernel_rows, places, self.seconds, self.still_pending, calls = _core.close_profile()
        kernels = kernels_of(kernel_rows)
        lines = dict(enumerate(map(Line._make, places), 1))
        self._small_calls = {
            lines[mark]: total for mark, total in enumerate(calls) if mark and total[0]
        }
        self.spans = []
        for row in rows:
            marked: Any = Span._make(row)  # with numbers in place of lines and kernels
            span = marked._replace(
                line=lines.get(marked.line),
                causes=tuple(sorted(lines[mark] for mark in marked.causes if mark in lines)),
                kernel=kernels[marked.kernel] if marked.activity == "kernel" else None,
            )
            self.spans.append(span)
        if self._show and kind is None:
            print(self)

    def _spans(self, *activities: str) -> Iterator[Span]:
        return (span for span in self.spans if span.activity in activities)

    @property
    def kernels(self) -> list[KernelTotal]:
        """The kernels that ran, the slowest first."""
        totals = map(_kernel_total, _groups(self._spans("kernel"), _kernel_key))
        return sorted(totals, key=lambda total: -total.seconds)

    @property
    def waits(self) -> list[Wait]:
        """The lines that waited for a device, the longest first."""
        groups = _groups(self._spans(*_REASONS_TO_WAIT), lambda span: (span.line, span.activity))
        waits = (
            Wait(spans[0].line, spans[0].activity, len(spans), sum(span.seconds for span in spans))
            for spans in groups
        )
        return sorted(waits, key=lambda wait: -wait.seconds)

    @property
    def unfused(self) -> list[Unfused]:
        """The lines that shared memory kept from fusing, the most frequent first."""
        groups = _groups(self._spans("unfused"), lambda span: (span.line, span.causes))
        found = (Unfused(spans[0].line, spans[0].causes, len(spans)) for spans in groups)
        return sorted(found, key=lambda unfused: -unfused.operations)

    @property
    def fallbacks(self) -> list[Fallback]:
        """The lines whose calls NumPy did, the longest first."""
        groups = _groups(self._calls, lambda call: call[:3])
        found = (
            Fallback(
                Line(*calls[0][:2]), calls[0].function, len(calls), sum(c.seconds for c in calls)
            )
            for calls in groups
        )
        return sorted(found, key=lambda row: -row.seconds)

    @property
    def overheads(self) -> list[Overhead]:
        """The cost of small calls, of planning and of waiting for compilers, the longest first.

        A small call is one that the next follows within 0.1 ms. Its time runs up to that, so it has
        the line's own Python in it.
        """
        times: Counter[tuple[Line | None, str]] = Counter()
        seconds: dict[tuple[Line | None, str], float] = defaultdict(float)
        for small_line, (count, spent) in self._small_calls.items():
            times[small_line, "small calls"], seconds[small_line, "small calls"] = count, spent
        for span in self._spans("plan", "compile", *_REASONS_TO_WAIT):
            if span.seconds < _SMALL_CALL_SECONDS:
                seconds[span.line, "small calls"] -= span.seconds
            if reason := {"plan": "planning", "compile": "compiling"}.get(span.activity):
                times[span.line, reason] += 1
                seconds[span.line, reason] += span.seconds
            if span.activity == "compile":
                seconds[span.line, "planning"] -= span.seconds
        found = (
            Overhead(line, reason, count, max(seconds[line, reason], 0))
            for (line, reason), count in times.items()
            if line
        )
        return sorted(found, key=lambda row: -row.seconds)

    def _parts(self) -> Iterator[str]:
        kernels = self.kernels
        launches = format_count(sum(total.launches for total in kernels), "kernel")
        busy = format_seconds(sum(total.seconds for total in kernels))
        yield f"In {format_seconds(self.seconds)}, {launches} ran for {busy}."
        heads = "time|runs|bandwidth|compile|device|form|lines|operations"
        yield from _table("Kernels", heads, list(map(_kernel_row, kernels)), 4)
        rows = [
            [format_seconds(wait.seconds), str(wait.times), wait.reason, *_quoted(wait.line)]
            for wait in self.waits
        ]
        yield from _table("Lines that waited for a device", "time|times|for|line|source", rows, 2)
        rows = [
            [str(row.operations), _where(row.shared_at) or "before the profile", *_quoted(row.line)]
            for row in self.unfused
        ]
        title = "Operations that could not fuse, because another library shares their memory"
        yield from _table(title, "count|shared at|line|source", rows, 1)
        rows = [
            [format_seconds(row.seconds), str(row.calls), row.function, *_quoted(row.line)]
            for row in self.fallbacks
        ]
        yield from _table("Calls that NumPy did", "time|calls|function|line|source", rows, 2)
        rows = [
            [format_seconds(row.seconds), str(row.times), row.reason, *_quoted(row.line)]
            for row in self.overheads
        ]
        yield from _table("Other costs", "time|times|for|line|source", rows, 2)
        if self.still_pending:
            pending = format_count(self.still_pending, "operation")
            yield f"Still pending: {pending}. To include them, end the block with fr.sync()."

    def __repr__(self) -> str:
        return "\n\n".join(self._parts())

    def save_trace(self, path: str | os.PathLike[str]) -> None:
        """Write the timeline as JSON in the Trace Event Format, which Perfetto opens."""
        Path(path).write_text(json.dumps({"traceEvents": list(_trace_events(self.spans))}))


def _trace_event(span: Span) -> dict[str, Any]:
    event = {"name": span.activity, "cat": span.activity, "ph": "X", "dur": span.seconds * 1e6}
    details: dict[str, Any] = {"device": str(span.device)}
    if span.kernel:
        event["name"] = f"{span.kernel.form}: {span.kernel.summary}"
        details["lines"] = _where(span.causes)
        details["bytes read"] = span.kernel.bytes_read
        details["bytes written"] = span.kernel.bytes_written
    elif span.activity == "unfused":
        details["shared at"] = _where(span.causes)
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

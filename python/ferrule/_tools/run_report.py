"""What `ferrule run --report` prints at exit: where the program's time went, by line."""

import atexit
import os
import sys
import threading
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .._run import boundary, hot_loops
from .profile import Line, Profile
from .table import format_bytes, format_seconds, format_table

MOST_ROWS = 40


class Row(NamedTuple):
    seconds: float
    times: int
    kind: str
    line: Line | None
    detail: str = ""


def _loop_rows(loops: list[hot_loops.HotLoop]) -> Iterator[Row]:
    for loop in loops:
        line = Line(loop.module.file, loop.position[0])
        if loop.launches:
            yield Row(loop.compiled_seconds, loop.launches, "compiled loop", line)
        if loop.reason or not loop.launches:
            why = (
                loop.reason or (loop.site and loop.site.reason) or "it was not hot for long enough"
            )
            yield Row(loop.seconds, loop.visits, "loop in Python", line, why.partition("\n")[0])


def _copy_rows(profile: Profile) -> Iterator[Row]:
    copies = defaultdict(list)
    for span in profile.spans:
        if span.activity in ("download", "upload"):
            copies[span.line, span.activity].append((span.seconds, span.bytes))
    for file, number, seconds, count in boundary.lent or ():
        copies[Line(file, number), "download"].append((seconds, count))
    for (line, activity), found in copies.items():
        kind = "copy to the host" if activity == "download" else "copy to the device"
        seconds, count = map(sum, zip(*found, strict=True))
        yield Row(seconds, len(found), kind, line, format_bytes(count))


def _rows(profile: Profile, loops: list[hot_loops.HotLoop]) -> Iterator[Row]:
    for total in profile.kernels:
        if total.kernel.form != "user":  # which is a compiled loop's
            line = total.lines[-1] if total.lines else None
            yield Row(total.seconds, total.launches, "fused kernel", line, total.kernel.summary)
    for call in profile.fallbacks:
        yield Row(call.seconds, call.calls, "done by NumPy", call.line, call.function)
    for cost in profile.overheads:
        if cost.line.file != threading.__file__:  # where loops compile, while the program goes on
            yield Row(cost.seconds, cost.times, cost.reason, cost.line)
    yield from _loop_rows(loops)
    yield from _copy_rows(profile)


def _text(profile: Profile, rows: list[Row]) -> str:
    totals: dict[str, float] = defaultdict(float)
    for row in rows:
        totals[row.kind] += row.seconds * (row.kind != "loop in Python")  # it holds other rows
    kinds = sorted((kind for kind in totals if totals[kind]), key=lambda kind: -totals[kind])
    summary = ", ".join(f"{kind} {format_seconds(totals[kind])}" for kind in kinds)
    cells = [
        [
            format_seconds(row.seconds),
            str(row.times),
            row.kind,
            str(row.line or ""),
            f"{row.line.text[:60] if row.line else ''}{f'  # {row.detail}' if row.detail else ''}",
        ]
        for row in sorted(rows, key=lambda row: -row.seconds)[:MOST_ROWS]
    ]
    table = format_table([["time", "times", "what", "line", "source"], *cells], range(2))
    return f"ferrule: the program ran for {format_seconds(profile.seconds)}. {summary}\n\n{table}"


def report_at_exit() -> None:
    profile, process = Profile(show=False).__enter__(), os.getpid()
    loops: list[hot_loops.HotLoop] = []
    hot_loops.reported, boundary.lent = loops, []

    def show() -> None:
        if os.getpid() == process:
            profile.__exit__(None)
            sys.stdout.flush()
            print(_text(profile, list(_rows(profile, loops))), file=sys.stderr)

    atexit.register(show)

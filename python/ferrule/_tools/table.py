"""Plain-text tables, and the quantities in them, by ferrule/text.h."""

import os
from collections.abc import Iterable, Sequence

from .. import _core
from .._core import format_bytes as format_bytes
from .._core import format_seconds as format_seconds


def format_table(rows: Sequence[Sequence[str]], right_aligned: Iterable[int] = ()) -> str:
    columns = list(zip(*rows, strict=True))
    cells = tuple(os.fsencode(cell) for row in rows for cell in row)
    return _core.format_table(cells, len(columns), sum(1 << column for column in right_aligned))


def format_count(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"

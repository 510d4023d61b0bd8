"""The constants of rewritten code that stand for objects until it is linked."""

from typing import Any

MARK = "\0ferrule"  # goes on with a kind, a line and a column
FUNCTION, LOOP = "function", "loop"  # the other kinds name the checks of a function

Position = tuple[int, int]


def position_of(node: Any) -> Position:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def mark_of(kind: str, position: Position) -> str:
    return f"{MARK} {kind} {position[0]} {position[1]}"

"""Cut a failing program down to the few lines that matter."""

import re
from dataclasses import replace

from .compare import find_mismatch
from .generator import REFUSALS, generate
from .oracle import Oracle

BROKEN = (*REFUSALS, NameError, SyntaxError, AttributeError)


def without_lines(program):
    lines = program.lines
    for length in (8, 3, 2, 1):
        for start in reversed(range(len(lines) - length + 1)):
            yield replace(program, lines=lines[:start] + lines[start + length :])


def with_plain_data(program):
    """The program with one definition replaced by fresh data of the same shape and dtype."""
    for number, line in enumerate(program.lines):
        if match := re.match(r"(v\d+) = (?!data\(\d+, [^a-z]*'\w+', '\w+'\)$)", line):
            oracle = Oracle(program.exact)
            oracle.run("\n".join(program.lines[: number + 1]))
            x, flavour = oracle.names[match[1]], "small" if program.exact else "real"
            plain = f"{match[1]} = data({number}, {x.shape}, {x.dtype.name!r}, {flavour!r})"
            lines = (*program.lines[:number], plain, *program.lines[number + 1 :])
            yield replace(program, lines=lines)


def without_settings(program):
    for name in program.settings:
        yield replace(program, settings={n: v for n, v in program.settings.items() if n != name})


def shrink(program, fails):
    """A program for which `fails` still holds, and from which no one step can take more."""

    def still_fails(candidate):
        try:
            return fails(candidate)
        except BROKEN:
            return False

    while True:
        before = program
        for simplify in (without_lines, with_plain_data, without_settings):
            while smaller := next(filter(still_fails, simplify(program)), None):
                program = smaller
        if program is before:
            return program


def check_seed(seed, device, native=False, find=find_mismatch, shrinks=True):
    """None if the seed's program runs right; otherwise a report with the shrunk program."""
    program = generate(seed)
    mismatch = find(program, device, native)
    if mismatch is None:
        return None

    def fails(candidate):
        nonlocal mismatch
        found = find(candidate, device, native)
        if found is None or found.kind != mismatch.kind:
            return False
        mismatch = found
        return True

    if shrinks:
        program = shrink(replace(program, readings=None), fails)
    return (
        f"# seed {seed} on {device}, with settings {program.settings}\n"
        f"# {mismatch.kind}: {mismatch.detail}\n{program}\n"
    )

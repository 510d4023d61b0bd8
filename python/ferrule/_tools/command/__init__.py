"""The `ferrule` command. Modules here add their subcommands to the parser."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from ... import _core
from ..._base.errors import DeviceError
from . import run


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\n")


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"ferrule: warning: {message}", file=sys.stderr)


def make_parser(only_run: bool = False) -> argparse.ArgumentParser:
    description = "Run NumPy programs, inspect devices, race NumPy, and tune matrix products."
    parser = _Parser(prog="ferrule", description=description)
    parser.add_argument("--version", action="version", version=f"ferrule {_core.version}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    run.add_commands(commands)
    if not only_run:  # a program does not wait for these to load
        from . import bench, machine, products

        for module in machine, bench, products:
            module.add_commands(commands)
    return parser


def _run_command(options: argparse.Namespace) -> int:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            status: int = options.run(options)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader has seen enough; keep Python from flushing to it at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except (ValueError, TypeError, OverflowError, MemoryError, DeviceError) as error:
        message = str(error)
    print(f"ferrule: error: {message}", file=sys.stderr)
    return 2


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = make_parser(only_run=[*arguments[:1]] == ["run"])
    options = parser.parse_args(arguments)
    if "run" not in options:
        parser.print_help()
        return 0
    status = _run_command(options)
    if status == 0 and "program" in options:  # its errors and warnings are not the command's
        options.program()
    return status

"""`ferrule run`."""

import argparse
from typing import Any

from ..._base.placement import set_default_device
from ..._core import Device

USAGE = "%(prog)s [--device D] [--include PACKAGE] [--report] (script.py | -m module) [arguments]"


def _start(options: argparse.Namespace) -> None:
    from ..._run import importing, program

    if options.device:
        set_default_device(options.device)
    Device()  # one that is missing is the command's error, and not the program's
    importing.start(options.include, with_own_modules=True)
    if options.report:
        from ..run_report import report_at_exit

        report_at_exit()
    name, *arguments = options.module or options.script
    options.program = lambda: program.run(name, arguments, is_module=bool(options.module))


def add_commands(commands: "argparse._SubParsersAction[Any]") -> None:
    summary = "run a NumPy program as it is, on ferrule"
    parser = commands.add_parser("run", help=summary, description=summary, usage=USAGE)
    parser.add_argument("--device", metavar="D", help="a device filter, such as gpu or gpu,cpu")
    parser.add_argument(
        "--include",
        metavar="PACKAGE",
        action="append",
        default=[],
        help="treat an installed package as the program's own",
    )
    parser.add_argument("--report", action="store_true", help="say at exit where the time went")
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module")
    parser.add_argument("script", nargs=argparse.REMAINDER, help="a script, and its arguments")

    def run(options: argparse.Namespace) -> int:
        if options.module is not None:
            options.module += options.script
        elif options.script[:1] == ["--"]:
            del options.script[0]
        if not (options.module or options.script):
            parser.error("name a script, or a module with -m")
        _start(options)
        return 0

    parser.set_defaults(run=run)

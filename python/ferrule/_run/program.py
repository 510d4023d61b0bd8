"""Running a script or a module as `__main__`, as the `python` command does."""

import builtins
import os
import runpy
import sys
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader
from types import ModuleType, TracebackType
from typing import Any

from .._base.public import OWN_NAME
from .importing import code_of
from .linking import compile_rewritten
from .module import Module

_HIDDEN_MODULES = "ast", "importlib._bootstrap", "importlib._bootstrap_external"

_launcher = sys.modules["__main__"]  # which is still running when the program's takes its place


def _new_main(**names: Any) -> dict[str, Any]:
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__annotations__={}, __builtins__=builtins, **names)
    return vars(main)


def _put_first_on_path(folder: str) -> None:
    if not sys.flags.safe_path:
        sys.path[0] = folder


def _run_module(name: str, arguments: Sequence[str], sets_argv: bool = True) -> None:
    if sets_argv:
        sys.argv[:] = ["-m", *arguments]
        _put_first_on_path(os.getcwd())
    _new_main()
    runpy._run_module_as_main(name, sets_argv)  # type: ignore[attr-defined]


def _run_script(path: str, arguments: Sequence[str]) -> None:
    sys.argv[:] = [path, *arguments]
    file = os.path.join(os.getcwd(), path)
    if os.path.isdir(path) or path.endswith((".zip", ".pyz")):
        _put_first_on_path(file)
        _run_module("__main__", arguments, sets_argv=False)
        return
    try:
        with open(path, "rb") as script:
            module = Module(file, script.read(), is_script=True)
    except OSError as error:
        cause = f"[Errno {error.errno}] {error.strerror}"
        print(f"{sys.orig_argv[0]}: can't open file {file!r}: {cause}", file=sys.stderr)
        raise SystemExit(2) from None
    _put_first_on_path(os.path.dirname(os.path.realpath(path)))
    names = _new_main(__file__=file, __cached__=None, __loader__=SourceFileLoader("__main__", file))
    exec(code_of("__main__", module, compile_rewritten(module)), names)


def _is_hidden(step: TracebackType) -> bool:
    name = str(step.tb_frame.f_globals.get("__name__"))
    return name.partition(".")[0] == OWN_NAME or name in _HIDDEN_MODULES


def _programs_part(step: TracebackType | None, is_outermost: bool) -> TracebackType | None:
    """The traceback without ferrule's frames, and those of whatever started it."""
    steps = []
    while step:
        steps.append(step)
        step = step.tb_next
    if is_outermost:
        steps = steps[
            next(k for k, step in enumerate(steps) if step.tb_frame.f_globals is globals()) :
        ]
    for kept in reversed([step for step in steps if not _is_hidden(step)]):
        step = TracebackType(step, kept.tb_frame, kept.tb_lasti, kept.tb_lineno)
    return step


def _hide_own_frames() -> None:
    """Call as an exception leaves the program, so that Python shows it as the program's alone."""
    show = sys.excepthook

    def show_programs_part(kind: Any, error: BaseException, step: TracebackType | None) -> None:
        error.__traceback__ = _programs_part(step, is_outermost=True)
        seen, earlier = {id(error)}, error.__cause__ or error.__context__
        while earlier and id(earlier) not in seen:
            seen.add(id(earlier))
            earlier.__traceback__ = _programs_part(earlier.__traceback__, is_outermost=False)
            earlier = earlier.__cause__ or earlier.__context__
        show(kind, error, error.__traceback__)

    sys.excepthook = show_programs_part


def run(name: str, arguments: Sequence[str], is_module: bool) -> None:
    try:
        (_run_module if is_module else _run_script)(name, arguments)
    except BaseException:
        _hide_own_frames()
        raise

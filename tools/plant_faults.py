"""Show that the random programs find faults: plant each of these in a copy of the sources, build
that, and look for a program that fails. The copy and its build are kept in build-planted."""

import argparse
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
COPY = ROOT / "build-planted"
COPIED = ["CMakeLists.txt", "pyproject.toml", "cmake", "examples", "include", "python", "src"]


class Fault(NamedTuple):
    name: str
    file: str
    right: str
    wrong: str
    needs_compiler: bool = False


FAULTS = [
    Fault(
        "hazards: a write goes in place though the old version is still needed",
        "src/fuse/partition.c",
        "if (old->needed_until < update->home->stage)",
        "if (false)",
    ),
    Fault(
        "hazards: views that share only one element count as apart",
        "src/graph/view.c",
        "if (first.end <= second.begin ||",
        "if (first.end - (int64_t)fr_dtype_size(a->dtype) <= second.begin ||",
    ),
    Fault(
        "hazards: a small write or an export overlooks pending readers",
        "src/graph/array.h",
        "version->holders == 1 && !version->readers",
        "version->holders == 1",
    ),
    Fault(
        "hazards: a small write or an export overlooks copies",
        "src/graph/array.h",
        "version->holders == 1 && !version->readers",
        "!version->readers",
    ),
    Fault(
        "plan key: leaves out the operation",
        "src/exec/key.c",
        "| node->op << 8 |",
        "|",
    ),
    Fault(
        "plan key: leaves out the distance between overlapping views",
        "src/exec/key.c",
        "put(&work->key, view->offset - anchor);",
        "put(&work->key, anchor - anchor);",
    ),
    Fault(
        "plan key: leaves out whether the program still holds a value",
        "src/exec/key.c",
        "node->notes.is_held);",
        "0);",
    ),
    Fault(
        "kernel key: tells kernels apart only by bucket and length",
        "src/compile/kernel.c",
        "kernel->hash != hash || kernel->device != device || !has_key(kernel, key)",
        "kernel->device != device || kernel->sizes[0] != key->sizes[0]",
    ),
    Fault(
        "printer: a complex argument loses its imaginary part",
        "src/emit/printer.c",
        "k > 0 && fr_dtype_size(input->dtype) <= sizeof(int64_t)",
        "k > 0",
        needs_compiler=True,
    ),
    Fault(
        "vectorise: a store to a register also changes the lanes that are masked off",
        "src/ir/passes/vectorise.c",
        "code == FR_IR_STORE && varies && v->active.mask",
        "false",
        needs_compiler=True,
    ),
]


def copy_sources() -> None:
    """Copy what differs, so that the build stays incremental."""
    for name in COPIED:
        for path in [ROOT / name, *(ROOT / name).rglob("*")]:
            twin = COPY / path.relative_to(ROOT)
            is_source = path.is_file() and path.suffix not in (".so", ".pyc")
            if is_source and not (twin.exists() and twin.read_bytes() == path.read_bytes()):
                twin.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(path, twin)
        for twin in (COPY / name).rglob("*.[ch]"):
            if not (ROOT / twin.relative_to(COPY)).exists():
                twin.unlink()


def build(jobs: int) -> None:
    options = ["-DFERRULE_PYTHON=ON", f"-DPython_EXECUTABLE={sys.executable}"]
    for arguments in (
        ["-S", ".", "-B", "build", *options],
        ["--build", "build", "-j", str(jobs), "--target", "_core"],
    ):
        subprocess.run(["cmake", *arguments], cwd=COPY, check=True, stdout=subprocess.DEVNULL)


def search(fault: Fault, seconds: float) -> str | None:
    """What the first failing program was, or None."""
    command = [sys.executable, "-m", "differential", "--seeds=0:1000000", "--max-failures=1"]
    command += [f"--seconds={seconds}", "--whole", *["--native"] * fault.needs_compiler]
    environment = os.environ | {
        "PYTHONPATH": f"{COPY / 'python'}:{ROOT / 'tests/python'}",
        "FERRULE_CACHE_DIR": str(COPY / "kernel_cache"),
    }
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode < 0:
        return f"a crash, with signal {-done.returncode}"
    if found := re.match(r"# (seed \d+).*\n# (.*)", done.stdout):
        return f"{found[1]}: {found[2]}"
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="?", default="", help="only the faults with these in the name"
    )
    parser.add_argument("--seconds", type=float, default=300, help="to look for each")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    chosen = [fault for fault in FAULTS if options.words in fault.name]
    caught = 0
    for fault in chosen:
        copy_sources()
        text = (COPY / fault.file).read_text()
        if text.count(fault.right) != 1:
            sys.exit(f"{fault.file} has changed: say again where to plant '{fault.name}'")
        (COPY / fault.file).write_text(text.replace(fault.right, fault.wrong))
        build(options.jobs)
        found = search(fault, options.seconds)
        print(f"{fault.name}\n    {f'caught by {found}' if found else 'MISSED'}", flush=True)
        caught += found is not None
    print(f"{caught} of {len(chosen)} faults were caught")
    return 0 if caught == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())

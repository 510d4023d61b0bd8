import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import ferrule as fr


class Folder:
    """A program's files, and the two ways to run them."""

    def __init__(self, path, device):
        self.path, self.device = path, device
        self.is_cpu = fr.Device(device).backend == "native"

    def write(self, name, source):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(source))

    def python(self, *arguments, **variables):
        paths = [Path(fr.__file__).parents[1], self.path / "site-packages"]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, paths)), **variables}
        for name in "SCIPY_ARRAY_API", "PYTHONDONTWRITEBYTECODE", "FERRULE_GENERIC":
            environment.pop(name, None)
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=self.path,
            env=environment | {"FERRULE_DEVICE": self.device, "MPLBACKEND": "Agg"},
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        return done.returncode, done.stdout, done.stderr

    def ferrule(self, *arguments, **variables):
        return self.python("-m", "ferrule", "run", *arguments, **variables)

    def script(self, source):
        self.write("script.py", "import numpy as np\n" + textwrap.dedent(source))
        return "script.py"

    def agree(self, *arguments, status=0):
        """The status and both outputs are those of `python`."""
        expected = self.python(*arguments)
        assert expected[0] == status, expected[2]
        assert self.ferrule(*arguments) == expected
        return expected[1]

    def printed(self, *arguments):
        status, output, errors = self.ferrule(*arguments)
        assert (status, errors) == (0, "")
        return output.strip()


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path, "cpu")


@pytest.fixture
def on_device(tmp_path, device):
    return Folder(tmp_path, str(device))

"""Which modules are rewritten, and how their code is kept."""

import inspect
import json

import pytest

import ferrule as fr

MODEL = """
    import numpy
    def is_ours():
        import ferrule
        return type(numpy.ones(9000)) is ferrule.ndarray
"""
ASKING = "import {0}\nprint({0}.is_ours())"


@pytest.mark.parametrize(
    ("file", "options", "is_ours"),
    [
        ("model.py", [], True),
        ("model/__init__.py", [], True),
        ("site-packages/model.py", [], False),
        ("site-packages/model/__init__.py", ["--include", "model"], True),
    ],
)
def test_the_programs_own_modules_are_rewritten(folder, file, options, is_ours):
    folder.write(file, MODEL)
    assert folder.printed(*options, folder.script(ASKING.format("model"))) == str(is_ours)


def test_a_folder_that_pip_has_filled_holds_libraries(folder):
    folder.write("target/model.py", MODEL)
    adding = "import sys\nsys.path.append(sys.path[0] + '/target')\n"
    script = folder.script(adding + ASKING.format("model"))
    assert folder.printed(script) == "True"
    folder.write("target/model-1.0.dist-info/METADATA", "")
    assert folder.printed(script) == "False"


@pytest.mark.parametrize("tracer", ["import numba", "from jax import jit", "torch.compile"])
def test_a_module_with_a_tracer_is_left_alone(folder, tracer):
    folder.write("model.py", f"{MODEL}    def never_called():\n        {tracer}\n")
    assert folder.printed(folder.script(ASKING.format("model"))) == "False"


def test_plain_python_never_picks_up_cached_code(folder):
    folder.write("model.py", MODEL)
    script = folder.script(ASKING.format("model"))
    for _ in range(2):
        assert folder.printed(script) == "True"
        assert folder.python(script) == (0, "False\n", "")
    assert len(list(folder.path.glob("__pycache__/model.*"))) == 2


def test_an_edit_or_a_damaged_cache_is_noticed(folder):
    script = folder.script("import model\nprint(model.x)")
    for value in "12":
        folder.write("model.py", f"x = {value}")
        assert folder.printed(script) == value
    (cache,) = folder.path.glob("__pycache__/model.*")
    cache.write_bytes(cache.read_bytes()[:-9])
    assert folder.printed(script) == "2"


def test_accelerate_takes_only_the_modules_named(folder):
    folder.write("solver/__init__.py", "")
    for name in "solver/inner", "solvers":
        folder.write(f"{name}.py", MODEL)
    source = """
        import ferrule
        ferrule.accelerate("solver")
        import solver.inner, solvers
        print(solver.inner.is_ours(), solvers.is_ours())
    """
    assert folder.python(folder.script(source)) == (0, "True False\n", "")


def test_accelerate_wants_names():
    with pytest.raises(ValueError, match="names of modules"):
        fr.accelerate(json)


def notebook():
    """This runs as a script."""
    from IPython.core.interactiveshell import InteractiveShell

    shell = InteractiveShell.instance()
    for cell in [
        "import numpy as np",
        "%load_ext ferrule",
        "import ferrule, scipy.linalg\nx = np.zeros(9000)\nprint(type(x) is ferrule.ndarray)",
        "for i in range(2_000_000):\n    x[i % 9000] += 1",
    ]:
        shell.run_cell(cell).raise_error()
    fr.load_ipython_extension(shell)  # a second time, as %reload_ext does
    shell.run_cell("print(i, x.sum(), scipy.linalg.norm(x, 1))\nx[:2]")


def test_a_notebooks_cells(folder):
    pytest.importorskip("IPython")
    script = folder.script(f"import ferrule as fr\n{inspect.getsource(notebook)}notebook()")
    printed = "True\n1999999 2000000.0 2000000.0\nOut[1]: array([223., 223.])\n"
    assert folder.python(script, IPYTHONDIR=str(folder.path)) == (0, printed, "")

"""Each folder of the package uses only those below it, and no imports form a cycle."""

import ast
import re
from graphlib import CycleError, TopologicalSorter

import pytest
from support import ROOT

PACKAGE = ROOT / "python/ferrule"

# From the top down. Those on one line may use each other, short of a cycle.
LAYERS = """
    __main__ compat _dtypes _pickling
    __init__ _deferred _members _namespace
    _tools dask
    _run
    _jit kernel_api
    emath exceptions fft lib linalg random scipy special testing typing
    _numpy
    _interop
    _array
    _base
    _core
""".strip().splitlines()
DEPTHS = {name: depth for depth, line in enumerate(LAYERS) for name in line.split()}

# A module is the parts of its path, such as ("linalg", "__init__").
TREES = {
    path.relative_to(PACKAGE).with_suffix("").parts: ast.parse(path.read_text())
    for path in PACKAGE.rglob("*.py")
} | {("_core",): ast.parse("")}


def module_at(parts):
    return next((module for module in (parts, (*parts, "__init__")) if module in TREES), None)


def named_by(statement, folder):
    """The modules of the package that a statement names, in a module of that folder."""
    if isinstance(statement, ast.Import):
        paths = [tuple(alias.name.split(".")) for alias in statement.names]
        return [module_at(path[1:]) for path in paths if path[0] == "ferrule"]
    if not isinstance(statement, ast.ImportFrom):
        return []
    path = tuple(statement.module.split(".")) if statement.module else ()
    if statement.level:
        path = ("ferrule", *folder[: len(folder) + 1 - statement.level], *path)
    if path[0] != "ferrule":
        return []
    return [module_at((*path[1:], alias.name)) or module_at(path[1:]) for alias in statement.names]


def imports_of(module, tree):
    """Also those inside functions, and the `__init__` of each other folder on the way."""
    folder = module[:-1]
    named = {found for statement in ast.walk(tree) for found in named_by(statement, folder)}
    folders = {found[:end] for found in named for end in range(1, len(found))}
    return named | {module_at(other) for other in folders if other != folder[: len(other)]}


IMPORTS = {module: imports_of(module, tree) for module, tree in TREES.items()}


def test_imports_are_found_wherever_they_stand():
    tree = ast.parse(
        "import ferrule\ndef f():\n from ..linalg._norms import norm; from . import bits"
    )
    assert imports_of(("_numpy", "sets"), tree) == {
        ("__init__",),
        ("linalg", "__init__"),
        ("linalg", "_norms"),
        ("_numpy", "bits"),
    }


def test_every_folder_has_a_layer():
    assert {module[0] for module in TREES} == set(DEPTHS)


def test_no_module_uses_a_higher_layer():
    pairs = [(module, used) for module in IMPORTS for used in IMPORTS[module]]
    assert [(module, used) for module, used in pairs if DEPTHS[used[0]] < DEPTHS[module[0]]] == []


def test_no_cycle():
    try:
        TopologicalSorter(IMPORTS).prepare()
    except CycleError as error:
        pytest.fail(" is imported by ".join("/".join(module) for module in error.args[1]))


def test_no_private_module_is_named_in_a_string():
    """That would hide an import from the tests above."""
    private = "|".join(name for name in DEPTHS if re.match("_[a-z]", name))
    assert [
        (module, node.value)
        for module, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant)
        and re.fullmatch(rf"(ferrule)?\.*({private})(\.\w+)*", str(node.value))
    ] == []


def test_the_extension_imports_nothing_of_the_package():
    source = "".join(path.read_text() for path in (ROOT / "python/ext").glob("*.c"))
    modules = re.findall(r"(?:fr_py_import|PyImport_\w+)\((?!const )([^,)]*)", source)
    assert set(modules) == {'"_signal"', '"numpy"', '"operator"', "module"}  # fr_py_import's own

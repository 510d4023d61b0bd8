"""Running programs that know only NumPy, by rewriting their modules as they are imported.

importing   finds the modules, and caches their code
rewriting   changes their syntax trees, with what `bindings` knows of their names
linking     gives the code the objects that it calls: `boundary`, `hot_loops` and `facade`
"""

from typing import Any

__all__ = ["accelerate", "load_ipython_extension"]


def accelerate(*modules: str) -> None:
    """Run these packages and modules as `ferrule run` would, if they are imported after this.

        fr.accelerate("solver", "tools.filters")
        import solver  # its NumPy is ferrule, and its hot loops are compiled

    From now on the whole process stands in for NumPy: arrays pickle as NumPy's, for example.
    """
    from . import importing

    for name in modules:
        if not (isinstance(name, str) and all(map(str.isidentifier, name.split(".")))):
            raise ValueError(f"accelerate takes the names of modules, not {name!r}")
    importing.start(modules, with_own_modules=False)


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext ferrule` calls. Later cells are rewritten, with what they import."""
    from . import notebook

    notebook.rewrite_cells(shell)

"""A program cannot tell that `ferrule run` has started it."""

import pytest
from support import ROOT

SEEN = """
    import sys
    print(sys.argv, __name__, sys.path[0], __spec__ and __spec__.name, __package__, __file__)
    print(sorted(globals()), __doc__, sys.modules["__main__"].__dict__ is globals())
"""

PROGRAMS = {
    "numpy's names": """
        import numpy.linalg, numpy.fft as transforms
        from numpy import *
        from numpy import random as draws
        from numpy.lib.stride_tricks import sliding_window_view
        print(np.__version__, np.__name__, numpy.linalg.__name__, transforms.__name__, pi, newaxis)
        print(sum(arange(9000)), linalg.norm(ones(4)), sliding_window_view(arange(4), 2))
        print(draws.default_rng(1).normal(size=2), hasattr(np, "explain"), hasattr(np, "float"))
        print(np.float64, np.dtype(np.int8), np.ma.masked_less([1, 2], 2), np.r_[1:3, 7], np.s_[1:])
    """,
    "types": """
        import json, numbers
        x = np.arange(9000.0)
        print(isinstance(x, np.ndarray), type(x) is np.ndarray, type(x).__name__, type(x))
        print(isinstance(x[3], float), isinstance(x.argmax(), np.integer), np.isscalar(x.sum()))
        print(isinstance(x.max(), numbers.Real), json.dumps([x.mean()]), {x[1]: x[:2]}, x.dtype)
        class Tagged(np.ndarray):
            def __array_finalize__(self, other):
                self.tag = getattr(other, "tag", "new")
        print(repr(x[:3].view(Tagged) + 1), (x[:3].view(Tagged) * x[:3]).tag)
    """,
    "functions that view take what NumPy's take": """
        import array, pickle
        buffer = array.array("d", [1, 2])
        np.asarray(buffer)[0] = 9
        print(buffer)
        class Wrapper:
            def __array__(self, dtype=None, copy=None):
                return np.arange(3.0)
        print(np.asarray(Wrapper()), np.asarray(["a", "b"]), np.ravel([[None, 1]]))
        print(np.reshape(np.arange(4), (2, 2)), pickle.loads(pickle.dumps(np.ravel))([[1]]))
    """,
    "code that is not rewritten": """
        exec("import numpy; print(isinstance(x, numpy.ndarray))", {"x": np.ones(9000)})
    """,
    "eigenvalues are real if they are in NumPy": """
        values, vectors = np.linalg.eig(np.diag([2.0, 1.0]))
        print(repr(values), repr(vectors), repr(np.linalg.eigvals(np.eye(20))))
    """,
    "names and classes": """
        import dataclasses, inspect
        class Base:
            powers = []
            for k in range(3):
                powers.append(2**k)
            def __init__(self, n):
                self.__hidden = np.zeros(n)
                for i in range(n):
                    self.__hidden[i] = i
        @dataclasses.dataclass
        class Point(Base):
            n: "int" = 3
            def __post_init__(self):
                for _ in range(2):
                    super().__init__(self.n)
        def look(a):
            "Its text."
            for b in range(2):
                print(locals(), eval("a + b"))
            print(inspect.currentframe().f_lineno, inspect.stack()[1].lineno)
        look(np.ones(2))
        print(vars(Point()), sorted(vars(Base)), look.__doc__, inspect.getsource(look), dir())
    """,
    "warnings": """
        import warnings
        def old():
            warnings.warn("soon gone", stacklevel=2)
        old()
        print(1 is 1)
    """,
    "generators and coroutines": """
        import asyncio
        def rows(x):
            for row in x:
                got = yield row * 2
                print(got)
            return x.sum()
        walk = rows(np.eye(2))
        print(next(walk), walk.send("sent"), list(walk))
        async def total(x):
            for i in range(2):
                await asyncio.sleep(0)
            return x.sum()
        print(asyncio.run(total(np.ones(9000))))
    """,
    "threads": """
        from concurrent.futures import ThreadPoolExecutor
        def work(k):
            x = np.zeros(100)
            for i in range(150_000):
                x[i % 100] += i * k % 7
            return x.sum()
        with ThreadPoolExecutor(3) as pool:
            print(list(pool.map(work, range(6))))
    """,
    "exit handlers": """
        import atexit
        x = np.arange(9000.0) * 2
        atexit.register(lambda: print(x.sum()))
    """,
}

FAILURES = {
    "an exception": """
        def inner(x):
            return (x
                .reshape(7, 7))
        try:
            inner(np.ones(9000))
        except ValueError as error:
            raise KeyError("no square") from error
    """,
    "within a library's call": """
        from scipy import optimize
        optimize.brentq(lambda x: {}[x], 0, np.ones(3).sum())
    """,
    "a syntax error": "x = (1,\nfor",
    "bad indentation": "if np:\npass",
    "a misplaced statement": "for i in range(3):\n    return i",
    "a missing module": "import numpy.absent",
    "a missing name": "from numpy import absent",
    "a message": "raise SystemExit('no input')",
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_same_output(on_device, name):
    on_device.agree(on_device.script(PROGRAMS[name]))


@pytest.mark.parametrize("name", FAILURES)
def test_the_same_failure(folder, name):
    folder.agree(folder.script(FAILURES[name]), status=1)


def test_a_script_sees_its_arguments(folder):
    folder.write("a folder/é.py", SEEN)
    folder.agree("a folder/é.py", "--report", "-m", "two words", "--", "-h")


@pytest.mark.parametrize("start", [["-m", "tool"], ["-m", "tool.__main__"], ["tool"]], ids=" ".join)
def test_a_module_sees_its_arguments(folder, start):
    folder.write("tool/__init__.py", "")
    folder.write("tool/__main__.py", SEEN)
    folder.agree(*start, "--device", "-h")


def test_the_exit_status(folder):
    folder.agree(folder.script("raise SystemExit(int(np.ones(3).sum()))"), status=3)


def test_what_is_missing_gives_pythons_message(folder):
    folder.agree("absent.py", status=2)
    folder.agree("-m", "absent", status=1)


def test_an_imported_modules_error(folder):
    folder.write("broken.py", "def f(:")
    folder.write("failing.py", "import numpy\n[][0]")
    for name in "broken", "failing":
        folder.agree(folder.script(f"import {name}"), status=1)


def test_sources_as_editors_save_them(folder):
    text = "import numpy as np\r\nfor i in range(2):\r\n\tprint('é', np.ones(2))"
    for source in text.encode("utf-8-sig"), ("# coding: latin-1\n" + text).encode("latin-1"):
        (folder.path / "script.py").write_bytes(source)
        folder.agree("script.py")


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_processes(folder, method):
    source = f"""
        import multiprocessing
        def double(x):
            return x * 2
        if __name__ == "__main__":
            with multiprocessing.get_context({method!r}).Pool(2) as pool:
                print([x.sum() for x in pool.map(double, [np.arange(9000.0) + 1, np.ones(3)])])
    """
    folder.agree(folder.script(source))


def test_what_it_saves_opens_without_ferrule(on_device):
    source = """
        import pickle
        x = np.arange(9000.0)
        kept = [x, x.mean(), x.argmax(), x.dtype, np.random.default_rng(1), np.random.default_rng(),
                np.random.RandomState(2), np.sin, np.mean, np.linalg.norm, np.ndarray, np.float32]
        with open("kept", "wb") as file:
            pickle.dump(kept, file)
        np.savez("kept.npz", x=x, objects=np.array([{"x": x}]))
    """
    on_device.printed(on_device.script(source))
    reader = """
        import pickle, sys
        sys.modules["ferrule"] = None
        with open("kept", "rb") as file:
            kept = pickle.load(file)
        print(kept[0].sum(), np.load("kept.npz", allow_pickle=True)["objects"][0]["x"].sum())
    """
    assert on_device.python(on_device.script(reader)) == (0, "40495500.0 40495500.0\n", "")


def test_the_demo(folder):
    script = str(ROOT / "examples/gravity.py")
    assert folder.printed(script).splitlines()[0] == folder.python(script)[1].splitlines()[0]

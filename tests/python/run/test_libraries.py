"""Installed libraries get NumPy's own arrays and scalars."""

import pytest

LIBRARY = """
    import numpy
    def is_numpys(*values):
        return [type(value).__module__ == "numpy" and numpy.add(value, 0) is not None and
                isinstance(value, (numpy.ndarray, numpy.generic)) for value in values]
    def in_containers(nest):
        return is_numpys(nest["list"][0], nest["tuple"][0][0])
    def append_to(items):
        items.append(items[0] + 1)
    def emptied(container):
        container.clear()
    def call(function, *_):
        return is_numpys(*function(numpy.ones(9000)))
    class Keeper:
        def __init__(self, x):
            self.x = x
        def __setitem__(self, key, value):
            print(is_numpys(key, value))
        def bump(self):
            self.x += 1
        def total(self):
            return self.x.sum(), is_numpys(self.x)
        def ask(self):
            return is_numpys(self.answer())
"""

PROGRAMS = {
    "arguments": """
        x = np.arange(9000.0) + 1
        print(library.is_numpys(x, x.sum(), x.argmax(), *x[:1], x[::2]))
        print(library.in_containers(nest={"list": [x], "tuple": ((x.max(),),)}))
        library.Keeper(x)[x > 2] = x.min()
    """,
    "it keeps an array": """
        x = np.arange(9000.0)
        keeper, before = library.Keeper(x), x * 2
        x *= 3
        print(keeper.total())
        after = x + 1
        keeper.bump()
        print(before.sum(), after.sum(), x.sum())
        keeper.x = x[:10] * 2
        keeper.x[0] = 5
        print(keeper.total())
    """,
    "it changes a list": """
        items = [np.ones(9000)]
        first = items[0]
        library.append_to(items)
        print(items[0] is first, [x.sum() for x in items])
    """,
    "containers of scalars": """
        import collections
        x = np.linspace(0, 1, 100)
        Pair = collections.namedtuple("Pair", "list tuple")
        for items in list(x[:3]), list(x), [0.5, *x]:
            before = list(items)
            print(library.in_containers({"list": items[-1:], "tuple": Pair(items[1:], None)}))
            library.append_to(items)
            print(all(a is b for a, b in zip(before, items)), items[-1], len(items))
        nest = {"list": [x[1]], "tuple": [[x[2]]]}
        nest["list"].append(nest["list"])
        first = nest["list"][0]
        print(library.in_containers(nest), nest["list"][0] is first)
        print(library.emptied(nest["list"]), library.emptied(nest), nest)
    """,
    "it keeps a dict, or fails with one": """
        state = {"x": np.ones(9000), "steps": 0}
        keeper = library.Keeper((state,))
        state["steps"] = 5
        state["x"] += 1
        print(keeper.x[0] is state, keeper.x[0]["x"].sum())
        def fail(_):
            log.append("called")
            raise KeyError
        log = [np.ones(9000)]
        try:
            library.call(fail, log)
        except KeyError:
            print(log)
    """,
    "standard modules that go by exact types": """
        import ctypes, json, statistics
        x = np.arange(9000.0)
        print(statistics.mean([x.mean(), library.Keeper(x).total()[0]]))
        print(json.dumps({"x": x[:2], "n": x.argmax()}, default=lambda o: type(o).__module__))
        clear = ctypes.CDLL(None).bzero
        clear.argtypes = [np.ctypeslib.ndpointer(np.float64), ctypes.c_size_t]
        clear(x, 800)
        print(x.sum())
    """,
    "it calls back": """
        print(library.call(lambda x: (np.sin(x) + np.ones(9000), np.sum(np.ones(9000)))))
        class Own(library.Keeper):
            def answer(self):
                return np.zeros(9000) + self.x
        print(Own(np.ones(9000)).ask())
    """,
    "scipy": """
        from scipy import integrate, linalg, ndimage, optimize, sparse, special
        x, out = np.arange(9000.0), np.zeros(9000)
        ndimage.maximum_filter1d(x, 3, output=out)
        matrix = sparse.diags([x[1:], out], [-1, 0]).tocsr()
        print((matrix @ x).sum(), special.erf(x / 9000).sum().round(6), linalg.inv(np.eye(2) * 2))
        print(integrate.odeint(lambda y, t: -np.sin(y), np.ones(2), np.linspace(0, 1, 3)).round(6))
        print(optimize.minimize(lambda p: np.sum((p - 2) ** 2), np.zeros(2)).x.round(4))
    """,
    "pandas and matplotlib": """
        import pandas
        from matplotlib import figure
        table = pandas.DataFrame({"level": np.arange(9000.0), "kind": np.arange(9000) % 2})
        late = np.arange(9000) > 8997
        table["root"] = np.sqrt(table["level"][::-1])
        table.loc[late, "level"] = np.zeros(2)
        print(table[late], table.iloc[np.argmax(late)], table.groupby("kind").agg(np.median))
        print(table.level + np.ones(9000), np.ones(9000) * table.level, table.level.apply(np.sqrt))
        axes = figure.Figure().subplots()
        print(len(axes.plot(np.ones((5, 3)))), axes.hist(np.arange(9000) % 3, bins=3)[0])
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_same_output(on_device, name):
    on_device.write("site-packages/library.py", LIBRARY)
    on_device.agree(on_device.script(f"\n        import library{PROGRAMS[name]}"))


def test_a_function_that_is_sent_elsewhere_needs_no_ferrule(folder):
    source = """
        import cloudpickle
        def total(n):
            from numpy import zeros
            x = zeros(n)
            for i in range(n):
                x[i] = abs(np.float64(-i))
            return {"total": x.sum()}["total"]
        with open("sent", "wb") as file:
            cloudpickle.dump(total, file)
    """
    folder.printed(folder.script(source))
    reader = """
        import pickle, sys
        sys.modules["ferrule"] = None
        with open("sent", "rb") as file:
            print(pickle.load(file)(5))
    """
    assert folder.python(folder.script(reader)) == (0, "10.0\n", "")

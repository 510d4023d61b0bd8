"""Loops that are compiled on the way, or that drop their checks, do what Python does."""

import re
import textwrap

import pytest

# Each is called until the compiler has taken its loop, and then with the arguments that matter.
HOT = {
    "a recurrence": (
        """
        x = np.zeros(n)
        for i in range(1, n):
            x[i] = (x[i - 1] * 3 + i) % 1009
        return i, x[-3:]
        """,
        "300_000",
    ),
    "an integer outgrows 64 bits": (
        """
        digits, number = np.zeros(10), 1
        for i in range(n):
            number = number * 3 if i > 200_000 else number
            digits[number % 10] += 1
        return number, i, digits
        """,
        "200_100",
    ),
    "an error leaves it": (
        """
        x = np.full(n, -1)
        try:
            for i in range(n):
                x[i] = 7 // (200_000 - i)
        except ZeroDivisionError as error:
            return i, error, x[199_990:200_002]
        """,
        "200_100",
    ),
    "a rare branch prints": (
        """
        x = np.zeros(n)
        for i in range(1, n):
            x[i] = x[i - 1] + 0.5
            if 100_000 < x[i] < 100_002:
                print(i, x[i - 1 : i + 2])
        return x[-1]
        """,
        "300_000",
    ),
    "fields of a structured array": (
        """
        table = np.zeros(n, [("x", "f8"), ("k", "i4"), ("name", "U1"), ("y", "f8")])
        packed = np.zeros(n, [("flag", "?"), ("x", "f8")])
        x, k, name, unaligned = table["x"], table["k"], table["name"], packed["x"]
        for i in range(1, n):
            x[i], k[i] = x[i - 1] + k[i - 1], i % 5
        name[-1], table["y"][-2] = "z", 3
        unaligned += table["x"] * 2
        return table[-3:], packed[-1]
        """,
        "300_000",
    ),
    "break and else": (
        """
        x, total = np.arange(n) % 7, 0
        for i, value in enumerate(x):
            if i == 200_000:
                break
            total += value
        else:
            return "whole", total
        return i, value, total
        """,
        "200_100",
    ),
    "names that are read out of sight": (
        """
        import contextlib, pandas
        class Reader:
            def read(self):
                return a
            def shadow(self, a):
                return lambda: a
        x = np.zeros(n)
        for i in range(n):
            a, b, c, d = i + 1, i + 2, i + 3, i + 4
            x[i] = a + b + c + d
        with contextlib.suppress(KeyError):
            b = {}[0]
        kept = (d for _ in "x")
        return Reader().read(), b, len(pandas.DataFrame({"v": x}).query("v > @c")), *kept
        """,
        "300_000",
    ),
    "while and return": (
        """
        k, steps = n, 0
        while steps < n:
            k = k // 2 if k % 2 == 0 else 3 * k + 1
            steps += 1
            if steps == 200_000:
                return k, steps
        return k
        """,
        "200_100",
    ),
}

# The program hears nothing of the compiler, so it asks the report's list.
DRIVER = """
import sys, time
loops = getattr(sys.modules.get("ferrule._run.hot_loops"), "reported", None)
deadline = time.monotonic() + 30
while loops is not None and time.monotonic() < deadline:
    work(20_000)
    if any(loop.launches for loop in loops):
        break
print(work({}))
"""


def test_one_print_does_not_end_a_loops_compiled_turns(folder):
    source = """
        import sys
        def work(n, loud=-1):
            x = np.zeros(n)
            for i in range(1, n):
                x[i] = x[i - 1] + 1
                if i == loud:
                    print(i)
        loops = sys.modules["ferrule._run.hot_loops"].reported
        while not any(loop.launches for loop in loops):
            work(100_000)
        work(100_000, 500)
        print([loop.reason for loop in loops if loop.launches])
    """
    assert folder.ferrule("--report", folder.script(source))[:2] == (0, "500\n['']\n")


def test_one_visit_of_few_turns_does_not_end_a_loops_compiled_turns(folder):
    source = """
        import sys
        def work(turns):
            x, places = np.zeros(100_000), np.arange(100_000)
            for i in range(1, turns):
                x[i] = x[places[i - 1]] + 1
        loops = sys.modules["ferrule._run.hot_loops"].reported
        while not any(loop.launches for loop in loops):
            work(100_000)
        work(2000)
        print([loop.reason for loop in loops if loop.launches])
    """
    assert folder.ferrule("--report", folder.script(source))[:2] == (0, "['']\n")


PROGRAMS = {
    "at the top of a module": """
        x = np.arange(12)
        for i in range(100_000):
            x[1:] += x[:-1]
            x[:] = x[::-1] % 1009
            last = x[i % 12]
        print(x, i, last, sorted(globals()))
    """,
    "a list that grows": """
        items = [0]
        for item in items:
            if item < 200_000:
                items.append(item + 1)
        else:
            print(len(items))
    """,
    "an iterator that is shared": """
        numbers, total = iter(range(600_000)), 0
        for a in numbers:
            total += a * next(numbers)
            if a > 500_000:
                break
        print(total, next(numbers))
    """,
    "short loops that stay in Python": """
        x, seen = np.zeros(3), {}
        def visit(n):
            for k in seen:
                x[k] += 1
                if k == n:
                    break
            else:
                x[0] -= 1
            while n:
                n, seen[n - 1] = n - 1, x[n - 1]
                if x[n] % 2:
                    continue
                if x[n] % 7 == 0:
                    break
            while n < 2:
                n, seen[n] = n + 1, x[n]
            else:
                x[2] += n
            return n
        print(sum(visit(i % 4) for i in range(30_000)), x, seen)
    """,
    "pure Python between arrays, over and over": """
        def steps(n):
            items = []
            while len(items) < n:
                items.append(n)
            return items
        print(sum(np.sum(steps(i % 9) + steps(2)) for i in range(30_000)))
    """,
    "pure Python that meets a library late": """
        import sys
        def apply(function, value):
            return function(value)
        def describe(x):
            return x
        total = 0
        for i in range(300_000):
            total += apply(describe, i)
        import library
        print(total, apply(library.is_numpys, np.ones(9000)))
    """,
}


@pytest.mark.parametrize("name", HOT)
def test_a_compiled_loop_changes_nothing(folder, name):
    body, arguments = HOT[name]
    script = folder.script(f"def work(n):{body.rstrip()}{DRIVER.format(arguments)}")
    status, output, report = folder.ferrule("--report", script)
    assert (status, output) == folder.python(script)[:2]
    assert "compiled loop" in report


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_same_output(folder, name):
    library = "import numpy\ndef is_numpys(x):\n    return type(x) is numpy.ndarray"
    folder.write("site-packages/library.py", library)
    folder.agree(folder.script(PROGRAMS[name]))


STOPPING = {
    "Ctrl-C": "os.kill(os.getpid(), signal.SIGINT)",
    "a handler": "os.kill(os.getpid(), signal.SIGTERM)",
    "another thread": "flag.fill(1)",
}


@pytest.mark.parametrize("name", STOPPING)
def test_an_endless_loop_stops_between_turns(folder, name):
    source = f"""
        import os, signal, threading, time
        from ferrule._run.hot_loops import reported
        flag, u, t = np.zeros(1), np.zeros(1), 0
        def stop():
            while not any(loop.launches > 3 for loop in reported):
                time.sleep(0.01)
            {STOPPING[name]}
        def check(*_):
            print(abs(u[0] - t) <= 1)
            raise SystemExit
        signal.signal(signal.SIGTERM, check)
        threading.Thread(target=stop).start()
        try:
            while not flag[0]:
                u[0] += 1
                t += 1
        except KeyboardInterrupt:
            pass
        check()
    """
    assert folder.ferrule("--report", folder.script(source))[:2] == (0, "True\n")


def test_the_report_names_lines_and_causes(on_device):
    source = """\
        from scipy import ndimage
        x, seen = np.linspace(0, 1, 2_000_000), {}
        y = np.exp(-x * x) + 1
        ndimage.uniform_filter1d(y, 3)
        np.char.upper(np.array(["a"]).repeat(3)), np.pad(x[:9], 2, lambda *_: None)
        for i in range(20_000):
            seen[i] = np.ones(3) + i
    """
    status, _, report = on_device.ferrule("--report", on_device.script(textwrap.dedent(source)))
    assert status == 0, report
    rows = [r"fused kernel +script.py:4 .*exp", r"loop in Python +script.py:7 .*the dict 'seen'"]
    rows += [r"done by NumPy +script.py:6", r"planning +script.py:5"]
    rows += [r"small calls +script.py:8" if on_device.is_cpu else r"to the host +script.py:5"]
    for row in rows:
        assert re.search(row, report), report

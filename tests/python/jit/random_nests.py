"""Random nests of loops over slices and scalars of mixed types, some of which raise errors."""

INTEGERS = ["int64", "int32", "uint8", "int16", "bool"]
FLOATS = ["float64", "float64", "float32", "float32", "complex128", "float16"]


class Writer:
    """Writes loops over the square matrices `a` and `b`, the rows `u` and `v`, and the indices `k`.

    With `is_exact` nothing rounds, so that NumPy must give the very same.
    """

    def __init__(self, rng, is_exact):
        self.rng, self.pick, self.is_exact = rng, rng.choice, is_exact
        self.lines, self.counters, self.rows, self.names = [], [], [], 0

    def index(self):
        i, j = self.pick(self.counters), self.pick(self.counters)
        usual = [i, i, i, f"{i} - 1", f"n - 1 - {i}", f"({i} + {j}) % n", f"k[{i}]", "0", "-2"]
        return self.pick(usual) if self.rng.random() < 0.98 else f"{i} + {j}"

    def length(self):
        i = self.pick(self.counters)
        return self.pick(["n", "n", i, f"{i} + 1", f"n - {i}", "3", f"{i} // 2"])

    def view(self, length):
        part = self.pick([f":{length}", f"n - ({length}) :", f"n - ({length}) :"])
        matrix, row, at = self.pick("ab"), self.pick("uv"), self.index()
        views = [f"{matrix}[{at}, {part}]", f"{matrix}[{part}, {at}]", f"{row}[{part}]"]
        own = [name for name, known in self.rows if known == length]
        return self.pick(
            [*views, f"{row}[::-1][{part}]", f"{row}[k[{part}]]", f"w[{part}]", *own, *own]
        )

    def row(self, length, depth=2):
        if depth == 0 or self.rng.random() < 0.3:
            return self.view(length)
        x, y = self.row(length, depth - 1), self.row(length, depth - 1)
        s, other = self.number(depth - 1), self.length()
        exact = [
            f"({x} + {y})", f"({x} * {s})", f"({s} - {x})", f"xp.maximum({x}, {y})", f"abs({x})",
            f"xp.where({x} > {y}, {x}, {s})", f"xp.flip({x})", f"{x}.copy()",
            f"(a[:{length}, :{other}] @ {self.view(other)})",
            f"({self.view(other)} @ b[:{other}, :{length}])",
            f"(b[:{other}, :{length}] * {x}).sum(axis=0)",
        ]  # fmt: skip
        inexact = [f"({x} / {s})", f"xp.sin({x})", f"xp.exp(-abs({x}))", f"({x} ** 2)"]
        return self.pick(exact if self.is_exact else exact + inexact)

    def number(self, depth=2):
        if depth <= 0 or self.rng.random() < 0.25:
            element = f"{self.pick('ab')}[{self.index()}, {self.index()}]"
            literal = self.pick(["2", "-3", "1"] + ["0.3", "1.5"] * (not self.is_exact))
            return self.pick([element, f"u[{self.index()}]", literal, "p", "q", self.counters[-1]])
        x, y, length = self.number(depth - 1), self.number(depth - 1), self.length()
        r, t = self.row(length, depth - 1), self.row(length, depth - 1)
        exact = [
            f"({x} + {y})", f"({x} - {y})", f"({x} * {y})", f"max({x}, {y})", f"min({x}, {y})",
            f"({x} if {self.condition(0)} else {y})", f"({x} or {y})", f"abs({x})", f"int({x})",
            f"({x} // {y})", f"({x} % 5)", f"{r}.sum()", f"({r} @ {t})", f"{r}[{t} > 1].sum()",
            f"{self.row('n', depth - 1)}.{self.pick(['max', 'argmin', 'any'])}()",
        ]  # fmt: skip
        inexact = [
            f"({x} / {y})", f"({x} ** 2)", f"(abs({x}) ** 0.7)", f"math.cos({x})", f"xp.tanh({x})",
            f"float({x})", f"xp.linalg.norm({r})", f"{self.row('n', depth - 1)}.mean()",
        ]  # fmt: skip
        return self.pick(exact if self.is_exact else exact + inexact)

    def condition(self, depth=1):
        x, y, i = self.number(depth), self.number(0), self.pick(self.counters)
        return self.pick([f"{x} > {y}", f"{i} % 3 == 1", f"{i} > 2 and {x} != {y}"])

    def statement(self, pad):
        kind, length = self.pick("sspptrrrw"), self.length()
        update = self.pick(["=", "=", "+=", "-="])
        if kind == "s":
            line = f"{self.pick('ab')}[{self.index()}, {self.index()}] {update} {self.number()}"
        elif kind == "p":
            line = f"{self.pick('pq')} {update} {self.number()}"
        elif kind == "w":
            line = f"w = {self.pick(['w + ', 'w + ', ''])}{self.row('n')}"
        elif kind == "t":
            self.names += 1
            line = f"t{self.names} = {self.row(length)}"
            self.rows.append((f"t{self.names}", length))
        else:
            target = self.view(length)
            line = f"{target}{'[:]' * (target[0] == 't')} {update} {self.row(length)}"
        self.lines.append(pad + line)

    def loop(self, pad):
        self.names += 1
        i, outer = f"i{self.names}", self.counters[-1] if self.counters else "n"
        bounds = self.pick(["n", "1, n", "n - 1, -1, -1", "0, n, 2", outer, f"min({outer}, 3)"])
        self.lines += self.pick(
            [[f"{pad}for {i} in range({bounds}):"]] * 4
            + [[f"{pad}for {i}, q in enumerate(u[:5]):"]]
            + [[f"{pad}{i} = -1", f"{pad}while {i} < {outer} - 2:", f"{pad}    {i} += 1"]]
        )
        self.counters.append(i)
        self.block(pad + "    ")
        self.counters.pop()

    def block(self, pad):
        rows = list(self.rows)
        for _ in range(self.rng.randint(1, 3)):
            kind = self.pick("sssss" + "i" * (len(pad) < 16) + "l" * (len(self.counters) < 2))
            if kind == "s":
                self.statement(pad)
            elif kind == "l":
                self.loop(pad)
            else:
                self.lines.append(f"{pad}if {self.condition()}:")
                self.block(pad + "    ")
                self.lines += [f"{pad}    {self.pick(['continue', 'break'])}"] * self.pick(
                    [0, 0, 1]
                )
        self.rows = rows


def random_nest(rng, is_exact):
    writer = Writer(rng, is_exact)
    writer.loop("    ")
    body = "\n".join(writer.lines)
    return f"""import math

def nest(a, b, u, v, k):
    n, p, q = len(a), 0, {"2" if is_exact else "0.5"}
    w = u + v
{body}
    return p, q, w
"""

"""Arithmetic for serial loops, which must give the types and the bits that Python would.

Where 64 bits cannot, or Python would raise an error, the code fails a requirement. `serial` then
undoes the launch and lets Python run that turn.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .arithmetic import COMPARISONS, Arithmetic
from .builder import Builder
from .values import (
    BOOL,
    COMPLEX,
    FLOAT,
    INTEGER,
    Case,
    Kind,
    Number,
    Value,
    category,
    limits,
)

OUTGROWS = "a Python integer may outgrow 64 bits"
SAFE_TO_ADD = 2**62 - 1
SAFE_TO_MULTIPLY = 2**31
EXACT_AS_FLOAT = 2**53
_SPECIAL_POWERS = 2, 0.5, -1  # those of fr_op_for_power

# Calls the C library's function of a name, and gives its value.
Library = Callable[[str, list[int]], int]


class ExactArithmetic(Arithmetic):
    """`library` is None on a device other than the CPU, whose scalars act as its arrays do."""

    is_exact = True

    def __init__(self, code: Builder, has_doubles: bool, library: Library | None) -> None:
        super().__init__(code, has_doubles)
        self.library = library
        self.negations: set[int] = set()

    def expect(self, condition: Number, otherwise: str) -> None:
        """Leave the turn to Python unless the condition holds."""
        self.require(condition, ValueError, otherwise)

    # ---- Numbers of several types ----

    def cases(self, number: Number) -> list[Case]:
        is_other = self.any_of(*(case.when for case in number.others))
        return [Case(self.negation(is_other), replace(number, others=())), *number.others]

    def in_common_kind(self, value: Value) -> Number:
        usual = self.cases(self.number(value))[0]
        self.expect(usual.when, "the dtype of an array depends on the path taken")
        return usual.number

    def cast(self, value: Value, dtype: str | None = None) -> int:
        number = self.number(value)
        if number.widened and number.widened[0] == dtype:
            return number.widened[1]
        id = super().cast(number, dtype)
        for when, other in number.others if dtype not in (None, number.kind.dtype) else ():
            id = self._where(when, self.cast(other, dtype), id)
        return id

    def _where(self, condition: Number, a: int, b: int) -> int:
        return a if a == b else self.code.apply("where", [self.cast(condition), a, b])

    def select(self, condition: Value, a: Value, b: Value) -> Number:
        test, a, b = self.truth(condition), self.number(a), self.number(b)
        if test.literal is not None:
            return a if test.literal else b
        kind = self.either(a.kind, b.kind)
        id = self._where(test, self.cast(a, kind.dtype), self.cast(b, kind.dtype))
        others: dict[Kind, Case] = {}
        for side, is_chosen in (a, test), (b, self.negation(test)):
            for when, number in self.cases(side):
                own, when = number.kind, self.all_of(is_chosen, when)
                if own.unbounded == kind.unbounded:
                    continue
                value = id if own.dtype == kind.dtype else self.cast(number)
                if earlier := others.get(own.unbounded):
                    value = self._where(when, value, earlier.number.id)
                    own, when = (
                        self.either(own, earlier.number.kind),
                        self.any_of(when, earlier.when),
                    )
                others[own.unbounded] = Case(when, Number(own, value, widened=(kind.dtype, id)))
        return Number(kind, id, others=tuple(others.values()))

    def each_case(self, function: Callable[..., Value], *values: Value) -> Value:
        mixed = ((k, x) for k, x in enumerate(values) if isinstance(x, Number) and x.others)
        k, number = next(mixed, (0, None))
        if number is None:
            return function(*values)
        guard, merged = self.guard, None
        for when, case in self.cases(number):
            self.guard = self.all_of(guard, when) if guard else when
            result = self.each_case(function, *values[:k], case, *values[k + 1 :])
            merged = result if merged is None else self.select_parts(when, result, merged)
        self.guard = guard
        assert merged is not None
        return merged

    # ---- Conversions ----

    def convert(self, value: Value, dtype: str) -> int:
        def converted(number: Number) -> Number:
            if category(dtype) == INTEGER:
                self._expect_to_fit(number, dtype)
            return Number(Kind(dtype), Arithmetic.convert(self, number, dtype))

        return self.cast(self.each_case(converted, self.number(value)))

    def _expect_to_fit(self, number: Number, dtype: str) -> None:
        """Whether NumPy wraps such a scalar round or raises an error depends on both types."""
        low, high = limits(dtype)
        if number.category == FLOAT:
            wide = self.as_python(number, FLOAT)
            fits = self.all_of(
                self.apply("greater_equal", wide, self.literal(float(low))),
                self.apply("less", wide, self.literal(float(high + 1))),
            )
            self.expect(fits, f"a float is NaN, or out of bounds for {dtype}")
        elif number.category == INTEGER and not number.kind.is_weak and not number.kind.fits(dtype):
            self.expect(self._is_between(number, low, high), f"an integer is too large for {dtype}")

    def as_python(self, value: Value, rank: int) -> Number:
        kind = self.weak(rank)
        return Number(kind, self.convert(value, kind.dtype))

    # ---- Operations ----

    def apply(self, op: str, *values: Value) -> Number:
        numbers = [self.number(value) for value in values]
        return self.number(self.each_case(partial(Arithmetic.apply, self, op), *numbers))

    def complex_of(self, real: Number, imag: Number) -> Number:
        result = super().complex_of(real, imag)
        for name, part in ("real_part", real), ("imag_part", imag):
            made = self.apply(name, result)
            is_kept = self.apply("equal", self.apply("signbit", made), self.apply("signbit", part))
            self.expect(
                self.all_of(is_kept, self.apply("equal", made, part)), "a part is -0 or not finite"
            )
        return result

    def power_of_element(self, base: Value, exponent: Number) -> Number:
        """An array's power takes a shortcut for some exponents, if one number is that for all."""
        result = self.apply("pow", base, exponent)
        is_on_host = self.library or exponent.kind.is_weak
        if exponent.literal is None and is_on_host and result.category >= FLOAT:
            wide = Number(result.kind, self.cast(base, result.kind.dtype))
            for power in map(self.literal, _SPECIAL_POWERS if exponent.category < COMPLEX else ()):
                is_special = self.apply("equal", exponent, power)
                result = self.select(is_special, self.apply("pow", wide, power), result)
        return result

    def operator(self, op: str, *values: Value) -> Number:
        numbers = [self.number(value) for value in values]
        if folded := self._folded(op, numbers):
            return folded
        return self.number(self.each_case(partial(self._operate, op), *numbers))

    def _operate(self, op: str, *numbers: Number) -> Number:
        kind = self.common(*(number.kind for number in numbers))
        if kind.is_weak:
            self._guard_python(op, kind, numbers)
        if op == "pow":
            return self._power(kind, *numbers)
        if op == "abs" and category(kind.dtype) == COMPLEX and self.library:
            parts = [self.apply(part, *numbers) for part in ("real_part", "imag_part")]
            name = "hypot" if kind.dtype == "complex128" else "hypotf"
            return self._finite_if_weak(self.library(name, [part.id for part in parts]), kind)
        result = self.apply(op, *numbers)
        if op == "negative":
            self.negations.add(result.id)
        return result

    def _is_between(self, number: Number, low: int, high: int) -> Number:
        least, most = number.kind.span or (
            (0, 1) if number.category == BOOL else limits(number.kind.dtype)
        )
        tests = [self.apply("greater_equal", number, self.literal(low))] if least < low else []
        tests += [self.apply("less_equal", number, self.literal(high))] if most > high else []
        return self.all_of(*tests)

    def _are_within(self, most: int, *numbers: Number) -> Number:
        return self.all_of(*(self._is_between(number, -most, most) for number in numbers))

    def _expect_small(self, plainly: Number, estimate: Number) -> None:
        """Bounds on integers can prove `plainly`. The float `estimate` serves for the rest."""
        is_small = self.apply("less", self.apply("abs", estimate), self.literal(0.99 * 2.0**63))
        self.expect(self.any_of(plainly, is_small), OUTGROWS)

    def _guard_python(self, op: str, kind: Kind, numbers: tuple[Number, ...]) -> None:
        """For an operator on Python's own numbers."""
        rank, last = category(kind.dtype), numbers[-1]
        integers = [number for number in numbers if number.category == INTEGER]
        if kind.dtype == "uint64" and op not in COMPARISONS:
            raise OverflowError(OUTGROWS)
        if rank == COMPLEX and op == "divide":
            raise TypeError("Python rounds a quotient of its own complex numbers in another way")
        if op in ("divide", "floor_divide", "remainder"):
            self.expect(self.truth(last), "division by zero")
        if (op == "divide" and rank == INTEGER) or (op in COMPARISONS and rank > INTEGER):
            self.expect(self._are_within(EXACT_AS_FLOAT, *integers), "an integer is no exact float")
        if rank > INTEGER:
            return
        if op in ("add", "subtract", "negative", "abs", "floor_divide"):
            self.expect(self._are_within(SAFE_TO_ADD, *integers), OUTGROWS)
        elif op == "multiply":
            product = self.apply(op, *(self.as_python(number, FLOAT) for number in numbers))
            self._expect_small(self._are_within(SAFE_TO_MULTIPLY, *integers), product)
        elif op == "bitwise_right_shift":
            self.expect(self._is_between(last, 0, limits("int64")[1]), "negative shift count")
        elif op == "bitwise_left_shift":
            self.expect(self._is_between(last, 0, 62), OUTGROWS)
            most = self.apply("bitwise_right_shift", self.literal(limits("int64")[1]), last)
            least = self.apply("negative", most)
            fits = (
                self.apply("less_equal", numbers[0], most),
                self.apply("less_equal", least, numbers[0]),
            )
            self.expect(self.all_of(*fits), OUTGROWS)

    # ---- Powers of scalars, which the C library computes ----

    def _finite_if_weak(self, id: int, kind: Kind) -> Number:
        result = self.made(id, kind.is_weak)
        if kind.is_weak:
            self.expect(self.apply("isfinite", result), "a result is not finite")
        return result

    def _power(self, kind: Kind, base: Number, exponent: Number) -> Number:
        rank = category(kind.dtype)
        if rank <= INTEGER:
            return (self._power_of_ints if kind.is_weak else self.power_of_element)(base, exponent)
        if not self.library or (rank == COMPLEX and exponent.literal == 2):
            result = self.power_of_element(base, exponent)
            return self._finite_if_weak(result.id, kind)
        if rank == COMPLEX:
            raise TypeError("NumPy rounds a power of a complex scalar in another way")
        operands = [self.convert(number, kind.dtype) for number in (base, exponent)]
        if kind.dtype != "float64":
            power = self.library("powf", [self.code.cast(id, "float32") for id in operands])
            return self._finite_if_weak(self.code.cast(power, kind.dtype), kind)
        if exponent.literal == 2:
            return self._finite_if_weak(self._square(operands), kind)
        return self._finite_if_weak(self.library("pow", operands), kind)

    def _power_of_ints(self, base: Number, exponent: Number) -> Number:
        """A negative exponent gives a float. That would keep the result from being an index, so it
        is allowed for only after a minus sign."""
        zero, real = self.literal(0), self.weak(FLOAT)
        if type(exponent.literal) is int and exponent.literal >= 0:
            most = int((2.0**62) ** (1 / max(exponent.literal, 1)))
            self.expect(self._are_within(most, base), OUTGROWS)
            return self.apply("pow", base, exponent)
        estimate = self._power(real, self.as_python(base, FLOAT), self.as_python(exponent, FLOAT))
        self._expect_small(self.literal(False), estimate)
        whole = self.apply("pow", base, self.apply("maximum", exponent, zero))
        if exponent.literal is not None:
            return estimate
        is_negative = self.apply("less", exponent, zero)
        if exponent.id not in self.negations:
            self.expect(self.negation(is_negative), "an integer has a negative exponent")
            return whole
        return self.select(is_negative, estimate, whole)

    def product_error(self, x: Number, square: Number) -> Number:
        """x * x - square, exactly, by Dekker's split. Nothing may overflow or underflow."""
        scaled = self.apply("multiply", x, self.literal(2.0**27 + 1))
        high = self.apply("subtract", scaled, self.apply("subtract", scaled, x))
        low = self.apply("subtract", x, high)
        error = self.apply("subtract", self.apply("square", high), square)
        error = self.apply("add", error, self.apply("multiply", self.apply("add", high, high), low))
        return self.apply("add", error, self.apply("square", low))

    def _square(self, operands: list[int]) -> int:
        """pow(x, 2) is x * x, but for once in a thousand times, when that is all but a tie.

        The library is within 0.52 units in the last place, so only near a tie need it be asked.
        """
        assert self.library
        x = self.made(operands[0])
        square = self.apply("square", x)
        beyond = self.apply("multiply", self.product_error(x, square), self.literal(0.5 / 0.48))
        is_clear = self.all_of(
            self.apply("equal", self.apply("add", square, beyond), square),
            self.apply("less", square, self.literal(1e60)),
            self.apply("greater", square, self.literal(1e-60)),
        )
        result = self.code.variable(square.id)
        self.code.open_if(self.negation(is_clear).id)
        self.code.assign(result, self.library("pow", operands))
        self.code.end()
        return self.code.read(result)

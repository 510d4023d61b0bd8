"""Polynomials with integer coefficients, for comparing indices. Their variables are IR values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

Monomial = tuple[int, ...]  # its variables, sorted


@dataclass(frozen=True)
class Polynomial:
    terms: frozenset[tuple[Monomial, int]]

    @staticmethod
    def of(terms: Iterable[tuple[Monomial, int]]) -> Polynomial:
        sums: Counter[Monomial] = Counter()
        for monomial, coefficient in terms:
            sums[tuple(sorted(monomial))] += coefficient
        return Polynomial(frozenset(term for term in sums.items() if term[1]))

    def __add__(self, other: Polynomial) -> Polynomial:
        return Polynomial.of([*self.terms, *other.terms])

    def __sub__(self, other: Polynomial) -> Polynomial:
        return self + other * constant(-1)

    def __mul__(self, other: Polynomial) -> Polynomial:
        return Polynomial.of((m + n, a * b) for m, a in self.terms for n, b in other.terms)

    @property
    def variables(self) -> set[int]:
        return {name for monomial, _ in self.terms for name in monomial}

    @property
    def value(self) -> int | None:
        """None unless it is a constant."""
        return None if self.variables else sum(coefficient for _, coefficient in self.terms)

    def split(self, name: int) -> tuple[Polynomial, Polynomial]:
        """p and q such that it is `p * name + q`, where q lacks that variable."""
        factor = Polynomial.of(
            (m[: m.index(name)] + m[m.index(name) + 1 :], c) for m, c in self.terms if name in m
        )
        return factor, self - factor * variable(name)


def constant(value: int) -> Polynomial:
    return Polynomial.of([((), value)])


def variable(name: int) -> Polynomial:
    return Polynomial.of([((name,), 1)])

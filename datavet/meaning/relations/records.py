"""A relation between the cells of one row. One definition of its arithmetic serves both NumPy and SQL."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from datavet.db.sql import literal
from datavet.records import Record
from datavet.text.formatting import numeral
from datavet.text.translation import N_, _

DAY = 86_400
PERIODS = {
    0.001: N_("{number} milliseconds"),
    1.0: N_("{number} seconds"),
    60.0: N_("{number} minutes"),
    3_600.0: N_("{number} hours"),
    1.0 * DAY: N_("{number} days"),
    7.0 * DAY: N_("{number} weeks"),
    30.4375 * DAY: N_("{number} months"),
    365.25 * DAY: N_("{number} years"),
}
"""By their length in seconds."""
SINGLE_PRECISION = 3e-7
"""A fraction that has passed through a 32-bit float is off by up to this share of itself."""
Cells = Mapping[str, Any]
"""Each column's values, as arrays or as `Sql`. A time is its seconds since 1970."""


@dataclass(frozen=True)
class Sql:
    """An expression with Python's arithmetic."""

    text: str

    def _joined(self, operator: str, other: "Sql | float") -> "Sql":
        return Sql(f"({self.text} {operator} {other.text if isinstance(other, Sql) else literal(float(other))})")

    def __add__(self, other: "Sql | float") -> "Sql":
        return self._joined("+", other) if other else self

    def __sub__(self, other: "Sql | float") -> "Sql":
        return self._joined("-", other) if other else self

    def __mul__(self, other: "Sql | float") -> "Sql":
        return self if other == 1 else self._joined("*", other)

    def __pow__(self, power: int) -> "Sql":
        return self if power == 1 else Sql(f"pow({self.text}, {power})")

    def __abs__(self) -> "Sql":
        return Sql(f"abs({self.text})")

    __radd__, __rmul__ = __add__, __mul__


class Factor(Record):
    column: str
    power: int = 1
    rate: float = 0
    """Unless it is 0, the factor is 1 + `rate` × the cell, as that of a discount or a tax is."""

    def base(self, cells: Cells) -> Any:
        return cells[self.column] * self.rate + 1 if self.rate else cells[self.column]

    def describe(self) -> str:
        base = repr(self.column)
        if self.rate:
            base = f"(1 {'+' if self.rate > 0 else '−'} {base}{'' if abs(self.rate) == 1 else ' ÷ 100'})"
        return base + {1: "", 2: "²", 3: "³"}[abs(self.power)]


class Term(Record):
    weight: float
    factors: tuple[Factor, ...]

    @classmethod
    def of(cls, column: str, weight: float = 1) -> Self:
        return cls(weight=weight, factors=(Factor(column=column),))

    @property
    def is_plain(self) -> bool:
        """Whether it is a column times a number."""
        return self.factors == (Factor(column=self.factors[0].column),)

    def value(self, cells: Cells) -> Any:
        return math.prod((factor.base(cells) ** factor.power for factor in self.factors), start=self.weight)

    def error(self, cells: Cells, rounding: Mapping[str, float]) -> Any:
        """The most by which its cells' rounding can move it."""
        errors = [rounding.get(factor.column, 0) * abs(factor.rate or 1) for factor in self.factors]
        if self.is_plain or not any(errors):
            return abs(self.weight) * errors[0]
        widest = (
            (abs(factor.base(cells)) + math.copysign(error, factor.power)) ** factor.power
            for factor, error in zip(self.factors, errors, strict=True)
        )
        return abs(abs(math.prod(widest, start=self.weight)) - abs(self.value(cells)))

    def describe(self) -> str:
        """Without its sign."""
        above = [factor.describe() for factor in self.factors if factor.power > 0]
        below = [factor.describe() for factor in self.factors if factor.power < 0]
        size = abs(self.weight)
        if size < 1 and math.isclose(1 / size, round(1 / size)):
            below.append(_figure(1 / size))
        elif size != 1:
            above.insert(0, _figure(size))
        return " ÷ ".join([" × ".join(above) or "1", *below])


class Relation(Record):
    """`column` equals the sum of `terms` and `constant`, or is at least that."""

    column: str
    comparison: Literal["=", ">="] = "="
    terms: tuple[Term, ...]
    constant: float = 0
    rounding: dict[str, float] = {}
    """The most by which a cell of each column may be off."""
    times: tuple[str, ...] = ()
    """The columns that hold dates or times."""
    broken_share: float = 0
    """Of the table's rows in which all its columns are filled."""

    @property
    def inputs(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(factor.column for term in self.terms for factor in term.factors))

    @property
    def columns(self) -> tuple[str, ...]:
        return self.column, *self.inputs

    @property
    def is_linear(self) -> bool:
        return all(term.is_plain for term in self.terms)

    def expected(self, cells: Cells) -> Any:
        return sum((term.value(cells) for term in self.terms), start=self.constant)

    def miss(self, cells: Cells) -> Any:
        return cells[self.column] - self.expected(cells)

    def tolerance(self, cells: Cells) -> Any:
        errors = (term.error(cells, self.rounding) for term in self.terms)
        own = self.rounding.get(self.column, 0)
        if self.times or (self.is_linear and own >= 0.5):
            return sum(errors, start=own)
        sizes = sum((abs(term.value(cells)) for term in self.terms), start=abs(cells[self.column]))
        return sum(errors, start=sizes * SINGLE_PRECISION + own)

    def in_sql(self, cells: Mapping[str, str]) -> dict[str, Sql]:
        """The `Cells` for each column's SQL."""
        return {
            name: Sql(f"epoch({cells[name]})" if name in self.times else f"{cells[name]}::DOUBLE")
            for name in self.columns
            if name in cells
        }

    def holds(self, cells: Mapping[str, str]) -> str:
        """An SQL condition on a row, given the SQL of each column. A gap or a division by zero passes."""
        numbers = self.in_sql(cells)
        miss, tolerance = self.miss(numbers).text, self.tolerance(numbers)
        excess = f"abs({miss})" if self.comparison == "=" else f"-{miss}"
        limit = tolerance.text if isinstance(tolerance, Sql) else literal(float(tolerance))
        return f"(isfinite({miss}) AND {excess} > {limit}) IS NOT TRUE"

    def solved_for(self, name: str) -> Self | None:
        """The same equation with this column on its left, if there is a plain one."""
        if name == self.column:
            return self
        place = next(term for term in self.terms if name in (factor.column for factor in term.factors))
        if place.is_plain:
            others = (term for term in self.terms if term is not place)
            moved = (term.model_copy(update={"weight": -term.weight / place.weight}) for term in others)
            terms = (Term.of(self.column, 1 / place.weight), *moved)
            return self.model_copy(update={"column": name, "terms": terms, "constant": -self.constant / place.weight})
        own = next(factor for factor in place.factors if factor.column == name)
        if len(self.terms) > 1 or self.constant or own.rate or abs(own.power) != 1:
            return None
        rest = (
            factor.model_copy(update={"power": -factor.power * own.power})
            for factor in place.factors
            if factor is not own
        )
        term = Term(weight=place.weight**-own.power, factors=(Factor(column=self.column, power=own.power), *rest))
        return self.model_copy(update={"column": name, "terms": (term,)})

    def describe(self) -> str:
        """Such as `'total' = 'net' + 'tax'`."""
        return f"{self.column!r} {'=' if self.comparison == '=' else '≥'} {self.formula()}"

    def formula(self) -> str:
        parts = [(term.weight, self._term(term)) for term in self.terms]
        if self.constant:
            parts.append((self.constant, self._span(abs(self.constant))))
        parts.sort(key=lambda part: part[0] < 0)
        return " ".join(f"{'+' if sign > 0 else '−'} {text}" for sign, text in parts).removeprefix("+ ")

    def _term(self, term: Term) -> str:
        name = term.factors[0].column
        if self.column in self.times and name not in self.times and abs(term.weight) in PERIODS:
            return _(PERIODS[abs(term.weight)], number=repr(name))
        return repr(name) if name in self.times else term.describe()

    def _span(self, size: float) -> str:
        if self.column not in self.times:
            return _figure(size)
        period = max(period for period in PERIODS if period <= max(size, 1))
        return _(PERIODS[period], number=_figure(size / period))


def _figure(number: float) -> str:
    return numeral(number, ",.6g")

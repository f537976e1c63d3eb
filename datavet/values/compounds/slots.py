"""The terms that play one part in a column's cells, and the pattern that matches any of them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from datavet.values.compounds.format import Part
from datavet.values.compounds.terms import MAGNITUDES, Term, any_of, digits_pattern
from datavet.values.conventions import DecimalMark
from datavet.values.numbers import units

NUMBER_START, WORD_END = r"(?:^|[^\pL0-9.,])", r"(?:$|[^\pL0-9])"


@dataclass(frozen=True)
class Slot:
    terms: Sequence[Term]
    decimal: DecimalMark

    @cached_property
    def m_is_million(self) -> bool:
        suffixes = {term.suffix for term in self.terms}
        return bool(suffixes & {"m", "b"}) and ("k" in suffixes or any(term.currency for term in self.terms))

    @cached_property
    def units(self) -> Counter[str]:
        return Counter(
            "" if term.suffix == "m" and self.m_is_million and not term.currency else term.unit for term in self.terms
        )

    @property
    def unit(self) -> str:
        """The commonest. In `5-10 kg` only every second term names it."""
        named = [(unit, count) for unit, count in self.units.most_common() if unit]
        return named[0][0] if sum(count for __, count in named) >= len(self.terms) / 4 else ""

    @property
    def number(self) -> str:
        """A pattern for a term without its suffix."""
        currencies = any_of(term.currency for term in self.terms if term.currency)
        sign = "-?" if any(term.number < 0 for term in self.terms) else ""
        return sign + (f"(?:(?:{currencies}) ?)?" if currencies else "") + digits_pattern(self.decimal)

    @property
    def suffix(self) -> str:
        """A pattern for the suffixes that were seen, and for their like. Empty if there were none."""
        seen = {term.suffix for term in self.terms if term.suffix}
        alike = [*(units.conversions(self.unit) if units.has_others(self.unit) else ())]
        if self.m_is_million or "k" in seen:
            alike += ["k", "m"]
        return f"(?: ?(?:{any_of([*seen, *alike])}))" if seen else ""

    @property
    def term(self) -> str:
        return self.number + (self.suffix and f"{self.suffix}?")

    def size(self, term: Term, suffix: str = "") -> float:
        """A term's value in the slot's unit. One without a suffix takes this `suffix`."""
        suffix = term.suffix or suffix
        if suffix in units.MAGNITUDES or (suffix in MAGNITUDES and self.m_is_million):
            return term.number * MAGNITUDES[suffix]
        return term.number * units.conversions(self.unit).get(units.canonical(suffix), (1, 0))[0]

    def part(self, name: str, pattern: str, zero_in: str | None = None, adds_up: bool = False) -> Part:
        convertible = units.conversions(self.unit)
        return Part(
            name=name,
            pattern=pattern,
            unit=self.unit,
            converted=tuple(sorted(unit for unit in self.units if unit in convertible and unit not in (self.unit, ""))),
            m_is_million=self.m_is_million,
            add_up=adds_up,
            zero_in=zero_in,
        )


def loosely(text: str) -> str:
    """A pattern for this text, with any spacing."""
    return " *".join(["", *map(re.escape, re.findall(r"[^\W\d_]+|\S", text)), ""])

"""Numbers that are known by their place in a run (`120/80`, `$40K-$60K`, `3 out of 5`), or by their unit."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from datavet.text.translation import _
from datavet.values.cells import MOSTLY
from datavet.values.claims import Claim, from_values
from datavet.values.compounds.format import Part, PartsFormat
from datavet.values.compounds.slots import NUMBER_START, WORD_END, Slot, loosely
from datavet.values.compounds.terms import Cell, Term, total
from datavet.values.conventions import DecimalMark
from datavet.values.numbers import units
from datavet.values.numbers.grammar import YEAR_DIGITS

RANGE, TIMES = "-", "x"
SPELLINGS = {RANGE: "-|–|—|~|to|a|até", TIMES: r"x|×|\*|by"}
JOINERS = {RANGE, TIMES, "/"}
"""Any other text joins two numbers only if most cells have it."""
LONGEST_JOINER = 20
MOST_TERMS, MOST_RUNS, MOST_SURROUNDINGS = 6, 3, 4
FEWEST_PATTERNED = 5
"""Distinct cells."""
FEWEST_RANGES = 3
MANY_RANGES = 0.1
MOST_BANDS = 20
CLOCK_HALF = re.compile(r" ?[ap]\.?m\b")
PERIODS = {"hourly": "h", "daily": "d", "weekly": "wk", "monthly": "mo", "yearly": "y", "annum": "y", "annually": "y"}
Key = tuple[tuple[str, ...], str]
"""A run's joiners. A lone number has none, and is known by the dimension of its unit."""


@dataclass(frozen=True)
class Run:
    terms: tuple[Term, ...]
    cell: Cell
    around: tuple[str, str] | None
    """The text before and after it, unless the cell has other numbers."""


@dataclass(frozen=True)
class Pattern:
    """The runs with the same joiners, one from each cell that has any."""

    joiners: tuple[str, ...]
    runs: Sequence[Run]
    decimal: DecimalMark
    plain: Sequence[Cell] = ()
    """Among ranges, the cells that are a single number."""

    @cached_property
    def slots(self) -> list[Slot]:
        """The ends of a range share their unit, as the sides of a box do."""
        if set(self.joiners) <= {RANGE} or set(self.joiners) == {TIMES}:
            terms = [term for run in self.runs for term in run.terms] + [cell.terms[0] for cell in self.plain]
            return [Slot(terms, self.decimal)] * (len(self.joiners) + 1)
        return [Slot(terms, self.decimal) for terms in zip(*(run.terms for run in self.runs), strict=True)]

    @cached_property
    def shares_last_suffix(self) -> bool:
        """Whether a bare number takes the suffix of the last, as in `20x30 cm`. A range settles that cell by cell."""
        is_bare = any(run.terms[-1].suffix and not run.terms[0].suffix for run in self.runs)
        return is_bare and self.slots[0] is self.slots[-1] and not self.is_range

    @cached_property
    def is_range(self) -> bool:
        size = self.slots[0].size
        ends = ((run.terms[0], run.terms[-1]) for run in self.runs)
        rising = sum(min(size(low), size(low, high.suffix)) <= size(high) for low, high in ends)
        return self.joiners == (RANGE,) and rising >= 0.98 * len(self.runs)

    @cached_property
    def surroundings(self) -> list[tuple[str, str]]:
        """The few texts in which the runs stand, or none if they stand in free text.

        A text that names another unit than the commonest does, such as `per hour`, is left out.
        """
        uses: Counter[tuple[str, str]] = Counter()
        for run in self.runs:
            uses.update({run.around: run.cell.count} if run.around else {})
        usual = [surrounding for surrounding, __ in uses.most_common(MOST_SURROUNDINGS)]
        if sum(uses[surrounding] for surrounding in usual) < MOSTLY * total(run.cell for run in self.runs):
            return []
        return [surrounding for surrounding in usual if _units_in(surrounding) == _units_in(usual[0])]

    @property
    def is_all_there_is(self) -> bool:
        return len(self.surroundings) == 1 and all(run.around == self.surroundings[0] for run in self.runs)

    @property
    def is_a_code(self) -> bool:
        """Whether the runs are dates, hours or numbered things, such as `03/2019`, `9am-5pm` and `555-0142`."""
        digits = [[term.digits for term in run.terms] for run in self.runs]
        if sum(any(re.match("0[0-9]", number) for number in run) for run in digits) > 0.02 * len(digits):
            return True
        if any(CLOCK_HALF.match(gap) for run in self.runs for gap in run.cell.gaps):
            return True
        if not self.joiners or any(slot.suffix or slot.unit for slot in self.slots) or TIMES in self.joiners:
            return False
        widths = {tuple(map(len, run)) for run in digits}
        has_years = all(any(re.fullmatch(YEAR_DIGITS, number) for number in run) for run in digits)
        if self.is_range:
            is_a_season = has_years and len({run.terms[1].number - run.terms[0].number for run in self.runs}) == 1
            return is_a_season or (len(widths) == 1 and len(set(width := min(widths))) > 1 and max(width) > 3)
        is_long = any(number.isdigit() and len(number) > 3 for run in digits for number in run)
        is_lettered = any(re.search(r"[^\W\d_][-/]$", run.terms[0].before) for run in self.runs)
        is_triple = len(self.joiners) > 1 and set(self.joiners) <= {RANGE, "/"}
        return has_years or is_lettered or is_triple or (is_long and RANGE in self.joiners)

    @property
    def is_bands(self) -> bool:
        """Whether the ranges are a few that do not overlap, as age groups are. Those are sound labels."""
        size = self.slots[0].size
        ends = sorted({(size(run.terms[0], run.terms[-1].suffix), size(run.terms[-1])) for run in self.runs})
        return self.is_range and len(ends) < MOST_BANDS and all(one[1] <= other[0] for one, other in pairwise(ends))

    def parts(self) -> Iterator[Part]:
        """One for each place, but for a number that never varies, such as the 5 of `3 out of 5`."""
        named = [slot.unit for slot in self.slots if slot.unit.isalpha()]
        names = named if len(set(named)) == len(self.slots) else [str(at + 1) for at in range(len(self.slots))]
        for at, name in enumerate(("low", "high") if self.is_range else names):
            if len({run.terms[at].number for run in self.runs}) > 1 or self.plain:
                part = self.slots[at].part(name, "|".join(self._patterns(at)))
                may_borrow = name == "low" and self.slots[at].suffix
                yield part.model_copy(update={"upper_end": "|".join(self._patterns(1))}) if may_borrow else part

    def _patterns(self, at: int) -> Iterator[str]:
        slot, last = self.slots[at], len(self.joiners)
        if self.shares_last_suffix and at < last:
            yield self._written({at: f"({slot.number}{slot.suffix})"})
            yield self._written({at: f"({slot.number})", last: f"{slot.number}({slot.suffix})?"})
        else:
            yield self._written({at: f"({slot.term})" if self.joiners else f"({slot.number}{slot.suffix})"})
        if self.is_range:
            yield f"^({slot.term})$"

    def _written(self, captured: dict[int, str]) -> str:
        joiners = [
            f" *(?:{SPELLINGS[joiner]}) *" if joiner in SPELLINGS else loosely(joiner) for joiner in self.joiners
        ]
        terms = [captured.get(at, slot.term) for at, slot in enumerate(self.slots)]
        run = "".join(term + joiner for term, joiner in zip(terms, [*joiners, ""], strict=True))
        if not self.surroundings:
            return NUMBER_START + run + WORD_END
        before, after = ("|".join(dict.fromkeys(map(loosely, side))) for side in zip(*self.surroundings, strict=True))
        return f"^(?:{before}){run}(?:{after})$"


def parts_in_runs(cells: Sequence[Cell], decimal: DecimalMark) -> Claim[PartsFormat] | None:
    """The parts of the runs that most cells have, or of the ranges that stand among single numbers."""
    by_key = _runs_by_key(cells)
    plain = [cell for cell in cells if len(cell.terms) == 1 and not cell.terms[0].before and not cell.after.strip(".")]
    usual = [
        Pattern(joiners, runs, decimal)
        for (joiners, __), runs in by_key.items()
        if len(runs) >= FEWEST_PATTERNED
        and (total(run.cell for run in runs) >= MOSTLY * total(cells) or _lack_only_a_label(runs, cells, plain))
    ]
    # A lone number in a fixed text is all that its cell says, and is no part of it.
    if usual := [
        pattern for pattern in usual if (pattern.joiners or not pattern.surroundings) and not pattern.is_a_code
    ][:MOST_RUNS]:
        return _claim(usual, cells, total(run.cell for run in usual[0].runs))
    ranges = [run for run in by_key.get(((RANGE,), ""), ()) if run.around == ("", "")]
    count = total(run.cell for run in ranges)
    if count < FEWEST_RANGES or count + total(plain) < MOSTLY * total(cells):
        return None
    among_numbers = Pattern((RANGE,), ranges, decimal, plain)
    return _claim([among_numbers], cells, count) if among_numbers.is_range and not among_numbers.is_a_code else None


def _lack_only_a_label(runs: Sequence[Run], cells: Sequence[Cell], plain: Sequence[Cell]) -> bool:
    """Whether all cells have the run but one or two that recur, such as `2500 or more`, whatever rows those fill."""
    are_among_numbers = any(cell.terms[0].number >= 0 for cell in plain) and len(runs[0].terms) == 2
    return len(runs) >= max(MOSTLY * len(cells), len(cells) - 2) and not are_among_numbers


def _claim(patterns: Sequence[Pattern], cells: Sequence[Cell], count: int) -> Claim[PartsFormat] | None:
    first, parts = patterns[0], tuple(part for pattern in patterns for part in pattern.parts())
    if not parts:
        return None
    is_whole = first.is_all_there_is and len(first.runs) + len(first.plain) == len(cells)
    is_bands = first.is_bands and len(first.plain) < FEWEST_PATTERNED
    form = PartsFormat(
        parts=parts, decimal=first.decimal, whole=is_whole, among_numbers=bool(first.plain), bands=is_bands
    )
    if is_bands:
        return from_values(form, _("They are a few ranges that do not overlap, and serve as labels."), proven=False)
    if first.plain:
        evidence = _("Ranges stand among single numbers.")
        return from_values(form, evidence, proven=count >= MANY_RANGES * total(cells))
    if first.is_range:
        return from_values(form, _("They are ranges."), proven=True)
    if RANGE in first.joiners:
        return from_values(form, _("They may be scores, or codes."), proven=False)
    if first.surroundings:
        return from_values(form, _("Each cell has its numbers in the same places."), proven=True)
    return from_values(form, _("The same kind of quantity stands in each cell's text."), proven=True)


def _runs_by_key(cells: Sequence[Cell]) -> dict[Key, list[Run]]:
    """The runs of each kind. A cell with two of one kind counts for neither."""
    uses: Counter[str] = Counter()
    for cell in cells:
        uses.update(dict.fromkeys(map(_joiner, cell.gaps[:-1]), cell.count))
    learned = {gap for gap, count in uses.items() if count >= MOSTLY * total(cells) and len(gap) <= LONGEST_JOINER}
    joiners = JOINERS | learned - {"", ".", ":"}
    by_key = defaultdict[Key, list[Run]](list)
    for cell in cells:
        keyed = [(key, run) for run in _runs(cell, joiners) if any(key := _key(run))]
        for key, run in keyed:
            alike = by_key[key]
            if sum(key == other for other, __ in keyed) == 1:
                alike.append(run)
    return by_key


def _joiner(gap: str) -> str:
    gap = " ".join(gap.split())
    return next((name for name, spellings in SPELLINGS.items() if re.fullmatch(spellings, gap)), gap)


def _runs(cell: Cell, joiners: set[str]) -> Iterator[Run]:
    """The cell's runs, without those that are part of a word or of a longer number, as in `i5` and `9 3/8`."""
    starts = [at for at, term in enumerate(cell.terms) if not at or _joiner(term.before) not in joiners]
    for start, end in pairwise([*starts, len(cell.terms)]):
        before, after = cell.terms[start].before, cell.gaps[end - 1]
        # In `7200 2.5GHz` the space parts two numbers, and in `1 200 kg` it does not.
        term = cell.terms[start]
        is_apart = before == " " and end - start == 1 and term.suffix and not re.match("[0-9]{3}", term.digits)
        is_in_a_word = re.search(r"[a-z]$", before) or (start and before.strip() in ".:," and not is_apart)
        if not is_in_a_word and not (end < len(cell.terms) and after in ".:,") and end - start <= MOST_TERMS:
            yield Run(cell.terms[start:end], cell, (before.strip(), after.strip()) if len(starts) == 1 else None)


def _key(run: Run) -> Key:
    joiners, term = tuple(_joiner(later.before) for later in run.terms[1:]), run.terms[0]
    # In free text, `in` is a word, and a single letter may be anything.
    is_a_unit = (len(term.suffix) > 1 and term.suffix != "in") or term.suffix in ("%", "g", "l")
    return joiners, units.dimension(term.unit) if is_a_unit and not joiners else ""


def _units_in(texts: tuple[str, str]) -> set[str]:
    words = (PERIODS.get(word, word) for word in re.findall(r"[^\W\d_]{2,}", " ".join(texts)))
    return {units.canonical(word) for word in words if units.is_known(word)}

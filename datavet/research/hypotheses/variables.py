"""Classify columns by the part that each can play in a hypothesis."""

from contextlib import suppress
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from datavet.db.names import find_column, words_in
from datavet.errors import Refusal, suggestion
from datavet.meaning.personal import personal_kind
from datavet.research.statistics.design import Array, as_labels, as_numbers, label_of
from datavet.text.translation import _
from datavet.values.vocabulary import suggests, words_for

Kind = Literal["quantity", "count", "two values", "labels", "date", "identifier", "personal", "constant"]
AFFIRMATIVE = ("1", "true", "yes", "y", "on", "sim")
NEGATIVE = ("0", "false", "no", "n", "off", "não")
FEW_BANDS = 5
MOST_LABELS = 30


def kind_of(name: str, cells: "pd.Series[Any]") -> Kind:
    """Return the column's kind, from its values and its name."""
    present = cells.dropna()
    distinct = present.unique()
    if len(distinct) < 3:
        return "two values" if len(distinct) == 2 else "constant"
    if personal_kind(name, [label_of(cell) for cell in distinct[:200]]):
        return "personal"
    if cells.dtype.kind == "M":
        return "date"
    words = words_in(name)
    keys = words_for("identifier", "row_name", "postal_code")
    named = bool(words) and (words[-1] in keys or words[0] in keys or _names_a_subject(words))
    if cells.dtype.kind not in "iuf":
        return (
            "identifier"
            if len(distinct) > max(MOST_LABELS, 0.9 * len(present)) or (named and len(distinct) > 4)
            else "labels"
        )
    numbers = as_numbers(present)
    if (numbers != numbers.round()).any():
        return "quantity"
    numbers_rows = len(distinct) == len(cells) > 10 and numbers.max() < 3 * len(cells)
    if named or (numbers_rows and suggests(name, "numbering", "observation")):
        return "identifier"
    if words and words[-1] in words_for("nominal") and len(distinct) <= MOST_LABELS and abs(numbers).max() < 100:
        return "labels"
    skewed = numbers.min() <= 1 and pd.Series(numbers).skew() > 0.5 and numbers.var() > 0.7 * numbers.mean()  # type: ignore[operator]
    is_count = (
        numbers.min() >= 0
        and not suggests(name, "scale")
        and (suggests(name, "event_count") or (skewed and np.median(numbers) <= 10))
    )
    return "count" if is_count else "quantity"


def _names_a_subject(words: list[str]) -> bool:
    return words[0] in words_for("subject") and set(words[1:]) <= words_for("numbering", "code")


def _has_gap_at(numbers: Array, cut: int) -> bool:
    """Whether the sorted numbers have an unusually wide gap at position `cut`.

    Groups that really differ leave such a gap. Bands that were cut from one distribution do not.
    """
    left, right = numbers[:cut], numbers[cut:]
    reach = max(1, min(len(left), len(right)) // 8)
    width = 2 * reach - 1
    usual = [np.median(side[width:] - side[:-width]) for side in (left, right) if len(side) > width]
    return bool(right[reach - 1] - left[-reach] > 2.5 * max(usual) * (1 + 2 / width))


class Columns:
    """The rows that a plan may look at, with each column's kind. With `show_values` off, no message quotes a cell."""

    def __init__(self, table: pd.DataFrame, group: str | None = None, show_values: bool = True) -> None:
        self.table, self._group, self._show_values = table, group, show_values
        self._ranked: dict[str, Array] = {}

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        kinds = {name: kind_of(name, self.table[name]) for name in self.table.columns}
        return {
            name: "identifier" if name == self._group and kind != "personal" else kind for name, kind in kinds.items()
        }

    def name(self, given: str) -> str:
        """Return the table's own spelling of a column's name."""
        return find_column(given, self.kinds)

    def usable(self, given: str) -> str:
        """Return the table's own spelling of a column's name. Raises `Refusal` if it holds personal data."""
        if self.kinds[name := self.name(given)] == "personal":
            raise Refusal(_("{name} holds personal data. It can only be a cluster.", name=repr(name)))
        return name

    def is_numeric(self, name: str) -> bool:
        return self.table[name].dtype.kind in "iufM"

    def levels(self, name: str) -> list[str]:
        """Return the column's labels in ascending order, but with a word for "yes" last."""
        values = sorted(
            self.table[name].dropna().unique(), key=lambda level: (label_of(level).lower() in AFFIRMATIVE[1:], level)
        )
        return list(map(label_of, values))

    def label_counts(self, name: str) -> "pd.Series[int]":
        """Return the number of rows with each label, the commonest first."""
        return as_labels(self.table[name]).value_counts()

    def find_label(self, name: str, given: object) -> str | None:
        """Return the column's own spelling of a value. A boolean matches yes or no, as YAML reads `Yes` as true."""
        levels, text = self.levels(name), label_of(given).strip()
        with suppress(ValueError):
            text = label_of(float(text)) if self.is_numeric(name) and "." in text else text
        spellings = (AFFIRMATIVE if given else NEGATIVE) if isinstance(given, bool) else (text.lower(),)
        found = [level for level in levels if level == text] or [
            level for level in levels if level.lower() in spellings
        ]
        return found[0] if found else None

    def label(self, name: str, given: object) -> str:
        """Return what `find_label` does. Raises `Refusal` if the column has no such value."""
        if (found := self.find_label(name, given)) is not None:
            return found
        text = label_of(given).strip()
        hint = suggestion(text, self.levels(name)) if self._show_values else ""
        raise Refusal(_("{name} has no value {value}. {hint}", name=repr(name), value=repr(text), hint=hint).strip())

    def is_recoding(self, first: str, second: str) -> bool:
        """Whether one column is the other in other units, under other labels, or cut into bands."""
        ours, theirs = self._ranks(first), self._ranks(second)
        both = ~np.isnan(ours + theirs)
        (few, __), (many, name) = sorted(
            ((ours[both], first), (theirs[both], second)), key=lambda side: len(np.unique(side[0]))
        )
        rows, bands, values = len(few), len(np.unique(few)), len(np.unique(many))
        if rows < 12 or bands < 2:
            return False
        if bands > FEW_BANDS and self.is_numeric(first) and self.is_numeric(second):
            is_alike = bool(abs(np.corrcoef(few, many)[0, 1]) > 0.9995)
            # Otherwise one may still be bands of the other, as whole years are of days.
            if is_alike or values == bands:
                return is_alike
        if len(np.unique(many + 1j * few)) > values:
            return False
        if not self.is_numeric(name) or values == bands:
            return values <= rows / 4
        numbers, places = np.unique(as_numbers(self.table[name])[both], return_index=True)
        cuts = np.flatnonzero(np.diff(few[places])) + 1
        if not len(cuts) == bands - 1 < rows / 4:
            return False
        # Of many cuts, one may fall between two real groups.
        return sum(_has_gap_at(numbers, int(cut)) for cut in cuts) <= len(cuts) // FEW_BANDS

    def is_the_same_variable(self, first: str, second: str) -> bool:
        """Whether either column can stand for the other. A few bands cannot stand for the number that they cut."""
        fewer, more = sorted(self.table[name].nunique() for name in (first, second))
        return first == second or ((fewer == more or fewer > FEW_BANDS) and self.is_recoding(first, second))

    def _ranks(self, name: str) -> Array:
        if name not in self._ranked:
            self._ranked[name] = as_numbers(self.table[name].rank())
        return self._ranked[name]

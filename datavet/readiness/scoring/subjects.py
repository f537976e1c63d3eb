"""Telling a subject with several rows, such as a patient, from a category, such as a region.

A model will meet the same regions again, and other patients. How well a column predicts says nothing of that, so
the target serves here only to tell a numeric code from a quantity.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from datavet.db.frame import UNIT, Frame
from datavet.meaning.records import Meaning
from datavet.meaning.roles import Naming, naming
from datavet.readiness.rules.leaks.association import Numbers

SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 2_000_000
MOST_SAMPLED_AGAIN = 6
"""So many columns with few rows for each value get a sample of whole subjects. The rest use the plain sample."""
MOST_TRAITS = 40
FEWEST_NAMED, FEWEST_UNNAMED = 8, 20
LARGEST_SUBJECT = 0.25
"""Of the rows."""
FEWEST_SHARING = 0.1
"""The share of rows that must have another row of their subject."""
FEW_ROWS_EACH = 5
DENSE, SHORTEST_CODE = 0.7, 4
LEAST_LIKENESS, MOST_PAIRS = 0.3, 1_000
PEOPLE = ("name", "email", "national_id", "phone", "account")
CODE = re.compile(r"\S*[0-9]{2}\S*|[^\W\d_]+[ _#-]?[0-9]+")


def subject_columns(frame: Frame, meanings: Sequence[Meaning]) -> list[str]:
    """The frame's columns whose repeated values each name one subject, the likeliest first."""
    known = {meaning.column: meaning for meaning in meanings}
    target = next((meaning.column for meaning in meanings if meaning.role.value == "target"), None)
    names = [name for name in frame.columns if name in known and _may_name_subjects(frame, known[name])]
    if not names:
        return []
    most = min(SAMPLE_ROWS, max(2_000, SAMPLE_CELLS // len(frame.columns)))
    nearby = {name: _nearby(name, [other for other in frame.columns if other != target]) for name in names}
    outcome = [name for name in frame.columns if name == target]
    frame = frame.only(dict.fromkeys([*names, *chain.from_iterable(nearby.values()), *outcome]))
    sample = frame.sample(most).to_pandas(hidden=True)
    signs = {name: sign for name in names if (sign := _sign(sample[name].dropna(), known[name]))}
    found, thin, plain = [], [], _Rows(sample)
    for name in sorted(signs, key=lambda name: (-signs[name], -sample[name].nunique())):
        rows, traits = plain, nearby[name]
        if len(sample) == most and len(sample) < FEW_ROWS_EACH * sample[name].nunique():
            thin.append(name)
            if len(thin) <= MOST_SAMPLED_AGAIN:
                whole = whole_subjects(frame.only([name, *traits, *outcome]), name, most)
                rows = _Rows(whole.to_pandas(hidden=True))
        if _repeats(rows.table[name].dropna()) and (signs[name] >= 2 or _is_borne_out(rows, name, traits, outcome)):
            found.append(name)
    return found


def _nearby(name: str, names: Sequence[str]) -> list[str]:
    """The columns in which a subject's traits are sought. In a wide table they stand near its code."""
    start = max(0, min(names.index(name) - MOST_TRAITS // 2, len(names) - MOST_TRAITS - 1))
    return [other for other in names[start : start + MOST_TRAITS + 1] if other != name]


def whole_subjects(frame: Frame, name: str, most: int) -> Frame:
    """At most `most` rows, with all those of each subject. A plain sample of a long table holds one row of each."""
    column = frame.columns[name]
    return frame.where(f"{column} IS NOT NULL", column).sample(most, by=column)


def without_copies(table: pd.DataFrame) -> pd.DataFrame:
    """One of each set of rows that a split keeps together anyway."""
    return table.drop_duplicates(UNIT.alias) if UNIT.alias in table else table


def _may_name_subjects(frame: Frame, meaning: Meaning) -> bool:
    role, column = meaning.role, frame.columns[meaning.column]
    is_free = role.value == "feature" or (role.value == "identifier" and role.certainty != "proven")
    is_a_value = meaning.kind.value == "date" or meaning.numbers or meaning.measure or meaning.unit
    if not is_free or is_a_value:
        return False
    # pandas writes whole numbers as floats if their column has a gap.
    return column.type in ("text", "integer", "float")


def _sign(values: "pd.Series[Any]", meaning: Meaning) -> int:
    """3 if the name says that these are subjects, 2 if the cells do, 1 if they may be, and 0 if they are not."""
    if values.dtype.kind == "f" and (values % 1 != 0).any():
        return 0
    counts, named = values.value_counts(), naming(meaning.column)
    if len(counts) < FEWEST_NAMED or counts.iloc[0] > LARGEST_SUBJECT * len(values):
        return 0
    if named == "subject" or (meaning.personal and meaning.personal.value in PEOPLE):
        return 3
    if len(counts) < FEWEST_UNNAMED:
        return 0
    if named == "key":
        return 3
    if pd.api.types.is_numeric_dtype(values):
        return int(named is None and (_stands_in_blocks(values) or _are_numbered(values)))
    return _sign_of_text(counts, named)


def _sign_of_text(counts: "pd.Series[int]", named: Naming | None) -> int:
    has_few_rows_each = counts.sum() <= FEW_ROWS_EACH * len(counts)
    if not _are_codes(counts.index[:200]):
        return int(named is None and has_few_rows_each)
    return 2 if named is None else int(has_few_rows_each and counts.sum() <= 2 * len(counts))


def _are_codes(labels: Iterable[str]) -> bool:
    """Whether labels are such as `P031`, `Team 7` or a hash: numbered, and nearly all begun alike or of one length."""
    cells = list(labels)
    coded = [cell for cell in cells if (CODE.fullmatch(cell) and not cell[0].isdigit()) or _is_a_hash(cell)]
    stems, lengths = Counter(re.split("[0-9]", code)[0] for code in coded), Counter(map(len, coded))
    return max([0, *stems.values(), *lengths.values()]) >= 0.9 * len(cells)


def _is_a_hash(label: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-fA-F-]{8,}", label))


def _stands_in_blocks(values: "pd.Series[Any]") -> bool:
    """Whether the rows of each value come one after another, as those of a numbered subject do."""
    return bool((values != values.shift()).sum() <= 1.1 * values.nunique())


def _repeats(values: "pd.Series[Any]") -> bool:
    sharing = values[values.duplicated(keep=False)]
    return len(sharing) >= FEWEST_SHARING * len(values) and sharing.nunique() >= FEWEST_NAMED


def _has_traits(table: pd.DataFrame, name: str, others: Sequence[str]) -> bool:
    """Whether two other columns, which vary between subjects, stay the same within each, as sex and age do."""
    is_shared = table[name].duplicated(keep=False) & table[name].notna()
    rows = table.loc[is_shared, [name, *others]].sort_values(name, kind="stable")
    subjects = pd.factorize(rows[name])[0]
    is_next_row = subjects[1:] == subjects[:-1]
    traits = 0
    for other in others:
        values = pd.factorize(rows[other], use_na_sentinel=False)[0]
        agrees = values[1:] == values[:-1]
        traits += (
            agrees[is_next_row].mean() >= 0.95 and 0 < pd.Series(values).value_counts(normalize=True).iloc[0] < 0.8
        )
    return traits >= 2


class _Rows:
    """Some rows without copies, and their columns as numbers that can be compared."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.table = without_copies(table)
        self._coded: dict[str, Numbers] = {}

    def coded(self, name: str) -> Numbers:
        """Ranks, from 1 and with 0 for a gap. Labels get a negative number each."""
        if name not in self._coded:
            values = self.table[name]
            if values.dtype.kind in "iufM":
                self._coded[name] = np.asarray(values.rank().fillna(0), dtype=np.float64)
            else:
                self._coded[name] = np.asarray(-2 - pd.factorize(values)[0], dtype=np.float64)
        return self._coded[name]


def _is_borne_out(rows: _Rows, name: str, traits: Sequence[str], outcome: Sequence[str]) -> bool:
    """Whether the other columns show that one which may name subjects does so."""
    values = rows.table[name].dropna()
    is_numeric = pd.api.types.is_numeric_dtype(values)
    if (not is_numeric or _stands_in_blocks(values)) and _has_traits(rows.table, name, traits):
        return True
    others = [rows.coded(other) for other in (*traits, *outcome)] if is_numeric else []
    return bool(others) and _are_numbered(values) and _has_no_order(rows.coded(name), np.stack(others))


def _are_numbered(values: "pd.Series[Any]") -> bool:
    """Whether numbers are written as codes are: an even run such as 1 to 80, or all of one width and not round."""
    counts = values.value_counts().sort_index()
    low, high = int(counts.index[0]), int(counts.index[-1])
    if low < 0:
        return False
    if len(counts) >= DENSE * (high - low + 1):
        # A quantity thins out towards its ends.
        quarters = [part.mean() for part in np.array_split(counts.to_numpy(), 4)]
        return bool(max(quarters) <= 2 * min(quarters))
    return len(str(low)) == len(str(high)) >= SHORTEST_CODE and bool(np.mean(counts.index % 5 == 0) < 0.5)


def _has_no_order(codes: Numbers, others: Numbers) -> bool:
    """Whether rows with one number are alike in the `others`, and rows with neighbouring numbers are not.

    People of 40 resemble those of 41, but patient 40 says nothing of patient 41.
    """
    rows = np.random.default_rng(0).permutation(np.flatnonzero(codes))
    rows = rows[np.argsort(codes[rows], kind="stable")]
    codes = codes[rows]
    same, next_code = np.flatnonzero(codes[1:] == codes[:-1]), np.searchsorted(codes, codes, side="right")
    lower = np.flatnonzero(next_code < len(codes))
    same, lower = (part[:: len(part) // MOST_PAIRS + 1] for part in (same, lower))
    within = _likeness(others[:, rows[same]], others[:, rows[same + 1]])
    between = _likeness(others[:, rows[lower]], others[:, rows[next_code[lower]]])
    is_alike = within >= max(LEAST_LIKENESS, 4.5 / math.sqrt(len(same)))
    return bool(2 * np.sum(is_alike & (between <= within / 2)) > is_alike.sum())


def _likeness(ours: Numbers, theirs: Numbers) -> Numbers:
    """For each coded column, 1 if the paired rows are equal, and about 0 if they differ as any two rows do."""
    is_label = ours[:, 0] < 0

    def distance(others: Numbers) -> Numbers:
        return np.asarray(np.where(is_label, (ours != others).mean(axis=1), ((ours - others) ** 2).mean(axis=1)))

    by_chance = distance(theirs[:, np.random.default_rng(0).permutation(theirs.shape[1])])
    return np.asarray(np.where(by_chance > 0, 1 - distance(theirs) / np.maximum(by_chance, 1e-9), 0), dtype=np.float64)

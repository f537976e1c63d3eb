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
from datavet.readiness.rules.leaks.association import Numbers, correlation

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
    outcome = [target] if target in frame.columns else []
    frame = frame.only(dict.fromkeys([*names, *chain.from_iterable(nearby.values()), *outcome]))
    sample = frame.sample(most).to_pandas(hidden=True)
    signs = {name: sign for name in names if (sign := _sign(sample[name].dropna(), known[name]))}
    found, thin, distinct = [], [], without_copies(sample)
    for name in sorted(signs, key=lambda name: (-signs[name], -sample[name].nunique())):
        table, traits = distinct, nearby[name]
        if len(sample) == most and len(sample) < FEW_ROWS_EACH * sample[name].nunique():
            thin.append(name)
            if len(thin) <= MOST_SAMPLED_AGAIN:
                whole = whole_subjects(frame.only([name, *traits, *outcome]), name, most)
                table = without_copies(whole.to_pandas(hidden=True))
        table = table[[name, *traits, *outcome]].dropna(subset=name)
        if _repeats(table[name]) and (signs[name] >= 2 or _is_borne_out(table, name, traits)):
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


def _has_traits(table: pd.DataFrame, name: str, others: Iterable[str]) -> bool:
    """Whether two other columns, which vary between subjects, stay the same within each, as sex and age do."""
    rows = table[table[name].duplicated(keep=False)].sort_values(name, kind="stable")
    subjects = pd.factorize(rows[name])[0]
    is_next_row = subjects[1:] == subjects[:-1]
    traits = 0
    for other in (column for column in others if column != name):
        values = pd.factorize(rows[other], use_na_sentinel=False)[0]
        agrees = values[1:] == values[:-1]
        traits += (
            agrees[is_next_row].mean() >= 0.95 and 0 < pd.Series(values).value_counts(normalize=True).iloc[0] < 0.8
        )
    return traits >= 2


def _is_borne_out(table: pd.DataFrame, name: str, traits: Sequence[str]) -> bool:
    """Whether the other columns show that one which may name subjects does so."""
    values = table[name]
    if not pd.api.types.is_numeric_dtype(values):
        return _has_traits(table, name, traits)
    if _stands_in_blocks(values) and _has_traits(table, name, traits):
        return True
    return _are_numbered(values) and _has_no_order(table, name)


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
    return len(str(low)) == len(str(high)) >= SHORTEST_CODE and np.mean(counts.index % 5 == 0) < 0.5


def _has_no_order(table: pd.DataFrame, name: str) -> bool:
    """Whether rows with one number are alike, and rows with neighbouring numbers are not.

    People of 40 resemble those of 41, but patient 40 says nothing of patient 41.
    """
    rows = table.sample(frac=1, random_state=0).sort_values(name, kind="stable")
    codes = rows[name].to_numpy()
    same, next_code = np.flatnonzero(codes[1:] == codes[:-1]), np.searchsorted(codes, codes, side="right")
    lower = np.flatnonzero(next_code < len(codes))
    same, lower = (part[:: len(part) // MOST_PAIRS + 1] for part in (same, lower))
    others = rows.drop(columns=name)
    within = _likeness(others.iloc[same], others.iloc[same + 1])
    is_alike = within >= max(LEAST_LIKENESS, 4.5 / math.sqrt(len(same)))
    if not is_alike.any():
        return False
    others = others.loc[:, is_alike]
    between = _likeness(others.iloc[lower], others.iloc[next_code[lower]])
    return bool(np.mean(between <= within[is_alike] / 2) > 0.5)


def _likeness(ours: pd.DataFrame, theirs: pd.DataFrame) -> Numbers:
    """For each column, how paired rows go together: the rank correlation of numbers, and Cohen's kappa of the rest."""

    def of(both: "pd.Series[Any]") -> float:
        if both.dtype.kind in "iufM":
            return correlation(*np.split(both.rank().fillna(0).to_numpy(dtype=float), 2))
        labels = pd.factorize(both, use_na_sentinel=False)[0]
        chance = ((np.bincount(labels) / len(labels)) ** 2).sum()
        return float((np.equal(*np.split(labels, 2)).mean() - chance) / max(1 - chance, 1e-9))

    return np.array([of(both) for __, both in pd.concat([ours, theirs]).items()])

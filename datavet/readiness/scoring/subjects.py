"""Telling a subject with several rows, such as a patient, from a category, such as a region.

A model will meet the same regions again, and other patients. How well a column predicts says nothing of that, so
the target plays no part here.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from datavet.db.frame import UNIT, Frame
from datavet.meaning.records import Meaning
from datavet.meaning.roles import Naming, naming

SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 2_000_000
MOST_CANDIDATES = 6
MOST_TRAITS = 40
FEWEST_NAMED, FEWEST_UNNAMED = 8, 20
LARGEST_SUBJECT = 0.25
"""Of the rows."""
FEWEST_SHARING = 0.1
"""The share of rows that must have another row of their subject."""
FEW_ROWS_EACH = 5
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
    traits = [name for name in frame.columns if name != target][:MOST_TRAITS]
    frame = frame.only(dict.fromkeys([*names, *traits]))
    sample = frame.sample(most).to_pandas(hidden=True)
    signs = {name: sign for name in names if (sign := _sign(sample[name].dropna(), known[name]))}
    found = []
    for name in sorted(signs, key=lambda name: (-signs[name], -sample[name].nunique()))[:MOST_CANDIDATES]:
        is_thin = len(sample) == most and len(sample) < FEW_ROWS_EACH * sample[name].nunique()
        table = whole_subjects(frame, name, most).to_pandas(hidden=True) if is_thin else sample
        table = without_copies(table.dropna(subset=name))
        if _repeats(table[name]) and (signs[name] >= 2 or _has_traits(table, name, traits)):
            found.append(name)
    return found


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
    if column.type == "float":
        # pandas writes whole numbers as floats if their column has a gap.
        return naming(meaning.column) in ("subject", "key") and not frame.count(f"{column} <> round({column})", column)
    return column.type in ("text", "integer")


def _sign(values: "pd.Series[Any]", meaning: Meaning) -> int:
    """3 if the name says that these are subjects, 2 if the cells do, 1 if they may be, and 0 if they are not."""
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
        return int(named is None and _stands_in_blocks(values))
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

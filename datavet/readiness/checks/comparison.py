"""What the user's own test table shares with the training rows, and where it differs from them."""

import math
from collections.abc import Iterator, Sequence

from datavet.db.column_stats import Counts
from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame, as_text, computed, fingerprint
from datavet.meaning.records import Meaning
from datavet.readiness.findings import Finding, by_share
from datavet.readiness.repeats import CORRELATION_ALLOWANCE
from datavet.readiness.scoring.subjects import subject_columns
from datavet.recipes.contract.alarms import Alarm, Report
from datavet.text.formatting import counted, percent
from datavet.text.translation import _


def shared_rows(train: Frame, test: Frame, used: Sequence[str]) -> Iterator[Finding]:
    """Test rows that equal a training row in every column that feeds a feature."""
    if not used or not (count := _also_in(train, test, used)):
        return
    expected = test.size * train.size * math.prod(_chance_of_agreeing(ColumnView(train, name).counts) for name in used)
    is_chance = count <= CORRELATION_ALLOWANCE * expected
    yield Finding(
        kind="shared_rows",
        column=None,
        severity="low" if is_chance else by_share(count, test.size, medium=0.01, high=0.1),
        evidence=_(
            "A training row has the same features as {rows} ({share}).",
            rows=counted(count, "test row"),
            share=percent(count, test.size),
        ),
        count=count,
        advice=_("With so few possible rows, chance explains that.")
        if is_chance
        else _("A model is tested on rows that it has seen. Remove them from one of the two tables."),
        incidental=is_chance,
        rule="shared_rows",
    )


def shared_subjects(train: Frame, test: Frame, meanings: Sequence[Meaning]) -> Iterator[Finding]:
    """Subjects and identifiers that both tables have. Row counters start again in each table, and prove nothing."""
    identifiers = [
        meaning.column for meaning in meanings if meaning.role.value == "identifier" and meaning.column in train.columns
    ]
    for name in dict.fromkeys([*subject_columns(train, meanings)[:1], *identifiers]):
        column = test.columns[name]
        if not _counts_rows(train, name) and (
            count := _also_in(train, test.where(f"{column} IS NOT NULL", column), [name])
        ):
            yield Finding(
                kind="repeated_entities",
                column=train.columns[name].origin,
                severity=by_share(count, test.size, medium=0.01, high=0.2),
                evidence=_(
                    "It seems to name a subject, and the training table has the subject of {rows} ({share}).",
                    rows=counted(count, "test row"),
                    share=percent(count, test.size),
                ),
                count=count,
                advice=_("If the model is for subjects that it has not seen, keep each subject in one table."),
                rule="shared_subjects",
            )


def drift(report: Report, origins: dict[str, str], masked: set[str | None]) -> Iterator[Finding]:
    """A finding for each column on which the test table fails what was learned from the training rows."""
    failed: dict[str, list[Alarm]] = {}
    for alarm in report.alarms:
        if alarm.level != "note" and alarm.column:
            failed.setdefault(origins.get(alarm.column, alarm.column), []).append(alarm)
    for name, (first, *__) in failed.items():
        yield Finding(
            kind="drift",
            column=name,
            severity="medium",
            evidence=_("Its values are not like those of the training rows.") if name in masked else first.evidence,
            count=first.rows,
            advice=_("Check that both tables were made in the same way."),
            rule="drift",
        )


def _keys(frame: Frame, names: Sequence[str]) -> str:
    """A query for a hash of each row's cells. A whole number may be a float in one of the tables."""
    texts = [as_text(frame.columns[name]) for name in names]
    key = computed(fingerprint(texts), "integer", *texts)
    return f"SELECT {key} AS key FROM {frame.rows(key)}"


def _also_in(train: Frame, test: Frame, names: Sequence[str]) -> int:
    return int(train.db.value(f"SELECT count(*) FROM ({_keys(test, names)}) WHERE key IN ({_keys(train, names)})"))


def _chance_of_agreeing(counts: Counts) -> float:
    """That two rows have the same cell. One pair is added, since none need have been seen."""
    pairs = sum(n * (n - 1) for n in (*counts.values.values(), counts.missing))
    return min(1, (pairs + 2) / max(1, counts.rows * (counts.rows - 1)))


def _counts_rows(frame: Frame, name: str) -> bool:
    column = frame.columns[name]
    is_a_run = f"min({column}) IN (0, 1) AND count(DISTINCT {column}) >= 0.95 * greatest(max({column}), count(*))"
    return column.type == "integer" and bool(frame.db.value(f"SELECT {is_a_run} FROM {frame.rows(column)}"))

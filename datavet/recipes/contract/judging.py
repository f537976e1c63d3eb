"""Judging a later file's counts against the contract."""

from collections.abc import Callable, Collection, Iterable
from itertools import chain

import numpy as np

from datavet.recipes.contract.alarms import LEVELS, Alarm, ColumnSummary, Report
from datavet.recipes.contract.counts import Counts
from datavet.recipes.contract.judges import between, dates, labels, numbers
from datavet.recipes.contract.judges.gaps import gaps
from datavet.recipes.contract.judges.reading import reading_alarms
from datavet.recipes.contract.judges.segments import within_segments
from datavet.recipes.contract.judges.stuck import filled_gaps, new_code, stuck, stuck_personal_date
from datavet.recipes.contract.later_column import Alarms, LaterColumn, LaterFile
from datavet.recipes.contract.records import NO_CONTRACT
from datavet.recipes.recipe import Recipe
from datavet.text.formatting import listed
from datavet.text.translation import _, language


def judge(recipe: Recipe, counts: Counts, ignore: Collection[str] = (), further: Iterable[Alarm] = ()) -> Report:
    """Return the verdict. `ignore` holds keys of alarms, or whole kinds. `further` are ranked with the contract's."""
    file, unwanted = LaterFile.of(recipe.contract or NO_CONTRACT, counts), {key.casefold() for key in ignore}

    def is_ignored(alarm: Alarm) -> bool:
        return not unwanted.isdisjoint([alarm.key.casefold(), alarm.kind])

    alarms = [*further, *reading_alarms(recipe, counts), *_absent_columns(file)]
    for column in file.columns.values():
        alarms += _of_a_column(column, is_ignored)
    suspects = {alarm.column for alarm in alarms if alarm.level != "note"}
    alarms += [*between.repeats(file), *between.relations(file, suspects), *between.parted_columns(file, suspects)]
    if not suspects:
        alarms += between.collapsed_score(file)
    alarms = [alarm.model_copy(update={"harm": _harm(file, alarm)}) for alarm in alarms]
    alarms.sort(key=lambda alarm: (-LEVELS.index(alarm.level), -(alarm.harm or 0), -alarm.rows))
    return Report(
        file=listed(counts.files, 3),
        rows=counts.rows,
        alarms=tuple(alarm for alarm in alarms if not is_ignored(alarm)),
        ignored=tuple(filter(is_ignored, alarms)),
        score=file.effects.scored[0] if file.effects.scored else None,
        columns=tuple(map(_summary, file.columns.values())),
        notes=counts.notes,
        language=language(),
    )


def _of_a_column(column: LaterColumn, is_ignored: Callable[[Alarm], bool]) -> Alarms:
    """One fault trips many judges, so a column gets one alarm for its gaps and one for its values.

    That is the first of the gravest level. The judges that name a cause come before those that see only a change.
    An ignored alarm silences the others that its rows explain, and not those about far more rows.
    """
    of_values = chain(
        dates.day_for_month(column),
        labels.cut_short(column),
        stuck(column),
        stuck_personal_date(column),
        numbers.negative(column),
        within_segments(column, "size"),
        numbers.other_scale(column),
        numbers.out_of_range(column),
        dates.years_late(column),
        between.swapped(column),
        filled_gaps(column),
        new_code(column),
        numbers.precision(column),
        labels.other_pattern(column),
        labels.new_labels(column),
        numbers.earlier_dates(column),
        dates.other_hours(column),
        dates.absent_period(column),
        numbers.old_dates(column),
        numbers.moved_numbers(column),
        labels.absent_labels(column),
        labels.moved_labels(column),
        within_segments(column, "rank"),
    )
    of_gaps = chain(gaps(column), () if column.is_target else within_segments(column, "gaps"))
    for alarms in (of_gaps, of_values if column.counts.present else ()):
        explained = None
        for alarm in sorted(alarms, key=lambda alarm: -LEVELS.index(alarm.level)):
            if explained is None or (alarm.level != "note" and alarm.rows > 2 * explained):
                yield alarm
                if not is_ignored(alarm):
                    break
                explained = alarm.rows


def _absent_columns(file: LaterFile) -> Alarms:
    """A file that lacks a column which a feature needs is refused. The time of the split is not always among them."""
    if (clock := file.contract.column(file.contract.clock)) and clock.name not in file.columns:
        evidence = _("The file lacks this column, so its dates were not checked.")
        yield Alarm(kind="absent_column", column=clock.origin, level="note", evidence=evidence, rows=file.counts.rows)


def _harm(file: LaterFile, alarm: Alarm) -> float | None:
    is_of_a_feature = alarm.column != file.contract.target and alarm.kind != "repeated_keys"
    return file.effects.harm(alarm.column) if is_of_a_feature else None


def _summary(column: LaterColumn) -> ColumnSummary:
    has_mean = column.known.numbers and column.is_present.any()
    return ColumnSummary(
        column=column.name,
        missing=round(1 - column.counts.present / max(1, column.file.counts.rows), 6),
        mean=float(f"{np.sum(column.numbers / column.is_present.sum(), where=column.is_present):.6g}")
        if has_mean
        else None,
        distance=round(column.distance[0], 4) if len(column.bins[0]) and column.counts.present else None,
    )

"""Alarms about what held between rows, and between columns."""

from collections.abc import Collection

import numpy as np

from datavet.recipes.contract.alarms import Alarm, AlarmKind, Level
from datavet.recipes.contract.chance import MARGIN, SURE, UNLIKELY, correlation, exceeds
from datavet.recipes.contract.counts import Tally
from datavet.recipes.contract.figures import distances
from datavet.recipes.contract.later_column import LARGE_MOVE, Alarms, LaterColumn, LaterFile
from datavet.recipes.contract.records import Key
from datavet.recipes.contract.wording import rows_text
from datavet.text.formatting import figure, listed, percent, score_text
from datavet.text.translation import _

FEWEST_FOR_A_LAW = 100
"""A key or an order of dates that held in so many rows is broken by one row."""
LEAST_Z = 5


def repeats(file: LaterFile) -> Alarms:
    """Where whole rows repeat, their keys do too, which is no further news."""
    found = [
        (key, tally) for at, key in enumerate(file.contract.keys) if (tally := file.counts.tallies.get(f"repeats:{at}"))
    ]
    copies = 0
    for key, tally in [(key, tally) for key, tally in found if key.kind == "row"][:1]:
        if tally.count and (level := _level_of_repeats(file, key, tally)):
            copies = tally.count if level == "broken" else 0
            evidence = _("Copies of an earlier row in {rows}.", rows=rows_text(tally))
            yield _alarm("repeated_rows", None, level, evidence, tally, key.repeats / file.contract.rows)
    for key, tally in found:
        is_news = tally.count > copies or key.kind == "identifier"
        if key.kind != "row" and tally.count and is_news and (level := _level_of_repeats(file, key, tally)):
            names = listed(map(repr, key.columns))
            evidence = _("An earlier row has the same {columns} in {rows}.", columns=names, rows=rows_text(tally))
            yield _alarm(
                "repeated_keys",
                _origin(file, key.columns[-1]),
                level,
                evidence,
                tally,
                key.repeats / file.contract.rows,
            )


def _level_of_repeats(file: LaterFile, key: Key, tally: Tally) -> Level | None:
    rows = file.contract.rows
    if key.kind == "identifier" and rows >= FEWEST_FOR_A_LAW:
        return "broken"
    # Rows that agree by chance are a larger share of a longer file.
    usual = (key.repeats + 1) / rows * max(1, tally.among / rows)
    # A clock that is set back repeats an hour.
    slack = 0.005 if key.kind == "moment" or key.repeats else 0
    if exceeds(tally.count, tally.among, min(2 * usual, usual + 0.15) + slack, rows):
        return "broken"
    return None if key.repeats else "note"


def relations(file: LaterFile, suspects: Collection[str | None]) -> Alarms:
    """An alarm names a column that has an alarm already, if one of the relation's has."""
    contract = file.contract
    for at, relation in enumerate(contract.relations):
        if not (tally := file.counts.tallies.get(f"relation:{at}")) or not tally.count:
            continue
        usual, origins = relation.broken_share, [_origin(file, name) for name in relation.columns]
        is_a_wait = relation.comparison == ">=" and bool(relation.times and relation.constant)
        is_a_law = relation.comparison == "=" or (bool(relation.times) and not is_a_wait)
        origins = origins[::-1] if is_a_wait else origins
        if is_a_wait and any(name in suspects for name in origins):
            continue
        level: Level = "note"
        # The rounding that an equation allows was itself learned, so a short table may have missed its worst case.
        is_settled = contract.rows >= FEWEST_FOR_A_LAW * (10 if relation.comparison == "=" else 1)
        if is_a_law and not usual and (is_settled or exceeds(tally.count, tally.among, 0, contract.rows, UNLIKELY)):
            level = "broken"
        elif exceeds(tally.count, tally.among, 2 * usual, contract.rows):
            # Two numbers that each go their own way may have kept their order by luck.
            may_cross = not (is_a_law or is_a_wait) and any(
                file.columns[name].wanders for name in relation.columns if name in file.columns
            )
            level = "drifted" if may_cross else "broken"
        evidence = _("{relation} fails in {rows}.", relation=relation.describe(), rows=rows_text(tally))
        yield _alarm(
            "relation", next((name for name in origins if name in suspects), origins[0]), level, evidence, tally, usual
        )
    for at, dependency in enumerate(contract.dependencies):
        if (tally := file.counts.tallies.get(f"dependency:{at}")) and tally.count:
            origins = [_origin(file, name) for name in (dependency.column, dependency.key)]
            is_broken = tally.count >= 0.05 * tally.among and exceeds(tally.count, tally.among, 0, contract.rows)
            evidence = _(
                "{key} always settled {column}, and does not in {rows}.",
                key=repr(dependency.key),
                column=repr(dependency.column),
                rows=rows_text(tally),
            )
            column = next((name for name in origins if name in suspects), origins[0])
            yield _alarm("relation", column, "broken" if is_broken else "note", evidence, tally, 0)


def parted_columns(file: LaterFile, suspects: Collection[str | None]) -> Alarms:
    """A column that no longer goes with its partner may have been sorted or joined apart from its rows."""
    parted = {}
    for name, column in file.columns.items():
        other, usual = column.known.partner or ("", 1)
        if not (partner := file.columns.get(other)) or column.may_be_anything:
            continue
        if {column.known.origin, partner.known.origin}.isdisjoint(suspects):
            now, rows = (
                correlation(column.numbers, partner.numbers),
                int((column.is_present & partner.is_present).sum()),
            )
            lost, error = 1 - now / usual, (1 / max(1, rows) + 1 / column.usual_cells) ** 0.5
            if lost >= max(0.7, MARGIN * column.habit("together") + 0.2) and lost * abs(usual) >= LEAST_Z * error:
                parted[name] = other, usual, now
    for name, (other, usual, now) in parted.items():
        # If the partner has also lost a third column, it is the one that changed.
        if other not in parted or parted[other][0] == name:
            column = file.columns[name]
            before, after = (_("correlation {value}", value=score_text(value)) for value in (usual, now))
            evidence = _(
                "It no longer goes with {other}: {after}, against {before} before.",
                other=repr(other),
                before=score_text(usual),
                after=after,
            )
            tally = column.tally_of(column.is_present, [file.columns[other]])
            yield column.alarm("relation", "drifted", evidence, tally, before, after).model_copy(update={"shares": ()})


def swapped(column: LaterColumn) -> Alarms:
    """Two steady columns have each moved far, and onto the other's old values."""
    if not _has_left_its_values(column):
        return
    for other in column.file.columns.values():
        if other is not column and _has_left_its_values(other) and _fits(column, other) and _fits(other, column):
            assert column.known.numbers
            evidence = _("It seems to have changed places with {other}.", other=repr(other.name))
            medians = column.known.numbers.median, float(np.nanmedian(column.numbers))
            before, after = (_("median {value}", value=figure(median)) for median in medians)
            yield column.alarm(
                "swapped", "drifted", evidence, column.tally_of(column.is_present, [other]), before, after
            )
            return


def _has_left_its_values(column: LaterColumn) -> bool:
    if not column.known.numbers or column.wanders or column.may_be_anything:
        return False
    distance, surprise = column.distance
    return surprise >= SURE and distance >= max(LARGE_MOVE, MARGIN * column.habit("distance") + 0.05)


def _fits(column: LaterColumn, other: LaterColumn) -> bool:
    """Whether its values are far nearer to the other's old ones than to its own."""
    assert other.known.numbers
    usual, places = other.bins[0], np.searchsorted(other.known.numbers.edges, column.numbers[column.is_present])
    counts = np.bincount(places, minlength=len(usual)).astype(float)
    return bool(distances(counts[None], usual, is_ordered=True)[0][0] <= column.distance[0] / 3)


def collapsed_score(file: LaterFile) -> Alarms:
    """Where the target wanders, much of the expected score came from telling periods apart, and one file has one."""
    baseline, target = file.contract.baseline, file.columns.get(file.contract.target or "")
    if not baseline or not target or not file.effects.scored or target.wanders or target.may_be_anything:
        return
    score, agreement, error = file.effects.scored
    if agreement <= baseline.agreement / 4 and baseline.agreement - agreement >= max(
        0.25, LEAST_Z * error + baseline.doubt
    ):
        before, after = (f"{score.metric} {score_text(value)}" for value in (score.expected, score.value))
        evidence = _("The features no longer predict it.") + f" {score}"
        alarm = target.alarm("score", "drifted", evidence, target.tally_of(target.is_present), before, after)
        yield alarm.model_copy(update={"shares": ()})


def _origin(file: LaterFile, name: str) -> str:
    column = file.contract.column(name)
    return column.origin if column else name


def _alarm(kind: AlarmKind, column: str | None, level: Level, evidence: str, tally: Tally, usual: float) -> Alarm:
    return Alarm(
        kind=kind,
        column=column,
        level=level,
        evidence=evidence,
        rows=tally.count,
        examples=tally.examples,
        before=percent(usual),
        after=percent(tally.count, tally.among),
    )

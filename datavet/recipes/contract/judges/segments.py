"""Alarms about a column within one label of another, such as one region's sales."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from datavet.recipes.contract.alarms import Alarm, AlarmKind, Level
from datavet.recipes.contract.chance import MARGIN
from datavet.recipes.contract.figures import LEAST_SPREAD, SEGMENT_STEPS, beyond_the_rest, figure_of
from datavet.recipes.contract.judges.numbers import factor_text, harmless
from datavet.recipes.contract.later_column import Alarms, LaterColumn, Mask
from datavet.recipes.contract.records import Segments
from datavet.recipes.contract.wording import rows_text
from datavet.text.formatting import figure, percent, shown
from datavet.text.translation import _

FEWEST_CELLS = 3
LEAST_Z = 5.5
FEWEST_FOR_A_UNIT = 10
PLAIN_FACTOR = 1.5
"""In powers of ten."""


@dataclass(frozen=True)
class Move:
    segments: Segments
    label: str
    rows: Mask
    mean: float
    z: float


def within_segments(column: LaterColumn, *figures: str) -> Alarms:
    """Yield an alarm for the segment that moved most surely in one of these figures."""
    if column.may_be_anything:
        return
    moves = [move for found in column.known.segments if found.figure in figures for move in _moves(column, found)]
    if moves:
        yield _alarm(column, max(moves, key=lambda move: move.z))


def _moves(column: LaterColumn, segments: Segments) -> Iterator[Move]:
    if not (by := column.file.columns.get(segments.by)):
        return
    values = figure_of(segments.figure, column.numbers, column.known.numbers)
    places, (labels, label_of_row) = {label: at for at, label in enumerate(segments.usual)}, by.segments
    codes = np.where(np.isnan(values), -1, np.array([places.get(label, -1) for label in labels])[label_of_row])
    cells, sums = (np.bincount(codes + 1, of, len(places) + 1)[1:] for of in (None, np.nan_to_num(values)))
    usual_cells, usual, spreads = np.array(list(segments.usual.values())).T
    means = np.where(cells >= FEWEST_CELLS, sums / cells.clip(1), np.nan)
    own = np.fmin(np.abs(beyond_the_rest((means - usual)[None])[0]), np.abs(means - usual))
    errors = spreads.clip(LEAST_SPREAD[segments.figure]) * np.sqrt(1 / cells.clip(1) + 1 / usual_cells)
    least = max(SEGMENT_STEPS[segments.figure], MARGIN * segments.moves + SEGMENT_STEPS[segments.figure] / 3)
    for at in np.flatnonzero((own >= least) & (own >= LEAST_Z * errors)):
        rows = codes == at
        if segments.figure == "gaps":
            is_general = means[at] > usual[at]
        else:
            # A few odd cells move the mean, and not the median.
            is_general = abs(np.median(values[rows]) - usual[at]) >= 0.8 * least
        if is_general:
            yield Move(segments, list(places)[at], rows, float(means[at]), float(own[at] / errors[at]))


def _alarm(column: LaterColumn, move: Move) -> Alarm:
    by, usual = column.file.columns[move.segments.by], move.segments.usual[move.label][1]
    tally = column.tally_of(move.rows & ~column.is_present if move.segments.figure == "gaps" else move.rows, [by])
    where = _("Where {column} is {label}", column=repr(by.name), label=shown(move.label))
    kind: AlarmKind
    level: Level
    if move.segments.figure == "size":
        # A few rows of a long tail may be one burst, such as the mails of one thread.
        is_sure = move.rows.sum() >= FEWEST_FOR_A_UNIT or abs(move.mean - usual) >= PLAIN_FACTOR
        kind, level = "scale", "broken" if is_sure else "drifted"
        before, after = (
            _("typically {value}", value=figure(float(f"{10**power:.3g}"))) for power in (usual, move.mean)
        )
        evidence = _(
            "{where}, the values of {rows} are {factor}.",
            where=where,
            rows=rows_text(tally),
            factor=factor_text(move.mean - usual),
        )
    elif move.segments.figure == "gaps":
        kind, level = "gaps", "broken" if usual <= 0.02 and move.mean >= 0.9 else "drifted"
        before, after = (_("{share} missing", share=percent(share)) for share in (usual, move.mean))
        evidence = _(
            "{where}, {after} of the cells are missing, against {before} before.",
            where=where,
            after=percent(move.mean),
            before=percent(usual),
        )
    else:
        kind, level = "drift", column.level_of_a_move()
        before, after = (_("percentile {rank}", rank=round(100 * rank)) for rank in (usual, move.mean))
        evidence = _(
            "{where}, the values of {rows} moved from {before} to {after}.",
            where=where,
            rows=rows_text(tally),
            before=before,
            after=after,
        )
        evidence += f" {harmless(column)}" if level == "note" else ""
    return column.alarm(kind, level, evidence, tally, before, after)

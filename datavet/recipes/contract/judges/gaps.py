"""Alarms about a column's empty cells."""

from datavet.recipes.contract.alarms import Level
from datavet.recipes.contract.chance import MARGIN, exceeds
from datavet.recipes.contract.later_column import Alarms, LaterColumn
from datavet.recipes.contract.limits import is_past_a_limit
from datavet.recipes.contract.wording import cells_text
from datavet.text.formatting import percent
from datavet.text.translation import _

NEARLY_FULL = 0.02


def gaps(column: LaterColumn) -> Alarms:
    """Cells that could not be read have an alarm of their own. A target may well be unknown yet."""
    tally, contract = column.tally("gaps"), column.file.contract
    lost = column.tally("unreadable").count + column.tally("unparsed").count
    usual, share = column.known.missing / contract.rows, tally.count / max(1, tally.among)
    before, after = (_("{share} missing", share=percent(part)) for part in (usual, share))
    if column.is_target:
        if not usual and lost < tally.count < tally.among:
            evidence = _("Gaps in {cells}. The first table had none.", cells=cells_text(tally))
            yield column.alarm("gaps", "note", evidence, tally, before, after)
        return
    if tally.count > lost and (level := _level(column, tally.count - lost, usual)):
        if column.known.missing:
            evidence = _("Gaps in {cells}, against {usual} before.", cells=cells_text(tally), usual=percent(usual))
        else:
            evidence = _("Gaps in {cells}. The first table had none.", cells=cells_text(tally))
        yield column.alarm("gaps", level, evidence, tally, before, after)
    elif usual and exceeds(
        column.counts.present, tally.among, _allowed(1 - usual, column.habit("filled"), 0.15), contract.rows
    ):
        evidence = _("Gaps in {cells}, against {usual} before.", cells=cells_text(tally), usual=percent(usual))
        level = "note" if column.known.is_calendar else column.level_of_a_move()
        yield column.alarm("drift", level, evidence, column.tally_of(column.is_present), before, after)


def _allowed(usual: float, furthest: float, slack: float) -> float:
    return usual + MARGIN * max(0, furthest - usual) + slack


def _level(column: LaterColumn, count: int, usual: float) -> Level | None:
    rows, contract = column.file.counts.rows, column.file.contract
    if not usual:
        is_past = is_past_a_limit(contract, column.known, "gaps", count, rows)
        return "broken" if is_past or exceeds(count, rows, 0, contract.rows) else "note"
    furthest = max(usual, column.habit("gaps"))
    if column.file.is_briefer_than_any_period and "gaps" in column.known.habits:
        furthest = 1
    # It is broken when it is empty, if it was never anywhere near that.
    if count == rows and 1 - furthest >= (1 - usual) / 3 and exceeds(count, rows, furthest, contract.rows):
        return "broken"
    if exceeds(count, rows, _allowed(usual, furthest, min(0.1, 0.01 + 2 * usual)), contract.rows):
        return "broken" if furthest <= NEARLY_FULL and count >= 0.1 * rows else "drifted"
    return "note" if exceeds(count, rows, usual + 0.05, contract.rows) else None

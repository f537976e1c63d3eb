"""Say what was assumed about the rows, and warn when the split does not suit the table."""

from datavet.db.names import match_name
from datavet.errors import InputError
from datavet.research.dependent_rows import is_a_clock
from datavet.research.hypotheses.study_design import StudyDesign
from datavet.research.hypotheses.variables import Columns
from datavet.research.request import StudyRequest
from datavet.research.row_order import POSITION
from datavet.research.sealing import SealedSplit, SplitRule
from datavet.text.formatting import counted
from datavet.text.translation import _

FEWEST_USEFUL_ROWS = 100
FEWEST_USEFUL_GROUPS = 10


def refuse_a_follow_up_as_the_time(columns: Columns, time: str, subject: str | None, request: StudyRequest) -> None:
    """Raise `InputError` if the time says how long each row was followed, and so is part of its outcome."""

    def is_among(given: str | None, *names: str) -> bool:
        return bool(given and match_name(given, names))

    is_refused = any(is_among(stated.duration, time) for stated in request.stated)
    outcomes = [stated.outcome for stated in request.stated] or [request.outcome or ""]
    flags = [pair.flag for pair in StudyDesign(columns).survival if pair.duration == time]
    if flags and any(not outcome or is_among(outcome, time, *flags) for outcome in outcomes):
        is_refused = is_refused or not is_a_clock(columns, time, subject)
    if is_refused:
        raise InputError(
            _(
                "{name} is how long each row was followed, and --time is for the moment at which a row was measured. "
                "Leave --time out. Research then finds the time to the event by itself, or you can state it in a "
                "hypothesis, with `duration: {column}`.",
                name=repr(time),
                column=time,
            )
        )


def dependence_warnings(found: SplitRule, split: SplitRule, is_stated: bool) -> list[str]:
    """Return what a run says of the subject and the time that it `found`, and of a split that its ledger keeps."""
    said = []
    if found.group:
        said.append(_("Rows are repeated for each {name}, so it is taken as the subject.", name=repr(found.group)))
    if found.time == POSITION:
        said.append(_("Rows resemble their neighbours, so their order in the file is taken as the time."))
    elif found.time:
        said.append(_("Rows that are close in {name} are alike, so it is taken as the time.", name=repr(found.time)))
    if said:
        said.append(_("To overrule that, use --group, --time or --independent."))
    if split != found and not is_stated:
        kept = _("An earlier run explored this table, so the same rows stay sealed: {part}.", part=split)
        if split != SplitRule():
            return [kept]
        advice = _(
            "A chance pattern can then show in both halves, so new proposals are corrected for every pair of columns "
            "that was explored. --group or --time splits the table anew."
        )
        said += [kept, advice]
    return [" ".join(said)] if said else []


def panel_warnings(sealed: SealedSplit, subject: str | None) -> list[str]:
    """Return a warning if a split by time leaves the same subjects on both sides."""
    if sealed.rule.group or not (sealed.rule.time and subject):
        return []
    return [
        _(
            "Each {name} is followed over time, so the later half has the same ones. It cannot confirm what only "
            "differs between them: for that, name the subject too (--group).",
            name=repr(subject),
        )
    ]


def halving_warnings(rows: int) -> list[str]:
    """Return a warning if a table of this many rows is too small to halve."""
    if rows >= 2 * FEWEST_USEFUL_ROWS:
        return []
    return [
        _(
            "The table is too small to split usefully: half of its {rows} can show only large effects. Hypotheses "
            "stated beforehand, with --hypotheses, use all rows.",
            rows=counted(rows, "row"),
        )
    ]


def few_groups_warnings(columns: Columns, sealed: SealedSplit) -> list[str]:
    """Return a warning if too few groups are sealed to show any but large effects."""
    group = sealed.rule.group
    if not group or (groups := columns.table[group].nunique()) >= FEWEST_USEFUL_GROUPS:
        return []
    return [
        _(
            "The table is too small to split usefully: about {count} values of {name} on each side can show only "
            "large effects. Hypotheses stated beforehand, with --hypotheses, use all rows.",
            count=groups,
            name=repr(group),
        )
    ]

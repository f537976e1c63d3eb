"""The decisions that can take effect on a finding, each under a label that says what it does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from datavet.readiness.choices.records import Choices
from datavet.readiness.findings import USER, Finding
from datavet.readiness.kinds import KINDS
from datavet.readiness.policy import leaves_column_out, twins_of
from datavet.readiness.report.verdict import JudgedFinding
from datavet.text.formatting import numeral
from datavet.text.translation import _


@dataclass(frozen=True)
class Button:
    label: str
    accepts: bool
    findings: tuple[Finding, ...]
    """All that must be decided for the label to come true."""
    sets_use: bool = False
    """The finding has no step, so it is answered by the `use` of its column."""

    def pressed(self, choices: Choices) -> Choices:
        if self.sets_use:
            return choices.using(self.findings[0].column or "", not self.accepts)
        return choices.deciding(self.findings, self.accepts)


def buttons_of(judged: JudgedFinding, among: Sequence[JudgedFinding]) -> list[Button]:
    """The buttons of one of a result's findings."""
    finding = judged.finding
    if finding.is_beyond_decision:
        return []
    if finding.is_about_use:
        return [*_leaving_out(judged), *_using(judged, among)]
    return list(_repairing(judged, among))


def taken_back(
    twins: Sequence[Finding], chosen: Choices, earlier: Choices, earlier_findings: Sequence[JudgedFinding]
) -> Choices:
    """The choices without what was decided on a finding and its twins since an earlier result.

    The earlier result tells which findings were decided with it, and under which keys.
    """
    keys = {twin.suffixed_key for twin in twins}
    same = (judged for judged in earlier_findings if judged.finding.suffixed_key in keys)
    buttons = (button for judged in same for button in buttons_of(judged, earlier_findings))
    return chosen.with_word_of(earlier, [*twins, *(decided for button in buttons for decided in button.findings)])


def bulk_buttons(shown: Sequence[JudgedFinding], among: Sequence[JudgedFinding]) -> list[Button]:
    """Those that accept and refuse the open offers that are shown, if there are several."""
    offers = [
        judged.finding
        for judged in shown
        if judged.is_open and judged.finding.has_a_repair and not judged.finding.traits.is_decided_alone
    ]
    if len(offers) < 2:
        return []
    found = [other.finding for other in among]
    decided, count = tuple(twin for offer in offers for twin in twins_of(offer, found)), numeral(len(offers))
    return [
        Button(_("Accept these {count} offers", count=count), True, decided),
        Button(_("Refuse these {count} offers", count=count), False, decided),
    ]


def _repairing(judged: JudgedFinding, among: Sequence[JudgedFinding]) -> Iterator[Button]:
    finding, outcome = judged.finding, judged.outcome
    twins = tuple(twins_of(finding, [other.finding for other in among]))
    if finding.refused:
        if not finding.has_a_repair:
            yield Button(_("Reopen"), True, twins)
        else:
            yield Button(_("Accept after all"), True, (*twins, *_holders(judged, among)))
    elif judged.can_be_undone:
        yield Button(_("Undo"), False, twins)
    elif finding.has_a_repair and outcome.state != "fixed":
        if not outcome.is_moot:
            yield Button(_("Accept"), True, twins)
        if judged.is_open:
            yield Button(_("Refuse"), False, twins)
    elif finding.is_in_effect:
        yield Button(_("Refuse"), False, twins)
    elif judged.is_open:
        yield Button(_("I have looked into it"), False, twins)


def _leaving_out(judged: JudgedFinding) -> Iterator[Button]:
    finding, outcome = judged.finding, judged.outcome
    accepting = partial(Button, accepts=True, findings=(finding,))
    has_a_step = bool(finding.steps or (finding.offered and outcome.may_be_used))
    masks_again = finding.traits.masks and not outcome.is_masked
    if finding.refused and has_a_step:
        yield accepting(_("Mask it and leave it out") if masks_again else _("Leave it out"))
    elif finding.refused:
        yield accepting(_("Mask it") if masks_again else _("Reopen"))
    elif judged.is_open and has_a_step:
        yield accepting(_("Leave it out"))
    elif judged.is_open and outcome.is_used:
        yield accepting(_("Leave it out"), sets_use=True)


def _using(judged: JudgedFinding, among: Sequence[JudgedFinding]) -> Iterator[Button]:
    """Several findings may leave one column out. Only the gravest frees it, and only its own finding lifts a mask."""
    finding, outcome, holders = judged.finding, judged.outcome, _holders(judged, among)
    refusing = partial(Button, accepts=False, findings=(finding,))
    if finding.traits.masks:
        if judged.is_open and outcome.is_used:
            yield refusing(_("Use it"), sets_use=True)
        if outcome.is_masked:
            frees = outcome.may_be_used and not (outcome.is_used or holders)
            yield refusing(_("Unmask it and use it") if frees else _("Unmask it"))
        return
    is_in_force = judged.is_open or leaves_column_out(finding) or finding.settled_by == USER
    if finding.refused or not is_in_force or not outcome.may_be_used:
        return
    ranks = list(KINDS)
    if not any(
        holder.traits.masks or holder.is_beyond_decision or ranks.index(holder.kind) < ranks.index(finding.kind)
        for holder in holders
    ):
        yield refusing(_("Use it"), findings=(finding, *holders))


def _holders(judged: JudgedFinding, among: Sequence[JudgedFinding]) -> list[Finding]:
    return [other.finding for other in among if other.finding.id in judged.outcome.held_by]

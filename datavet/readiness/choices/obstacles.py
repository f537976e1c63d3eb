"""Choices that name a finding or a column of the table, and cannot be carried out."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from datavet.db.frame import Frame
from datavet.db.types import NUMERIC, TEMPORAL
from datavet.errors import InputError
from datavet.meaning.records import NUMBER_KINDS
from datavet.readiness.choices.records import Choices
from datavet.readiness.findings import Finding
from datavet.text.messages import joined
from datavet.text.translation import _


class Obstacle(NamedTuple):
    key: str
    message: str
    is_another_choice: bool = False
    """What stands in the way is another choice. Entries of a file may meet like that in one table and not the next."""


def obstacles(choices: Choices, findings: Sequence[Finding]) -> Iterator[Obstacle]:
    """Those of the bare keys. A key that names several findings has none if it can be carried out for one."""
    for key in choices.accept:
        named = [finding for finding in findings if key in finding.all_keys]
        if named and not any(map(_has_something_to_accept, named)):
            yield Obstacle(key, _("{key} cannot be accepted. {reason}", key=repr(key), reason=_no_step(named[0])))
        elif named and all(finding.refused and choices.accepts(finding) for finding in named):
            refused = [other for other in findings if other.column == named[0].column and other.refused]
            other = next((other for other in refused if choices.accepts(other) is False), named[0])
            reason = _("Its repair stands or falls with {other}, which is refused.", other=repr(other.key))
            yield Obstacle(key, _("{key} cannot be accepted. {reason}", key=repr(key), reason=reason), True)
    for key in choices.refuse:
        named = [finding for finding in findings if key in finding.all_keys]
        if named and all(finding.is_unavoidable for finding in named):
            yield Obstacle(key, _("{key} cannot be refused. {reason}", key=repr(key), reason=_regardless(named[0])))
        elif named and all(finding.stated for finding in named):
            reason = _("It carries out what your choices say about the column. Remove that from `columns`.")
            yield Obstacle(key, _("{key} cannot be refused. {reason}", key=repr(key), reason=reason), True)


def _has_something_to_accept(finding: Finding) -> bool:
    return finding.has_a_repair or finding.is_unavoidable or finding.kind == "destructive_step"


def _no_step(finding: Finding) -> str:
    if finding.offered:
        return _("Its step shapes the features, and there are none without --target.")
    sentences = [_("It offers no step."), finding.advice]
    if finding.traits.concern == "use" and finding.column:
        sentences.append(_("To leave the column out, give it `use: false` in choices.yaml."))
    return joined([*sentences, _("Refuse it once you have looked into it.")])


def _regardless(finding: Finding) -> str:
    if finding.traits.concern == "encoding":
        return _(
            "Features must be numbers with no gaps, and the clean table keeps the cells as they are. To leave the "
            "column out, give it `use: false` in choices.yaml."
        )
    if finding.kind == "missing_target":
        return _("A row with no target can be neither learned from nor tested on. The clean table keeps it.")
    if finding.kind == "column_mismatch":
        return _("A column that the test table lacks cannot be a feature.")
    return _("The column has no header and no values, so there is nothing to keep.")


def with_unavoidable_marked(findings: Sequence[Finding], used: Collection[str | None]) -> list[Finding]:
    """The findings, with no refusal on those that are mended whatever the user says. `used` columns feed features."""

    def is_unavoidable(finding: Finding) -> bool:
        if finding.traits.concern == "encoding":
            return finding.column in used
        if finding.kind == "column_mismatch":
            return bool(finding.steps)
        return finding.fixed_on_reading and finding.kind in ("missing_target", "constant_column")

    marked = []
    for finding in findings:
        if is_unavoidable(finding):
            restored = {"refused": False, "settled_by": ""} if finding.refused else {}
            finding = finding.model_copy(update={"is_unavoidable": True, **restored})
        marked.append(finding)
    return marked


def check_corrections(choices: Choices, repaired: Frame, findings: Sequence[Finding]) -> None:
    """Raise `InputError` if what the user states about a column did not come about. An empty column fits any kind."""
    for name, correction in choices.columns.items():
        column = repaired.columns.get(name)
        wanted = NUMERIC if correction.kind in NUMBER_KINDS else TEMPORAL if correction.kind == "date" else None
        if column and wanted and column.type not in wanted and repaired.count(f"{column} IS NOT NULL", column):
            kind = "date_as_text" if correction.kind == "date" else "numeric_as_text"
            waiting = [found for found in findings if (found.kind, found.column, found.steps) == (kind, name, ())]
            reasons = [joined([found.evidence, found.advice]) for found in waiting if not found.fixed_on_reading]
            raise InputError(
                _(
                    "The column {name} cannot be read as the kind {kind}. {reason}",
                    name=repr(name),
                    kind=repr(correction.kind),
                    reason=reasons[0] if reasons else _("Most of its cells are something else. Change its `kind`."),
                )
            )
        if column and correction.order and column.type in TEMPORAL:
            raise InputError(
                _("The column {name} holds dates or times, and `order` is for labels. Remove it.", name=repr(name))
            )
        if column and correction.merge and column.type in TEMPORAL:
            raise InputError(
                _("The column {name} holds dates or times, and `merge` is for labels. Remove it.", name=repr(name))
            )

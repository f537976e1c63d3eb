"""Taking what the evaluator says into its opinion, one item at a time.

A valid item is taken, a doubt that code cannot confirm becomes a question for the user, and the rest is reported.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, count
from typing import Any

from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame
from datavet.db.names import match_name
from datavet.db.types import NUMERIC, TEMPORAL
from datavet.errors import InputError, Refusal
from datavet.meaning.corrections import Correction, Stated
from datavet.meaning.records import NUMBER_KINDS
from datavet.readiness.agents import related
from datavet.readiness.agents.additions import added_finding, overreach
from datavet.readiness.agents.inspection import EvaluatorToolContext, finding_numbered
from datavet.readiness.agents.proposals import proposed_finding
from datavet.readiness.agents.questions import doubt_about, not_taken, question, unconfirmed, would_leak
from datavet.readiness.agents.repairs import check_holds, holds
from datavet.readiness.agents.statements import (
    Addition,
    ColumnMeaning,
    Confirmation,
    LinkStatement,
    Remark,
    RuleProposal,
    S,
    Statement,
    TimeStatement,
    parsed,
)
from datavet.readiness.choices.kept import with_kept
from datavet.readiness.choices.terms import merges_of
from datavet.readiness.findings import ADDED, EVALUATOR, KEPT, USER, Finding
from datavet.readiness.opinion import Rulings
from datavet.readiness.policy import decided, is_an_offer, steps_to_take
from datavet.recipes.recipe import run_steps
from datavet.recipes.steps import CodesToNull, Compute, Extract
from datavet.text.translation import use_language

Items = Sequence[object]


@dataclass(frozen=True)
class Rejected:
    """An item that was not taken."""

    message: str
    column: str | None
    reason: str


@dataclass
class Submission:
    """One call's items. The context's opinion grows as they are taken."""

    context: EvaluatorToolContext
    rejected: list[Rejected] = field(default_factory=list)
    _additions: list[tuple[str, Addition]] = field(default_factory=list)
    """Each after the name of the list that it came from."""
    _new: list[Finding] = field(default_factory=list)
    """The additions that the rules have not run with yet."""

    def take(self, **lists: Items) -> None:
        try:
            self._take(lists)
        except InputError as error:
            raise Refusal(f"The rules cannot run with that, so send it again without its cause: {error}") from None
        finally:
            # After a failure, only what the rules have run with is kept.
            self.context.opinion = self.context.evaluation.opinion

    def _take(self, lists: dict[str, Items]) -> None:
        context = self.context
        confirmations = self._parsed(lists, "confirm", Confirmation)
        dismissals = self._parsed(lists, "dismiss", Remark)
        both = {remark.id for remark in confirmations} & {remark.id for remark in dismissals}
        self._additions = [("add", addition) for addition in self._parsed(lists, "add", Addition)]
        self._each("confirm", confirmations, partial(self._confirm, both=both))
        self._each("dismiss", (remark for remark in dismissals if remark.id not in both), self._dismiss)
        self._each("links", self._parsed(lists, "links", LinkStatement), self._link)
        self._each("times", self._parsed(lists, "times", TimeStatement), self._time)
        self._correct(self._parsed(lists, "columns", ColumnMeaning))
        early = [pair for pair in self._additions if pair[1].is_for_cells_as_read]
        self._add(early, context.as_mapped)
        self._run_rules()
        # Leaks go first, so that nothing is computed from one.
        late = sorted((pair for pair in self._additions if pair not in early), key=lambda pair: pair[1].computes)
        clean = self._add(late, context.clean)
        self._each("rules", self._parsed(lists, "rules", RuleProposal), partial(self._propose, clean))
        self._run_rules()
        self._ask_about_leaking_columns()

    def note_rejected(self) -> None:
        """Tell the user of the items that were not taken."""
        with use_language(self.context.language):
            for item in self.rejected:
                self._keep(not_taken(item.column, item.reason), f"rejected {item.message}")
        self._run_rules()

    def _parsed(self, lists: dict[str, Items], name: str, form: type[S]) -> list[S]:
        items = []
        for position, given in enumerate(lists.get(name, ()), 1):
            try:
                items.append(parsed(form, given))
            except Refusal as refusal:
                fields = given if isinstance(given, dict) else {}
                self._reject(
                    f"{name}, item {position}: {refusal}", fields.get("column"), str(fields.get("reason") or "")
                )
        return items

    def _each(self, name: str, items: Iterable[S], take: Callable[[S], object]) -> None:
        for item in items:
            try:
                with use_language(self.context.language):
                    take(item)
            except Refusal as refusal:
                self._reject(f"{name}, {_label(item)}: {refusal}", getattr(item, "column", None), item.reason)

    def _reject(self, message: str, column: object, reason: str) -> None:
        self.rejected.append(Rejected(message, match_name(str(column), self.context.table.columns), reason))

    def _say(self, **changes: Any) -> None:
        self.context.opinion = self.context.opinion.model_copy(update=changes)

    def _say_of_related(self, **changes: Any) -> None:
        opinion = self.context.opinion
        self._say(related=opinion.related.model_copy(update={"model": opinion.model, **changes}))

    def _run_rules(self) -> None:
        if self.context.opinion != self.context.evaluation.opinion:
            self.context.adopt(self.context.rules_with(self.context.opinion))
        self._new = []

    # The findings that there are

    def _numbered(self, number: int) -> Finding:
        return self.context.seen.get(number) or finding_numbered(self.context.findings, number)

    def _confirm(self, remark: Confirmation, both: set[int]) -> None:
        finding = self._numbered(remark.id)
        if remark.id in both:
            raise Refusal("It is both confirmed and dismissed. Choose one.")
        if _is_own(finding):
            raise Refusal("It is your own, and the user decides on it.")
        if remark.only:
            self._additions.append(("confirm", _part_of(finding, remark)))
        else:
            self._rule_on(finding, remark.reason, accepts=True)

    def _dismiss(self, remark: Remark) -> None:
        finding = self._numbered(remark.id)
        if finding.kind in ("prompt_injection", "unread_rows"):
            raise Refusal(f"It cannot be dismissed: {finding.kind} always stands.")
        if _is_own(finding):
            self._say(added=tuple(added for added in self.context.opinion.added if added.rule != finding.rule))
        elif self._is_only_the_users(finding):
            self._keep(doubt_about(finding, remark.reason), f"doubt {finding.identity}")
        else:
            self._rule_on(finding, remark.reason, accepts=False)

    def _is_only_the_users(self, finding: Finding) -> bool:
        """Whether they settled it, or it was settled before the split, or the tables are joined by it."""
        is_the_targets = any(finding.identity == other.identity for other in self.context.split.target.findings)
        is_on_reading = finding.fixed_on_reading and not _is_a_related_offer(finding)
        is_theirs = finding.settled_by == USER or finding.rule == "user_rules"
        return is_theirs or is_the_targets or is_on_reading or finding.is_in_effect

    def _rule_on(self, finding: Finding, reason: str, accepts: bool) -> None:
        opinion = self.context.opinion
        if not _is_a_related_offer(finding):
            self._say(**_ruling(opinion, finding.identity, reason, accepts))
            return
        own = finding.model_copy(update={"column": finding.own_column}).identity
        rulings = Rulings(**_ruling(opinion.related.rulings.get(finding.table, Rulings()), own, reason, accepts))
        self._say_of_related(rulings=opinion.related.rulings | {finding.table: rulings})

    def _link(self, statement: LinkStatement) -> None:
        new = related.checked_link(self.context, statement)
        start = (new.link.child, new.link.child_columns)
        kept = (old for old in self.context.opinion.related.links if (old.link.child, old.link.child_columns) != start)
        self._say_of_related(links=(*kept, new))

    def _time(self, statement: TimeStatement) -> None:
        table, time = related.checked_time(self.context, statement)
        self._say_of_related(times=self.context.opinion.related.times | {table: time})

    # What columns are

    def _correct(self, meanings: Sequence[ColumnMeaning]) -> None:
        context, before = self.context, self.context.opinion.corrections
        self._each("columns", meanings, self._correct_one)
        if context.opinion.corrections == before:
            return
        corrected, corrections = context.rules_with(context.opinion), dict(context.opinion.corrections)
        for name in overreach(context, corrected.findings):
            if (
                (stated := corrections.get(name))
                and stated != before.get(name)
                and (codes := stated.correction.missing)
            ):
                earlier = before[name].correction.missing if name in before else None
                correction = stated.correction.model_copy(update={"missing": earlier})
                corrections[name] = stated.model_copy(update={"correction": correction})
                offer = Addition(kind="disguised_missing", column=name, values=list(codes), reason=stated.reason)
                self._additions.append(("columns", offer))
        if corrections == context.opinion.corrections:
            context.adopt(corrected)
        self._say(corrections=corrections)
        self._run_rules()
        self._say(explained_away=self._explained_away())
        self._each("columns", meanings, self._check_kind)

    def _correct_one(self, meaning: ColumnMeaning) -> None:
        context = self.context
        name = context.table.name(meaning.column)
        about = {"column": name, "reason": meaning.reason}
        if meaning.merge:
            mapping = {old: label for label, variants in meaning.merge.items() for old in variants if old != label}
            self._additions.append(("columns", Addition(kind="inconsistent_categories", mapping=mapping, **about)))
        said = meaning.model_dump(include={"kind", "missing"}, exclude_none=True)
        if not said:
            return
        if name == context.goal.target:
            if meaning.missing:
                self._additions.append(("columns", Addition(kind="disguised_missing", values=meaning.missing, **about)))
            else:
                self._keep(question(name, unconfirmed(), meaning.reason), f"meaning {name}")
            return
        theirs = context.evaluation.choices.columns.get(name, Correction())
        if any(getattr(theirs, part) not in (None, Correction(**said).model_dump()[part]) for part in said):
            raise Refusal("The user has said what it is, and that holds.")
        as_features = ColumnView(context.repaired, name)
        met = {str(cell) for finding in context.detected if finding.column == name for cell in finding.examples}
        codes = [code for code in meaning.missing or () if met.isdisjoint([code, f"{code}.0"])]
        check_holds(
            ColumnView(context.table, name), [code for code in codes if not holds(as_features, code)], context.view
        )
        corrections = context.opinion.corrections
        earlier = corrections[name].correction.model_dump() if name in corrections else {}
        stated = Stated(correction=Correction.model_validate(earlier | said), source="model", reason=meaning.reason)
        self._say(corrections=corrections | {name: stated})

    def _check_kind(self, meaning: ColumnMeaning) -> None:
        name = match_name(meaning.column, self.context.opinion.corrections)
        wanted = NUMERIC if meaning.kind in NUMBER_KINDS else TEMPORAL if meaning.kind == "date" else None
        is_mapped = any(match_name(addition.column or "", [name or ""]) for __, addition in self._additions)
        if name and wanted and not is_mapped and self.context.repaired.columns[name].type not in wanted:
            raise Refusal(f"Most of its cells cannot be read as the kind {meaning.kind}. Add a mapping or an extract.")

    def _explained_away(self) -> tuple[Finding, ...]:
        """Return, as dismissed, each finding of the rules that a correction of its column's meaning removed."""
        context, opinion = self.context, self.context.opinion
        mapped = {step.inputs()[0] for added in opinion.added for step in added.steps if step.op == "map_values"}
        left = {finding.wide_key for finding in (*context.findings, *context.evaluation.dismissed)}
        return opinion.explained_away + tuple(
            decided(finding, opinion.model, accepted=False).model_copy(update={"review": said.reason})
            for finding in context.detected
            if finding.wide_key not in left and finding.severity != "low" and finding.column not in mapped
            if (said := opinion.corrections.get(finding.column or ""))
        )

    # New findings

    def _add(self, additions: Sequence[tuple[str, Addition]], frame: Frame) -> Frame:
        """Take the additions in order, and return the frame with the repairs that were confirmed."""

        def add(addition: Addition) -> None:
            nonlocal frame
            if self._is_known(addition.content, addition.reason):
                return
            if column := related.related_column(self.context, addition.column):
                self._keep(related.finding_on_related(addition, column), addition.content, is_related=True)
                return
            # The target is repaired first, so its repair reads the other columns as the file has them.
            is_first = not addition.name and match_name(addition.column or "", [self.context.goal.target])
            finding = added_finding(self.context, addition, self.context.table if is_first else frame, self._new)
            if finding.rule == KEPT:
                self._rule_on(finding, finding.review, accepts=True)
                return
            self._keep(finding, addition.content)
            frame = run_steps(frame, (step for step in steps_to_take(finding) if step.repairs))

        for name, addition in additions:
            self._each(name, [addition], add)
        return frame

    def _ask_about_leaking_columns(self) -> None:
        """Take back each new column that the rules find to be a leak. The columns behind it may be one together."""
        context = self.context
        leaks = {(found.column, found.part): found for found in context.findings if found.kind == "target_leakage"}
        for added in context.opinion.added:
            for step in (step for step in added.steps if isinstance(step, Compute | Extract)):
                if leak := leaks.get((added.column, step.name.removeprefix(added.column or ""))):
                    self._say(added=tuple(other for other in context.opinion.added if other.rule != added.rule))
                    with use_language(context.language):
                        self._keep(would_leak(added, leak), f"leak {step.name}")
        self._run_rules()

    def _propose(self, clean: Frame, proposal: RuleProposal) -> None:
        if not self._is_known(f"rule {proposal.rule}", proposal.reason):
            self._keep(proposed_finding(self.context, proposal, clean), f"rule {proposal.rule}")

    def _is_known(self, content: str, reason: str) -> bool:
        """Whether it was taken from an earlier call. It then gets the later reason."""
        opinion, rule = self.context.opinion, self.context.taken.get(content)
        for part in ("added", "held_back"):
            findings: tuple[Finding, ...] = getattr(opinion, part)
            if any(finding.rule == rule for finding in findings):
                renewed = (old.model_copy(update={"review": reason}) if old.rule == rule else old for old in findings)
                self._say(**{part: tuple(renewed)})
                return True
        return False

    def _keep(self, new: Finding, content: str, is_related: bool = False) -> None:
        """Add the finding to the opinion, or confirm the one of the rules that says the same."""
        context, opinion = self.context, self.context.opinion
        if self._is_known(content, new.review):
            return
        for twin in (found for found in context.findings if not _is_own(found) and not new.rows):
            if (twin.wide_key, twin.steps) == (new.wide_key, new.steps) and not twin.fixed_on_reading:
                self._rule_on(twin, new.review, accepts=True)
                return
        rule = context.taken.setdefault(content, f"addition {len(context.taken) + 1}")
        marks = {"found_by": EVALUATOR, "rule": rule, "suffix": self._free_suffix(new)}
        new = new.model_copy(update=marks | {"settled_by": opinion.model if new.certainty == "confirmed" else ""})
        self._new.append(new)
        if is_related and new.steps:
            self._say(held_back=(*opinion.held_back, new))
        else:
            self._say(added=(*opinion.added, new))

    def _free_suffix(self, new: Finding) -> str:
        """Return one that no other finding has, nor any offer that the user accepted. It then stays the finding's."""
        context, first = self.context, new.suffix or ADDED
        others = with_kept((*context.opinion.added, *context.opinion.held_back), context.evaluation.choices)
        taken = {other.suffix for other in others if other.wide_key == new.wide_key}
        numbered = (f"{first}_{number}" for number in count(2))
        return next(suffix for suffix in chain([first], numbered) if suffix not in taken)


def _is_own(finding: Finding) -> bool:
    """Whether the evaluator added it in this run."""
    return finding.found_by == EVALUATOR and finding.rule != KEPT


def _label(item: Statement) -> str:
    named = item.model_dump(include={"id", "kind", "column", "rule", "link", "table"}, exclude_none=True)
    return " ".join(f"#{value}" if name == "id" else repr(value) for name, value in named.items())


def _is_a_related_offer(finding: Finding) -> bool:
    return bool(finding.table and finding.offered) and is_an_offer(finding)


def _ruling(rulings: Rulings, identity: str, reason: str, accepts: bool) -> dict[str, dict[str, str]]:
    """Return both kinds of ruling, with this one in the place of any earlier one on its finding."""
    said = {
        part: {key: why for key, why in getattr(rulings, part).items() if key != identity}
        for part in ("confirmed", "dismissed")
    }
    said["confirmed" if accepts else "dismissed"][identity] = reason
    return said


def _part_of(finding: Finding, remark: Confirmation) -> Addition:
    """Return the addition that takes only the named groups of spellings, or the named codes, of an offer."""
    about: dict[str, Any] = {"kind": finding.kind, "reason": remark.reason, "severity": "low"}
    for step in finding.steps if len(finding.steps) == 1 else ():
        if isinstance(step, CodesToNull) and not step.beyond_words():
            return Addition(column=step.column, values=remark.only, **about | {"kind": "disguised_missing"})
        if merges := merges_of(step):
            labels = {old.casefold(): label for old, label in merges.items()}
            labels |= {label.casefold(): label for label in merges.values()}
            if unknown := [name for name in remark.only if name.casefold() not in labels]:
                raise Refusal(f"No group of it has {unknown[0]!r}.")
            wanted = {labels[name.casefold()] for name in remark.only}
            mapping = {old: label for old, label in merges.items() if label in wanted}
            return Addition(column=step.inputs()[0], mapping=mapping, **about)
    raise Refusal("`only` is for the base table's offers to merge spellings or to null codes.")

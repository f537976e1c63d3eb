"""The transformer agent: it chooses the steps that fix the findings."""

import inspect
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args, get_origin

from datavet.agents.agent import Agent
from datavet.agents.quoting import page, quote
from datavet.agents.runner import Job, Supervision, run_agent
from datavet.agents.tools.base import tool
from datavet.db.database import database
from datavet.db.names import match_name
from datavet.errors import Refusal
from datavet.readiness.agents.evaluator import Remark, finding_numbered
from datavet.readiness.agents.inspection import Columns, Start, ToolContext, list_findings
from datavet.readiness.agents.losses import Excess, excess, losses_of
from datavet.readiness.agents.masking import masked_workspace
from datavet.readiness.agents.prose import marker
from datavet.readiness.agents.views import View, columns_page, findings_page, task_lines
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import USER, Finding, by_importance
from datavet.readiness.kinds import Loss
from datavet.readiness.planning.carrying_over import as_chosen
from datavet.readiness.planning.outcomes import unaddressed
from datavet.readiness.planning.plan import Plan
from datavet.readiness.planning.step_runner import AppliedStep, StepRunner
from datavet.readiness.planning.suggestions import suggested_steps
from datavet.readiness.policy import decided, is_an_offer, objection, steps_to_take
from datavet.readiness.split import Split
from datavet.recipes.steps import STEPS, AnyStep, DropColumns, DropRows, arguments_of, parse_step
from datavet.recipes.steps.base import Step
from datavet.text.translation import Language, _, for_a_model, language, use_language

NAME = "transformer_agent"
SET_BY_RULES = (
    "first_year",
    "symbol",
    "rewrites",
    "has_units",
    "integer",
    "cr_is_crore",
    "has_myriads",
    "zone",
    "numbers_are_codes",
)
"""Arguments that the rules find in the cells. The reference leaves them out, and an offer brings them along."""


@dataclass
class TransformerToolContext(ToolContext):
    runner: StepRunner
    evaluation: Evaluation
    confirmed: set[int] = field(default_factory=set, kw_only=True)
    """The guesses that were accepted by their numbers."""
    deferred: list[AnyStep] = field(default_factory=list, kw_only=True)
    """Encodings name their columns after values, so those of withheld values wait until the agent has finished."""
    losses: dict[int, Counter[Loss]] = field(default_factory=dict, kw_only=True)
    """Those of the agent's own steps, by their numbers."""
    warned: set[str] = field(default_factory=set, kw_only=True)
    """The keys of the findings that a repeat of a refused step would raise."""
    raised: dict[str, Finding] = field(default_factory=dict, kw_only=True)
    language: Language = field(default="en", kw_only=True)

    def add(self, step: AnyStep) -> str:
        is_own = not self._is_suggested(step)
        if is_own:
            self._check_with_the_user(step)
        applied = self.runner.add(step)
        if is_own and (too_much := self._excess(applied)) and not self._may_destroy(applied, too_much):
            return f"{step.op} was not applied. It goes to the user as an open finding."
        is_withheld = not self.view.send_values or self.view.personal & set(applied.origins)
        if step.names_features_after_values and is_withheld:
            self.deferred.append(self.runner.undo(applied.number).asked)
            return f"{step.op} {quote(step.inputs()[0])}: accepted, and applied when you finish."
        return self.step_line(applied)

    def _is_suggested(self, step: AnyStep) -> bool:
        return any(
            step.linked(None) in (*finding.steps, *finding.interim_steps)
            for finding in self.evaluation.findings
            if not finding.refused and not (is_an_offer(finding) and finding.column == self.runner.target.name)
        )

    def _excess(self, applied: AppliedStep) -> Excess | None:
        """Return what the step destroys too much, counting the agent's earlier steps.

        Cells add up within a column. Rows that are dropped for no finding add up over all columns.
        """
        self.losses[applied.number] = losses_of(applied, self.runner.before(applied))
        alike = (earlier for earlier in self.runner.applied if earlier.origins == applied.origins)
        lost = sum((self.losses.get(twin.number, Counter()) for twin in alike), Counter[Loss]())
        others = (
            earlier
            for earlier in self.runner.applied
            if earlier.origins != applied.origins and earlier.step.finding is None
        )
        lost["dropped"] += sum(
            self.losses.get(rival.number, Counter())["dropped"] for rival in others if applied.step.finding is None
        )
        caused = Counter({way: lost[way] for way in self.losses[applied.number]})
        return excess(applied, caused, self.evaluation.findings, self.runner.start.size)

    def _may_destroy(self, applied: AppliedStep, too_much: Excess) -> bool:
        """Return whether the user has accepted such a step. If not, it is undone: refused at first, then an offer."""
        with use_language(self.language):
            finding = Finding(
                kind="destructive_step",
                column=next(iter(applied.origins), None),
                severity="high",
                evidence=str(too_much),
                count=too_much.lost,
                steps=(applied.asked.linked(None),),
                found_by=NAME,
                suffix=applied.step.op,
            )
            accepted = self.evaluation.choices.accepts(finding)
            if accepted:
                self.raised[finding.suffixed_key] = as_chosen(finding, applied.step.describe())
                return True
        self.runner.undo(applied.number)
        if finding.key not in self.warned:
            self.warned.add(finding.key)
            raise Refusal(f"{too_much} Narrow it. If you send it again, it goes to the user as an open finding.")
        self.raised[finding.suffixed_key] = finding if accepted is None else decided(finding, USER, accepted)
        return False

    def _check_with_the_user(self, step: AnyStep) -> None:
        """Raise `Refusal` for a step of the agent's own that changes the target or goes against the user's choices."""
        # The choices name the file's columns, whatever a step has made of them since.
        frame = self.runner.frame if set(step.inputs()) <= self.runner.frame.columns.keys() else self.runner.clean
        origins = [frame.columns[found].origin for name in step.inputs() if (found := match_name(name, frame.columns))]
        if self.runner.target.name in origins and not (isinstance(step, DropRows) and step.where == "missing"):
            raise Refusal("The split rests on the target's values, and only the user can change them.")
        if reason := objection(step, origins, self.evaluation.findings, self.evaluation.choices):
            raise Refusal(f"{reason} Leave it as it is.")
        for name in origins if step.effect == "drops columns" else ():
            finding = _about_a_drop(name, self.language)
            if self.evaluation.choices.accepts(finding) is False:
                self.raised[finding.suffixed_key] = decided(finding, USER, accepted=False)
                raise Refusal(f"The user keeps {name!r} as a feature. Leave it as it is.")

    def step_line(self, applied: AppliedStep) -> str:
        origin = self.view.most_private(applied.origins)
        show = (lambda value: self.view.cell(origin, value)) if self.view.send_values else None
        columns = " ".join(map(quote, applied.step.inputs()))
        return f"step {applied.number} {applied.step.op} {columns}: {applied.change.describe(show)}"

    def apply_each(self, steps: Iterable[AnyStep | dict[str, Any]], stop_at_failure: bool) -> str:
        done: list[str] = []
        failures: list[str] = []
        for position, given in enumerate(steps, 1):
            try:
                step = parse_step(given) if isinstance(given, dict) else given
                if not self.runner.has(step):
                    done.append(self.add(step))
            except Refusal as refusal:
                if stop_at_failure:
                    failures.append(f"Item {position} failed, and it and those after it were not applied: {refusal}")
                    break
                failures.append(f"The step for #{getattr(given, 'finding', None)} was not applied: {refusal}")
        self.table = self.runner.frame
        applied = page(done, len(done), self.page_chars, "They were applied.") if done else "No step was applied."
        if failures:
            raise Refusal("\n".join([*failures[:10], applied]))
        return applied


@tool("changes")
def accept_suggestions(context: TransformerToolContext, findings: Sequence[int] = (), skip: Sequence[int] = ()) -> str:
    """Apply the suggested steps of all proven and confirmed findings but those in `skip`, in a safe order. Or apply
    those of `findings` only: naming a guess there confirms it, in your name."""
    for number in (*findings, *skip):
        finding_numbered(context.evaluation.findings, number)
    chosen = [
        finding
        for finding in context.evaluation.findings
        if finding.id not in skip and (not findings or finding.id in findings)
    ]
    if findings:
        target = context.runner.target.name
        if barred := [
            finding.id for finding in chosen if finding.refused or (is_an_offer(finding) and finding.column == target)
        ]:
            raise Refusal(f"#{barred[0]} is the user's to decide: they refused it, or it would change the target.")
        context.confirmed.update(finding.id for finding in chosen if is_an_offer(finding))
        chosen = [decided(finding, NAME, accepted=True) for finding in chosen]
        for finding in chosen:
            context.runner.withdraw(step for step in finding.interim_steps if step not in finding.steps)
    return context.apply_each(suggested_steps(chosen), stop_at_failure=False)


@tool("changes")
def apply_steps(context: TransformerToolContext, steps: list[dict[str, Any]]) -> str:
    """Apply steps of your own in order, each such as {"op": "clip", "column": "age", "high": 100}. Add
    "finding": id to a step that fixes one. Each returns what it changed. The ops, with optional arguments
    after the semicolon:"""
    return context.apply_each(steps, stop_at_failure=True)


def _with_choices(step: type[Step], name: str) -> str:
    annotation = step.model_fields[name].annotation
    options = [member for member in (annotation, *get_args(annotation)) if get_origin(member) is Literal]
    choices = [choice for option in options for choice in get_args(option)]
    return name if all(choice in (step.__doc__ or "") for choice in choices) else f"{name}={'|'.join(choices)}"


def _reference() -> str:
    lines = []
    for op, step in STEPS.items():
        if step.effect == "parses" and not step.repairs:
            lines.append(f"{op}: {inspect.getdoc(step)}")
            continue
        required = [name for name in arguments_of(step) if step.model_fields[name].is_required()]
        optional = [name for name in arguments_of(step) if name not in required and name not in SET_BY_RULES]
        arguments = "; ".join(
            ", ".join(_with_choices(step, name) for name in group) for group in (required, optional) if group
        )
        lines.append(f"{op}({arguments}): {' '.join((inspect.getdoc(step) or '').replace('`', '').split())}")
    return "\n".join(lines)


@tool("changes")
def undo_step(context: TransformerToolContext, step: int) -> str:
    """Take a step back, by its number. Later steps are fitted again."""
    linked = {applied.step.finding for applied in context.runner.applied if applied.number == step}
    if any(finding.id in linked and finding.settled_by == USER for finding in context.findings):
        raise Refusal(f"Step {step} is the user's choice, and stays.")
    undone = context.runner.undo(step)
    context.confirmed -= linked
    context.table = context.runner.frame
    return f"Undid step {step} ({undone.step.op})."


@tool()
def show_table(context: TransformerToolContext, columns: Columns = None, start: Start = 0) -> str:
    """Columns as the steps so far leave them (default: all), on the training rows."""
    return context.each(columns, start, lambda name: context.view.column_line(context.table.training(), name))


@tool()
def show_steps(context: TransformerToolContext, start: Start = 0) -> str:
    """The steps so far, in the order in which they run."""
    applied = context.runner.applied[start:]
    return page(map(context.step_line, applied), len(applied), context.page_chars, "Add {shown} to start.")


@tool("finishes")
def finish(context: TransformerToolContext, summary: str, decline: Sequence[Remark] = ()) -> Plan:
    """Finish. Each high or medium finding that is no guess must have been dealt with, or be in `decline`."""
    runner = context.runner
    declined = {finding_numbered(context.findings, remark.id).id: remark.reason for remark in decline}
    if unexplained := [number for number, reason in declined.items() if not reason.strip()]:
        raise Refusal(f"Give a reason for #{unexplained[0]}.")
    users = [
        finding for finding in context.evaluation.findings if finding.settled_by == USER and steps_to_take(finding)
    ]
    if kept := [finding.id for finding in users if finding.id in declined]:
        raise Refusal(f"#{kept[0]} is the user's choice, and cannot be declined.")
    settled = {*declined, *(finding.id for finding in users), *(step.finding for step in context.deferred)}
    if ignored := unaddressed(runner, (finding for finding in context.findings if finding.id not in settled)):
        numbers = ", ".join(f"#{finding.id}" for finding in ignored[:30])
        raise Refusal(f"Nothing was done about {numbers}. Accept their suggestions, or decline them with a reason.")
    if list(runner.frame.columns) == [runner.target.name] and any(
        applied.step.finding is None and applied.step.effect == "drops columns" for applied in runner.applied
    ):
        raise Refusal("No column is left besides the target. Undo a step that drops columns.")
    extras = [
        finding for finding in context.findings if finding.traits.concern == "features" and finding.id not in declined
    ]
    runner.add_where_possible([*suggested_steps([*users, *extras]), *context.deferred])
    steps = tuple(applied.asked for applied in runner.applied if not applied.is_the_targets)
    return Plan(
        steps=steps,
        declined=declined,
        confirmed=tuple(sorted(context.confirmed)),
        remarks=summary,
        findings=(*context.raised.values(), *_unexplained_drops(context)),
    )


def _unexplained_drops(context: TransformerToolContext) -> Iterator[Finding]:
    """Yield an open finding for each column that the agent left out of the features with no finding against it."""
    doubted = {other.column for other in context.evaluation.findings if not other.refused}
    dropped = (
        name
        for applied in context.runner.applied
        if applied.step.effect == "drops columns" and applied.step.finding is None
        for name in applied.origins
    )
    kept = {column.origin for column in context.runner.frame.columns.values()}
    for name in (dropped_name for dropped_name in dict.fromkeys(dropped) if dropped_name not in doubted | kept):
        finding = _about_a_drop(name, context.language)
        if (accepted := context.evaluation.choices.accepts(finding)) is None:
            yield finding
        elif accepted:
            with use_language(context.language):
                chosen = as_chosen(finding, _("Left out of the features."))
            yield chosen


def _about_a_drop(name: str, language: Language) -> Finding:
    with use_language(language):
        return Finding(
            kind="destructive_step",
            column=name,
            severity="medium",
            evidence=_("The transformer left this column out of the features, and no finding speaks against it."),
            advice=_("To keep the column, refuse this finding."),
            found_by=NAME,
            suffix="drop_columns",
            offered=(DropColumns(columns=(name,)),),
        )


TOOLS = (
    accept_suggestions,
    replace(apply_steps, description=f"{apply_steps.description}\n{_reference()}"),
    undo_step,
    show_table,
    show_steps,
    list_findings,
    finish,
)


def transform(split: Split, evaluation: Evaluation, goal: str | None, agent: Agent, supervision: Supervision) -> Plan:
    findings = [finding for finding in evaluation.findings if not finding.fixed_on_reading]
    prose = language()
    with for_a_model(), database() as db:
        runner = StepRunner(db, split)
        start = runner.frame.training()
        view = View(evaluation.masked, agent.send_values)
        context = TransformerToolContext(
            table=runner.frame,
            view=view,
            findings=by_importance(findings),
            runner=runner,
            evaluation=evaluation,
            language=prose,
        )

        def briefing(most_chars: int) -> str:
            context.page_chars = most_chars // 2
            remarks = [f"The evaluator's summary: {quote(evaluation.remarks[:1_000])}"] if evaluation.remarks else []
            columns = columns_page(view, start, most_chars // 2, "show_table")
            opening = "\n".join(
                [*task_lines(split, goal, agent, prose), *remarks, "", "# Columns (training rows)", columns]
            )
            return f"{opening}\n\n# Findings\n{findings_page(view, context.findings, most_chars - len(opening))}"

        with masked_workspace(agent, start, context.view.personal) as workspace:
            answer = run_agent(Job(TOOLS, context, workspace, briefing, split.data_key), supervision)
    plan: Plan = answer.result
    checked = marker(answer.history, evaluation.findings, split, list(start.columns), runner.start.size)
    said = {"remarks": checked(plan.remarks), "declined": {at: checked(why) for at, why in plan.declined.items()}}
    return plan.model_copy(
        update={**said, "decided_by": agent.model.name, "forced": answer.forced, "transcript": answer.transcript}
    )

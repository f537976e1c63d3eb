"""The evaluator's read-only tools. They see training rows only."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from datavet.agents.evidence import MOST_FAULTS
from datavet.agents.quoting import page, quote
from datavet.agents.references import HOW_TO_CITE
from datavet.agents.tools.base import tool
from datavet.agents.transcript import Transcript
from datavet.db.column_stats import tally
from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame
from datavet.db.names import LINE
from datavet.db.sql import literal
from datavet.errors import Refusal, suggestion
from datavet.readiness.agents.views import View
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import KEPT, RULES, Finding, by_importance
from datavet.readiness.opinion import Opinion
from datavet.readiness.planning.suggestions import suggested_steps
from datavet.readiness.related.merging import with_findings
from datavet.readiness.related.records import OtherRows
from datavet.readiness.repeats import find_repeats
from datavet.readiness.rules.added import phase_of
from datavet.readiness.rules.engine import detect
from datavet.readiness.rules.leaks.association import SAMPLE_ROWS, TrainingSample, target_by_value
from datavet.readiness.split import Split
from datavet.recipes.recipe import run_steps
from datavet.recipes.related_tables import open_related
from datavet.recipes.steps import AnyStep
from datavet.recipes.steps.base import Goal
from datavet.tables.stored import Table
from datavet.text.formatting import percent
from datavet.text.translation import Language, use_language

Columns = list[str] | None
MOST_LISTED_GROUPS = 200


@dataclass(kw_only=True)
class ToolContext:
    """What the tools of either agent work on."""

    table: Frame
    view: View
    findings: list[Finding]
    split: Split
    page_chars: int = 8_000
    transcript: Transcript | None = None
    told: set[str] = field(default_factory=set)
    """The problems that the agent has heard of when it tried to finish."""
    was_told_of_figures: bool = False

    def follow(self, transcript: Transcript) -> None:
        self.transcript = transcript

    def news(self, problems: Sequence[str], faults: Sequence[str]) -> str:
        """Return what the agent should hear before it finishes. It hears of each problem, and of its figures, once."""
        faults = () if self.was_told_of_figures else faults[:MOST_FAULTS]
        if not faults and self.told.issuperset(problems):
            return ""
        self.told.update(problems)
        self.was_told_of_figures |= bool(faults)
        advice = f"Mend or drop these figures, or the user sees them marked as unverified. {HOW_TO_CITE}"
        return "\n".join([*problems, *faults, *([advice] if faults else [])])

    def names(self, columns: Columns) -> list[str]:
        return list(dict.fromkeys(map(self.table.name, columns))) if columns else list(self.table.columns)

    def each(self, columns: Columns, start: int, describe: Callable[[str], str]) -> str:
        names = self.names(columns)[start:]
        return page(map(describe, names), len(names), self.page_chars, "Name them, or add {shown} to start.")


@dataclass(kw_only=True)
class EvaluatorToolContext(ToolContext):
    source: Table
    evaluation: Evaluation
    detected: tuple[Finding, ...]
    """The findings of the rules, before any correction."""
    opinion: Opinion
    """All that has been taken so far. The rules may not have run with the latest of it."""
    others: OtherRows
    language: Language = "en"
    """Of the findings."""
    seen: dict[int, Finding] = field(default_factory=dict)
    """Every finding that there has been, by its number."""
    taken: dict[str, str] = field(default_factory=dict)
    """For the content of each addition, the name under which it was taken."""
    for_transformer: str | None = None

    @property
    def goal(self) -> Goal:
        return self.split.target.goal

    @cached_property
    def train(self) -> Frame:
        return self.table.training()

    @cached_property
    def related_frames(self) -> dict[str, Frame]:
        tables = self.others.related.tables if self.others.related else {}
        return open_related(self.table.db, {name: table.file for name, table in tables.items()})

    @property
    def as_mapped(self) -> Frame:
        """The table as read, with the agent's own mappings and extracts."""
        own = (found for found in self.evaluation.findings if found.found_by != RULES and found.rule != KEPT)
        early = (found for found in own if phase_of(found, self.split.target.name) == "as_read")
        return run_steps(self.table, suggested_steps(early))

    @property
    def _steps(self) -> list[AnyStep]:
        taken = self.split.target.steps
        return [step for step in suggested_steps(self.evaluation.findings) if step.linked(None) not in taken]

    @cached_property
    def clean(self) -> Frame:
        return run_steps(self.table, (step for step in self._steps if step.repairs))

    @cached_property
    def repaired(self) -> Frame:
        """The table with the types of the features, so that `12 kg` relates to the target as a number."""
        return run_steps(self.clean, (step for step in self._steps if step.parses_for_features))

    @cached_property
    def sample(self) -> TrainingSample:
        if not self.goal.target:
            raise Refusal("This table has no target.")
        return TrainingSample(self.repaired, self.goal)

    def rules_with(self, opinion: Opinion) -> Evaluation:
        """What the rules find, given this opinion."""
        with use_language(self.language):
            earlier = self.evaluation.model_copy(update={"opinion": opinion})
            own = detect(self.source, self.split, earlier.choices, earlier)
        return with_findings(own, self.others.findings, earlier).model_copy(update={"context": earlier.context})

    def adopt(self, evaluation: Evaluation) -> None:
        self.evaluation, self.findings = evaluation, by_importance(evaluation.findings)
        self.seen |= {finding.id: finding for finding in (*evaluation.findings, *evaluation.dismissed)}
        for derived in ("clean", "repaired", "sample"):
            vars(self).pop(derived, None)


Start = Annotated[int, Field(ge=0)]


def finding_numbered(findings: Sequence[Finding], number: int) -> Finding:
    for finding in findings:
        if finding.id == number:
            return finding
    raise Refusal(f"There is no finding #{number}. {suggestion('', (str(other.id) for other in findings))}")


@tool()
def list_findings(context: ToolContext, ids: Sequence[int] = (), start: Start = 0) -> str:
    """Findings in full, with every group of spellings: all of them, the most important first, or those of `ids`."""
    every = sorted(context.findings, key=lambda finding: finding.traits.concern == "encoding")
    findings = ([finding_numbered(every, number) for number in ids] or every)[start:]
    lines = (context.view.finding_line(finding, most_groups=MOST_LISTED_GROUPS) for finding in findings)
    return page(lines, len(findings), context.page_chars, "Add {shown} to start.")


@tool()
def state(context: EvaluatorToolContext, columns: Columns = None, start: Start = 0) -> str:
    """Columns: their type, nulls, distinct values and range."""
    return context.each(columns, start, lambda name: context.view.column_line(context.train, name))


@tool(reveals_values=True)
def preview(
    context: EvaluatorToolContext, columns: Columns = None, rows: Annotated[int, Field(ge=1, le=30)] = 5
) -> str:
    """More rows: one line for each column, with the rows' values in the same order."""
    train = context.train
    chosen = train.db.values(f"SELECT {LINE} FROM {train.rows()} ORDER BY hash({LINE}) LIMIT {rows}")

    def line(name: str) -> str:
        column = train.columns[name]
        values = train.db.values(f"SELECT {column} FROM {train.rows(column)} WHERE {LINE} IN {chosen} ORDER BY {LINE}")
        return f"{quote(name)}: {', '.join(context.view.cell(column.origin, value) for value in values)}"

    return context.each(columns, 0, line)


@tool(reveals_values=True)
def distribution(context: EvaluatorToolContext, columns: Columns = None, start: Start = 0) -> str:
    """Quantiles, and the commonest and rarest values."""

    def describe(name: str) -> str:
        cells = ColumnView(context.train, name)
        origin, items = cells.column.origin, list(cells.counts.values.items())
        numeric = cells.is_numeric and len(items) > 20
        line = f"{quote(name)}:"
        if numeric and origin not in context.view.personal:
            shares = (0, 0.01, 0.25, 0.5, 0.75, 0.99, 1)
            line += f" {', '.join(f'{share:.0%} {cells.numbers.quantile(share):.6g}' for share in shares)};"
        shown = items[:5] if numeric else items if len(items) <= 25 else items[:15] + items[-5:]
        values = ", ".join(f"{context.view.cell(origin, value)} ×{n}" for value, n in shown)
        return f"{line} {values} ({len(shown)} of {cells.counts.distinct} values); {cells.counts.missing} null"

    return context.each(columns, start, describe)


@tool()
def duplicates(context: EvaluatorToolContext, columns: Columns = None) -> str:
    """Repeats in some columns: how many rows repeat an earlier one in them, and whether chance explains it."""
    train = context.train
    repeats = find_repeats(train, {name: ColumnView(train, name) for name in context.names(columns)})
    chance = "Chance explains that." if repeats.by_chance else "That is more than chance." if repeats.count else ""
    return f"{repeats.count} of {train.count()} training rows repeat an earlier one. {chance}".strip()


@tool()
def missingness(context: EvaluatorToolContext, columns: Columns = None, start: Start = 0) -> str:
    """Nulls by column: which columns are null in the same rows, and how well being null predicts the target."""
    sample = context.sample if context.goal.target else None
    table = sample.table if sample else context.repaired.sample(SAMPLE_ROWS).to_pandas()
    gaps = {name: mask for name in context.names(columns) if (mask := table[name].isna().to_numpy()).any()}
    together: dict[bytes, list[str]] = {}
    for name, mask in gaps.items():
        together.setdefault(np.packbits(mask).tobytes(), []).append(name)
    patterns = list(together.values())[start:]
    lines = (
        f"{', '.join(map(quote, names))}: null{' together' if len(names) > 1 else ''} in "
        f"{percent(gaps[names[0]].mean())}"
        + (f"; predicts the target with {sample.of_groups(gaps[names[0]].astype(np.int64))}" if sample else "")
        for names in patterns
    )
    return page(lines, len(patterns), context.page_chars, "Add {shown} to start.")


@tool(reveals_values=True)
def outliers(context: EvaluatorToolContext, columns: Columns = None, start: Start = 0) -> str:
    """Extreme numbers: the lowest and highest values, and how many lie 3 IQR beyond the quartiles."""
    train = context.repaired.training()

    def describe(name: str) -> str:
        cells = ColumnView(train, name)
        if not cells.is_numeric or not cells.counts.present or cells.column.origin in context.view.personal:
            return f"{quote(name)}: not a measurement"
        numbers, column = cells.numbers, cells.column
        first, third = numbers.quantile(0.25), numbers.quantile(0.75)
        fences = f"{literal(4 * first - 3 * third)} AND {literal(4 * third - 3 * first)}"
        low, high = (", ".join(f"{value:.6g}" for value in end) for end in (numbers.values[:4], numbers.values[-4:]))
        return (
            f"{quote(name)}: lowest {low}; highest {high}; "
            f"{tally(train, column, f'{column} NOT BETWEEN {fences}')[0]} far out"
        )

    return context.each(columns, start, describe)


@tool()
def relation_to_target(context: EvaluatorToolContext, columns: Columns = None, start: Start = 0) -> str:
    """How well each column alone predicts the target: out of fold, strongest first (AUC 0.5 or R² 0 is no
    relation). For up to five named columns, also the target by value."""
    sample = context.sample
    names = [name for name in context.names(columns) if name != context.goal.target]
    names.sort(key=lambda name: -sample.association(name).score)
    detailed = (
        bool(columns)
        and len(names) <= 5
        and context.view.send_values
        and context.goal.target not in context.view.personal
    )

    def describe(name: str) -> str:
        line = f"{quote(name)}: {sample.association(name)}"
        if not detailed or name in context.view.personal:
            return line
        what, groups = target_by_value(sample, name)
        cells = (f"{context.view.cell(name, label)} {mean:.3g} (n={n})" for label, mean, n in groups)
        return f"{line}; {what} by value: {', '.join(cells)}"

    return page(map(describe, names[start:]), len(names[start:]), context.page_chars, "Add {shown} to start.")

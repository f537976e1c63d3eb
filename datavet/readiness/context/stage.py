"""Choosing a run's context: every candidate is computed for some training rows, doubted, and kept or left."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import pandas as pd

from datavet.db.database import Database, database
from datavet.db.frame import Column, Frame, lineage
from datavet.db.names import LINE, unused
from datavet.meaning.schema.records import Schema
from datavet.readiness.choices.kept import with_kept
from datavet.readiness.context.choosing import chosen_columns, mere_clocks
from datavet.readiness.context.doubts import (
    joined_leaks,
    link_of,
    links_of,
    means_of_the_target,
    untimed_tables,
    updated_later,
)
from datavet.readiness.context.histories import own_histories, related_histories
from datavet.readiness.context.lags import lags, naive_forecasts, weak_forecasts
from datavet.readiness.context.lookups import lookups
from datavet.readiness.context.measurements import measured_beside, unknown_in_advance
from datavet.readiness.context.setting import Setting
from datavet.readiness.context_plan import ContextPlan
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.findings import Finding
from datavet.readiness.planning.step_runner import StepRunner
from datavet.readiness.planning.suggestions import suggested_steps
from datavet.readiness.policy import leaves_column_out, settled, steps_to_take
from datavet.readiness.related.merging import with_findings
from datavet.readiness.related.records import Related
from datavet.readiness.split import Split
from datavet.readiness.target import Target
from datavet.recipes.context.columns import base_sql, context_columns, parsed_base
from datavet.recipes.context.records import Context, History, Parsing
from datavet.recipes.context.tail import tail_of
from datavet.recipes.recipe import Recipe, run_steps
from datavet.recipes.related_tables import open_related
from datavet.recipes.steps import ParseDates, ParseNumbers
from datavet.recipes.unstored import UnstoredFrame
from datavet.skipped_parts import SkippedParts
from datavet.tables.stored import Table
from datavet.text.translation import _

SAMPLE_ROWS = 4_000
LATEST_SHARE = 0.25


def needs_context(target: Target, evaluation: Evaluation, related: Related | None) -> bool:
    """A single series with no horizon gets no features from other rows, but it does get the naive forecast."""
    return bool(target.name and (related or target.horizon or target.series or evaluation.cadence))


def choose_context(
    table: Table, split: Split, evaluation: Evaluation, related: Related | None, earlier: Evaluation | None
) -> Evaluation:
    """The evaluation with its context, and with the findings about that. Raises `InputError` for a wrong horizon."""
    target, skipped_parts = split.target, SkippedParts()
    with database() as db:
        parsing = _parsing(split, evaluation)
        setting = _setting(db, split, evaluation, related, parsing)
        gap = (Context(parsing=parsing), setting.own_moment, setting.horizon) if setting.horizon else None
        plan, findings = ContextPlan(gap=gap), list(_settled(unknown_in_advance(setting), evaluation))
        measured = {name for finding in findings for step in steps_to_take(finding) for name in step.inputs()}
        setting = replace(setting, late=setting.late | measured)
        with skipped_parts.on_error(_("The naive forecast")):
            if naive := naive_forecasts(setting):
                plan = plan.model_copy(update={"naive": _reading(Context(histories=(naive,), parsing=parsing))})
        with skipped_parts.on_error(_("The search for features in other rows")):
            if related or target.horizon or target.series:
                context, doubts = _chosen(table, setting, evaluation, parsing)
                findings += doubts
                plan = _with(plan, context, doubts, setting, related)
                plan = plan.model_copy(update={"superseded": (*plan.superseded, *_row_key(setting, evaluation))})
    return with_findings(evaluation, findings, earlier).model_copy(
        update={
            "context": plan,
            "skipped_parts": (*evaluation.skipped_parts, *skipped_parts),
            "skipped_checks": (*evaluation.skipped_checks, *skipped_parts.for_size),
        }
    )


def has_the_same_setting(before: Evaluation, after: Evaluation, others: Sequence[Finding]) -> bool:
    """Whether nothing that the evaluator said bears on the related tables, the context or the findings about them."""

    def basis(evaluation: Evaluation) -> object:
        steps = [(finding.wide_key, taken) for finding in evaluation.findings if (taken := steps_to_take(finding))]
        return steps, evaluation.meanings, evaluation.cadence, evaluation.lags

    opinion = after.opinion
    is_ruled_on = any(finding.identity in opinion.confirmed | opinion.dismissed for finding in others)
    return not (is_ruled_on or opinion.held_back or opinion.related.model) and basis(before) == basis(after)


def _parsing(split: Split, evaluation: Evaluation) -> tuple[Parsing, ...]:
    """The steps that read the moment, and the columns that only the features take for numbers or dates."""
    for_features = (
        step for finding in evaluation.findings for step in steps_to_take(finding) if step.parses_for_features
    )
    steps = (
        step for step in (*split.target.moment_steps, *for_features) if isinstance(step, ParseDates | ParseNumbers)
    )
    return tuple(step.linked(None) for step in steps if not (isinstance(step, ParseNumbers) and step.split))


def _setting(
    db: Database, split: Split, evaluation: Evaluation, related: Related | None, parsing: tuple[Parsing, ...]
) -> Setting:
    runner, target = StepRunner(db, split), split.target
    runner.add_where_possible(step for step in suggested_steps(evaluation.findings) if step.repairs)
    clean, base = parsed_base(runner.clean, Context(parsing=parsing)), related.base if related else "base"
    tables = related.tables if related else {}
    stated = evaluation.choices.columns
    out = {finding.column for finding in evaluation.findings if leaves_column_out(finding)}
    out |= {name for name, correction in stated.items() if correction.use is False}
    out -= {name for name, correction in stated.items() if correction.use}
    leaks = {finding.column for finding in evaluation.findings if finding.kind == "target_leakage"}
    late = (leaks & out) | {target.name} | {name for name, correction in stated.items() if correction.known == "later"}
    meanings = {name: table.meanings for name, table in tables.items()} | {base: evaluation.meanings}
    return Setting(
        base=base,
        frames=open_related(db, {name: table.file for name, table in tables.items()}) | {base: clean},
        meanings={name: {meaning.column: meaning for meaning in known} for name, known in meanings.items()},
        schema=related.schema_ if related else Schema(),
        target=target,
        choices=evaluation.choices,
        # The cadence is that of --time.
        cadence=evaluation.cadence if target.moment == target.time else None,
        own_lags=evaluation.lags,
        left_out=frozenset(name for name, column in clean.columns.items() if column.origin in out),
        late=frozenset(name for name, column in clean.columns.items() if column.origin in late) - {target.moment},
    )


def _chosen(
    table: Table, setting: Setting, evaluation: Evaluation, parsing: tuple[Parsing, ...]
) -> tuple[Context, list[Finding]]:
    candidates = [*lags(setting), *own_histories(setting), *related_histories(setting)]
    findings = _settled(untimed_tables(setting, candidates), evaluation)
    closed = _held_back(findings)
    candidates = [found for found in candidates if not (found.history.table and links_of(found.history) & closed)]
    every = Context(lookups=tuple(lookups(setting)), histories=tuple(found.history for found in candidates))
    every = _with_own_names(every, setting.clean)
    if not every.sources:
        return every, findings
    goal = setting.target.goal
    y = setting.clean.columns[goal.target]
    asking = setting.clean.training().where(f"{y} IS NOT NULL", y).sample(SAMPLE_ROWS)
    joined = replace(
        asking, columns={**asking.columns, **context_columns(setting.clean, every, setting.related, asking)}
    )
    rows = _to_pandas(joined, [*every.origins, goal.target, *filter(None, [setting.target.moment])])
    attributes = [attribute.name for lookup in every.lookups for attribute in lookup.attributes]
    at_once = [history for history, found in zip(every.histories, candidates, strict=True) if found.timing != "timed"]
    usual = {*attributes, *(name for found in candidates for name in found.usual)}

    later = (*updated_later(setting, every, asking, rows), *means_of_the_target(setting, every, rows))
    findings += _settled(iter({finding.column: finding for finding in later}.values()), evaluation)
    findings += _settled(measured_beside(setting, every, rows), evaluation)
    timely = [
        *attributes,
        *(summary.name for history in at_once for summary in history.summaries if summary.far is None),
    ]
    doubted = {finding.column for finding in findings if finding.kind == "target_leakage"}
    findings += (named := _settled(_named_leaks(setting, evaluation, doubted), evaluation))
    doubted |= {finding.column for finding in named}
    timely = [name for name in timely if every.origins[name] not in doubted and rows[name].nunique(dropna=False) > 1]
    if timely:
        findings += _settled(_by_table(joined_leaks(table, setting, joined, timely), at_once), evaluation)
    sources = dict(_allowed(every, at_once, _held_back(findings)))
    # The cell of an earlier row may be filled in later too, as an order's return is.
    named_late = [name for name, origin in every.origins.items() if origin in _held_back(named)]
    for name in [
        *named_late,
        *weak_forecasts(every, rows, goal.target),
        *mere_clocks(every, rows, setting.target.moment),
    ]:
        sources.pop(name, None)
    context = every.keeping(chosen_columns(rows, goal, usual, sources, setting.target.moment))
    histories = tuple(_with_its_habit(history, rows, setting.target.moment) for history in context.histories)
    late = tuple(name for name in context.base_columns() if name in setting.late)
    return _reading(context.model_copy(update={"histories": histories, "parsing": parsing, "late": late})), findings


def _named_leaks(setting: Setting, evaluation: Evaluation, doubted: Collection[str | None]) -> Iterator[Finding]:
    """The related tables' columns that the evaluator holds back, in this run or with the user's word in an earlier."""
    columns = {f"{table}.{name}" for table, frame in setting.related.items() for name in frame.columns}
    for leak in with_kept(evaluation.opinion.held_back, evaluation.choices):
        if leak.column in columns and leak.column not in doubted:
            yield leak


def _allowed(every: Context, at_once: Sequence[History], held_back: Collection[str]) -> Iterator[tuple[str, int]]:
    """The candidates that no finding holds back, each with its source's number.

    A row that was known before the moment cannot leak, even from a column that does where it is known at once.
    """
    for number, source in enumerate(every.sources):
        if not isinstance(source, History):
            yield from ((cell.name, number) for cell in source.attributes if cell.origin not in held_back)
        elif source not in at_once:
            yield from ((summary.name, number) for summary in source.summaries)
        elif links_of(source).isdisjoint(held_back):
            yield from ((summary.name, number) for summary in source.summaries if summary.origin not in held_back)


def _by_table(leaks: Iterator[Finding], histories: Sequence[History]) -> Iterator[Finding]:
    """Where the mere number of a table's rows gives the target away, one finding stands for the whole table."""
    found = {finding.column: finding for finding in leaks}
    for history in histories:
        if count := found.get(history.summaries[0].origin):
            found = {
                column: leak
                for column, leak in found.items()
                if all(summary.origin != column for summary in history.summaries)
            }
            drop = (count.steps[0].model_copy(update={"columns": (link_of(history),)}),)
            evidence = _("The number of its rows is a leak. {evidence}", evidence=count.evidence)
            changes = {"column": link_of(history), "steps": drop, "interim_steps": drop, "evidence": evidence}
            found[link_of(history)] = count.model_copy(update=changes)
    return iter(found.values())


def _settled(findings: Iterator[Finding], evaluation: Evaluation) -> list[Finding]:
    return [settled([finding], evaluation.choices, evaluation.opinion)[0] for finding in findings]


def _held_back(findings: Sequence[Finding]) -> set[str]:
    steps = (step for finding in findings if leaves_column_out(finding) for step in steps_to_take(finding))
    return {name for step in steps for name in step.inputs()}


def _with_own_names(context: Context, clean: Frame) -> Context:
    """The context, in which no two columns have one name, nor that of a base column."""
    taken = set(map(str.lower, clean.columns))

    def named(name: str) -> dict[str, str]:
        taken.add((name := unused(name, taken, "_")).lower())
        return {"name": name}

    lookups = [
        lookup.model_copy(
            update={"attributes": tuple(cell.model_copy(update=named(cell.name)) for cell in lookup.attributes)}
        )
        for lookup in context.lookups
    ]
    histories = [
        history.model_copy(
            update={"summaries": tuple(cell.model_copy(update=named(cell.name)) for cell in history.summaries)}
        )
        for history in context.histories
    ]
    return Context(lookups=tuple(lookups), histories=tuple(histories))


def _to_pandas(frame: Frame, names: Sequence[str]) -> pd.DataFrame:
    return frame.only(dict.fromkeys(names)).to_pandas(hidden=True).sort_values(LINE, ignore_index=True)


def _with_its_habit(history: History, rows: pd.DataFrame, moment: str | None) -> History:
    latest = rows[rows[moment].rank(pct=True) >= 1 - LATEST_SHARE] if moment else rows
    first = history.summaries[0]
    is_empty = latest[first.name].fillna(0) == 0 if first.statistic == "count" else latest[first.name].isna()
    return history.model_copy(update={"usually_empty": round(float(is_empty.mean()), 4) if len(latest) else 1})


def _reading(context: Context) -> Context:
    """The context, with only the parsing that it needs."""
    read = context.base_columns()
    return context.model_copy(update={"parsing": tuple(step for step in context.parsing if step.column in read)})


def _with(
    plan: ContextPlan, context: Context, doubts: Sequence[Finding], setting: Setting, related: Related | None
) -> ContextPlan:
    plan = plan.model_copy(update={"held_back": tuple(sorted(_held_back(doubts)))})
    if not context.sources:
        return plan
    tables = {name: related.tables[name] for name in context.related_columns()} if related else {}
    has_lags = setting.cadence and setting.target.name in context.late
    tail = tail_of(db := setting.clean.db, context, base_sql(setting.clean, context))
    recipes = {name: _needing(db, tables[name].recipe, read) for name, read in context.related_columns().items()}
    return plan.model_copy(
        update={
            "context": context.model_copy(update={"tail": tail}),
            "files": {name: table.file for name, table in tables.items()},
            "recipes": recipes,
            "superseded": tuple(f"{setting.target.time}_{part}" for part in ("year", "days") if has_lags),
        }
    )


def _row_key(setting: Setting, evaluation: Evaluation) -> tuple[str, ...]:
    """A suspected identifier that the schema shows to be the base table's key, unless the user wants it."""
    key = setting.schema.key_of(setting.base)
    suspected = (finding for finding in evaluation.findings if finding.kind == "identifier_column")
    is_suspected = any((finding.column,) == key and not finding.refused for finding in suspected)
    return key if is_suspected and not setting.stated(setting.base, key[0]).use else ()


def _needing(db: Database, recipe: Recipe, names: Sequence[str]) -> Recipe:
    """A related table's recipe, which asks a later file only for the columns behind these."""
    start = {name: Column(f"c{at}", form.type, name) for at, (name, form) in enumerate(recipe.columns.items())}
    clean = run_steps(UnstoredFrame(db, "", 0, start), recipe.row_keeping_steps())
    # Whether a row is a repeat hangs on all its cells.
    drops_rows = any(step.effect == "drops rows" for step in recipe.steps)
    needed = set(start.values() if drops_rows else lineage(clean.columns[name] for name in names))
    return recipe.model_copy(update={"required": tuple(name for name, column in start.items() if column in needed)})

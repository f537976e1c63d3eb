"""The parts of a research agent's first message that several agents share."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from datavet.agents.quoting import page, quote
from datavet.meaning.personal import masked_within
from datavet.records import Scalar
from datavet.research.agents.tool_context import ResearchToolContext, Sections
from datavet.research.hypotheses.study_design import StudyDesign
from datavet.research.hypotheses.variables import Columns
from datavet.research.hypotheses.wording import scale_of
from datavet.research.report.citations import HOW_TO_CITE, cell_text
from datavet.research.report.facts import further_effects, group_rows
from datavet.research.results import HypothesisResult
from datavet.research.rounding import rounded, with_interval
from datavet.research.statistics.effects import Effect
from datavet.text.formatting import shortened
from datavet.text.translation import language

FEWEST_IN_A_GROUP = 5
RANDOMISED = "Its exposure was randomised, so causal words are allowed."


def _column_line(columns: Columns, name: str, send_values: bool) -> str:
    """Return a column's name, kind and counts, with its range or commonest labels if values may be sent."""
    cells, kind = columns.table[name], columns.kinds[name]
    line = f"{quote(name)} {kind}, {cells.nunique()} distinct"
    if cells.hasnans:
        line += f", {cells.isna().sum()} null"
    if kind == "personal":
        return f"{line}, masked"
    if not send_values or kind == "identifier" or not cells.count():
        return line
    if kind == "date":
        return f"{line}: {cells.min()} to {cells.max()}"
    if kind in ("quantity", "count") and cells.nunique() > 6:
        return f"{line}: {cells.min():.6g} to {cells.max():.6g}, median {cells.median():.6g}"
    common = columns.label_counts(name)[:6].items()
    return f"{line}: " + ", ".join(
        f"{quote(shortened(masked_within(str(label)), 40))} ×{count}" for label, count in common
    )


def _design_lines(design: StudyDesign, names: Iterable[str]) -> Iterator[str]:
    """Yield what the columns suggest of the study's design. No line quotes a cell."""
    for survival in design.survival[:3]:
        duration, flag = quote(survival.duration), quote(survival.flag)
        yield f"{duration} may be the `duration` until the event in {flag}, or censoring."
    for key, name in (("weights", design.weights), ("frequency", design.frequency)):
        if name:
            yield f"{quote(name)} may be the `{key}`."
    for name in list(names)[:60]:
        if offset := design.offset_for(name):
            yield f"{quote(offset)} may be the `offset` of {quote(name)}."
        if name in design.pairs:
            yield f"{quote(design.pairs[name])} may be the `before` of {quote(name)}."
        if design.order_of(name):
            yield f"{quote(name)} may be an ordered scale."


def study_sections(context: ResearchToolContext, most_chars: int, described: Collection[str] | None) -> Sections:
    """Return the sections on the user's aim and on the exploration rows.

    The `described` columns get their counts and values, and the others their names. None leaves the rows out.
    """
    study, sealed = context.study, context.study.sealed
    aim = [f"The user asks: {quote(shortened(study.question, 2_000))}"] if study.question else []
    aim += [f"The outcome of interest is {quote(study.outcome)}."] if study.outcome else []
    sections = {"Aim": "\n".join(aim) or "The user asks what the table shows."}
    if language() != "en":
        sections["Language"] = "Write all that the user will read in Brazilian Portuguese."
    lines = list(study.warnings)
    if described is not None:
        lines.append(
            f"{sealed.exploration_rows} exploration rows are the table `data` in SQL and code. Another "
            f"{sealed.confirmation_rows} ({sealed.rule}) are sealed, and no agent sees them."
        )
    if described:
        columns = study.columns()
        shown = (_column_line(columns, name, context.send_values) for name in described)
        lines += _design_lines(StudyDesign(columns, sealed.rule.frequency), described)
        lines.append(page(shown, len(described), most_chars // 3, "Query DESCRIBE data."))
    if described is not None and (others := [name for name in study.kinds if name not in described]):
        lines.append(page(map(quote, others), len(others), most_chars // 12, "").replace("\n", " "))
    return sections | {"The table": "\n".join(lines)}


def chart_sections(context: ResearchToolContext) -> Sections:
    """Return the section that lists the standard charts, so that nobody draws one again."""
    lines = ["The rows left out, and a forest plot of all estimates."]
    for result in filter(lambda result: result.found.adjusted, context.results):
        test = result.planned.test
        shown = ", ".join(map(quote, filter(None, (test.duration, test.exposure or test.before, test.by))))
        lines.append(f"{result.id}: {quote(test.outcome)} by {shown}, with intervals.")
        if test.visit:
            lines.append(f"{result.id}: each subject's {quote(test.outcome)} over {quote(test.visit)}.")
    return {"Charts that the report already has": "\n".join(lines)}


def writing_sections(context: ResearchToolContext) -> Sections:
    """Return the sections on how to cite results, and on what to call their columns."""
    used = dict.fromkeys(name for result in context.results for name in result.planned.columns)
    titles = {name: shortened(context.titles[name], 80) for name in used if name in context.titles}
    return {"What readers call the columns": quote(titles) if titles else "", "How to write": HOW_TO_CITE}


def chief_notes(result: HypothesisResult) -> list[str]:
    """Return the notes that bear on what to test or analyse next. None quotes a cell."""
    return [*result.warnings, *(["Adjusting reverses its sign."] if result.reversal else []), *result.found.notes]


def _notes_for_prose(results: Sequence[HypothesisResult], send_values: bool) -> Iterator[str]:
    """Yield each note once, after the ids of the results that have it. How a model was simplified is left to code."""
    ids: dict[str, list[str]] = {}
    for result in results:
        for note in result.notes(send_values):
            if note not in result.found.steps_down:
                ids.setdefault(note, []).append(result.id)
    return (f"{', '.join(sharing)}: {note}" for note, sharing in ids.items())


def _result_lines(result: HypothesisResult, send_values: bool, for_prose: bool) -> Iterator[str]:
    """Yield a result, and then each group's estimate. Prose also gets the other estimates, and its notes apart."""
    found, in_words = result.found, quote(result.planned.in_words(send_values))
    crude = (
        f"; crude {rounded(found.crude)[0]}" if found.crude and result.single and result.planned.test.adjust_for else ""
    )
    figures = f"{result.summary()}{crude}; {found.n} rows ({result.rows})."
    design = [RANDOMISED] if result.planned.hypothesis.randomised else []
    notes = [] if for_prose else chief_notes(result)
    yield " ".join([f"{result.id} is {result.verdict_shown}:", in_words, figures, *design, *notes])
    groups = found.groups or found.strata
    against = " against the first group" if found.groups else " within each group"
    labelled = [
        (quote(label) if send_values else f"group {at}", effect) for at, (label, effect) in enumerate(groups.items(), 1)
    ]
    if labelled:
        yield f"  The {scale_of(result.planned.test)}{against}: {_estimates(labelled)}"
    others = [pair for pair in further_effects(result).items() if pair[0] not in (*groups, "whole_sample")]
    if others and for_prose:
        yield f"  Also: {_estimates(others)}"


def _estimates(effects: Iterable[tuple[str, Effect]]) -> str:
    return "; ".join(f"{label} {with_interval(effect)}" for label, effect in effects)


def _short_row(row: Iterable[Scalar]) -> list[Scalar]:
    return [float(f"{cell:.6g}") if isinstance(cell, float) else cell for cell in row]


def group_sections(context: ResearchToolContext, most_chars: int) -> Sections:
    """Return the section with each result's table of groups. A small group's mean could give a sealed row away."""
    tables = {result.id: group_rows(result) for result in context.results if context.send_values}
    lines = [
        f"{name}_groups: " + quote([table.columns, *([*map(cell_text, row)] for row in rows)])
        for name, table in tables.items()
        if table and len(rows := [row for row in table.rows if int(row[1] or 0) >= FEWEST_IN_A_GROUP]) > 1
    ]
    return {"The tested rows, by group": page(lines, len(lines), most_chars // 8, "") if lines else ""}


def results_sections(context: ResearchToolContext, most_chars: int, for_prose: bool = False) -> Sections:
    """Return the sections on the confirmatory results and on what the team has added."""
    state = context.state
    results = [line for result in context.results for line in _result_lines(result, context.send_values, for_prose)]
    results += _notes_for_prose(context.results, context.send_values) if for_prose else ()

    def paged(lines: list[Any]) -> str:
        return page(lines, len(lines), most_chars // 6, "") if lines else ""

    return {
        "Confirmatory results, which are final (the table `results`)": "\n".join(results),
        "Exploratory results": paged(
            [
                f"{exploration.id}: {quote(exploration.title)} "
                f"{shortened(quote([exploration.columns, *map(_short_row, exploration.rows)]), 600)}"
                for exploration in state.explorations
            ]
        ),
        "Figures": paged([quote(figure.caption) for figure in state.figures]),
        "Retrieved works": paged(
            [json.dumps(work.model_dump(exclude={"url"}), ensure_ascii=False) for work in state.works or ()]
        ),
        "The user's requests after seeing the report": "\n".join(map(quote, state.requests)),
    }

"""Writing `report.html`, `findings.json` and `choices.yaml`."""

from dataclasses import replace
from itertools import islice
from pathlib import Path

from datavet.db.database import database
from datavet.readiness.checks.validation import ValidationResult
from datavet.readiness.choices.file import choices_text
from datavet.readiness.evaluation import Evaluation
from datavet.readiness.kinds import KINDS
from datavet.readiness.planning.plan import Plan
from datavet.readiness.planning.preparation import PreparedTables
from datavet.readiness.related.records import Related
from datavet.readiness.report import groups
from datavet.readiness.report.charts import Charts, reliance_chart, score_chart, split_charts, tables_chart
from datavet.readiness.report.schema import schema_files, schema_picture
from datavet.readiness.report.series import cadence_sentence, traces_for
from datavet.readiness.report.verdict import JudgedFinding, Verdict, reach_verdict
from datavet.readiness.scoring.baseline import Score
from datavet.readiness.split import Split
from datavet.records import Record
from datavet.reports.charts import Chart
from datavet.reports.html import compile_ahead, render_page
from datavet.reports.picture import picture
from datavet.skipped_parts import SkippedParts
from datavet.storage.blobs import Blob, store_text
from datavet.storage.files import json_text
from datavet.tables.stored import Table
from datavet.text.formatting import figure, score_text
from datavet.text.translation import _

TEMPLATES = Path(__file__).with_name("templates")
MOST_CARDS = 60
SHOWN_IN_A_GROUP = 3
MOST_PICTURED = 20


class ReportContent(Record):
    """Everything that a run worked out."""

    file_name: str
    goal: str | None
    table: Table
    split: Split
    evaluation: Evaluation
    plan: Plan
    prepared: PreparedTables
    verified: ValidationResult
    score: Score
    related: Related | None = None
    is_confirmed: bool = False
    """Whether Great Expectations was given the counts of the validation."""
    warnings: tuple[str, ...] = ()
    """About the user's choices."""


class ReadinessReport(Record):
    verdict: Verdict
    files: dict[str, Blob]
    score_picture: Blob | None
    findings_picture: Blob | None
    skipped_parts: tuple[str, ...]
    """Those of the whole run."""


def compile_report() -> None:
    compile_ahead(TEMPLATES, "readiness.html", "findings.html", "series.html", "parts.html", "shell.html")


def write_report(results: ReportContent) -> ReadinessReport:
    evaluation = results.evaluation
    verdict = reach_verdict(evaluation, results.plan, results.prepared, results.verified, results.score)
    skipped_parts = SkippedParts(
        error
        for part in (evaluation, results.prepared, results.verified, results.score)
        for error in part.skipped_parts
    )
    cards = _cards(verdict)
    charts, scores = _charts(results, cards, skipped_parts), score_chart(results.score)
    related = results.related
    page = render_page(
        TEMPLATES / "readiness.html",
        **{**dict(results), "warnings": [*skipped_parts, *results.warnings]},
        verdict=verdict,
        schema_picture=related and schema_picture(related),
        unlinked=[table for table in related.rows if not related.schema_.is_linked(table)] if related else [],
        charts=charts,
        groups=groups,
        shown_in_a_group=SHOWN_IN_A_GROUP,
        score_chart=scores,
        tables_chart=tables_chart(results.score),
        reliance_chart=reliance_chart(results.score),
        score_text=score_text,
        traces={
            judged.finding.id: traces_for(judged.finding, evaluation.traces, results.split.target.time)
            for judged in cards
        },
        cadence_sentence=cadence_sentence(evaluation.cadence),
        kinds=KINDS,
        figure=figure,
    )
    undecided, fixed = (
        [judged.finding for judged in verdict.findings if judged.outcome.state == state] for state in ("open", "fixed")
    )
    choices = evaluation.choices.written_down([judged.finding for judged in verdict.findings])
    schema = related.schema_ if related else None
    proposed = [found.proposed_rule for found in evaluation.findings if found.proposed_rule and not found.refused]
    files = {
        "report.html": store_text(".html", page),
        "findings.json": store_text(".json", json_text(verdict.content(), "findings")),
        "choices.yaml": store_text(
            ".yaml", choices_text(choices, evaluation.meanings, undecided, fixed, schema, proposed)
        ),
    }
    if related:
        files |= schema_files(related, with_tables=not results.split.target.name)
    rows = [(judged.title_in(judged.finding.column), drawn) for judged in cards if (drawn := charts[judged.finding.id])]
    return ReadinessReport(
        verdict=verdict,
        files=files,
        score_picture=scores and store_text(".svg", picture([(_("Score"), [scores])])),
        findings_picture=store_text(".svg", picture(rows[:MOST_PICTURED])) if rows else None,
        skipped_parts=tuple(skipped_parts),
    )


def _cards(verdict: Verdict) -> list[JudgedFinding]:
    """The findings that get charts: the first of each group. Routine ones and lesser offers go in tables."""
    firsts = (judged for group in groups.by_kind(verdict.findings) for judged in group[:SHOWN_IN_A_GROUP])
    notable = (
        judged for judged in firsts if judged.is_pressing or not (judged.is_open or judged.finding.traits.is_routine)
    )
    return list(islice(notable, MOST_CARDS))


def _charts(results: ReportContent, cards: list[JudgedFinding], skipped_parts: SkippedParts) -> dict[int, list[Chart]]:
    """The charts of each card, by its finding's number."""
    drawn: dict[int, list[Chart]] = {judged.finding.id: [] for judged in cards}
    with database() as db:
        clean = results.prepared.read_as_features(results.prepared.open_clean(db))
        by_origin = {origin: clean.columns[name] for name, origin in reversed(results.prepared.origins.items())}
        charts = Charts(
            results.split.open(db),
            replace(clean, columns=by_origin),
            results.split.target.goal,
            results.evaluation.masked,
        )
        for judged in cards:
            with skipped_parts.on_error(_("The chart of {title}", title=judged.title_in(judged.finding.column))):
                drawn[judged.finding.id] = split_charts(results.score, judged) or charts.of(judged)
    return drawn

"""Writing `report.html` and `findings.json`."""

from dataclasses import replace
from pathlib import Path

from datavet.readiness.checks.baseline import Score
from datavet.readiness.checks.check_output import Verified
from datavet.readiness.planning.plan import Evaluation, Plan
from datavet.readiness.planning.preparation import Prepared
from datavet.readiness.report.charts import Charts, score_chart
from datavet.readiness.report.verdict import TITLES, Judged, Verdict, reach_verdict
from datavet.readiness.split import Split
from datavet.records import Record
from datavet.reports.html import render_page
from datavet.reports.picture import picture
from datavet.storage.blobs import Blob, store_text
from datavet.storage.files import json_text
from datavet.tables.db.database import database
from datavet.tables.db.frame import open_frame
from datavet.tables.stored import Table
from datavet.text.translation import _

MOST_CARDS = 60
CARDS_PER_KIND = 4
MOST_PICTURED = 20
ROUTINE = ("missing_values", "high_cardinality", "constant_column")


class Results(Record):
    """Everything that a run worked out."""

    file_name: str
    goal: str | None
    table: Table
    split: Split
    evaluation: Evaluation
    plan: Plan
    prepared: Prepared
    verified: Verified
    score: Score


class Reported(Record):
    verdict: Verdict
    files: dict[str, Blob]
    score_picture: Blob | None
    findings_picture: Blob | None


def write_report(results: Results) -> Reported:
    verdict = reach_verdict(results.evaluation, results.plan, results.prepared, results.verified, results.score)
    cards, rest = _cards_and_rest(verdict)
    with database() as db:
        clean = open_frame(db, results.prepared.clean_with_parts.path)
        by_origin = {origin: clean.columns[name] for name, origin in reversed(results.prepared.origins.items())}
        personal = {each.column for each in results.evaluation.findings if each.kind == "personal_data"}
        charts = Charts(results.split.open(db), replace(clean, columns=by_origin), results.split.target.goal, personal)
        charted = [(each, charts.of(each)) for each in cards]
    scores = score_chart(results.score)
    page = render_page(
        Path(__file__).with_name("templates") / "readiness.html",
        **dict(results),
        verdict=verdict,
        titles=TITLES,
        cards=charted,
        rest=rest,
        score_chart=scores,
    )
    files = {
        "report.html": store_text(".html", page),
        "findings.json": store_text(".json", json_text(verdict.content())),
    }
    rows = [(each.title_in(each.finding.column), drawn) for each, drawn in charted if drawn][:MOST_PICTURED]
    return Reported(
        verdict=verdict,
        files=files,
        score_picture=scores and store_text(".svg", picture([(_("Score"), [scores])])),
        findings_picture=store_text(".svg", picture(rows)) if rows else None,
    )


def _cards_and_rest(verdict: Verdict) -> tuple[list[Judged], dict[str, list[Judged]]]:
    """Routine findings, and the later ones of a much repeated kind, go in tables."""
    cards: list[Judged] = []
    rest: dict[str, list[Judged]] = {}
    for each in verdict.findings:
        alike = sum(card.title == each.title for card in cards)
        if (
            each.finding.kind not in ROUTINE
            and len(cards) < MOST_CARDS
            and (alike < CARDS_PER_KIND or each.outcome.state == "open")
        ):
            cards.append(each)
        else:
            rest.setdefault(each.title, []).append(each)
    return cards, rest

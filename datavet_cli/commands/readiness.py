"""`datavet readiness`."""

import gc
import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from datavet.options import HELP, Options
from datavet.text.translation import _
from datavet_cli.console.terminal import inert, results, say, say_notes
from datavet_cli.options import (
    DatabaseTable,
    DateOrder,
    Decimal,
    Encoding,
    File,
    Fresh,
    HeaderLine,
    Language,
    MaxCost,
    Model,
    Out,
    Query,
    Separator,
    Sheet,
    Verbose,
)

if TYPE_CHECKING:
    from flows.readiness import ReadinessRun


class Task(StrEnum):
    classification = "classification"
    regression = "regression"


class Severity(StrEnum):
    high = "high"
    medium = "medium"
    low = "low"


def readiness(
    file: File,
    target: Annotated[str | None, Option(metavar="COLUMN", help=HELP["target"])] = None,
    task: Annotated[Task | None, Option(help=HELP["task"])] = None,
    goal: Annotated[str | None, Option(help=HELP["goal"])] = None,
    group: Annotated[str | None, Option(metavar="COLUMN", help=HELP["group"])] = None,
    time: Annotated[str | None, Option(metavar="COLUMN", help=HELP["time"])] = None,
    test: Annotated[Path | None, Option(metavar="FILE", help=HELP["test"])] = None,
    related: Annotated[list[str] | None, Option(metavar="PATH", help=f"{HELP['related']} May be repeated.")] = None,
    as_of: Annotated[str | None, Option(metavar="COLUMN", help=HELP["as_of"])] = None,
    horizon: Annotated[str | None, Option(metavar="SPAN", help=HELP["horizon"])] = None,
    accept: Annotated[list[str] | None, Option(metavar="KEY|all", help=f"{HELP['accept']} May be repeated.")] = None,
    refuse: Annotated[list[str] | None, Option(metavar="KEY", help=f"{HELP['refuse']} May be repeated.")] = None,
    choices: Annotated[Path | None, Option(metavar="FILE", help=HELP["choices"])] = None,
    review: Annotated[bool, Option("--review", help=HELP["review"])] = False,
    language: Annotated[Language, Option(help=HELP["language"])] = Language.en,
    out: Out = None,
    model: Model = None,
    max_cost: MaxCost = None,
    fresh: Fresh = False,
    sheet: Sheet = None,
    separator: Separator = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    header_line: HeaderLine = None,
    table: DatabaseTable = None,
    query: Query = None,
    fail_on: Annotated[Severity | None, Option(help=HELP["fail_on"])] = None,
    as_json: Annotated[bool, Option("--json", help="Print findings.json in place of the summary.")] = False,
    verbose: Verbose = False,
) -> None:
    """Find a table's faults, fix what the values prove, validate the result, and leave a recipe."""
    # Prefect stores the parameters, so paths and the members of enums become plain text.
    options = Options.among(
        {name: str(value) if isinstance(value, Path | StrEnum) else value for name, value in locals().items()}
    )

    from datavet.recipes.suite.gx_calls import GREAT_EXPECTATIONS

    GREAT_EXPECTATIONS.warm_up()
    # The imports below make half a million objects that all stay alive, and the process ends with the run.
    gc.set_threshold(1_000_000)

    from datavet.readiness.agents.team import load_team
    from datavet.readiness.inputs import choices_of, reading_of, unused_tables
    from datavet.readiness.related.inputs import Base, related_heads
    from datavet.tables.reader import read_head
    from datavet.text.translation import use_language
    from datavet_cli.launching import run_flow
    from datavet_cli.preflight import check_out, checked_team, located

    reading, location = reading_of(options), located(file)
    check_out(out)
    team = checked_team(lambda meter: load_team(model, meter), max_cost)
    head = read_head(location, reading)
    others = [str(located(path)) for path in related or ()]
    heads = related_heads(others, Base(location, reading, head.dialect), unused_tables(options)) if others else {}
    choices_of(options, head, reading, heads)
    if test:
        read_head(test, reading.for_test_table(), head.dialect)
    if goal and team and not (team.evaluator or team.transformer):
        say("No model is named, so rules decide and --goal has no effect. Name one with --model.", "yellow")

    def call() -> None:
        from flows.readiness import readiness as flow

        parameters: dict[str, Any] = asdict(options) | reading.as_typed() | {"accept": accept, "refuse": refuse}
        parameters["related"] = others or None
        flow(file=str(location), **parameters)

    with use_language(options.language):
        run_flow(call, _print_findings if as_json else _print_run)


def _print_findings(run: "ReadinessRun") -> None:
    if not run.verdict:
        say(run.summary)
        return
    say_notes(run.notes)
    sys.stdout.buffer.write((run.out / "findings.json").read_bytes())
    say(_("Report: {path}", path=run.out / "report.html"))


def _print_run(run: "ReadinessRun") -> None:
    from datavet.text.formatting import listed

    if not (verdict := run.verdict):
        results.print(run.summary)
        return
    say_notes(run.notes)
    colour = {"ready": "green", "ready_with_issues": "yellow", "not_ready": "red"}[verdict.status]
    results.print(inert(f"\n{verdict.headline}. ", f"bold {colour}"), inert(verdict.summary), sep="")
    words = {
        "high": _("high"),
        "medium": _("medium"),
        "low": _("low"),
        "fixed": _("fixed"),
        "open": _("open"),
        "noted": _("noted"),
    }
    for point in verdict.main_points():
        first = point.first
        title = first.title_in(listed(point.columns, 4))
        example = f"{point.columns[0]}: " if len(point.columns) > 1 else ""
        results.print(
            inert(f"\n{title}", "bold"),
            inert(f"[{words[first.finding.severity]}, {words[first.outcome.state]}]", "dim"),
        )
        results.print(inert(f"  {example}{first.finding.evidence}\n  {first.outcome.action}"))
        if first.is_open and (others := point.keys[1:]):
            results.print(inert("  " + _("The others have keys of their own: {keys}.", keys=listed(others, 3)), "dim"))
    deciders = dict.fromkeys(verdict.decided_by.values())
    if list(deciders) == ["rules"]:
        decided = _("Decided by rules.")
    else:
        names, usage = listed(_("rules") if decider == "rules" else decider for decider in deciders), run.usage
        decided = _("Decided by {names}: {usage}.", names=names, usage=usage)
    forced = " " + _("{agents} had to answer at a limit.", agents=listed(verdict.forced)) if verdict.forced else ""
    results.print(inert(f"\n{decided}{forced}"))
    results.print(inert(_("Report: {path}", path=run.out / "report.html")))
    parts = "train.parquet, test.parquet, " if verdict.score else ""
    files = f"clean.csv, clean.parquet, {parts}recipe.json, findings.json, changes.parquet"
    results.print(_("Beside it: {files}", files=files))
    if any(judged.is_open for judged in verdict.findings):
        results.print(inert(_("To decide, edit {path} and run again with --choices.", path=run.out / "choices.yaml")))

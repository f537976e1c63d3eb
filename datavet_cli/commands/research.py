"""`datavet research`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from datavet.text.translation import _, use_language
from datavet_cli.console.terminal import inert, results, say_notes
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
    from flows.research import ResearchRun

COLOURS = {"supported": "green", "contradicted": "red"}


def research(
    file: File,
    question: Annotated[str | None, Option(metavar="TEXT", help="What you want to know. Needs a model.")] = None,
    outcome: Annotated[str | None, Option(metavar="COLUMN", help="What the hypotheses should explain.")] = None,
    hypotheses: Annotated[Path | None, Option(metavar="FILE", help="Your own, stated beforehand, in YAML.")] = None,
    group: Annotated[str | None, Option(metavar="COLUMN", help="The subject, in place of a detected one.")] = None,
    time: Annotated[
        str | None, Option(metavar="COLUMN", help="When each row was measured. With --group, a panel.")
    ] = None,
    independent: Annotated[bool, Option("--independent", help="Detect no subject and no time.")] = False,
    approve_all: Annotated[bool, Option("--approve-all", help="Test the proposals without asking.")] = False,
    review_report: Annotated[bool, Option("--review-report", help="Ask at the end: finish, or do more.")] = False,
    search: Annotated[bool, Option("--search", help="Search the literature.")] = False,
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
    language: Annotated[Language, Option(help="Of the questions, the report and the agents' prose.")] = Language.en,
    verbose: Verbose = False,
) -> None:
    """Propose hypotheses, wait for your decision, test them on sealed rows, and write a report."""
    from datavet.research.agents.team import TOOLS_BY_AGENT, load_team
    from datavet.research.request import check_inputs, make_request
    from datavet.tables.options import read_options
    from datavet.tables.reader import read_head
    from datavet_cli.launching import run_flow
    from datavet_cli.preflight import check_out, checked_team, located

    options = read_options(sheet, separator, encoding, decimal, date_order, header_line, table, query)
    location = located(file)
    check_out(out)
    team = checked_team(lambda meter: load_team(model, meter, search), max_cost)
    request = make_request(
        question, outcome, group, time, hypotheses, team.members if team else TOOLS_BY_AGENT, independent
    )
    check_inputs(read_head(location, options), request)

    def call() -> None:
        from flows.research import research as flow

        flow(
            file=str(location),
            question=question,
            outcome=outcome,
            hypotheses=str(hypotheses) if hypotheses else None,
            group=group,
            time=time,
            independent=independent,
            approve_all=approve_all,
            review_report=review_report,
            search=search,
            out=str(out) if out else None,
            model=model,
            max_cost=max_cost,
            fresh=fresh,
            language=language.value,
            **options.as_typed(),
        )

    with use_language(language.value):
        run_flow(call, _print_run)


def _print_run(run: "ResearchRun") -> None:
    from datavet.text.formatting import counted

    say_notes(run.notes)
    results.print(inert(f"\n{run.summary}", "bold"))
    for result in run.results:
        results.print(inert(f"\n{result.id}. {result.planned.in_words()}"))
        rows = _(
            "on {rows} ({which})",
            rows=counted(result.found.n, "row"),
            which=_("all") if result.rows == "all" else _("confirmation"),
        )
        results.print(
            inert(f"  {result.verdict_shown}:", COLOURS.get(result.verdict, "yellow")),
            inert(f"{result.summary()}, {rows}."),
        )
        for warning in result.warnings:
            results.print(inert(f"  {_('Warning')}: {warning}", "yellow"))
        for note in result.remarks():
            results.print(inert(f"  {note}"))
        if result.on_all_rows:
            results.print(inert(f"  {_('On all rows')}: {result.on_all_rows}."))
    for sentence in run.unfinished:
        results.print(inert(f"\n{_('Unfinished')}: {sentence}", "yellow"))
    if run.results:
        cost = f": {run.usage}" if run.usage.model_calls else ""
        authors = _(
            "Hypotheses by {proposer}, and prose by {writer}",
            proposer=_(run.decided_by["hypotheses"]),
            writer=_(run.decided_by["prose"]),
        )
        results.print(inert(f"\n{authors}{cost}."))
        results.print(inert(_("Report: {path}", path=run.out / "report.html")))
        results.print(inert(_("Also: {files}", files="report.md, results.json, analysis.ipynb, figures/, tables/")))

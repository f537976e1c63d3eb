"""`datavet ask`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from datavet.answering.options import HELP
from datavet.text.translation import N_, _, use_language
from datavet_cli.console.terminal import inert, results
from datavet_cli.options import (
    DatabaseTable,
    DateOrder,
    Decimal,
    Encoding,
    Fresh,
    HeaderLine,
    Language,
    MaxCost,
    Model,
    Out,
    Query,
    Separator,
    Sheet,
    Unmask,
    Verbose,
)

if TYPE_CHECKING:
    from datavet.answering.answer import Answer
    from flows.ask import AskRun

SHOWN_ROWS, SHOWN_CITATIONS = 50, 10
ORIGINS = {
    "sql": N_("{rows}, from the query:"),
    "variable": N_("{rows}, from the code:"),
    "typed": N_("{rows}, typed in by the model."),
}
PageLanguage = Annotated[Language, Option(help=HELP["language"])]


def ask(
    question: Annotated[str, Argument(metavar="QUESTION")],
    paths: Annotated[list[str] | None, Argument(metavar="PATH", help=HELP["paths"])] = None,
    after: Annotated[Path | None, Option(metavar="ASK_DIR", readable=False, help=HELP["after"])] = None,
    out: Out = None,
    model: Model = None,
    max_cost: MaxCost = None,
    fresh: Fresh = False,
    unmask: Unmask = None,
    votes: Annotated[int, Option(metavar="N", min=1, help=HELP["votes"])] = 1,
    language: PageLanguage = Language.en,
    sheet: Sheet = None,
    separator: Separator = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    date_order: DateOrder = None,
    header_line: HeaderLine = None,
    table: DatabaseTable = None,
    query: Query = None,
    read: Annotated[
        list[str] | None, Option(metavar="FILE:OPTION=VALUE", help=f"{HELP['read']} May be repeated.")
    ] = None,
    verbose: Verbose = False,
) -> None:
    """Answer a question over tables, databases and documents."""
    from datavet.answering.agents.team import load_team
    from datavet.answering.asking import check_question, checked_inputs
    from datavet.answering.saved import Inputs, read_answer
    from datavet.tables.options import read_options
    from datavet_cli.launching import run_flow
    from datavet_cli.preflight import check_out, checked_team, located

    places = [str(located(path)) for path in paths or ()]

    def call() -> None:
        from flows.ask import ask as flow

        more: dict[str, Any] = {"after": after and str(after), "votes": votes, "language": language.value, "read": read}
        flow(question, places, str(out) if out else None, model, max_cost, fresh, unmask, **more, **reading.as_typed())

    with use_language(language.value):
        check_question(question)
        reading = read_options(sheet, separator, encoding, decimal, date_order, header_line, table, query)
        checked_inputs(Inputs(paths=tuple(places)), read_answer(after) if after else None)
        check_out(out)
        checked_team(lambda meter: load_team(model, meter), max_cost)
        run_flow(call, print_run)


def print_run(run: "AskRun") -> None:
    answer = run.answer
    if answer.source == "none":
        results.print(inert("\n" + _("The agent says that the data cannot answer this: {why}", why=answer.reason)))
    else:
        _print_table(answer)
        _print_grounds(answer)
    for remark in run.notes:
        results.print(inert(remark, "yellow"))
    chart = [_("Chart: {path}", path=run.out / "chart.svg")] if answer.chart else []
    places = [*chart, _("Page: {path}", path=run.out / "report.html"), _("Files: {path}", path=run.out)]
    results.print(inert("\n".join(["", f"{run.usage}.", *places])))


def _print_table(answer: "Answer") -> None:
    from rich.table import Table

    from datavet.text.formatting import counted

    table = Table(box=None, pad_edge=False)
    for name in answer.columns:
        table.add_column(inert(name), overflow="fold")
    for row in answer.rows[:SHOWN_ROWS]:
        table.add_row(*(inert("" if cell is None else cell) for cell in row))
    results.print()
    results.print(table, soft_wrap=False)
    rows = counted(len(answer.rows), "row")
    if len(answer.rows) > SHOWN_ROWS:
        rows = _("{rows}, of which {shown} are shown", rows=rows, shown=SHOWN_ROWS)
    results.print("\n" + _(ORIGINS[answer.source], rows=rows))
    if answer.code:
        results.print(inert(answer.code.expandtabs(4), "cyan"))


def _print_grounds(answer: "Answer") -> None:
    from datavet.answering.report.wording import citation_text

    lines = [answer.explanation] if answer.explanation else []
    lines += [_("Assumed: {assumption}", assumption=assumption) for assumption in answer.assumptions]
    lines += map(citation_text, answer.citations[:SHOWN_CITATIONS])
    if (more := len(answer.citations) - SHOWN_CITATIONS) > 0:
        lines.append(_("answer.json has {count} more passages.", count=more))
    if lines:
        results.print(inert("\n".join(["", *lines])))

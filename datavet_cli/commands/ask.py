"""`datavet ask`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from datavet_cli.console.terminal import inert, results
from datavet_cli.options import Fresh, MaxCost, Model, Out, Unmask, Verbose

if TYPE_CHECKING:
    from flows.ask import AskRun

SHOWN_ROWS = 50


def ask(
    question: Annotated[str, Argument(metavar="QUESTION")],
    paths: Annotated[list[Path], Argument(metavar="PATH...", readable=False, help="Files and folders.")],
    out: Out = None,
    model: Model = None,
    max_cost: MaxCost = None,
    fresh: Fresh = False,
    unmask: Unmask = None,
    verbose: Verbose = False,
) -> None:
    """Answer a question over tables, databases and documents."""
    from datavet.answering.agents.team import load_team
    from datavet.answering.outputs import check_question
    from datavet_cli.launching import run_flow
    from datavet_cli.preflight import check_out, checked_team

    check_question(question, paths)
    check_out(out)
    checked_team(lambda meter: load_team(model, meter), max_cost)

    def call() -> None:
        from flows.ask import ask as flow

        flow(question, list(map(str, paths)), str(out) if out else None, model, max_cost, fresh, unmask)

    run_flow(call, _print_run)


def _print_run(run: "AskRun") -> None:
    from rich.table import Table

    from datavet.text.formatting import counted

    answer = run.answer
    if answer.source == "none":
        results.print(inert(f"\nThe agent says that the data cannot answer this: {answer.reason}"))
    else:
        table = Table(box=None, pad_edge=False)
        for name in answer.columns:
            table.add_column(inert(name), overflow="fold")
        for row in answer.rows[:SHOWN_ROWS]:
            table.add_row(*(inert("" if cell is None else cell) for cell in row))
        results.print()
        results.print(table, soft_wrap=False)
        shown = f", of which {SHOWN_ROWS} are shown" if len(answer.rows) > SHOWN_ROWS else ""
        origin = {"sql": "from the query:", "variable": "from the code:", "typed": "typed in by the model."}
        results.print(f"\n{counted(len(answer.rows), 'row')}{shown}, {origin[answer.source]}")
        if answer.code:
            results.print(inert(answer.code.expandtabs(4), "cyan"))
    for remark in run.notes:
        results.print(inert(remark, "yellow"))
    results.print(inert(f"\n{run.usage}.\nFiles: {run.out}"))

"""`datavet pending` and `datavet decide`."""

from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from datavet_cli.console.prompt import how_to_decide
from datavet_cli.console.terminal import inert, print_json, results
from datavet_cli.options import Json, Verbose


class Choice(StrEnum):
    approve = "approve"
    regenerate = "regenerate"
    reject = "reject"


def pending(json: Json = False, verbose: Verbose = False) -> None:
    """List the runs that wait for a decision."""
    from datavet_cli.launching import prefect_ready
    from datavet_cli.server.links import run_link

    with prefect_ready():
        from tasks.pauses import waiting_runs

        runs = [(waiting, run_link(waiting.id)) for waiting in waiting_runs()]
    if json:
        listed = [
            {
                "id": waiting.id,
                "name": waiting.name,
                "link": link,
                **waiting.question.model_dump(include={"flow", "subject", "round", "text", "actions"}),
                "choices": [
                    {"number": at, "text": text, "ticked": at not in waiting.question.unticked}
                    for at, text in enumerate(waiting.question.choices, 1)
                ],
            }
            for waiting, link in runs
        ]
        print_json({"runs": listed})
        return
    for waiting, link in runs:
        results.print(
            inert(f"{waiting.id}  {waiting.question.flow}: {waiting.name}, round {waiting.question.round}", "bold")
        )
        results.print(inert(f"{waiting.question.as_text()}\n{how_to_decide(waiting)}\n{link}\n"))
    if not runs:
        results.print("No run is waiting for a decision.")


def decide(
    run_id: Annotated[str, Argument(metavar="RUN_ID", help="From `datavet pending`. Its start is enough.")],
    choice: Choice,
    numbers: Annotated[list[int] | None, Argument(metavar="[NUMBER...]", help="Approve only these.")] = None,
    leave_out: Annotated[
        list[int] | None, Option("--except", metavar="NUMBER", help="Approve all but this. May be repeated.")
    ] = None,
    also: Annotated[
        list[int] | None, Option("--with", metavar="NUMBER", help="Also approve this unticked offer. May be repeated.")
    ] = None,
    note: Annotated[str, Option(metavar="TEXT", help="What you want instead, or why.")] = "",
    primary: Annotated[int | None, Option(metavar="NUMBER", help="The hypothesis to test at the full 5%.")] = None,
    verbose: Verbose = False,
) -> None:
    """Answer a waiting run."""
    from datavet.approval import Decision
    from datavet_cli.launching import prefect_ready

    decision = Decision(
        choice=choice.value,
        numbers=tuple(numbers or ()),
        also=tuple(also or ()),
        leave_out=tuple(leave_out or ()),
        note=note,
        primary=primary,
    )
    with prefect_ready():
        from datavet_cli.app.studies import is_a_study_of_the_page
        from tasks.pauses import send_decision

        waiting = send_decision(run_id, decision)
        is_from_the_page = waiting.deployed and is_a_study_of_the_page(waiting.id)
    if is_from_the_page:
        where = "on the page. If `datavet stop` or a restart came between, answer there too, and this decision counts"
    elif waiting.deployed:
        where = "once `datavet serve`, in the same folder, or its pool's worker is running"
    else:
        where = "where it was started"
    results.print(inert(f"Sent {choice.value} to {waiting.name}. It goes on {where}."))

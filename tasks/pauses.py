"""Pause a run for a person's decision, build its resume form, and send a decision to a waiting run."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from itertools import count, zip_longest
from typing import Any
from uuid import UUID

from httpx import HTTPError
from prefect import get_client, pause_flow_run, suspend_flow_run
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import SetStateStatus
from prefect.exceptions import ObjectNotFound
from prefect.input import RunInput, create_flow_run_input, read_flow_run_input
from pydantic import Field, create_model

from datavet.approval import Answered, Decision, Question
from datavet.errors import InputError
from datavet.records import Record
from datavet.reports.markdown import escaped
from datavet.storage.cache import waiting_in_place
from datavet.stored.formats import numbered, upgraded
from datavet.system.polling import poll, polling_in_background
from datavet.text.translation import _
from tasks.reporting import PROGRESS, may_share_values, warn
from tasks.run_context import Run, is_deployed

TEN_YEARS = 10 * 365 * 24 * 3600


class Waiting(Record):
    """A run that waits for a decision, with its question."""

    id: str
    name: str
    question: Question
    deployed: bool = False


def resume_form_text(question: Question, complaint: str) -> str:
    """Return the Markdown above the form's fields: why the last answer was refused, the question and its choices."""
    lines = (
        " ".join([line, *(f"({key})" for key in keys if key not in line)])
        for line, keys in zip_longest(question.lines(), question.keys, fillvalue="")
    )
    choices = "\n".join(f"{at}. {escaped(line)}" for at, line in enumerate(lines, 1))
    return "\n\n".join(
        filter(None, [complaint and f"**{escaped(complaint)}**", escaped(question.text_with_warnings), choices])
    )


def _one_of(values: Iterable[str]) -> dict[str, Any]:
    """Return the schema of a list to pick from. A Literal of one value is a constant, which the UI shows as text."""
    return {"enum": list(dict.fromkeys(values))}


def resume_form(question: Question, complaint: str) -> type[RunInput]:
    """Return the form that the Prefect UI shows to whoever resumes the run."""
    meanings = " ".join(f"{action}: {meaning}" for action, meaning in question.actions.items())
    by_default = "Leave it empty for the ticked ones." if question.unticked else "Leave it empty for all."
    by_number: dict[str, Any] = {
        "numbers": (list[int], Field([], title="Only these numbers", description=by_default)),
        **({"also": (list[int], Field([], title="Add these unticked numbers"))} if question.unticked else {}),
        "leave_out": (list[int], Field([], title="Leave out these numbers")),
        **(
            {"primary": (int | None, Field(None, title="The number of the primary one"))}
            if question.takes_primary
            else {}
        ),
    }
    offered = [key for at, keys in enumerate(question.keys, 1) if at in question.unticked for key in keys]
    by_key: dict[str, Any] = {
        name: (list[str], Field([], title=title, json_schema_extra={"items": {"type": "string", **_one_of(keys)}}))
        for name, title, keys in (
            ("accept", "Accept these offers", offered),
            ("refuse", "Refuse these findings", [key for keys in question.keys for key in keys]),
        )
        if keys
    }
    fields: dict[str, Any] = {
        "choice": (str, Field(title="Decision", description=meanings, json_schema_extra=_one_of(question.actions))),
        **by_key,
        **(by_number if question.choices else {}),
        "note": (str, Field("", title="Note")),
    }
    form: type[RunInput] = create_model("Decision", __base__=RunInput, **fields)
    return form.with_initial_data(description=resume_form_text(question, complaint))


def _announced_once_paused(waiting: Waiting) -> AbstractContextManager[None]:
    """Return a context that shows the question once the run has paused. Prefect would refuse an earlier answer."""

    def announce() -> bool:
        with suppress(HTTPError), get_client(sync_client=True) as client:
            if (state := client.read_flow_run(UUID(waiting.id)).state) and state.is_paused():
                PROGRESS.info("Waiting for a decision", extra={"waiting": waiting})
                return True
        return False

    return polling_in_background(announce, 0.05)


def decision_on(run: Run, question: Question, without_values: Question | None = None) -> Decision:
    """Return the user's decision. One that the run has acted on is in its journal, and is not asked for again.

    A deployed run suspends, and holds no process meanwhile. A run started by a command cannot suspend, so it pauses. A
    server that may not see cell values gets the question `without_values`.
    """
    answered = run.journal.once(
        f"decision-{question.subject}-{question.round}",
        Answered,
        lambda: Answered(question=question, decision=_ask(run, question, without_values or question)),
    )
    run.record.content["decisions"].append(
        {"question": answered.question.model_dump(), **answered.decision.model_dump()}
    )
    return answered.decision


def _question_on_the_server(key: str, run_id: UUID | None = None) -> Question | None:
    """Return the question that was shown under this key. Raises `ValueError` if it is none of ours."""
    content: Any = read_flow_run_input(f"question-{key}", run_id, _sync=True)  # type: ignore[call-arg]
    return Question.model_validate(upgraded("question", content, _("The run's question"))) if content else None


def _has_changed(run: Run, key: str, question: Question, without_values: Question) -> bool:
    """Whether the question under this key offered something else than the run has now worked out."""
    asked, shown = run.journal.once(f"question-{key}", Question, lambda: question), _question_on_the_server(key)
    if not asked.offers_the_same_as(question):
        return True
    return shown is not None and not (shown.offers_the_same_as(question) or shown.offers_the_same_as(without_values))


def _ask(run: Run, question: Question, without_values: Question) -> Decision:
    """Return a valid answer to this question. An answer to what it was before an upgrade does not count."""
    shown, complaint = question if may_share_values() else without_values, ""
    for attempt in count(1):
        key = f"{question.subject}-{question.round}-{attempt}"
        if _has_changed(run, key, question, without_values):
            warn(complaint := _("datavet was upgraded while this run waited, and its choices changed. Decide again."))
            continue
        if not _question_on_the_server(key):
            create_flow_run_input(f"question-{key}", numbered("question", shown.model_dump()), _sync=True)  # type: ignore[call-arg]
        answer: Any
        if is_deployed():
            run.save_journal()
            answer = suspend_flow_run(wait_for_input=resume_form(shown, complaint), key=key)
        else:
            with waiting_in_place(run.id), _announced_once_paused(Waiting(id=run.id, name="", question=question)):
                answer = pause_flow_run(resume_form(shown, complaint), timeout=TEN_YEARS, poll_interval=1, key=key)
        try:
            question.check(decision := question.in_numbers(Decision.model_validate(answer.model_dump())))
        except InputError as error:
            warn(complaint := _("That answer was not used. {reason}", reason=error))
        else:
            break
    return decision


def _as_waiting(flow_run: FlowRun) -> Waiting | None:
    """Return the run with its question, or None if it is not paused on a question of ours."""
    if not flow_run.state or not flow_run.state.is_paused() or not (key := flow_run.state.state_details.pause_key):
        return None
    with suppress(ValueError):
        if question := _question_on_the_server(key, flow_run.id):
            return Waiting(
                id=str(flow_run.id), name=flow_run.name, deployed=bool(flow_run.deployment_id), question=question
            )
    return None


def waiting_runs() -> list[Waiting]:
    """Return the runs that wait for a decision, the oldest first."""
    paused = FlowRunFilter.model_validate({"state": {"type": {"any_": ["PAUSED"]}}})
    found: list[FlowRun] = []
    with get_client(sync_client=True) as client:
        while more := client.read_flow_runs(flow_run_filter=paused, offset=len(found)):
            found += more
    return list(filter(None, map(_as_waiting, sorted(found, key=lambda paused_run: paused_run.created or 0))))


def _find_waiting(run_id: str) -> Waiting:
    """Return the one waiting run whose id starts with `run_id`. Raises `InputError` if there is not exactly one."""
    if len(alike := [waiting for waiting in waiting_runs() if run_id and waiting.id.startswith(run_id.lower())]) == 1:
        return alike[0]
    state = None
    with get_client(sync_client=True) as client, suppress(ValueError, ObjectNotFound):
        state = client.read_flow_run(UUID(run_id)).state
    if state:
        raise InputError(f"That run is not waiting: it is {state.name}. {state.message or ''}".strip())
    raise InputError(f"No single waiting run has the id {run_id!r}. `datavet pending` lists them.")


def _lacks_its_form(run_id: UUID) -> bool:
    """Whether the run is paused for an answer, and the server does not have the form's schema yet."""
    with get_client(sync_client=True) as client:
        state = client.read_flow_run(run_id).state
    keys = state.state_details.run_input_keyset if state and state.is_paused() else None
    return bool(keys and not read_flow_run_input(keys["schema"], run_id, _sync=True))  # type: ignore[call-arg]


def send_decision(run_id: str, decision: Decision, answering: Question | None = None) -> Waiting:
    """Return the waiting run, after resuming it with the decision.

    With `answering`, raises `InputError` if the run has moved on to another question.
    """
    waiting = _find_waiting(run_id)
    if answering and (answering.subject, answering.round) != (waiting.question.subject, waiting.question.round):
        raise InputError(_("That question was answered elsewhere."))
    waiting.question.check(decision)
    # A run pauses a moment before it saves its form, and Prefect refuses an answer in between.
    poll(lambda: not _lacks_its_form(UUID(waiting.id)), 0.25, timeout=5)
    with get_client(sync_client=True) as client:
        result = client.resume_flow_run(UUID(waiting.id), decision.model_dump(mode="json", exclude_defaults=True))
    if result.status != SetStateStatus.ACCEPT:
        raise InputError(_("Prefect did not take the decision: {reason}", reason=getattr(result.details, "reason", "")))
    return waiting

"""A study on the page. It is a deployment's run, so that it can suspend, and then outlives any process."""

import os
from contextlib import suppress
from typing import Any, NoReturn
from uuid import UUID

from httpx import HTTPError
from prefect import get_client
from prefect.client.schemas.objects import FlowRun
from prefect.exceptions import Pause
from prefect.flow_engine import run_flow
from prefect.states import Cancelled, Pending

from datavet.agents.llm.secrets import variable
from datavet.approval import Decision, Question
from datavet.errors import InputError
from datavet.storage.files import read_json
from datavet.storage.journal import Journal
from datavet.storage.local_server import last_server, local_server_at
from datavet.storage.run_owners import starting
from datavet.system.polling import poll
from datavet.text.formatting import listed
from datavet.text.translation import _
from datavet_cli import deployed
from datavet_cli.app.stored.runs import PageRun, StudyRecord
from tasks.liveness import on_the_server, server_address
from tasks.pauses import Waiting, send_decision
from tasks.reporting import PROGRESS, warn

DEPLOYMENT = "page"
DESCRIPTION = "The studies of `datavet app`. Only the page executes them, so start yours from `research`."
CHECK_SECONDS, SECONDS_BETWEEN_REQUESTS = 0.1, 2


def create_study(parameters: dict[str, Any], tag: str, keys: dict[str, str]) -> StudyRecord:
    with get_client(sync_client=True) as client:
        flow_id = client.create_flow(deployed.research)
        deployment = client.create_deployment(flow_id, DEPLOYMENT, description=DESCRIPTION)
        created = client.create_flow_run_from_deployment(deployment, parameters=parameters, tags=[tag], state=Pending())
    return StudyRecord(id=str(created.id), typed_keys=tuple(keys))


def is_a_study_of_the_page(run_id: str) -> bool:
    with get_client(sync_client=True) as client:
        deployment = client.read_flow_run(UUID(run_id)).deployment_id
        return bool(deployment and client.read_deployment(deployment).name == DEPLOYMENT)


def cancel_study(run_id: str) -> None:
    """Mark a stopped study as cancelled on the server, unless it has completed or failed."""
    flow_run = on_the_server(run_id)
    if flow_run and (state := flow_run.state) and not (state.is_completed() or state.is_failed()):
        with get_client(sync_client=True) as client:
            client.set_flow_run_state(flow_run.id, Cancelled(), force=True)


class Study:
    """One process's part in a study, from its start or from the question at which it waits."""

    def __init__(self, run: PageRun, record: StudyRecord, keys: dict[str, str]) -> None:
        self._run, self._record, self._keys = run, record, keys
        self._server = local_server_at(server_address())
        self._question = run.question

    def carry_on(self) -> None:
        """Work, and wait for each decision, until the study ends or someone cancels it."""
        while (flow_run := self._flow_run()) and (state := flow_run.state):
            if state.is_final() or state.is_cancelling():
                break
            if missing := [name for name in self._record.typed_keys if not variable(name)]:
                self._ask_for_keys(missing)
            if state.is_paused():
                self._wait()
            elif self._work(flow_run):
                return
        cancel_study(self._record.id)
        self._run.give_up_study()

    def _flow_run(self) -> FlowRun | None:
        """Return the run, once the server answers. None if it was deleted."""
        while True:
            with suppress(HTTPError):
                return on_the_server(self._record.id)
            poll(self._server_was_stopped, CHECK_SECONDS, SECONDS_BETWEEN_REQUESTS)
            self._leave_if_server_was_stopped()

    def _work(self, flow_run: FlowRun) -> bool:
        """Return True if the flow has come to its end, or False if it has suspended."""
        if self._decision():
            warn(_("That question was answered elsewhere."))
        PROGRESS.info("Working", extra={"cached": True})
        try:
            with starting(self._record.id):
                run_flow(deployed.research, flow_run)
        except Pause as pause:
            # The server's copy of the question holds no cell values. A run suspended from the UI has no question.
            key = pause.state.state_details.pause_key if pause.state else None
            self._question = Journal(self._record.id).get(f"question-{key}", Question)
            self._ask()
            return False
        return True

    def _ask(self) -> None:
        if self._question:
            self._run.decision_file(self._question.round).unlink(missing_ok=True)
            waiting = Waiting(id=self._record.id, name="", question=self._question)
            PROGRESS.info("Waiting for a decision", extra={"waiting": waiting})

    def _decision(self) -> Decision | None:
        """The visitor's answer to the open question."""
        if self._question and (path := self._run.decision_file(self._question.round)).exists():
            return Decision.model_validate(read_json(path))
        return None

    def _ask_for_keys(self, missing: list[str]) -> NoReturn:
        """The keys that the visitor typed went with an earlier process. The next decision brings them to a new one."""
        with self._run.lock():
            warn(_("Type {keys} in the sidebar again, and then repeat your decision.", keys=listed(missing)))
            self._ask()
            self._leave()

    def _wait(self) -> None:
        """Pass on the visitor's decision, or return when it is time to ask the server whether someone else decided."""
        poll(lambda: self._server_was_stopped() or self._decision(), CHECK_SECONDS, SECONDS_BETWEEN_REQUESTS)
        self._leave_if_server_was_stopped()
        if decision := self._decision():
            try:
                send_decision(self._record.id, decision, self._question)
            except HTTPError:
                poll(self._server_was_stopped, CHECK_SECONDS, SECONDS_BETWEEN_REQUESTS)
            except InputError as error:
                warn(str(error))
                self._ask()
            else:
                self._question = None

    def _server_was_stopped(self) -> bool:
        now = last_server()
        return bool(self._server and not (now and now.url == self._server.url))

    def _leave_if_server_was_stopped(self) -> None:
        if self._server_was_stopped():
            with self._run.lock():
                self._leave()

    def _leave(self) -> NoReturn:
        """End this process while the study goes on waiting. A decision that it has not passed on goes to a new one."""
        decision = self._decision()
        self._run.forget_process()
        if self._question and decision:
            self._run.decide(self._question.round, decision, self._keys)
        # Prefect would wait for its server on exit.
        os._exit(0)

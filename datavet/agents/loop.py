"""The one agent loop, as a LangGraph graph: think, act, and think again, until a finishing tool accepts."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict

from langgraph.graph import END, START, StateGraph
from langsmith import tracing_context

from datavet.agents import budgets
from datavet.agents.execution import Executor
from datavet.agents.llm import json_actions
from datavet.agents.llm.client import Client, Reply, reserved_reply_tokens
from datavet.agents.llm.costs import Meter
from datavet.agents.llm.failures import ProtocolRefused
from datavet.agents.llm.models import ModelChoice, Protocol
from datavet.agents.messages import CUT_OFF, build_messages, tokens_in, tool_schemas
from datavet.agents.tools.base import Tool
from datavet.agents.transcript import Call, Transcript, Turn
from datavet.errors import InputError, LimitReached, Refusal

SIMPLER: dict[Protocol, Protocol] = {"tools": "schema", "schema": "text"}
INTERRUPTED = "The run was interrupted during this call. It may or may not have taken effect, and was not repeated."


class NoAnswer(LimitReached):
    """The agent reached a limit without an answer that passed its checks."""


class State(TypedDict):
    transcript: Transcript


@dataclass
class Loop:
    model: ModelChoice
    tools: Sequence[Tool]
    executor: Executor
    meter: Meter
    save: Callable[[Transcript], None]
    report: Callable[[str], None]
    deadline: float

    def run(self, transcript: Transcript) -> Transcript:
        """Continue from the transcript's last step. The answer is left in `executor.result`."""
        self._client = Client(self.model)
        for turn in transcript.turns:
            for call in turn.calls:
                if not turn.forced or call.ok:
                    self.executor.restore(call)
        graph = StateGraph(State)
        graph.add_node("think", self._think)
        graph.add_node("act", self._act)
        graph.add_edge(START, "act")
        graph.add_conditional_edges("act", lambda _: "think" if self.executor.result is None else END)
        graph.add_edge("think", "act")
        with tracing_context(enabled=False):
            final: Any = graph.compile().invoke(
                {"transcript": transcript}, {"recursion_limit": 2 * self.model.max_steps + 5}
            )
        done: Transcript = final["transcript"]
        return done

    def _think(self, state: State) -> State:
        transcript, model = state["transcript"], self.model
        turns, deadline = transcript.turns, self.deadline
        time_left = (deadline - time.monotonic()) / model.max_seconds
        if budgets.exhausted(turns, model.max_steps) or time_left <= 0:
            raise self._no_answer(transcript, out_of_time=time_left <= 0)
        reason = budgets.reason_to_force(turns, model.max_steps, time_left)
        tools = [each for each in self.tools if each.effect == "finishes" or not reason]
        notice = f"{reason}. Call {tools[0].name} now, with what you have." if reason else budgets.warning(turns)
        while True:
            messages = build_messages(
                transcript, tools, notice, model.config.context_tokens - reserved_reply_tokens(model)
            )
            size = tokens_in(messages, tool_schemas(tools) if transcript.protocol == "tools" else "")
            affordable = self.meter.allow(model, size, model.config.max_tokens or 1_000)
            try:
                reply = self._client.ask(messages, tools, transcript.protocol, deadline, affordable)
                break
            except ProtocolRefused as refusal:
                if model.config.protocol != "auto":
                    raise InputError(
                        f"{model.name} refuses the protocol {transcript.protocol!r} ({refusal}). Use auto."
                    ) from None
                transcript = self._simpler(transcript)
        self.meter.record(reply.usage)
        turn = _turn(reply, transcript).model_copy(update={"notice": notice, "forced": bool(reason)})
        transcript = transcript.with_new(turn)
        ignores_tools = not reply.calls and len(turns) == 1 and not turns[0].calls and not turn.calls
        if transcript.protocol == "tools" and model.config.protocol == "auto" and ignores_tools:
            transcript = self._simpler(transcript)
        self.save(transcript)
        return {"transcript": transcript}

    def _simpler(self, transcript: Transcript) -> Transcript:
        self.report(f"{transcript.agent}: {self.model.name} does not do '{transcript.protocol}'; using JSON actions")
        return transcript.model_copy(update={"protocol": SIMPLER[transcript.protocol]})

    def _act(self, state: State) -> State:
        transcript = state["transcript"]
        if not transcript.turns:
            return state
        turn = transcript.turns[-1]
        if turn.error:
            self.report(f"{transcript.agent}: unusable reply")
        calls = list(turn.calls)

        def record(at: int, call: Call) -> None:
            nonlocal transcript
            calls[at] = call
            transcript = transcript.with_last(turn.model_copy(update={"calls": tuple(calls)}))
            self.save(transcript)

        for at, call in enumerate(turn.calls):
            if call.observation is not None:
                continue
            effects = [(self._effect(each), each.ok) for each in calls[:at]]
            if self.executor.result is not None or any(effect != "reads" and not ok for effect, ok in effects):
                reason = "Not run, because an earlier call of this reply failed or finished the work."
                record(at, call.model_copy(update={"observation": reason, "skipped": True}))
                continue
            if self._effect(call) == "external":
                record(at, call.model_copy(update={"observation": INTERRUPTED}))
            record(at, self.executor.run(call, turn.forced))
            name = call.name if call.name in self.executor.tools else "an unknown tool"
            flag = " (its result holds text that addresses a model)" if calls[at].flagged else ""
            self.report(f"{transcript.agent}: {name}{'' if calls[at].ok else ' (refused)'}{flag}")
        return {"transcript": transcript}

    def _effect(self, call: Call) -> str:
        return tool.effect if (tool := self.executor.tools.get(call.name)) else "reads"

    def _no_answer(self, transcript: Transcript, out_of_time: bool) -> NoAnswer:
        limit = f"{self.model.max_seconds:g} s (max_seconds)" if out_of_time else f"{len(transcript.turns)} steps"
        last = transcript.turns[-1] if transcript.turns else Turn()
        error = last.error or next((call.observation for call in last.calls if not call.ok), None)
        first_line = (error or "").strip().partition("\n")[0][:300].rstrip(".!")
        cause = f" Its last error: {first_line}." if first_line else ""
        return NoAnswer(
            f"{transcript.agent} ({self.model.name}) gave no valid answer in {limit}.{cause} "
            "Try a stronger model, or raise its limits in config/agent_models.yaml."
        )


def _turn(reply: Reply, transcript: Transcript) -> Turn:
    """An action in the text counts too, since some servers take tools and never parse the calls."""
    turn = Turn(text=reply.text, reasoning_content=reply.reasoning, echo=reply.echo, usage=reply.usage)
    calls = reply.calls
    if not calls:
        try:
            name, arguments = json_actions.parse_action(reply.text)
        except Refusal as refusal:
            error = str(refusal)
            if reply.cut_off:
                error = CUT_OFF
            elif transcript.protocol == "tools" and "no complete action" in error:
                error = "That reply called no tool. Only tool calls have an effect, and one of them ends your work."
            return turn.model_copy(update={"error": error})
        calls = (Call(id="", name=name, arguments=arguments),)
    step = len(transcript.turns) + 1
    numbered = tuple(
        call.model_copy(update={"id": call.id or f"call{step:03}{at:02}"}) for at, call in enumerate(calls)
    )
    return turn.model_copy(update={"calls": numbered})

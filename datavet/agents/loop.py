"""The agent loop, as a LangGraph graph. `_build_graph` shows its order.

A run enters at `run_tools`, since a resumed transcript may end with calls that have not run.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langsmith import tracing_context

from datavet.agents import budgets
from datavet.agents.execution import ToolExecutor
from datavet.agents.llm import json_actions
from datavet.agents.llm.client import Client, reserved_reply_tokens
from datavet.agents.llm.costs import Meter, most_tokens
from datavet.agents.llm.failures import ProtocolRefused
from datavet.agents.llm.models import ModelChoice, Protocol
from datavet.agents.llm.replies import Reply
from datavet.agents.messages import Message, build_messages, tool_schemas
from datavet.agents.quoting import quote
from datavet.agents.tools.base import Tool
from datavet.agents.tools.on_demand import offered
from datavet.agents.transcript import Call, ReplyError, Transcript, Turn
from datavet.errors import InputError, LimitReached, Refusal
from datavet.text.translation import _, for_the_user

SIMPLER_PROTOCOL: dict[Protocol, Protocol] = {"tools": "schema", "schema": "text"}
INTERRUPTED = "The run was interrupted during this call. It may or may not have taken effect, and was not repeated."
SKIPPED = "Not run, because an earlier call of this reply failed or finished the work."


class NoAnswer(LimitReached):
    """The agent reached a limit without an answer that passed its checks."""


@dataclass(frozen=True)
class ModelCall:
    """The next model call, as the budget allows it."""

    messages: list[Message]
    tools: Sequence[Tool]
    notice: str | None
    forced: bool
    input_tokens: int
    """A high estimate, for the cost limit."""


class State(TypedDict, total=False):
    """What changes during a run. Each node returns the keys that it sets."""

    transcript: Transcript
    """The turns so far, and the protocol in use."""
    result: Any
    """What the finishing tool returned, or None until it has accepted an answer."""
    read_cache: dict[str, str]
    """The results of read-only calls since the last change."""
    request: ModelCall
    refusal: ProtocolRefused | None
    """Set while the server's refusal of the protocol awaits a downgrade."""


@dataclass(frozen=True)
class LoopContext:
    """What the nodes work with. It is fixed for a run."""

    client: Client
    tools: Sequence[Tool]
    executor: ToolExecutor
    meter: Meter
    save: Callable[[Transcript], None]
    report: Callable[[str], None]
    deadline: float

    @property
    def model(self) -> ModelChoice:
        return self.client.model


def run_loop(transcript: Transcript, context: LoopContext) -> Any:
    """Return the finishing tool's result, continuing from the transcript's last step."""
    read_cache: dict[str, str] = {}
    result = context.executor.replay(transcript, read_cache)
    start = State(transcript=transcript, result=result, read_cache=read_cache, refusal=None)
    # The budget ends a run. This limit only has to allow three nodes for each step and each downgrade.
    max_nodes = 3 * (context.model.max_steps + len(SIMPLER_PROTOCOL) + 1)
    with tracing_context(enabled=False):
        return GRAPH.invoke(start, {"recursion_limit": max_nodes}, context=context)["result"]


def _build_graph() -> CompiledStateGraph[State, LoopContext, State, State]:
    graph = StateGraph(State, context_schema=LoopContext)
    for node in (check_budget, call_model, downgrade_protocol, run_tools):
        graph.add_node(node)
    graph.add_edge(START, "run_tools")
    graph.add_conditional_edges("run_tools", after_run_tools)
    graph.add_edge("check_budget", "call_model")
    graph.add_conditional_edges("call_model", after_call_model)
    graph.add_edge("downgrade_protocol", "check_budget")
    return graph.compile(checkpointer=False)


def after_call_model(state: State) -> Literal["run_tools", "downgrade_protocol"]:
    return "downgrade_protocol" if state["refusal"] else "run_tools"


def after_run_tools(
    state: State, runtime: Runtime[LoopContext]
) -> Literal["check_budget", "downgrade_protocol", "__end__"]:
    if state["result"] is not None:
        return "__end__"
    if runtime.context.model.config.protocol == "auto" and _ignores_native_tools(state["transcript"]):
        return "downgrade_protocol"
    return "check_budget"


def check_budget(state: State, runtime: Runtime[LoopContext]) -> State:
    """Return the next request, or raise if the steps or the time are used up.

    Near a limit, the request offers only the finishing tools.
    """
    context, transcript = runtime.context, state["transcript"]
    model, turns = context.model, transcript.turns
    share_of_time_left = (context.deadline - time.monotonic()) / model.max_seconds
    if budgets.out_of_steps(turns, model.max_steps) or share_of_time_left <= 0:
        raise _no_answer(transcript, model, out_of_time=share_of_time_left <= 0)
    reason = budgets.reason_to_force(turns, model.max_steps, share_of_time_left)
    tools = [tool for tool in offered(context.tools, turns) if tool.effect == "finishes" or not reason]
    notice = f"{reason}. Call {tools[0].name} now, with what you have." if reason else budgets.history_warning(turns)
    messages = build_messages(transcript, tools, notice, model.config.context_tokens - reserved_reply_tokens(model))
    estimate = most_tokens(quote([messages, tool_schemas(tools) if transcript.protocol != "text" else ""]))
    input_tokens = max(estimate, turns[-1].usage.input_tokens if turns else 0)
    return {"request": ModelCall(messages, tools, notice, bool(reason), input_tokens)}


def call_model(state: State, runtime: Runtime[LoopContext]) -> State:
    """Return the transcript with the model's reply as a new turn, or the server's refusal of the protocol.

    Raises if the cost limit cannot pay for the call.
    """
    context, transcript, request = runtime.context, state["transcript"], state["request"]
    try:
        with for_the_user(), context.meter.reserved(context.model, request.input_tokens) as affordable:
            reply = context.client.ask(
                request.messages, request.tools, transcript.protocol, context.deadline, affordable
            )
            context.meter.record(reply.usage)
    except ProtocolRefused as refusal:
        return {"refusal": refusal}
    turn = _turn_from(reply, transcript).model_copy(update={"notice": request.notice, "forced": request.forced})
    transcript = transcript.with_new_turn(turn)
    context.save(transcript)
    return {"transcript": transcript}


def downgrade_protocol(state: State, runtime: Runtime[LoopContext]) -> State:
    """Return the transcript with the next simpler protocol, or raise if the user has fixed the protocol."""
    model, transcript = runtime.context.model, state["transcript"]
    if model.config.protocol != "auto":
        raise InputError(
            _(
                "{name} refuses the protocol {protocol} ({state}). Use auto.",
                name=model.name,
                protocol=repr(transcript.protocol),
                state=state["refusal"],
            )
        )
    with for_the_user():
        runtime.context.report(
            _(
                "{agent}: {model} does not do '{protocol}'; using JSON actions",
                agent=transcript.agent,
                model=model.name,
                protocol=transcript.protocol,
            )
        )
    downgraded = transcript.model_copy(update={"protocol": SIMPLER_PROTOCOL[transcript.protocol]})
    return {"transcript": downgraded, "refusal": None}


def run_tools(state: State, runtime: Runtime[LoopContext]) -> State:
    """Return the state after the last turn's pending calls have run, in order. Each result is saved at once.

    The calls after a failed change or an accepted answer are skipped.
    """
    context, executor = runtime.context, runtime.context.executor
    transcript, result, read_cache = state["transcript"], state["result"], dict(state["read_cache"])
    if not transcript.turns:
        return {}
    turn = transcript.turns[-1]
    if turn.error:
        with for_the_user():
            context.report(_("{agent}: unusable reply", agent=transcript.agent))
    for at, call in enumerate(turn.calls):
        if call.observation is not None:
            continue
        earlier = transcript.turns[-1].calls[:at]
        if result is not None or any(executor.effect_of(past) != "reads" and not past.ok for past in earlier):
            call = call.model_copy(update={"observation": SKIPPED, "skipped": True})
        else:
            if executor.effect_of(call) == "external":
                # Saved beforehand, so that a run that dies during the call does not repeat it.
                context.save(transcript.with_call(at, call.model_copy(update={"observation": INTERRUPTED})))
            call, result = executor.run(call, turn.forced, read_cache)
        transcript = transcript.with_call(at, call)
        context.save(transcript)
        if not call.skipped:
            context.report(f"{transcript.agent}: {_in_words(call, call.name in executor.tools)}")
    return {"transcript": transcript, "result": result, "read_cache": read_cache}


@for_the_user()
def _in_words(call: Call, is_known: bool) -> str:
    """Return the tool's name and what became of the call. It quotes nothing that the model wrote."""
    words = [call.name if is_known else _("an unknown tool")]
    if not call.ok:
        words.append(_("(refused)"))
    if call.flagged:
        words.append(_("(its result holds text that addresses a model)"))
    return " ".join(words)


def _ignores_native_tools(transcript: Transcript) -> bool:
    """Return whether the first two replies have just called nothing, as when a server drops the tools silently."""
    turns = transcript.turns
    return transcript.protocol == "tools" and len(turns) == 2 and not any(turn.calls for turn in turns)


def _turn_from(reply: Reply, transcript: Transcript) -> Turn:
    """Return the turn for a reply. A JSON action in its text counts as a call, since some servers never parse calls."""
    turn = Turn(text=reply.text, reasoning_content=reply.reasoning, echo=reply.echo, usage=reply.usage)
    calls = reply.calls
    if not calls:
        try:
            name, arguments = json_actions.parse_action(reply.text)
        except Refusal as refusal:
            return turn.model_copy(update={"error": _reply_error(refusal, reply, transcript.protocol)})
        calls = (Call(id="", name=name, arguments=arguments),)
    step, taken = len(transcript.turns) + 1, {"", *(call.id for earlier in transcript.turns for call in earlier.calls)}
    numbered = tuple(
        call.model_copy(update={"id": f"call{step:03}{at:02}"}) if call.id in taken else call
        for at, call in enumerate(calls)
    )
    return turn.model_copy(update={"calls": numbered})


def _reply_error(refusal: Refusal, reply: Reply, protocol: Protocol) -> str:
    """Return what the model is told about a reply that holds no usable call."""
    if reply.stopped_by == "length":
        return ReplyError.CUT_OFF.value
    if reply.stopped_by:
        return f"The provider stopped that reply before its end ({reply.stopped_by})."
    if protocol == "tools" and isinstance(refusal, json_actions.NoAction):
        return ReplyError.NO_TOOL_CALL.value
    return str(refusal)


@for_the_user()
def _no_answer(transcript: Transcript, model: ModelChoice, out_of_time: bool) -> NoAnswer:
    limit = f"{model.max_seconds:g} s (max_seconds)" if out_of_time else _("{count} steps", count=len(transcript.turns))
    last = transcript.turns[-1] if transcript.turns else Turn()
    error = last.error or next((call.observation for call in last.calls if not call.ok), None)
    first_line = (error or "").strip().partition("\n")[0][:300].rstrip(".!")
    cause = " " + _("Its last error: {error}.", error=first_line) if first_line else ""
    return NoAnswer(
        _(
            "{agent} ({name}) gave no valid answer in {limit}.{cause} Try a stronger model, or raise its "
            "limits in config/agent_models.yaml.",
            agent=transcript.agent,
            name=model.name,
            limit=limit,
            cause=cause,
        )
    )


GRAPH = _build_graph()

"""The analyst, and the agent that reads documents for it."""

from collections.abc import Sequence

from datavet.agents.agent import Agent
from datavet.agents.definitions.loading import agent_with, equip
from datavet.agents.llm.costs import Meter
from datavet.agents.llm.models import ModelChoice, ModelConfig, choose_model
from datavet.answering.agents import extraction, reading_tools
from datavet.answering.agents.answer_tool import answer
from datavet.answering.agents.new_tables import save_table
from datavet.answering.replay import CODE_TOOLS
from datavet.errors import InputError
from datavet.records import Record
from datavet.sandbox.limits import tool_limits
from datavet.sandbox.self_test import why_code_is_off
from datavet.settings import settings
from datavet.text.translation import N_, _

ANALYST = "analyst_agent"
TOOLS_BY_AGENT = {
    ANALYST: (*reading_tools.TOOLS, save_table, extraction.extract_table, answer),
    extraction.NAME: extraction.TOOLS,
}
EXTRACTOR_STEPS = 3
RERUN_SECONDS = 86_400
"""Each query and each step of code still has its own time limit."""
NO_MODEL = N_("""Answering needs a model. Name one with --model, or in DATAVET_MODEL:
  hosted: set OPENAI_API_KEY, and use --model gpt-6.1-terra
  local:  --model ollama:qwen3:8b, or set OPENAI_BASE_URL for any compatible server""")


class Team(Record):
    analyst: Agent
    extractor: Agent
    unmask: tuple[str, ...] = ()
    """The columns, tables and files whose personal data they may see."""

    @property
    def agents(self) -> list[Agent]:
        return [self.analyst, self.extractor]

    @property
    def reaches_outside(self) -> bool:
        return self.analyst.reaches_outside


def without_a_model(runs_code: bool) -> Agent:
    """Return the analyst's skills and limits, with the tools that run its code. No model is chosen or called."""
    capabilities = equip(ANALYST, TOOLS_BY_AGENT[ANALYST])
    reason = why_code_is_off() if runs_code else None
    return Agent(
        definition=capabilities.definition,
        model=ModelChoice(provider="", name="", url="", config=ModelConfig(), max_steps=0, max_seconds=RERUN_SECONDS),
        skills=capabilities.skills,
        tools=() if reason else (*CODE_TOOLS, save_table.name),
        servers={},
        limits=tool_limits(),
        send_values=True,
        confined=settings().sandbox,
        reaches_outside=False,
        warnings=(reason,) if reason else (),
    )


def load_team(
    model_option: str | None,
    meter: Meter,
    max_steps: int | None = None,
    temperature: float | None = None,
    max_seconds: float | None = None,
    unmask: Sequence[str] = (),
) -> Team:
    """Return the analyst and the extractor. The extractor uses the analyst's model, unless it has its own."""
    if not (model := choose_model(ANALYST, model_option)):
        raise InputError(_(NO_MODEL))
    config = model.config if temperature is None else model.config.model_copy(update={"temperature": temperature})
    limits = {"max_steps": max_steps or model.max_steps, "max_seconds": max_seconds or model.max_seconds}
    model = model.model_copy(update={"config": config, **limits})
    reader = choose_model(extraction.NAME, model_option)
    if not reader or reader.name == model.name:
        reader = model.model_copy(update={"max_steps": EXTRACTOR_STEPS})
    meter.check_priced(model)
    meter.check_priced(reader)
    return Team(
        analyst=agent_with(model, ANALYST, TOOLS_BY_AGENT[ANALYST]),
        extractor=agent_with(reader, extraction.NAME, extraction.TOOLS),
        unmask=tuple(unmask),
    )

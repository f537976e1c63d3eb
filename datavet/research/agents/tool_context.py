"""What a research agent's tools work on, and running an agent with it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from datavet.agents.agent import Agent
from datavet.agents.injection import addresses_a_model, flagged
from datavet.agents.runner import Job, Supervision, run_agent
from datavet.agents.tools.base import Tool
from datavet.agents.tools.workspace import Workspace
from datavet.agents.transcript import Call, Transcript
from datavet.db.database import database
from datavet.db.read_only import write_catalog
from datavet.db.replacing import with_cells_replaced
from datavet.db.sql import parquet_source, quoted
from datavet.meaning.personal import masked_sql, masked_within
from datavet.meaning.personal_text import personal_cells
from datavet.research.hypotheses.planned import PlannedTest, digest
from datavet.research.results import HypothesisResult
from datavet.research.study import Study
from datavet.research.team_state import TeamState

Sections = dict[str, str]


@dataclass
class ResearchToolContext:
    """What the tools can see during one run of one agent. It holds no confirmation row."""

    study: Study
    results: Sequence[HypothesisResult] = ()
    state: TeamState = field(default_factory=TeamState)
    titles: dict[str, str] = field(default_factory=dict)
    candidates: Sequence[PlannedTest] = ()
    earlier: Sequence[PlannedTest] = ()
    """Hypotheses that the user has turned down."""
    workers: Sequence[str] = ()
    most_note_chars: int = 0
    sent_back: bool = False
    """Whether the prose checks have already refused one submission."""
    transcript: Transcript | None = None
    workspace: Workspace = field(init=False)

    @property
    def send_values(self) -> bool:
        return self.workspace.agent.send_values

    def calls(self, *tools: str) -> Iterator[Call]:
        """Return the agent's successful calls of these tools so far."""
        turns = self.transcript.turns if self.transcript else ()
        return (call for turn in turns for call in turn.calls if call.name in tools and call.ok)

    def write_catalog(self, scratch: Path) -> Path:
        """Return a new DuckDB file with the exploration rows as `data`, personal data masked, and the `results`."""

        def masked(name: str) -> str:
            return masked_sql(quoted(name)) if self.study.kinds[name] == "personal" else quoted(name)

        keys = ("id", "scale", "n", "estimate", "crude_estimate", "p_adjusted", "verdict")
        figures = [
            {key: content[key] for key in keys} | dict(zip(("low", "high"), content["ci"] or [None] * 2, strict=True))
            for content in map(HypothesisResult.content, self.results)
        ]
        source = parquet_source(self.study.sealed.exploration.path)
        with database() as db:
            texts = {name for name, kind, *_ in db.rows(f"DESCRIBE FROM {source}") if kind == "VARCHAR"}
            columns = ", ".join(f"{masked(name)} AS {quoted(name)}" for name in self.study.kinds)
            within = {
                name: {cell: masked_within(cell) for cell in personal_cells(db.rows, source, quoted(name))}
                for name, kind in self.study.kinds.items()
                if name in texts and kind != "personal"
            }
            tables = {"data": f"SELECT {columns} FROM ({with_cells_replaced(db, source, within)})"}
            if figures:
                db.connection.register("figures", pd.DataFrame(figures))
                tables["results"] = "FROM figures"
            write_catalog(db, scratch / "exploration.duckdb", tables)
        return scratch / "exploration.duckdb"


def run_research_agent(
    agent: Agent,
    tools: Sequence[Tool],
    context: ResearchToolContext,
    sections: Callable[[int], Sections],
    supervision: Supervision,
) -> Any:
    """Return the agent's output, with its transcript. `sections` builds its first message for a given length."""

    def briefing(most_chars: int) -> str:
        parts = (f"# {title}\n{masked_within(text)}" for title, text in sections(most_chars).items() if text)
        return "\n\n".join(flagged(part) if addresses_a_model(part) else part for part in parts)

    def remember(transcript: Transcript) -> None:
        context.transcript = transcript

    # These tools work on the real rows, and may quote a label.
    tools = [replace(tool, mask=masked_within) for tool in tools]
    with Workspace(agent, context.write_catalog) as context.workspace:
        answer = run_agent(
            Job(tools, context, context.workspace, briefing, digest(context.study), remember), supervision
        )
    return answer.result.model_copy(update={"transcript": answer.transcript})

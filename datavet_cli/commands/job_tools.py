"""Which tools each job hands to its agents."""

from collections.abc import Sequence

from datavet.agents.tools.base import Tool
from datavet.answering.agents import team as answering
from datavet.readiness.agents import team as readiness
from datavet.research.agents import team as research

JOB_TOOLS: dict[str, Sequence[Tool]] = {
    **readiness.TOOLS_BY_AGENT,
    **answering.TOOLS_BY_AGENT,
    **research.TOOLS_BY_AGENT,
}

"""An answer's explanation and assumptions, with their figures filled in and checked."""

from collections.abc import Callable
from dataclasses import replace

from datavet.agents.evidence import Evidence, evidence_of
from datavet.agents.figures import facts_in
from datavet.agents.transcript import Transcript
from datavet.answering.answer import Answer
from datavet.answering.replay import all_code
from datavet.db.read_only import Rows

ANSWER = "answer"
"""The name by which prose cites the answer's own rows."""


def evidence_for(answer: Answer, transcript: Transcript | None, question: str) -> Evidence:
    """Return what the prose may rest on: the answer's rows and code, the question, and whatever the agent was shown."""
    if not (answer.method.explanation or answer.method.assumptions):
        return Evidence()
    columns = list(answer.columns)
    texts = [*columns, str(len(answer.rows)), all_code(answer), question]
    texts += [citation.position.passage for citation in answer.citations]
    results = {ANSWER: Rows(columns, answer.rows)}
    return evidence_of(transcript, results=results, facts=facts_in("\n".join(texts), {}))


def explained(answer: Answer, evidence: Evidence, restored: Callable[[str], str] = str) -> Answer:
    """Return the answer with its prose as the user reads it. `restored` gives the real value of a cited cell."""
    results = {
        name: Rows(
            table.columns, [[restored(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows]
        )
        for name, table in evidence.results.items()
        if name != ANSWER
    }
    evidence = replace(evidence, results={**evidence.results, **results})
    return answer.model_copy(
        update={
            "explanation": evidence.for_user(answer.method.explanation),
            "assumptions": tuple(map(evidence.for_user, answer.method.assumptions)),
        }
    )

"""What an agent's prose is held to: the results that it may cite, and the figures that it may type."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from datavet.agents.facts import Fact, Subjects, facts_of_table, facts_shown, unverified_mark
from datavet.agents.figures import marked, unverified
from datavet.agents.references import HOW_TO_CITE, REFERENCE, Results, query_results, resolved
from datavet.agents.transcript import Transcript
from datavet.errors import Refusal

MOST_FAULTS = 10


@dataclass(frozen=True)
class Evidence:
    results: Results = field(default_factory=dict)
    facts: Sequence[Fact] = ()
    subjects: Subjects = field(default_factory=dict)

    def faults(self, *texts: str) -> list[str]:
        """Return a sentence for the agent on each reference that fails, and each typed figure that matches no fact."""
        faults = []
        for text in texts:
            for reference in REFERENCE.finditer(text):
                try:
                    resolved(reference[1], self.results)
                except Refusal as refusal:
                    faults.append(f"{reference[0]}: {refusal}")
            faults += [
                f"The figure {figure.text} in {text[max(0, figure.end - 50) : figure.end + 20]!r} matches no result."
                for figure in unverified(text, self.facts, self.subjects)
            ]
        return list(dict.fromkeys(faults))

    def for_user(self, text: str) -> str:
        """Return the text with its references filled in, and a mark on whatever failed."""
        return REFERENCE.sub(lambda reference: self._filled(reference[1]), marked(text, self.facts, self.subjects))

    def _filled(self, reference: str) -> str:
        try:
            return resolved(reference, self.results)
        except Refusal:
            return f"?{unverified_mark()}"


def evidence_of(
    transcript: Transcript | None,
    subjects: Subjects | None = None,
    results: Results | None = None,
    facts: Iterable[Fact] = (),
    own_words: Sequence[str] = (),
) -> Evidence:
    """Return all that the agent was shown, and its queries, with the job's own `results` and `facts`.

    Results may repeat the agent's `own_words`, which prove nothing.
    """
    subjects = subjects or {}
    facts = [*facts, *(fact for table in (results or {}).values() for fact in facts_of_table(table, subjects))]
    if transcript is None:
        return Evidence(results or {}, facts, subjects)
    shown = facts_shown(transcript, subjects, own_words)
    return Evidence({**query_results(transcript), **(results or {})}, [*shown, *facts], subjects)


@dataclass
class SecondChance:
    """Sends an agent's failed figures back to it once. Keep one for each invocation, in its tools' context."""

    used: bool = False

    def offer(self, faults: Sequence[str], transcript: Transcript | None) -> None:
        """Raise `Refusal` with the faults, unless the agent has had its chance or has no step left for it."""
        if not faults or self.used or (transcript and transcript.turns and transcript.turns[-1].forced):
            return
        self.used = True
        more = [f"And {len(faults) - MOST_FAULTS} more."] if len(faults) > MOST_FAULTS else []
        opening = "Mend or drop these figures and send everything again, or the user sees them marked as unverified:"
        raise Refusal("\n".join([opening, *faults[:MOST_FAULTS], *more, HOW_TO_CITE]))

"""Check a model's prose against the results: its numbers, its references and its claims."""

import re
from collections.abc import Iterable, Sequence

from datavet.agents.facts import facts_in
from datavet.agents.figures import unverified
from datavet.research.report.citations import RESULT, WORK, citation_texts, cited_works
from datavet.research.report.claims import overclaims
from datavet.research.report.facts import known_facts, subjects_of
from datavet.research.results import HypothesisResult
from datavet.research.team_state import TeamState
from datavet.text.formatting import shortened

REFERENCE = re.compile(
    r"https?://[^\s)\]]*[^\s)\].,]|\b10\.[0-9]{4,9}/[^\s)\]]*[^\s)\].,]|(?i:arxiv:) ?[0-9.]*[0-9]|\[[0-9]+\]"
    r"|\b[A-Z][\w-]+ et al\b|\b[A-Z][a-z]+,? \((?:19|20)[0-9]{2}\)|\([A-Z][\w &-]+, (?:19|20)[0-9]{2}\)"
)


def prose_faults(
    text: str, results: Sequence[HypothesisResult], state: TeamState, given: Iterable[str] = ()
) -> list[str]:
    """Return a sentence for each invented number, unknown reference or overstated claim in the text.

    Numbers that appear in `given`, such as the user's question and the column names, may be repeated freely.
    """
    texts, works = citation_texts(results, state), {work.id: work for work in state.works or ()}
    faults = [f"{{{{{key}}}}}: {fault}" for key in RESULT.findall(text) if (fault := texts.fault_of(key))]
    faults += [f"No search returned the work [@{key}]." for key in cited_works(text) if key not in works]
    facts = known_facts(results, state, given)
    for sentence in filter(str.strip, re.split(r"(?<=[.!?])(?<!al\.)(?<!vs\.)\s+(?![a-z]|\[@)|\n+", text)):
        sources = [works[key] for key in cited_works(sentence) if key in works]
        quoted = " ".join(f"{source.reference} {source.url} {source.abstract}" for source in sources)
        bare = RESULT.sub("", WORK.sub("", sentence))
        found = [
            f"cites {mention!r}, which is no retrieved work"
            for mention in REFERENCE.findall(bare)
            if not all(word in quoted for word in re.findall(r"[\w/.:-]{3,}", mention)) or mention.startswith("[")
        ]
        found += [
            f"has the {'p-value' if figure.is_p else 'figure'} {figure.text}, which matches no result"
            for figure in unverified(REFERENCE.sub("", sentence), [*facts, *facts_in(quoted, {})], subjects_of(results))
        ]
        if not sources or RESULT.search(sentence):
            found += overclaims(WORK.sub("", sentence), results)
        if any(source.retracted for source in sources) and not re.search("(?i)retract|withdrawn", sentence):
            found.append("cites a retracted work without saying so")
        faults += [f"{shortened(sentence.strip(), 90)!r} {fault}." for fault in dict.fromkeys(found)]
    return faults

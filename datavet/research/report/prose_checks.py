"""Check a model's prose against the results: its numbers, its references and its claims."""

import re
from collections.abc import Iterable, Iterator, Sequence

from datavet.agents.figures import facts_in, unverified
from datavet.db.names import words_in
from datavet.errors import suggestion
from datavet.research.report.citations import RESULT, WORK, citation_texts, cited_works
from datavet.research.report.facts import known_facts, subjects_of
from datavet.research.results import HypothesisResult
from datavet.research.team_state import TeamState
from datavet.text.formatting import shortened

REFERENCE = re.compile(
    r"https?://[^\s)\]]*[^\s)\].,]|\b10\.[0-9]{4,9}/[^\s)\]]*[^\s)\].,]|(?i:arxiv:) ?[0-9.]*[0-9]|\[[0-9]+\]"
    r"|\b[A-Z][\w-]+ et al\b|\b[A-Z][a-z]+,? \((?:19|20)[0-9]{2}\)|\([A-Z][\w &-]+, (?:19|20)[0-9]{2}\)"
)
DENIAL = re.compile(
    r"(?i)\b(?:no|not|nor|neither|never|none|nothing|cannot|without|whether|unclear|inconclusive|unable|fail\w*"
    r"|insufficient|lack\w*|if)\b|n't"
)
CONFIRMS = re.compile(
    r"(?i)\b(?:support(?:s|ed)?|confirm(?:s|ed)?|significant(?:ly)?|prove[sdn]|demonstrate[sd]?|establish(?:es"
    r"|ed)|clear(?:ly)?|strong(?:ly)?)\b"
)
UPWARD, DOWNWARD = (
    r"higher|greater|more|larger|increas\w+|rises?|positive\w*",
    r"lower|less|fewer|smaller|decreas\w+|falls?|negative\w*",
)
RELATES = re.compile(rf"(?i)\b(?:associated|correlated|linked|related|predicts?|differs?|{UPWARD}|{DOWNWARD})\b")
REJECTS = re.compile(
    r"(?i)\b(?:no (?:\w+ )?(?:evidence|association|relationship|difference|link|effect)"
    r"|not (?:\w+ )?(?:supported|significant|associated|confirmed|related)|inconclusive|unrelated)\b"
)
RULES_OUT = re.compile(
    r"(?i)\b(?:(?:there (?:is|was)|has|have|had) no (?:effect|association|difference|relationship)|(?:is"
    r"|are) unrelated|can rule out|(?:proves|shows|confirms) (?:that )?(?:there is )?no (?!evidence|clear|significant))"
)
CAUSES = re.compile(
    r"(?i)\b(?:caus(?:es|ed|ing)|cause (?!and|or|of)|leads? to|led to|result(?:s|ed) in|dr(?:ives|iven by)|due to"
    r"|causal effect|responsible for|(?:affect|boost|prevent)(?:s|ed)|(?:lowers|lowered) \w"
    r"|(?:improve|reduce|raise|increase|decrease)[sd] (?!(?:with|by|as|in|from|over|when|across|for|per|among)\b)\w)"
)
TENTATIVE = re.compile(r"(?i)\b(?:may|might|could|would|possibl\w+|perhaps|hypothes\w+ (?:was|is|that)|asked|tested)\b")
ASIDE = re.compile(
    r"(?i)\b(?:crude|unadjusted|before adjust\w*|pooled|ignoring|overall comparison|explorat\w+)\b|crude_estimate"
)
ON_METHOD = re.compile(
    r"(?i)\b(?:adjust\w*|correction|estimate[sd]?|compatible|intervals?|missing|exclu\w+|sample|study|needed|chance)\b"
)
COMPARES = re.compile(r"(?i)\b(?:have|has|had|are|is|was|were) \w{3,}er\b(?<!ther)(?<!under)(?<!ever)")
CLAUSE = re.compile(
    r"(?i)[;:]|,? (?:but|although|though|whereas|while) |, (?:and|so|which) | and (?=\W*H[0-9]+\W* (?:is|was))"
)


def prose_faults(
    text: str, results: Sequence[HypothesisResult], state: TeamState, given: Iterable[str] = ()
) -> list[str]:
    """Return a sentence for each invented number, unknown reference or overstated claim in the text.

    Numbers that appear in `given`, such as the user's question and the column names, may be repeated freely.
    """
    texts, works = citation_texts(results, state), {work.id: work for work in state.works or ()}
    faults = [
        f"There is no result {{{{{key}}}}}. {suggestion(key, texts)}"
        for key in RESULT.findall(text)
        if key not in texts
    ]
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
            found += [
                fault for clause in CLAUSE.split(WORK.sub("", sentence)) for fault in _overclaims(clause, results)
            ]
        if any(source.retracted for source in sources) and not re.search("(?i)retract|withdrawn", sentence):
            found.append("cites a retracted work without saying so")
        faults += [f"{shortened(sentence.strip(), 90)!r} {fault}." for fault in dict.fromkeys(found)]
    return faults


def _results_cited(sentence: str, results: Sequence[HypothesisResult]) -> list[HypothesisResult]:
    return [result for result in results if re.search(rf"\b{result.id}\b", sentence)]


def _results_discussed(sentence: str, results: Sequence[HypothesisResult]) -> list[HypothesisResult]:
    """Return the results that the sentence cites, or else those whose exposure and outcome it names."""
    words = {word.removesuffix("s") for word in words_in(sentence)}

    def named(column: str) -> float:
        parts = [word.removesuffix("s") for word in words_in(column)]
        return sum(word in words for word in parts) / max(1, len(parts))

    fits = {
        result.id: min(map(named, result.planned.hypothesis.pair)) and sum(map(named, result.planned.hypothesis.pair))
        for result in results
    }
    return _results_cited(sentence, results) or [
        result for result in results if 0 < fits[result.id] == max(fits.values())
    ]


def _asserts(pattern: re.Pattern[str], clause: str) -> bool:
    """Whether the clause matches `pattern`, with no earlier word that denies it or makes it tentative."""
    found = pattern.search(clause)
    return bool(found and not DENIAL.search(lead := clause[: found.end()]) and not TENTATIVE.search(lead))


def _overclaims(sentence: str, results: Sequence[HypothesisResult]) -> Iterator[str]:
    """Yield a fault for causal wording, and for a claim that disagrees with a result's verdict or sign."""
    bare = RESULT.sub("", sentence)
    on_method = ON_METHOD.search(
        re.sub(r"(?i)(?:after|when) adjusting|\w+ (?:study|sample) (?:shows|found|confirms)", "", bare)
    )
    about = _results_discussed(sentence, results)
    is_an_experiment = all(result.planned.hypothesis.randomised for result in about or results)
    if _asserts(CAUSES, bare) and not on_method and not (results and is_an_experiment):
        yield 'words an association as a cause. Write "is associated with"'
    if ASIDE.search(sentence) or (not about and RESULT.search(sentence)):
        return
    verdicts = {result.verdict for result in about or results}
    named = " and ".join(f"{result.id} is {result.verdict}" for result in about) or "no hypothesis is supported"
    positive = _asserts(CONFIRMS, bare) or (
        about
        and not on_method
        and any(
            _asserts(pattern, bare)
            for pattern in ((RELATES, COMPARES, CAUSES) if is_an_experiment else (RELATES, COMPARES))
        )
    )
    admits = re.search("(?i)contradict|opposite|revers|negligible|too small", bare) and verdicts != {"inconclusive"}
    # A contradicted hypothesis has an association, only not the expected one.
    admits = admits or (
        verdicts == {"contradicted"} and not re.search("(?i)support|confirm|expect|predicted|hypothesi[sz]ed", bare)
    )
    if positive and not REJECTS.search(bare) and "supported" not in verdicts and not admits:
        yield f"claims a finding, but {named}"
    elif about and verdicts == {"supported"} and REJECTS.search(bare):
        yield f"denies a finding, but {named}"
    elif (
        about
        and verdicts == {"inconclusive"}
        and RULES_OUT.search(bare)
        and not re.search("(?i)mean|prov(?:e|ing) that|evidence|not show", bare)
    ):
        yield f"rules an association out, but {named}, which leaves it open"
    elif len(about) == 1 and _has_the_wrong_sign(bare, about[0]):
        yield f"has the direction of {about[0].id} the wrong way round"


def _has_the_wrong_sign(sentence: str, result: HypothesisResult) -> bool:
    """Whether the sentence calls a positive slope negative, or the reverse.

    "Higher" and "lower" are not checked, as their meaning depends on word order.
    """
    effect, test = result.single, result.planned.test
    said = set(re.findall(r"(?i)\b(positive|negative)(?:ly)? (?:associat|correlat|relat|slope)", sentence.lower()))
    if not effect or test.contrast or test.by or len(said) != 1 or not _asserts(RELATES, sentence):
        return False
    return (effect.estimate > result.no_effect) != ("positive" in said)

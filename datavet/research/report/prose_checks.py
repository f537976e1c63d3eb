"""Check a model's prose against the results: its numbers, its references and its claims."""

import re
from collections.abc import Iterable, Iterator, Sequence

from datavet.errors import suggestion
from datavet.research.report.citations import RESULT, WORK, citation_texts, cited_works
from datavet.research.results import Result
from datavet.research.team_state import TeamState
from datavet.tables.names import words_in
from datavet.text.formatting import shortened

NUMBER = re.compile(
    r"(?<![\w.])([-−]?)([0-9]{1,3}(?:,[0-9]{3})+|[0-9]+|(?=\.[0-9]))(\.[0-9]+)?(?:e([-+]?[0-9]{1,3}))?( ?%| percent)?"
)
HARMLESS_NUMBER = re.compile(
    r"(?i)\b95 ?%(?= (?:confidence|ci\b|interval))|\b(?:0?\.05|5 ?%)(?= (?:significance )?(?:level|threshold))"
    r"|\b[2-9] (?:levels|groups|categories)\b"
    r"|\b(?:hypothes[ie]s|figure|table|step|round) [0-9]+|^\W*[0-9]{1,2}[.)](?: |$)|\b(?:per|each|every) 1\b"
)
P_VALUE = re.compile(r"(?i)\bp(?:[- ]value)?(?: of| is| was)? ?([=<>≤]?) ?(?=[0-9.])([0-9]*\.?[0-9]+(?:e-[0-9]+)?)")
IN_WORDS = re.compile(
    r"(?i)\b(?:twice as|doubl(?:es|ed)|tripl(?:es|ed)|halve[sd]|(?:two|three|four|five|ten)[- ]?(?:fold|times)"
    r"|\w+ty(?:-\w+)? percent)\b"
)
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
    r"|are) unrelated|(?:proves|shows|confirms) (?:that )?(?:there is )?no (?!evidence|clear|significant))"
)
CAUSES = re.compile(
    r"(?i)\b(?:caus(?:es|ed|ing)|cause (?!and|or|of)|leads? to|led to|result(?:s|ed) in|dr(?:ives|iven by)|due to"
    r"|causal effect|responsible for|(?:affect|boost|prevent)(?:s|ed)|(?:lowers|lowered) \w"
    r"|(?:improve|reduce|raise|increase|decrease)[sd] (?!(?:with|by|as|in|from|over|when|across|for|per|among)\b)\w)"
)
TENTATIVE = re.compile(r"(?i)\b(?:may|might|could|would|possibl\w+|perhaps|hypothes\w+ (?:was|is|that)|asked|tested)\b")
ASIDE = re.compile(
    r"(?i)\b(?:crude|unadjusted|before adjust\w*|pooled|overall comparison|explorat\w+)\b|crude_estimate"
)
ON_METHOD = re.compile(
    r"(?i)\b(?:adjust\w*|correction|estimates?|intervals?|missing|exclu\w+|sample|study|needed|chance)\b"
)
COMPARES = re.compile(r"(?i)\b(?:have|has|had|are|is|was|were) \w{3,}er\b(?<!ther)(?<!under)(?<!ever)")
CLAUSE = re.compile(
    r"(?i)[;:]|,? (?:but|although|though|whereas|while) |, (?:and|so|which) | and (?=\W*H[0-9]+\W* (?:is|was))"
)


def prose_faults(text: str, results: Sequence[Result], state: TeamState, given: Iterable[str] = ()) -> list[str]:
    """Return a sentence for each invented number, unknown reference or overstated claim in the text.

    Numbers that appear in `given`, such as the user's question and the column names, may be repeated freely.
    """
    texts, works = citation_texts(results, state), {each.id: each for each in state.works or ()}
    faults = [
        f"There is no result {{{{{key}}}}}. {suggestion(key, texts)}"
        for key in RESULT.findall(text)
        if key not in texts
    ]
    faults += [f"No search returned the work [@{key}]." for key in cited_works(text) if key not in works]
    context = " ".join([*given, *(each.planned.in_words() for each in results)])
    for sentence in filter(str.strip, re.split(r"(?<=[.!?])(?<!al\.)(?<!vs\.)\s+(?![a-z]|\[@)|\n+", text)):
        sources = [works[key] for key in cited_works(sentence) if key in works]
        quoted = " ".join(f"{each.reference} {each.url} {each.abstract}" for each in sources)
        bare = RESULT.sub("", WORK.sub("", sentence))
        found = [
            f"cites {each!r}, which is no retrieved work"
            for each in REFERENCE.findall(bare)
            if not all(word in quoted for word in re.findall(r"[\w/.:-]{3,}", each)) or each.startswith("[")
        ]
        cited = _results_cited(sentence, results)
        found += _unmatched_numbers(
            REFERENCE.sub("", bare), cited or results, len(results), state, f"{context} {quoted}"
        )
        if not sources or RESULT.search(sentence):
            found += [
                fault for clause in CLAUSE.split(WORK.sub("", sentence)) for fault in _overclaims(clause, results)
            ]
        if any(each.retracted for each in sources) and not re.search("(?i)retract|withdrawn", sentence):
            found.append("cites a retracted work without saying so")
        faults += [f"{shortened(sentence.strip(), 90)!r} {each}." for each in dict.fromkeys(found)]
    return faults


def _known_numbers(results: Sequence[Result], state: TeamState) -> Iterator[float]:
    """Yield every count, estimate, interval bound and exploratory cell that prose may quote."""
    for each in results:
        yield from (each.found.n, *each.found.left_out.values())
        for effect in filter(None, (each.found.adjusted, each.found.crude, *each.found.strata.values())):
            yield from (effect.estimate, *effect.ci)
    cells = (cell for made in state.explorations for row in made.rows for cell in row)
    yield from (cell for cell in cells if isinstance(cell, int | float))


def _rounds_to(value: float, written: str) -> bool:
    """Whether `written` is `value` rounded to the digits shown, and within a quarter of it."""
    digits, _, exponent = written.lower().partition("e")
    step = 10.0 ** (min(300, int(exponent or 0)) - len(digits.partition(".")[2]))
    return abs(value - float(written)) <= min(0.5000001 * step, 0.25 * abs(value))


def _unmatched_numbers(
    sentence: str, results: Sequence[Result], result_count: int, state: TeamState, given: str
) -> Iterator[str]:
    """Yield a fault for each number in the sentence that matches no result and is not in `given`."""
    p_values = [p for each in results if each.found.adjusted for p in (each.found.adjusted.p, each.p_adjusted or 0)]
    for sign, written in P_VALUE.findall(sentence):
        tests = {"<": float.__lt__, "≤": float.__le__, ">": float.__gt__}
        holds = (tests[sign](float(p), float(written)) if sign in tests else _rounds_to(p, written) for p in p_values)
        if not any(holds) and written not in given:
            yield f"has the p-value {written}, which matches no result"
    known, stated = list(_known_numbers(results, state)), {found[0].lstrip("-−") for found in NUMBER.finditer(given)}
    stated |= set(re.findall("[0-9]+", given))
    shares = [100 * (each.found.adjusted.estimate - 1) for each in results if each.found.adjusted and each.no_effect]
    shares += _known_percentages(state)
    for found in NUMBER.finditer(HARMLESS_NUMBER.sub(" ", P_VALUE.sub(" ", sentence))):
        minus, whole, fraction, exponent, percent = found.groups("")
        written = f"{whole.replace(',', '')}{fraction}{'e' * bool(exponent)}{exponent}"
        candidates = [abs(each) for each in (shares if percent else known) if each < 0 or not minus]
        counts_results = (
            not percent
            and float(written) <= result_count
            and re.match(r" (?:of|hypothes|tests?\b)", found.string[found.end() :])
        )
        if (
            found[0].lstrip("-−") not in stated
            and not counts_results
            and not any(_rounds_to(each, written) for each in candidates)
        ):
            yield f"has the figure {found[0].strip()}, which matches no result"
    yield from (f"has the figure {each!r} in words" for each in IN_WORDS.findall(sentence) if each not in given)


def _known_percentages(state: TeamState) -> list[float]:
    return [each * factor for each in _known_numbers((), state) for factor in (1, 100)]


def _results_cited(sentence: str, results: Sequence[Result]) -> list[Result]:
    return [each for each in results if re.search(rf"\b{each.id}\b", sentence)]


def _results_discussed(sentence: str, results: Sequence[Result]) -> list[Result]:
    """Return the results that the sentence cites, or else those whose two columns it names."""
    words = set(words_in(sentence))
    cited = _results_cited(sentence, results)
    return cited or [
        each
        for each in results
        if all(words_in(name)[:1] and words_in(name)[0] in words for name in each.planned.hypothesis.pair)
    ]


def _asserts(pattern: re.Pattern[str], clause: str) -> bool:
    """Whether the clause matches `pattern`, with no earlier word that denies it or makes it tentative."""
    found = pattern.search(clause)
    return bool(found and not DENIAL.search(lead := clause[: found.end()]) and not TENTATIVE.search(lead))


def _overclaims(sentence: str, results: Sequence[Result]) -> Iterator[str]:
    """Yield a fault for causal wording, and for a claim that disagrees with a result's verdict or sign."""
    bare = RESULT.sub("", sentence)
    on_method = ON_METHOD.search(
        re.sub(r"(?i)(?:after|when) adjusting|\w+ (?:study|sample) (?:shows|found|confirms)", "", bare)
    )
    if _asserts(CAUSES, bare) and not on_method:
        yield 'words an association as a cause. Write "is associated with"'
    about = _results_discussed(sentence, results)
    if ASIDE.search(sentence) or (not about and RESULT.search(sentence)):
        return
    verdicts = {each.verdict for each in about or results}
    named = " and ".join(f"{each.id} is {each.verdict}" for each in about) or "no hypothesis is supported"
    positive = _asserts(CONFIRMS, bare) or (
        about and not on_method and (_asserts(RELATES, bare) or _asserts(COMPARES, bare))
    )
    admits = re.search("(?i)contradict|opposite|revers|negligible|too small", bare) and verdicts != {"inconclusive"}
    if positive and not REJECTS.search(bare) and "supported" not in verdicts and not admits:
        yield f"claims a finding, but {named}"
    elif about and verdicts == {"supported"} and REJECTS.search(bare):
        yield f"denies a finding, but {named}"
    elif (
        about
        and verdicts == {"inconclusive"}
        and RULES_OUT.search(bare)
        and not re.search("(?i)mean|prov(?:e|ing) that|evidence", bare)
    ):
        yield f"rules an association out, but {named}, which leaves it open"
    elif len(about) == 1 and _has_the_wrong_sign(bare, about[0]):
        yield f"has the direction of {about[0].id} the wrong way round"


def _has_the_wrong_sign(sentence: str, result: Result) -> bool:
    """Whether the sentence calls a positive slope negative, or the reverse.

    "Higher" and "lower" are not checked, as their meaning depends on word order.
    """
    effect, test = result.found.adjusted, result.planned.test
    said = set(re.findall(r"(?i)\b(positive|negative)(?:ly)? (?:associat|correlat|relat|slope)", sentence.lower()))
    if not effect or test.contrast or test.by or len(said) != 1 or not _asserts(RELATES, sentence):
        return False
    return (effect.estimate > result.no_effect) != ("positive" in said)

"""Whether a clause claims more than a result's verdict, words an association as a cause, or has its sign wrong."""

import re
from collections.abc import Iterator, Sequence

from datavet.agents.facts import subjects_named
from datavet.agents.references import REFERENCE
from datavet.db.names import words_in
from datavet.research.report.facts import ADJUSTED_WORDS, CRUDE_WORDS, subjects_of
from datavet.research.results import ALPHA, HypothesisResult
from datavet.research.statistics.effects import Effect

DENIAL = re.compile(
    r"(?i)\b(?:no|not|nor|neither|never|none|nothing|cannot|without|whether|unclear|inconclusive|unable|fail\w*"
    r"|insufficient|lack\w*|if|little|too (?:few|wide|small|weak))\b|n't"
)
TENTATIVE = re.compile(
    r"(?i)\b(?:may|might|could|would|possibl\w+|perhaps|(?:hypothes[ie]s|claim|idea) (?:(?:was|is) )?that|asked|tested"
    r"|(?<!as )(?<!as we )(?:expected|predicted|hypothesi[sz]ed))\b"
)
CONFIRMS = re.compile(
    r"(?i)\b(?:support(?:s|ed)?|confirm(?:s|ed)?|significant(?:ly)?|prove[sdn]|demonstrate[sd]?|establish(?:es"
    r"|ed)|clear(?:ly)?|strong(?:ly)?|holds|held(?! fixed| constant)|borne out)\b"
)
UPWARD = (
    r"higher|greater|more|larger|bigger|longer|deeper|heavier|taller|wider|older|increas\w+|ris(?:es?|ing)|rose"
    r"|rais(?:es?|ed)|gain(?:s|ed)?|outweigh\w*|outscor\w+|exceed\w*"
)
DOWNWARD = (
    r"lower(?:s|ed)?|less|fewer|smaller|shorter|shallower|lighter|narrower|younger|decreas\w+|fall(?:s|ing)?|fell"
    r"|declin\w+|drops?|reduc\w+"
)
DIRECTION = re.compile(
    rf"(?i)\b(?:(?P<up>{UPWARD})|{DOWNWARD})\b(?! than \W?[0-9])(?! (?:[0-9]+% )?(?:bound|limit|end|rows|data)\b)"
)
UNSIGNED = re.compile(r"(?i)\b(?:better|worse|faster|slower|sooner|earlier|later|surviv\w+|improv\w+|loss|lose|lost)\b")
"""Words whose sign depends on what the outcome measures."""
SIGN = re.compile(
    r"(?i)\b(positive|negative)(?:ly)? (?:associat|correlat|relat|slope|link)"
    r"|\b(?:association|slope|relationship)\b[^,;]* (?:is|was) (positive|negative)\b"
)
RELATES = re.compile(
    rf"(?i)\b(?:associated|correlated|linked|related|predicts?|differ(?:s|ed)?|positive\w*|negative\w*|{UPWARD}|{DOWNWARD})\b"
)
COMPARES = re.compile(r"(?i)\b(?:have|has|had|are|is|was|were) \w{3,}er\b(?<!ther)(?<!under)(?<!ever)")
NOTHING = r"(?:effect|association|difference|relationship|link|bearing|influence)"
REJECTS = re.compile(
    rf"(?i)\b(?:no (?:\w+ )?(?:evidence|{NOTHING})|(?:not|n't) (?:\w+ )?(?:supported|significant|associated|confirmed"
    r"|related|differ|hold)|inconclusive|unrelated|non-?significant|disappear(?:s|ed)|vanish(?:es|ed)|goes away)\b"
)
RULES_OUT = re.compile(
    rf"(?i)\b(?:(?:there (?:is|was)|has|have|had|makes?|made) no {NOTHING}"
    r"|(?:is|are) (?:unrelated|independent(?! of))|nothing to do with"
    r"|(?:can|data|results?) rules? out|do(?:es)? not (?:affect|matter|depend)"
    r"|(?:proves|shows|confirms) (?:that )?(?:there is )?no (?!evidence|clear|significant))"
)
CONTRADICTS = re.compile(r"(?i)\b(?:contradict(?:s|ed)|refute[sd]|disprove[sdn])\b")
CAUSES = re.compile(
    r"(?i)\b(?:caus(?:es|ed|ing)|(?:the|a) cause of|cause (?!and|or|of)|leads? to|led to|result(?:s|ed) in|due to"
    r"|dr(?:ives|iven by)|causal effect|responsible for|because of|(?:affect|boost|prevent|protect)(?:s|ed)"
    r"|(?:lowers|lowered) \w|(?<!to )ma(?:kes?|de) (?!(?:no|it|up|sense|the|little|an?)\b)\w"
    r"|(?:improve|reduce|raise|increase|decrease)[sd] (?!(?:with|by|as|in|from|over|when|across|for|per|among)\b)\w)"
)
INTERVENES = re.compile(
    r"(?i)\b(?:would|will) (?:raise|lower|reduce|improve|boost|cut|add|bring|increase|decrease) (?!by|with)"
)
UNIVERSAL = re.compile(
    r"(?i)\b(?:prove[sd]? that|always|guarantee[sd]?|without exception|than (?:every|any|all) (?!other))"
)
ASIDE = re.compile(rf"(?i){CRUDE_WORDS}|\b(?:overall comparison|explorat\w+)\b|crude_estimate")
ON_METHOD = re.compile(
    r"(?i)\b(?:adjust\w*|correction|estimate[sd]?|compatible|intervals?|missing|exclu\w+|sample|study|needed|chance)\b"
)
ON_THE_ESTIMATE = re.compile(
    r"(?i)\b(?:slopes?|ratios?|intervals?|compatible|consistent|p-values?|gap|effect|association|missing|anywhere|either"
    r"|the estimate|coefficient)\b"
)
CLAUSE = re.compile(
    r"(?i)[;:]|,? (?:but|although|though|whereas|while|yet) |, (?:and|so|which) "
    r"|(?: and|,) (?=\W*H[0-9]+\W* (?:is|was))"
)


def overclaims(sentence: str, results: Sequence[HypothesisResult]) -> Iterator[str]:
    """Yield a fault for causal wording, and for a claim that disagrees with a result's verdict or sign."""
    is_hedged = bool(
        re.search(r"(?i)inconclusive|not (?:\w+ )?significant|uncertain|chance|includes (?:zero|[01])", sentence)
    )
    for clause in CLAUSE.split(sentence):
        about, bare = _results_discussed(clause, results), REFERENCE.sub("", clause)
        if _words_a_cause(bare, about or results):
            yield 'words an association as a cause. Write "is associated with"'
        if _asserts(UNIVERSAL, bare) and about:
            yield "claims more than an average can show"
        if about and all(_has_the_wrong_sign(bare, result) for result in about):
            yield f"has the direction of {about[0].id} the wrong way round"
        if not ASIDE.search(clause) and (about or not REFERENCE.search(clause)):
            yield from _against_the_verdict(bare, about, results, is_hedged)


def _verdict(result: HypothesisResult, clause: str = "") -> str:
    """Return the verdict. A sensitivity analysis, or a group that the clause names, has that of its own p-value."""
    effect = _of_the_group(result, clause) or (result.planned.hypothesis.sensitivity and result.found.adjusted)
    if not effect:
        return "inconclusive" if result.planned.hypothesis.sensitivity else result.verdict
    if effect.p >= ALPHA:
        return "inconclusive"
    sign = "positive" if effect.estimate > result.no_effect else "negative"
    is_expected = result.planned.test.by or result.planned.hypothesis.direction in (None, sign)
    return "supported" if is_expected else "contradicted"


def _of_the_group(result: HypothesisResult, clause: str) -> Effect | None:
    """Return the estimate within the one stratum that the clause names, or None."""
    named = subjects_named(clause, {label: [label] for label in result.found.strata})
    return result.found.strata[named.pop()] if len(named) == 1 else None


def _results_discussed(clause: str, results: Sequence[HypothesisResult]) -> list[HypothesisResult]:
    """Return the results that the clause cites, or else those whose exposure and outcome it names best."""
    if cited := [result for result in results if re.search(rf"\b{result.id}(?![0-9])", clause)]:
        return cited
    words = {word.removesuffix("s") for word in words_in(clause)}

    def share_named(column: str) -> float:
        parts = [word.removesuffix("s") for word in words_in(column)]
        return sum(word in words for word in parts) / max(1, len(parts))

    variants = [result for result in results if result.planned.hypothesis.sensitivity]
    if variants and re.search("(?i)sensitivity", clause):
        results = variants
    named = subjects_named(clause, subjects_of(results))
    shares = {result.id: list(map(share_named, result.planned.hypothesis.pair)) for result in results}
    fits = {key: (key in named or min(pair) > 0) and sum(pair) + (key in named) for key, pair in shares.items()}
    best = [result for result in results if 0 < fits[result.id] == max(fits.values())]
    return best or (variants if results is variants else [])


def _asserts(pattern: re.Pattern[str], clause: str) -> bool:
    """Whether the clause matches `pattern`, with no earlier word that denies it or makes it tentative."""
    found = pattern.search(clause)
    return bool(found and not DENIAL.search(lead := clause[: found.end()]) and not TENTATIVE.search(lead))


def _is_on_method(clause: str) -> bool:
    said = re.sub(r"(?i)(?:after|when) adjusting|\w+ (?:study|sample) (?:shows|found|confirms)|chance of", "", clause)
    return bool(ON_METHOD.search(said))


def _words_a_cause(clause: str, results: Sequence[HypothesisResult]) -> bool:
    if _is_on_method(clause) or (results and all(result.planned.hypothesis.randomised for result in results)):
        return False
    return _asserts(CAUSES, clause) or bool(INTERVENES.search(clause) and not DENIAL.search(clause))


def _against_the_verdict(
    clause: str, about: Sequence[HypothesisResult], results: Sequence[HypothesisResult], is_hedged: bool
) -> Iterator[str]:
    verdicts = {_verdict(result, clause) for result in about or results}
    named = " and ".join(f"{result.id} is {_verdict(result, clause)}" for result in about)
    relations = [
        RELATES,
        COMPARES,
        *([CAUSES] if all(result.planned.hypothesis.randomised for result in about) else ()),
    ]
    relates = (
        about and not is_hedged and not _is_on_method(clause) and any(_asserts(said, clause) for said in relations)
    )
    admits = re.search("(?i)contra|opposite|revers|negligible|too small", clause) and verdicts != {"inconclusive"}
    # A contradicted hypothesis has an association, only not the expected one.
    admits = admits or (
        verdicts == {"contradicted"} and not re.search("(?i)support|confirm|expect|predicted|hypothesi[sz]ed", clause)
    )
    rules_out = RULES_OUT.search(clause) and not re.search(
        r"(?i)mean|prov(?:e|ing) that|evidence|not (?:show|establish|say|conclude)|cannot|n't|whether.* no\b", clause
    )
    if about and verdicts == {"inconclusive"} and rules_out:
        yield f"rules an association out, but {named}, which leaves it open"
    elif about and verdicts == {"supported"} and (rules_out or _denies(clause)):
        yield f"denies a finding, but {named}"
    elif about and verdicts == {"contradicted"} and rules_out:
        yield f"rules an association out, but {named}: there is one, the other way"
    elif about and not verdicts & {"contradicted", "negligible"} and _asserts(CONTRADICTS, clause):
        yield f"calls a hypothesis contradicted, but {named}"
    elif (_asserts(CONFIRMS, clause) or relates) and not (REJECTS.search(clause) or "supported" in verdicts or admits):
        yield f"claims a finding, but {named or 'no hypothesis is supported'}"


def _denies(clause: str) -> bool:
    found = REJECTS.search(clause)
    return bool(found and not DENIAL.search(clause[: found.start()]) and not re.search("(?i)caus", clause))


def _has_the_wrong_sign(clause: str, result: HypothesisResult) -> bool:
    """Whether the clause says that the outcome goes up with the exposure when it goes down, or the reverse."""
    test, found = result.planned.test, result.found
    if not result.single or not (sign := _sign_said(clause, result)):
        return False
    is_crude, is_adjusted = (re.search(words, clause, re.IGNORECASE) for words in (CRUDE_WORDS, ADJUSTED_WORDS))
    if test.by:
        meant = [_of_the_group(result, clause)]
    elif re.search(r"(?i)whether or not|with (?:or|and) without", clause):
        meant = [found.crude, found.adjusted]
    elif re.search(r"(?i)overall|explorat", clause) or (is_crude and is_adjusted):
        meant = []
    else:
        meant = [found.crude if is_crude else found.adjusted]
    return any(effect and (effect.estimate - result.no_effect) * sign < 0 for effect in meant)


def _sign_said(clause: str, result: HypothesisResult) -> int:
    """Return 1 or -1 for the direction that the clause gives the result's estimate, and 0 if it gives none plainly."""
    test, plain = result.planned.test, re.sub(rf"(?i){CRUDE_WORDS}|(?:rather than|instead of|, not) .*", "", clause)
    if stated := SIGN.search(plain):
        is_plain = not test.contrast and len(set(re.findall(r"(?i)posit|negat", plain))) == 1 and _asserts(SIGN, plain)
        return (1 if (stated[1] or stated[2]).lower() == "positive" else -1) if is_plain else 0
    has_a_known_sign = test.event is None or test.event.lower() in ("yes", "true", "1") or test.event in plain
    if (
        ON_THE_ESTIMATE.search(plain)
        or UNSIGNED.search(plain)
        or not has_a_known_sign
        or not _asserts(DIRECTION, plain)
    ):
        return 0
    if test.duration and not re.search("(?i)risk|hazard", plain):
        return 0
    signs = [1 if word["up"] else -1 for word in DIRECTION.finditer(plain)]
    if test.contrast:
        return signs[0] * _side_first_named(plain, test.contrast) if len(signs) == 1 else 0
    if len(signs) == 2:
        return signs[0] * signs[1]
    return signs[0] if len(signs) == 1 and re.search(r"(?i)\b(?:per|each|every|with)\b", plain) else 0


def _side_first_named(clause: str, contrast: tuple[str, str]) -> int:
    """Return 1 if the clause compares the first group with the second, -1 for the reverse, and otherwise 0."""
    places = [re.search(rf"(?i)(?<![\w-]){re.escape(label)}s?\b", clause) if label[2:] else None for label in contrast]
    reference = re.search(r"(?i)\b(?:than|compared (?:with|to)|versus|vs|relative to)\b", clause)
    starts = {side: place.start() for side, place in zip((1, -1), places, strict=True) if place}
    after = [side for side, start in starts.items() if reference and start > reference.start()]
    if after:
        return -min(after, key=starts.__getitem__)
    return min(starts, key=starts.__getitem__) if len(starts) == 2 or (starts and reference) else 0

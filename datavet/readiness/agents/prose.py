"""What the figures in the readiness agents' prose are held to."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from datavet.agents.evidence import Evidence, evidence_of
from datavet.agents.facts import COUNTS
from datavet.agents.figures import Fact, Subjects, facts_in, without
from datavet.agents.transcript import Transcript
from datavet.db.names import words_in
from datavet.readiness.findings import Finding
from datavet.readiness.split import Split
from datavet.recipes.steps import AnyStep

NUMBER = re.compile(r"(?<![\w.])-?[0-9]+(?:\.[0-9]+)?")


def subjects_among(columns: Iterable[str], target: str | None) -> Subjects:
    """Return the columns but the target, which sentences about any column name."""
    return {name: [name] for name in columns if name != target}


def with_shares(facts: Sequence[Fact], sizes: Sequence[int]) -> list[Fact]:
    """Return the facts, and each count as a share of the table and of its training rows.

    So many shares would match any percentage, so each needs its count, its column or a word of its line.
    """
    counts = {fact for fact in facts if fact.role == "value" and fact.value % 1 == 0 and fact.label in {"", *COUNTS}}
    parts = [(count, size) for count in counts for size in sizes if 0 < count.value <= size]
    rests = [
        (replace(count, value=size - count.value, label="present"), size)
        for count, size in parts
        if count.label == "missing"
    ]
    shares = (
        replace(
            count,
            value=100 * count.value / size,
            role="share",
            cue=_cue(count),
            share_of=count.value,
            unless=r".*\btraining" if size > min(sizes) else "",
        )
        for count, size in (*parts, *rests)
    )
    return [*set(facts), *(Fact(size, label="total") for size in sizes), *(rest for rest, __ in rests), *shares]


def _cue(count: Fact) -> str:
    words = [f"{count.value:,.0f}".replace(",", "[.,]?"), *(word for name in count.about for word in words_in(name))]
    words += [] if count.about else [rf"{stem}\w*" for stem in sorted(count.words - {"rows", "cells"})]
    return rf"(?=.*(?<![^\W_])(?:{'|'.join(words)})s?(?![^\W_]))"


def readiness_evidence(
    transcript: Transcript | None,
    findings: Sequence[Finding],
    split: Split,
    columns: Sequence[str],
    rows: int,
    own_words: Sequence[str] = (),
    own_steps: Iterable[AnyStep] = (),
) -> Evidence:
    """Return what the agent was shown, what the findings hold, and the settings of its own steps.

    Results and findings may repeat the agent's `own_words`, which prove nothing.
    """
    subjects = subjects_among(columns, split.target.name)
    facts = list(map(Fact, (rows, len(columns), len(findings))))
    for finding in findings:
        facts += facts_in(
            without(f"{finding.count} {finding.evidence}", own_words),
            subjects,
            {finding.column or ""} & subjects.keys(),
        )
    evidence = evidence_of(transcript, subjects, facts=facts, own_words=own_words)
    # To say that a word means 0, or which rate was used, is to name a setting and not to state a result.
    settings = " ".join(
        step.model_dump_json(exclude={"finding", "fitted"}, exclude_defaults=True) for step in own_steps
    )
    named = [Fact(float(number)) for number in set(NUMBER.findall(settings))]
    return replace(evidence, facts=[*with_shares(evidence.facts, (rows, split.train_rows)), *named])

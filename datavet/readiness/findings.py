"""A fault of a table, with its evidence, its certainty and the steps that would fix it."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, get_args

from pydantic import field_validator

from datavet.readiness.kinds import KINDS, Kind
from datavet.recipes.steps import AnyStep
from datavet.recipes.user_rules import Rule
from datavet.records import Record, Scalar
from datavet.text.fields import Text
from datavet.text.formatting import listed, shown
from datavet.text.front_ends import COMMAND_LINE, front_end
from datavet.text.messages import joined
from datavet.text.translation import _, option
from datavet.values.claims import Certainty

Severity = Literal["high", "medium", "low"]
RULES = "rules"
USER = "user"
EVALUATOR = "evaluator_agent"
ADDED = "evaluator"
"""Begins the suffix of a finding that the evaluator added."""
KEPT = "accepted"
"""The `rule` of a finding that stands for an offer which the evaluator made in an earlier run."""
OFFERS_ONLY = ":guess"
NEW = "_new"
"""Ends the suffix of what an offer holds beyond the part that was accepted before."""
MOST_LISTED_ROWS = 1_000
PERSONAL_CELLS = "cells"
"""The suffix of the finding whose refusal lifts a column's mask."""
TIMING = "timing"
"""The suffix of a model's question on when a column is known, where it predicts the target only weakly."""


class Stretch(Record):
    """A place in a series."""

    group: Scalar = None
    start: Scalar
    end: Scalar
    count: int
    """Its rows, or those that it lacks or has too many."""
    value: float | None = None
    """That at which it is stuck."""
    factor: float | None = None
    offset: float | None = None
    """The size of its shift, as one or the other."""

    def content(self) -> dict[str, Scalar]:
        sizes = self.model_dump(exclude={"group", "start", "end"}, exclude_none=True)
        return {"group": self.group, "from": self.start, "to": self.end, **sizes}


class Finding(Record):
    id: int = 0
    kind: str
    """A name in `KINDS`."""
    column: str | None
    table: str = ""
    """The related table that it is about. `column` is then `table.column`, or the table's name for whole rows."""
    severity: Severity
    evidence: str
    count: int = 0
    """Cells or rows affected."""
    examples: tuple[Scalar, ...] = ()
    rows: tuple[int, ...] = ()
    """The first `MOST_LISTED_ROWS` rows that it is about, among the data rows that were read, from 0."""
    where: tuple[Stretch, ...] = ()
    """For a fault of a series, the `MOST_LISTED_ROWS` largest stretches that have it."""
    steps: tuple[AnyStep, ...] = ()
    advice: Text = ""
    """What to do, beyond the steps."""
    if_refused: Text = ""
    """What becomes of its cells once it is refused, where they do not stay as they are in the file."""
    fixed_on_reading: bool = False
    found_by: str = RULES
    review: str = ""
    """What the evaluator agent said about it."""
    rule: str = ""
    certainty: Certainty = "guess"
    interim_steps: tuple[AnyStep, ...] = ()
    """What the features get while the offer is open. These steps never change the clean table."""
    incidental: bool = False
    """It is probably no fault. It is only noted, and its steps are taken only if its key is named."""
    preview: tuple[tuple[Scalar, Scalar], ...] = ()
    """Some cells, before and after the steps."""
    settled_by: str = ""
    """Who confirmed or refused it: `user`, or a model's name."""
    refused: bool = False
    stated: bool = False
    """It carries out what the user said about its column."""
    suffix: str = ""
    """A short word that tells it from the column's other findings of its kind. By default, the rule's name."""
    part: str = ""
    """The column that a step made from `column`, if the finding is about that one."""
    has_siblings: bool = False
    """Its run has another finding of this kind and column."""
    is_new: bool = False
    """It is what an offer holds beyond the part that was accepted before."""
    is_in_effect: bool = False
    """It has no step of its own, but the run goes by it until the user refuses it, as it does by a link."""
    is_unavoidable: bool = False
    """It is mended whatever the user says."""
    needs_other_readings: bool = False
    """It is undone for as long as the user refuses another part of how its column is read."""
    offered: tuple[AnyStep, ...] = ()
    """All the steps that it offered, where `steps` no longer holds them."""
    cells: tuple[tuple[str, str], ...] = ()
    """The cells that accepting covers: a wrong cell after its row's key, or a summary row's label after its role."""
    proposed_rule: Rule | None = None
    """Accepting it makes this one of the user's rules."""

    @field_validator("kind")
    @classmethod
    def _is_known(cls, kind: str) -> str:
        if kind not in KINDS:
            raise ValueError(f"{kind!r} is not in KINDS")
        return kind

    @property
    def traits(self) -> Kind:
        return KINDS[self.kind]

    @property
    def own_column(self) -> str | None:
        """Its column under the name that its own table gives it."""
        if not self.table or self.column is None:
            return self.column
        return self.column[len(self.table) + 1 :] or None

    @property
    def wide_key(self) -> str:
        """The key of all the column's findings of this kind."""
        return self.kind if self.column is None else f"{self.kind}:{self.column}"

    @property
    def own_suffix(self) -> str:
        """One rule may find a proven repair and an offer side by side, so the default tells those apart."""
        is_a_proven_repair = self.certainty == "proven" and bool(self.offered or self.steps or self.fixed_on_reading)
        default = f"proven_{self.rule}" if is_a_proven_repair else self.rule or self.found_by
        return re.sub(r"\W+", "_", f"{self.part} {self.suffix or default}").strip("_")

    @property
    def suffixed_key(self) -> str:
        """The key that names it in any table, whatever else is found there."""
        return f"{self.kind}:{self.column or ''}:{self.own_suffix}"

    @property
    def key(self) -> str:
        """The key that is shown. It names no other finding of its run."""
        if self.is_new:
            return self.suffixed_key + NEW
        return self.suffixed_key if self.has_siblings else self.wide_key

    @property
    def all_keys(self) -> tuple[str, ...]:
        """Every key that names it, the narrowest first."""
        if self.certainty == "proven":
            return self.suffixed_key, self.wide_key
        return self.suffixed_key + OFFERS_ONLY, self.suffixed_key, self.wide_key + OFFERS_ONLY, self.wide_key

    @property
    def keys_if_new(self) -> tuple[str, ...]:
        """The keys that name an offer as far as it has not been accepted before."""
        return () if self.certainty == "proven" else (self.suffixed_key + NEW + OFFERS_ONLY, self.suffixed_key + NEW)

    @property
    def narrowest_key(self) -> str:
        """Its key, in a form that names no proven finding which a later table has beside an offer."""
        return self.key if self.certainty == "proven" or self.key != self.wide_key else self.key + OFFERS_ONLY

    @property
    def accepting_key(self) -> str:
        """The key under which its terms are kept. What is new joins what was accepted before."""
        return self.suffixed_key if self.is_new or self.found_by == EVALUATOR else self.narrowest_key

    @property
    def has_a_repair(self) -> bool:
        """Whether steps would mend it, or reading the file in another way."""
        return bool(self.steps) or self.fixed_on_reading

    @property
    def is_beyond_decision(self) -> bool:
        """Whether accepting it and refusing it give the same result."""
        return self.stated or self.is_unavoidable or self.traits.concern == "encoding"

    @property
    def is_about_use(self) -> bool:
        """Whether it asks if its column should be a feature."""
        effects = {step.effect for step in self.offered or self.steps}
        return self.column is not None and (self.traits.concern == "use" or effects == {"drops columns"})

    @property
    def options(self) -> tuple[str, str]:
        """What to type to accept it, and to refuse it."""
        if front_end() is not COMMAND_LINE:
            return option(f"--accept {self.key}"), option(f"--refuse {self.narrowest_key}")
        return f"--accept {shlex.quote(self.key)}", f"--refuse {shlex.quote(self.narrowest_key)}"

    @property
    def identity(self) -> str:
        """The same for the same finding when the rules run again."""
        marks = filter(None, [self.part, self.suffix, NEW if self.is_new else ""])
        return " ".join([f"{self.rule or self.id} {self.certainty == 'proven'} {self.wide_key}", *marks])

    @property
    def title(self) -> str:
        if (self.kind, self.suffix) == ("strong_predictor", TIMING):
            return _("Perhaps known only afterwards")
        return _("Sorted rows") if self.wide_key == "target_leakage" else _(self.traits.title)

    def title_in(self, columns: str | None) -> str:
        return _("{title} in {columns}", title=self.title, columns=columns) if columns else self.title

    @property
    def before_and_after(self) -> str:
        pairs = listed(f"{shown(old)} → {shown(new)}" for old, new in self.preview)
        return _("For example {examples}.", examples=pairs) if pairs else ""

    @property
    def suggestion(self) -> str:
        return joined([*(step.describe() for step in self.steps), self.advice])


def with_own_keys(findings: Sequence[Finding]) -> list[Finding]:
    """The findings, each with a key that names no other."""
    counts = Counter(finding.wide_key for finding in findings)
    return [finding.model_copy(update={"has_siblings": counts[finding.wide_key] > 1}) for finding in findings]


def by_share(affected: int, rows: int, medium: float = 0.05, high: float = 2) -> Severity:
    """The severity of a fault in so many rows. `medium` and `high` are the shares at which it rises."""
    share = affected / max(rows, 1)
    return "high" if share >= high else "medium" if share >= medium else "low"


def by_importance(findings: Iterable[Finding]) -> list[Finding]:
    severities, kinds = get_args(Severity), list(KINDS)
    return sorted(
        findings,
        key=lambda finding: (
            severities.index(finding.severity),
            bool(finding.table),
            kinds.index(finding.kind),
            -finding.count,
        ),
    )

"""Choose the model for a hypothesis's outcome, and refuse keys that do not go together."""

from typing import Any

from datavet.errors import Refusal
from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.hypotheses.study_design import StudyDesign
from datavet.research.hypotheses.variables import AFFIRMATIVE, MOST_LABELS, Columns
from datavet.research.statistics.design import Family
from datavet.text.translation import _
from datavet.values.vocabulary import suggests

NUMERIC_KEYS = ("duration", "offset", "weights", "frequency", "before")
FAMILIES_WITH: dict[str, tuple[Family, ...]] = {
    "duration": ("cox",),
    "offset": ("poisson",),
    "order": ("ordinal",),
    "before": ("gaussian", "lognormal"),
}
"""The families that each key goes with, the default first."""
NEVER_TOGETHER = (
    *(("duration", setting) for setting in ("offset", "order", "before", "weights", "frequency", "family")),
    *(("offset", setting) for setting in ("order", "before")),
    *(("event", setting) for setting in ("order", "before")),
    *(("shape", setting) for setting in ("contrast", "by", "direction", "smallest_effect")),
    *(("random", setting) for setting in ("duration", "weights", "frequency", "gls")),
    ("missing", "frequency"),
    ("order", "before"),
    ("weights", "frequency"),
)


def design_columns(given: Hypothesis, columns: Columns) -> dict[str, Any]:
    """Return the table's names for the keys of the design, such as `offset`, that the hypothesis has."""
    keys = {key for key, value in given if value not in (None, [], "line", "drop", False)}
    keys |= set() if given.random is None else {"random"}
    for pair in NEVER_TOGETHER:
        if keys.issuperset(pair):
            raise Refusal(_("`{first}` and `{second}` cannot be used together.", first=pair[0], second=pair[1]))
    named = {key: columns.usable(getattr(given, key)) for key in NUMERIC_KEYS if key in keys}
    for key, name in named.items():
        if columns.table[name].dtype.kind not in "iuf":
            raise Refusal(_("`{key}` needs numbers, and {name} does not hold them.", key=key, name=repr(name)))
    return named


def model_for(given: Hypothesis, name: str, columns: Columns, holds_labels: bool, levels: list[str]) -> dict[str, Any]:
    """Return the specification's `family`, with its `event` or `order`. `levels` are those that `where` leaves."""
    kind, family = columns.kinds[name], given.family
    implied: Family | None = family
    for key, allowed in FAMILIES_WITH.items():
        if getattr(given, key):
            if family and family not in allowed:
                raise Refusal(_("`{key}` does not go with the family {family}.", key=key, family=family))
            implied = family or allowed[0]
    may_be_constant = implied == "cox" or (implied == "poisson" and given.offset)
    if kind in ("identifier", "date") or (kind == "constant" and not may_be_constant):
        raise Refusal(_("{name} cannot be an outcome: it is of the kind {kind}.", name=repr(name), kind=repr(kind)))
    if given.event is not None:
        if implied in ("ordinal", "lognormal"):
            raise Refusal(_("`{key}` does not go with the family {family}.", key="event", family=implied))
        return {"family": implied or "binomial", "event": columns.label(name, given.event)}
    if implied == "ordinal":
        return {"family": implied, "order": _order(given, name, columns, levels)}
    # A flag named for censoring is coded either way in published data.
    if implied == "cox" and (levels[-1].lower() not in AFFIRMATIVE or suggests(name, "censoring")):
        raise Refusal(_("Give `event`, the value of {name} that says that the event came.", name=repr(name)))
    if implied == "cox" or (kind == "two values" and (holds_labels or implied in (None, "binomial"))):
        last = columns.levels(name)[-1]
        if given.direction and last.lower() not in AFFIRMATIVE and not last.isdigit():
            raise Refusal(_("A direction needs `event`, the value of {name} that it is about.", name=repr(name)))
        if not given.before and implied != "lognormal":
            return {"family": implied or "binomial", "event": last}
    if holds_labels or implied == "binomial":
        raise Refusal(
            _(
                "{name} holds labels, or has more than two values. Give `event`, the one to compare with all "
                "others, or `order` if they are ordered.",
                name=repr(name),
            )
        )
    return {"family": implied or ("poisson" if kind == "count" else "gaussian")}


def _order(given: Hypothesis, name: str, columns: Columns, levels: list[str]) -> tuple[str, ...]:
    if len(levels) > MOST_LABELS:
        raise Refusal(_("{name} has too many values for an ordered outcome.", name=repr(name)))
    if not given.order:
        if order := levels if columns.is_numeric(name) else StudyDesign(columns).order_of(name):
            return tuple(order)
        raise Refusal(_("Give `order`, the values of {name} from the lowest to the highest.", name=repr(name)))
    # A scale may have a level that nobody chose.
    order = [label for level in given.order if (label := columns.find_label(name, level))]
    if sorted(set(order) & set(levels)) != sorted(levels) or len(set(order)) < len(order):
        for level in given.order:
            columns.label(name, level)
        raise Refusal(_("`order` must list each value of {name} once. Use `where` to leave one out.", name=repr(name)))
    return tuple(order)

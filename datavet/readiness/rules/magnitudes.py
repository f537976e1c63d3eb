"""Numbers of the wrong size: a second unit, impossible values and outliers."""

import math
from collections.abc import Iterator

import numpy as np

from datavet.readiness.findings import Finding
from datavet.readiness.rules.roles import identifier
from datavet.readiness.rules.subject import Subject
from datavet.readiness.steps import Clip, CodesToNull, Rescale
from datavet.tables.db.column_stats import Distribution, tally
from datavet.tables.db.sql import literal
from datavet.tables.names import word_set, words_in
from datavet.text.formatting import counted, figure, listed
from datavet.text.translation import N_, _

RATIOS = {100.0: N_("a factor of 100"), 1000.0: N_("a factor of 1,000")}
RATIOS_BY_HINT = {
    ("height", "length", "width", "altura"): {
        2.54: N_("a factor of 2.54, inches to cm"),
        30.48: N_("a factor of 30.48, feet to cm"),
        10.0: N_("a factor of 10"),
    },
    ("weight", "mass", "peso"): {2.20462: N_("a factor of 2.2, kg to pounds")},
    ("age", "salary", "income", "idade"): {12.0: N_("a factor of 12, years and months")},
    ("duration", "time"): {60.0: N_("a factor of 60")},
}
NOT_NEGATIVE = word_set("""age idade height weight price quantity qty salary distance duration""")
RELATIVE = ("change", "diff", "delta", "log", "z", "scaled", "std", "days", "months", "weeks", "gap")
NO_PERSONS_AGE = word_set("building house property tree account company firm rock deaths cases count population")
OLDEST_AGE = 122
SPREADS_OUT = 5.0


def two_scales(subject: Subject) -> Iterator[Finding]:
    """Two tight clusters that a familiar conversion would lay on top of each other."""
    if not subject.is_numeric or len(subject.numbers.values) < 12 or subject.numbers.values[0] < 0:
        return
    numbers = subject.numbers.where(subject.numbers.values > 0)
    below = np.cumsum(numbers.counts)[:-1]
    enough = np.minimum(below, numbers.total - below) >= max(5, 0.01 * numbers.total)
    gaps = np.where(enough, np.diff(np.log(numbers.values)), 0)
    at = int(gaps.argmax())
    border = float(f"{math.sqrt(numbers.values[at] * numbers.values[at + 1]):.3g}")
    small, large = numbers.where(numbers.values < border), numbers.where(numbers.values > border)
    if gaps[at] < 0.15 or min(len(small.values), len(large.values)) < 4 or any(identifier(subject)):
        return
    ratios = RATIOS | {
        r: name for words, each in RATIOS_BY_HINT.items() if subject.hints_at(words) for r, name in each.items()
    }
    candidates = [(ratio, 0.0, name) for ratio, name in ratios.items()]
    if subject.hints_at(("temp", "temperature", "temperatura")):
        candidates.append((1.8, 32.0, N_("Celsius and Fahrenheit")))
    spread = max(math.log(each.quantile(0.9) / each.quantile(0.1)) for each in (small, large))
    for factor, offset, name in candidates:
        mismatch = abs(math.log((small.quantile(0.5) * factor + offset) / large.quantile(0.5)))
        # Young and grown specimens easily differ tenfold too, but each stage varies widely.
        widest = 0.7 if factor == 10 else 2
        if mismatch < max(0.03, 0.3 * spread) and gaps[at] > 0.5 * spread and spread < widest:
            step = Rescale(column=subject.name, below=border, factor=factor, offset=offset)
            odd, usual = small, large
            if small.total > large.total:
                step = Rescale(column=subject.name, above=border, factor=1 / factor, offset=-offset / factor)
                odd, usual = large, small
            changed = f"({' OR '.join(step.beyond_sql(subject.column))}) AND ({subject.column} <> 0 OR {offset} <> 0)"
            count, examples = tally(subject.frame, subject.column, changed)
            evidence = _(
                "{cells} lie around {odd} and the rest around {usual}, with nothing between. The two differ by "
                "{factor}, as units would.",
                cells=subject.cells(count),
                odd=figure(odd.quantile(0.5)),
                usual=figure(usual.quantile(0.5)),
                factor=_(name),
            )
            yield subject.finding("mixed_units", "high", evidence, examples, count=count, steps=[step])
            return


def unit_in_another_column(subject: Subject, neighbour: Subject) -> Iterator[Finding]:
    words = words_in(neighbour.name)
    names_a_unit = bool(words) and words[-1] in ("unit", "units", "uom", "currency", "unidade", "moeda")
    belongs = set(words[:-1]) <= set(words_in(subject.name)) and not subject.hints_at(("id", "usd", "eur", "year"))
    if subject.is_numeric and neighbour.is_text and names_a_unit and belongs and 1 < neighbour.counts.distinct <= 30:
        count = neighbour.counts.present - max(neighbour.counts.values.values())
        yield subject.finding(
            "mixed_units",
            "medium",
            _(
                "{name} names {distinct} units, with a rarer one in {cells}.",
                name=repr(neighbour.name),
                distinct=neighbour.counts.distinct,
                cells=subject.cells(count),
            ),
            neighbour.counts.examples(),
            count=count,
            advice=_(
                "Not converted. Convert the values to one unit, or keep {name} beside them.", name=repr(neighbour.name)
            ),
        )


def _tails_off(ages: Distribution) -> bool:
    """The ages of houses are mostly low, or thin out slowly. Those of people come to an end."""
    very_old = ages.where((ages.values > 105) & (ages.values <= OLDEST_AGE))
    thin_out = len(very_old.values) >= 5 and very_old.total > 0.005 * ages.total
    mostly_low = ages.quantile(0.95) > max(50, 8 * ages.quantile(0.5))
    return thin_out or (mostly_low and ages.quantile(0.99) > OLDEST_AGE)


def impossible_values(subject: Subject) -> Iterator[Finding]:
    if not subject.is_numeric or not subject.counts.present or subject.hints_at(RELATIVE):
        return
    numbers = subject.numbers
    below = 0 if subject.hints_at(NOT_NEGATIVE) and numbers.values[0] < 0 < numbers.quantile(0.05) else None
    of_people = subject.hints_at(("age", "idade")) and not (subject.hints_at(NO_PERSONS_AGE) or _tails_off(numbers))
    above = OLDEST_AGE if of_people and numbers.quantile(0.95) <= 100 < OLDEST_AGE < numbers.values[-1] else None
    if below is None and above is None:
        return
    step = CodesToNull(column=subject.name, below=below, above=above)
    count, examples = tally(subject.frame, subject.column, " OR ".join(step.beyond_sql(subject.column)))
    values, cells = listed(step.beyond_words()).capitalize(), subject.cells(count)
    if of_people or subject.hints_at(("height", "weight")):
        yield subject.finding(
            "outliers",
            "medium",
            _("{values} stand in {cells}, and are impossible.", values=values, cells=cells),
            examples,
            count=count,
            steps=[step],
        )
    else:
        advice = _("Kept. Are they errors, or reversals such as refunds?")
        yield subject.finding(
            "outliers",
            "medium",
            _("{values} stand in {cells}.", values=values, cells=cells),
            examples,
            count=count,
            advice=advice,
        )


def outliers(subject: Subject) -> Iterator[Finding]:
    """A few values, cut off by a gap, that are far out on a linear and on a logarithmic scale.

    The long tail of a skewed column is not reported.
    """
    if not subject.is_numeric or len(subject.numbers.values) < 4 or subject.numbers.total < 30:
        return
    numbers = subject.numbers
    if len(numbers.values) < 10:
        high, low = _lone_top(numbers), None
    else:
        high, low = _outliers_from(numbers, 1), _outliers_from(numbers.mirrored(), -1)
    tests = [f"{subject.column} {sign} {literal(at)}" for sign, at in ((">=", high), ("<=", low)) if at is not None]
    if not tests:
        return
    count, examples = tally(subject.frame, subject.column, " OR ".join(tests))
    rest = numbers.values[
        (numbers.values < (math.inf if high is None else high)) & (numbers.values > (-math.inf if low is None else low))
    ]
    yield subject.finding(
        "outliers",
        "low",
        _(
            "{values_lie} far outside the rest, which run from {low} to {high} with a median of {median}.",
            values_lie=counted(count, "value lies", "values lie"),
            low=figure(rest[0]),
            high=figure(rest[-1]),
            median=figure(numbers.quantile(0.5)),
        ),
        examples,
        count=count,
        steps=[Clip(column=subject.name, tails="both" if len(tests) == 2 else "low" if high is None else "high")],
        advice=_("The clean table keeps them; check them at the source."),
    )


def _lone_top(numbers: Distribution) -> float | None:
    """Among a few values, as of bedrooms, one that is rare and several times the next."""
    top, second = numbers.values[-1], numbers.values[-2]
    is_rare = numbers.counts[-1] <= max(1, 0.003 * numbers.total) < numbers.counts[-4:-1].max()
    return float(top) if is_rare and top > 5 * second > 0 else None


def _outliers_from(numbers: Distribution, sign: int) -> float | None:
    """Where the outliers at the top of `numbers` begin. They are mirrored if `sign` is negative."""
    middle, shoulder = numbers.quantile(0.5), numbers.quantile(0.95)
    if shoulder == middle:
        return None
    distance = numbers.values - middle
    far = distance > 1.2 * SPREADS_OUT * (shoulder - middle) / 1.645
    if sign > 0 and (positive := numbers.where(numbers.values > 0)).total > 0.3 * numbers.total:
        centre, upper = positive.quantile(0.5), positive.quantile(0.95)
        far &= numbers.values > centre * (upper / centre) ** (SPREADS_OUT / 1.645) * (numbers.values[0] >= 0)
    from_here_up = np.cumsum(numbers.counts[::-1])[::-1]
    after_a_gap = np.concatenate([[False], distance[1:] > 1.7 * distance[:-1]])
    found = np.flatnonzero(far & after_a_gap & (from_here_up <= max(3, 0.03 * numbers.total)))
    return float(sign * numbers.values[found[0]]) if len(found) else None

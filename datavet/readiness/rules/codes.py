"""Numbers that stand for a missing value, such as -200, 999 and an impossible 0."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import numpy as np

from datavet.readiness.findings import Finding, by_share
from datavet.readiness.rules.subject import Subject
from datavet.readiness.steps import CodesToNull
from datavet.tables.db.column_stats import Distribution
from datavet.tables.names import word_set
from datavet.text.formatting import figure, listed
from datavet.text.translation import _

NEVER_ZERO = word_set(
    """height weight bmi mass glucose insulin cholesterol chol pressure bp pulse heartrate thickness systolic
    diastolic mileage mpg horsepower displacement age year price salary diameter length width latitude
    longitude frontage altura peso idade"""
)
OFTEN_ZERO = word_set(
    """count number num amount balance fee fare cost charge charges discount gain loss total area sf hours days
    minutes mins duration score rate tax paid bonus debt sales spend tip change diff since per income time
    calls grade"""
)
MAY_BE_NONE = word_set(
    """change diff gain loss since discount dose shipping delivery bonus basement garage pool fee tip tax extra
    overtime lost log"""
)
ZERO_IF_UNKNOWN = ("budget", "runtime")
COORDINATES = ("latitude", "longitude", "lat", "lon", "lng")
COUNTED = word_set("""children kids count num number rooms bedrooms siblings dependents visits years age""")
SIGNED = word_set(
    """change diff delta temp temperature balance profit growth return offset net delay error residual floor
    sentiment margin"""
)
FEWEST_REAL_VALUES = 4
INTEGER_LIMITS = (2**15 - 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1)


def shared_codes(subjects: Iterable[Subject]) -> set[float]:
    """Codes that several columns use. In a further column, less evidence will do."""
    votes = Counter(code for each in subjects if each.is_numeric for code in _codes(each, ()))
    return {code for code, columns in votes.items() if columns >= 2 and code != 0}


def numeric_codes(subject: Subject, shared: Collection[float] = ()) -> Iterator[Finding]:
    if not subject.is_numeric or not (codes := _codes(subject, shared)):
        return
    is_code = np.isin(subject.numbers.values, codes)
    count, real = int(subject.numbers.counts[is_code].sum()), subject.numbers.values[~is_code]
    spelled = tuple(int(code) if code == int(code) else code for code in codes)
    reason = _("0 is not a possible measurement here") if codes == [0] else _("that is a code and no measurement")
    yield subject.finding(
        "disguised_missing",
        by_share(count, subject.counts.rows, medium=0, high=0.02),
        _(
            "It holds {codes} in {cells}. The other values run from {low} to {high}, so {reason}.",
            codes=listed(map(figure, codes)),
            cells=subject.cells(count),
            low=figure(real[0]),
            high=figure(real[-1]),
            reason=reason,
        ),
        spelled,
        count=count,
        steps=[CodesToNull(column=subject.name, codes=spelled)],
    )


def _codes(subject: Subject, shared: Collection[float]) -> list[float]:
    numbers, codes = subject.numbers, []
    if scale_codes := _survey_codes(numbers):
        return scale_codes
    for sign in (1, -1):
        while end := _codes_at_the_end(subject, numbers if sign > 0 else numbers.mirrored(), sign, shared):
            codes += end
            numbers = numbers.where(~np.isin(numbers.values, end))
    codes += _spikes_of_nines(numbers)
    return sorted([*codes, 0.0] if _zero_is_impossible(subject, numbers) else codes)


def _is_nines(value: float) -> bool:
    """9, 99, -999.9, and their neighbours in survey code books: 97, 998, 777, -8."""
    return bool(re.fullmatch(r"9+(\.9+)?|9+[678]|77+|88+|666+|9{3,}0+|999\.25", f"{abs(value):.15g}")) or value in (
        -7,
        -8,
    )


def _is_round(value: float) -> bool:
    return bool(re.fullmatch(r"[1-9]00+|1e\+[0-9]+", f"{abs(value):.15g}")) or abs(value) in INTEGER_LIMITS


def _codes_at_the_end(subject: Subject, numbers: Distribution, sign: int, shared: Collection[float]) -> list[float]:
    """Codes among the highest of `numbers`, which are mirrored if `sign` is negative."""
    for size in (1, 2, 3, 4):
        if len(numbers.values) - size < 2:
            break
        end = [float(sign * value) for value in numbers.values[-size:]]
        if size > 1 and not all(_is_nines(code) or code in (-1, -2, -3) for code in end):
            break
        rest = Distribution(numbers.values[:-size], numbers.counts[:-size])
        if _stands_apart(subject, rest, end[0], sign, float(numbers.counts[-size:].sum()), shared):
            return end
    return []


def _stands_apart(
    subject: Subject, rest: Distribution, code: float, sign: int, count: float, shared: Collection[float]
) -> bool:
    edge = float(rest.values[-1])
    gap = sign * code - edge
    width = (edge - rest.quantile(0.02)) or edge - float(rest.values[0])
    tail = rest.values[-10:]
    step = float(np.median(np.diff(tail)))
    nines = _is_nines(code) and (abs(code) > 9 or code < 0 or edge <= 5)
    if code in shared and gap > step:
        return True
    if code < 0 and sign < 0 and edge <= 0 and not subject.hints_at(SIGNED):
        centred_scale = len(rest.values) < FEWEST_REAL_VALUES and count >= rest.counts.mean()
        counts_things = subject.hints_at(COUNTED) and code == -1 and count >= 2 and not centred_scale
        return counts_things or _is_negative_code(rest.mirrored(), code, count, nines)
    if sign * code <= 0 or _share_of_nines(rest) > 0.5:
        return False
    if len(rest.values) < FEWEST_REAL_VALUES:
        return nines and gap > 3 * width
    spike = count >= 3 and count >= 3 * float(rest.counts[-5:].mean())
    if nines:
        lone = abs(code) >= 99 and gap > (1 if abs(code) >= 999 else 2) * width
        return lone or (count >= 3 and gap > 0.7 * width) or (spike and count >= 5 and gap > 4 * step)
    if abs(code) in INTEGER_LIMITS and gap > 10 * width:
        return True
    common = count >= max(5, 0.002 * rest.total)
    return common and spike and gap > (3 if _is_round(code) else 10) * width


def _share_of_nines(numbers: Distribution) -> float:
    """Among prices such as 199 and 49.99, 999 is one more."""
    return float(np.mean([f"{abs(value):.15g}".endswith("9") for value in numbers.values[-50:]]))


def _is_negative_code(rest: Distribution, code: float, count: float, nines: bool) -> bool:
    """The only negative value of a column."""
    if not nines and count < 2 and code <= -1000 and -code < rest.values[-1]:
        return False  # A refund, of an amount like the others.
    if nines or _is_round(code):
        return len(rest.values) >= FEWEST_REAL_VALUES or code <= -9
    if code not in (-1, -2, -3) or len(rest.values) <= FEWEST_REAL_VALUES or count < 2:
        return False
    on_the_scale = rest.values[0] == 0 and np.all(np.diff(rest.values[:4]) == 1)
    if not on_the_scale:
        return True
    tail_of_a_bell = count <= rest.counts[0] <= rest.counts[1] and rest.counts[0] < 10 * count
    return len(rest.values) > 12 and not (tail_of_a_bell and rest.counts[1] > 1.3 * rest.counts[0] > 1.5 * count)


def _survey_codes(numbers: Distribution) -> list[float]:
    """7 and 9 above a short scale whose top is well used, unlike the tail of a count."""
    scale, rest = numbers.where(numbers.values <= 5), numbers.where(numbers.values > 5)
    if len(scale.values) < 2 or 9 not in rest.values or not set(rest.values) <= {7, 8, 9}:
        return []
    whole = scale.values[0] in (0, 1) and bool(np.all(np.diff(scale.values) == 1))
    fits = whole and scale.counts[-1] >= 0.03 * scale.total and 3 <= rest.total < 0.25 * numbers.total
    return list(map(float, rest.values)) if fits else []


def _spikes_of_nines(numbers: Distribution) -> list[float]:
    """99999 inside the range, far commoner than any real value."""
    if len(numbers.values) < 50 or _share_of_nines(numbers) > 0.5:
        return []
    usual = float(np.sort(numbers.counts)[-5])
    common = numbers.values[numbers.counts >= max(10, 5 * usual, 0.005 * numbers.total)]
    return [float(value) for value in common if re.fullmatch("9{4,}", f"{value:.15g}")]


def _zero_is_impossible(subject: Subject, numbers: Distribution) -> bool:
    if subject.hints_at(COORDINATES) and len(numbers.values) >= 12 and 0 in numbers.values:
        others = np.abs(numbers.values[numbers.values != 0])
        return bool(others.min() > max(1, 0.2 * np.ptp(others)))
    if len(numbers.values) < 12 or numbers.values[0] != 0 or subject.hints_at(MAY_BE_NONE):
        return False
    rest = numbers.where(numbers.values > 0)
    share = numbers.counts[0] / numbers.total
    least, middle = float(rest.values[0]), rest.quantile(0.5)
    step = float(np.median(np.diff(rest.values[:12])))
    if subject.hints_at(ZERO_IF_UNKNOWN):
        return bool(0.02 < share < 0.9 and rest.quantile(0.1) >= 30)
    logs_of_counts = abs(least - np.log(2)) < 0.005
    if least < 4 * step or logs_of_counts:
        return False
    if subject.hints_at(NEVER_ZERO):
        return bool(share < 0.6 and rest.quantile(0.01) > 0.1 * middle)
    far = rest.quantile(0.01) > 0.4 * middle and least > 0.3 * middle
    return bool(far and share < 0.2 and not subject.hints_at(OFTEN_ZERO))

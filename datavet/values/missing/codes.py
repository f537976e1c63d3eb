"""Recognising numbers that stand for a missing value, such as -200, 999 and an impossible 0."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable

import numpy as np

from datavet.db.column_stats import Distribution
from datavet.db.column_view import ColumnView
from datavet.records import Scalar
from datavet.text.formatting import figure
from datavet.text.translation import _
from datavet.values.claims import Claim, from_values
from datavet.values.vocabulary import suggests

FEWEST_REAL_VALUES = 4
INTEGER_LIMITS = (2**15 - 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31, 2**32 - 1)
SHORTEST_PROVEN_CODE = 90
"""7, 9, 0 and -1 are real values too often."""
MOST_SHORT_CODES = 0.25
PROVING_GAP = 3
"""How far outside the other values a code must lie, in widths of their range."""
FEWEST_VALUES_OF_ONE_SIGN = 10
"""With this many distinct values and no negative one, a column cannot be negative."""
LONGEST_SCALE = 12
FEWEST_PRICES, FEWEST_AT_A_FLOOR = 40, 10
"""Distinct ones."""
MOST_UNPRICED = 0.15


def missing_codes(view: ColumnView, shared: Callable[[], Collection[float]]) -> list[Claim[Scalar]]:
    """The codes of a numeric column. `shared` gives those of the whole table, and is called only if they matter."""
    if not view.counts.present:
        return []
    codes = _suspects(view)
    ends = [float(end) for end in view.numbers.values[[0, -1]]]
    if doubtful := [end for end in ends if _is_usual_code(end) and end not in _proven(view, codes)]:
        borne_out = [code for code in doubtful if code in shared() and _lies_outside(view.numbers, code)]
    else:
        borne_out = []
    codes = sorted({*codes, *borne_out})
    real = view.numbers.values[~np.isin(view.numbers.values, codes)]
    if not codes or not len(real):
        return []
    proven = {*_proven(view, codes), *borne_out}
    evidence = _("The other values run from {low} to {high}.", low=figure(real[0]), high=figure(real[-1]))
    return [from_values(int(code) if code == int(code) else code, evidence, proven=code in proven) for code in codes]


def shared_codes(views: Iterable[ColumnView]) -> set[float]:
    """The codes that are proven in one column and suspected in another. 99 is too often real to be shared."""
    suspects = [(view, _suspects(view)) for view in views if view.is_numeric and view.counts.present]
    votes = Counter(code for __, codes in suspects for code in codes)
    return {
        code for view, codes in suspects for code in _proven(view, codes) if votes[code] >= 2 and not 0 < code < 100
    }


def _proven(view: ColumnView, codes: list[float]) -> list[float]:
    """Those of `codes` that are usual ones, repeat, and lie far outside the other values."""
    numbers = view.numbers
    is_code = np.isin(numbers.values, codes)
    real = numbers.values[~is_code]
    if len(real) < 2:
        return []
    low, high = float(real[0]), float(real[-1])
    never_negative = low >= 0 and len(real) >= FEWEST_VALUES_OF_ONE_SIGN
    # 99 is a real price, percentage or year. It is a proven code only as a rare answer beside a short scale.
    is_a_scale = (
        high <= LONGEST_SCALE and bool((real == real.round()).all()) and not suggests(view.name, "year", "amount")
    )
    has_short_codes = is_a_scale and 99 in codes and numbers.counts[is_code].sum() < MOST_SHORT_CODES * numbers.total

    def is_far(code: float) -> bool:
        if code < 0 and never_negative and any(map(_is_textbook, codes)):
            return True
        gap = max(low - code, code - high)
        return (
            gap > PROVING_GAP * (high - low)
            and (code < 0 or code > 2 * high)
            and (has_short_codes or not 0 < code < 100)
        )

    repeated = numbers.values[numbers.counts > 1]
    return [code for code in codes if _is_usual_code(code) and code in repeated and is_far(code)]


def _is_textbook(code: float) -> bool:
    """Whether it is one of the negative codes that instruments and code books use most."""
    return bool(re.fullmatch(r"-(99+(\.9+)?|999\.25|200|32768)", f"{code:.15g}"))


def _is_usual_code(value: float) -> bool:
    usual = _is_nines(value) or abs(value) in INTEGER_LIMITS or (value < 0 and _is_round(value))
    return usual and abs(value) >= SHORTEST_PROVEN_CODE


def _lies_outside(numbers: Distribution, code: float) -> bool:
    """Whether a code at one end is no continuation of the other values."""
    rest = numbers.values[numbers.values != code]
    if len(rest) < 2:
        return False
    gap = max(rest[0] - code, code - rest[-1])
    return bool(code < 0 <= rest[0] or gap > rest[-1] - rest[0])


def _suspects(view: ColumnView) -> list[float]:
    """Every value that may be a code."""
    numbers, codes = view.numbers, []
    if scale_codes := _survey_codes(numbers):
        return scale_codes
    for sign in (1, -1):
        while end := _codes_at_the_end(view, numbers if sign > 0 else numbers.mirrored(), sign):
            codes += end
            numbers = numbers.where(~np.isin(numbers.values, end))
    codes += _spikes_of_nines(numbers)
    return sorted([*codes, 0.0] if _zero_is_unlikely(view, numbers) else codes)


def _is_nines(value: float) -> bool:
    """Whether it is 9, 99, -999.9, or one of their neighbours in survey code books: 97, 998, 777, -8."""
    nines = re.fullmatch(r"9+(\.9+)?|9+[678]|77+|88+|666+|9{3,}0+|999\.25", f"{abs(value):.15g}")
    return bool(nines) or value in (-7, -8)


def _is_round(value: float) -> bool:
    return bool(re.fullmatch(r"[1-9]00+|1e\+[0-9]+", f"{abs(value):.15g}")) or abs(value) in INTEGER_LIMITS


def _codes_at_the_end(view: ColumnView, numbers: Distribution, sign: int) -> list[float]:
    """Codes among the highest of `numbers`, which are mirrored if `sign` is negative."""
    for size in (1, 2, 3, 4):
        if len(numbers.values) - size < 2:
            break
        end = [float(sign * value) for value in numbers.values[-size:]]
        if size > 1 and not all(_is_nines(code) or code in (-1, -2, -3) for code in end):
            break
        rest = Distribution(numbers.values[:-size], numbers.counts[:-size])
        if _stands_apart(view, rest, end[0], sign, float(numbers.counts[-size:].sum())):
            return end
    return []


def _stands_apart(view: ColumnView, rest: Distribution, code: float, sign: int, count: float) -> bool:
    edge = float(rest.values[-1])
    gap = sign * code - edge
    width = (edge - rest.quantile(0.02)) or edge - float(rest.values[0])
    step = float(np.median(np.diff(rest.values[-10:])))
    nines = _is_nines(code) and (abs(code) > 9 or code < 0 or edge <= 5)
    if code < 0 and sign < 0 and edge <= 0 and not suggests(view.name, "signed"):
        centred_scale = len(rest.values) < FEWEST_REAL_VALUES and count >= rest.counts.mean()
        counts_things = suggests(view.name, "count") and code == -1 and count >= 2 and not centred_scale
        return counts_things or _is_negative_code(rest.mirrored(), code, count, nines)
    if sign * code <= 0 or _share_ending_in_nine(rest) > 0.5:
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


def _share_ending_in_nine(numbers: Distribution) -> float:
    """The share of the 50 highest values that end in 9. Among prices such as 199 and 49.99, 999 is no code."""
    return float(np.mean([f"{abs(value):.15g}".endswith("9") for value in numbers.values[-50:]]))


def _is_negative_code(rest: Distribution, code: float, count: float, nines: bool) -> bool:
    """Whether the only negative value of a column may be a code, and not the next step of its scale."""
    if nines or (_is_round(code) and count > 1):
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
    """Values such as 99999 inside the range, if they are far commoner than any other."""
    if len(numbers.values) < 50 or _share_ending_in_nine(numbers) > 0.5:
        return []
    usual = float(np.sort(numbers.counts)[-5])
    common = numbers.values[numbers.counts >= max(10, 5 * usual, 0.005 * numbers.total)]
    return [float(value) for value in common if re.fullmatch("9{4,}", f"{value:.15g}")]


def _zero_is_unlikely(view: ColumnView, numbers: Distribution) -> bool:
    if suggests(view.name, "coordinate") and len(numbers.values) >= 12 and 0 in numbers.values:
        others = np.abs(numbers.values[numbers.values != 0])
        return bool(others.min() > max(1, 0.2 * np.ptp(others)))
    if len(numbers.values) < 12 or numbers.values[0] != 0 or suggests(view.name, "optional"):
        return False
    rest = numbers.where(numbers.values > 0)
    share = numbers.counts[0] / numbers.total
    least, middle = float(rest.values[0]), rest.quantile(0.5)
    step = float(np.median(np.diff(rest.values[:12])))
    if suggests(view.name, "zero_if_unknown"):
        return bool(0.02 < share < 0.9 and rest.quantile(0.1) >= 30)
    logs_of_counts = abs(least - np.log(2)) < 0.005
    if _is_a_spike_below_prices(view, numbers):
        return True
    if least < 4 * step or logs_of_counts:
        return False
    if suggests(view.name, "never_zero"):
        return bool(share < 0.6 and rest.quantile(0.01) > 0.1 * middle)
    far = rest.quantile(0.01) > 0.4 * middle and least > 0.3 * middle
    return bool(far and share < 0.2 and not suggests(view.name, "often_zero"))


def _is_a_spike_below_prices(view: ColumnView, numbers: Distribution) -> bool:
    """Whether a few rows pile up at 0, below amounts that thin out towards it or stop well short of it.

    What may really be nothing, such as earnings or rainfall, has small values all the way down to 0.
    """
    rest, zeros = numbers.where(numbers.values > 0), numbers.counts[0]
    if len(rest.values) < FEWEST_PRICES or zeros > MOST_UNPRICED * numbers.total or suggests(view.name, "often_zero"):
        return False
    with np.errstate(over="ignore"):
        are_cents = np.allclose(rest.values, rest.values.round(2), rtol=1e-7, atol=0)
    is_a_spike = zeros >= max(5, 3 * rest.counts[:10].mean())
    is_apart = rest.values[0] > 10 * np.diff(rest.values).min()
    low, middle, high = np.log([rest.quantile(share) for share in (0.01, 0.5, 0.99)])
    thins_out = middle - low <= 1.5 * (high - middle)
    has_a_floor = rest.values[FEWEST_AT_A_FLOOR] < 2 * rest.values[0]
    return bool(are_cents and is_a_spike and is_apart and (thins_out or has_a_floor))

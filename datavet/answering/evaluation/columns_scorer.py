"""The KDD Cup 2026 scorer: columns are matched by their sorted values, and extra ones cost."""

from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import permutations

from datavet.answering.evaluation.csv_tables import DECIMAL, NULL_WORDS, CsvTable, Score, iso_date_or_time, rounded
from datavet.text.formatting import counted, examples, shown

DEFAULT_PENALTY = 0.5
MOST_NAME_COLUMNS = 30
SAME_NUMBER = Decimal("1e-6")
"""Numbers that differ by less than this share are one number, written with more or fewer digits."""
Columns = dict[int, list[str]]


def normalised(cell: str) -> str:
    """Return the cell as it is compared: nulls empty, numbers to two places, and times in ISO form."""
    text = cell.strip()
    if text.lower() in NULL_WORDS:
        return ""
    if DECIMAL.fullmatch(text):
        return f"{rounded(Decimal(text), 2) or Decimal('0.00'):f}"
    moment = iso_date_or_time(text)
    return moment.isoformat().replace("+00:00", "Z") if moment else text


def _signature(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(values))


def _remove_equal_columns(gold: Columns, predicted: Columns) -> None:
    """Remove from both sides each pair of columns with the same sorted values."""
    waiting: dict[tuple[str, ...], list[int]] = {}
    for at, values in predicted.items():
        waiting.setdefault(_signature(values), []).append(at)
    for at, values in list(gold.items()):
        if alike := waiting.get(_signature(values)):
            del gold[at], predicted[alike.pop()]


def _remove_split_names(parts: Columns, wholes: Columns) -> None:
    """Remove each two columns of `parts` that, joined as first and last name, equal a column of `wholes`."""
    words = [at for at, values in parts.items() if any(values) and not any(map(DECIMAL.fullmatch, values))]
    signatures = {at: _signature(values) for at, values in wholes.items()}
    for first, last in permutations(words[:MOST_NAME_COLUMNS], 2):
        if first in parts and last in parts:
            joined = _signature(f"{a} {b}".strip() for a, b in zip(parts[first], parts[last], strict=True))
            if (whole := next((at for at in wholes if signatures[at] == joined), None)) is not None:
                del parts[first], parts[last], wholes[whole]


def _numbers(cells: Iterable[str]) -> list[tuple[Decimal, str]]:
    return sorted((Decimal(text), text) for text in map(str.strip, cells) if DECIMAL.fullmatch(text))


def _widest_gap(predicted: Iterable[str], gold: Iterable[str]) -> tuple[Decimal, str, str]:
    """Return the largest share by which two matching columns' numbers differ before rounding, and those two cells."""
    pairs = zip(_numbers(predicted), _numbers(gold), strict=True)
    gaps = ((abs(a - b) / max(abs(a), abs(b), Decimal("1e-6")), ours, theirs) for (a, ours), (b, theirs) in pairs)
    return max(gaps, default=(Decimal(0), "", ""))


def _rounding_remarks(prediction: CsvTable, truth: CsvTable, gold: Columns, predicted: Columns) -> Iterator[str]:
    """Yield a sentence for each gold column that a predicted one matches only once both are rounded."""
    ours, theirs = prediction.columns, truth.columns
    alike: dict[tuple[str, ...], list[int]] = {}
    for at, values in predicted.items():
        alike.setdefault(_signature(values), []).append(at)
    for at, values in gold.items():
        if gaps := [(_widest_gap(ours[other], theirs[at]), other) for other in alike.get(_signature(values), ())]:
            (gap, cell, wanted), nearest = min(gaps)
            alike[_signature(values)].remove(nearest)
            if gap > SAME_NUMBER:
                yield f"{shown(truth.header[at])} matches only by rounding: {cell[:30]} for {wanted[:30]}."


def score_columns(prediction: CsvTable, truth: CsvTable, penalty: float = DEFAULT_PENALTY) -> Score:
    """Return the share of gold columns matched, less `penalty` times the share of predicted columns unmatched."""
    gold, predicted = (
        {at: list(map(normalised, values)) for at, values in enumerate(table.columns)} for table in (truth, prediction)
    )
    by_rounding = list(_rounding_remarks(prediction, truth, gold, predicted))
    _remove_equal_columns(gold, predicted)
    _remove_split_names(gold, predicted)
    _remove_split_names(predicted, gold)
    matched = len(truth.header) - len(gold)
    value = max(0.0, matched / len(truth.header) - penalty * len(predicted) / len(prediction.header))
    sentences = [f"Matched {matched} of {counted(len(truth.header), 'gold column')}."]
    if gold and len(prediction.rows) != len(truth.rows):
        sentences.append(
            f"The prediction has {counted(len(prediction.rows), 'row')}, and the gold {len(truth.rows):,}."
        )
    elif gold and predicted:
        at, wanted = next(iter(gold.items()))
        lacking = min((Counter(wanted) - Counter(values) for values in predicted.values()), key=Counter.total)
        sentences.append(f"The column nearest to {shown(truth.header[at])} lacks {examples(lacking, 3)}.")
    if predicted:
        sentences.append(f"Unmatched in the prediction: {examples(prediction.header[at] for at in predicted)}.")
    return Score(value, " ".join([*sentences, *by_rounding]), bool(by_rounding))

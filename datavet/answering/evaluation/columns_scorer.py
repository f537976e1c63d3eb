"""The KDD Cup 2026 scorer: columns are matched by their sorted values, and extra ones cost."""

from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from itertools import permutations

from datavet.answering.evaluation.csv_tables import DECIMAL, NULL_WORDS, CsvTable, Score, iso_date_or_time, rounded
from datavet.text.formatting import counted, examples, shown

DEFAULT_PENALTY = 0.5
MOST_NAME_COLUMNS = 30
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


def score_columns(prediction: CsvTable, truth: CsvTable, penalty: float = DEFAULT_PENALTY) -> Score:
    """Return the share of gold columns matched, less `penalty` times the share of predicted columns unmatched."""
    gold, predicted = (
        {at: list(map(normalised, values)) for at, values in enumerate(table.columns)} for table in (truth, prediction)
    )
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
    return Score(value, " ".join(sentences))

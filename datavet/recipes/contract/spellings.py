"""Reading `WEST` in a later row as the `West` that the recipe knows."""

from collections import Counter
from collections.abc import Iterator, Sequence

from datavet.recipes.contract.records import Contract
from datavet.recipes.steps import AnyStep, Encode, MergeSpellings


def form_of(label: str) -> str:
    return " ".join(label.casefold().split())


def spelling_steps(contract: Contract | None, steps: Sequence[AnyStep]) -> Iterator[MergeSpellings]:
    """Yield a step for each column in which no two labels of the first table differed only in case or spacing."""
    encoded = {step.column: step.fitted.labels for step in steps if isinstance(step, Encode) and step.fitted}
    for column in contract.columns if contract else ():
        if column.labels and column.labels.one_spelling:
            known = dict.fromkeys([*column.labels.counts, *encoded.get(column.name, ())])
            uses = Counter(map(form_of, known))
            labels = {label: label for label in known if uses[form_of(label)] == 1}
            if any(label.lower() != label.upper() for label in labels):
                yield MergeSpellings(column=column.name, labels=labels, form_only=True)

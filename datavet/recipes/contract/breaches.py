"""The warnings of `transform` about single values that break the contract."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

from datavet.db.frame import Column, computed
from datavet.db.sql import literal
from datavet.recipes.contract.conditions import conditions
from datavet.recipes.contract.limits import limits_of
from datavet.recipes.contract.records import ColumnContract, Contract
from datavet.recipes.contract.wording import span_text
from datavet.text.formatting import counted, listed, numeral
from datavet.text.translation import N_, _

BREACHES = {
    "gaps": N_("{name} is missing"),
    "negative": N_("{name} is negative"),
    "out_of_range": N_("{name} is far outside {span}"),
    "new_labels": N_("{name} has an unknown label"),
}


def breaches(contract: Contract, cells: Mapping[str, Column], ignore: Collection[str]) -> Column:
    """A text for each row: the keys of the conditions by which it breaks the contract, each followed by a tab."""
    unwanted = {key.casefold() for key in ignore}
    watched = {
        f"{limit.kind}:{column.name}": column.origin
        for column in contract.columns
        for limit in limits_of(contract, column)
    }
    watched |= {f"relation:{at}": found.column for at, found in enumerate(contract.relations) if not found.broken_share}
    met = {
        condition.key: condition.is_met
        for condition in conditions(contract, cells)
        if condition.key in watched
        and unwanted.isdisjoint([condition.kind, f"{condition.kind}:{watched[condition.key]}".casefold()])
    }
    keys = ", ".join(f"CASE WHEN {is_met} THEN {literal(key + chr(9))} END" for key, is_met in met.items())
    return computed(f"concat({keys})" if met else "''", "text", *met.values())


def warnings_of(contract: Contract, found: Iterable[str], unreadable: Collection[str]) -> Iterator[str]:
    """Yield one warning for all that `breaches` found. The `unreadable` columns have one about their gaps already."""
    rows = defaultdict[str, list[int]](list)
    for at, keys in enumerate(found):
        for key in keys.split("\t")[:-1] if keys else ():
            rows[key].append(at)
    sentences = []
    for key, places in rows.items():
        kind, __, name = key.partition(":")
        if kind == "relation":
            what = _("{relation} fails", relation=contract.relations[int(name)].describe())
        elif (column := contract.column(name)) and not (kind == "gaps" and column.origin in unreadable):
            what = _breach(kind, column)
        else:
            continue
        sentences.append(
            _(
                "{what} in {rows}, first at position {place}",
                what=what,
                rows=counted(len(places), "row"),
                place=numeral(places[0]),
            )
        )
    if sentences:
        yield _(
            "Values break the contract: {breaches}. `check` judges the rows as a whole.", breaches=listed(sentences, 5)
        )


def _breach(kind: str, column: ColumnContract) -> str:
    span = ""
    if column.numbers:
        span = span_text(column, column.numbers.least, column.numbers.most)
    elif column.dates:
        span = span_text(column, column.dates.first, column.dates.last)
    return _(BREACHES[kind], name=repr(column.origin), span=span)

"""Adding up the counts of a later file's parts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from datavet.db.database import database
from datavet.db.sql import parquet_source
from datavet.recipes.contract.alarms import MOST_EXAMPLES, Example
from datavet.recipes.contract.counting import sample_size
from datavet.recipes.contract.counts import ColumnCounts, Counts, PartCounts, SampledRow, Tally
from datavet.recipes.contract.records import NO_CONTRACT, Contract
from datavet.recipes.recipe import Recipe
from datavet.storage.blobs import Blob


def merged(recipe: Recipe, parts: Iterable[PartCounts]) -> Counts:
    """Return the counts of the whole. The parts come in the file's order, and only one is held at a time."""
    contract, rows = recipe.contract or NO_CONTRACT, 0
    files, notes, hashes = list[str](), list[str](), list[tuple[str, Blob]]()
    columns, tallies, sample = dict[str, ColumnCounts](), dict[str, Tally](), list[SampledRow]()
    for part in parts:
        rows, files, notes = rows + part.rows, [*files, *part.files], [*notes, *part.notes]
        for name, column in part.columns.items():
            columns[name] = _both_columns(columns[name], column) if name in columns else column
        for key, tally in part.tallies.items():
            tallies[key] = _both_tallies(tallies[key], tally) if key in tallies else tally
        sample = _lowest([*sample, *part.sample], sample_size(contract))
        if part.hashes:
            hashes.append((part.files[0], part.hashes))
    return Counts(
        files=tuple(files),
        rows=rows,
        columns=columns,
        tallies=tallies | dict(_repeats(contract, hashes)),
        sample=tuple(sample),
        notes=tuple(dict.fromkeys(notes)),
    )


def _both_columns(first: ColumnCounts, second: ColumnCounts) -> ColumnCounts:
    ends = [end for end in (first.least, first.most, second.least, second.most) if end is not None]
    return ColumnCounts(
        present=first.present + second.present,
        least=min(ends, default=None),
        most=max(ends, default=None),
        bins=Counter(first.bins) + Counter(second.bins),
        sizes=Counter(first.sizes) + Counter(second.sizes),
    )


def _both_tallies(first: Tally, second: Tally) -> Tally:
    examples = (*first.examples, *second.examples)[:MOST_EXAMPLES]
    return Tally(count=first.count + second.count, among=first.among + second.among, examples=examples)


def _lowest(rows: Iterable[SampledRow], most: int) -> list[SampledRow]:
    found: dict[int, SampledRow] = {}
    for row in rows:
        same = found.get(row.hash)
        found[row.hash] = same.model_copy(update={"copies": same.copies + row.copies}) if same else row
    return [found[hashed] for hashed in sorted(found)[:most]]


def _repeats(contract: Contract, hashes: Sequence[tuple[str, Blob]]) -> Iterator[tuple[str, Tally]]:
    """For each key, the rows that equal an earlier one in it. The examples are the last rows of such keys."""
    if not hashes or not contract.keys:
        return
    parts = " UNION ALL ".join(
        f"SELECT *, ({at}::BIGINT << 40) + line AS place FROM {parquet_source(blob.path)}"
        for at, (__, blob) in enumerate(hashes)
    )
    with database() as db:
        for at in range(len(contract.keys)):
            among, distinct, places = db.row(
                f"""SELECT sum(n), count(*), min(last, {MOST_EXAMPLES}) FILTER (n > 1) FROM (
                    SELECT count(*) AS n, max(place) AS last FROM ({parts})
                    WHERE key_{at} IS NOT NULL GROUP BY key_{at})"""
            )
            if among:
                examples = tuple(Example(file=hashes[place >> 40][0], line=place % 2**40) for place in places or ())
                yield f"repeats:{at}", Tally(count=among - distinct, among=among, examples=examples)

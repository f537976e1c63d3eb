"""The ledger: which hypotheses earlier runs proposed and tested on a table. Clearing the cache keeps it.

A file that is one table has one ledger, named by the file's hash. Each sheet of a workbook, and each list under a key
in JSON, has its own.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from datavet.errors import InputError
from datavet.records import Record, problems
from datavet.research.hypotheses.planned import PlannedTest, digest
from datavet.research.sealing import SplitRule
from datavet.settings import private_folder
from datavet.storage.files import read_as_stored, write_json
from datavet.stored.formats import upgraded
from datavet.stored.ledgers import complete_ledger
from datavet.tables.cells import Cells
from datavet.text.translation import _


class Origin(Record):
    pair: tuple[str, ...]
    sealed_by: SplitRule | None
    """The split whose exploration rows suggested it. None if a person stated it first."""


class _Ledger(BaseModel):
    origins: list[Origin] = []
    explored: list[SplitRule] = []
    tests: dict[str, float] = {}
    """The p-value of each different test."""
    variants: dict[str, float] = {}
    """Those of sensitivity analyses, which count only once one of them is made a claim."""
    before_primary: dict[str, list[float]] = {}
    """For each test that was named primary, the other p-values that were known then."""


def sheet_key(cells: Cells) -> str | None:
    """Return what tells this table from its file's others, whether it was named or chosen by default.

    None if the whole file is the table.
    """
    return digest(cells.dialect.sheet)[:16] if cells.dialect.sheet else None


def _read(path: Path) -> _Ledger:
    try:
        return _Ledger.model_validate(upgraded("ledger", complete_ledger(path, read_as_stored), path))
    except ValidationError as error:
        raise InputError(f"The ledger {path} is damaged: {problems(error)}.") from None


@contextmanager
def _opened(file_hash: str, sheet: str | None) -> Iterator[_Ledger]:
    """Yield the table's ledger, which is locked and then saved."""
    path = private_folder("ledgers") / (f"{file_hash}-{sheet}.json" if sheet else f"{file_hash}.json")
    with FileLock(path.with_suffix(".lock")):
        ledger = _read(path)
        yield ledger
        write_json(path, ledger.model_dump(mode="json"), "ledger")


def respecting_origins(
    content: str, planned: Sequence[PlannedTest], sheet: str | None = None
) -> tuple[list[PlannedTest], list[str]]:
    """Return the tests with the rows that each may use, and warnings. New hypotheses are entered in the ledger.

    A hypothesis that an earlier run proposed keeps to that run's sealed rows, even if the user now states it.
    `content` is the file's hash, and `sheet` comes from `sheet_key`.
    """
    with _opened(content, sheet) as ledger:
        first = {origin.pair: origin.sealed_by for origin in ledger.origins}
        origins = []
        for each in planned:
            test = each.test
            also = ((test.outcome, test.by), (test.duration, test.exposure))
            pairs = [each.hypothesis.pair, *(tuple(sorted((one, other))) for one, other in also if one and other)]
            found = [first.setdefault(pair, each.sealed_by) for pair in pairs]
            origins.append(next(filter(None, found), None))
        splits = list(dict.fromkeys(each.sealed_by for each in planned if each.sealed_by))
        resplit = bool(splits) and bool(set(ledger.explored) - set(splits))
        ledger.explored = list(dict.fromkeys([*ledger.explored, *splits]))
        ledger.origins = [Origin(pair=pair, sealed_by=rule) for pair, rule in first.items()]
    tests, cautions = list(planned), []
    for at, (each, origin) in enumerate(zip(planned, origins, strict=True)):
        if origin and not each.sealed_by:
            tests[at] = each.model_copy(update={"sealed_by": origin})
            cautions.append(
                _(
                    "An earlier run proposed H{number} from the exploration rows, so it is tested on the "
                    "confirmation rows only.",
                    number=at + 1,
                )
            )
    if resplit:
        cautions.append(
            _(
                "An earlier run split this file in another way, and explored some of the rows that are sealed now. "
                "What it showed you may have guided your choice."
            )
        )
    return tests, cautions


def count_tests(content: str, sheet: str | None = None) -> int:
    """Return how many different tests earlier runs have made on this table."""
    with _opened(content, sheet) as ledger:
        return len(ledger.tests | ledger.variants)


def known_before(content: str, primary: str, sheet: str | None = None) -> list[float]:
    """Return the other p-values that were known when the test with the key `primary` was first named so.

    Whoever names it after seeing results could have picked the best, so it is corrected for those.
    """
    with _opened(content, sheet) as ledger:
        known = ledger.tests | (ledger.variants if primary in ledger.variants else {})
        return ledger.before_primary.setdefault(primary, [p for key, p in known.items() if key != primary])


def note_tests(
    content: str, p_values: Mapping[str, float], sheet: str | None = None, variants: Mapping[str, float] | None = None
) -> list[float]:
    """Return the p-values of the other tests on this table, after entering these and the `variants` in its ledger."""
    with _opened(content, sheet) as ledger:
        if not ledger.variants.keys().isdisjoint(p_values):
            ledger.tests |= ledger.variants
        ledger.tests |= p_values
        ledger.variants = {
            key: p for key, p in {**ledger.variants, **(variants or {})}.items() if key not in ledger.tests
        }
        return [p for key, p in ledger.tests.items() if key not in p_values]

"""The ledger: which hypotheses earlier runs proposed and tested on a table. Clearing the cache keeps it.

A table has one ledger, named by the key of its values, so every copy of it finds the same one. Each file that was
studied also has a record of its latest reading, through which the ledger follows when the file is read otherwise.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import FileLock
from pydantic import BaseModel, ValidationError

from datavet.errors import InputError
from datavet.records import Record, problems
from datavet.research.hypotheses.planned import PlannedTest, digest
from datavet.research.row_order import Identity
from datavet.research.sealing import SplitRule
from datavet.research.statistics.design import Array
from datavet.settings import ledger_folder
from datavet.storage.files import read_as_stored, replacing, write_json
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
    inherited: list[str] = []
    """The ledgers whose entries this one has taken over."""
    halves_differ: bool = False
    """Whether one of those had sealed other rows at random."""

    def take_over(self, name: str, other: "_Ledger") -> None:
        # Where the two disagree, a proposal outweighs "stated first". The first entry of a pair counts.
        origins = sorted([*self.origins, *other.origins], key=lambda origin: not origin.sealed_by)
        self.origins = list({origin.pair: origin for origin in reversed(origins)}.values())[::-1]
        self.explored = list(dict.fromkeys([*other.explored, *self.explored]))
        self.tests, self.variants = other.tests | self.tests, other.variants | self.variants
        self.before_primary = other.before_primary | self.before_primary
        self.inherited = list(dict.fromkeys([*self.inherited, name]))
        self.halves_differ |= other.halves_differ


class History(NamedTuple):
    explored: list[SplitRule]
    order: Array | None
    """The rows' positions in this file, in the order that the table keeps. None if its values give that order."""


def file_key(file_hash: str, cells: Cells) -> str:
    """Return what names this table of this file, whether its sheet was named or chosen by default."""
    return f"{file_hash}-{digest(cells.dialect.sheet)[:16]}" if cells.dialect.sheet else file_hash


def _path(key: str, suffix: str = ".json") -> Path:
    return ledger_folder() / f"{key}{suffix}"


def _read(key: str) -> _Ledger:
    path = _path(key)
    try:
        return _Ledger.model_validate(upgraded("ledger", complete_ledger(path, read_as_stored), path))
    except ValidationError as error:
        raise InputError(_("The ledger {path} is damaged: {problems}.", path=path, problems=problems(error))) from None


@contextmanager
def _opened(key: str) -> Iterator[_Ledger]:
    """Yield the table's ledger, which is locked and then saved."""
    with FileLock(_path(key, ".lock")):
        ledger = _read(key)
        yield ledger
        write_json(_path(key), ledger.model_dump(mode="json"), "ledger")


def _save_order(path: Path, key: str, order: Array) -> None:
    with replacing(path) as draft:
        np.savez_compressed(draft, key=key, order=order)


def _kept_order(table: Identity) -> Array | None:
    if not (path := _path(table.key, ".order.npz")).exists():
        return None
    with np.load(path) as kept:
        return np.asarray(table.order[kept["order"]])


def _keep(table: Identity, order: Array) -> None:
    """Record an order by the rows' values, so that it holds for every copy of the table. The first one stays."""
    if not (path := _path(table.key, ".order.npz")).exists() and not np.array_equal(order, table.order):
        _save_order(path, table.key, np.argsort(table.order)[order])


def history_of(table: Identity, file: str, sealed_by_line: SplitRule | None = None) -> History:
    """Return how the table was split before, once its ledger has taken over what is known under its `file_key`.

    That is the ledger of the file's latest reading, or else one that is named by the file and split it by line.
    """
    source, order = file, np.arange(len(table.order))
    if (reading := _path(file, ".reading.npz")).exists():
        with np.load(reading) as latest:
            source, order = str(latest["key"]), latest["order"]
    with _opened(table.key) as ledger:
        earlier = _read(source) if source != table.key else _Ledger()
        earlier.explored += filter(None, [sealed_by_line])
        if earlier != _Ledger():
            if earlier.explored and not ledger.explored and len(order) == len(table.order):
                _path(table.key, ".order.npz").unlink(missing_ok=True)
                _keep(table, order)
            elif SplitRule() in earlier.explored and source not in ledger.inherited:
                kept = _kept_order(table)
                ledger.halves_differ |= not np.array_equal(order, table.order if kept is None else kept)
            ledger.take_over(source, earlier)
        return History(ledger.explored, _kept_order(table))


def keep_order(table: Identity, file: str, order: Array) -> None:
    """Record the order in which a study takes the rows of the table with this `file_key`."""
    with _opened(table.key) as ledger:
        if not ledger.explored:
            _keep(table, order)
        _save_order(_path(file, ".reading.npz"), table.key, order)


def respecting_origins(key: str, planned: Sequence[PlannedTest]) -> tuple[list[PlannedTest], list[str]]:
    """Return the tests with the rows that each may use, and warnings. New hypotheses are entered in the ledger.

    A hypothesis that an earlier run proposed keeps to that run's sealed rows, even if the user now states it.
    """
    with _opened(key) as ledger:
        first = {origin.pair: origin.sealed_by for origin in ledger.origins}
        origins = []
        for planned_test in planned:
            test = planned_test.test
            also = ((test.outcome, test.by), (test.duration, test.exposure))
            pairs = [
                planned_test.hypothesis.pair,
                *(tuple(sorted((one, other))) for one, other in also if one and other),
            ]
            found = [first.setdefault(pair, planned_test.sealed_by) for pair in pairs]
            origins.append(next(filter(None, found), None))
        splits = list(dict.fromkeys(planned_test.sealed_by for planned_test in planned if planned_test.sealed_by))
        resplit = bool(splits) and (
            ledger.halves_differ or bool(set(map(_halving, ledger.explored)) - set(map(_halving, splits)))
        )
        ledger.explored = list(dict.fromkeys([*ledger.explored, *splits]))
        ledger.origins = [Origin(pair=pair, sealed_by=rule) for pair, rule in first.items()]
    tests, cautions = list(planned), []
    for at, (planned_test, origin) in enumerate(zip(planned, origins, strict=True)):
        if origin and not planned_test.sealed_by:
            tests[at] = planned_test.model_copy(update={"sealed_by": origin})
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


def _halving(rule: SplitRule) -> SplitRule:
    """Return the rule without a time that plays no part in its split."""
    return SplitRule(group=rule.group) if rule.group else rule


def count_tests(key: str) -> int:
    """Return how many different tests earlier runs have made on this table."""
    with _opened(key) as ledger:
        return len(ledger.tests | ledger.variants)


def known_before(key: str, primary: str) -> list[float]:
    """Return the other p-values that were known when the test with the key `primary` was first named so.

    Whoever names it after seeing results could have picked the best, so it is corrected for those.
    """
    with _opened(key) as ledger:
        known = ledger.tests | (ledger.variants if primary in ledger.variants else {})
        return ledger.before_primary.setdefault(primary, [p for test, p in known.items() if test != primary])


def note_tests(key: str, p_values: Mapping[str, float], variants: Mapping[str, float] | None = None) -> list[float]:
    """Return the p-values of the other tests on this table, after entering these and the `variants` in its ledger."""
    with _opened(key) as ledger:
        if not ledger.variants.keys().isdisjoint(p_values):
            ledger.tests |= ledger.variants
        ledger.tests |= p_values
        ledger.variants = {
            test: p for test, p in {**ledger.variants, **(variants or {})}.items() if test not in ledger.tests
        }
        return [p for test, p in ledger.tests.items() if test not in p_values]

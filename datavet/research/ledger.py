"""What earlier runs proposed and tested on a file's content. It is a record, and no part of the cache."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from datavet.errors import InputError
from datavet.records import Record, problems
from datavet.research.hypotheses.planning import Planned
from datavet.research.sealing import SplitRule
from datavet.settings import private_folder
from datavet.storage.files import read_json, write_json


class Origin(Record):
    pair: tuple[str, ...]
    sealed_by: SplitRule | None
    """The split whose exploration rows suggested it. None if a person stated it first."""


class _Ledger(BaseModel):
    origins: list[Origin] = []
    explored: list[SplitRule] = []
    tests: dict[str, float] = {}
    """The p-value of each different test."""


@contextmanager
def _opened(content: str) -> Iterator[_Ledger]:
    path = private_folder("ledgers") / f"{content}.json"
    with FileLock(path.with_suffix(".lock")):
        try:
            ledger = _Ledger.model_validate(read_json(path) if path.exists() else {})
        except ValidationError as error:
            raise InputError(f"The ledger {path} is damaged: {problems(error)}.") from None
        yield ledger
        write_json(path, ledger.model_dump(mode="json"))


def respecting_origins(content: str, planned: Sequence[Planned]) -> tuple[list[Planned], list[str]]:
    """Records new hypotheses. One that an earlier run proposed keeps to that run's sealed rows, with a caution."""
    with _opened(content) as ledger:
        first = {each.pair: each.sealed_by for each in ledger.origins}
        origins = []
        for each in planned:
            pairs = [
                each.hypothesis.pair,
                *([tuple(sorted((each.test.outcome, each.test.by)))] if each.test.by else []),
            ]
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
                f"An earlier run proposed H{at + 1} from the exploration rows, so it is tested on the "
                f"confirmation rows only."
            )
    if resplit:
        cautions.append(
            "An earlier run split this file in another way, and explored some of the rows that are sealed now. "
            "What it showed you may have guided your choice."
        )
    return tests, cautions


def note_tests(content: str, p_values: Mapping[str, float]) -> list[float]:
    """The p-values of the other tests on this content."""
    with _opened(content) as ledger:
        ledger.tests |= p_values
        return [p for key, p in ledger.tests.items() if key not in p_values]

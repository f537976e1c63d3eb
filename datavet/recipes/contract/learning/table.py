"""Learning the contract of a whole table: exact counts in SQL, and all else from a bounded sample in time order."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from datavet.db.frame import Column, Frame, as_text
from datavet.db.names import LINE
from datavet.db.sql import counting
from datavet.db.types import CALENDAR, NUMERIC
from datavet.meaning.calendar import names_a_period, names_a_year
from datavet.meaning.relations.records import Relation
from datavet.recipes.contract.conditions import as_number, presence
from datavet.recipes.contract.counting import aggregated
from datavet.recipes.contract.figures import figure_of
from datavet.recipes.contract.learning import pairs
from datavet.recipes.contract.learning.columns import (
    MOST_LABELS,
    Sampled,
    habits_of_gaps,
    learn_dates,
    learn_labels,
    learn_numbers,
    sampled_labels,
)
from datavet.recipes.contract.learning.keys import learn_keys
from datavet.recipes.contract.learning.relations import kept_relations
from datavet.recipes.contract.learning.replay import Codes, Replay
from datavet.recipes.contract.limits import LARGEST
from datavet.recipes.contract.records import ColumnContract, Contract
from datavet.recipes.contract.spellings import form_of
from datavet.system.progress import advance

SAMPLE_CELLS, FEWEST_SAMPLED, MOST_SAMPLED = 300_000, 1_000, 10_000
MOST_DAYS = 366
COLUMNS_PER_QUERY = 200
MOST_PERIODS_OF_SEGMENTS = 64
Kind = Literal["numbers", "labels", "dates", "gaps"]


@dataclass(frozen=True)
class Roles:
    """What a run knows of the clean table's columns, by their names there."""

    used: Sequence[str]
    target: str | None = None
    time: str | None = None
    group: str | None = None
    identifiers: Collection[str] = ()
    personal: Collection[str] = ()
    coded: Collection[str] = ()
    """Their numbers are labels."""
    as_spelled: Collection[str] = ()
    """Their labels may differ in nothing but case or spacing."""
    parsed: Collection[str] = ()
    """The clean table has them as text, and the features read them as numbers or dates."""


def learn_contract(frame: Frame, roles: Roles, relations: Sequence[Relation] = ()) -> Contract:
    """Return the contract of these rows, without a baseline."""
    names = dict.fromkeys([*roles.used, roles.time, roles.group, *roles.identifiers, roles.target])
    kinds = {name: _kind(name, frame.columns[name], roles) for name in names if name and name in frame.columns}
    if not kinds:
        return Contract(rows=frame.size, columns=(), personal=tuple(roles.personal))
    values = {name: _value(frame.columns[name], kind) for name, kind in kinds.items()}
    sample = _sample(frame, values)
    whole = _figures(frame, kinds, values, sample)
    kinds = {name: _settled(kind, sample[name], whole[name]) for name, kind in kinds.items()}
    periodic = [name for name, kind in kinds.items() if _is_periodic(name, kind, sample[name], roles)]
    clock = _clock(kinds, sample, roles, periodic)
    order, moments = _in_order([sample[name] for name in _ordering(clock, periodic, roles, sample)], sample)
    sample = {name: replace(column, values=column.values[order]) for name, column in sample.items()}
    replay = Replay.of(moments)
    columns = []
    for at, (name, kind) in enumerate(kinds.items()):
        advance(at, len(kinds))
        column = ColumnContract(
            name=name,
            origin=frame.columns[name].origin,
            type=frame.columns[name].type,
            missing=frame.size - whole[name]["present"],
            is_parsed=name in roles.parsed,
        )
        column = _learned(column, kind, sample[name], whole[name], roles, replay if len(replay.rows) else None)
        if len(replay.rows) and not clock and (column.numbers or column.labels):
            column = column.model_copy(update={"clump": _clump(column, sample[name], replay)})
        # Beside a date, a name such as `day` is not enough: a week's file has all days of the week.
        is_steady = clock and kinds[clock] == "dates" and not column.wanders and sample[name].codes.max() > 0
        if name in (roles.time, roles.group) or (name in periodic and (names_a_year(name) or not is_steady)):
            column = _as_calendar(column)
        columns.append(column)
    rows = [list(frame.columns), [name for name in frame.columns if name != roles.target], roles.used]
    return Contract(
        rows=frame.size,
        target=roles.target,
        columns=tuple(_with_pairs(columns, sample, roles, replay)),
        clock=clock,
        periods=tuple(replay.periods(sample[clock].values if clock else None, frame.size / len(order))),
        keys=tuple(learn_keys(frame, columns, sample, rows, roles.identifiers, clock)),
        relations=tuple(kept_relations(frame, relations)),
        dependencies=tuple(pairs.dependencies([column for column in columns if column.name != roles.target], sample)),
        personal=tuple(roles.personal),
    )


def _kind(name: str, column: Column, roles: Roles) -> Kind:
    """Later files have other identifiers, even where those feed a feature."""
    if name in roles.personal or (name in roles.identifiers and name != roles.time):
        return "gaps"
    if column.type in CALENDAR:
        return "dates"
    is_coded = name == roles.group or (name in roles.coded and name != roles.time)
    return "numbers" if column.type in NUMERIC and not is_coded else "labels"


def _settled(kind: Kind, column: Sampled, whole: dict[str, Any]) -> Kind:
    return kind if whole["present"] and column.is_present.any() else "gaps"


def _value(column: Column, kind: Kind) -> Column:
    return as_text(column) if kind == "labels" else presence(column) if kind == "gaps" else as_number(column)


def _sample(frame: Frame, values: dict[str, Column]) -> dict[str, Sampled]:
    """Some rows, in the file's order."""
    most = min(MOST_SAMPLED, max(FEWEST_SAMPLED, SAMPLE_CELLS // max(1, len(values))))
    rows = frame if frame.size <= most else frame.where(f"hash({LINE}) % {frame.size} < {most}")
    found, names = {}, list(values)
    for start in range(0, len(names), COLUMNS_PER_QUERY):
        some = {name: values[name] for name in names[start : start + COLUMNS_PER_QUERY]}
        cells = ", ".join(f"{column} AS c{at}" for at, column in enumerate(some.values()))
        query = f"SELECT {cells} FROM {rows.rows(*some.values())} ORDER BY {LINE}"
        arrays: dict[str, Any] = frame.db.connection.execute(query).fetchnumpy()
        for (name, column), array in zip(some.items(), arrays.values(), strict=True):
            is_text = column.type == "text"
            found[name] = (
                sampled_labels(array.tolist()) if is_text else Sampled(np.ma.filled(array.astype(float), np.nan))
            )
    return found


def _figures(
    frame: Frame, kinds: dict[str, Kind], values: dict[str, Column], sample: dict[str, Sampled]
) -> dict[str, dict[str, Any]]:
    """The exact figures of each column."""
    aggregates: dict[tuple[str, str], tuple[str, Column]] = {}
    for name, value in values.items():
        sqls = {"present": f"count({value})"}
        if kinds[name] in ("numbers", "dates"):
            sqls |= {"least": f"min({value})", "most": f"max({value})"}
            sqls["fractions"] = counting(f"{value} <> floor({value})")
        elif kinds[name] == "labels" and len(sample[name].labels) <= MOST_LABELS:
            sqls["labels"] = f"histogram({value})"
        aggregates |= {(name, figure): (sql, value) for figure, sql in sqls.items()}
    found: dict[str, dict[str, Any]] = {name: {} for name in values}
    for (name, figure), result in aggregated(frame, aggregates).items():
        found[name][figure] = result
    return found


def _is_periodic(name: str, kind: Kind, column: Sampled, roles: Roles) -> bool:
    """Whether it is a year, a month or the like."""
    if kind not in ("numbers", "labels") or name == roles.target or not names_a_period(name):
        return False
    values = np.unique(column.values[column.is_present])
    return len(values) <= MOST_DAYS and bool((values == np.floor(values)).all())


def _clock(kinds: dict[str, Kind], sample: dict[str, Sampled], roles: Roles, periodic: Sequence[str]) -> str | None:
    """The user's time column. Else the fullest date, and of those the one that spans least, as no birth date does."""
    if roles.time and kinds.get(roles.time) in ("numbers", "dates"):
        return roles.time

    def unfitness(name: str) -> tuple[float, int]:
        days = sample[name].values[sample[name].is_present]
        return round(1 - sample[name].is_present.mean(), 1), round(np.log2(np.ptp(days) + 1))

    dates = [name for name, kind in kinds.items() if kind == "dates" and sample[name].is_present.mean() >= 0.5]
    years = [name for name in periodic if kinds[name] == "numbers" and names_a_year(name)] if len(periodic) == 1 else []
    varied = [name for name in [*sorted(dates, key=unfitness), *years] if sample[name].codes.max() > 0]
    return varied[0] if varied and not roles.time else None


def _ordering(clock: str | None, periodic: Sequence[str], roles: Roles, sample: dict[str, Sampled]) -> list[str]:
    """The columns by which rows are put in order. With none, they keep the file's."""
    if given := clock or roles.time or roles.group:
        return [given] if given in sample else []
    varied = [name for name in periodic if sample[name].codes.max() > 0]
    return sorted(varied, key=lambda name: not names_a_year(name))


def _in_order(columns: Sequence[Sampled], sample: dict[str, Sampled]) -> tuple[Codes, Codes]:
    """The order of the rows, and for each then the place of the first with the same moment. Undated ones are first."""
    places = np.arange(len(next(iter(sample.values())).values))
    if not columns:
        return places, places
    keys = np.array([column.codes for column in columns])
    order = np.lexsort(keys[::-1])
    is_first = np.concatenate([[True], np.diff(keys[:, order]).any(axis=0)]) | (keys[0, order] < 0)
    return order, np.maximum.accumulate(np.where(is_first, places, 0))


def _learned(
    column: ColumnContract, kind: Kind, cells: Sampled, whole: dict[str, Any], roles: Roles, replay: Replay | None
) -> ColumnContract:
    found: dict[str, Any] = {"habits": {}}
    if kind == "numbers":
        found["numbers"], found["habits"] = learn_numbers(cells, whole, replay)
    elif kind == "dates":
        found["dates"], found["habits"] = learn_dates(cells, whole, replay)
    elif kind == "labels":
        is_settled = column.type != "text" or column.name in (*roles.as_spelled, roles.target)
        may_respell = not is_settled and len(set(map(form_of, cells.labels))) == len(cells.labels)
        found["labels"], found["habits"] = learn_labels(cells, whole.get("labels"), may_respell, replay)
    if replay and column.missing:
        found["habits"] |= habits_of_gaps(cells, replay)
    return column.model_copy(update=found)


def _as_calendar(column: ColumnContract) -> ColumnContract:
    """Whatever months or years the first table had, later files have the others."""
    if not (numbers := column.numbers):
        return column.model_copy(update={"is_calendar": True})
    low, high = numbers.limits
    limits = min(low, 0) if numbers.most <= MOST_DAYS else low, max(high, MOST_DAYS, min(1.03 * numbers.most, LARGEST))
    return column.model_copy(update={"is_calendar": True, "numbers": numbers.model_copy(update={"limits": limits})})


def _clump(column: ColumnContract, cells: Sampled, replay: Replay) -> float:
    """A column by which the file is sorted varies from period to period for that reason alone."""
    if column.numbers:
        return (
            1
            if column.numbers.trend and column.wanders
            else replay.clump(figure_of("rank", cells.values, column.numbers))
        )
    return replay.clump(np.where(cells.is_present, cells.values == 0, np.nan))


def _with_pairs(
    columns: Sequence[ColumnContract], sample: dict[str, Sampled], roles: Roles, replay: Replay
) -> Iterator[ColumnContract]:
    by = pairs.segmenting(columns, sample, roles.target)
    coarse = replay.up_to(MOST_PERIODS_OF_SEGMENTS) if len(replay.rows) else None
    partners = {found[0]: found[1:] for found in pairs.partners(columns, sample)}
    for column in columns:
        update: dict[str, Any] = {}
        if not column.is_calendar:
            update["segments"] = tuple(pairs.segments_of(column, by, sample, coarse))
        if column.name in partners:
            other, usual, first, second = partners[column.name]
            loosening = dict(replay.loosening(first, second, usual)) if coarse else {}
            update |= {"partner": (other, usual), "habits": column.habits | loosening}
        yield column.model_copy(update=update)

"""What a contract holds. Counts are of the whole first table, unless they say that they are of its sample."""

from collections.abc import Mapping, Sequence
from typing import Literal

from datavet.db.types import ColumnType
from datavet.meaning.relations.records import Relation
from datavet.recipes.contract.trees import Baseline
from datavet.records import Record

Measure = Literal[
    "gaps",
    "filled",
    "distance",
    "commonest",
    "spike",
    "absent",
    "outside",
    "whole",
    "larger",
    "smaller",
    "rise",
    "fall",
    "together",
]
"""What the replay measures in each period. `learning/replay.py` says how."""
Figure = Literal["size", "rank", "gaps"]
MOST_BINS = 20
MOST_COMMON = 20
WANDERING = 0.4
"""A column wanders if some period was this distant from the whole table."""
LONG_PERIODS = 5
"""So many lengths cut the table into at most 32 periods. In shorter ones, a few large orders move any column."""


def is_wandering(habits: Mapping[Measure, Sequence[float]]) -> bool:
    return max(habits.get("distance", [0])[:LONG_PERIODS]) >= WANDERING


class Period(Record):
    """One length of the periods into which the first table was cut."""

    rows: float
    span: float
    """On the clock, in its numbers or in days. 0 without a clock."""


class Numbers(Record):
    least: float
    most: float
    limits: tuple[float, float]
    """No sound value lies beyond these."""
    never_negative: bool
    fractions: int
    median: float
    trend: float
    """How far the values rose from the table's start to its end."""
    edges: tuple[float, ...]
    bins: tuple[int, ...]
    """The sample's cells up to each edge, and above the last."""
    common: tuple[tuple[float, int], ...]
    """The sample's commonest values, with their counts."""
    sizes: dict[int, int]
    """The sample's cells other than 0, by their order of magnitude."""
    least_factor: float
    """In powers of ten. A smaller change of scale may be the column's own movement."""


class Labels(Record):
    counts: dict[str, int]
    """The commonest first. Those of the sample, unless the list `is_whole`."""
    cells: int
    """Among which those were counted."""
    is_whole: bool
    unlisted: float
    """The share of fresh cells that are expected to have another label."""
    shapes: tuple[str, ...] = ()
    """How all its codes are written, such as `AA-9999`. Empty if they follow no pattern."""
    one_spelling: bool = False
    """Whether a cell that differs from a label only in case or spacing is that label."""
    lengths: tuple[int, ...] = ()
    """Those of distinct cells, evenly picked from the shortest to the longest. Empty if the list `is_whole`."""


class Dates(Record):
    """In days since 1970."""

    first: float
    last: float
    limits: tuple[float, float]
    busiest: float
    """The most rows that shared one moment."""
    fractions: int
    """Cells with a time of day."""
    any_day: bool = False
    """Whether they fall on all days of the month alike."""
    hours: tuple[int, ...] = ()
    """The sample's distinct moments in each hour of the day. Empty unless that mix was steady."""
    longest_pause: float = 0
    """Between two of the sample's moments."""


class Segments(Record):
    """One figure of a column's cells, within each label of another column."""

    by: str
    figure: Figure
    usual: dict[str, tuple[int, float, float]]
    """By label: the sample's cells, and their figure's mean and standard deviation."""
    moves: float
    """The furthest that a segment's mean moved in any period."""


class ColumnContract(Record):
    """A column with no `numbers`, `labels` or `dates` is checked only for gaps."""

    name: str
    """In the clean table."""
    origin: str
    """The file's column, which alarms name."""
    type: ColumnType
    missing: int
    is_calendar: bool = False
    """It follows the calendar, or names the groups of the split, so other values are no news."""
    is_parsed: bool = False
    """The clean table has it as text, and the contract is about the values that the features read in that."""
    numbers: Numbers | None = None
    labels: Labels | None = None
    dates: Dates | None = None
    habits: dict[Measure, tuple[float, ...]] = {}
    """The most that each measure reached beyond chance, for each of `Contract.periods`. One that is absent is 0."""
    clump: float = 1
    """So many neighbouring rows tell as much as one independent row would, as those of one patient do."""
    segments: tuple[Segments, ...] = ()
    partner: tuple[str, float] | None = None
    """The column with which it goes most closely, and the correlation of their ranks."""

    @property
    def has_values(self) -> bool:
        return bool(self.numbers or self.labels or self.dates)

    @property
    def wanders(self) -> bool:
        return is_wandering(self.habits)


class Key(Record):
    """Columns in which rows seldom or never agree."""

    kind: Literal["row", "identifier", "moment"]
    columns: tuple[str, ...]
    repeats: int
    """Rows that equal an earlier one in these columns."""


class Dependency(Record):
    """Each label of `key` always came with one label of `column`."""

    key: str
    column: str
    labels: dict[str, str]


class Contract(Record):
    rows: int
    target: str | None = None
    columns: tuple[ColumnContract, ...]
    clock: str | None = None
    """The column by which the first table was put in order. Without one, it kept the file's order."""
    periods: tuple[Period, ...] = ()
    """The longest first."""
    keys: tuple[Key, ...] = ()
    relations: tuple[Relation, ...] = ()
    dependencies: tuple[Dependency, ...] = ()
    personal: tuple[str, ...] = ()
    """Columns whose cells are never stored or shown."""
    baseline: Baseline | None = None

    def column(self, name: str | None) -> ColumnContract | None:
        return next((column for column in self.columns if column.name == name), None)


NO_CONTRACT = Contract(rows=0, columns=())

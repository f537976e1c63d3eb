"""Public tables in time order, each cut into a first table and the periods that follow it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Table:
    file: str
    time: str
    target: str
    period: str
    """A pandas frequency."""
    later: int
    """How many periods are later files."""
    numbers: tuple[str, ...]
    labels: tuple[str, ...] = ()
    """Faults are planted in these columns, and the peers get these and the target."""
    end: str | None = None
    """A date that is never before `time`."""
    dates: str = "ISO8601"
    reading: dict[str, Any] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return Path(self.file).stem

    def cut(self, data: Path) -> tuple[pd.DataFrame, Iterator[tuple[str, pd.DataFrame]]]:
        rows = pd.read_csv(data / self.file, **self.reading).dropna(how="all").dropna(axis=1, how="all")
        for name in filter(None, [self.time, self.end]):
            rows[name] = pd.to_datetime(rows[name], format=self.dates)
        periods = rows[self.time].dt.to_period(self.period)
        later = sorted(periods.unique())[-self.later :]
        return rows[periods < later[0]], ((str(one), rows[periods == one].reset_index(drop=True)) for one in later)


EUROPEAN = {"sep": ";", "decimal": ","}
TABLES = (
    Table(
        "months/superstore.csv",
        "Order Date",
        "Profit",
        "M",
        12,
        ("Sales", "Quantity", "Discount"),
        ("Region", "Segment", "Category", "Ship Mode", "Sub-Category"),
        end="Ship Date",
        dates="%d.%m.%Y",
        reading=EUROPEAN | {"dtype": {"Postal Code": str}},
    ),
    Table(
        "months/store_sales.csv",
        "Date",
        "Weekly_Sales",
        "M",
        12,
        ("Temperature", "Fuel_Price", "CPI", "Unemployment"),
        ("Store",),
        dates="%d-%m-%Y",
    ),
    Table(
        "series/seattle_weather.csv",
        "date",
        "temp_max",
        "M",
        12,
        ("precipitation", "temp_min", "wind"),
        ("weather",),
        dates="%Y/%m/%d",
    ),
    Table("series/grid_load.csv", "Datetime", "MW", "W", 12, ("MW",), ("zone",)),
    Table("series/transformer.csv", "date", "OT", "W", 8, ("HUFL", "HULL", "MUFL", "MULL", "LUFL", "LULL")),
    Table(
        "tables/air_quality.csv",
        "Date",
        "CO(GT)",
        "W",
        12,
        ("NOx(GT)", "NO2(GT)", "PT08.S1(CO)", "PT08.S5(O3)", "T", "RH", "AH"),
        dates="%d/%m/%Y",
        reading=EUROPEAN | {"na_values": ["-200", "-200,0"]},
    ),
    Table(
        "related/berka/trans.csv",
        "date",
        "balance",
        "M",
        12,
        ("amount",),
        ("type", "operation"),
        dates="%y%m%d",
        reading={"sep": ";", "dtype": {"date": str}},
    ),
    Table(
        "related/nycflights13/flights.csv",
        "time_hour",
        "late",
        "D",
        12,
        ("distance", "sched_dep_time"),
        ("carrier", "origin"),
    ),
)

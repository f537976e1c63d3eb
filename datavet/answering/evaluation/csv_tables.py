"""Read predictions and gold files strictly. The table reader's repairs would raise a score unfairly."""

import csv
import io
import re
from datetime import UTC, date, datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from pathlib import Path
from typing import NamedTuple

NULL_WORDS = frozenset({"", "null", "none", "nan", "nat", "<na>"})
DECIMAL = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,3})?")
ISO_DATE_OR_TIME = re.compile(r"([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})([T ][0-9].*)?")

# The limit is shared by all threads, so it is raised once, here. A C long may have only 32 bits.
csv.field_size_limit(max(csv.field_size_limit(), 2**31 - 1))


class Unscorable(Exception):
    """A file is missing or is no valid CSV table. The message says which."""


class CsvTable(NamedTuple):
    header: list[str]
    rows: list[list[str]]

    @property
    def columns(self) -> list[list[str]]:
        return [[row[at] for row in self.rows] for at in range(len(self.header))]


class Score(NamedTuple):
    value: float
    explanation: str
    by_rounding: bool = False
    """Whether some column matches only because the scorer rounds."""


def read_table(path: Path) -> CsvTable:
    """Return the header and rows of a UTF-8 CSV file. Raises `Unscorable` if it is missing, empty or ragged."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
        header, *rows = [*csv.reader(io.StringIO(text.rstrip("\r\n"), newline=""))] or [[]]
    except FileNotFoundError:
        raise Unscorable(f"There is no {path.name}.") from None
    except UnicodeDecodeError:
        raise Unscorable(f"{path.name} is not UTF-8.") from None
    except (OSError, csv.Error) as error:
        raise Unscorable(f"Cannot read {path.name}: {error}.") from None
    if not header:
        raise Unscorable(f"{path.name} has no header.")
    rows = [row or [""] for row in rows if row or len(header) == 1]
    if ragged := next((at for at, row in enumerate(rows, 1) if len(row) != len(header)), None):
        raise Unscorable(f"{path.name} is ragged: row {ragged} does not have {len(header)} cells.")
    return CsvTable(header, rows)


def rounded(number: Decimal, places: int) -> Decimal:
    """Return the number rounded half up, however many digits it has."""
    context = Context(prec=max(1, number.adjusted() + places + 2), rounding=ROUND_HALF_UP)
    return number.quantize(Decimal(1).scaleb(-places), context=context)


def iso_date_or_time(text: str) -> date | datetime | None:
    """Return the date or time that an ISO text gives, or None. A time with a zone is converted to UTC."""
    if not (found := ISO_DATE_OR_TIME.fullmatch(text)):
        return None
    try:
        day = date(*map(int, found.groups()[:3]))
        moment = datetime.fromisoformat(f"{day}{found[4]}") if found[4] else None
        return (moment.astimezone(UTC) if moment.tzinfo else moment) if moment else day
    except (ValueError, OverflowError):
        return None

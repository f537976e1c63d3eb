"""Reading the columns of a block in the formats that a recipe recorded for an earlier file."""

from collections.abc import Mapping
from typing import Any

from datavet.db.types import CALENDAR, NUMERIC
from datavet.tables.casts import Cast, casts
from datavet.tables.columns import ColumnProfile, ColumnReading
from datavet.tables.measuring import measured
from datavet.tables.spellings import Block
from datavet.text.translation import _
from datavet.values.cells import DistinctCells
from datavet.values.conventions import ORDER_NAMES, Conventions
from datavet.values.dates.infer import moment_in
from datavet.values.dates.order import ORDERS
from datavet.values.formats import ColumnFormat
from datavet.values.numbers.marks import decimal_mark, first_numbers
from datavet.values.rewrites import narrowed, rewritten


def read_as_recorded(
    block: Block, conventions: Conventions, recorded: Mapping[str, ColumnFormat]
) -> list[ColumnProfile]:
    """Return the profile of each column of the block. A column of integers becomes floats if it has fractions.

    A column follows another decimal mark or date order if the file proves it.
    """
    forms, found = dict(enumerate(map(recorded.__getitem__, block.names))), casts(block)
    readings = {col: ColumnReading(format=form) for col, form in forms.items()}
    cast = {
        col: read
        for col, form in forms.items()
        if (read := _cast(form, found.get(col), block.is_native(col), conventions))
    }
    written = [col for col, form in forms.items() if col not in cast and form.type in (*NUMERIC, *CALENDAR)]
    for col, cells in block.distinct_cells(written).items():
        form = forms[col]
        readings[col] = _numbers(form, cells, conventions) if form.numbers else _dates(form, cells, conventions)
    profiles = measured(block, readings | cast)
    fractional = {
        col: read.model_copy(update={"format": read.format.model_copy(update={"type": "float"})})
        for col, read in profiles.items()
        if read.type == "integer" and read.unreadable.cells
    }
    widened = measured(block, fractional)
    profiles |= {col: read for col, read in widened.items() if read.unreadable.cells < profiles[col].unreadable.cells}
    return list(profiles.values())


def _cast(form: ColumnFormat, cast: Cast | None, is_native: bool, conventions: Conventions) -> ColumnReading | None:
    """The reading by a cast, where that gives what the format would, or the source's own type leaves no doubt."""
    if cast and form.type in CALENDAR and cast.type in CALENDAR:
        return ColumnReading(format=form, plain=True)
    if not (cast and form.numbers and cast.type in NUMERIC):
        return None
    has_point = form.numbers.decimal == "." and (cast.is_certain or not conventions.given_decimal)
    if not (is_native or cast.type == "integer" or (has_point and cast.is_certain)):
        return None
    kind = "integer" if form.type == cast.type == "integer" and cast.is_certain else "float"
    return ColumnReading(format=form.model_copy(update={"type": kind}), plain=True)


def _numbers(form: ColumnFormat, cells: DistinctCells, conventions: Conventions) -> ColumnReading:
    assert form.numbers
    recorded, digits = form.numbers.decimal, first_numbers(map(narrowed, cells.values))
    own = decimal_mark(digits, Conventions())
    shown = own.value if own.shows_convention else None
    is_mixed = not shown and not own.follows_others
    mark = shown or conventions.given_decimal or (None if is_mixed else conventions.decimal) or recorded
    has_marks = not all(map(str.isdigit, digits))
    remark = _("It has the decimal mark {decimal}, unlike the recipe's file.", decimal=repr(mark))
    return ColumnReading(
        format=form.model_copy(update={"numbers": form.numbers.model_copy(update={"decimal": mark})}),
        remark=remark if mark != recorded and has_marks else None,
        # Only a column that has changed its mark shows that the file has.
        shows_decimal=shown if shown != recorded else None,
        follows_others=own.follows_others and has_marks,
    )


def _dates(form: ColumnFormat, cells: DistinctCells, conventions: Conventions) -> ColumnReading:
    assert form.dates
    recorded = form.dates.order
    moments = (moment_in(rewritten(cell, form.dates.rewrites)) for cell in cells.values)
    days = {moment.day for moment in moments if moment}
    fitting = [order for order in ORDERS if all(day.read(order) for day in days)]
    known = (conventions.given_order, conventions.date_order, recorded)
    order = next((order for order in known if order in fitting), None)
    if order is None and fitting and not {"dmy", "mdy"} <= set(fitting):
        order = fitting[0]
    order = order or recorded
    is_open = any(day.read("dmy") != day.read("mdy") for day in days) and {"dmy", "mdy"} <= set(fitting)
    has_changed = bool(order and recorded) and any(
        day.read(order or "dmy") != day.read(recorded or "dmy") for day in days
    )
    changes: dict[str, Any] = {"follows_others": is_open}
    if order and has_changed:
        changes["remark"] = _("It has the {order}, unlike the recipe's file.", order=_(ORDER_NAMES[order]))
    elif not order and is_open:
        changes["remark"] = _("It could have the day or the month first. Set --date-order.")
    if order != recorded and not is_open and any(day.read("dmy") != day.read("mdy") for day in days):
        changes["shows_order"] = order
    return ColumnReading(
        format=form.model_copy(update={"dates": form.dates.model_copy(update={"order": order})}), **changes
    )

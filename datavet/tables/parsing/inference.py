"""Choosing a column's format from its spellings, the rest of the file and the user's options."""

import re
from dataclasses import dataclass

from datavet.db.types import CALENDAR, NUMERIC
from datavet.tables.options import ReadOptions
from datavet.tables.parsing import value_patterns
from datavet.tables.parsing.spellings import Spellings
from datavet.tables.parsing.value_patterns import DateSpellings, NumberSpellings
from datavet.text.formatting import listed, shown
from datavet.text.translation import N_, _
from datavet.values.compounds.items import are_ticked_numbers
from datavet.values.conventions import DateOrder, DecimalMark
from datavet.values.dates import grammar as dates
from datavet.values.formats import BOOLEANS, ColumnFormat
from datavet.values.missing.words import MOST_COUNTS_BESIDE_NONE
from datavet.values.numbers import grammar as numbers
from datavet.values.vocabulary import suggests

ORDER_NAMES = {"dmy": N_("day first"), "mdy": N_("month first"), "ymd": N_("year first")}
CODES = ("identifier", "code", "dotted_code")
TEXT = ColumnFormat(type="text")


@dataclass(frozen=True)
class Context:
    """The evidence from outside a column: the user's options, the file's format and the other columns."""

    options: ReadOptions
    native: bool = False
    """Whether the numbers come from a typed source, where a point is always a decimal point."""
    separator: str | None = None
    decimal: DecimalMark | None = None
    """The decimal mark that other columns show."""
    date_order: DateOrder | None = None


@dataclass(frozen=True)
class Choice:
    """The format chosen for a column, and what its cells show about the file's conventions."""

    format: ColumnFormat
    note: str | None = None
    shows_decimal: DecimalMark | None = None
    shows_order: DateOrder | None = None
    depends_on_others: bool = False
    settled_by: str | None = None
    """The option that would give a type to this column, if it was kept as text for being ambiguous."""
    zoned: bool = False


def choose_format(column: Spellings, context: Context) -> Choice:
    """Return the format that fits all of a column's cells, or text if none does."""
    name, sample = column.name, column.sample
    if not sample:
        return Choice(TEXT)
    if all(map(_is_boolean, sample)) and column.show(value_patterns.all_boolean, _is_boolean):
        return Choice(ColumnFormat(type="boolean"))
    if len(sample) > 2 and all(re.fullmatch(rf"\({numbers.YEAR_DIGITS}\)", value) for value in sample):
        return Choice(TEXT, _("is kept as text, because its brackets hold years and are no minus."))
    choice = None
    if all(map(_is_a_number, sample)):
        choice = _number_format(name, _numbers(column), context)
        maybe_codes = suggests(name, *CODES) or not (context.native or context.separator)
        if (
            choice
            and choice.format.type == "float"
            and maybe_codes
            and column.show(value_patterns.differ_only_in_zeros)
        ):
            choice = Choice(TEXT, _("is kept as text, because as numbers its codes would lose zeros."))
        if choice and not context.options.decimal and _lists_boxes(column):
            choice = Choice(TEXT, _("is kept as text, because cells such as 1,3 list numbers. If not, set --decimal."))
        is_a_short_count = "1" in sample and len(sample) <= MOST_COUNTS_BESIDE_NONE
        if choice and is_a_short_count and column.show(value_patterns.none_may_be_zero):
            choice = Choice(TEXT, _("is kept as text, because its 'None' may mean 0."))
    is_elapsed = suggests(name, "elapsed") and not context.native
    could_be_time = not is_elapsed and all(dates.TIME.match(value) for value in sample)
    if (
        not choice
        and could_be_time
        and suggests(name, "clock")
        and column.show(value_patterns.all_times, dates.TIME.match)
    ):
        choice = Choice(ColumnFormat(type="time"))
    is_code = suggests(name, *CODES) and not suggests(name, "moment")
    is_code = is_code and any(re.fullmatch(r"[0-9]{1,2}([.-][0-9]{1,2}){2}", value) for value in sample)
    if not choice and not is_code and all(map(dates.DATE.match, sample)):
        example = shown(column.show(value_patterns.first_text))
        choice = _date_format(_dates(column), example, context)
    if not choice and could_be_time:
        is_time = not suggests(name, *CODES, "release") and column.show(value_patterns.all_times, dates.TIME.match)
        choice = Choice(ColumnFormat(type="time")) if is_time else None
    na_is_a_label = not choice and bool(column.show(value_patterns.looks_like_codes_with_na))
    return choice or Choice(ColumnFormat(type="text", na_is_a_label=na_is_a_label))


def _is_boolean(value: str) -> bool:
    return value.lower() in BOOLEANS


def _is_a_number(value: str) -> bool:
    return bool(numbers.NUMBER.fullmatch(numbers.narrowed(value)))


def _numbers(column: Spellings) -> NumberSpellings:
    return column.show(value_patterns.number_spellings, _is_a_number) or NumberSpellings(plain=True)


def _dates(column: Spellings) -> DateSpellings:
    return column.show(value_patterns.date_spellings, dates.DATE.match) or DateSpellings(plain=True, has_time=False)


def _lists_boxes(column: Spellings) -> bool:
    def is_short(value: str) -> bool:
        return len(value) <= len("10,12")

    if not any("," in value for value in column.sample) or not all(map(is_short, column.sample)):
        return False
    return are_ticked_numbers(column.show(value_patterns.texts, is_short) or ())


def follow_format(column: Spellings, recorded: ColumnFormat, context: Context) -> Choice:
    """Return the recorded format, with another decimal mark or date order if this file shows one.

    The type stays, except that a numeric column is a float if it has fractions or was recorded as one.
    """
    if recorded.type in NUMERIC:
        found = _numbers(column)
        point, comma = found.needs.get(".", 0), found.needs.get(",", 0)
        shows: DecimalMark | None = "." if point > comma else "," if comma > point else None
        if context.native and found.plain:
            decimal: DecimalMark = "."
        else:
            decimal = context.options.decimal or shows or context.decimal or recorded.decimal
        whole = recorded.type == "integer" and not found.fractional.get(decimal)
        changes = {"decimal": decimal, "plain": found.plain and decimal == "."}
        form = recorded.model_copy(update={**changes, "type": "integer" if whole else "float"})
        note = (
            _("has the decimal mark {decimal}, unlike the recipe's file.", decimal=repr(decimal))
            if decimal != recorded.decimal
            else None
        )
        note = note if any(found.fractional.values()) else None
        return Choice(form, note, shows_decimal=shows, depends_on_others=any(found.either.values()) and not shows)
    if recorded.type in CALENDAR:
        seen = _dates(column)
        fewest = min(seen.unreadable.values())
        fitting = [order for order, count in seen.unreadable.items() if count == fewest]
        known = [context.options.date_order, recorded.date_order, context.date_order]
        order = next((each for each in known if each in fitting), None)
        if order is None and not {"dmy", "mdy"} <= set(fitting):
            order = fitting[0]
        changed = seen.order_matters and recorded.date_order not in (None, order)
        note = (
            _("has the {order}, unlike the recipe's file.", order=_(ORDER_NAMES[order])) if changed and order else None
        )
        if order is None and seen.order_matters:
            note = _("could have the day or the month first. Set --date-order.")
        return Choice(recorded.model_copy(update={"date_order": order, "plain": seen.plain}), note)
    return Choice(recorded)


def _number_format(name: str, found: NumberSpellings, context: Context) -> Choice | None:
    """Return a numeric format, text with the reason if numbers would mislead, or None if these are not numbers."""
    mixed_symbols = len(found.symbols) > 1 or (found.symbols == ("%",) and found.bare_beside_symbol)
    if found.unreadable or mixed_symbols or (not found.plain and suggests(name, "phone")):
        return None
    if found.identifiers:
        return Choice(TEXT, _("is kept as text, because a number would lose leading zeros or digits."))
    needed = [mark for mark, count in found.needs.items() if count]
    given = None if context.native and found.plain else context.options.decimal
    if len(needed) > 1:
        return Choice(TEXT, _("mixes decimal points and decimal commas, so it is kept as text."))
    either = [mark for mark, count in found.either.items() if count]
    doubtful = bool(either) and not needed and not given and not (context.native and found.plain)
    decimal = needed[0] if needed else given or (context.decimal if doubtful else ".")
    note = None
    if doubtful:
        form = listed(f"1{mark}234" for mark in either)
        decimal = decimal or _usual_decimal(found, context)
        if decimal is None:
            note = _("is kept as text: {form} could be a fraction or thousands. Set --decimal.", form=form)
            return Choice(TEXT, note, depends_on_others=True, settled_by="--decimal")
        if context.decimal is None or decimal == ",":
            note = _(
                "has numbers like {form}, read with {decimal} as the decimal mark. If not, set --decimal.",
                form=form,
                decimal=repr(decimal),
            )
    decimal = decimal or "."
    symbol = found.symbols[0] if found.symbols else None
    plain = found.plain and decimal == "."
    if not plain and not note:
        if symbol:
            note = _(
                "has formatted numbers, read with the decimal mark {decimal} and the symbol {symbol}.",
                decimal=repr(decimal),
                symbol=repr(symbol),
            )
        else:
            note = _("has formatted numbers, read with the decimal mark {decimal}.", decimal=repr(decimal))
        note += " " + _("12% is read as 12.") if symbol == "%" else ""
    return Choice(
        ColumnFormat(
            type="float" if found.fractional.get(decimal) else "integer", decimal=decimal, symbol=symbol, plain=plain
        ),
        note,
        shows_decimal=needed[0] if needed and not (context.native and found.plain) else None,
        depends_on_others=doubtful,
    )


def _usual_decimal(found: NumberSpellings, context: Context) -> DecimalMark | None:
    """Return the likely decimal mark of numbers such as `1,234`, or None if either is as likely.

    Files that are separated by commas use a decimal point. Those with semicolons may use either mark.
    """
    if found.whole_beside_padded or context.separator == ";" or all(found.either.values()):
        return None
    if found.either.get(","):
        return "." if context.separator == "," or found.symbols in (("$",), ("£",)) else None
    return "."


def _date_format(found: DateSpellings, example: str, context: Context) -> Choice | None:
    """Return a date format, text with the reason if the order is ambiguous, or None if these are not dates."""
    fitting = [order for order, count in found.unreadable.items() if not count]
    year_last = [order for order in fitting if order != "ymd"]
    short = bool(found.short_years.get("dmy"))
    if not fitting or (found.dotted and short and fitting == ["mdy"]):
        return None
    given = context.options.date_order
    doubtful = found.order_matters and len(year_last) == 2 and given not in fitting
    order: DateOrder | None = given if given in fitting else (year_last or fitting)[0]
    remarks = []
    if doubtful:
        usual: DateOrder | None = "dmy" if found.dotted and not short else None
        order = context.date_order if context.date_order in year_last else usual
        if order is None:
            note = _(
                "is kept as text: {example} could have the day or the month first. Set --date-order.", example=example
            )
            return Choice(TEXT, note, depends_on_others=True, settled_by="--date-order")
        reason = _("like the other dates") if context.date_order else _("as is usual with dots")
        remarks.append(
            _("the {order}, {reason} (if not, set --date-order)", order=_(ORDER_NAMES[order]), reason=reason)
        )
    assert order is not None
    matters = found.order_matters or not year_last or order == "ymd" == given
    if matters and not doubtful and not found.plain:
        remark = _("the {order}", order=_(ORDER_NAMES[order]))
        if given not in (None, order):
            remark = _(
                "the {order}, since it does not fit --date-order {given}", order=_(ORDER_NAMES[order]), given=given
            )
        elif short and not given and "ymd" in fitting[1:]:
            remark = _("the {order} (if the year is first, set --date-order)", order=_(ORDER_NAMES[order]))
        remarks.append(remark)
    years = found.short_years.get(order, []) if short else []
    first_year = dates.century_start(years)
    if years:
        remarks.append(
            _("two-digit years as {first_year} to {last_year}", first_year=first_year, last_year=first_year + 99)
        )
    if found.zoned:
        remarks.append(_("times converted to UTC"))
    return Choice(
        ColumnFormat(
            type="datetime" if found.has_time else "date",
            date_order=order if matters else None,
            first_year=first_year,
            plain=found.plain,
        ),
        _("has dates, read with {remarks}.", remarks=_(", and ").join(remarks)) if remarks else None,
        shows_order=order if matters and not doubtful and not found.plain else None,
        depends_on_others=doubtful,
        zoned=found.zoned,
    )

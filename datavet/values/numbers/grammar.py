"""Numbers as people write them, and the SQL that reads them."""

import re

from datavet.db.sql import contains, let, literal, matches
from datavet.values.conventions import DecimalMark
from datavet.values.rewrites import narrowed_sql

CURRENCY = (
    r"(?:(?:US|R|A|AU|C|CA|NZ|HK|S)?\$|[€£¥₹₩₽₺₪￥]|Rs\.?|zł"
    r"|USD|EUR|GBP|BRL|INR|JPY|CNY|CHF|CAD|AUD|MXN|SEK|NOK|DKK|PLN)"
)
SYMBOL = rf"(?:{CURRENCY}|%)"
NO_SYMBOL = "(?:)"
SPACE = "[ \u00a0\u202f]"
SIGN = "[-+−–]"
PLAIN = r"-?(?:(?:0|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
YEAR_DIGITS = "(?:1[89]|2[01])[0-9]{2}"
DOTTED_MONTH = "(?:0?[1-9]|1[0-2])[.](?:19|20)[0-9]{2}"


def other_mark(decimal: DecimalMark) -> DecimalMark:
    return "," if decimal == "." else "."


def digits_pattern(decimal: DecimalMark) -> str:
    """Return a pattern for an unsigned number, with any thousands marks and exponent."""
    mark, group = re.escape(decimal), re.escape(other_mark(decimal))
    western = rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+"
    indian = r"[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}|" if decimal == "." else ""
    spaced = "[1-9][0-9]{0,2}(?:[ \u00a0\u202f\u2009'’][0-9]{3})+"
    return rf"(?:(?:{western}|{indian}{spaced}|[0-9]+)(?:{mark}[0-9]+)?|{mark}[0-9]+)(?:[eE][-+]?[0-9]+)?"


def number_pattern(decimal: DecimalMark, symbol: str = SYMBOL) -> str:
    """Return a pattern for a cell that is a number, with any sign, brackets or symbol. `$ -` is an accountant's 0."""
    before, after = rf"(?:{symbol}{SPACE}*)?", rf"(?:{SPACE}*{symbol})?"
    digits = digits_pattern(decimal)
    signed = rf"(?:{SIGN}{SPACE}?{before}|{before}{SIGN}?){digits}{after}"
    zero = "" if symbol == NO_SYMBOL else rf"{CURRENCY if symbol == SYMBOL else symbol}{SPACE}*-|"
    return rf"{zero}{signed}|{before}{digits}-{after}|{before}\({SPACE}*{before}{digits}{after}{SPACE}*\){after}"


def digits_sql(digits: str, decimal: DecimalMark) -> str:
    """Return SQL that turns text matching `digits_pattern` into text that DuckDB can cast."""
    bare = f"regexp_replace({digits}, {literal(f'[^-+0-9eE{decimal}]')}, '', 'g')"
    return bare if decimal == "." else f"replace({bare}, ',', '.')"


def number_sql(text: str, decimal: DecimalMark, symbol: str | None, sql_type: str) -> str:
    """Return SQL for the number in `text`, or null if it is written another way or with another symbol."""
    written, text = narrowed_sql(text), "written"
    pattern = number_pattern(decimal, re.escape(symbol) if symbol else NO_SYMBOL)
    bare = f"replace({text}, {literal(symbol)}, '')" if symbol else text
    digits = f"regexp_extract({bare}, {literal(digits_pattern(decimal))})"
    negative = contains(text, r"^[^0-9]*[-−–(]|[0-9]-[^0-9]*$")
    magnitude = f"try_cast({digits_sql(digits, decimal)} AS {sql_type})"
    if sql_type == "BIGINT":
        # A cast would round a fraction. Programs write 12 as 12.0 beside a gap, and 100000 as 1e+05.
        is_a_whole_power = f"{contains('plain', '[eE]')} AND try_cast(plain AS DOUBLE) % 1 = 0"
        is_whole = f"{matches('plain', '[0-9]+(?:[.]0+)?')} OR ({is_a_whole_power})"
        magnitude = let(
            "plain", digits_sql(digits, decimal), f"CASE WHEN {is_whole} THEN try_cast(plain AS BIGINT) END"
        )
    value = (
        f"if({digits} = '', 0, {magnitude} * if({negative}, -1, 1))"
        if symbol
        else f"{magnitude} * if({negative}, -1, 1)"
    )
    return let(text, written, f"CASE WHEN {matches(text, pattern)} THEN {value} END")


NUMBER = re.compile(f"{number_pattern('.')}|{number_pattern(',')}")
STARTS_LIKE_A_NUMBER = re.compile(rf"(?i)(?:approx\w*|about|around|ca|est\w*)?\W*(?:{CURRENCY}\W*)?[0-9]")

"""SQL that takes a cell such as `Rs. 4.5 lakh` or `5 ft 11 in` apart into a number and its unit."""

from collections.abc import Mapping

from datavet.db.sql import contains, let, literal, lookup, matches
from datavet.values.conventions import DecimalMark
from datavet.values.numbers.grammar import CURRENCY, digits_pattern, digits_sql, other_mark

OPEN_END = "(?:or|and) (?:less|fewer|more|up|over|under|above|below|older|younger)|ou (?:mais|menos)"
FREE = "free|gr[aá]tis"
_FILLER = rf"\b(?:approx|approximately|about|around|ca|est|estimated|only|at|aprox|{OPEN_END})\b\.?"
_DIGITS = r"[0-9]+(?:[.,'’][0-9]{3}\b|[.,][0-9]+|[ \x{a0}\x{202f}][0-9]{3}\b)*(?:e[-+]?[0-9]+)?|[.,][0-9]+"
_PARTS = ["before", "currency", "sign", "digits", "rest"]
CELL = rf"^([~≈<>≤≥= ]*[-+−–(]? ?)((?i:{CURRENCY}))? ?([-−(]?)({_DIGITS})((?:[^0-9].*)?)$"
POWER_OF_A_LENGTH = r" ?(?:[mckd]?m|in|ft|yd)[23]\.?"
"""The digit of `50 m2` belongs to its unit, unlike that of `1m80` or `1h2`."""
NOT_ONE_NUMBER = (
    r"^(?: ?[/:.,x×] ?\D?[0-9]| [0-9]|(?:st|nd|rd|th)\b|\D{0,12}(?:[-–—~]|\b(?:to|or|a|ou)\b) ?\D{0,4}[0-9])"
)
"""What follows the first number in a range, a date, a fraction or an ordinal."""


def _number(digits: str, decimal: DecimalMark) -> str:
    cases = " ".join(
        f"WHEN {matches(digits, digits_pattern(mark))} THEN try_cast({digits_sql(digits, mark)} AS DOUBLE)"
        for mark in (decimal, other_mark(decimal))
    )
    return f"CASE {cases} END"


def _word_pattern(letters: str) -> str:
    return rf"[{letters}°º%$€£¥₹][{letters}$²³]*[23]?\b|[%$€£¥₹]|''|['\"]|[{letters}°º]+[²³]?"


def _unit_pattern(word: str, letters: str) -> str:
    return rf"(?:(?:sq|square|fl|cu|cubic|deg)\.? ?)?(?:/ ?|per )?(?:{word})(?: ?(?:/|per ) ?[{letters}]+)?"


def _tidy(unit: str) -> str:
    return f"regexp_replace(replace({unit}, 'per ', '/'), '[ .]', '', 'g')"


def quantity_sql(
    text: str, decimal: DecimalMark, magnitudes: Mapping[str, float], whole: bool, ascii_letters: bool
) -> str:
    """Return SQL for a struct of `number` and `unit`, with `more` and `more_unit` for a second part such as inches.

    With `whole`, the number is null if the cell holds anything else, as `<5` and `21 kg net` do.
    With `ascii_letters`, the text has no others. Patterns for all scripts take most of a short query's time to compile.
    """
    letters = "A-Za-z" if ascii_letters else r"\pL"
    word = _word_pattern(letters)
    any_unit = _unit_pattern(f"[{letters}]+[²³]|{word}" if whole else word, letters)
    magnitude = literal(rf"^ ?({'|'.join(sorted(magnitudes, key=len, reverse=True))})(?:$|\.|([ )+/$€£]))")
    without_filler = f"trim(regexp_replace(lower({text}), {literal(_FILLER)}, ' ', 'g'))"
    without_filler = f"regexp_replace({without_filler}, '^(?:{FREE})$', '0')"
    scale = lookup(f"regexp_extract(cell.rest, {magnitude}, 1)", magnitudes, "DOUBLE")
    negative = contains("cell.before || cell.sign", "[-−–(]")
    number = f"{_number('cell.digits', decimal)} * coalesce({scale}, 1) * if({negative}, -1, 1)"
    second = rf"([0-9]+(?:[.,][0-9]+)?) ?({any_unit})"
    next_to_it = f"regexp_extract(rest, {literal(r'^[+ ]*([hm])[0-9]|^[+ ]*(' + any_unit + ')')}, ['short', 'long'])"
    further_on = f"regexp_extract(regexp_replace(rest, {literal(second)}, '', 'g'), {literal(any_unit)})"
    unit = let("near", next_to_it, f"coalesce(nullif(near.short || near.long, ''), {further_on})")
    is_a_power = matches("rest", POWER_OF_A_LENGTH)
    unit = f"if({is_a_power}, rest, {unit})"
    more = literal(rf"^ ?(?:{word})\.?,? ?(?:and )?([0-9]+(?:[.,][0-9]+)?) ?({any_unit})?\.?$")
    readable = f"NOT {contains('cell.rest', NOT_ONE_NUMBER)}"
    if whole:
        only_a_unit = f"{_tidy('rtrim(rest, ' + literal(')') + ')')} = {_tidy(unit)}"
        unqualified = f"{without_filler} = trim(lower({text})) AND NOT {contains('cell.before', '[~≈<>≤≥=]')}"
        paired = f"contains({text}, '(') = suffix({text}, ')')"
        readable += f" AND {unqualified} AND {paired} AND ({only_a_unit} OR regexp_matches(rest, {more}))"
    fields = f"""{{
        'number': CASE WHEN {readable} THEN {number} END,
        'unit': {_tidy(f"cell.currency || {unit}")},
        'more': if({is_a_power}, NULL, try_cast(replace(regexp_extract(rest, {more}, 1), ',', '.') AS DOUBLE)),
        'more_unit': {_tidy(f"regexp_extract(rest, {more}, 2)")}}}"""
    rest = f"regexp_replace(cell.rest, {magnitude}, '\\2')"
    return let("cell", f"regexp_extract({without_filler}, {literal(CELL)}, {_PARTS})", let("rest", rest, fields))


def value_sql(quantity: str, conversions: Mapping[str, tuple[float, float]], whole: bool = False) -> str:
    """Return SQL for a quantity's value in the target unit of `conversions`, or null if its unit does not convert.

    With `whole`, it is also null unless a second part is in a smaller unit of the same dimension.
    """
    factors = {unit: factor for unit, (factor, _) in conversions.items()}
    offsets = {unit: offset for unit, (_, offset) in conversions.items() if offset}
    smaller = "CASE WHEN q.unit IN ('ft', '''') AND q.more_unit = '' THEN 'in'"
    smaller += " WHEN q.unit IN ('h', 'hr', 'hrs') AND q.more_unit IN ('', 'm') THEN 'min' ELSE q.more_unit END"
    more = f"CASE WHEN q.more_unit <> '' OR ({smaller}) <> '' THEN q.more * {lookup(smaller, factors, 'DOUBLE')} END"
    total = f"q.number * {lookup('q.unit', factors, 'DOUBLE')}"
    total += f" + coalesce({lookup('q.unit', offsets, 'DOUBLE')}, 0) + coalesce({more}, 0)"
    if whole:
        is_smaller = f"{lookup(smaller, factors, 'DOUBLE')} < {lookup('q.unit', factors, 'DOUBLE')}"
        total = f"CASE WHEN q.more IS NULL OR ({is_smaller} AND q.number >= 0) THEN {total} END"
    # Fifteen digits drop the noise of binary arithmetic: 4.35 lakh is 435000.
    rounded = "CASE WHEN isfinite(total) THEN printf('%.15g', total)::DOUBLE END"
    return let("q", quantity, let("total", total, rounded))


def without_myriads_sql(text: str, myriads: Mapping[str, float]) -> str:
    """Return SQL that writes the number in `1億2,000万円` out in digits. It is null unless each word is smaller."""
    if not myriads:
        return text
    number, word = "[0-9]+(?:,[0-9]{3})*(?:[.][0-9]+)?", "|".join(sorted(myriads, key=len, reverse=True))
    # After 万, the rest needs no word. But a rest of one or two digits is shorthand, as in 3万5, and is not read.
    run, term = f"(?:{number} ?(?:{word}) ?)+(?:[0-9],?[0-9]{{3}}|[0-9]{{3}})?", literal(f"({number}) ?({word})?")
    size = lookup("word", {**myriads, "": 1}, "DOUBLE")
    sizes = f"list_transform(regexp_extract_all(run, {term}, 2), lambda word: {size})"
    numbers = f"regexp_extract_all(replace(run, ',', ''), {term}, 1)"
    total = f"list_sum(list_transform({numbers}, lambda part, place: part::DOUBLE * sizes[place]))"
    falls = "sizes = list_reverse_sort(list_distinct(sizes)) AND (sizes[-1] > 1 OR sizes[-2] <= 1e4)"
    is_all = f"NOT {matches(f'{text}[instr({text}, run) + length(run)]', '[0-9]')}"
    written = f"CASE WHEN {falls} AND {is_all} THEN replace({text}, trim(run), printf('%.15g', {total})) END"
    return let(
        "run", f"regexp_extract({text}, {literal(run)})", f"if(run = '', {text}, {let('sizes', sizes, written)})"
    )

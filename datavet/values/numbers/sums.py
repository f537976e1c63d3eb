"""SQL that adds up the terms of a cell such as `1d 2h 30m`, `5'7"` or `43:37:00`."""

from collections.abc import Mapping

from datavet.db.sql import let, literal, lookup, matches
from datavet.values.conventions import DecimalMark

BETWEEN_TERMS = r"\.?,? *(?:and |e )?"
_TERM = r"""([0-9]+(?:[.,][0-9]+)?) ?(\pL+|''|['"’”′″])"""


def spelled_out(hours_first: bool) -> list[tuple[str, str]]:
    """Return replacements that give each number its unit: in ISO 8601, on a clock, and in `1h30`, `4y 6m` and `5'7`.

    With `hours_first`, `1:30` is hours and minutes, and otherwise minutes and seconds.
    """
    return [
        (r"^p(?:t|([0-9]+d)t)", r"\1 "),
        (r"([0-9]+):([0-5][0-9]):([0-5][0-9](?:[.,][0-9]+)?)$", r"\1h \2min \3s"),
        (r"([0-9]+):([0-5][0-9](?:[.,][0-9]+)?)$", r"\1h \2min" if hours_first else r"\1min \2s"),
        (r"([0-9] ?(?:h|hr|hrs)\.? ?[0-9]+)$", r"\1min"),
        (r"([0-9] ?(?:y|yr|yrs|year|years)\.? ?[0-9]+) ?m\b", r"\1mo"),
        (r"([0-9]) ?w ?([0-9]+ ?d)", r"\1wk \2"),
        (r"([0-9] ?(?:ft|'|’|′)\.? ?[0-9]+(?:[.,][0-9]+)?)$", r"\1in"),
    ]


def sum_sql(text: str, conversions: Mapping[str, tuple[float, float]], decimal: DecimalMark, hours_first: bool) -> str:
    """Return SQL for the sum of a cell's terms in the target unit of `conversions`. It is null if one has no unit."""
    spelled = f"lower({text})"
    for pattern, replacement in spelled_out(hours_first):
        spelled = f"regexp_replace({spelled}, {literal(pattern)}, {literal(replacement)})"
    digits = f"regexp_extract(term, {literal(_TERM)}, 1)"
    if decimal == ".":
        digits = rf"regexp_replace({digits}, ',([0-9]{{3}})$', '\1')"
    else:
        digits = rf"regexp_replace({digits}, '\.([0-9]{{3}})$', '\1')"
    factors = {unit: factor for unit, (factor, _) in conversions.items()}
    factor = lookup(f"regexp_extract(term, {literal(_TERM)}, 2)", factors, "DOUBLE")
    value = f"coalesce(try_cast(replace({digits}, ',', '.') AS DOUBLE) * {factor}, 'nan'::DOUBLE)"
    added = f"list_sum(list_transform(regexp_extract_all(spelled, {literal(_TERM)}), lambda term: {value}))"
    whole = matches("spelled", f" *(?:{_TERM}{BETWEEN_TERMS})+")
    total = let("spelled", spelled, f"CASE WHEN spelled = '0' THEN 0 WHEN {whole} THEN {added} END")
    return let("total", total, "CASE WHEN isfinite(total) THEN printf('%.15g', total)::DOUBLE END")

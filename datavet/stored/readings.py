"""How format 1 read cells. It left that to the code, and format 2 holds it as data."""

import json
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

Content = dict[str, Any]
Conversions = dict[str, list[float]]

NULL_WORDS_1 = ["#n/a", "#na", "<na>", "\\n", "n/a", "na", "nan", "nat", "null"]
NAMES_1 = ["Na", "Nan", "Nat", "Null"]
"""The spellings of those words that were labels."""


class Unit(NamedTuple):
    name: str
    dimension: str
    size: float


def column_to_format_2(column: Content) -> Content:
    kind, numbers, dates = column["type"], None, None
    if kind in ("integer", "float"):
        numbers = {"decimal": column["decimal"], "symbol": column["symbol"], "rewrites": []}
    elif kind in ("date", "datetime", "time"):
        dates = {
            "order": column["date_order"],
            "pattern": "clock" if kind == "time" else None,
            "with_time": kind == "datetime",
            "first_year": column["first_year"],
            "day_numbers": None,
            "zone": None,
            "rewrites": [],
        }
    has_null_words = kind == "text" and not column["keeps_null_words"]
    labels = [*NAMES_1, "NA"] if column["na_is_a_label"] else NAMES_1
    return {
        "type": kind,
        "numbers": numbers,
        "dates": dates,
        "null_words": NULL_WORDS_1 if has_null_words else [],
        "labels": labels if has_null_words else [],
        "trims": not column["keeps_spaces"],
    }


def numbers_table(step: Content, split_names: list[str]) -> Content:
    """The words that a step which parses numbers knew. `cr` was always crore, and `50 m2` was 50 in the unit `m`."""
    main = {"": [1.0, 0.0], **_conversions(step["unit"])}
    for unit, factor in step["factors"].items():
        main |= {spelling: [factor, 0.0] for spelling, size in _conversions(unit).items() if size == [1, 0]}
    if "m" in main and not step["whole"]:
        main = dict.fromkeys(("m2", "m3"), main["m"]) | main
    split = {name: _conversions(unit) for name, unit in zip(split_names, step["split"], strict=True)}
    apart = {spelling for conversions in split.values() for spelling in conversions}
    return _table(step, {spelling: size for spelling, size in main.items() if spelling not in apart}, split)


def extract_table(step: Content) -> Content:
    if not step["number"]:
        return {"conversions": {}, "split": {}, "magnitudes": {}, "myriads": {}}
    conversions = _conversions(step["unit"])
    takes_bare_numbers = step["unit"] == "%" or len(set(map(tuple, conversions.values()))) == 1
    return _table(step, ({"": [1.0, 0.0]} if takes_bare_numbers else {}) | conversions, {})


def _table(step: Content, conversions: Conversions, split: dict[str, Conversions]) -> Content:
    magnitudes = _words()["magnitudes"] | ({"m": 1e6, "b": 1e9} if step["m_is_million"] else {})
    return {"conversions": conversions, "split": split, "magnitudes": magnitudes, "myriads": {}}


@cache
def _words() -> Content:
    words: Content = json.loads(files("datavet.stored").joinpath("units_1.json").read_text(encoding="utf-8"))
    return words


def _conversions(written: str) -> Conversions:
    """For each spelling that converted to this unit, its factor and offset."""
    known = {
        spelling: Unit(spellings.split()[0], dimension, size)
        for dimension, units in _words()["units"].items()
        for spellings, size in units.items()
        for spelling in spellings.split()
    }
    plain = written.lower().replace(" ", "").replace(".", "")
    plain = plain if plain in known or len(plain) <= 3 else plain.removesuffix("s")
    if not (to := known.get(plain)):
        has_a_plural = len(plain) > 2 and plain.isalpha()
        return {spelling: [1.0, 0.0] for spelling in ([plain, f"{plain}s"] if has_a_plural else [plain])}
    zero = {"°f": 32.0}
    found = {
        spelling: [unit.size / to.size, zero.get(to.name, 0) - zero.get(unit.name, 0) * unit.size / to.size]
        for spelling, unit in known.items()
        if unit.dimension == to.dimension
    }
    return found | ({"m": found["min"]} if to.name in ("h", "min", "s") else {})

"""Units of measure and magnitude words, as they are spelled in cells: in lower case, without spaces or dots."""

import re
from functools import lru_cache

from datavet.db.names import words_in
from datavet.values.numbers.grammar import CURRENCY

DIMENSIONS: dict[str, dict[str, float]] = {
    "mass": {
        "mg milligram": 1e-6,
        "g gr gm gram gramme grama": 1e-3,
        "kg kgs kilo kilogram quilo": 1,
        "t ton tonne": 1000,
        "lb lbs pound": 0.45359237,
        "oz ounce": 0.028349523125,
    },
    "length": {
        "mm millimeter millimetre": 1e-3,
        "cm cms centimeter centimetre": 1e-2,
        "m meter metre metro": 1,
        "km kms kilometer kilometre": 1000,
        "in inch inches \" '' ” ″": 0.0254,
        "ft foot feet ' ’ ′": 0.3048,
        "yd yard": 0.9144,
        "mi mile": 1609.344,
    },
    "area": {
        "m2 m² sqm sqmeter sqmetre squaremeter squaremetre": 1,
        "sqft ft2 ft² sqfeet squarefeet": 0.09290304,
        "sqyd sqyard squareyard": 0.83612736,
        "acre": 4046.8564224,
        "ha hectare": 1e4,
    },
    "volume": {
        "ml cc cm3 milliliter millilitre": 1e-3,
        "cl": 1e-2,
        "l ltr liter litre litro": 1,
        "m3 m³": 1000,
        "floz": 0.0295735295625,
        "gal gallon": 3.785411784,
    },
    "time": {
        "ms millisecond": 1e-3,
        "s sec second segundo": 1,
        "min minute minuto": 60,
        "h hr hrs hour hora": 3600,
        "d day dia": 86_400,
        "wk wks week semana": 604_800,
        "mo mos month mês mes meses": 2_629_800,
        "y yr yrs year ano": 31_557_600,
    },
    "speed": {"km/h kmh kph kmph": 1, "mph": 1.609344, "m/s": 3.6, "kn knot": 1.852},
    "power": {"w watt": 1, "kw": 1000, "hp bhp": 745.69987158, "ps cv": 735.49875},
    "torque": {"nm": 1, "kgm": 9.80665, "lbft ftlb": 1.3558179483},
    "fuel economy": {"kmpl km/l": 1, "mpg": 0.425143707},
    "data": {"kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12},
    "frequency": {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    "rotation": {"rpm": 1},
    "ratio": {"% percent pct": 0.01, "fraction": 1},
    "temperature": {"°c c ºc celsius degc": 1, "°f f ºf fahrenheit degf": 5 / 9},
    "dollar": {"$ usd us$ dollar $usd": 1},
    "euro": {"€ eur euro": 1},
    "sterling": {"£ gbp": 1},
    "rupee": {"₹ rs inr rupee": 1},
    "real": {"r$ brl reais": 1},
}
NO_UNIT_AT_THE_END = ("in", "second", "hour", "day", "week", "month", "year", "dia", "semana", "mes", "ano")
ZERO_POINTS = {"°f": 32.0}
MAGNITUDES = {
    **dict.fromkeys(("k", "thousand", "mil"), 1e3),
    **dict.fromkeys(("lakh", "lakhs", "lac", "lacs"), 1e5),
    **dict.fromkeys(("mn", "mio", "million", "millions", "milhão", "milhões"), 1e6),
    **dict.fromkeys(("crore", "crores"), 1e7),
    **dict.fromkeys(("bn", "billion", "billions", "bilhão", "bilhões"), 1e9),
    "trillion": 1e12,
}
MYRIADS = {
    **dict.fromkeys("百백", 1e2),
    **dict.fromkeys("千천", 1e3),
    **dict.fromkeys("万萬만", 1e4),
    **dict.fromkeys(("百万", "百萬", "백만"), 1e6),
    **dict.fromkeys(("千万", "千萬", "천만"), 1e7),
    **dict.fromkeys("億亿억", 1e8),
    **dict.fromkeys(("千億", "千亿", "천억"), 1e11),
    **dict.fromkeys(("兆", "万亿", "조"), 1e12),
}
"""The large-number words of Chinese, Japanese and Korean, of which one number may have several."""
LETTER_MAGNITUDES = {"m": 1e6, "mm": 1e6, "b": 1e9}
"""Letters for million and billion. They are kept apart because they can also mean metres and bytes."""


def _with_plural(spelling: str) -> list[str]:
    return [spelling, spelling + "s"] if len(spelling) > 2 and spelling.isalpha() else [spelling]


_KNOWN = {
    written: (dimension, spellings.split()[0], size)
    for dimension, units in DIMENSIONS.items()
    for spellings, size in units.items()
    for spelling in spellings.split()
    for written in _with_plural(spelling)
}


def magnitudes(m_is_million: bool, cr_is_crore: bool) -> dict[str, float]:
    """Return the words that multiply a number. `CR` also marks a credit."""
    return MAGNITUDES | (LETTER_MAGNITUDES if m_is_million else {}) | ({"cr": 1e7} if cr_is_crore else {})


def is_known(spelling: str) -> bool:
    return spelling in _KNOWN


def spellings() -> list[str]:
    return list(_KNOWN)


def dimension(spelling: str) -> str:
    """Return what a unit measures, such as `mass`. It is empty for an unknown one."""
    return _KNOWN[spelling][0] if spelling in _KNOWN else ""


def size_of(spelling: str) -> float | None:
    """Return a unit's size among those of its dimension, or None for an unknown one."""
    return _KNOWN[spelling][2] if spelling in _KNOWN else None


def canonical(spelling: str) -> str:
    """Return a unit's standard spelling, such as `kg` for `Kilos`. An unknown unit is only normalised."""
    plain = spelling.lower().replace(" ", "").replace(".", "")
    if plain in _KNOWN:
        return _KNOWN[plain][1]
    return plain.removesuffix("s") if len(plain) > 3 else plain


def named_by(header: str) -> str | None:
    """Return the unit of a header such as `weight_kg` or `Years in post`, or None, as for `sleep per day`."""
    words = words_in(header)
    if len(words) > 1 and words[0].endswith("s") and len(words[0]) > 3 and dimension(words[0]) == "time":
        return canonical(words[0])
    if not words or words[-1] in NO_UNIT_AT_THE_END or {"per", "por"} & set(words):
        return None
    endings = ("".join(words[-size:]) for size in (2, 1) if len(words) > size)
    return next((canonical(ending) for ending in endings if is_known(ending)), None)


def has_others(unit: str) -> bool:
    """Return whether `unit` converts to a unit of another size, as `kg` does and `$` does not."""
    return len(set(conversions(unit).values())) > 1


@lru_cache(maxsize=1024)
def conversions(unit: str) -> dict[str, tuple[float, float]]:
    """Return the factor and the offset for each spelling that converts to `unit`. The result is shared."""
    unit = canonical(unit)
    if unit not in _KNOWN:
        return dict.fromkeys(_with_plural(unit), (1.0, 0.0))
    measured, _, size = _KNOWN[unit]
    found = {
        spelling: (other / size, ZERO_POINTS.get(unit, 0) - ZERO_POINTS.get(name, 0) * other / size)
        for spelling, (its_dimension, name, other) in _KNOWN.items()
        if its_dimension == measured
    }
    return found | ({"m": found["min"]} if unit in ("h", "min", "s") else {})


def is_currency(unit: str) -> bool:
    return bool(re.fullmatch(f"(?i){CURRENCY}", unit))

"""Codes beside names for countries and states, by ISO 3166 and the Unicode CLDR."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from datavet.values.labels.wording import words_of

LEAST_KNOWN = 0.6
"""The share of a column's labels that one register must know."""
FEDERATIONS = ("US", "CA", "AU", "BR", "MX", "IN", "DE", "CH", "NG", "ZA")
"""Those whose states are commonly written as letters."""
ALSO_CALLED = {"UK": "GB", "Great Britain": "GB", "UAE": "AE", "Turkey": "TR", "Czech Republic": "CZ", "Holland": "NL"}
Register = dict[str, str]
"""For each way to write a place, its code."""


def same_places(labels: Mapping[str, str]) -> Iterator[list[str]]:
    """Groups of keys whose labels name one place. `labels` has a spelling for each key."""
    written = {key: _key(label) for key, label in labels.items()}
    if any(len(label) > 3 for label in written.values()) or len(set(map(len, written.values()))) > 1:
        yield from _in_one_register(written)
    yield from _with_their_state(labels, written)


def _in_one_register(written: Mapping[str, str]) -> Iterator[list[str]]:
    if not any(len(label) in (2, 3) for label in written.values()):
        return
    register = max(_registers(), key=lambda register: sum(name in register for name in written.values()))
    groups = defaultdict(list)
    for key, name in written.items():
        if name in register:
            groups[register[name]].append(key)
    if sum(map(len, groups.values())) >= LEAST_KNOWN * len(written):
        yield from (group for group in groups.values() if len(group) > 1)


def _with_their_state(labels: Mapping[str, str], written: Mapping[str, str]) -> Iterator[list[str]]:
    """`Chicago` and `Chicago, IL`, unless there is a Chicago in another state too. `Mexico` stands alone."""
    keys, qualified = {name: key for key, name in written.items()}, defaultdict[str, dict[str, str]](dict)
    for key, label in labels.items():
        if (parts := re.fullmatch(r"([^,]+), ?([^,0-9]+)[0-9 -]*", label)) and _key(parts[1]) in keys:
            qualified[keys[_key(parts[1])]][key] = _key(parts[2])
    for town, states in qualified.items():
        is_a_region = any(written[town] in register for register in _registers())
        if (
            not is_a_region
            and len(set(states.values())) == 1
            and any(min(states.values()) in register for register in _registers())
        ):
            yield [town, *states]


def _key(label: str) -> str:
    return "".join(words_of(label))


@cache
def _registers() -> list[Register]:
    """The countries, and the states of each federation."""
    import pycountry
    from babel import Locale

    fields = ("alpha_2", "alpha_3", "name", "official_name", "common_name")
    countries = {
        getattr(country, name, country.name): country.alpha_2 for country in pycountry.countries for name in fields
    }
    codes = set(countries.values())
    countries |= {name: code for code, name in Locale("en").territories.items() if code in codes} | ALSO_CALLED
    listed: Any = pycountry.subdivisions
    federations = (listed.get(country_code=code) for code in FEDERATIONS)
    states = (
        {name: state.code for state in federation for name in (state.name, state.code[3:])}
        for federation in federations
    )
    return [{_key(name): code for name, code in codes.items()} for codes in (countries, *states)]

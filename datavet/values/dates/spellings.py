"""Spellings of dates that are rewritten for the grammar: zones named by letters, and the forms of East Asia."""

import re
from collections.abc import Collection

from datavet.values.rewrites import Rewrite, narrowed, rewritten, those_that_apply

ZONES = (
    {"EST": "-05:00", "EDT": "-04:00"},
    {"CST": "-06:00", "CDT": "-05:00"},
    {"MST": "-07:00", "MDT": "-06:00"},
    {"PST": "-08:00", "PDT": "-07:00"},
    {"AKST": "-09:00", "AKDT": "-08:00"},
    {"AST": "-04:00", "ADT": "-03:00"},
    {"NST": "-03:30", "NDT": "-02:30"},
    {"BRT": "-03:00", "BRST": "-02:00"},
    {"WET": "+00:00", "WEST": "+01:00"},
    {"CET": "+01:00", "CEST": "+02:00"},
    {"MEZ": "+01:00", "MESZ": "+02:00"},
    {"EET": "+02:00", "EEST": "+03:00"},
    {"ACST": "+09:30", "ACDT": "+10:30"},
    {"AEST": "+10:00", "AEDT": "+11:00"},
    {"NZST": "+12:00", "NZDT": "+13:00"},
    {"HST": "-10:00"},
    {"BST": "+01:00"},
    {"SAST": "+02:00"},
    {"MSK": "+03:00"},
    {"IST": "+05:30"},
    {"WIB": "+07:00"},
    {"AWST": "+08:00"},
    {"HKT": "+08:00"},
    {"SGT": "+08:00"},
    {"JST": "+09:00"},
    {"KST": "+09:00"},
)
"""Each zone's names for winter and summer."""
SHARED_NAMES = {"CST": "CDT|[EMP][SD]T", "PST": "PDT|[ECM][SD]T", "AST": "ADT|E[SD]T", "BST": "GMT", "IST": None}
"""Names that several zones have, as `CST` is China's too, and the company that shows which one is meant."""
ZONE_NAME = re.compile(r"[0-9]:[0-9]{2}[0-9.: ]*(?:[AaPp]\.?[Mm]\.? )?((?![AP]M$)[A-Z]{2,5}|[A-Z][a-z]+/[\w/]+)$")
MORE_THAN_DIGITS = re.compile(r"[^-+/:.,0-9 ]|[.] |[.]$")
_CLOCK = "[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.][0-9]+)?)?"

EAST_ASIAN = (
    Rewrite(old=r" ?[(（](?:[月火水木金土日월화수목금토일]|[星周週].{1,2})[)）]| ?(?:星期.|.曜日|.요일)", new=""),
    Rewrite(old=r"^([0-9]{2,4}) ?[年년] ?([0-9]{1,2}) ?[月월] ?([0-9]{1,2}) ?[日号號일] ?", new=r"\1年\2月\3日 "),
    Rewrite(old=r"^([0-9]{4})\. ?([0-9]{1,2})\. ?([0-9]{1,2})\.", new=r"\1-\2-\3"),
    Rewrite(old=r"^([0-9]{4}) ?[年년] ?([0-9]{1,2}) ?[月월]$", new=r"\1-\2"),
    Rewrite(old=r"([0-9]{1,2}) ?[時时点點시]$", new=r"\1:00"),
    Rewrite(old=r"([0-9]{1,2}) ?[時时点點시] ?([0-9]{1,2}) ?[分분]? ?", new=r"\1:\2:"),
    Rewrite(old=r":$", new=""),
    Rewrite(old=r"([0-9]) ?[秒초]$", new=r"\1"),
    Rewrite(old=r"([0-9]):([0-9])(:|$)", new=r"\1:0\2\3"),
    Rewrite(old=r"(:[0-9]{2}):([0-9])$", new=r"\1:0\2"),
    Rewrite(old=rf" ?(?:午前|上午|오전) ?({_CLOCK})$", new=r" \1 am"),
    Rewrite(old=rf" ?(?:午後|下午|오후) ?({_CLOCK})$", new=r" \1 pm"),
    Rewrite(old=r" $", new=""),
)
"""They apply together, since a later file may have a time or a weekday that this one lacks."""
IS_EAST_ASIAN = re.compile(
    r"[0-9] ?[年년]|^[0-9]{4}\. ?[0-9]{1,2}\. ?[0-9]{1,2}\.|午[前後]|[上下]午|오[전후]|[(（][月火水木金土日]"
)
SPELLINGS = (
    # As JavaScript and Unix write a moment: `GMT-0500 (Eastern Standard Time)`, `Mon Jan 28 12:31:00 EST 2023`.
    Rewrite(old=r"([-+][0-9]{4}) \([^()]*\)$", new=r"\1"),
    Rewrite(old=rf"^([A-Za-z ]+ [0-9]{{1,2}}) ({_CLOCK}(?: [^ ]+)?) ([0-9]{{4}})$", new=r"\1 \3 \2"),
    Rewrite(old=r"(?:UTC|GMT)[+]([0-9](?::[0-9]{2})?)$", new=r"+0\1"),
    Rewrite(old=r"(?:UTC|GMT)-([0-9](?::[0-9]{2})?)$", new=r"-0\1"),
)


def respellings(cells: Collection[str]) -> tuple[tuple[Rewrite, ...], list[str]]:
    """Return the rewrites that these cells need, and the names of zones that are known but could be others too."""
    cells = list(filter(MORE_THAN_DIGITS.search, cells))
    rewrites: tuple[Rewrite, ...] = EAST_ASIAN if any(IS_EAST_ASIAN.search(narrowed(cell)) for cell in cells) else ()
    rewrites += those_that_apply(SPELLINGS, cells)
    named = {found[1] for cell in cells if (found := ZONE_NAME.search(rewritten(cell, rewrites)))}
    seen = {name for zone in ZONES if not named.isdisjoint(zone) for name in zone}
    doubtful = [
        name
        for name, company in SHARED_NAMES.items()
        if name in named and not (company and any(re.fullmatch(company, other) for other in named))
    ]
    # A later file may come from another zone. A name that several zones share is read only if this file has it.
    by_offset: dict[str, list[str]] = {}
    for name, offset in (pair for zone in ZONES for pair in zone.items()) if seen else ():
        if name in seen or name not in SHARED_NAMES:
            by_offset.setdefault(offset, []).append(name)
    zones = (Rewrite(old=f" ?\\b(?:{'|'.join(names)})$", new=f" {offset}") for offset, names in by_offset.items())
    return (*rewrites, *zones), doubtful

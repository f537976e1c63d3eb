"""The settings that a message concerns.

A message names a setting by its command option, such as `--date-order`, in every language. It so carries the setting
through the cache and a run's files, and a front end with other controls words it for those.
"""

import re
from collections.abc import Mapping

QUOTED = r"""(?<!\w)'[^'\n]*'(?!\w)|"[^"\n]*"|`[^`\n]*`"""
"""Cells and names, in which nothing is an option."""
OPTION = re.compile(rf"{QUOTED}|(?<![\w-])--(?P<name>[a-z]+(?:-[a-z]+)*)(?: [A-Z]{{3,}}\b)?")


def _setting(found: re.Match[str]) -> str:
    return (found["name"] or "").replace("-", "_")


def settings_in(message: str) -> list[str]:
    """Return the settings that the message names, as the flows' parameters are named."""
    return list(dict.fromkeys(filter(None, map(_setting, OPTION.finditer(message)))))


def worded(message: str, names: Mapping[str, str]) -> str:
    """Return the message with each of these settings under its name there."""
    return OPTION.sub(lambda found: names.get(_setting(found), found[0]), message)

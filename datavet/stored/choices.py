"""Migrations of `choices.yaml`, as it is read: with every value as text."""

from typing import Any

Content = dict[str, Any]


def to_format_2(choices: Content) -> Content:
    """In format 1, to accept outliers was to cap them, also under `all`. Format 2 says so after the key."""
    accept = choices.get("accept")
    entries = accept if isinstance(accept, list) else [accept]
    keys = [key for entry in entries for key in _keys(entry)]
    caps: list[Content] = [{key: {"clip": {}}} for key in keys if key.partition(":")[0].strip() in ("outliers", "all")]
    return choices | {"accept": [*entries, *caps]} if caps else choices


def _keys(entry: Any) -> list[str]:
    """YAML reads `outliers: age`, with a space, as a mapping."""
    if isinstance(entry, dict):
        return [f"{kind}:{rest}" if rest else kind for kind, rest in entry.items() if isinstance(rest, str)]
    return [entry] if isinstance(entry, str) else []

"""Reading secrets from the environment, and keeping them out of whatever is stored or sent."""

import os
import re
from collections.abc import Iterable

from dotenv import dotenv_values

SECRET_NAME = re.compile(r"(?i)(?:^|_)(?:KEY|TOKEN|SECRET|PASSWORD|AUTH_STRING)$")
PLAIN_WORDS = re.compile("[a-z_]{1,20}")
"""Values that are not secrets despite their variable's name, as in PARTITION_KEY=customer_id."""
MIN_SECRET_CHARS = 8


def variable(name: str) -> str | None:
    """Return a variable's value from the environment or `.env`, or None if it is unset or empty."""
    return os.environ.get(name) or dotenv_values(".env").get(name) or None


def known_secrets() -> list[str]:
    """Return the values of all variables that look like secrets."""
    named = [*os.environ.items(), *dotenv_values(".env").items()]
    return [
        value.strip()
        for name, value in named
        if value and SECRET_NAME.search(name) and (name.upper().endswith("API_KEY") or not PLAIN_WORDS.fullmatch(value))
    ]


def scrubbed(text: str, secrets: Iterable[str | None]) -> str:
    """Return the text with each secret replaced by `[key]`."""
    for secret in secrets:
        if secret and len(secret) >= MIN_SECRET_CHARS:
            text = text.replace(secret, "[key]")
    return text

"""Load API keys from Prefect's Secret blocks."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from datavet.agents.llm.models import key_variables
from datavet.agents.llm.secrets import variable

RECHECK_SECONDS = 30
"""How long a looked-up block is trusted. A worker lives long, and its block may be made or changed meanwhile."""
_looked_up: dict[str, float] = {}


def load_keys(variables: Iterable[str]) -> None:
    """Set each unset variable from its Secret block, such as OPENAI_API_KEY from `openai-api-key`."""
    for name in variables:
        is_due = time.monotonic() > _looked_up[name] + RECHECK_SECONDS if name in _looked_up else not variable(name)
        if is_due:
            _load(name)
            _looked_up[name] = time.monotonic()


def _load(name: str) -> None:
    from prefect.blocks.system import Secret

    with suppress(ValueError):
        block: Any = Secret.load(name.lower().replace("_", "-"))
        os.environ[name] = str(block.get())


def load_secret_blocks(model: str | None) -> None:
    load_keys(key_variables(model))

"""Keys from Prefect's Secret blocks."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from datavet.agents.llm.models import key_variables
from datavet.agents.llm.secrets import variable

RECHECK_SECONDS = 30
"""Workers live long, and a block may be made or changed meanwhile."""
_looked_up: dict[str, float] = {}


def load_keys(variables: Iterable[str]) -> None:
    """The block `openai-api-key` stands in for OPENAI_API_KEY, and so on, where that is not set."""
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

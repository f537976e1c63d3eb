"""What a model server's error means: give up, try a simpler protocol, or wait and try again."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

import openai

from datavet.agents.llm.models import ModelChoice, Protocol
from datavet.errors import DatavetError, InputError

NO_TOOLS = re.compile(
    r"(?is)(?=.*(?:tool|function))(?=.*(?:support|unknown|unrecogni|not allowed|not permitted|requires|enable))"
)
NO_SCHEMA = re.compile(r"(?i)response_format|json_schema|schema|grammar")
NO_CREDIT = re.compile(r"(?i)insufficient[_ ](?:quota|balance|credit)|credit balance|exceeded your current quota")
TOO_LONG = re.compile(r"(?i)context.{0,20}(?:length|size|window)|too many tokens|prompt is too long")


class ProtocolRefused(Exception):
    """The server cannot do this protocol. A simpler one may work."""


def retry_after(error: openai.APIStatusError) -> float | None:
    value = error.response.headers.get("retry-after", "")
    try:
        return max(0.0, float(value))
    except ValueError:
        try:
            return max(0.0, (parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds())
        except (TypeError, ValueError):
            return None


def raise_if_final(error: openai.APIStatusError, said: str, model: ModelChoice, protocol: Protocol) -> None:
    """`said` is the server's message, without secrets."""
    status, body = error.status_code, str(error.body)
    if status in (401, 403):
        raise InputError(f"{where(model)} refused the key ({status}: {said}). Check {model.key_variable}.") from None
    if status == 402 or (NO_CREDIT.search(body) and not re.search("(?i)retry in|retryDelay", body)):
        raise InputError(
            f"{where(model)} has no quota or credit left ({said}). Add some, or name another model."
        ) from None
    if status != 429 and TOO_LONG.search(body):
        fix = "Set model_config.context_tokens in config/agent_models.yaml to its context, or lower."
        raise InputError(f"{where(model)} found the request too long ({said}). {fix}") from None
    if status in (400, 404, 422, 500, 501) and (
        (protocol == "tools" and NO_TOOLS.match(body)) or (protocol == "schema" and NO_SCHEMA.search(body))
    ):
        raise ProtocolRefused(said) from None
    if status == 404 or re.search(
        r"(?i)model_not_found|(?:unknown|invalid) model|model\b.{0,80}(?:not exist|not found)", body
    ):
        raise InputError(f"{where(model)} is unknown there ({said}). Check the model's name and the address.") from None
    if status < 500 and status not in (408, 409, 429):
        raise DatavetError(f"{where(model)} refused the request ({status}: {said}).") from None


def where(model: ModelChoice) -> str:
    return f"The model {model.name} at {model.host}"

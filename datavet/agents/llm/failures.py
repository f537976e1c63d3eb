"""From a failed model call to the error that says what happened and what to do."""

import re
from collections.abc import Callable

import openai

from datavet.agents.llm.chat import GatewayError
from datavet.agents.llm.models import ModelChoice, Protocol
from datavet.agents.llm.retries import MAX_RETRY_AFTER, GatewayOutage, retry_after_seconds
from datavet.errors import DatavetError, InputError, Outage

# Providers share no error codes for these, so their own words are matched.
NO_TOOLS = re.compile(
    r"(?is)(?=.*(?:tool|function))(?=.*(?:support|unknown|unrecogni|not allowed|not permitted|requires|enable))"
)
NO_SCHEMA = re.compile(r"(?i)response_format|json_schema|schema|grammar")
NO_CREDIT = re.compile(r"(?i)insufficient[_ ](?:quota|balance|credit)|credit balance|exceeded your current quota")
TEMPORARY = re.compile("(?i)retry in|retryDelay")
TOO_LONG = re.compile(r"(?i)context.{0,20}(?:length|size|window)|too many tokens|prompt is too long")
UNKNOWN_MODEL = re.compile(
    r"(?i)model_not_found|(?:unknown|invalid) model|model\b.{0,80}(?:not exist|not found|deprecated|decommissioned)"
)


class ProtocolRefused(Exception):
    """The server does not support this protocol. A simpler one may work."""


def status_failure(
    error: openai.APIStatusError, message: str, model: ModelChoice, protocol: Protocol, offered: Callable[[], str]
) -> Exception:
    """Return the error to raise for a server's last answer. `message` is the server's own, without secrets."""
    status, body, subject = error.status_code, str(error.body), _model_at_host(model)
    if status in (401, 403):
        return InputError(f"{subject} refused the key ({status}: {message}). Check {model.key_variable}.")
    if status == 402 or (NO_CREDIT.search(body) and not TEMPORARY.search(body)):
        return InputError(f"{subject} has no quota or credit left ({message}). Add some, or name another model.")
    if status != 429 and TOO_LONG.search(body):
        fix = "Set model_config.context_tokens in config/agent_models.yaml to its context, or lower."
        return InputError(f"{subject} found the request too long ({message}). {fix}")
    if status == 400 and "/responses" in body and model.config.use_responses_api is False:
        return InputError(f"{subject} refused the request ({message}). Remove model_config.use_responses_api.")
    if status in (400, 404, 422, 500, 501) and (
        (protocol == "tools" and NO_TOOLS.match(body)) or (protocol == "schema" and NO_SCHEMA.search(body))
    ):
        return ProtocolRefused(message)
    if status == 404 or UNKNOWN_MODEL.search(body):
        return InputError(f"{subject} is unknown there ({message}). Check the model's name and the address.{offered()}")
    if status < 500 and status not in (408, 409, 429):
        return DatavetError(f"{subject} refused the request ({status}: {message}).")
    problem = f"answered {status}: {message}{'' if message.endswith(('.', '?')) else '.'}"
    if (pause := retry_after_seconds(error.response.headers.get("retry-after", ""))) > MAX_RETRY_AFTER:
        problem += f" It asks for a pause of {pause:.0f} s."
    return _outage(model, problem, GatewayOutage if isinstance(error, GatewayError) else Outage)


def deadline_failure(event: openai.RetryEvent, model: ModelChoice, timeout: float) -> Outage:
    """Return the error to raise for an attempt that there was no time left to retry."""
    if event.reason == "timeout":
        return timeout_failure(model, timeout)
    if event.reason == "connection":
        return connection_failure(model)
    return _outage(model, f"answered {event.status_code}, and the agent has no time left to wait for a retry.")


def timeout_failure(model: ModelChoice, seconds: float) -> Outage:
    return _outage(model, f"did not answer within {seconds:.0f} s (model_config.timeout).")


def connection_failure(model: ModelChoice) -> Outage:
    return _outage(model, "cannot be reached. Is the server running, and is the address right?")


def invalid_completion_failure(model: ModelChoice) -> Outage:
    return _outage(model, "sent something that is not a chat completion. Does the address end in /v1?", GatewayOutage)


def _outage(model: ModelChoice, problem: str, kind: type[Outage] = Outage) -> Outage:
    return kind(f"{_model_at_host(model)} {problem}")


def _model_at_host(model: ModelChoice) -> str:
    return f"The model {model.name} at {model.host}"

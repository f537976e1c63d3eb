"""From a failed model call to the error that says what happened and what to do."""

import re
from collections.abc import Callable

import openai

from datavet.agents.llm.chat import GatewayError
from datavet.agents.llm.models import ModelChoice, Protocol
from datavet.agents.llm.ollama import how_to_widen
from datavet.agents.llm.profiles import may_be_a_gateway
from datavet.agents.llm.retries import MAX_RETRY_AFTER, GatewayOutage, retry_after_seconds
from datavet.errors import DatavetError, InputError, Outage
from datavet.text.formatting import numeral
from datavet.text.translation import _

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
    if 300 <= status < 400:
        problem = _(
            "redirects to another server, which was sent nothing. If you trust that server, give its address instead."
        )
        return InputError(f"{subject} {problem}")
    if status in (401, 403):
        return InputError(
            _(
                "{subject} refused the key ({status}: {detail}). Check {key_variable}.",
                subject=subject,
                status=status,
                detail=message,
                key_variable=model.key_variable,
            )
        )
    if status == 402 or (NO_CREDIT.search(body) and not TEMPORARY.search(body)):
        return InputError(
            _(
                "{subject} has no quota or credit left ({detail}). Add some, or name another model.",
                subject=subject,
                detail=message,
            )
        )
    if status != 429 and TOO_LONG.search(body):
        fix = _("Set model_config.context_tokens in config/agent_models.yaml to its context, or lower.")
        fix = how_to_widen(model) if model.is_on_ollama else fix
        return InputError(
            _("{subject} found the request too long ({detail}). {fix}", subject=subject, detail=message, fix=fix)
        )
    if status == 400 and "/responses" in body and model.config.use_responses_api is False:
        return InputError(
            _(
                "{subject} refused the request ({detail}). Remove model_config.use_responses_api.",
                subject=subject,
                detail=message,
            )
        )
    if status in (400, 404, 422, 500, 501) and (
        (protocol == "tools" and NO_TOOLS.match(body)) or (protocol == "schema" and NO_SCHEMA.search(body))
    ):
        return ProtocolRefused(message)
    if status == 404 or UNKNOWN_MODEL.search(body):
        return InputError(
            _(
                "{subject} is unknown there ({detail}). Check the model's name and the address.{offered}",
                subject=subject,
                detail=message,
                offered=offered(),
            )
        )
    if status < 500 and status not in (408, 409, 429):
        refused = _(
            "{subject} refused the request ({status}: {detail}).", subject=subject, status=status, detail=message
        )
        if status in (400, 422) and may_be_a_gateway(model):
            refused += " " + _(
                "If that is a gateway to DeepSeek, Gemini or Mistral, set model_config.profile in "
                "config/agent_models.yaml to deepseek, google or mistral."
            )
        return DatavetError(refused)
    problem = _("answered {status}: {detail}", status=status, detail=message)
    if not message.endswith((".", "?")):
        problem += "."
    if (pause := retry_after_seconds(error.response.headers.get("retry-after", ""))) > MAX_RETRY_AFTER:
        problem += " " + _("It asks for a pause of {seconds} s.", seconds=round(pause))
    return _outage(model, problem, GatewayOutage if isinstance(error, GatewayError) else Outage)


def cut_prompt_failure(model: ModelChoice, counted: int) -> InputError:
    return InputError(
        _(
            "{subject} read only {counted} tokens of a longer prompt, so its reply was not used. {fix}",
            subject=_model_at_host(model),
            counted=numeral(counted),
            fix=how_to_widen(model),
        )
    )


def deadline_failure(event: openai.RetryEvent, model: ModelChoice, timeout: float) -> Outage:
    """Return the error to raise for an attempt that there was no time left to retry."""
    if event.reason == "timeout":
        return timeout_failure(model, timeout)
    if event.reason == "connection":
        return connection_failure(model)
    return _outage(
        model,
        _("answered {status_code}, and the agent has no time left to wait for a retry.", status_code=event.status_code),
    )


def timeout_failure(model: ModelChoice, seconds: float) -> Outage:
    return _outage(
        model, _("did not answer within {seconds} s (model_config.timeout).", seconds=numeral(seconds, ".0f"))
    )


def connection_failure(model: ModelChoice) -> Outage:
    return _outage(model, _("cannot be reached. Is the server running, and is the address right?"))


def invalid_completion_failure(model: ModelChoice) -> Outage:
    return _outage(
        model, _("sent something that is not a chat completion. Does the address end in /v1?"), GatewayOutage
    )


def _outage(model: ModelChoice, problem: str, kind: type[Outage] = Outage) -> Outage:
    return kind(f"{_model_at_host(model)} {problem}")


def _model_at_host(model: ModelChoice) -> str:
    return _("The model {name} at {host}", name=model.name, host=model.host)

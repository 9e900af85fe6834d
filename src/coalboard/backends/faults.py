"""Builds the error for each way in which a call fails, with its mend and whether to retry."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from coalboard.backends.endpoint import Endpoint
from coalboard.backends.options import known_keys
from coalboard.errors import ModelError
from coalboard.text import inert

MAX_REPLY_BYTES = 4 * 2**20

_QUOTED_CHARACTERS = 300
_BAD_KEY = re.compile(r"(?i)api.key.(not valid|invalid|expired)|(invalid|incorrect).api.key")
_NO_CREDIT = re.compile(r"(?i)insufficient_quota|credit balance is too low")
_NO_MODEL = re.compile(r"(?i)model_not_found|decommissioned|(invalid|not a valid) model")
_OVERFLOW = re.compile(
    r"(?i)context.(length|window|size|limit)|prompt is too long|exceeds the maximum number of tok"
)
# Vendors quote a refused key with its middle starred out.
_KEY_SHAPE = re.compile(r"\b(sk-|AIza)[\w*.-]{8,}")
_ONLY_ERROR = re.compile(r'\s*\{\s*"error":\s*(\{|"[^"])')
_ERROR_CODE = re.compile(r'"code":\s*([45]\d\d)\b')
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')


def of_status(endpoint: Endpoint, status: int, headers: Mapping[str, str], body: str) -> ModelError:
    """Returns the error for an HTTP status other than success."""
    said = f"(HTTP {status}: {quote(_message_in(body), endpoint.key) or 'no message'})."
    host = endpoint.host
    if status == 402 or _NO_CREDIT.search(body):
        return ModelError(f"The account at {host} is out of credit {said}", "Add credit to it.")
    if status == 413 or (status != 429 and _OVERFLOW.search(body)):
        return overflow(said)
    if status == 429 or status >= 500:
        trouble = "is limiting the rate of calls" if status == 429 else "is overloaded or failing"
        return ModelError(
            f"{host} {trouble} {said}",
            "Wait, then run again.",
            retryable=True,
            retry_after=_retry_after(headers, body),
        )
    if status == 401 or _BAD_KEY.search(body):
        trouble = "rejected the API key" if endpoint.key else "wants an API key"
        return ModelError(
            f"{host} {trouble} {said}", f"Set a valid one in {endpoint.key_variable}."
        )
    if status in (404, 410) or _NO_MODEL.search(body):
        return ModelError(
            f"{host} does not serve this model: it is unknown or retired {said}",
            endpoint.unknown_model_mend,
        )
    if status == 403:
        return ModelError(
            f"{host} denied access {said}",
            f"Check that the key in {endpoint.key_variable} may use this model.",
        )
    if 300 <= status < 400:
        return ModelError(
            f"{host} redirected the call, and redirects are not followed {said}",
            "Give the final address in --base-url.",
        )
    return ModelError(f"{host} refused the request {said}", "Check the model's name and limits.")


def error_in_body(endpoint: Endpoint, headers: Mapping[str, str], body: str) -> ModelError | None:
    """Returns the error that a gateway put in the body of a status 200, or None."""
    return _billed(endpoint, 200, headers, body) if _ONLY_ERROR.match(body) else None


def failed_midway(endpoint: Endpoint, details: object) -> ModelError:
    """Returns the error for a reply that its provider broke off after the status 200 was sent."""
    body = json.dumps({"error": details or "the provider failed during the reply"})
    return _billed(endpoint, 502, {}, body)


def _billed(endpoint: Endpoint, default: int, headers: Mapping[str, str], body: str) -> ModelError:
    """Returns a billed error for the status that the body names, or else for `default`."""
    code = _ERROR_CODE.search(body)
    error = of_status(endpoint, int(code[1]) if code else default, headers, body)
    error.billed = True
    return error


def overflow(said: str) -> ModelError:
    return ModelError(
        f"The prompt does not fit the model's context {said}",
        "Give it less at once, or use a model with a larger context.",
    )


def timed_out(who: str, seconds: float) -> ModelError:
    return ModelError(
        f"The call to {who} timed out: no whole reply within {seconds:.3g} s.",
        "Raise --max-time, or use a faster model.",
        billed=True,
    )


def too_large(who: str) -> ModelError:
    return ModelError(
        f"The reply from {who} is over the limit of {MAX_REPLY_BYTES:,} bytes.",
        "Use a server that honours the output limit.",
        billed=True,
    )


def malformed(who: str, detail: str) -> ModelError:
    return ModelError(
        f"The reply from {who} is malformed ({detail}).",
        "Check that it speaks the format of the back end that you named.",
        billed=True,
    )


def closed(who: str) -> ModelError:
    """Returns the error for a call that was stopped because its model was closed."""
    return ModelError(f"The call to {who} was stopped.", "Resume the run.", billed=True)


def quote(text: str, key: str = "") -> str:
    """Returns a service's own words, on one short line, without any key that it echoed."""
    for secret in sorted(filter(None, {key, *known_keys()}), key=len, reverse=True):
        text = text.replace(secret, "[key]")
    line = " ".join(_KEY_SHAPE.sub("[key]", text).split())
    return inert(line[:_QUOTED_CHARACTERS]).rstrip(".")


def _message_in(body: str) -> str:
    try:
        found = json.loads(body)
    except (ValueError, RecursionError):
        return body
    for name in ("error", "message"):
        if isinstance(found, dict):
            found = found.get(name, found)
    return found if isinstance(found, str) else body


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    """Returns the seconds to wait, from a Retry-After header or from Google's error details."""
    in_body = _RETRY_DELAY.search(body)
    value = headers.get("retry-after") or (in_body[1] if in_body else "")
    try:
        seconds = float(value)
    except ValueError:
        try:
            date = parsedate_to_datetime(value)
        except (ValueError, OverflowError):
            return None
        seconds = (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return max(seconds, 0.0) if math.isfinite(seconds) else None

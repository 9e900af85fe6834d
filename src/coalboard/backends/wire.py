"""The HTTP client under every back end, the vendors' SDKs included.

It decides what leaves the machine and how much comes back, and turns each failure into a
ModelError before an SDK can retry it or word it in its own way.
"""

import json
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from decimal import Decimal
from typing import Any, NamedTuple

import httpx2

from coalboard.backends import faults
from coalboard.backends.endpoint import Endpoint
from coalboard.errors import InputError, ModelError

FillGaps = Callable[[dict[str, Any]], dict[str, Any]]
"""Adds to a reply what a strict client needs and lax servers omit. Raises if it is no reply."""

_CONNECT_SECONDS = 15
# The SDKs add headers from the environment, which may hold secrets that are meant for others.
_ALLOWED_HEADERS = ("accept", "content-type", "user-agent", "anthropic-version", "anthropic-beta")

REPORTED_COSTS: ContextVar[list[Decimal]] = ContextVar("reported_costs")
"""Collects the dollars that a gateway states for the current call. The SDKs would drop them."""


class RawResponse(NamedTuple):
    status: int
    headers: Mapping[str, str]
    text: str


class Wire(httpx2.AsyncClient):
    """An HTTP client for one endpoint. It sets the headers and the key, whoever calls it."""

    def __init__(self, endpoint: Endpoint, fill_gaps: FillGaps = dict) -> None:
        try:
            super().__init__(
                timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
                limits=httpx2.Limits(max_connections=None, max_keepalive_connections=0),
                # A proxy cannot reach this machine's loopback, and should not see its traffic.
                trust_env=not endpoint.is_loopback,
            )
        except (ImportError, OSError, ValueError, httpx2.InvalidURL) as error:
            raise InputError(
                f"The proxy or certificate settings cannot be used ({type(error).__name__}).",
                "Check HTTPS_PROXY, ALL_PROXY, NO_PROXY and SSL_CERT_FILE.",
            ) from None
        self.endpoint = endpoint
        self._fill_gaps = fill_gaps
        self.rehearsal: object = None
        """While this is set, it is the answer to every request, and nothing is sent."""

    async def post_json(self, path: str, body: object) -> Any:
        """Posts to a path under the endpoint, and returns the reply's JSON."""
        return (await self.post(self.endpoint.url + path, json=body)).json()

    async def send(self, request: httpx2.Request, **_options: Any) -> httpx2.Response:
        if self.rehearsal is not None:
            return httpx2.Response(200, json=self.rehearsal, request=request)
        status, headers, text = await self.exchange(request, json.loads(await request.aread()))
        if not 200 <= status < 300:
            raise faults.of_status(self.endpoint, status, headers, text)
        if fault := faults.error_in_body(self.endpoint, headers, text):
            raise fault
        return self._incoming(text, request)

    async def exchange(self, request: httpx2.Request, body: dict[str, Any]) -> RawResponse:
        """Gets the server's answer. A subclass adapts the request to its service here."""
        return await self.transmit(request, body)

    async def transmit(
        self,
        request: httpx2.Request,
        body: dict[str, Any],
        url: str | None = None,
        on_bytes: Callable[[], None] = lambda: None,
    ) -> RawResponse:
        """Sends one HTTP request with this body, and returns whatever status it gets."""
        host = self.endpoint.host
        try:
            response = await super().send(self._outgoing(request, body, url), stream=True)
            text = await self._read(response, on_bytes)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise ModelError(
                f"Cannot connect to {host}: the connection was refused or failed "
                f"({self._describe(error)}).",
                self.endpoint.unreachable_mend,
            ) from None
        except httpx2.TransportError as error:
            raise ModelError(
                f"The connection to {host} broke during the call ({self._describe(error)}).",
                "Run again; if it keeps breaking, check the server's log.",
                billed=True,
            ) from None
        return RawResponse(response.status_code, response.headers, text)

    def _outgoing(self, request: httpx2.Request, body: object, url: str | None) -> httpx2.Request:
        """Returns the request with only the allowed headers, and with the endpoint's key."""
        version = {"api-version": self.endpoint.api_version} if self.endpoint.api_version else {}
        kept = {name: request.headers[name] for name in _ALLOWED_HEADERS if name in request.headers}
        return httpx2.Request(
            request.method,
            httpx2.URL(url or request.url).copy_merge_params(version),
            headers={**kept, "accept-encoding": "identity", **self.endpoint.credentials()},
            content=json.dumps(body, ensure_ascii=False).encode(),
            extensions={"timeout": self.timeout.as_dict()},
        )

    async def _read(self, response: httpx2.Response, on_bytes: Callable[[], None]) -> str:
        body = bytearray()
        try:
            async for chunk in response.aiter_bytes():
                on_bytes()
                body += chunk
                if len(body) > faults.MAX_REPLY_BYTES:
                    raise faults.too_large(self.endpoint.host)
        finally:
            await response.aclose()
        return body.decode("utf-8-sig", errors="replace")

    def _incoming(self, body: str, request: httpx2.Request) -> httpx2.Response:
        """Notes the stated cost, and returns the reply with its gaps filled for the client."""
        try:
            reply = json.loads(body)
            REPORTED_COSTS.get([]).extend(_costs_in(reply.get("usage") or {}))
            content = json.dumps(self._fill_gaps(reply))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            opening = faults.quote(body, self.endpoint.key) or "it is empty"
            raise faults.malformed(self.endpoint.host, opening) from None
        headers = {"content-type": "application/json"}
        return httpx2.Response(200, headers=headers, content=content, request=request)

    def _describe(self, error: Exception) -> str:
        return faults.quote(str(error), self.endpoint.key) or type(error).__name__


def _costs_in(usage: dict[str, Any]) -> list[Decimal]:
    """Returns the dollars that OpenRouter states, with the provider's for a user's own key."""
    costs = [usage.get("cost")]
    if usage.get("is_byok"):
        costs.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    known = [Decimal(str(cost)) for cost in costs if type(cost) in (int, float)]
    return known if len(known) == len(costs) else []

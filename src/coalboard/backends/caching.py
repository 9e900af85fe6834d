"""Orders calls so that they use Anthropic's prompt cache.

The cache holds a prefix only once a response has begun. So the first call with a long prefix is
streamed, and the others wait for its first bytes.
"""

import asyncio
import json
import time
from contextlib import suppress
from typing import Any

import httpx2

from coalboard.backends import faults
from coalboard.backends.endpoint import Endpoint
from coalboard.backends.wire import FillGaps, RawResponse, Wire

# About 1,024 tokens: most models cache nothing shorter.
_SHORTEST_CACHED = 4_096
_CACHE_SECONDS = 300
_LONGEST_WAIT_SECONDS = 15


class CachingWire(Wire):
    def __init__(self, endpoint: Endpoint, fill_gaps: FillGaps = dict) -> None:
        super().__init__(endpoint, fill_gaps)
        self._prefixes: dict[int, tuple[asyncio.Event, float]] = {}
        """By a prefix's hash: whether a response to it has begun, and when it was last sent."""

    async def exchange(self, request: httpx2.Request, body: dict[str, Any]) -> RawResponse:
        opening = body["messages"][0]["content"][0]
        if "cache_control" not in opening or len(opening["text"]) < _SHORTEST_CACHED:
            return await self.transmit(request, body)
        key, now = hash(opening["text"]), time.monotonic()
        self._prefixes = {k: v for k, v in self._prefixes.items() if now - v[1] < _CACHE_SECONDS}
        is_first = key not in self._prefixes
        begun = asyncio.Event() if is_first else self._prefixes[key][0]
        self._prefixes[key] = begun, now
        if not is_first:
            with suppress(TimeoutError):
                await asyncio.wait_for(begun.wait(), _LONGEST_WAIT_SECONDS)
            return await self.transmit(request, body)
        try:
            answer = await self.transmit(request, body | {"stream": True}, on_bytes=begun.set)
        finally:
            begun.set()
        if answer.status != 200:
            self._prefixes.pop(key, None)
        if "event-stream" not in answer.headers.get("content-type", ""):
            return answer
        return answer._replace(text=json.dumps(self._message_in_stream(answer.text)))

    def _message_in_stream(self, stream: str) -> dict[str, Any]:
        """Returns the message that a stream of events adds up to, with its text alone."""
        message: dict[str, Any] = {}
        texts = []
        for line in stream.split("\n"):
            event = json.loads(line[5:]) if line.startswith("data:") else {}
            match event.get("type"):
                case "message_start":
                    message = event["message"]
                case "content_block_start" | "content_block_delta":
                    texts.append((event.get("delta") or event["content_block"]).get("text", ""))
                case "message_delta":
                    counts = {k: v for k, v in (event.get("usage") or {}).items() if v is not None}
                    message |= event["delta"] | {"usage": (message.get("usage") or {}) | counts}
                case "message_stop":
                    text = "".join(texts)
                    return message | {"content": [{"type": "text", "text": text}] if text else []}
                case "error":
                    raise faults.failed_midway(self.endpoint, event.get("error"))
        raise faults.malformed(self.endpoint.host, "the stream ended early")

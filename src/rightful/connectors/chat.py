"""A model behind an OpenAI-compatible `chat/completions` endpoint."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx

from rightful.connectors.models import RESPONSE_SCHEMA, Completion, Messages
from rightful.core.errors import BadInput, StorageFailure

MAX_BODY_BYTES = 1 << 20
_FORM = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": RESPONSE_SCHEMA}}


class ChatModel:
    """`timeout` is in seconds, for the whole exchange. `options`, such as `temperature`, join the request.

    A redirect is not followed and a failure is not retried, so the packet and the key go to this address, once.
    """

    def __init__(
        self,
        url: str,
        model: str,
        *,
        key: str | None = None,
        timeout: float = 60,
        structured: bool = True,
        **options: Any,
    ) -> None:
        try:
            base = httpx.URL(url)
        except httpx.InvalidURL:
            base = httpx.URL()
        if base.scheme not in ("http", "https") or not base.host:
            raise BadInput("bad-url", "The endpoint is an address such as http://127.0.0.1:8080/v1.")
        if not timeout > 0:
            raise BadInput("bad-limit", f"The timeout is more than 0 seconds, not {timeout}.")
        if key and not (key.isascii() and key.isprintable() and " " not in key):
            raise BadInput("bad-key", "The model's key holds a space, a line break or a letter outside ASCII.")
        path = base.path.rstrip("/").removesuffix("/chat/completions")
        self.route, self._url, self._timeout = model, base.copy_with(path=f"{path}/chat/completions"), timeout
        self._key, self._options = key, {**({"response_format": _FORM} if structured else {}), **options}

    def complete(self, messages: Messages) -> Completion:
        # httpx's own timeouts start again with each byte. A task can be cancelled, and the caller may have a loop.
        with ThreadPoolExecutor(1) as thread:
            status, body = thread.submit(asyncio.run, self._post(messages)).result()
        if status != httpx.codes.OK:
            said = body.decode(errors="replace").replace(self._key or "\0", "…")
            raise self._failure("model-failed", f"answered {status}: {said[:300]!a}.")
        try:
            reply = json.loads(body)
            route, text = reply["model"], reply["choices"][0]["message"].get("content") or ""
            tokens = (reply.get("usage") or {}).get("total_tokens")
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            route = text = tokens = None
        if not (isinstance(route, str) and isinstance(text, str)):
            raise self._failure("model-failed", "did not answer with a chat completion. Check the address.")
        return Completion(route, text, tokens if type(tokens) is int and 0 <= tokens < 1 << 32 else None)

    async def _post(self, messages: Messages) -> tuple[int, bytes]:
        request, body = {**self._options, "model": self.route, "messages": list(messages)}, bytearray()
        headers = {"Accept-Encoding": "identity", **({"Authorization": f"Bearer {self._key}"} if self._key else {})}
        try:
            async with (
                asyncio.timeout(self._timeout),
                httpx.AsyncClient(timeout=None) as client,
                client.stream("POST", self._url, json=request, headers=headers) as response,
            ):
                async for chunk in response.aiter_raw():
                    body += chunk
                    if len(body) > MAX_BODY_BYTES:
                        raise self._failure("model-failed", f"sent more than {MAX_BODY_BYTES:,} bytes.")
        except TimeoutError:
            raise self._failure("model-timeout", f"did not finish within {self._timeout:g} s.") from None
        except httpx.HTTPError as error:
            raise self._failure("model-failed", f"could not be reached: {error}.") from None
        return response.status_code, bytes(body)

    def _failure(self, code: str, what: str) -> StorageFailure:
        return StorageFailure(code, f"The model at {self._url.netloc.decode()} {what} Nothing was written.")

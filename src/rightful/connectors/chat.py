"""A model behind an OpenAI-compatible `chat/completions` endpoint.

A redirect is not followed and a failure is not retried, so the packet and the key go to one address, once.
"""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import httpx

from rightful.connectors.models import RESPONSE_SCHEMA, Completion, Messages
from rightful.core.errors import BadInput, StorageFailure

MAX_BODY_BYTES = 1 << 20

_PATH = "/chat/completions"
_RESPONSE_FORMAT = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": RESPONSE_SCHEMA}}
_QUOTED_CHARACTERS = 300
_TOKEN_COUNTS = range(1 << 32)


class ChatModel:
    """A model that is reached over HTTP.

    Args:
        url: The endpoint, such as `http://127.0.0.1:8080/v1`.
        model: The model's name, exactly as the endpoint reports it in its replies.
        key: An API key, which is sent as a bearer token.
        timeout: The seconds that one whole exchange may take.
        structured: Whether to send the JSON Schema of a reply. Turn it off for an endpoint that takes none.
        **options: Further members of each request, such as `temperature`.

    Attributes:
        route: The model's name.

    Raises:
        BadInput: The address, the timeout or the key cannot be used.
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
        self._url = _completions_url(url)
        if not timeout > 0:  # Written this way to refuse NaN too.
            raise BadInput("bad-limit", f"The timeout is more than 0 seconds, not {timeout}.")
        if key and not _fits_in_header(key):
            raise BadInput("bad-key", "The model's key holds a space, a line break or a letter outside ASCII.")
        self.route = model
        self._timeout = timeout
        self._key = key
        self._options = options
        if structured:
            self._options = {"response_format": _RESPONSE_FORMAT, **options}

    def complete(self, messages: Messages) -> Completion:
        """Send the messages to the endpoint, and wait for the reply.

        Args:
            messages: The request.

        Returns:
            The first choice of the reply.

        Raises:
            StorageFailure: The endpoint was out of reach or too slow, or did not send a chat completion.
        """
        # httpx's own timeouts start again with each byte, while an asyncio task can be cancelled at a deadline.
        # The task gets a thread of its own because the caller may already be running an event loop.
        with ThreadPoolExecutor(max_workers=1) as thread:
            status, body = thread.submit(asyncio.run, self._post(messages)).result()
        if status != httpx.codes.OK:
            raise self._failure("model-failed", f"answered {status}: {self._quote(body)}.")
        completion = _parse_completion(body)
        if completion is None:
            raise self._failure("model-failed", "did not answer with a chat completion. Check the address.")
        return completion

    async def _post(self, messages: Messages) -> tuple[int, bytes]:
        """Make the request, and return the status and the body of the response."""
        request = {**self._options, "model": self.route, "messages": list(messages)}
        # The limit on the body's size would mean little if the body were compressed.
        headers = {"Accept-Encoding": "identity"}
        if self._key:
            headers["Authorization"] = f"Bearer {self._key}"
        try:
            async with (
                asyncio.timeout(self._timeout),
                httpx.AsyncClient(timeout=None) as client,
                client.stream("POST", self._url, json=request, headers=headers) as response,
            ):
                body = await self._read_body(response)
        except TimeoutError:
            raise self._failure("model-timeout", f"did not finish within {self._timeout:g} s.") from None
        except httpx.HTTPError as error:
            raise self._failure("model-failed", f"could not be reached: {error}.") from None
        return response.status_code, body

    async def _read_body(self, response: httpx.Response) -> bytes:
        body = bytearray()
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > MAX_BODY_BYTES:
                raise self._failure("model-failed", f"sent more than {MAX_BODY_BYTES:,} bytes.")
        return bytes(body)

    def _quote(self, body: bytes) -> str:
        """Quote the start of an error's body, without the key, which some endpoints repeat in it."""
        text = body.decode(errors="replace")
        text = text.replace(self._key or "\0", "…")
        return ascii(text[:_QUOTED_CHARACTERS])

    def _failure(self, code: str, problem: str) -> StorageFailure:
        return StorageFailure(code, f"The model at {self._url.netloc.decode()} {problem} Nothing was written.")


def _completions_url(url: str) -> httpx.URL:
    """Return the address to post to, whether or not `url` already ends in `/chat/completions`."""
    try:
        base = httpx.URL(url)
    except httpx.InvalidURL:
        base = None
    if base is None or base.scheme not in ("http", "https") or not base.host:
        raise BadInput("bad-url", "The endpoint is an address such as http://127.0.0.1:8080/v1.")
    base_path = base.path.rstrip("/").removesuffix(_PATH)
    return base.copy_with(path=base_path + _PATH)


def _fits_in_header(key: str) -> bool:
    return key.isascii() and key.isprintable() and " " not in key


def _parse_completion(body: bytes) -> Completion | None:
    """Read a response's body, or return None if it is no chat completion."""
    try:
        reply = json.loads(body)
        route = reply["model"]
        text = reply["choices"][0]["message"].get("content") or ""
        usage = reply.get("usage") or {}
        tokens = usage.get("total_tokens")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    if not isinstance(route, str) or not isinstance(text, str):
        return None
    if type(tokens) is not int or tokens not in _TOKEN_COUNTS:
        tokens = None
    return Completion(route=route, text=text, tokens=tokens)

"""Posting a call to a webhook. The call is only in the body, and a secret is in no result and no message."""

import json
import os

import httpx

from rightful.core.redaction import HIDDEN
from rightful.gate.clauses.handler import Webhook, is_loopback, problem_with_url
from rightful.gate.dispatch.threads import HandlerFailed
from rightful.gate.results import NotSent

MAX_REPLY_BYTES = 1 << 20
_SHORTEST_SECRET_PART = 8
"""A shorter part of a secret address, such as the path `/`, is not looked for in replies."""


class Endpoint:
    """A webhook, with what its environment variables hold.

    Raises:
        BadInput: One of them is not set, or cannot be used.
    """

    def __init__(self, webhook: Webhook, *, timeout: float) -> None:
        self._webhook = webhook
        self._secrets: list[str] = []
        self._url = self._read_url()
        # A packed reply could unpack to any size.
        self._headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
        if webhook.token_from:
            self._headers["Authorization"] = f"Bearer {self._secret('token-from', webhook.token_from)}"
        for name, header in webhook.headers_from.items():
            self._headers[name] = self._secret("headers-from", header.variable)
        # Connecting gives up before the handler does, while it is still known that nothing was sent.
        self._timeout = httpx.Timeout(None, connect=timeout / 2)
        self._tls = httpx.create_ssl_context()

    def _read_url(self) -> httpx.URL:
        webhook = self._webhook
        text = webhook.url or self._secret("url-from", webhook.url_from or "")
        key = "url" if webhook.url else "url-from"
        if problem := problem_with_url(text):
            raise webhook.error(key, f"what it holds {problem}")
        try:
            url = httpx.URL(text)
        except httpx.InvalidURL:
            raise webhook.error(key, "this is not a valid address.") from None
        if webhook.url_from:
            parts = [url.raw_path.decode(), url.path, url.password, *url.params.values()]
            self._secrets += [part for part in parts if len(part) >= _SHORTEST_SECRET_PART]
        return url

    def _secret(self, key: str, variable: str) -> str:
        value = os.environ.get(variable, "").strip()
        if not value:
            raise self._webhook.error(key, f"the environment variable {variable} is not set. Set it.")
        if not (value.isascii() and value.isprintable()):
            raise self._webhook.error(key, f"{variable} must hold one line of printable ASCII.")
        self._secrets.append(value)
        return value

    async def post(self, body: bytes, *, idempotency_key: str) -> str:
        """Send one request, and return the text of its reply.

        Raises:
            NotSent: There was no connection.
            HandlerFailed: The request may have arrived, but there was no reply with a status of 2xx.
        """
        headers = self._headers | {"Idempotency-Key": idempotency_key}
        # A connection that is kept could break between two calls, and it would be unknown whether the second was sent.
        client = httpx.AsyncClient(
            timeout=self._timeout, verify=self._tls, follow_redirects=False, trust_env=not is_loopback(self._url.host)
        )
        try:
            async with client, client.stream("POST", self._url, content=body, headers=headers) as response:
                if not response.is_success:
                    advice = " No redirect is followed." if response.is_redirect else ""
                    raise HandlerFailed(f"The webhook answered with the status {response.status_code}.{advice}")
                reply = await _read_reply(response)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            reason = self._without_secrets(str(error)) or "no answer"
            raise NotSent(f"There was no connection to the webhook ({reason}).") from None
        except httpx.HTTPError as error:
            raise HandlerFailed(f"The connection to the webhook broke ({type(error).__name__}).") from None
        return self._without_secrets(reply.decode(errors="replace"))

    def _without_secrets(self, text: str) -> str:
        for secret in sorted(self._secrets, key=len, reverse=True):
            in_json = json.dumps(secret)[1:-1]
            for spelling in (secret, in_json, in_json.replace("/", "\\/")):
                text = text.replace(spelling, HIDDEN)
        return text


async def _read_reply(response: httpx.Response) -> bytes:
    reply = bytearray()
    async for chunk in response.aiter_raw():
        reply += chunk
        if len(reply) > MAX_REPLY_BYTES:
            raise HandlerFailed(f"The webhook's reply is longer than {MAX_REPLY_BYTES:,} bytes.")
    return bytes(reply)

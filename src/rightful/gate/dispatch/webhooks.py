"""Posting a call or a notification to a webhook. It is only in the body. No secret is in a result, message or log.

A post is signed as the Standard Webhooks specification says, so a receiver can check it with that project's libraries.
"""

import base64
import hmac
import json
import logging
import os
import re
import time
from contextlib import suppress
from contextvars import ContextVar

import httpx

from rightful.core.redaction import HIDDEN
from rightful.gate.clauses.handler import Webhook, is_loopback, problem_with_url
from rightful.gate.dispatch.threads import HandlerFailed
from rightful.gate.results import NotSent

MAX_REPLY_BYTES = 1 << 20
_SHORTEST_SECRET_PART = 8
"""A shorter part of a secret address, such as the path `/`, is not looked for in replies."""
_SHORTEST_KEY_BYTES = 24
_LONGEST_RETRY_AFTER = 3600

# httpx logs each request's address, and httpcore its host and the reply's headers.
_posting_to_secret: ContextVar[bool] = ContextVar("posting_to_secret", default=False)
for _logger in ("httpx", "httpcore.connection", "httpcore.http11", "httpcore.proxy", "httpcore.socks"):
    logging.getLogger(_logger).addFilter(lambda _: not _posting_to_secret.get())


class Refused(HandlerFailed):
    """A webhook answered with a status other than 2xx."""

    def __init__(self, response: httpx.Response) -> None:
        advice = " No redirect is followed." if response.is_redirect else ""
        super().__init__(f"The webhook answered with the status {response.status_code}.{advice}")
        self.retry_after = 0
        """The seconds that its `Retry-After` asks for, up to an hour."""
        if asked := re.fullmatch("[0-9]{1,9}", response.headers.get("Retry-After", "")):
            self.retry_after = min(int(asked[0]), _LONGEST_RETRY_AFTER)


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
        self._signing_key = self._read_signing_key(webhook.secret_from) if webhook.secret_from else None
        # Connecting gives up before the handler does, while it is still known that nothing was sent.
        self._timeout = httpx.Timeout(None, connect=timeout / 2)
        self._tls = httpx.create_ssl_context()

    def _read_url(self) -> httpx.URL:
        webhook = self._webhook
        text = webhook.url or self._secret("url-from", webhook.url_from or "")
        key = "url" if webhook.url else "url-from"
        if problem := problem_with_url(text):
            raise webhook.error(key, f"what {webhook.url_from or 'it'} holds {problem}")
        try:
            url = httpx.URL(text)
        except httpx.InvalidURL:
            raise webhook.error(key, "this is not a valid address.") from None
        if webhook.url_from:
            parts = [url.raw_path.decode(), url.path, url.password, *url.params.values()]
            self._secrets += [part for part in parts if len(part) >= _SHORTEST_SECRET_PART]
        return url

    def _read_signing_key(self, variable: str) -> bytes:
        encoded = self._secret("secret-from", variable).removeprefix("whsec_")
        key = b""
        with suppress(ValueError):
            key = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
        if len(key) < _SHORTEST_KEY_BYTES:
            problem = f"{variable} must hold {_SHORTEST_KEY_BYTES} or more random bytes in base64."
            raise self._webhook.error("secret-from", f"{problem} Make them with `openssl rand -base64 32`.")
        return key

    def fingerprint(self, *, salt: str) -> str:
        """Give a few digits that tell this address from others, and from which it cannot be worked out."""
        return hmac.digest(salt.encode(), str(self._url).encode(), "sha256")[:4].hex()

    def _signature_headers(self, body: bytes, message_id: str) -> dict[str, str]:
        if self._signing_key is None:
            return {}
        timestamp = str(int(time.time()))
        digest = hmac.digest(self._signing_key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
        signature = f"v1,{base64.b64encode(digest).decode()}"
        return {"webhook-id": message_id, "webhook-timestamp": timestamp, "webhook-signature": signature}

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
        headers = self._headers | {"Idempotency-Key": idempotency_key} | self._signature_headers(body, idempotency_key)
        # A connection that is kept could break between two calls, and it would be unknown whether the second was sent.
        client = httpx.AsyncClient(
            timeout=self._timeout, verify=self._tls, follow_redirects=False, trust_env=not is_loopback(self._url.host)
        )
        silence = _posting_to_secret.set(self._webhook.url_from is not None)
        try:
            async with client, client.stream("POST", self._url, content=body, headers=headers) as response:
                if not response.is_success:
                    raise Refused(response)
                reply = await _read_reply(response)
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            reason = self._without_secrets(str(error)) or "no answer"
            if self._webhook.url_from:
                reason = reason.replace(self._url.host, HIDDEN)
            raise NotSent(f"There was no connection to the webhook ({reason}).") from None
        except httpx.HTTPError as error:
            raise HandlerFailed(f"The connection to the webhook broke ({type(error).__name__}).") from None
        finally:
            _posting_to_secret.reset(silence)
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

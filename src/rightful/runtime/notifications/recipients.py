"""A callback and a webhook, as recipients of notifications. The words of a failure are stored, so hold no secret."""

import json
import traceback
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Protocol

from rightful.core.subprocess_runner import TimedOut
from rightful.gate.clauses.handler import Webhook
from rightful.gate.dispatch.threads import HandlerFailed, Runner
from rightful.gate.dispatch.webhooks import Endpoint, Refused
from rightful.gate.results import NotSent
from rightful.gate.values import as_json
from rightful.runtime.notifications.notification import Notification
from rightful.runtime.notifications.slack import slack_members

TIMEOUT_SECONDS = 15.0
_MAX_ARGUMENTS = 16_000
"""Arguments with more characters of JSON than this are left out of a webhook's `data`, lest it be refused for good."""


class NotDelivered(Exception):
    """A notification may not have arrived."""

    def __init__(self, problem: str, *, retry_after: float = 0) -> None:
        super().__init__(problem)
        self.retry_after = retry_after
        """The seconds for which the recipient has asked to be left alone."""


class Recipient(Protocol):
    """Where notifications go."""

    seconds_between: float
    """The pause after each delivery."""

    def deliver(self, notification: Notification) -> None:
        """Hand a notification over within `TIMEOUT_SECONDS`, or raise NotDelivered."""


class CallbackRecipient:
    """A Python function, sync or async."""

    seconds_between = 0.0

    def __init__(self, function: Callable[[Notification], object]) -> None:
        self._function = function
        self._runner = Runner()

    def deliver(self, notification: Notification) -> None:
        try:
            self._runner.run(partial(self._function, notification), TIMEOUT_SECONDS)
        except TimedOut:
            raise NotDelivered(f"The callback did not return in {TIMEOUT_SECONDS:g} s.") from None
        except Exception as error:
            # Its words may quote an address or an argument.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}, line {frame.lineno}"
            raise NotDelivered(f"The callback raised {type(error).__name__}, in {place}.") from None


class WebhookRecipient:
    """An address to which notifications are posted."""

    seconds_between = 1.0
    """Slack takes one message a second."""

    def __init__(self, webhook: Webhook) -> None:
        self.endpoint = Endpoint(webhook, timeout=TIMEOUT_SECONDS)
        self._runner = Runner()

    def deliver(self, notification: Notification) -> None:
        post = partial(self.endpoint.post, _body_of(notification), idempotency_key=notification.id)
        try:
            self._runner.run(post, TIMEOUT_SECONDS)
        except TimedOut:
            raise NotDelivered(f"The webhook did not answer in {TIMEOUT_SECONDS:g} s.") from None
        except Refused as refusal:
            raise NotDelivered(str(refusal), retry_after=refusal.retry_after) from None
        except (NotSent, HandlerFailed) as error:
            raise NotDelivered(str(error)) from None


def _body_of(notification: Notification) -> bytes:
    data = as_json(asdict(notification), "notification")
    if len(json.dumps(data["arguments"])) > _MAX_ARGUMENTS:
        data["arguments"] = None
    body = {"type": "request.waiting", "timestamp": data["time"], "data": data, **slack_members(notification)}
    return json.dumps(body).encode()

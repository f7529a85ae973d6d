"""`Ledger.notifications`. httpx is slow to import, so what sends is imported only when a notifier is made."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from rightful.core.errors import BadInput
from rightful.ledger.declarations.positions import Position
from rightful.ledger.declarations.table import Path, Source
from rightful.ledger.reasons import checked_name
from rightful.ledger.session import Session
from rightful.provenance.approvals.tally import WaitingTally
from rightful.runtime.notifications.deliveries import Delivery, read_deliveries
from rightful.runtime.notifications.notification import Notification, checked_public_url
from rightful.runtime.repeating import LOG

if TYPE_CHECKING:
    from rightful.runtime.notifications.notifier import Notifier
    from rightful.runtime.notifications.recipients import Recipient

URL_VARIABLE = "RIGHTFUL_NOTIFY_URL"
SECRET_VARIABLE = "RIGHTFUL_NOTIFY_SECRET"


class _Environment(Source):
    """Where a notifier's webhook is set. The user wrote no file, so an error names none of a policy's keys."""

    def error(self, path: Path, problem: str, position: Position | None = None) -> BadInput:
        return super().error((), problem)


class Notifications:
    """Makes notifiers, which tell people that a request waits, and says how their deliveries stand."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._tally = WaitingTally(session)

    def webhook(
        self,
        url_from: str = URL_VARIABLE,
        *,
        secret_from: str | None = None,
        public_url: str | None = None,
        arguments: bool = False,
    ) -> "Notifier":
        """Make a notifier that posts to a webhook, such as one of Slack's incoming webhooks.

        Args:
            url_from: The environment variable that holds the webhook's address.
            secret_from: The one that holds the secret with which posts are signed. By default RIGHTFUL_NOTIFY_SECRET,
                and if that is not set they are not signed.
            public_url: The address at which people reach the explorer. Without it, a notification has no link.
            arguments: Whether to send the arguments, without secrets, and the reason for asking.

        Returns:
            The notifier, which has sent nothing yet. It is named after a digest of the address.

        Raises:
            BadInput: A variable is not set or cannot be used, `public_url` is no address, or there is no store.
        """
        from rightful.gate.clauses.handler import Webhook, validate_webhook
        from rightful.runtime.notifications.recipients import WebhookRecipient

        if secret_from is None and SECRET_VARIABLE in os.environ:
            secret_from = SECRET_VARIABLE
        webhook = Webhook(url_from=url_from, secret_from=secret_from, written_in=_Environment("Notifications", {}))
        validate_webhook(webhook)
        recipient = WebhookRecipient(webhook)
        name = f"webhook-{recipient.endpoint.fingerprint(salt=self._session.journal().identity)}"
        if secret_from is None:
            LOG.info("Posts to %s are not signed, since %s is not set. Slack needs none.", name, SECRET_VARIABLE)
        return self._notifier(recipient, name=name, public_url=public_url, arguments=arguments)

    def callback(
        self,
        function: Callable[[Notification], object],
        *,
        name: str = "callback",
        public_url: str | None = None,
        arguments: bool = False,
    ) -> "Notifier":
        """Make a notifier that calls a function, on a thread of its own.

        Args:
            function: Takes a `Notification`, and may be async. If it raises or takes over 15 seconds, it is called
                again later.
            name: What the store knows it by. Each request goes to one of the callbacks that have the same name.
            public_url: As for `webhook`.
            arguments: As for `webhook`.

        Returns:
            The notifier, which has sent nothing yet.

        Raises:
            BadInput: The name is malformed, or `public_url` is no address.
        """
        from rightful.runtime.notifications.recipients import CallbackRecipient

        checked_name("notifier", name)
        return self._notifier(CallbackRecipient(function), name=name, public_url=public_url, arguments=arguments)

    def _notifier(self, recipient: "Recipient", *, name: str, public_url: str | None, arguments: bool) -> "Notifier":
        from rightful.runtime.notifications.notifier import Notifier

        address = None if public_url is None else checked_public_url(public_url)
        return Notifier(self._session, recipient, name=name, public_url=address, with_arguments=arguments)

    def failing(self) -> list[Delivery]:
        """List the notifications that have failed, and whose requests still wait.

        Returns:
            Those of `list` that have a `problem`.
        """
        return [delivery for delivery in self.list() if delivery.problem]

    def list(self) -> list[Delivery]:
        """List how the notifications of the waiting requests stand, whichever process sends them.

        Returns:
            A delivery for each request and recipient that has been tried, by request and then by recipient.
        """
        deliveries = read_deliveries(self._session.journal())
        if not deliveries:
            return []
        waiting = set(self._tally.requests())
        current = [delivery for delivery in deliveries if delivery.request in waiting]
        return sorted(current, key=lambda delivery: (delivery.request, delivery.recipient))

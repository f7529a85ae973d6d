"""What is told of a request. It leaves for other people's systems, so by default it has names and no values."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from rightful.core.display import printable
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.redaction import redacted, redacted_text
from rightful.gate.tool_names import public_name
from rightful.ledger.view import View
from rightful.provenance.approvals.kinds import RequestState, kind_of

_PUBLIC_URL = r"https?://([A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(:[0-9]{1,5})?"


@dataclass(frozen=True)
class Notification:
    """Word that a request waits for a person. As text, it is one line for them.

    Attributes:
        id: The IRI of the request, which `approve` and `deny` take. A repeat of the notification has the same.
        state: `queued`, `proposed` or `held` under a purpose, and `asked` for a call at the gate.
        entity: The entity's name, or the principal who made the call.
        purpose: The purpose's name and version, or `gate` for a call.
        action: The name of the action or the tool. A hold has none.
        role: The role that the approver must hold.
        time: When it was made. Under a purpose, this is by the entity's clock.
        expires: When it can no longer be answered, by the same clock.
        link: The address of the request's page, if the notifier has a `public_url`.
        arguments: The arguments, without secrets. None unless the notifier was asked for them.
        reason: Why a person is asked. It may quote the arguments, so it is None whenever they are.
    """

    id: str
    state: RequestState
    entity: str
    purpose: str
    action: str | None
    role: str
    time: datetime
    expires: datetime
    link: str | None
    arguments: dict[str, Any] | None
    reason: str | None

    def __str__(self) -> str:
        return f"{summary_of(self)} {self.link or how_to_find(self)}"


def summary_of(notification: Notification) -> str:
    """Say in one sentence what waits, and for whom."""
    what = notification.action or "A conflict"
    if notification.state == "asked":
        what += f", called by {notification.entity},"
    else:
        what += f" for {notification.entity}, {notification.state} under {notification.purpose},"
    return printable(f"{what} waits for a person with the role {notification.role}.")


def how_to_find(notification: Notification) -> str:
    """Say where a request is found when there is no link."""
    return f"It is {Iri(notification.id).short} in `rightful approvals list`."


def checked_public_url(url: str) -> str:
    """Return a server's public address without a last slash, or raise BadInput."""
    address = url.removesuffix("/")
    if not re.fullmatch(_PUBLIC_URL, address):
        message = "Give the public address as https://HOST or https://HOST:PORT, with no path and no password."
        raise BadInput("bad-public-url", message)
    return address


def notification_of(view: View, request: Iri[Any], *, public_url: str | None, with_arguments: bool) -> Notification:
    """Make the notification of a request."""
    record = view.record(request)
    kind = kind_of(record)
    assert kind is not None, "only requests are open"
    summary = kind.summary(view, record)
    link = None
    if public_url:
        link = f"{public_url}/approvals/{request.transaction}/{request.local}"
    arguments = None
    reason = None
    if with_arguments:
        # The store keeps a credential that a purpose reads, or that a policy calls `not-secret`.
        arguments = redacted(summary.arguments)
        reason = redacted_text(summary.reason)
    return Notification(
        id=str(request),
        state=summary.state,
        entity=redacted_text(summary.entity),
        purpose=summary.purpose,
        action=summary.action and public_name(summary.action),
        role=kind.terms(view, record).role,
        time=summary.time,
        expires=kind.expiry(record),
        link=link,
        arguments=arguments,
        reason=reason,
    )

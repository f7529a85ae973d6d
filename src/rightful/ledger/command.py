"""A command is all that a run may depend on, apart from the subjects that it reads. Time is part of it."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from rightful.journal.entries import ERASED, GONE, Body

canonical = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False).encode
"""One line of JSON that is the same for equal values. Unlike RFC 8785, it keeps integers of any size."""

FIRST_REVISION = 1
"""The revision of an entry that names none."""
_REVISION = "revision"


@dataclass(frozen=True, slots=True)
class Command:
    """A request to write to one subject.

    On that subject, the same `id` with the same `content` is a duplicate, and with other content a conflict.
    `receipt` says where and when the command arrived, and has no part in that comparison.
    """

    kind: str
    subject: str
    content: Mapping[str, Any]
    id: str | None = None
    receipt: Mapping[str, Any] = field(default_factory=dict)

    def content_text(self) -> str:
        return canonical([self.kind, self.subject, self.content, self.id])

    def receipt_text(self, revision: int) -> str:
        """Give the receipt as an entry stores it, with the revision of the logic that decided the command."""
        return canonical({**self.receipt, _REVISION: revision})

    @staticmethod
    def stored_in(body: Body) -> "Command":
        """Give an entry's command as it was submitted. The revision is the entry's, so it is left out."""
        if body == GONE:
            return Command("erased", ERASED, {})
        kind, subject, content, identifier = json.loads(body.content)
        receipt = json.loads(body.receipt)
        receipt.pop(_REVISION, None)
        return Command(kind, subject, content, identifier, receipt)


def stored_revision(body: Body) -> int:
    """Give the revision of its module's logic that decided an entry."""
    revision: int = json.loads(body.receipt).get(_REVISION, FIRST_REVISION)
    return revision


def received_at(time: datetime, **more: Any) -> dict[str, Any]:
    """The receipt of a command that arrives at this time."""
    return {"received": time.isoformat(), **more}


def salted_receipt(time: datetime) -> dict[str, Any]:
    """Give the receipt of a command whose entry may be erased on its own.

    Its subject's secret then stays, so only the salt keeps a guess at the content from being tested on its digests.
    """
    return received_at(time, salt=secrets.token_urlsafe(12))

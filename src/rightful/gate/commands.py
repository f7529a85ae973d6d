"""The kinds of command that the gate decides, each with the type of its content."""

from collections.abc import Mapping
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from rightful.ledger.command import CommandKind, SignedContent
from rightful.provenance.approvals.answers import AnswerContent

Label: TypeAlias = Literal["failure", "fine"]


class DecideContent(TypedDict):
    policy: str
    """The policy's version."""
    call: Mapping[str, Any]
    """The fields of a `calls.Call`."""


class ChargeContent(TypedDict):
    attempt: str
    keys: list[str]
    """The digests of the idempotency keys that the attempt uses up."""
    limits: list[tuple[str, int, str]]
    """For each account: its name, how many of its charges have lapsed, and the amount to add."""


class IdentifyContent(TypedDict):
    attempt: str
    provider_id: str


class OutcomeContent(TypedDict):
    attempt: str
    failed: bool
    readable: bool
    """False if the policy reads the result, and it could not be read."""
    result: Any
    """The redacted result, if the policy reads it."""
    digest: str
    provider_id: str | None


class HearContent(TypedDict):
    policy: str
    conversation: str
    text: str


class ReconcileContent(SignedContent):
    attempt: str
    done: bool
    provider_id: NotRequired[str | None]


class ReturnedContent(TypedDict):
    record: str
    """An outcome, an acceptance or a reconciliation."""


class LabelContent(SignedContent):
    judgement: str
    label: str
    reason: str


DECLARE = CommandKind[Mapping[str, Any]]("gate-policy")
"""Its content is the policy's tree."""
DECIDE = CommandKind[DecideContent]("gate-decide")
CHARGE = CommandKind[ChargeContent]("gate-charge")
ANSWER = CommandKind[AnswerContent]("gate-answer")
IDENTIFY = CommandKind[IdentifyContent]("gate-identify")
OUTCOME = CommandKind[OutcomeContent]("gate-outcome")
HEAR = CommandKind[HearContent]("gate-hear")
RECONCILE = CommandKind[ReconcileContent]("gate-reconcile")
RETURNED = CommandKind[ReturnedContent]("gate-returned")
LABEL = CommandKind[LabelContent]("gate-label")

FOLLOWING_A_CALL = frozenset(
    {ANSWER.name, IDENTIFY.name, OUTCOME.name, RECONCILE.name, RETURNED.name, LABEL.name, "retract"}
)
"""The kinds that are about a call, or about what came of it. Erasing the call's entity erases them too.

Each but an answer names a record of the call, as its `attempt`, `judgement` or `record`. Give such a command a
`salted_receipt`, so that its content cannot be guessed once it is erased.
"""

"""The kinds of command that the gate decides, each with the type of its content."""

from collections.abc import Mapping
from typing import Any, Literal, NotRequired, TypeAlias, TypedDict

from rightful.gate.records import TallyCause, TallyCoupling
from rightful.ledger.command import CommandKind, SignedContent
from rightful.provenance.approvals.answers import AnswerContent

Label: TypeAlias = Literal["failure", "fine"]
Ending: TypeAlias = Literal["succeeded", "not-done"]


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
    provisional: NotRequired[Mapping[str, Ending]]
    """The accounts whose charge is given back if the attempt ends in a certain way."""
    marks: list[str]
    """The keys whose evidence the attempt uses up."""
    settles_at: str | None
    """When the attempt is taken to have ended, for those keys, if it has no outcome by then."""


class SettleContent(TypedDict):
    attempt: str
    marks: list[str]
    """The keys on which the attempt is no longer in progress."""
    charges: list[tuple[str, int, str]]
    """For each charge to give back: its account, its number and its amount."""
    ending: NotRequired[Ending]
    """How the attempt has ended, if that gives provisional charges back."""


class InvalidateContent(TypedDict):
    mark: str
    reason: str


class ExposeContent(TypedDict):
    attempt: str
    tool: str
    """The digest of the tool's name."""


class StartAfreshContent(TypedDict):
    conversation: str
    """The digest of the name of the conversation that ends."""


class AdoptContent(TypedDict):
    policy: str
    file: str
    """The digest of the file's path."""


class CloseContent(TypedDict):
    judgement: str
    reason: NotRequired[str]
    """What completes "It was closed, because". By default, that the policy was edited."""


GrantedMode: TypeAlias = Literal["allow", "ask"]


class GrantContent(SignedContent):
    tool: str
    """A name or a pattern."""
    mode: GrantedMode | None
    """Without one, the grant only lifts a revocation."""
    reason: str


class RevokeContent(TypedDict):
    tool: str
    """A name or a pattern."""
    reason: str
    by: str


class MarkRevokedContent(TypedDict):
    conversation: str
    """The digest of the name of the conversation's subject."""
    tool: str
    revocation: str


class NarrowContent(TypedDict):
    policy: str
    """The version of a policy that has just the conversation's tools."""


class MarkNarrowedContent(NarrowContent):
    conversation: str
    """The digest of the name of the conversation's subject."""


class KeptOfConversation(TypedDict):
    """The values of a `records.ConversationMark`."""

    level: int
    coupling: TallyCoupling
    calls: int
    tokens: int
    estimated_tokens: int
    tried_tools: list[str]
    asked_tools: list[str]
    fixed_facts: list[str]
    denied_calls: list[str]


class MarkErasedContent(TypedDict):
    conversations: Mapping[str, KeptOfConversation]
    """By the digest of the name of each conversation's subject."""


class ConfirmContent(TypedDict):
    judgement: str
    principal: str


class StartContent(TypedDict):
    facts: Mapping[str, tuple[Any, str]]
    """For each session fact: its redacted value, and the digest of its exact one."""


class DelegateContent(TypedDict):
    policy: str
    by: str
    to: str
    tools: list[str]
    """Names and patterns."""
    evidence: Mapping[str, list[str] | None]
    """For each kind, the keys of the items that are given, or None for all."""
    budget: Mapping[str, int]
    """The most `calls` and `tokens`, as far as they are given."""


class ShareAttemptContent(TypedDict):
    attempt: str
    tool: str


class ReplyContent(TypedDict):
    policy: str
    reply: Any
    """With credentials redacted."""
    objection: str | None
    """Why it does not fit its schema, if it does not."""
    withheld: bool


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
    problem: NotRequired[str | None]
    """How it failed, or why it could not be read. Like the next two, the first revision did not store this."""
    reports_error: NotRequired[bool]
    """Whether the result is one by which tools report an error."""
    timed_out: NotRequired[bool]
    not_sent: NotRequired[bool]
    """Whether it is certain that a handler which failed had no effect. It is stored only if so."""
    tokens: NotRequired[int]
    """The estimate of the result's tokens, if the policy counts them."""


class HearContent(TypedDict):
    policy: str
    conversation: str
    text: str


class TallyContent(TypedDict):
    cause: TallyCause
    tokens: int
    """Those that the step adds. For `usage`, those that the host reports."""
    calls: NotRequired[int]
    level: NotRequired[int]
    coupling: NotRequired[TallyCoupling]
    attempt: NotRequired[str]
    """The call that ran, or that gave the result."""
    passed_from: NotRequired[str]
    """The tally of the sub-agent whose step it is."""


class ReconcileContent(SignedContent):
    attempt: str
    done: bool
    provider_id: NotRequired[str | None]
    charges: NotRequired[list[tuple[str, int, str]]]
    """If it was not done, what it was charged, as `SettleContent` has it."""


class ReturnedContent(TypedDict):
    record: str
    """An outcome, an acceptance or a reconciliation."""


class AssessContent(TypedDict):
    contract: str
    steps: list[str | None]
    """What the conversation has done, as `fulfilment/steps.py` lists it."""


class LabelContent(SignedContent):
    judgement: str
    label: str
    reason: str


DECLARE = CommandKind[Mapping[str, Any]]("gate-policy")
"""Its content is the policy's tree."""
DECIDE = CommandKind[DecideContent]("gate-decide")
CHARGE = CommandKind[ChargeContent]("gate-charge")
SETTLE = CommandKind[SettleContent]("gate-settle")
INVALIDATE = CommandKind[InvalidateContent]("gate-invalidate")
EXPOSE = CommandKind[ExposeContent]("gate-expose")
START_AFRESH = CommandKind[StartAfreshContent]("gate-start-afresh")
ADOPT = CommandKind[AdoptContent]("gate-adopt")
START = CommandKind[StartContent]("gate-start")
DELEGATE = CommandKind[DelegateContent]("gate-delegate")
SHARE_ATTEMPT = CommandKind[ShareAttemptContent]("gate-share-attempt")
REPLY = CommandKind[ReplyContent]("gate-reply")
CONFIRM = CommandKind[ConfirmContent]("gate-confirm")
CLOSE = CommandKind[CloseContent]("gate-close")
GRANT = CommandKind[GrantContent]("gate-grant")
REVOKE = CommandKind[RevokeContent]("gate-revoke")
MARK_REVOKED = CommandKind[MarkRevokedContent]("gate-mark-revoked")
NARROW = CommandKind[NarrowContent]("gate-narrow")
MARK_NARROWED = CommandKind[MarkNarrowedContent]("gate-mark-narrowed")
MARK_ERASED = CommandKind[MarkErasedContent]("gate-mark-erased")
ANSWER = CommandKind[AnswerContent]("gate-answer")
IDENTIFY = CommandKind[IdentifyContent]("gate-identify")
OUTCOME = CommandKind[OutcomeContent]("gate-outcome")
HEAR = CommandKind[HearContent]("gate-hear")
TALLY = CommandKind[TallyContent]("gate-tally")
RECONCILE = CommandKind[ReconcileContent]("gate-reconcile")
RETURNED = CommandKind[ReturnedContent]("gate-returned")
ASSESS = CommandKind[AssessContent]("gate-assess")
LABEL = CommandKind[LabelContent]("gate-label")

FOLLOWING_A_CALL = frozenset(
    [kind.name for kind in (ANSWER, CONFIRM, CLOSE, IDENTIFY, OUTCOME, RECONCILE, RETURNED, LABEL)] + ["retract"]
)
"""The kinds that are about a call, or about what came of it. Erasing the call's entity erases them too.

Each but an answer names a record of the call, as its `attempt`, `judgement` or `record`. Give such a command a
`salted_receipt`, so that its content cannot be guessed once it is erased.
"""

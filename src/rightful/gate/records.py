"""The gate records, generated from the ontology and the shapes. Edit those, then `make generate`."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Literal, TypeAlias

from rightful.core import literals
from rightful.core.iris import Iri
from rightful.core.records import Record

if TYPE_CHECKING:
    import rightful.ledger.records as core

ClauseName: TypeAlias = Literal["harness", "contract", "binding", "authority", "grounds", "context"]
ClauseState: TypeAlias = Literal["pass", "fail", "unknown", "ask", "not-required"]
JudgementOutcome: TypeAlias = Literal["allow", "deny", "ask"]
FulfilmentFinding: TypeAlias = Literal["fulfilled", "broken", "unknown"]
TallyCause: TypeAlias = Literal["call", "result", "words", "usage", "sub-agent"]
TallyCoupling: TypeAlias = Literal["sealed", "pinhole", "scoped", "broad", "open"]
ToolGrantMode: TypeAlias = Literal["allow", "ask"]


class Intent(Record):
    """A principal's request to call a tool with exact arguments, before it is judged."""

    type = "gate:Intent"
    prov_type = "prov:Entity"

    principal: str
    conversation: str
    tool: str
    arguments: str
    digest: str
    generated_at_time: datetime
    subagent: str | None = None
    subagent_type: str | None = None
    sandbox: str | None = None
    sandbox_terms: str | None = None

    _ATTRIBUTES = {
        "gate:principal": "principal",
        "gate:conversation": "conversation",
        "gate:tool": "tool",
        "gate:arguments": "arguments",
        "gate:digest": "digest",
        "prov:generatedAtTime": "generated_at_time",
        "gate:subagent": "subagent",
        "gate:subagentType": "subagent_type",
        "gate:sandbox": "sandbox",
        "gate:sandboxTerms": "sandbox_terms",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Intent,prov:Entity"
            f";gate:principal {literals.text(self.principal)}"
            f";gate:conversation {literals.text(self.conversation)}"
            f";gate:tool {literals.text(self.tool)}"
            f";gate:arguments {literals.text(self.arguments)}"
            f";gate:digest {literals.text(self.digest)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.subagent is not None:
            line += f";gate:subagent {literals.text(self.subagent)}"
        if self.subagent_type is not None:
            line += f";gate:subagentType {literals.text(self.subagent_type)}"
        if self.sandbox is not None:
            line += f";gate:sandbox {literals.text(self.sandbox)}"
        if self.sandbox_terms is not None:
            line += f";gate:sandboxTerms {literals.text(self.sandbox_terms)}"
        return line


class Clause(Record):
    """The answer to one of the six questions that the gate asks of every call: harness, contract, binding, authority,
    grounds and context.
    """

    type = "gate:Clause"
    prov_type = "prov:Entity"

    name: ClauseName
    state: ClauseState
    description: str | None = None
    disclosure: str | None = None
    was_derived_from: tuple[Iri, ...] = ()
    was_influenced_by: tuple[Iri[Attempt], ...] = ()
    failed_rule: tuple[str, ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "gate:state": "state",
        "core:description": "description",
        "core:disclosure": "disclosure",
        "prov:wasDerivedFrom": "was_derived_from",
        "prov:wasInfluencedBy": "was_influenced_by",
        "gate:failedRule": "failed_rule",
    }
    _REPEATED = frozenset(["was_derived_from", "was_influenced_by", "failed_rule"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Clause,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";gate:state {literals.text(self.state)}"
        )
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.disclosure is not None:
            line += f";core:disclosure {literals.text(self.disclosure)}"
        if self.was_influenced_by:
            line += f";prov:wasInfluencedBy {literals.references(self.was_influenced_by, base)}"
        if self.failed_rule:
            line += f";gate:failedRule {literals.any_value(self.failed_rule, base)}"
        return line


class Judgement(Record):
    """The gate's decision on one call: allow it, deny it or ask a person. It rests on the call's six clauses."""

    type = "gate:Judgement"
    prov_type = "prov:Entity"

    intent: Iri[Intent]
    policy: Iri[GatePolicy]
    outcome: JudgementOutcome
    shadow: bool
    generated_at_time: datetime
    role: str | None = None
    repeats: Iri[Judgement] | None = None
    asks_user: bool | None = None
    digest: str | None = None
    was_derived_from: tuple[Iri[Intent | Clause], ...]

    _ATTRIBUTES = {
        "gate:intent": "intent",
        "gate:policy": "policy",
        "gate:outcome": "outcome",
        "gate:shadow": "shadow",
        "prov:generatedAtTime": "generated_at_time",
        "gate:role": "role",
        "gate:repeats": "repeats",
        "gate:asksUser": "asks_user",
        "gate:digest": "digest",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Judgement,prov:Entity"
            f";gate:intent <{self.intent.removeprefix(base)}>"
            f";gate:policy <{self.policy.removeprefix(base)}>"
            f";gate:outcome {literals.text(self.outcome)}"
            f";gate:shadow {literals.boolean(self.shadow)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.role is not None:
            line += f";gate:role {literals.text(self.role)}"
        if self.repeats is not None:
            line += f";gate:repeats <{self.repeats.removeprefix(base)}>"
        if self.asks_user is not None:
            line += f";gate:asksUser {literals.boolean(self.asks_user)}"
        if self.digest is not None:
            line += f";gate:digest {literals.text(self.digest)}"
        return line


class Outcome(Record):
    """The report of how a call that ran ended: with a result, or with a failure."""

    type = "gate:Outcome"
    prov_type = "prov:Entity"

    attempt: Iri[Attempt]
    failed: bool
    generated_at_time: datetime
    provider_id: str | None = None
    digest: str
    was_generated_by: Iri[Attempt]
    description: str | None = None
    withheld: bool | None = None

    _ATTRIBUTES = {
        "gate:attempt": "attempt",
        "gate:failed": "failed",
        "prov:generatedAtTime": "generated_at_time",
        "gate:providerId": "provider_id",
        "gate:digest": "digest",
        "prov:wasGeneratedBy": "was_generated_by",
        "core:description": "description",
        "gate:withheld": "withheld",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Outcome,prov:Entity"
            f";gate:attempt <{self.attempt.removeprefix(base)}>"
            f";gate:failed {literals.boolean(self.failed)}"
            f";gate:digest {literals.text(self.digest)}"
            f";prov:wasGeneratedBy <{self.was_generated_by.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.provider_id is not None:
            line += f";gate:providerId {literals.text(self.provider_id)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.withheld is not None:
            line += f";gate:withheld {literals.boolean(self.withheld)}"
        return line


class Acceptance(Record):
    """A record that a call's result passed the policy's checks, and so counts as what the call did."""

    type = "gate:Acceptance"
    prov_type = "prov:Entity"

    attempt: Iri[Attempt]
    was_derived_from: tuple[Iri[Outcome], ...]

    _ATTRIBUTES = {"gate:attempt": "attempt", "prov:wasDerivedFrom": "was_derived_from"}
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Acceptance,prov:Entity"
            f";gate:attempt <{self.attempt.removeprefix(base)}>"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class Reconciliation(Record):
    """A later statement of whether a call took effect, for a call whose outcome left that in doubt."""

    type = "gate:Reconciliation"
    prov_type = "prov:Entity"

    attempt: Iri[Attempt]
    done: bool
    generated_at_time: datetime
    provider_id: str | None = None
    was_attributed_to: Iri[core.Approver] | None = None

    _ATTRIBUTES = {
        "gate:attempt": "attempt",
        "gate:done": "done",
        "prov:generatedAtTime": "generated_at_time",
        "gate:providerId": "provider_id",
        "prov:wasAttributedTo": "was_attributed_to",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Reconciliation,prov:Entity"
            f";gate:attempt <{self.attempt.removeprefix(base)}>"
            f";gate:done {literals.boolean(self.done)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.provider_id is not None:
            line += f";gate:providerId {literals.text(self.provider_id)}"
        if self.was_attributed_to is not None:
            line += f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
        return line


class ProviderReference(Record):
    """A note of the identifier that the outside service gave to a call, made before the call's outcome is known."""

    type = "gate:ProviderReference"
    prov_type = "prov:Entity"

    attempt: Iri[Attempt]
    provider_id: str
    generated_at_time: datetime

    _ATTRIBUTES = {
        "gate:attempt": "attempt",
        "gate:providerId": "provider_id",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:ProviderReference,prov:Entity"
            f";gate:attempt <{self.attempt.removeprefix(base)}>"
            f";gate:providerId {literals.text(self.provider_id)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Return(Record):
    """A record that a call's result was fed back, as an event, to the purpose whose action the call carried out."""

    type = "gate:Return"
    prov_type = "prov:Entity"

    attempt: Iri[Attempt]
    returns: Iri[Outcome | Acceptance | Reconciliation]
    generated_at_time: datetime

    _ATTRIBUTES = {"gate:attempt": "attempt", "gate:returns": "returns", "prov:generatedAtTime": "generated_at_time"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Return,prov:Entity"
            f";gate:attempt <{self.attempt.removeprefix(base)}>"
            f";gate:returns <{self.returns.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Charge(Record):
    """A record that a call used up its idempotency keys, or added an amount to one limit."""

    type = "gate:Charge"
    prov_type = "prov:Entity"

    attempt: Iri[Attempt]
    generated_at_time: datetime
    sequence: int | None = None
    lapsed: int | None = None
    total: str | None = None

    _ATTRIBUTES = {
        "gate:attempt": "attempt",
        "prov:generatedAtTime": "generated_at_time",
        "gate:sequence": "sequence",
        "gate:lapsed": "lapsed",
        "gate:total": "total",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Charge,prov:Entity"
            f";gate:attempt <{self.attempt.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.sequence is not None:
            line += f";gate:sequence {self.sequence:d}"
        if self.lapsed is not None:
            line += f";gate:lapsed {self.lapsed:d}"
        if self.total is not None:
            line += f";gate:total {literals.text(self.total)}"
        return line


class CallLabel(Record):
    """A person's signed opinion on whether a judged call ought to have been stopped. It is used to measure a policy."""

    type = "gate:CallLabel"
    prov_type = "prov:Entity"

    judgement: Iri[Judgement]
    failure: bool
    was_attributed_to: Iri[core.Approver]
    generated_at_time: datetime
    description: str | None = None

    _ATTRIBUTES = {
        "gate:judgement": "judgement",
        "gate:failure": "failure",
        "prov:wasAttributedTo": "was_attributed_to",
        "prov:generatedAtTime": "generated_at_time",
        "core:description": "description",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:CallLabel,prov:Entity"
            f";gate:judgement <{self.judgement.removeprefix(base)}>"
            f";gate:failure {literals.boolean(self.failure)}"
            f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        return line


class FailedLookup(Record):
    """A record of why a call to a tool that supplies evidence gave no evidence."""

    type = "gate:FailedLookup"
    prov_type = "prov:Entity"

    name: str
    key: str | None = None
    sequence: int
    description: str
    was_derived_from: tuple[Iri[Outcome], ...] = ()
    generated_at_time: datetime

    _ATTRIBUTES = {
        "core:name": "name",
        "gate:key": "key",
        "gate:sequence": "sequence",
        "core:description": "description",
        "prov:wasDerivedFrom": "was_derived_from",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a gate:FailedLookup,prov:Entity;core:name {literals.text(self.name)}"
        if self.key is not None:
            line += f";gate:key {literals.text(self.key)}"
        line += f";gate:sequence {self.sequence:d};core:description {literals.text(self.description)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        return line


class Mark(Record):
    """A record that makes earlier evidence about one key stale in every conversation. It is made when a call that
    changes the thing begins or ends, or by an invalidation.
    """

    type = "gate:Mark"
    prov_type = "prov:Entity"

    attempt: Iri[Attempt] | None = None
    sequence: int
    settles_at: datetime | None = None
    description: str | None = None
    generated_at_time: datetime

    _ATTRIBUTES = {
        "gate:attempt": "attempt",
        "gate:sequence": "sequence",
        "gate:settlesAt": "settles_at",
        "core:description": "description",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a gate:Mark,prov:Entity"
        if self.attempt is not None:
            line += f";gate:attempt <{self.attempt.removeprefix(base)}>"
        line += f";gate:sequence {self.sequence:d}"
        if self.settles_at is not None:
            line += f";gate:settlesAt {literals.instant(self.settles_at)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        line += f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        return line


class Release(Record):
    """A record that gives a charge back to its limit: the call did not take effect, or it succeeded and the limit
    counts only failures.
    """

    type = "gate:Release"
    prov_type = "prov:Entity"

    attempt: Iri[Attempt]
    amount: str
    generated_at_time: datetime

    _ATTRIBUTES = {"gate:attempt": "attempt", "gate:amount": "amount", "prov:generatedAtTime": "generated_at_time"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Release,prov:Entity"
            f";gate:attempt <{self.attempt.removeprefix(base)}>"
            f";gate:amount {literals.text(self.amount)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class SessionFact(Record):
    """A value that the program around the agent vouches for throughout one conversation."""

    type = "gate:SessionFact"
    prov_type = "prov:Entity"

    name: str
    content: str
    digest: str
    generated_at_time: datetime

    _ATTRIBUTES = {
        "core:name": "name",
        "gate:content": "content",
        "gate:digest": "digest",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:SessionFact,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";gate:content {literals.text(self.content)}"
            f";gate:digest {literals.text(self.digest)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Delegation(Record):
    """A record that one agent started another as its sub-agent, with some of its tools and evidence."""

    type = "gate:Delegation"
    prov_type = "prov:Entity"

    principal: str
    delegator: str
    conversation: str
    policy: Iri[GatePolicy]
    given_tools: tuple[str, ...] = ()
    given_evidence: str
    generated_at_time: datetime
    given_calls: int | None = None
    given_tokens: int | None = None
    was_derived_from: tuple[Iri[Delegation], ...] = ()

    _ATTRIBUTES = {
        "gate:principal": "principal",
        "gate:delegator": "delegator",
        "gate:conversation": "conversation",
        "gate:policy": "policy",
        "gate:givenTools": "given_tools",
        "gate:givenEvidence": "given_evidence",
        "prov:generatedAtTime": "generated_at_time",
        "gate:givenCalls": "given_calls",
        "gate:givenTokens": "given_tokens",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["given_tools", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Delegation,prov:Entity"
            f";gate:principal {literals.text(self.principal)}"
            f";gate:delegator {literals.text(self.delegator)}"
            f";gate:conversation {literals.text(self.conversation)}"
            f";gate:policy <{self.policy.removeprefix(base)}>"
        )
        if self.given_tools:
            line += f";gate:givenTools {literals.any_value(self.given_tools, base)}"
        line += (
            f";gate:givenEvidence {literals.text(self.given_evidence)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.given_calls is not None:
            line += f";gate:givenCalls {self.given_calls:d}"
        if self.given_tokens is not None:
            line += f";gate:givenTokens {self.given_tokens:d}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class SubAgentReply(Record):
    """What a sub-agent answered to the agent that started it."""

    type = "gate:SubAgentReply"
    prov_type = "prov:Entity"

    policy: Iri[GatePolicy]
    content: str
    withheld: bool | None = None
    description: str | None = None
    generated_at_time: datetime
    was_derived_from: tuple[Iri[Delegation], ...]

    _ATTRIBUTES = {
        "gate:policy": "policy",
        "gate:content": "content",
        "gate:withheld": "withheld",
        "core:description": "description",
        "prov:generatedAtTime": "generated_at_time",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:SubAgentReply,prov:Entity"
            f";gate:policy <{self.policy.removeprefix(base)}>"
            f";gate:content {literals.text(self.content)}"
        )
        if self.withheld is not None:
            line += f";gate:withheld {literals.boolean(self.withheld)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        line += f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class MeasuredResult(Record):
    """What a call under a contract returned, kept because a success criterion of that contract reads it."""

    type = "gate:MeasuredResult"
    prov_type = "prov:Entity"

    attempt: Iri[Attempt]
    content: str
    description: str | None = None
    generated_at_time: datetime
    was_derived_from: tuple[Iri, ...]

    _ATTRIBUTES = {
        "gate:attempt": "attempt",
        "gate:content": "content",
        "core:description": "description",
        "prov:generatedAtTime": "generated_at_time",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:MeasuredResult,prov:Entity"
            f";gate:attempt <{self.attempt.removeprefix(base)}>"
            f";gate:content {literals.text(self.content)}"
        )
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        line += f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class Fulfilment(Record):
    """The finding on whether one conversation's calls have fulfilled a contract, at one moment."""

    type = "gate:Fulfilment"
    prov_type = "prov:Entity"

    finding: FulfilmentFinding
    conversation: str
    description: str | None = None
    generated_at_time: datetime
    was_derived_from: tuple[Iri, ...]

    _ATTRIBUTES = {
        "gate:finding": "finding",
        "gate:conversation": "conversation",
        "core:description": "description",
        "prov:generatedAtTime": "generated_at_time",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Fulfilment,prov:Entity"
            f";gate:finding {literals.text(self.finding)}"
            f";gate:conversation {literals.text(self.conversation)}"
        )
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        line += f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class ObligationFinding(Record):
    """The finding on one success criterion of a contract, or on a constraint that a call broke."""

    type = "gate:ObligationFinding"
    prov_type = "prov:Entity"

    name: str
    finding: FulfilmentFinding
    description: str | None = None
    was_derived_from: tuple[Iri, ...]
    was_influenced_by: tuple[Iri[Attempt], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "gate:finding": "finding",
        "core:description": "description",
        "prov:wasDerivedFrom": "was_derived_from",
        "prov:wasInfluencedBy": "was_influenced_by",
    }
    _REPEATED = frozenset(["was_derived_from", "was_influenced_by"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:ObligationFinding,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";gate:finding {literals.text(self.finding)}"
        )
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.was_influenced_by:
            line += f";prov:wasInfluencedBy {literals.references(self.was_influenced_by, base)}"
        return line


class Confirmation(Record):
    """The end user's yes to one exact call."""

    type = "gate:Confirmation"
    prov_type = "prov:Entity"

    judgement: Iri[Judgement]
    generated_at_time: datetime

    _ATTRIBUTES = {"gate:judgement": "judgement", "prov:generatedAtTime": "generated_at_time"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Confirmation,prov:Entity"
            f";gate:judgement <{self.judgement.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Exposure(Record):
    """A record that a client or a sub-agent has tried a tool, whose result may be held in other conversations."""

    type = "gate:Exposure"
    prov_type = "prov:Entity"

    attempt: Iri[Attempt]
    generated_at_time: datetime

    _ATTRIBUTES = {"gate:attempt": "attempt", "prov:generatedAtTime": "generated_at_time"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Exposure,prov:Entity"
            f";gate:attempt <{self.attempt.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Tally(Record):
    """A record of a conversation's grade, and of the calls and tokens that it has spent, after one of its steps. Those
    of its sub-agents count too.
    """

    type = "gate:Tally"
    prov_type = "prov:Entity"

    conversation: str
    sequence: int
    cause: TallyCause
    attempt: Iri[Attempt] | None = None
    passed_from: Iri[Tally] | None = None
    last_rise: Iri[Tally] | None = None
    level: int
    coupling: TallyCoupling
    calls: int
    tokens: int
    estimated_tokens: int
    generated_at_time: datetime

    _ATTRIBUTES = {
        "gate:conversation": "conversation",
        "gate:sequence": "sequence",
        "gate:cause": "cause",
        "gate:attempt": "attempt",
        "gate:passedFrom": "passed_from",
        "gate:lastRise": "last_rise",
        "gate:level": "level",
        "gate:coupling": "coupling",
        "gate:calls": "calls",
        "gate:tokens": "tokens",
        "gate:estimatedTokens": "estimated_tokens",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Tally,prov:Entity"
            f";gate:conversation {literals.text(self.conversation)}"
            f";gate:sequence {self.sequence:d}"
            f";gate:cause {literals.text(self.cause)}"
        )
        if self.attempt is not None:
            line += f";gate:attempt <{self.attempt.removeprefix(base)}>"
        if self.passed_from is not None:
            line += f";gate:passedFrom <{self.passed_from.removeprefix(base)}>"
        if self.last_rise is not None:
            line += f";gate:lastRise <{self.last_rise.removeprefix(base)}>"
        line += (
            f";gate:level {self.level:d}"
            f";gate:coupling {literals.text(self.coupling)}"
            f";gate:calls {self.calls:d}"
            f";gate:tokens {self.tokens:d}"
            f";gate:estimatedTokens {self.estimated_tokens:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class ToolGrant(Record):
    """A person's signed decision that one conversation has a tool again, or has it in a given mode."""

    type = "gate:ToolGrant"
    prov_type = "prov:Entity"

    conversation: str
    tool: str
    mode: ToolGrantMode | None = None
    was_attributed_to: Iri[core.Approver]
    description: str | None = None
    generated_at_time: datetime

    _ATTRIBUTES = {
        "gate:conversation": "conversation",
        "gate:tool": "tool",
        "gate:mode": "mode",
        "prov:wasAttributedTo": "was_attributed_to",
        "core:description": "description",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:ToolGrant,prov:Entity"
            f";gate:conversation {literals.text(self.conversation)}"
            f";gate:tool {literals.text(self.tool)}"
        )
        if self.mode is not None:
            line += f";gate:mode {literals.text(self.mode)}"
        line += f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        line += f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        return line


class ToolRevocation(Record):
    """A decision that one conversation and its sub-agents no longer have a tool."""

    type = "gate:ToolRevocation"
    prov_type = "prov:Entity"

    conversation: str
    tool: str
    by: str
    description: str | None = None
    generated_at_time: datetime

    _ATTRIBUTES = {
        "gate:conversation": "conversation",
        "gate:tool": "tool",
        "core:by": "by",
        "core:description": "description",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:ToolRevocation,prov:Entity"
            f";gate:conversation {literals.text(self.conversation)}"
            f";gate:tool {literals.text(self.tool)}"
            f";core:by {literals.text(self.by)}"
        )
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        line += f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        return line


class RevocationMark(Record):
    """The part of a tool's revocation that stays, and goes on binding, when its conversation is erased."""

    type = "gate:RevocationMark"
    prov_type = "prov:Entity"

    tool: str
    revocation: Iri[ToolRevocation]
    generated_at_time: datetime

    _ATTRIBUTES = {"gate:tool": "tool", "gate:revocation": "revocation", "prov:generatedAtTime": "generated_at_time"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:RevocationMark,prov:Entity"
            f";gate:tool {literals.text(self.tool)}"
            f";gate:revocation <{self.revocation.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Narrowing(Record):
    """A record of the tools with which a conversation was opened. No policy gives it more than those."""

    type = "gate:Narrowing"
    prov_type = "prov:Entity"

    conversation: str
    policy: Iri[GatePolicy]
    generated_at_time: datetime

    _ATTRIBUTES = {
        "gate:conversation": "conversation",
        "gate:policy": "policy",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Narrowing,prov:Entity"
            f";gate:conversation {literals.text(self.conversation)}"
            f";gate:policy <{self.policy.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class NarrowingMark(Record):
    """The part of a narrowing that stays, and goes on binding, when its conversation is erased."""

    type = "gate:NarrowingMark"
    prov_type = "prov:Entity"

    policy: Iri[GatePolicy]
    generated_at_time: datetime

    _ATTRIBUTES = {"gate:policy": "policy", "prov:generatedAtTime": "generated_at_time"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:NarrowingMark,prov:Entity"
            f";gate:policy <{self.policy.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class ConversationMark(Record):
    """The part of an erased conversation that stays, and binds any later conversation of the same name."""

    type = "gate:ConversationMark"
    prov_type = "prov:Entity"

    level: int
    coupling: TallyCoupling
    calls: int
    tokens: int
    estimated_tokens: int
    tried_tools: tuple[str, ...] = ()
    asked_tools: tuple[str, ...] = ()
    fixed_facts: tuple[str, ...] = ()
    denied_calls: tuple[str, ...] = ()
    generated_at_time: datetime

    _ATTRIBUTES = {
        "gate:level": "level",
        "gate:coupling": "coupling",
        "gate:calls": "calls",
        "gate:tokens": "tokens",
        "gate:estimatedTokens": "estimated_tokens",
        "gate:triedTools": "tried_tools",
        "gate:askedTools": "asked_tools",
        "gate:fixedFacts": "fixed_facts",
        "gate:deniedCalls": "denied_calls",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset(["tried_tools", "asked_tools", "fixed_facts", "denied_calls"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:ConversationMark,prov:Entity"
            f";gate:level {self.level:d}"
            f";gate:coupling {literals.text(self.coupling)}"
            f";gate:calls {self.calls:d}"
            f";gate:tokens {self.tokens:d}"
            f";gate:estimatedTokens {self.estimated_tokens:d}"
        )
        if self.tried_tools:
            line += f";gate:triedTools {literals.any_value(self.tried_tools, base)}"
        if self.asked_tools:
            line += f";gate:askedTools {literals.any_value(self.asked_tools, base)}"
        if self.fixed_facts:
            line += f";gate:fixedFacts {literals.any_value(self.fixed_facts, base)}"
        if self.denied_calls:
            line += f";gate:deniedCalls {literals.any_value(self.denied_calls, base)}"
        line += f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        return line


class FreshStart(Record):
    """A record of a person's word that a client no longer holds the results to which it was exposed."""

    type = "gate:FreshStart"
    prov_type = "prov:Entity"

    generated_at_time: datetime

    _ATTRIBUTES = {"prov:generatedAtTime": "generated_at_time"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:FreshStart,prov:Entity"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Adoption(Record):
    """A record of which version of a policy a file held when a gate loaded it."""

    type = "gate:Adoption"
    prov_type = "prov:Entity"

    policy: Iri[GatePolicy]
    digest: str

    _ATTRIBUTES = {"gate:policy": "policy", "gate:digest": "digest"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Adoption,prov:Entity"
            f";gate:policy <{self.policy.removeprefix(base)}>"
            f";gate:digest {literals.text(self.digest)}"
        )
        return line


class Closure(Record):
    """A record that an open request can no longer be answered, because something that it depended on has changed."""

    type = "gate:Closure"
    prov_type = "prov:Entity"

    judgement: Iri[Judgement]
    description: str
    generated_at_time: datetime

    _ATTRIBUTES = {
        "gate:judgement": "judgement",
        "core:description": "description",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Closure,prov:Entity"
            f";gate:judgement <{self.judgement.removeprefix(base)}>"
            f";core:description {literals.text(self.description)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Attempt(Record):
    """One run of a tool that the gate let through. It is recorded before the tool starts."""

    type = "gate:Attempt"
    prov_type = "prov:Activity"

    intent: Iri[Intent]
    used: Iri[Judgement]
    started_at_time: datetime
    uses: tuple[str, ...] = ()
    sequence: int | None = None
    horizon: int | None = None
    marks: tuple[str, ...] = ()
    needed: tuple[Iri[Fact], ...] = ()

    _ATTRIBUTES = {
        "gate:intent": "intent",
        "prov:used": "used",
        "prov:startedAtTime": "started_at_time",
        "gate:uses": "uses",
        "gate:sequence": "sequence",
        "gate:horizon": "horizon",
        "gate:marks": "marks",
        "gate:needed": "needed",
    }
    _REPEATED = frozenset(["uses", "marks", "needed"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Attempt,prov:Activity"
            f";gate:intent <{self.intent.removeprefix(base)}>"
        )
        if self.uses:
            line += f";gate:uses {literals.any_value(self.uses, base)}"
        line += (
            f";prov:used <{self.used.removeprefix(base)}>;prov:startedAtTime {literals.instant(self.started_at_time)}"
        )
        if self.sequence is not None:
            line += f";gate:sequence {self.sequence:d}"
        if self.horizon is not None:
            line += f";gate:horizon {self.horizon:d}"
        if self.marks:
            line += f";gate:marks {literals.any_value(self.marks, base)}"
        if self.needed:
            line += f";gate:needed {literals.references(self.needed, base)}"
        return line


class FactBlock(Record):
    """A group of facts, or of smaller groups. Calls that read many facts cite the group, and not each fact."""

    type = "gate:FactBlock"
    prov_type = "prov:Collection"

    had_member: tuple[Iri[Fact | FactBlock], ...]

    _ATTRIBUTES = {"prov:hadMember": "had_member"}
    _REPEATED = frozenset(["had_member"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a gate:FactBlock,prov:Collection"
        if self.had_member:
            line += f";prov:hadMember {literals.references(self.had_member, base)}"
        return line


class GatePolicy(Record):
    """One version of a policy file, which says what each tool needs before it may be called."""

    type = "gate:GatePolicy"
    prov_type = "prov:Entity"

    version: str
    content: str

    _ATTRIBUTES = {"gate:version": "version", "gate:content": "content"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:GatePolicy,prov:Entity"
            f";gate:version {literals.text(self.version)}"
            f";gate:content {literals.text(self.content)}"
        )
        return line


class Fact(Record):
    """A tool's accepted result, or what a person said, kept as evidence for later calls."""

    type = "gate:Fact"
    prov_type = "prov:Entity"

    name: str
    content: str
    generated_at_time: datetime
    conversation: str
    tool: str
    arguments: str
    key: str | None = None
    sequence: int
    was_derived_from: tuple[Iri[Acceptance], ...] = ()
    read_at: datetime | None = None
    horizon: int | None = None
    definition: str | None = None

    _ATTRIBUTES = {
        "core:name": "name",
        "gate:content": "content",
        "prov:generatedAtTime": "generated_at_time",
        "gate:conversation": "conversation",
        "gate:tool": "tool",
        "gate:arguments": "arguments",
        "gate:key": "key",
        "gate:sequence": "sequence",
        "prov:wasDerivedFrom": "was_derived_from",
        "gate:readAt": "read_at",
        "gate:horizon": "horizon",
        "gate:definition": "definition",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a gate:Fact,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";gate:conversation {literals.text(self.conversation)}"
            f";gate:tool {literals.text(self.tool)}"
        )
        if self.key is not None:
            line += f";gate:key {literals.text(self.key)}"
        line += (
            f";gate:sequence {self.sequence:d}"
            f";gate:arguments {literals.text(self.arguments)}"
            f";gate:content {literals.text(self.content)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.read_at is not None:
            line += f";gate:readAt {literals.instant(self.read_at)}"
        if self.horizon is not None:
            line += f";gate:horizon {self.horizon:d}"
        if self.definition is not None:
            line += f";gate:definition {literals.text(self.definition)}"
        return line

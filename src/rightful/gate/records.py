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


class GatePolicy(Record):
    """An entity that is one version of the clauses that each tool needs."""

    type = "gate:GatePolicy"
    prov_type = "prov:Entity"

    version: str
    content: str

    _ATTRIBUTES = {"gate:version": "version", "gate:content": "content"}
    _REPEATED = frozenset()

    def _write(self) -> str:
        line = f";gate:version {literals.text(self.version)};gate:content {literals.text(self.content)}"
        return line


class Intent(Record):
    """An entity that is a principal's wish to call a tool with exact arguments."""

    type = "gate:Intent"
    prov_type = "prov:Entity"

    principal: str
    conversation: str
    tool: str
    arguments: str
    digest: str
    generated_at_time: datetime

    _ATTRIBUTES = {
        "gate:principal": "principal",
        "gate:conversation": "conversation",
        "gate:tool": "tool",
        "gate:arguments": "arguments",
        "gate:digest": "digest",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self) -> str:
        line = (
            f";gate:principal {literals.text(self.principal)}"
            f";gate:conversation {literals.text(self.conversation)}"
            f";gate:tool {literals.text(self.tool)}"
            f";gate:arguments {literals.text(self.arguments)}"
            f";gate:digest {literals.text(self.digest)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Clause(Record):
    """An entity that is one of the six answers on an intent, and rests on the records behind it."""

    type = "gate:Clause"
    prov_type = "prov:Entity"

    name: ClauseName
    state: ClauseState
    description: str | None = None
    disclosure: str | None = None
    was_derived_from: tuple[Iri, ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "gate:state": "state",
        "core:description": "description",
        "core:disclosure": "disclosure",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self) -> str:
        line = f";core:name {literals.text(self.name)};gate:state {literals.text(self.state)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from)}"
        if self.disclosure is not None:
            line += f";core:disclosure {literals.text(self.disclosure)}"
        return line


class Judgement(Record):
    """An entity that allows an intent, denies it or asks a person, on its six clauses."""

    type = "gate:Judgement"
    prov_type = "prov:Entity"

    intent: Iri[Intent]
    policy: Iri[GatePolicy]
    outcome: JudgementOutcome
    shadow: bool
    generated_at_time: datetime
    role: str | None = None
    repeats: Iri[Judgement] | None = None
    was_derived_from: tuple[Iri[Intent | Clause], ...]

    _ATTRIBUTES = {
        "gate:intent": "intent",
        "gate:policy": "policy",
        "gate:outcome": "outcome",
        "gate:shadow": "shadow",
        "prov:generatedAtTime": "generated_at_time",
        "gate:role": "role",
        "gate:repeats": "repeats",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self) -> str:
        line = (
            f";gate:intent <{self.intent}>"
            f";gate:policy <{self.policy}>"
            f";gate:outcome {literals.text(self.outcome)}"
            f";gate:shadow {literals.boolean(self.shadow)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from)}"
        if self.role is not None:
            line += f";gate:role {literals.text(self.role)}"
        if self.repeats is not None:
            line += f";gate:repeats <{self.repeats}>"
        return line


class Outcome(Record):
    """An entity that is what was observed of an attempt."""

    type = "gate:Outcome"
    prov_type = "prov:Entity"

    attempt: Iri[Attempt]
    failed: bool
    generated_at_time: datetime
    provider_id: str | None = None
    digest: str
    was_generated_by: Iri[Attempt]

    _ATTRIBUTES = {
        "gate:attempt": "attempt",
        "gate:failed": "failed",
        "prov:generatedAtTime": "generated_at_time",
        "gate:providerId": "provider_id",
        "gate:digest": "digest",
        "prov:wasGeneratedBy": "was_generated_by",
    }
    _REPEATED = frozenset()

    def _write(self) -> str:
        line = (
            f";gate:attempt <{self.attempt}>"
            f";gate:failed {literals.boolean(self.failed)}"
            f";gate:digest {literals.text(self.digest)}"
            f";prov:wasGeneratedBy <{self.was_generated_by}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.provider_id is not None:
            line += f";gate:providerId {literals.text(self.provider_id)}"
        return line


class Acceptance(Record):
    """An entity that takes an outcome as the result of its attempt."""

    type = "gate:Acceptance"
    prov_type = "prov:Entity"

    attempt: Iri[Attempt]
    was_derived_from: tuple[Iri[Outcome], ...]

    _ATTRIBUTES = {"gate:attempt": "attempt", "prov:wasDerivedFrom": "was_derived_from"}
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self) -> str:
        line = f";gate:attempt <{self.attempt}>"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from)}"
        return line


class Fact(Record):
    """An entity that is an accepted result, or a person's words, as evidence for later calls."""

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
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self) -> str:
        line = (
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
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from)}"
        return line


class Reconciliation(Record):
    """An entity that says whether an unconfirmed attempt took effect."""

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

    def _write(self) -> str:
        line = (
            f";gate:attempt <{self.attempt}>"
            f";gate:done {literals.boolean(self.done)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.provider_id is not None:
            line += f";gate:providerId {literals.text(self.provider_id)}"
        if self.was_attributed_to is not None:
            line += f";prov:wasAttributedTo <{self.was_attributed_to}>"
        return line


class ProviderReference(Record):
    """An entity that gives the provider's identifier of an attempt before its outcome is known."""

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

    def _write(self) -> str:
        line = (
            f";gate:attempt <{self.attempt}>"
            f";gate:providerId {literals.text(self.provider_id)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Return(Record):
    """An entity that says that what came of an attempt no longer waits to go back to its purpose."""

    type = "gate:Return"
    prov_type = "prov:Entity"

    attempt: Iri[Attempt]
    returns: Iri[Outcome | Acceptance | Reconciliation]
    generated_at_time: datetime

    _ATTRIBUTES = {"gate:attempt": "attempt", "gate:returns": "returns", "prov:generatedAtTime": "generated_at_time"}
    _REPEATED = frozenset()

    def _write(self) -> str:
        line = (
            f";gate:attempt <{self.attempt}>"
            f";gate:returns <{self.returns}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Charge(Record):
    """An entity that books an attempt against its idempotency keys, or against one limit."""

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

    def _write(self) -> str:
        line = f";gate:attempt <{self.attempt}>;prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        if self.sequence is not None:
            line += f";gate:sequence {self.sequence:d}"
        if self.lapsed is not None:
            line += f";gate:lapsed {self.lapsed:d}"
        if self.total is not None:
            line += f";gate:total {literals.text(self.total)}"
        return line


class CallLabel(Record):
    """An entity that is a person's signed word on whether a judged call was a failure."""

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

    def _write(self) -> str:
        line = (
            f";gate:judgement <{self.judgement}>"
            f";gate:failure {literals.boolean(self.failure)}"
            f";prov:wasAttributedTo <{self.was_attributed_to}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        return line


class Attempt(Record):
    """An activity of running a tool, recorded before the tool runs."""

    type = "gate:Attempt"
    prov_type = "prov:Activity"

    intent: Iri[Intent]
    used: Iri[Judgement]
    started_at_time: datetime
    uses: tuple[str, ...] = ()

    _ATTRIBUTES = {
        "gate:intent": "intent",
        "prov:used": "used",
        "prov:startedAtTime": "started_at_time",
        "gate:uses": "uses",
    }
    _REPEATED = frozenset(["uses"])

    def _write(self) -> str:
        line = f";gate:intent <{self.intent}>"
        if self.uses:
            line += f";gate:uses {literals.any_value(self.uses)}"
        line += f";prov:used <{self.used}>;prov:startedAtTime {literals.instant(self.started_at_time)}"
        return line

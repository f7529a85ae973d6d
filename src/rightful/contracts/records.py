"""The contracts records, generated from the ontology and the shapes. Edit those, then `make generate`."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Literal, TypeAlias

from rightful.core import literals
from rightful.core.iris import Iri
from rightful.core.records import Record

if TYPE_CHECKING:
    import rightful.ledger.records as core

GapKind: TypeAlias = Literal["Semantic", "Version", "Evidence", "Policy", "BindingProvider"]
GapRisk: TypeAlias = Literal["low", "medium", "high", "critical"]
GapLacks: TypeAlias = Literal["evidence", "environment", "implementation"]
BindingCutState: TypeAlias = Literal["Bound", "Unbound", "Ambiguous"]
StepName: TypeAlias = Literal[
    "gap-detection",
    "acquisition",
    "quarantine",
    "verification",
    "governance-review",
    "resolver-eligibility",
    "execution-evidence",
    "deficiency",
    "root-cause",
    "versioned-proposal",
    "validation",
    "governance-approval",
    "catalogue-update",
    "resolver-adoption",
    "evidence",
    "publication",
    "profile",
    "deprecated",
    "superseded",
    "revoked",
]
StepScope: TypeAlias = Literal["task-local", "lineage-local", "namespace-local", "globally-reusable"]
ReceiptState: TypeAlias = Literal[
    "Closed",
    "Missing",
    "Gap",
    "Evidence-Insufficient",
    "Conflict",
    "Policy-Conflict",
    "Ambiguous",
    "Search-Incomplete",
    "Scope-Mismatch",
]
EnlistmentKind: TypeAlias = Literal["provider", "environment"]
AnswerOutcome: TypeAlias = Literal["Allow", "Deny", "Indeterminate"]
DecisionState: TypeAlias = Literal["Executable", "Not-Permitted", "Unbound", "Unauthorized", "Policy-Conflict"]


class IdentifiedRecord(Record):
    """A record that carries its content as canonical JSON, and the SHA-256 of that. The hash is the same in every
    store.
    """

    type = "con:IdentifiedRecord"
    prov_type = "prov:Entity"

    content: str
    identity: str

    _ATTRIBUTES = {"con:content": "content", "con:identity": "identity"}
    _REPEATED = frozenset()


class Verdict(Record):
    """Why one candidate version was selected or rejected in a search."""

    type = "con:Verdict"
    prov_type = "prov:Entity"

    reference: str
    code: str

    _ATTRIBUTES = {"con:reference": "reference", "con:code": "code"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Verdict,prov:Entity"
            f";con:reference {literals.text(self.reference)}"
            f";con:code {literals.text(self.code)}"
        )
        return line


class Gap(Record):
    """Something that a search for a contract or a provider needed and did not find. It is never authority."""

    type = "con:Gap"
    prov_type = "prov:Entity"

    kind: GapKind
    target: str
    versions: str
    origin: str | None = None
    risk: GapRisk | None = None
    kinds: tuple[str, ...] = ()
    lacks: GapLacks | None = None

    _ATTRIBUTES = {
        "con:kind": "kind",
        "con:target": "target",
        "con:versions": "versions",
        "con:origin": "origin",
        "con:risk": "risk",
        "con:kinds": "kinds",
        "con:lacks": "lacks",
    }
    _REPEATED = frozenset(["kinds"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Gap,prov:Entity"
            f";con:kind {literals.text(self.kind)}"
            f";con:target {literals.text(self.target)}"
            f";con:versions {literals.text(self.versions)}"
        )
        if self.origin is not None:
            line += f";con:origin {literals.text(self.origin)}"
        if self.risk is not None:
            line += f";con:risk {literals.text(self.risk)}"
        if self.kinds:
            line += f";con:kinds {literals.any_value(self.kinds, base)}"
        if self.lacks is not None:
            line += f";con:lacks {literals.text(self.lacks)}"
        return line


class IssueRefusal(Record):
    """A record that somebody tried to issue a contract without the right to do so."""

    type = "con:IssueRefusal"
    prov_type = "prov:Entity"

    contract: Iri[Contract]
    state: str
    by: str
    generated_at_time: datetime

    _ATTRIBUTES = {
        "con:contract": "contract",
        "con:state": "state",
        "core:by": "by",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:IssueRefusal,prov:Entity"
            f";con:contract <{self.contract.removeprefix(base)}>"
            f";con:state {literals.text(self.state)}"
            f";core:by {literals.text(self.by)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Delisting(Record):
    """A record that a provider or an environment may no longer be used."""

    type = "con:Delisting"
    prov_type = "prov:Entity"

    ends: Iri[Enlistment]
    was_attributed_to: Iri[core.Approver]
    description: str
    by: str
    generated_at_time: datetime

    _ATTRIBUTES = {
        "con:ends": "ends",
        "prov:wasAttributedTo": "was_attributed_to",
        "core:description": "description",
        "core:by": "by",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Delisting,prov:Entity"
            f";con:ends <{self.ends.removeprefix(base)}>"
            f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
            f";core:description {literals.text(self.description)}"
            f";core:by {literals.text(self.by)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class BindingCut(Record):
    """The record of one search for a provider of a contract's capability in an environment, successful or not."""

    type = "con:BindingCut"
    prov_type = "prov:Entity"

    contract: Iri[Contract]
    state: BindingCutState
    provider_verdict: tuple[Iri[ProviderVerdict], ...] = ()
    reference: str
    capability_type: Iri[CapabilityType]
    environment_name: str
    binding: Iri[Binding] | None = None
    gap: Iri[Gap] | None = None
    by: str
    was_attributed_to: Iri[core.Approver]
    generated_at_time: datetime

    _ATTRIBUTES = {
        "con:contract": "contract",
        "con:state": "state",
        "con:providerVerdict": "provider_verdict",
        "con:reference": "reference",
        "con:capabilityType": "capability_type",
        "con:environmentName": "environment_name",
        "con:binding": "binding",
        "con:gap": "gap",
        "core:by": "by",
        "prov:wasAttributedTo": "was_attributed_to",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset(["provider_verdict"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:BindingCut,prov:Entity"
            f";con:contract <{self.contract.removeprefix(base)}>"
            f";con:state {literals.text(self.state)}"
        )
        if self.provider_verdict:
            line += f";con:providerVerdict {literals.references(self.provider_verdict, base)}"
        line += (
            f";con:reference {literals.text(self.reference)}"
            f";con:capabilityType <{self.capability_type.removeprefix(base)}>"
            f";con:environmentName {literals.text(self.environment_name)}"
        )
        if self.binding is not None:
            line += f";con:binding <{self.binding.removeprefix(base)}>"
        if self.gap is not None:
            line += f";con:gap <{self.gap.removeprefix(base)}>"
        line += (
            f";core:by {literals.text(self.by)}"
            f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class ProviderVerdict(Record):
    """Why one provider does or does not match a capability."""

    type = "con:ProviderVerdict"
    prov_type = "prov:Entity"

    provider: Iri[Enlistment]
    code: str
    description: str

    _ATTRIBUTES = {"con:provider": "provider", "con:code": "code", "core:description": "description"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:ProviderVerdict,prov:Entity"
            f";con:provider <{self.provider.removeprefix(base)}>"
            f";con:code {literals.text(self.code)}"
            f";core:description {literals.text(self.description)}"
        )
        return line


class Revocation(Record):
    """A record that ends a grant for good, with every grant that was delegated from it."""

    type = "con:Revocation"
    prov_type = "prov:Entity"

    ends: Iri[Grant]
    was_attributed_to: Iri[core.Approver]
    generated_at_time: datetime
    description: str
    by: str

    _ATTRIBUTES = {
        "con:ends": "ends",
        "prov:wasAttributedTo": "was_attributed_to",
        "prov:generatedAtTime": "generated_at_time",
        "core:description": "description",
        "core:by": "by",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Revocation,prov:Entity"
            f";con:ends <{self.ends.removeprefix(base)}>"
            f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";core:description {literals.text(self.description)}"
            f";core:by {literals.text(self.by)}"
        )
        return line


class Step(Record):
    """One change to the catalogue, such as quarantining, checking, reviewing, publishing or revoking a version. Its
    name says which.
    """

    type = "con:Step"
    prov_type = "prov:Activity"

    name: StepName
    used: Iri[Listing | EvidenceProfile]
    by: str
    ended_at_time: datetime
    snapshot: int
    passed: bool | None = None
    scope: StepScope | None = None
    cites: Iri[Gap | Listing | Decision] | None = None
    description: str | None = None
    kind: str | None = None
    within: str | None = None
    findings: str | None = None

    _ATTRIBUTES = {
        "core:name": "name",
        "prov:used": "used",
        "core:by": "by",
        "prov:endedAtTime": "ended_at_time",
        "con:snapshot": "snapshot",
        "con:passed": "passed",
        "con:scope": "scope",
        "con:cites": "cites",
        "core:description": "description",
        "con:kind": "kind",
        "con:within": "within",
        "con:findings": "findings",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Step,prov:Activity"
            f";core:name {literals.text(self.name)}"
            f";prov:used <{self.used.removeprefix(base)}>"
            f";core:by {literals.text(self.by)}"
            f";prov:endedAtTime {literals.instant(self.ended_at_time)}"
            f";con:snapshot {self.snapshot:d}"
        )
        if self.passed is not None:
            line += f";con:passed {literals.boolean(self.passed)}"
        if self.scope is not None:
            line += f";con:scope {literals.text(self.scope)}"
        if self.cites is not None:
            line += f";con:cites <{self.cites.removeprefix(base)}>"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.kind is not None:
            line += f";con:kind {literals.text(self.kind)}"
        if self.within is not None:
            line += f";con:within {literals.text(self.within)}"
        if self.findings is not None:
            line += f";con:findings {literals.text(self.findings)}"
        return line


class Listing(IdentifiedRecord):
    """The catalogue's entry for one version of an artifact. Later steps approve, deprecate or revoke it."""

    type = "con:Listing"
    prov_type = "prov:Entity"

    content: str
    identity: str
    reference: str
    artifact: Iri[Artifact]
    snapshot: int
    generated_at_time: datetime

    _ATTRIBUTES = {
        "con:content": "content",
        "con:identity": "identity",
        "con:reference": "reference",
        "con:artifact": "artifact",
        "con:snapshot": "snapshot",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Listing,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
            f";con:reference {literals.text(self.reference)}"
            f";con:artifact <{self.artifact.removeprefix(base)}>"
            f";con:snapshot {self.snapshot:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class NeedsProposal(IdentifiedRecord):
    """The record of which artifacts a proposer found relevant to a task in words, and why. It commits to nothing."""

    type = "con:NeedsProposal"
    prov_type = "prov:Entity"

    content: str
    identity: str
    name: str
    snapshot: int
    generated_at_time: datetime

    _ATTRIBUTES = {
        "con:content": "content",
        "con:identity": "identity",
        "core:name": "name",
        "con:snapshot": "snapshot",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:NeedsProposal,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
            f";core:name {literals.text(self.name)}"
            f";con:snapshot {self.snapshot:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Receipt(IdentifiedRecord):
    """The record of one search for a task's contract, successful or not: what was considered, what was selected, and
    why. Its identity is called R_id.
    """

    type = "con:Receipt"
    prov_type = "prov:Entity"

    content: str
    identity: str
    task: Iri[Task]
    state: ReceiptState
    snapshot: int
    verdict: tuple[Iri[Verdict], ...] = ()
    gap: tuple[Iri[Gap], ...] = ()
    generated_at_time: datetime
    proposals: str
    part: tuple[Iri[Contract], ...] = ()
    was_derived_from: tuple[Iri, ...] = ()

    _ATTRIBUTES = {
        "con:content": "content",
        "con:identity": "identity",
        "con:task": "task",
        "con:state": "state",
        "con:snapshot": "snapshot",
        "con:verdict": "verdict",
        "con:gap": "gap",
        "prov:generatedAtTime": "generated_at_time",
        "con:proposals": "proposals",
        "con:part": "part",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["verdict", "gap", "part", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Receipt,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
            f";con:task <{self.task.removeprefix(base)}>"
            f";con:state {literals.text(self.state)}"
            f";con:snapshot {self.snapshot:d}"
        )
        if self.verdict:
            line += f";con:verdict {literals.references(self.verdict, base)}"
        if self.gap:
            line += f";con:gap {literals.references(self.gap, base)}"
        line += (
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";con:proposals {literals.text(self.proposals)}"
        )
        if self.part:
            line += f";con:part {literals.references(self.part, base)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class Explanation(IdentifiedRecord):
    """A receipt told in words. It can be reworded without changing the receipt. Its identity is called E_id."""

    type = "con:Explanation"
    prov_type = "prov:Entity"

    content: str
    identity: str
    receipt: Iri[Receipt]

    _ATTRIBUTES = {"con:content": "content", "con:identity": "identity", "con:receipt": "receipt"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Explanation,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
            f";con:receipt <{self.receipt.removeprefix(base)}>"
        )
        return line


class Issuance(IdentifiedRecord):
    """A record that an issuer signed a contract, which puts it in force. Its identity is called I_id."""

    type = "con:Issuance"
    prov_type = "prov:Entity"

    content: str
    identity: str
    contract: Iri[Contract]
    was_attributed_to: Iri[core.Approver]
    generated_at_time: datetime
    by: str

    _ATTRIBUTES = {
        "con:content": "content",
        "con:identity": "identity",
        "con:contract": "contract",
        "prov:wasAttributedTo": "was_attributed_to",
        "prov:generatedAtTime": "generated_at_time",
        "core:by": "by",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Issuance,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
            f";con:contract <{self.contract.removeprefix(base)}>"
            f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";core:by {literals.text(self.by)}"
        )
        return line


class RedactedReceipt(IdentifiedRecord):
    """What an issuer showed one audience of a contract's receipt, with some values hidden. It has its own E_id."""

    type = "con:RedactedReceipt"
    prov_type = "prov:Entity"

    content: str
    identity: str
    contract: Iri[Contract]
    audience: str
    by: str
    was_attributed_to: Iri[core.Approver]
    generated_at_time: datetime
    was_derived_from: tuple[Iri, ...] = ()

    _ATTRIBUTES = {
        "con:content": "content",
        "con:identity": "identity",
        "con:contract": "contract",
        "con:audience": "audience",
        "core:by": "by",
        "prov:wasAttributedTo": "was_attributed_to",
        "prov:generatedAtTime": "generated_at_time",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:RedactedReceipt,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
            f";con:contract <{self.contract.removeprefix(base)}>"
            f";con:audience {literals.text(self.audience)}"
            f";core:by {literals.text(self.by)}"
            f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class Enlistment(IdentifiedRecord):
    """A record that a provider or an environment was registered, and by whom."""

    type = "con:Enlistment"
    prov_type = "prov:Entity"

    content: str
    identity: str
    name: str
    declaration: Iri[Provider | Environment]
    was_attributed_to: Iri[core.Approver]
    kind: EnlistmentKind
    by: str
    generated_at_time: datetime

    _ATTRIBUTES = {
        "con:content": "content",
        "con:identity": "identity",
        "core:name": "name",
        "con:declaration": "declaration",
        "prov:wasAttributedTo": "was_attributed_to",
        "con:kind": "kind",
        "core:by": "by",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Enlistment,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
            f";core:name {literals.text(self.name)}"
            f";con:declaration <{self.declaration.removeprefix(base)}>"
            f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
            f";con:kind {literals.text(self.kind)}"
            f";core:by {literals.text(self.by)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class CapabilityType(IdentifiedRecord):
    """What a capability description asks for, in a normal form against which providers are matched: its inputs,
    outputs, effects, trust and proof.
    """

    type = "con:CapabilityType"
    prov_type = "prov:Entity"

    content: str
    identity: str

    _ATTRIBUTES = {"con:content": "content", "con:identity": "identity"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:CapabilityType,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
        )
        return line


class Binding(IdentifiedRecord):
    """The choice of a provider for one capability of a contract, in one environment and for a limited time. Its
    identity is called B_id.
    """

    type = "con:Binding"
    prov_type = "prov:Entity"

    content: str
    identity: str
    contract: Iri[Contract]
    reference: str
    capability_type: Iri[CapabilityType]
    provider: Iri[Enlistment]
    environment: Iri[Enlistment]
    valid_until: datetime
    was_attributed_to: Iri[core.Approver]
    by: str
    generated_at_time: datetime
    was_derived_from: tuple[Iri, ...] = ()

    _ATTRIBUTES = {
        "con:content": "content",
        "con:identity": "identity",
        "con:contract": "contract",
        "con:reference": "reference",
        "con:capabilityType": "capability_type",
        "con:provider": "provider",
        "con:environment": "environment",
        "con:validUntil": "valid_until",
        "prov:wasAttributedTo": "was_attributed_to",
        "core:by": "by",
        "prov:generatedAtTime": "generated_at_time",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Binding,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
            f";con:contract <{self.contract.removeprefix(base)}>"
            f";con:reference {literals.text(self.reference)}"
            f";con:capabilityType <{self.capability_type.removeprefix(base)}>"
            f";con:provider <{self.provider.removeprefix(base)}>"
            f";con:environment <{self.environment.removeprefix(base)}>"
            f";con:validUntil {literals.instant(self.valid_until)}"
            f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
            f";core:by {literals.text(self.by)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class Grant(IdentifiedRecord):
    """A principal's authority to take some actions on some resources, for a time. A policy must permit them too."""

    type = "con:Grant"
    prov_type = "prov:Entity"

    content: str
    identity: str
    holder: str
    actions: tuple[str, ...]
    resources: tuple[str, ...]
    valid_until: datetime
    delegations: int
    parent: Iri[Grant] | None = None
    was_attributed_to: Iri[core.Approver]
    by: str
    generated_at_time: datetime
    was_derived_from: tuple[Iri, ...] = ()
    emergency: str | None = None

    _ATTRIBUTES = {
        "con:content": "content",
        "con:identity": "identity",
        "con:holder": "holder",
        "con:actions": "actions",
        "con:resources": "resources",
        "con:validUntil": "valid_until",
        "con:delegations": "delegations",
        "con:parent": "parent",
        "prov:wasAttributedTo": "was_attributed_to",
        "core:by": "by",
        "prov:generatedAtTime": "generated_at_time",
        "prov:wasDerivedFrom": "was_derived_from",
        "con:emergency": "emergency",
    }
    _REPEATED = frozenset(["actions", "resources", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Grant,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
            f";con:holder {literals.text(self.holder)}"
        )
        if self.actions:
            line += f";con:actions {literals.any_value(self.actions, base)}"
        if self.resources:
            line += f";con:resources {literals.any_value(self.resources, base)}"
        line += f";con:validUntil {literals.instant(self.valid_until)};con:delegations {self.delegations:d}"
        if self.parent is not None:
            line += f";con:parent <{self.parent.removeprefix(base)}>"
        line += (
            f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
            f";core:by {literals.text(self.by)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        if self.emergency is not None:
            line += f";con:emergency {literals.text(self.emergency)}"
        return line


class AuthorityCut(IdentifiedRecord):
    """A snapshot of the grants that covered a request when it was decided, and of which of them were revoked."""

    type = "con:AuthorityCut"
    prov_type = "prov:Entity"

    content: str
    identity: str
    was_derived_from: tuple[Iri, ...] = ()

    _ATTRIBUTES = {"con:content": "content", "con:identity": "identity", "prov:wasDerivedFrom": "was_derived_from"}
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:AuthorityCut,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class PolicyCut(IdentifiedRecord):
    """A snapshot of the policies and constraints that applied to a request when it was decided."""

    type = "con:PolicyCut"
    prov_type = "prov:Entity"

    content: str
    identity: str
    was_derived_from: tuple[Iri[Listing], ...] = ()

    _ATTRIBUTES = {"con:content": "content", "con:identity": "identity", "prov:wasDerivedFrom": "was_derived_from"}
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:PolicyCut,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class Answer(IdentifiedRecord):
    """A record of whether one request to act was allowed at one time. It gives no right to act later."""

    type = "con:Answer"
    prov_type = "prov:Entity"

    content: str
    identity: str
    principal: str
    action: str
    resource: str
    outcome: AnswerOutcome
    code: str
    authority_cut: Iri[AuthorityCut]
    policy_cut: Iri[PolicyCut]
    generated_at_time: datetime
    request: str
    description: str
    was_derived_from: tuple[Iri, ...] = ()

    _ATTRIBUTES = {
        "con:content": "content",
        "con:identity": "identity",
        "con:principal": "principal",
        "con:action": "action",
        "con:resource": "resource",
        "con:outcome": "outcome",
        "con:code": "code",
        "con:authorityCut": "authority_cut",
        "con:policyCut": "policy_cut",
        "prov:generatedAtTime": "generated_at_time",
        "con:request": "request",
        "core:description": "description",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])


class Artifact(Record):
    """One version of a piece of reusable knowledge in the catalogue, named NAME@VERSION. Its content never changes."""

    type = "con:Artifact"
    prov_type = "prov:Entity"

    name: str
    risk: GapRisk | None = None
    precedence: int | None = None
    evidence: tuple[Iri[Attestation], ...] = ()
    description: str | None = None
    producer: str | None = None
    source: str | None = None
    compatibility: str | None = None
    requires: tuple[Iri[Edge], ...] = ()
    instantiates: tuple[Iri[Edge], ...] = ()
    delegates_to: tuple[Iri[Edge], ...] = ()
    governed_by: tuple[Iri[Edge], ...] = ()
    constrained_by: tuple[Iri[Edge], ...] = ()
    evaluated_by: tuple[Iri[Edge], ...] = ()
    conflicts_with: tuple[Iri[Edge], ...] = ()
    derived_from: tuple[Iri[Edge], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "con:risk": "risk",
        "con:precedence": "precedence",
        "con:evidence": "evidence",
        "core:description": "description",
        "con:producer": "producer",
        "con:source": "source",
        "con:compatibility": "compatibility",
        "con:requires": "requires",
        "con:instantiates": "instantiates",
        "con:delegatesTo": "delegates_to",
        "con:governedBy": "governed_by",
        "con:constrainedBy": "constrained_by",
        "con:evaluatedBy": "evaluated_by",
        "con:conflictsWith": "conflicts_with",
        "con:derivedFrom": "derived_from",
    }
    _REPEATED = frozenset(
        [
            "evidence",
            "requires",
            "instantiates",
            "delegates_to",
            "governed_by",
            "constrained_by",
            "evaluated_by",
            "conflicts_with",
            "derived_from",
        ]
    )


class Edge(Record):
    """A reference from an artifact or a task to a range of versions of an artifact. Its name is TYPE:NAME."""

    type = "con:Edge"
    prov_type = "prov:Entity"

    name: str
    versions: str | None = None
    iterate: Iri[Iteration] | None = None

    _ATTRIBUTES = {"core:name": "name", "con:versions": "versions", "con:iterate": "iterate"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a con:Edge,prov:Entity;core:name {literals.text(self.name)}"
        if self.versions is not None:
            line += f";con:versions {literals.text(self.versions)}"
        if self.iterate is not None:
            line += f";con:iterate <{self.iterate.removeprefix(base)}>"
        return line


class Iteration(Record):
    """Permission for an edge to form a cycle, with the reason why the cycle ends."""

    type = "con:Iteration"
    prov_type = "prov:Entity"

    measure: str
    bound: int

    _ATTRIBUTES = {"con:measure": "measure", "con:bound": "bound"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Iteration,prov:Entity"
            f";con:measure {literals.text(self.measure)}"
            f";con:bound {self.bound:d}"
        )
        return line


class CatalogueFile(Record):
    """A file of artifacts and evidence profiles that are submitted together. Its contents are stored, and it is not."""

    type = "con:CatalogueFile"
    prov_type = "prov:Entity"

    _ATTRIBUTES = {}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a con:CatalogueFile,prov:Entity"
        return line


class Attestation(Record):
    """A statement of who vouches for one kind of evidence about an artifact or a provider. Its name is that kind."""

    type = "con:Attestation"
    prov_type = "prov:Entity"

    by: tuple[str, ...]
    name: str | None = None
    description: str | None = None

    _ATTRIBUTES = {"core:by": "by", "core:name": "name", "core:description": "description"}
    _REPEATED = frozenset(["by"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a con:Attestation,prov:Entity"
        if self.by:
            line += f";core:by {literals.any_value(self.by, base)}"
        if self.name is not None:
            line += f";core:name {literals.text(self.name)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        return line


class EvidenceProfile(Record):
    """A rule that says which evidence one type of artifact needs at one level of risk."""

    type = "con:EvidenceProfile"
    prov_type = "prov:Entity"

    kinds: tuple[str, ...] = ()
    verifiers: int | None = None
    name: str | None = None

    _ATTRIBUTES = {"con:kinds": "kinds", "con:verifiers": "verifiers", "core:name": "name"}
    _REPEATED = frozenset(["kinds"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a con:EvidenceProfile,prov:Entity"
        if self.kinds:
            line += f";con:kinds {literals.any_value(self.kinds, base)}"
        if self.verifiers is not None:
            line += f";con:verifiers {self.verifiers:d}"
        if self.name is not None:
            line += f";core:name {literals.text(self.name)}"
        return line


class Task(Record):
    """A description of one piece of work, and of the artifacts that it needs. Resolving it gives a contract."""

    type = "con:Task"
    prov_type = "prov:Entity"

    name: str
    needs: tuple[Iri[Edge], ...]
    risk: GapRisk | None = None
    bounds: Iri[Bounds] | None = None
    namespace: str | None = None
    prefer: str | None = None
    lineage: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
    resources: tuple[str, ...] = ()
    excludes: tuple[str, ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "con:needs": "needs",
        "con:risk": "risk",
        "con:bounds": "bounds",
        "con:namespace": "namespace",
        "con:prefer": "prefer",
        "con:lineage": "lineage",
        "con:actions": "actions",
        "con:resources": "resources",
        "con:excludes": "excludes",
    }
    _REPEATED = frozenset(["needs", "lineage", "actions", "resources", "excludes"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a con:Task,prov:Entity;core:name {literals.text(self.name)}"
        if self.needs:
            line += f";con:needs {literals.references(self.needs, base)}"
        if self.risk is not None:
            line += f";con:risk {literals.text(self.risk)}"
        if self.bounds is not None:
            line += f";con:bounds <{self.bounds.removeprefix(base)}>"
        if self.namespace is not None:
            line += f";con:namespace {literals.text(self.namespace)}"
        if self.prefer is not None:
            line += f";con:prefer {literals.text(self.prefer)}"
        if self.lineage:
            line += f";con:lineage {literals.any_value(self.lineage, base)}"
        if self.actions:
            line += f";con:actions {literals.any_value(self.actions, base)}"
        if self.resources:
            line += f";con:resources {literals.any_value(self.resources, base)}"
        if self.excludes:
            line += f";con:excludes {literals.any_value(self.excludes, base)}"
        return line


class Bounds(Record):
    """The limits on the search for a task's contract. A search that reaches one reports that it is incomplete."""

    type = "con:Bounds"
    prov_type = "prov:Entity"

    depth: int | None = None
    nodes: int | None = None
    providers: int | None = None
    steps: int | None = None

    _ATTRIBUTES = {"con:depth": "depth", "con:nodes": "nodes", "con:providers": "providers", "con:steps": "steps"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a con:Bounds,prov:Entity"
        if self.depth is not None:
            line += f";con:depth {self.depth:d}"
        if self.nodes is not None:
            line += f";con:nodes {self.nodes:d}"
        if self.providers is not None:
            line += f";con:providers {self.providers:d}"
        if self.steps is not None:
            line += f";con:steps {self.steps:d}"
        return line


class ProviderFile(Record):
    """A file of providers and environments that are registered together. Its contents are stored, and it is not."""

    type = "con:ProviderFile"
    prov_type = "prov:Entity"

    _ATTRIBUTES = {}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a con:ProviderFile,prov:Entity"
        return line


class Provider(Record):
    """A description of one version of a real tool, and of what it can do."""

    type = "con:Provider"
    prov_type = "prov:Entity"

    producer: str
    interface_digest: str
    secrets: tuple[str, ...] = ()
    name: str | None = None
    description: str | None = None
    transport: str | None = None
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()
    trust: tuple[str, ...] = ()
    runs_in: tuple[str, ...] = ()
    uses: tuple[str, ...] = ()
    evidence: tuple[Iri[Attestation], ...] = ()

    _ATTRIBUTES = {
        "con:producer": "producer",
        "con:interfaceDigest": "interface_digest",
        "con:secrets": "secrets",
        "core:name": "name",
        "core:description": "description",
        "con:transport": "transport",
        "con:inputs": "inputs",
        "con:outputs": "outputs",
        "con:effects": "effects",
        "con:trust": "trust",
        "con:runsIn": "runs_in",
        "con:uses": "uses",
        "con:evidence": "evidence",
    }
    _REPEATED = frozenset(["secrets", "inputs", "outputs", "effects", "trust", "runs_in", "uses", "evidence"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Provider,prov:Entity"
            f";con:producer {literals.text(self.producer)}"
            f";con:interfaceDigest {literals.text(self.interface_digest)}"
        )
        if self.secrets:
            line += f";con:secrets {literals.any_value(self.secrets, base)}"
        if self.name is not None:
            line += f";core:name {literals.text(self.name)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.transport is not None:
            line += f";con:transport {literals.text(self.transport)}"
        if self.inputs:
            line += f";con:inputs {literals.any_value(self.inputs, base)}"
        if self.outputs:
            line += f";con:outputs {literals.any_value(self.outputs, base)}"
        if self.effects:
            line += f";con:effects {literals.any_value(self.effects, base)}"
        if self.trust:
            line += f";con:trust {literals.any_value(self.trust, base)}"
        if self.runs_in:
            line += f";con:runsIn {literals.any_value(self.runs_in, base)}"
        if self.uses:
            line += f";con:uses {literals.any_value(self.uses, base)}"
        if self.evidence:
            line += f";con:evidence {literals.references(self.evidence, base)}"
        return line


class Environment(Record):
    """A description of a place in which providers run."""

    type = "con:Environment"
    prov_type = "prov:Entity"

    name: str | None = None
    description: str | None = None
    revision: str | None = None
    forbids: tuple[str, ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "core:description": "description",
        "con:revision": "revision",
        "con:forbids": "forbids",
    }
    _REPEATED = frozenset(["forbids"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a con:Environment,prov:Entity"
        if self.name is not None:
            line += f";core:name {literals.text(self.name)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.revision is not None:
            line += f";con:revision {literals.text(self.revision)}"
        if self.forbids:
            line += f";con:forbids {literals.any_value(self.forbids, base)}"
        return line


class Contract(IdentifiedRecord):
    """The exact versions of the artifacts that one task is committed to. It gives no right to act. Its identity is
    called K_id.
    """

    type = "con:Contract"
    prov_type = "prov:Entity"

    content: str
    identity: str
    receipt: Iri[Receipt]
    pins: tuple[Iri[Listing], ...]
    name: str
    was_derived_from: tuple[Iri, ...] = ()

    _ATTRIBUTES = {
        "con:content": "content",
        "con:identity": "identity",
        "con:receipt": "receipt",
        "con:pins": "pins",
        "core:name": "name",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["pins", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Contract,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
            f";con:receipt <{self.receipt.removeprefix(base)}>"
        )
        if self.pins:
            line += f";con:pins {literals.references(self.pins, base)}"
        line += f";core:name {literals.text(self.name)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class Authorization(Answer):
    """An answer that considers grants and policies alone, and no contract."""

    type = "con:Authorization"
    prov_type = "prov:Entity"

    content: str
    identity: str
    principal: str
    action: str
    resource: str
    outcome: AnswerOutcome
    code: str
    authority_cut: Iri[AuthorityCut]
    policy_cut: Iri[PolicyCut]
    generated_at_time: datetime
    request: str
    description: str
    was_derived_from: tuple[Iri, ...] = ()

    _ATTRIBUTES = {
        "con:content": "content",
        "con:identity": "identity",
        "con:principal": "principal",
        "con:action": "action",
        "con:resource": "resource",
        "con:outcome": "outcome",
        "con:code": "code",
        "con:authorityCut": "authority_cut",
        "con:policyCut": "policy_cut",
        "prov:generatedAtTime": "generated_at_time",
        "con:request": "request",
        "core:description": "description",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Authorization,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
            f";con:principal {literals.text(self.principal)}"
            f";con:action {literals.text(self.action)}"
            f";con:resource {literals.text(self.resource)}"
            f";con:outcome {literals.text(self.outcome)}"
            f";con:code {literals.text(self.code)}"
            f";con:authorityCut <{self.authority_cut.removeprefix(base)}>"
            f";con:policyCut <{self.policy_cut.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";con:request {literals.text(self.request)}"
            f";core:description {literals.text(self.description)}"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class Decision(Answer):
    """An answer that allows an action only if a contract covers it, a provider is bound for it, and grants and policies
    permit it.
    """

    type = "con:Decision"
    prov_type = "prov:Entity"

    content: str
    identity: str
    principal: str
    action: str
    resource: str
    outcome: AnswerOutcome
    code: str
    authority_cut: Iri[AuthorityCut]
    policy_cut: Iri[PolicyCut]
    generated_at_time: datetime
    request: str
    description: str
    was_derived_from: tuple[Iri, ...] = ()
    contract: Iri[Contract]
    state: DecisionState
    issuance: Iri[Issuance] | None = None
    binding: tuple[Iri[Binding], ...] = ()
    standing: tuple[Iri[Enlistment], ...] = ()
    environment_name: str
    previous: Iri[Decision] | None = None

    _ATTRIBUTES = {
        "con:content": "content",
        "con:identity": "identity",
        "con:principal": "principal",
        "con:action": "action",
        "con:resource": "resource",
        "con:outcome": "outcome",
        "con:code": "code",
        "con:authorityCut": "authority_cut",
        "con:policyCut": "policy_cut",
        "prov:generatedAtTime": "generated_at_time",
        "con:request": "request",
        "core:description": "description",
        "prov:wasDerivedFrom": "was_derived_from",
        "con:contract": "contract",
        "con:state": "state",
        "con:issuance": "issuance",
        "con:binding": "binding",
        "con:standing": "standing",
        "con:environmentName": "environment_name",
        "con:previous": "previous",
    }
    _REPEATED = frozenset(["was_derived_from", "binding", "standing"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:Decision,prov:Entity"
            f";con:content {literals.text(self.content)}"
            f";con:identity {literals.text(self.identity)}"
            f";con:principal {literals.text(self.principal)}"
            f";con:action {literals.text(self.action)}"
            f";con:resource {literals.text(self.resource)}"
            f";con:outcome {literals.text(self.outcome)}"
            f";con:code {literals.text(self.code)}"
            f";con:authorityCut <{self.authority_cut.removeprefix(base)}>"
            f";con:policyCut <{self.policy_cut.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";con:request {literals.text(self.request)}"
            f";core:description {literals.text(self.description)}"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += f";con:contract <{self.contract.removeprefix(base)}>;con:state {literals.text(self.state)}"
        if self.issuance is not None:
            line += f";con:issuance <{self.issuance.removeprefix(base)}>"
        if self.binding:
            line += f";con:binding {literals.references(self.binding, base)}"
        if self.standing:
            line += f";con:standing {literals.references(self.standing, base)}"
        line += f";con:environmentName {literals.text(self.environment_name)}"
        if self.previous is not None:
            line += f";con:previous <{self.previous.removeprefix(base)}>"
        return line


class PrimaryArtifact(Artifact):
    """An artifact that says who is responsible for some work, or how it is done: a role, a skill or a blueprint."""

    type = "con:PrimaryArtifact"
    prov_type = "prov:Entity"

    name: str
    risk: GapRisk | None = None
    precedence: int | None = None
    evidence: tuple[Iri[Attestation], ...] = ()
    description: str | None = None
    producer: str | None = None
    source: str | None = None
    compatibility: str | None = None
    requires: tuple[Iri[Edge], ...] = ()
    instantiates: tuple[Iri[Edge], ...] = ()
    delegates_to: tuple[Iri[Edge], ...] = ()
    governed_by: tuple[Iri[Edge], ...] = ()
    constrained_by: tuple[Iri[Edge], ...] = ()
    evaluated_by: tuple[Iri[Edge], ...] = ()
    conflicts_with: tuple[Iri[Edge], ...] = ()
    derived_from: tuple[Iri[Edge], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "con:risk": "risk",
        "con:precedence": "precedence",
        "con:evidence": "evidence",
        "core:description": "description",
        "con:producer": "producer",
        "con:source": "source",
        "con:compatibility": "compatibility",
        "con:requires": "requires",
        "con:instantiates": "instantiates",
        "con:delegatesTo": "delegates_to",
        "con:governedBy": "governed_by",
        "con:constrainedBy": "constrained_by",
        "con:evaluatedBy": "evaluated_by",
        "con:conflictsWith": "conflicts_with",
        "con:derivedFrom": "derived_from",
    }
    _REPEATED = frozenset(
        [
            "evidence",
            "requires",
            "instantiates",
            "delegates_to",
            "governed_by",
            "constrained_by",
            "evaluated_by",
            "conflicts_with",
            "derived_from",
        ]
    )


class OperationalArtifact(Artifact):
    """An artifact that limits, permits, judges or equips some work: a constraint, a policy, a success criterion or a
    capability description.
    """

    type = "con:OperationalArtifact"
    prov_type = "prov:Entity"

    name: str
    risk: GapRisk | None = None
    precedence: int | None = None
    evidence: tuple[Iri[Attestation], ...] = ()
    description: str | None = None
    producer: str | None = None
    source: str | None = None
    compatibility: str | None = None
    requires: tuple[Iri[Edge], ...] = ()
    instantiates: tuple[Iri[Edge], ...] = ()
    delegates_to: tuple[Iri[Edge], ...] = ()
    governed_by: tuple[Iri[Edge], ...] = ()
    constrained_by: tuple[Iri[Edge], ...] = ()
    evaluated_by: tuple[Iri[Edge], ...] = ()
    conflicts_with: tuple[Iri[Edge], ...] = ()
    derived_from: tuple[Iri[Edge], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "con:risk": "risk",
        "con:precedence": "precedence",
        "con:evidence": "evidence",
        "core:description": "description",
        "con:producer": "producer",
        "con:source": "source",
        "con:compatibility": "compatibility",
        "con:requires": "requires",
        "con:instantiates": "instantiates",
        "con:delegatesTo": "delegates_to",
        "con:governedBy": "governed_by",
        "con:constrainedBy": "constrained_by",
        "con:evaluatedBy": "evaluated_by",
        "con:conflictsWith": "conflicts_with",
        "con:derivedFrom": "derived_from",
    }
    _REPEATED = frozenset(
        [
            "evidence",
            "requires",
            "instantiates",
            "delegates_to",
            "governed_by",
            "constrained_by",
            "evaluated_by",
            "conflicts_with",
            "derived_from",
        ]
    )


class GovernedArtifact(Artifact):
    """An artifact that can depend on others: a role, a skill, a blueprint or a capability description."""

    type = "con:GovernedArtifact"
    prov_type = "prov:Entity"

    name: str
    risk: GapRisk | None = None
    precedence: int | None = None
    evidence: tuple[Iri[Attestation], ...] = ()
    description: str | None = None
    producer: str | None = None
    source: str | None = None
    compatibility: str | None = None
    requires: tuple[Iri[Edge], ...] = ()
    instantiates: tuple[Iri[Edge], ...] = ()
    delegates_to: tuple[Iri[Edge], ...] = ()
    governed_by: tuple[Iri[Edge], ...] = ()
    constrained_by: tuple[Iri[Edge], ...] = ()
    evaluated_by: tuple[Iri[Edge], ...] = ()
    conflicts_with: tuple[Iri[Edge], ...] = ()
    derived_from: tuple[Iri[Edge], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "con:risk": "risk",
        "con:precedence": "precedence",
        "con:evidence": "evidence",
        "core:description": "description",
        "con:producer": "producer",
        "con:source": "source",
        "con:compatibility": "compatibility",
        "con:requires": "requires",
        "con:instantiates": "instantiates",
        "con:delegatesTo": "delegates_to",
        "con:governedBy": "governed_by",
        "con:constrainedBy": "constrained_by",
        "con:evaluatedBy": "evaluated_by",
        "con:conflictsWith": "conflicts_with",
        "con:derivedFrom": "derived_from",
    }
    _REPEATED = frozenset(
        [
            "evidence",
            "requires",
            "instantiates",
            "delegates_to",
            "governed_by",
            "constrained_by",
            "evaluated_by",
            "conflicts_with",
            "derived_from",
        ]
    )


class Constraint(OperationalArtifact):
    """An artifact that states a condition which work must keep. It can forbid, and never permit."""

    type = "con:Constraint"
    prov_type = "prov:Entity"

    name: str
    risk: GapRisk | None = None
    precedence: int | None = None
    evidence: tuple[Iri[Attestation], ...] = ()
    description: str | None = None
    producer: str | None = None
    source: str | None = None
    compatibility: str | None = None
    requires: tuple[Iri[Edge], ...] = ()
    instantiates: tuple[Iri[Edge], ...] = ()
    delegates_to: tuple[Iri[Edge], ...] = ()
    governed_by: tuple[Iri[Edge], ...] = ()
    constrained_by: tuple[Iri[Edge], ...] = ()
    evaluated_by: tuple[Iri[Edge], ...] = ()
    conflicts_with: tuple[Iri[Edge], ...] = ()
    derived_from: tuple[Iri[Edge], ...] = ()
    condition: str | None = None
    rule: str | None = None
    forbids: tuple[str, ...] = ()
    applies_to: tuple[str, ...] = ()
    provides: tuple[Iri[Edge], ...] = ()
    supersedes: tuple[Iri[Edge], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "con:risk": "risk",
        "con:precedence": "precedence",
        "con:evidence": "evidence",
        "core:description": "description",
        "con:producer": "producer",
        "con:source": "source",
        "con:compatibility": "compatibility",
        "con:requires": "requires",
        "con:instantiates": "instantiates",
        "con:delegatesTo": "delegates_to",
        "con:governedBy": "governed_by",
        "con:constrainedBy": "constrained_by",
        "con:evaluatedBy": "evaluated_by",
        "con:conflictsWith": "conflicts_with",
        "con:derivedFrom": "derived_from",
        "con:condition": "condition",
        "con:rule": "rule",
        "con:forbids": "forbids",
        "con:appliesTo": "applies_to",
        "con:provides": "provides",
        "con:supersedes": "supersedes",
    }
    _REPEATED = frozenset(
        [
            "evidence",
            "requires",
            "instantiates",
            "delegates_to",
            "governed_by",
            "constrained_by",
            "evaluated_by",
            "conflicts_with",
            "derived_from",
            "forbids",
            "applies_to",
            "provides",
            "supersedes",
        ]
    )

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a con:Constraint,prov:Entity;core:name {literals.text(self.name)}"
        if self.risk is not None:
            line += f";con:risk {literals.text(self.risk)}"
        if self.precedence is not None:
            line += f";con:precedence {self.precedence:d}"
        if self.evidence:
            line += f";con:evidence {literals.references(self.evidence, base)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.producer is not None:
            line += f";con:producer {literals.text(self.producer)}"
        if self.source is not None:
            line += f";con:source {literals.text(self.source)}"
        if self.compatibility is not None:
            line += f";con:compatibility {literals.text(self.compatibility)}"
        if self.requires:
            line += f";con:requires {literals.references(self.requires, base)}"
        if self.instantiates:
            line += f";con:instantiates {literals.references(self.instantiates, base)}"
        if self.delegates_to:
            line += f";con:delegatesTo {literals.references(self.delegates_to, base)}"
        if self.governed_by:
            line += f";con:governedBy {literals.references(self.governed_by, base)}"
        if self.constrained_by:
            line += f";con:constrainedBy {literals.references(self.constrained_by, base)}"
        if self.evaluated_by:
            line += f";con:evaluatedBy {literals.references(self.evaluated_by, base)}"
        if self.conflicts_with:
            line += f";con:conflictsWith {literals.references(self.conflicts_with, base)}"
        if self.derived_from:
            line += f";con:derivedFrom {literals.references(self.derived_from, base)}"
        if self.condition is not None:
            line += f";con:condition {literals.text(self.condition)}"
        if self.rule is not None:
            line += f";con:rule {literals.text(self.rule)}"
        if self.forbids:
            line += f";con:forbids {literals.any_value(self.forbids, base)}"
        if self.applies_to:
            line += f";con:appliesTo {literals.any_value(self.applies_to, base)}"
        if self.provides:
            line += f";con:provides {literals.references(self.provides, base)}"
        if self.supersedes:
            line += f";con:supersedes {literals.references(self.supersedes, base)}"
        return line


class Policy(OperationalArtifact):
    """An artifact whose rules, in the Cedar language, permit or forbid a principal to take an action on a resource."""

    type = "con:Policy"
    prov_type = "prov:Entity"

    name: str
    risk: GapRisk | None = None
    precedence: int | None = None
    evidence: tuple[Iri[Attestation], ...] = ()
    description: str | None = None
    producer: str | None = None
    source: str | None = None
    compatibility: str | None = None
    requires: tuple[Iri[Edge], ...] = ()
    instantiates: tuple[Iri[Edge], ...] = ()
    delegates_to: tuple[Iri[Edge], ...] = ()
    governed_by: tuple[Iri[Edge], ...] = ()
    constrained_by: tuple[Iri[Edge], ...] = ()
    evaluated_by: tuple[Iri[Edge], ...] = ()
    conflicts_with: tuple[Iri[Edge], ...] = ()
    derived_from: tuple[Iri[Edge], ...] = ()
    cedar: str
    cedar_schema: str
    applies_to: tuple[str, ...] = ()
    provides: tuple[Iri[Edge], ...] = ()
    supersedes: tuple[Iri[Edge], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "con:risk": "risk",
        "con:precedence": "precedence",
        "con:evidence": "evidence",
        "core:description": "description",
        "con:producer": "producer",
        "con:source": "source",
        "con:compatibility": "compatibility",
        "con:requires": "requires",
        "con:instantiates": "instantiates",
        "con:delegatesTo": "delegates_to",
        "con:governedBy": "governed_by",
        "con:constrainedBy": "constrained_by",
        "con:evaluatedBy": "evaluated_by",
        "con:conflictsWith": "conflicts_with",
        "con:derivedFrom": "derived_from",
        "con:cedar": "cedar",
        "con:cedarSchema": "cedar_schema",
        "con:appliesTo": "applies_to",
        "con:provides": "provides",
        "con:supersedes": "supersedes",
    }
    _REPEATED = frozenset(
        [
            "evidence",
            "requires",
            "instantiates",
            "delegates_to",
            "governed_by",
            "constrained_by",
            "evaluated_by",
            "conflicts_with",
            "derived_from",
            "applies_to",
            "provides",
            "supersedes",
        ]
    )

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a con:Policy,prov:Entity;core:name {literals.text(self.name)}"
        if self.risk is not None:
            line += f";con:risk {literals.text(self.risk)}"
        if self.precedence is not None:
            line += f";con:precedence {self.precedence:d}"
        if self.evidence:
            line += f";con:evidence {literals.references(self.evidence, base)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.producer is not None:
            line += f";con:producer {literals.text(self.producer)}"
        if self.source is not None:
            line += f";con:source {literals.text(self.source)}"
        if self.compatibility is not None:
            line += f";con:compatibility {literals.text(self.compatibility)}"
        if self.requires:
            line += f";con:requires {literals.references(self.requires, base)}"
        if self.instantiates:
            line += f";con:instantiates {literals.references(self.instantiates, base)}"
        if self.delegates_to:
            line += f";con:delegatesTo {literals.references(self.delegates_to, base)}"
        if self.governed_by:
            line += f";con:governedBy {literals.references(self.governed_by, base)}"
        if self.constrained_by:
            line += f";con:constrainedBy {literals.references(self.constrained_by, base)}"
        if self.evaluated_by:
            line += f";con:evaluatedBy {literals.references(self.evaluated_by, base)}"
        if self.conflicts_with:
            line += f";con:conflictsWith {literals.references(self.conflicts_with, base)}"
        if self.derived_from:
            line += f";con:derivedFrom {literals.references(self.derived_from, base)}"
        line += f";con:cedar {literals.text(self.cedar)};con:cedarSchema {literals.text(self.cedar_schema)}"
        if self.applies_to:
            line += f";con:appliesTo {literals.any_value(self.applies_to, base)}"
        if self.provides:
            line += f";con:provides {literals.references(self.provides, base)}"
        if self.supersedes:
            line += f";con:supersedes {literals.references(self.supersedes, base)}"
        return line


class SuccessCriterion(OperationalArtifact):
    """An artifact that says how the result of some work is judged."""

    type = "con:SuccessCriterion"
    prov_type = "prov:Entity"

    name: str
    risk: GapRisk | None = None
    precedence: int | None = None
    evidence: tuple[Iri[Attestation], ...] = ()
    description: str | None = None
    producer: str | None = None
    source: str | None = None
    compatibility: str | None = None
    requires: tuple[Iri[Edge], ...] = ()
    instantiates: tuple[Iri[Edge], ...] = ()
    delegates_to: tuple[Iri[Edge], ...] = ()
    governed_by: tuple[Iri[Edge], ...] = ()
    constrained_by: tuple[Iri[Edge], ...] = ()
    evaluated_by: tuple[Iri[Edge], ...] = ()
    conflicts_with: tuple[Iri[Edge], ...] = ()
    derived_from: tuple[Iri[Edge], ...] = ()
    subject: str
    procedure: str
    threshold: str
    timing: str | None = None
    uncertainty: str | None = None
    measured_by: str | None = None
    selection: str | None = None
    rule: str | None = None
    unaffected_by: tuple[str, ...] = ()
    provides: tuple[Iri[Edge], ...] = ()
    supersedes: tuple[Iri[Edge], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "con:risk": "risk",
        "con:precedence": "precedence",
        "con:evidence": "evidence",
        "core:description": "description",
        "con:producer": "producer",
        "con:source": "source",
        "con:compatibility": "compatibility",
        "con:requires": "requires",
        "con:instantiates": "instantiates",
        "con:delegatesTo": "delegates_to",
        "con:governedBy": "governed_by",
        "con:constrainedBy": "constrained_by",
        "con:evaluatedBy": "evaluated_by",
        "con:conflictsWith": "conflicts_with",
        "con:derivedFrom": "derived_from",
        "con:subject": "subject",
        "con:procedure": "procedure",
        "con:threshold": "threshold",
        "con:timing": "timing",
        "con:uncertainty": "uncertainty",
        "con:measuredBy": "measured_by",
        "con:selection": "selection",
        "con:rule": "rule",
        "con:unaffectedBy": "unaffected_by",
        "con:provides": "provides",
        "con:supersedes": "supersedes",
    }
    _REPEATED = frozenset(
        [
            "evidence",
            "requires",
            "instantiates",
            "delegates_to",
            "governed_by",
            "constrained_by",
            "evaluated_by",
            "conflicts_with",
            "derived_from",
            "unaffected_by",
            "provides",
            "supersedes",
        ]
    )

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:SuccessCriterion,prov:Entity;core:name {literals.text(self.name)}"
        )
        if self.risk is not None:
            line += f";con:risk {literals.text(self.risk)}"
        if self.precedence is not None:
            line += f";con:precedence {self.precedence:d}"
        if self.evidence:
            line += f";con:evidence {literals.references(self.evidence, base)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.producer is not None:
            line += f";con:producer {literals.text(self.producer)}"
        if self.source is not None:
            line += f";con:source {literals.text(self.source)}"
        if self.compatibility is not None:
            line += f";con:compatibility {literals.text(self.compatibility)}"
        if self.requires:
            line += f";con:requires {literals.references(self.requires, base)}"
        if self.instantiates:
            line += f";con:instantiates {literals.references(self.instantiates, base)}"
        if self.delegates_to:
            line += f";con:delegatesTo {literals.references(self.delegates_to, base)}"
        if self.governed_by:
            line += f";con:governedBy {literals.references(self.governed_by, base)}"
        if self.constrained_by:
            line += f";con:constrainedBy {literals.references(self.constrained_by, base)}"
        if self.evaluated_by:
            line += f";con:evaluatedBy {literals.references(self.evaluated_by, base)}"
        if self.conflicts_with:
            line += f";con:conflictsWith {literals.references(self.conflicts_with, base)}"
        if self.derived_from:
            line += f";con:derivedFrom {literals.references(self.derived_from, base)}"
        line += (
            f";con:subject {literals.text(self.subject)}"
            f";con:procedure {literals.text(self.procedure)}"
            f";con:threshold {literals.text(self.threshold)}"
        )
        if self.timing is not None:
            line += f";con:timing {literals.text(self.timing)}"
        if self.uncertainty is not None:
            line += f";con:uncertainty {literals.text(self.uncertainty)}"
        if self.measured_by is not None:
            line += f";con:measuredBy {literals.text(self.measured_by)}"
        if self.selection is not None:
            line += f";con:selection {literals.text(self.selection)}"
        if self.rule is not None:
            line += f";con:rule {literals.text(self.rule)}"
        if self.unaffected_by:
            line += f";con:unaffectedBy {literals.any_value(self.unaffected_by, base)}"
        if self.provides:
            line += f";con:provides {literals.references(self.provides, base)}"
        if self.supersedes:
            line += f";con:supersedes {literals.references(self.supersedes, base)}"
        return line


class Role(PrimaryArtifact, GovernedArtifact):
    """An artifact that assigns a responsibility. It gives nobody the right to act."""

    type = "con:Role"
    prov_type = "prov:Entity"

    name: str
    risk: GapRisk | None = None
    precedence: int | None = None
    evidence: tuple[Iri[Attestation], ...] = ()
    description: str | None = None
    producer: str | None = None
    source: str | None = None
    compatibility: str | None = None
    requires: tuple[Iri[Edge], ...] = ()
    instantiates: tuple[Iri[Edge], ...] = ()
    delegates_to: tuple[Iri[Edge], ...] = ()
    governed_by: tuple[Iri[Edge], ...] = ()
    constrained_by: tuple[Iri[Edge], ...] = ()
    evaluated_by: tuple[Iri[Edge], ...] = ()
    conflicts_with: tuple[Iri[Edge], ...] = ()
    derived_from: tuple[Iri[Edge], ...] = ()
    responsibility: str | None = None
    ownership: str | None = None
    decision_scope: str | None = None
    boundary: str | None = None
    handoff: str | None = None
    provides: tuple[Iri[Edge], ...] = ()
    supersedes: tuple[Iri[Edge], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "con:risk": "risk",
        "con:precedence": "precedence",
        "con:evidence": "evidence",
        "core:description": "description",
        "con:producer": "producer",
        "con:source": "source",
        "con:compatibility": "compatibility",
        "con:requires": "requires",
        "con:instantiates": "instantiates",
        "con:delegatesTo": "delegates_to",
        "con:governedBy": "governed_by",
        "con:constrainedBy": "constrained_by",
        "con:evaluatedBy": "evaluated_by",
        "con:conflictsWith": "conflicts_with",
        "con:derivedFrom": "derived_from",
        "con:responsibility": "responsibility",
        "con:ownership": "ownership",
        "con:decisionScope": "decision_scope",
        "con:boundary": "boundary",
        "con:handoff": "handoff",
        "con:provides": "provides",
        "con:supersedes": "supersedes",
    }
    _REPEATED = frozenset(
        [
            "evidence",
            "requires",
            "instantiates",
            "delegates_to",
            "governed_by",
            "constrained_by",
            "evaluated_by",
            "conflicts_with",
            "derived_from",
            "provides",
            "supersedes",
        ]
    )

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a con:Role,prov:Entity;core:name {literals.text(self.name)}"
        if self.risk is not None:
            line += f";con:risk {literals.text(self.risk)}"
        if self.precedence is not None:
            line += f";con:precedence {self.precedence:d}"
        if self.evidence:
            line += f";con:evidence {literals.references(self.evidence, base)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.producer is not None:
            line += f";con:producer {literals.text(self.producer)}"
        if self.source is not None:
            line += f";con:source {literals.text(self.source)}"
        if self.compatibility is not None:
            line += f";con:compatibility {literals.text(self.compatibility)}"
        if self.requires:
            line += f";con:requires {literals.references(self.requires, base)}"
        if self.instantiates:
            line += f";con:instantiates {literals.references(self.instantiates, base)}"
        if self.delegates_to:
            line += f";con:delegatesTo {literals.references(self.delegates_to, base)}"
        if self.governed_by:
            line += f";con:governedBy {literals.references(self.governed_by, base)}"
        if self.constrained_by:
            line += f";con:constrainedBy {literals.references(self.constrained_by, base)}"
        if self.evaluated_by:
            line += f";con:evaluatedBy {literals.references(self.evaluated_by, base)}"
        if self.conflicts_with:
            line += f";con:conflictsWith {literals.references(self.conflicts_with, base)}"
        if self.derived_from:
            line += f";con:derivedFrom {literals.references(self.derived_from, base)}"
        if self.responsibility is not None:
            line += f";con:responsibility {literals.text(self.responsibility)}"
        if self.ownership is not None:
            line += f";con:ownership {literals.text(self.ownership)}"
        if self.decision_scope is not None:
            line += f";con:decisionScope {literals.text(self.decision_scope)}"
        if self.boundary is not None:
            line += f";con:boundary {literals.text(self.boundary)}"
        if self.handoff is not None:
            line += f";con:handoff {literals.text(self.handoff)}"
        if self.provides:
            line += f";con:provides {literals.references(self.provides, base)}"
        if self.supersedes:
            line += f";con:supersedes {literals.references(self.supersedes, base)}"
        return line


class Skill(PrimaryArtifact, GovernedArtifact):
    """An artifact that describes a method. It names no tool, and decides no permission."""

    type = "con:Skill"
    prov_type = "prov:Entity"

    name: str
    risk: GapRisk | None = None
    precedence: int | None = None
    evidence: tuple[Iri[Attestation], ...] = ()
    description: str | None = None
    producer: str | None = None
    source: str | None = None
    compatibility: str | None = None
    requires: tuple[Iri[Edge], ...] = ()
    instantiates: tuple[Iri[Edge], ...] = ()
    delegates_to: tuple[Iri[Edge], ...] = ()
    governed_by: tuple[Iri[Edge], ...] = ()
    constrained_by: tuple[Iri[Edge], ...] = ()
    evaluated_by: tuple[Iri[Edge], ...] = ()
    conflicts_with: tuple[Iri[Edge], ...] = ()
    derived_from: tuple[Iri[Edge], ...] = ()
    strategy: str | None = None
    preconditions: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()
    provides: tuple[Iri[Edge], ...] = ()
    supersedes: tuple[Iri[Edge], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "con:risk": "risk",
        "con:precedence": "precedence",
        "con:evidence": "evidence",
        "core:description": "description",
        "con:producer": "producer",
        "con:source": "source",
        "con:compatibility": "compatibility",
        "con:requires": "requires",
        "con:instantiates": "instantiates",
        "con:delegatesTo": "delegates_to",
        "con:governedBy": "governed_by",
        "con:constrainedBy": "constrained_by",
        "con:evaluatedBy": "evaluated_by",
        "con:conflictsWith": "conflicts_with",
        "con:derivedFrom": "derived_from",
        "con:strategy": "strategy",
        "con:preconditions": "preconditions",
        "con:inputs": "inputs",
        "con:outputs": "outputs",
        "con:effects": "effects",
        "con:failures": "failures",
        "con:provides": "provides",
        "con:supersedes": "supersedes",
    }
    _REPEATED = frozenset(
        [
            "evidence",
            "requires",
            "instantiates",
            "delegates_to",
            "governed_by",
            "constrained_by",
            "evaluated_by",
            "conflicts_with",
            "derived_from",
            "preconditions",
            "inputs",
            "outputs",
            "effects",
            "failures",
            "provides",
            "supersedes",
        ]
    )

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a con:Skill,prov:Entity;core:name {literals.text(self.name)}"
        if self.risk is not None:
            line += f";con:risk {literals.text(self.risk)}"
        if self.precedence is not None:
            line += f";con:precedence {self.precedence:d}"
        if self.evidence:
            line += f";con:evidence {literals.references(self.evidence, base)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.producer is not None:
            line += f";con:producer {literals.text(self.producer)}"
        if self.source is not None:
            line += f";con:source {literals.text(self.source)}"
        if self.compatibility is not None:
            line += f";con:compatibility {literals.text(self.compatibility)}"
        if self.requires:
            line += f";con:requires {literals.references(self.requires, base)}"
        if self.instantiates:
            line += f";con:instantiates {literals.references(self.instantiates, base)}"
        if self.delegates_to:
            line += f";con:delegatesTo {literals.references(self.delegates_to, base)}"
        if self.governed_by:
            line += f";con:governedBy {literals.references(self.governed_by, base)}"
        if self.constrained_by:
            line += f";con:constrainedBy {literals.references(self.constrained_by, base)}"
        if self.evaluated_by:
            line += f";con:evaluatedBy {literals.references(self.evaluated_by, base)}"
        if self.conflicts_with:
            line += f";con:conflictsWith {literals.references(self.conflicts_with, base)}"
        if self.derived_from:
            line += f";con:derivedFrom {literals.references(self.derived_from, base)}"
        if self.strategy is not None:
            line += f";con:strategy {literals.text(self.strategy)}"
        if self.preconditions:
            line += f";con:preconditions {literals.any_value(self.preconditions, base)}"
        if self.inputs:
            line += f";con:inputs {literals.any_value(self.inputs, base)}"
        if self.outputs:
            line += f";con:outputs {literals.any_value(self.outputs, base)}"
        if self.effects:
            line += f";con:effects {literals.any_value(self.effects, base)}"
        if self.failures:
            line += f";con:failures {literals.any_value(self.failures, base)}"
        if self.provides:
            line += f";con:provides {literals.references(self.provides, base)}"
        if self.supersedes:
            line += f";con:supersedes {literals.references(self.supersedes, base)}"
        return line


class Blueprint(PrimaryArtifact, GovernedArtifact):
    """An artifact that says which roles and skills work together to carry out some actions."""

    type = "con:Blueprint"
    prov_type = "prov:Entity"

    name: str
    risk: GapRisk | None = None
    precedence: int | None = None
    evidence: tuple[Iri[Attestation], ...] = ()
    description: str | None = None
    producer: str | None = None
    source: str | None = None
    compatibility: str | None = None
    requires: tuple[Iri[Edge], ...] = ()
    instantiates: tuple[Iri[Edge], ...] = ()
    delegates_to: tuple[Iri[Edge], ...] = ()
    governed_by: tuple[Iri[Edge], ...] = ()
    constrained_by: tuple[Iri[Edge], ...] = ()
    evaluated_by: tuple[Iri[Edge], ...] = ()
    conflicts_with: tuple[Iri[Edge], ...] = ()
    derived_from: tuple[Iri[Edge], ...] = ()
    branching: str | None = None
    recovery: str | None = None
    actions: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()
    checkpoints: tuple[str, ...] = ()
    data: tuple[str, ...] = ()
    provides: tuple[Iri[Edge], ...] = ()
    supersedes: tuple[Iri[Edge], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "con:risk": "risk",
        "con:precedence": "precedence",
        "con:evidence": "evidence",
        "core:description": "description",
        "con:producer": "producer",
        "con:source": "source",
        "con:compatibility": "compatibility",
        "con:requires": "requires",
        "con:instantiates": "instantiates",
        "con:delegatesTo": "delegates_to",
        "con:governedBy": "governed_by",
        "con:constrainedBy": "constrained_by",
        "con:evaluatedBy": "evaluated_by",
        "con:conflictsWith": "conflicts_with",
        "con:derivedFrom": "derived_from",
        "con:branching": "branching",
        "con:recovery": "recovery",
        "con:actions": "actions",
        "con:effects": "effects",
        "con:checkpoints": "checkpoints",
        "con:data": "data",
        "con:provides": "provides",
        "con:supersedes": "supersedes",
    }
    _REPEATED = frozenset(
        [
            "evidence",
            "requires",
            "instantiates",
            "delegates_to",
            "governed_by",
            "constrained_by",
            "evaluated_by",
            "conflicts_with",
            "derived_from",
            "actions",
            "effects",
            "checkpoints",
            "data",
            "provides",
            "supersedes",
        ]
    )

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a con:Blueprint,prov:Entity;core:name {literals.text(self.name)}"
        if self.risk is not None:
            line += f";con:risk {literals.text(self.risk)}"
        if self.precedence is not None:
            line += f";con:precedence {self.precedence:d}"
        if self.evidence:
            line += f";con:evidence {literals.references(self.evidence, base)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.producer is not None:
            line += f";con:producer {literals.text(self.producer)}"
        if self.source is not None:
            line += f";con:source {literals.text(self.source)}"
        if self.compatibility is not None:
            line += f";con:compatibility {literals.text(self.compatibility)}"
        if self.requires:
            line += f";con:requires {literals.references(self.requires, base)}"
        if self.instantiates:
            line += f";con:instantiates {literals.references(self.instantiates, base)}"
        if self.delegates_to:
            line += f";con:delegatesTo {literals.references(self.delegates_to, base)}"
        if self.governed_by:
            line += f";con:governedBy {literals.references(self.governed_by, base)}"
        if self.constrained_by:
            line += f";con:constrainedBy {literals.references(self.constrained_by, base)}"
        if self.evaluated_by:
            line += f";con:evaluatedBy {literals.references(self.evaluated_by, base)}"
        if self.conflicts_with:
            line += f";con:conflictsWith {literals.references(self.conflicts_with, base)}"
        if self.derived_from:
            line += f";con:derivedFrom {literals.references(self.derived_from, base)}"
        if self.branching is not None:
            line += f";con:branching {literals.text(self.branching)}"
        if self.recovery is not None:
            line += f";con:recovery {literals.text(self.recovery)}"
        if self.actions:
            line += f";con:actions {literals.any_value(self.actions, base)}"
        if self.effects:
            line += f";con:effects {literals.any_value(self.effects, base)}"
        if self.checkpoints:
            line += f";con:checkpoints {literals.any_value(self.checkpoints, base)}"
        if self.data:
            line += f";con:data {literals.any_value(self.data, base)}"
        if self.provides:
            line += f";con:provides {literals.references(self.provides, base)}"
        if self.supersedes:
            line += f";con:supersedes {literals.references(self.supersedes, base)}"
        return line


class CapabilityDescription(OperationalArtifact, GovernedArtifact):
    """An artifact that says what a tool must be able to do, without naming a tool."""

    type = "con:CapabilityDescription"
    prov_type = "prov:Entity"

    name: str
    risk: GapRisk | None = None
    precedence: int | None = None
    evidence: tuple[Iri[Attestation], ...] = ()
    description: str | None = None
    producer: str | None = None
    source: str | None = None
    compatibility: str | None = None
    requires: tuple[Iri[Edge], ...] = ()
    instantiates: tuple[Iri[Edge], ...] = ()
    delegates_to: tuple[Iri[Edge], ...] = ()
    governed_by: tuple[Iri[Edge], ...] = ()
    constrained_by: tuple[Iri[Edge], ...] = ()
    evaluated_by: tuple[Iri[Edge], ...] = ()
    conflicts_with: tuple[Iri[Edge], ...] = ()
    derived_from: tuple[Iri[Edge], ...] = ()
    actions: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    effects: tuple[str, ...] = ()
    failures: tuple[str, ...] = ()
    trust: tuple[str, ...] = ()
    proof: tuple[str, ...] = ()
    provides: tuple[Iri[Edge], ...] = ()
    supersedes: tuple[Iri[Edge], ...] = ()

    _ATTRIBUTES = {
        "core:name": "name",
        "con:risk": "risk",
        "con:precedence": "precedence",
        "con:evidence": "evidence",
        "core:description": "description",
        "con:producer": "producer",
        "con:source": "source",
        "con:compatibility": "compatibility",
        "con:requires": "requires",
        "con:instantiates": "instantiates",
        "con:delegatesTo": "delegates_to",
        "con:governedBy": "governed_by",
        "con:constrainedBy": "constrained_by",
        "con:evaluatedBy": "evaluated_by",
        "con:conflictsWith": "conflicts_with",
        "con:derivedFrom": "derived_from",
        "con:actions": "actions",
        "con:inputs": "inputs",
        "con:outputs": "outputs",
        "con:effects": "effects",
        "con:failures": "failures",
        "con:trust": "trust",
        "con:proof": "proof",
        "con:provides": "provides",
        "con:supersedes": "supersedes",
    }
    _REPEATED = frozenset(
        [
            "evidence",
            "requires",
            "instantiates",
            "delegates_to",
            "governed_by",
            "constrained_by",
            "evaluated_by",
            "conflicts_with",
            "derived_from",
            "actions",
            "inputs",
            "outputs",
            "effects",
            "failures",
            "trust",
            "proof",
            "provides",
            "supersedes",
        ]
    )

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a con:CapabilityDescription,prov:Entity"
            f";core:name {literals.text(self.name)}"
        )
        if self.risk is not None:
            line += f";con:risk {literals.text(self.risk)}"
        if self.precedence is not None:
            line += f";con:precedence {self.precedence:d}"
        if self.evidence:
            line += f";con:evidence {literals.references(self.evidence, base)}"
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        if self.producer is not None:
            line += f";con:producer {literals.text(self.producer)}"
        if self.source is not None:
            line += f";con:source {literals.text(self.source)}"
        if self.compatibility is not None:
            line += f";con:compatibility {literals.text(self.compatibility)}"
        if self.requires:
            line += f";con:requires {literals.references(self.requires, base)}"
        if self.instantiates:
            line += f";con:instantiates {literals.references(self.instantiates, base)}"
        if self.delegates_to:
            line += f";con:delegatesTo {literals.references(self.delegates_to, base)}"
        if self.governed_by:
            line += f";con:governedBy {literals.references(self.governed_by, base)}"
        if self.constrained_by:
            line += f";con:constrainedBy {literals.references(self.constrained_by, base)}"
        if self.evaluated_by:
            line += f";con:evaluatedBy {literals.references(self.evaluated_by, base)}"
        if self.conflicts_with:
            line += f";con:conflictsWith {literals.references(self.conflicts_with, base)}"
        if self.derived_from:
            line += f";con:derivedFrom {literals.references(self.derived_from, base)}"
        if self.actions:
            line += f";con:actions {literals.any_value(self.actions, base)}"
        if self.inputs:
            line += f";con:inputs {literals.any_value(self.inputs, base)}"
        if self.outputs:
            line += f";con:outputs {literals.any_value(self.outputs, base)}"
        if self.effects:
            line += f";con:effects {literals.any_value(self.effects, base)}"
        if self.failures:
            line += f";con:failures {literals.any_value(self.failures, base)}"
        if self.trust:
            line += f";con:trust {literals.any_value(self.trust, base)}"
        if self.proof:
            line += f";con:proof {literals.any_value(self.proof, base)}"
        if self.provides:
            line += f";con:provides {literals.references(self.provides, base)}"
        if self.supersedes:
            line += f";con:supersedes {literals.references(self.supersedes, base)}"
        return line

"""The memory records, generated from the ontology and the shapes. Edit those, then `make generate`."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING, Literal, TypeAlias

from rightful.core import literals
from rightful.core.iris import Iri
from rightful.core.records import Record

if TYPE_CHECKING:
    import rightful.ledger.records as core

ChoiceTook: TypeAlias = Literal["ours", "theirs"]
ConsultationSupport: TypeAlias = Literal["supported", "unsupported", "unknown", "failed"]
CandidateStatus: TypeAlias = Literal["hypothesis", "supported", "refuted", "unknown"]
CandidateApplication: TypeAlias = Literal["in-use", "analysis-only"]
CriterionPerspective: TypeAlias = Literal["operational", "historical", "normative", "communicative"]
CriterionKeeps: TypeAlias = Literal["purpose", "commitments", "voice", "claims", "grounds"]
WitnessCheckResult: TypeAlias = Literal["passed", "failed"]
AssessmentOutcome: TypeAlias = Literal["satisfied", "failed", "unknown"]
RulingOutcome: TypeAlias = Literal["accepted", "rejected"]
ReplyStance: TypeAlias = Literal["answer", "abstain", "disagree"]


class Branch(Record):
    """One line of an actor's history, named ACTOR/BRANCH. It can be forked, and its beliefs merged into another."""

    type = "mem:Branch"
    prov_type = "prov:Entity"

    name: str
    actor: Iri[Actor]
    fork_of: Iri[Branch] | None = None
    forked_at: int | None = None
    digest: str
    generated_at_time: datetime
    origin: str | None = None

    _ATTRIBUTES = {
        "core:name": "name",
        "mem:actor": "actor",
        "mem:forkOf": "fork_of",
        "mem:forkedAt": "forked_at",
        "mem:digest": "digest",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Branch,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";mem:actor <{self.actor.removeprefix(base)}>"
        )
        if self.fork_of is not None:
            line += f";mem:forkOf <{self.fork_of.removeprefix(base)}>"
        if self.forked_at is not None:
            line += f";mem:forkedAt {self.forked_at:d}"
        line += (
            f";mem:digest {literals.text(self.digest)};prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        return line


class BranchRecord(Record):
    """Anything that was added to one branch of a memory. That branch and its later forks can see it."""

    type = "mem:BranchRecord"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
    }
    _REPEATED = frozenset()


class Actor(Record):
    """An agent that has a memory. It stays the same actor when its model or its session changes."""

    type = "mem:Actor"
    prov_type = "prov:Agent"

    name: str
    origin: str | None = None

    _ATTRIBUTES = {"core:name": "name", "mem:origin": "origin"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a mem:Actor,prov:Agent;core:name {literals.text(self.name)}"
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        return line


class Model(BranchRecord):
    """A language model that an actor used, under the name by which it was called."""

    type = "mem:Model"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    name: str

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "core:name": "name",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Model,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";core:name {literals.text(self.name)}"
        return line


class Orientation(BranchRecord):
    """One version of an actor's standing instructions: its purpose, its commitments and its voice, which is how it
    expresses itself.
    """

    type = "mem:Orientation"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    number: int
    purpose: str
    commitment: tuple[str, ...] = ()
    attention: str | None = None
    uncertainty: str | None = None
    disagreement: str | None = None
    revises: Iri[Orientation] | None = None
    reason: str | None = None
    by: str | None = None
    signature: str | None = None
    was_attributed_to: Iri[core.Approver] | None = None
    originally_by: str | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "mem:number": "number",
        "mem:purpose": "purpose",
        "mem:commitment": "commitment",
        "mem:attention": "attention",
        "mem:uncertainty": "uncertainty",
        "mem:disagreement": "disagreement",
        "mem:revises": "revises",
        "mem:reason": "reason",
        "core:by": "by",
        "core:signature": "signature",
        "prov:wasAttributedTo": "was_attributed_to",
        "mem:originallyBy": "originally_by",
    }
    _REPEATED = frozenset(["commitment"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Orientation,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += f";mem:number {self.number:d};mem:purpose {literals.text(self.purpose)}"
        if self.commitment:
            line += f";mem:commitment {literals.any_value(self.commitment, base)}"
        if self.attention is not None:
            line += f";mem:attention {literals.text(self.attention)}"
        if self.uncertainty is not None:
            line += f";mem:uncertainty {literals.text(self.uncertainty)}"
        if self.disagreement is not None:
            line += f";mem:disagreement {literals.text(self.disagreement)}"
        if self.revises is not None:
            line += f";mem:revises <{self.revises.removeprefix(base)}>"
        if self.reason is not None:
            line += f";mem:reason {literals.text(self.reason)}"
        if self.by is not None:
            line += f";core:by {literals.text(self.by)}"
        if self.signature is not None:
            line += f";core:signature {literals.text(self.signature)}"
        if self.was_attributed_to is not None:
            line += f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
        if self.originally_by is not None:
            line += f";mem:originallyBy {literals.text(self.originally_by)}"
        return line


class Session(BranchRecord):
    """One stretch of an actor's work, with the model, the place and the orientation that it had."""

    type = "mem:Session"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    orientation: Iri[Orientation]
    model: Iri[Model] | None = None
    environment: str | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "mem:orientation": "orientation",
        "mem:model": "model",
        "mem:environment": "environment",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Session,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += f";mem:orientation <{self.orientation.removeprefix(base)}>"
        if self.model is not None:
            line += f";mem:model <{self.model.removeprefix(base)}>"
        if self.environment is not None:
            line += f";mem:environment {literals.text(self.environment)}"
        return line


class Recollection(BranchRecord):
    """A memory on which a belief may rest: an observation, testimony, belief, relationship, episode or summary."""

    type = "mem:Recollection"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    text: str
    happened_at: datetime | None = None
    session: Iri[Session] | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "mem:text": "text",
        "mem:happenedAt": "happened_at",
        "mem:session": "session",
    }
    _REPEATED = frozenset()


class Occurrence(BranchRecord):
    """A memory of something that the actor saw, was told or did. It is never revised."""

    type = "mem:Occurrence"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
    }
    _REPEATED = frozenset()


class Revision(BranchRecord):
    """A record of who replaced one belief by the next, and why."""

    type = "mem:Revision"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    before: Iri[Belief]
    after: Iri[Belief]
    by: str
    reason: str | None = None
    candidate: Iri[Candidate] | None = None
    assessment: Iri[Assessment] | None = None
    originally_by: str | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:before": "before",
        "mem:after": "after",
        "core:by": "by",
        "mem:reason": "reason",
        "mem:candidate": "candidate",
        "mem:assessment": "assessment",
        "mem:originallyBy": "originally_by",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Revision,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += (
            f";mem:before <{self.before.removeprefix(base)}>"
            f";mem:after <{self.after.removeprefix(base)}>"
            f";core:by {literals.text(self.by)}"
        )
        if self.reason is not None:
            line += f";mem:reason {literals.text(self.reason)}"
        if self.candidate is not None:
            line += f";mem:candidate <{self.candidate.removeprefix(base)}>"
        if self.assessment is not None:
            line += f";mem:assessment <{self.assessment.removeprefix(base)}>"
        if self.originally_by is not None:
            line += f";mem:originallyBy {literals.text(self.originally_by)}"
        return line


class Retirement(BranchRecord):
    """A record that one branch and its later forks no longer count a memory, an agreement or a dissent. Other branches
    still do.
    """

    type = "mem:Retirement"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    withdraws: Iri
    description: str

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "core:withdraws": "withdraws",
        "core:description": "description",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Retirement,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += (
            f";core:withdraws <{self.withdraws.removeprefix(base)}>;core:description {literals.text(self.description)}"
        )
        return line


class Merge(BranchRecord):
    """A record, signed by a steward, that one branch took in the beliefs of another. A steward is an approver who
    oversees an actor.
    """

    type = "mem:Merge"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    by: str
    signature: str
    was_attributed_to: Iri[core.Approver]
    merged_from: Iri[Branch]
    reason: str
    originally_by: str | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "core:by": "by",
        "core:signature": "signature",
        "prov:wasAttributedTo": "was_attributed_to",
        "mem:mergedFrom": "merged_from",
        "mem:reason": "reason",
        "mem:originallyBy": "originally_by",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Merge,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += (
            f";core:by {literals.text(self.by)}"
            f";core:signature {literals.text(self.signature)}"
            f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
            f";mem:mergedFrom <{self.merged_from.removeprefix(base)}>"
            f";mem:reason {literals.text(self.reason)}"
        )
        if self.originally_by is not None:
            line += f";mem:originallyBy {literals.text(self.originally_by)}"
        return line


class Choice(BranchRecord):
    """A record of which branch's belief was kept in a merge, for one topic and scope."""

    type = "mem:Choice"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    merge: Iri[Merge]
    topic: str
    scope: str
    ours: Iri[Belief] | None = None
    theirs: Iri[Belief]
    took: ChoiceTook
    contested: bool
    by: str
    originally_by: str | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:merge": "merge",
        "mem:topic": "topic",
        "mem:scope": "scope",
        "mem:ours": "ours",
        "mem:theirs": "theirs",
        "mem:took": "took",
        "mem:contested": "contested",
        "core:by": "by",
        "mem:originallyBy": "originally_by",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Choice,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += (
            f";mem:merge <{self.merge.removeprefix(base)}>"
            f";mem:topic {literals.text(self.topic)}"
            f";mem:scope {literals.text(self.scope)}"
        )
        if self.ours is not None:
            line += f";mem:ours <{self.ours.removeprefix(base)}>"
        line += (
            f";mem:theirs <{self.theirs.removeprefix(base)}>"
            f";mem:took {literals.text(self.took)}"
            f";mem:contested {literals.boolean(self.contested)}"
            f";core:by {literals.text(self.by)}"
        )
        if self.originally_by is not None:
            line += f";mem:originallyBy {literals.text(self.originally_by)}"
        return line


class Consultation(BranchRecord):
    """A record of one question that was put to a model, with the memories that it was shown, and of how that ended."""

    type = "mem:Consultation"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    topic: str
    scope: str
    question: str
    packet: str
    model: Iri[Model]
    messages: str
    response: str
    session: Iri[Session] | None = None
    checker: str | None = None
    support: ConsultationSupport | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:topic": "topic",
        "mem:scope": "scope",
        "mem:question": "question",
        "mem:packet": "packet",
        "mem:model": "model",
        "mem:messages": "messages",
        "mem:response": "response",
        "mem:session": "session",
        "mem:checker": "checker",
        "mem:support": "support",
    }
    _REPEATED = frozenset()


class Dissent(BranchRecord):
    """Somebody's objection to a decision, with the condition under which the decision should be looked at again."""

    type = "mem:Dissent"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    against: Iri[Reply]
    author: str
    text: str
    reopen: str
    topic: str
    scope: str
    number: int
    follows: Iri[Dissent] | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:against": "against",
        "mem:author": "author",
        "mem:text": "text",
        "mem:reopen": "reopen",
        "mem:topic": "topic",
        "mem:scope": "scope",
        "mem:number": "number",
        "mem:follows": "follows",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Dissent,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += (
            f";mem:against <{self.against.removeprefix(base)}>"
            f";mem:author {literals.text(self.author)}"
            f";mem:text {literals.text(self.text)}"
            f";mem:reopen {literals.text(self.reopen)}"
            f";mem:topic {literals.text(self.topic)}"
            f";mem:scope {literals.text(self.scope)}"
            f";mem:number {self.number:d}"
        )
        if self.follows is not None:
            line += f";mem:follows <{self.follows.removeprefix(base)}>"
        return line


class Candidate(BranchRecord):
    """A proposed revision of a belief. It changes nothing until it is accepted, and no belief may rest on it."""

    type = "mem:Candidate"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    text: str
    happened_at: datetime | None = None
    session: Iri[Session] | None = None
    topic: str
    scope: str
    status: CandidateStatus
    application: CandidateApplication
    was_derived_from: tuple[Iri, ...] = ()
    before: Iri[Belief]
    reason: str
    criterion: Iri[Criterion]

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "mem:text": "text",
        "mem:happenedAt": "happened_at",
        "mem:session": "session",
        "mem:topic": "topic",
        "mem:scope": "scope",
        "mem:status": "status",
        "mem:application": "application",
        "prov:wasDerivedFrom": "was_derived_from",
        "mem:before": "before",
        "mem:reason": "reason",
        "mem:criterion": "criterion",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Candidate,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += f";mem:text {literals.text(self.text)}"
        if self.happened_at is not None:
            line += f";mem:happenedAt {literals.instant(self.happened_at)}"
        if self.session is not None:
            line += f";mem:session <{self.session.removeprefix(base)}>"
        line += (
            f";mem:topic {literals.text(self.topic)}"
            f";mem:scope {literals.text(self.scope)}"
            f";mem:status {literals.text(self.status)}"
            f";mem:application {literals.text(self.application)}"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += (
            f";mem:before <{self.before.removeprefix(base)}>"
            f";mem:reason {literals.text(self.reason)}"
            f";mem:criterion <{self.criterion.removeprefix(base)}>"
        )
        return line


class Criterion(BranchRecord):
    """One version, signed by a steward, of what must be checked and what must be preserved when a memory changes."""

    type = "mem:Criterion"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    by: str
    signature: str
    was_attributed_to: Iri[core.Approver]
    name: str
    number: int
    revises: Iri[Criterion] | None = None
    after_failure: Iri[Assessment] | None = None
    reason: str
    reopen: str | None = None
    perspective: CriterionPerspective
    requires: tuple[str, ...] = ()
    keeps: tuple[CriterionKeeps, ...] = ()
    tolerance: int
    originally_by: str | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "core:by": "by",
        "core:signature": "signature",
        "prov:wasAttributedTo": "was_attributed_to",
        "core:name": "name",
        "mem:number": "number",
        "mem:revises": "revises",
        "mem:afterFailure": "after_failure",
        "mem:reason": "reason",
        "mem:reopen": "reopen",
        "mem:perspective": "perspective",
        "mem:requires": "requires",
        "mem:keeps": "keeps",
        "mem:tolerance": "tolerance",
        "mem:originallyBy": "originally_by",
    }
    _REPEATED = frozenset(["requires", "keeps"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Criterion,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += (
            f";core:by {literals.text(self.by)}"
            f";core:signature {literals.text(self.signature)}"
            f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
            f";core:name {literals.text(self.name)}"
            f";mem:number {self.number:d}"
        )
        if self.revises is not None:
            line += f";mem:revises <{self.revises.removeprefix(base)}>"
        if self.after_failure is not None:
            line += f";mem:afterFailure <{self.after_failure.removeprefix(base)}>"
        line += f";mem:reason {literals.text(self.reason)}"
        if self.reopen is not None:
            line += f";mem:reopen {literals.text(self.reopen)}"
        line += f";mem:perspective {literals.text(self.perspective)}"
        if self.requires:
            line += f";mem:requires {literals.any_value(self.requires, base)}"
        if self.keeps:
            line += f";mem:keeps {literals.any_value(self.keeps, base)}"
        line += f";mem:tolerance {self.tolerance:d}"
        if self.originally_by is not None:
            line += f";mem:originallyBy {literals.text(self.originally_by)}"
        return line


class Witness(BranchRecord):
    """A report that compares a branch with an earlier or another state: what was kept, what was lost and which checks
    were made.
    """

    type = "mem:Witness"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    reason: str
    candidate: Iri[Candidate] | None = None
    reference: Iri[Branch]
    reference_version: int
    kept: tuple[str, ...] = ()
    lost: tuple[str, ...] = ()
    known_loss: tuple[str, ...] = ()
    exhaustive: bool
    was_derived_from: tuple[Iri[WitnessCheck], ...] = ()

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "mem:reason": "reason",
        "mem:candidate": "candidate",
        "mem:reference": "reference",
        "mem:referenceVersion": "reference_version",
        "mem:kept": "kept",
        "mem:lost": "lost",
        "mem:knownLoss": "known_loss",
        "mem:exhaustive": "exhaustive",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["kept", "lost", "known_loss", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Witness,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += f";mem:reason {literals.text(self.reason)}"
        if self.candidate is not None:
            line += f";mem:candidate <{self.candidate.removeprefix(base)}>"
        line += f";mem:reference <{self.reference.removeprefix(base)}>;mem:referenceVersion {self.reference_version:d}"
        if self.kept:
            line += f";mem:kept {literals.any_value(self.kept, base)}"
        if self.lost:
            line += f";mem:lost {literals.any_value(self.lost, base)}"
        if self.known_loss:
            line += f";mem:knownLoss {literals.any_value(self.known_loss, base)}"
        line += f";mem:exhaustive {literals.boolean(self.exhaustive)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class WitnessCheck(BranchRecord):
    """The result of one named check in a witness. It rests on the observation or testimony that showed it."""

    type = "mem:WitnessCheck"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    name: str
    result: WitnessCheckResult
    was_derived_from: tuple[Iri[Observation | Testimony], ...]

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "core:name": "name",
        "mem:result": "result",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:WitnessCheck,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";core:name {literals.text(self.name)};mem:result {literals.text(self.result)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class Assessment(BranchRecord):
    """The verdict on whether one witness satisfies one version of a criterion."""

    type = "mem:Assessment"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    witness: Iri[Witness]
    criterion: Iri[Criterion]
    outcome: AssessmentOutcome
    shortfall: tuple[str, ...] = ()
    was_derived_from: tuple[Iri[WitnessCheck], ...] = ()

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "mem:witness": "witness",
        "mem:criterion": "criterion",
        "mem:outcome": "outcome",
        "mem:shortfall": "shortfall",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["shortfall", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Assessment,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += (
            f";mem:witness <{self.witness.removeprefix(base)}>"
            f";mem:criterion <{self.criterion.removeprefix(base)}>"
            f";mem:outcome {literals.text(self.outcome)}"
        )
        if self.shortfall:
            line += f";mem:shortfall {literals.any_value(self.shortfall, base)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class Ruling(BranchRecord):
    """The decision that accepts or rejects a candidate."""

    type = "mem:Ruling"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    candidate: Iri[Candidate]
    assessment: Iri[Assessment] | None = None
    outcome: RulingOutcome
    reason: str
    id: str | None = None
    digest: str | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:candidate": "candidate",
        "mem:assessment": "assessment",
        "mem:outcome": "outcome",
        "mem:reason": "reason",
        "mem:id": "id",
        "mem:digest": "digest",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Ruling,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:candidate <{self.candidate.removeprefix(base)}>"
        if self.assessment is not None:
            line += f";mem:assessment <{self.assessment.removeprefix(base)}>"
        line += f";mem:outcome {literals.text(self.outcome)};mem:reason {literals.text(self.reason)}"
        if self.id is not None:
            line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        return line


class Handoff(BranchRecord):
    """A record, signed by a steward, that a branch was imported from a file that another store exported."""

    type = "mem:Handoff"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    by: str
    signature: str
    was_attributed_to: Iri[core.Approver]
    file_hash: str
    exported_from: str

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "core:by": "by",
        "core:signature": "signature",
        "prov:wasAttributedTo": "was_attributed_to",
        "mem:fileHash": "file_hash",
        "mem:exportedFrom": "exported_from",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Handoff,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += (
            f";core:by {literals.text(self.by)}"
            f";core:signature {literals.text(self.signature)}"
            f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
            f";mem:fileHash {literals.text(self.file_hash)}"
            f";mem:exportedFrom {literals.text(self.exported_from)}"
        )
        return line


class Memorandum(BranchRecord):
    """A text that stands in for an exported record which could not be imported whole. No belief may rest on it."""

    type = "mem:Memorandum"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    text: str
    id: str | None = None
    digest: str | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:text": "text",
        "mem:id": "id",
        "mem:digest": "digest",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Memorandum,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:text {literals.text(self.text)}"
        if self.id is not None:
            line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        return line


class Recheck(BranchRecord):
    """A record of what was found when the files of a check were read again. The latest binds every branch."""

    type = "mem:Recheck"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    rechecks: Iri[Observation]
    finding: tuple[str, ...] = ()
    root: str | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:rechecks": "rechecks",
        "mem:finding": "finding",
        "mem:root": "root",
    }
    _REPEATED = frozenset(["finding"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Recheck,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:rechecks <{self.rechecks.removeprefix(base)}>"
        if self.finding:
            line += f";mem:finding {literals.any_value(self.finding, base)}"
        if self.root is not None:
            line += f";mem:root {literals.text(self.root)}"
        return line


class Belief(Recollection):
    """One version of what an actor holds on a topic, within a scope, with its grounds."""

    type = "mem:Belief"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    text: str
    happened_at: datetime | None = None
    session: Iri[Session] | None = None
    topic: str
    scope: str
    status: CandidateStatus
    application: CandidateApplication
    was_derived_from: tuple[Iri, ...] = ()
    number: int
    revises: Iri[Belief] | None = None
    taken_from: Iri[Belief] | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "mem:text": "text",
        "mem:happenedAt": "happened_at",
        "mem:session": "session",
        "mem:topic": "topic",
        "mem:scope": "scope",
        "mem:status": "status",
        "mem:application": "application",
        "prov:wasDerivedFrom": "was_derived_from",
        "mem:number": "number",
        "mem:revises": "revises",
        "mem:takenFrom": "taken_from",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Belief,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += f";mem:text {literals.text(self.text)}"
        if self.happened_at is not None:
            line += f";mem:happenedAt {literals.instant(self.happened_at)}"
        if self.session is not None:
            line += f";mem:session <{self.session.removeprefix(base)}>"
        line += (
            f";mem:topic {literals.text(self.topic)}"
            f";mem:scope {literals.text(self.scope)}"
            f";mem:status {literals.text(self.status)}"
            f";mem:application {literals.text(self.application)}"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += f";mem:number {self.number:d}"
        if self.revises is not None:
            line += f";mem:revises <{self.revises.removeprefix(base)}>"
        if self.taken_from is not None:
            line += f";mem:takenFrom <{self.taken_from.removeprefix(base)}>"
        return line


class Relationship(Recollection):
    """A memory of what some participants agreed, and where the agreement applies."""

    type = "mem:Relationship"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    text: str
    happened_at: datetime | None = None
    session: Iri[Session] | None = None
    participant: tuple[str, ...]
    scope: str
    revises: Iri[Relationship] | None = None
    reason: str | None = None
    noted_by: str | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "mem:text": "text",
        "mem:happenedAt": "happened_at",
        "mem:session": "session",
        "mem:participant": "participant",
        "mem:scope": "scope",
        "mem:revises": "revises",
        "mem:reason": "reason",
        "mem:notedBy": "noted_by",
    }
    _REPEATED = frozenset(["participant"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Relationship,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += f";mem:text {literals.text(self.text)}"
        if self.happened_at is not None:
            line += f";mem:happenedAt {literals.instant(self.happened_at)}"
        if self.session is not None:
            line += f";mem:session <{self.session.removeprefix(base)}>"
        if self.participant:
            line += f";mem:participant {literals.any_value(self.participant, base)}"
        line += f";mem:scope {literals.text(self.scope)}"
        if self.revises is not None:
            line += f";mem:revises <{self.revises.removeprefix(base)}>"
        if self.reason is not None:
            line += f";mem:reason {literals.text(self.reason)}"
        if self.noted_by is not None:
            line += f";mem:notedBy {literals.text(self.noted_by)}"
        return line


class Episode(Recollection):
    """A memory of a lesson: the question, what was chosen, what followed, and how far the lesson applies."""

    type = "mem:Episode"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    text: str
    happened_at: datetime | None = None
    session: Iri[Session] | None = None
    choice: str
    consequence: str
    limit: str
    was_derived_from: tuple[Iri, ...] = ()

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "mem:text": "text",
        "mem:happenedAt": "happened_at",
        "mem:session": "session",
        "mem:choice": "choice",
        "mem:consequence": "consequence",
        "mem:limit": "limit",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Episode,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += f";mem:text {literals.text(self.text)}"
        if self.happened_at is not None:
            line += f";mem:happenedAt {literals.instant(self.happened_at)}"
        if self.session is not None:
            line += f";mem:session <{self.session.removeprefix(base)}>"
        line += (
            f";mem:choice {literals.text(self.choice)}"
            f";mem:consequence {literals.text(self.consequence)}"
            f";mem:limit {literals.text(self.limit)}"
        )
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class Summary(Recollection):
    """A short text that stands for other memories and rests on them. It keeps their conditions, or says that it lost
    them.
    """

    type = "mem:Summary"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    text: str
    happened_at: datetime | None = None
    session: Iri[Session] | None = None
    condition: tuple[str, ...] = ()
    lost_condition: tuple[str, ...] = ()
    was_derived_from: tuple[Iri[Recollection], ...]

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "mem:text": "text",
        "mem:happenedAt": "happened_at",
        "mem:session": "session",
        "mem:condition": "condition",
        "mem:lostCondition": "lost_condition",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["condition", "lost_condition", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Summary,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += f";mem:text {literals.text(self.text)}"
        if self.happened_at is not None:
            line += f";mem:happenedAt {literals.instant(self.happened_at)}"
        if self.session is not None:
            line += f";mem:session <{self.session.removeprefix(base)}>"
        if self.condition:
            line += f";mem:condition {literals.any_value(self.condition, base)}"
        if self.lost_condition:
            line += f";mem:lostCondition {literals.any_value(self.lost_condition, base)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class Observation(Occurrence, Recollection):
    """A memory of something that the actor saw for itself."""

    type = "mem:Observation"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    text: str
    happened_at: datetime | None = None
    session: Iri[Session] | None = None
    source: str | None = None
    observes: Iri[Effect] | None = None
    file_digest: tuple[str, ...] = ()
    root: str | None = None

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "mem:text": "text",
        "mem:happenedAt": "happened_at",
        "mem:session": "session",
        "mem:source": "source",
        "mem:observes": "observes",
        "mem:fileDigest": "file_digest",
        "mem:root": "root",
    }
    _REPEATED = frozenset(["file_digest"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Observation,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += f";mem:text {literals.text(self.text)}"
        if self.happened_at is not None:
            line += f";mem:happenedAt {literals.instant(self.happened_at)}"
        if self.session is not None:
            line += f";mem:session <{self.session.removeprefix(base)}>"
        if self.source is not None:
            line += f";mem:source {literals.text(self.source)}"
        if self.observes is not None:
            line += f";mem:observes <{self.observes.removeprefix(base)}>"
        if self.file_digest:
            line += f";mem:fileDigest {literals.any_value(self.file_digest, base)}"
        if self.root is not None:
            line += f";mem:root {literals.text(self.root)}"
        return line


class Testimony(Occurrence, Recollection):
    """A memory of something that the actor was told, and did not see for itself."""

    type = "mem:Testimony"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    text: str
    happened_at: datetime | None = None
    session: Iri[Session] | None = None
    teller: str
    was_derived_from: tuple[Iri[Recollection], ...] = ()

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "mem:text": "text",
        "mem:happenedAt": "happened_at",
        "mem:session": "session",
        "mem:teller": "teller",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Testimony,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += f";mem:text {literals.text(self.text)}"
        if self.happened_at is not None:
            line += f";mem:happenedAt {literals.instant(self.happened_at)}"
        if self.session is not None:
            line += f";mem:session <{self.session.removeprefix(base)}>"
        line += f";mem:teller {literals.text(self.teller)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class Effect(Occurrence):
    """A memory of something that the actor did. It does not show that the act worked."""

    type = "mem:Effect"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    id: str
    digest: str | None = None
    text: str
    happened_at: datetime | None = None
    session: Iri[Session] | None = None
    carries_out: Iri[Reply] | None = None
    recipient: tuple[str, ...] = ()

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:id": "id",
        "mem:digest": "digest",
        "mem:text": "text",
        "mem:happenedAt": "happened_at",
        "mem:session": "session",
        "mem:carriesOut": "carries_out",
        "mem:recipient": "recipient",
    }
    _REPEATED = frozenset(["recipient"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Effect,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += f";mem:text {literals.text(self.text)}"
        if self.happened_at is not None:
            line += f";mem:happenedAt {literals.instant(self.happened_at)}"
        if self.session is not None:
            line += f";mem:session <{self.session.removeprefix(base)}>"
        if self.carries_out is not None:
            line += f";mem:carriesOut <{self.carries_out.removeprefix(base)}>"
        if self.recipient:
            line += f";mem:recipient {literals.any_value(self.recipient, base)}"
        return line


class Reply(Consultation):
    """A consultation whose response was well formed, and whose memories were still current. It counts as the actor's
    decision.
    """

    type = "mem:Reply"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    topic: str
    scope: str
    question: str
    packet: str
    model: Iri[Model]
    messages: str
    response: str
    session: Iri[Session] | None = None
    checker: str | None = None
    support: ConsultationSupport | None = None
    id: str
    digest: str | None = None
    text: str
    stance: ReplyStance
    orientation: Iri[Orientation]
    cites: tuple[Iri, ...] = ()
    go_ahead: bool | None = None
    under_agreement: tuple[Iri[Relationship], ...] = ()
    was_derived_from: tuple[Iri, ...] = ()

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:topic": "topic",
        "mem:scope": "scope",
        "mem:question": "question",
        "mem:packet": "packet",
        "mem:model": "model",
        "mem:messages": "messages",
        "mem:response": "response",
        "mem:session": "session",
        "mem:checker": "checker",
        "mem:support": "support",
        "mem:id": "id",
        "mem:digest": "digest",
        "mem:text": "text",
        "mem:stance": "stance",
        "mem:orientation": "orientation",
        "mem:cites": "cites",
        "mem:goAhead": "go_ahead",
        "mem:underAgreement": "under_agreement",
        "prov:wasDerivedFrom": "was_derived_from",
    }
    _REPEATED = frozenset(["cites", "under_agreement", "was_derived_from"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:Reply,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += (
            f";mem:topic {literals.text(self.topic)}"
            f";mem:scope {literals.text(self.scope)}"
            f";mem:question {literals.text(self.question)}"
            f";mem:packet {literals.text(self.packet)}"
            f";mem:model <{self.model.removeprefix(base)}>"
            f";mem:messages {literals.text(self.messages)}"
            f";mem:response {literals.text(self.response)}"
        )
        if self.session is not None:
            line += f";mem:session <{self.session.removeprefix(base)}>"
        if self.checker is not None:
            line += f";mem:checker {literals.text(self.checker)}"
        if self.support is not None:
            line += f";mem:support {literals.text(self.support)}"
        line += f";mem:id {literals.text(self.id)}"
        if self.digest is not None:
            line += f";mem:digest {literals.text(self.digest)}"
        line += (
            f";mem:text {literals.text(self.text)}"
            f";mem:stance {literals.text(self.stance)}"
            f";mem:orientation <{self.orientation.removeprefix(base)}>"
        )
        if self.cites:
            line += f";mem:cites {literals.references(self.cites, base)}"
        if self.go_ahead is not None:
            line += f";mem:goAhead {literals.boolean(self.go_ahead)}"
        if self.under_agreement:
            line += f";mem:underAgreement {literals.references(self.under_agreement, base)}"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        return line


class RefusedReply(Consultation):
    """A consultation whose response was refused. Only a hash of the response is kept."""

    type = "mem:RefusedReply"
    prov_type = "prov:Entity"

    branch: Iri[Branch]
    sequence: int
    generated_at_time: datetime
    origin: str | None = None
    handoff: Iri[Handoff] | None = None
    topic: str
    scope: str
    question: str
    packet: str
    model: Iri[Model]
    messages: str
    response: str
    session: Iri[Session] | None = None
    checker: str | None = None
    support: ConsultationSupport | None = None
    code: str
    description: str

    _ATTRIBUTES = {
        "mem:branch": "branch",
        "mem:sequence": "sequence",
        "prov:generatedAtTime": "generated_at_time",
        "mem:origin": "origin",
        "mem:handoff": "handoff",
        "mem:topic": "topic",
        "mem:scope": "scope",
        "mem:question": "question",
        "mem:packet": "packet",
        "mem:model": "model",
        "mem:messages": "messages",
        "mem:response": "response",
        "mem:session": "session",
        "mem:checker": "checker",
        "mem:support": "support",
        "mem:code": "code",
        "core:description": "description",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a mem:RefusedReply,prov:Entity"
            f";mem:branch <{self.branch.removeprefix(base)}>"
            f";mem:sequence {self.sequence:d}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.origin is not None:
            line += f";mem:origin {literals.text(self.origin)}"
        if self.handoff is not None:
            line += f";mem:handoff <{self.handoff.removeprefix(base)}>"
        line += (
            f";mem:topic {literals.text(self.topic)}"
            f";mem:scope {literals.text(self.scope)}"
            f";mem:question {literals.text(self.question)}"
            f";mem:packet {literals.text(self.packet)}"
            f";mem:model <{self.model.removeprefix(base)}>"
            f";mem:messages {literals.text(self.messages)}"
            f";mem:response {literals.text(self.response)}"
        )
        if self.session is not None:
            line += f";mem:session <{self.session.removeprefix(base)}>"
        if self.checker is not None:
            line += f";mem:checker {literals.text(self.checker)}"
        if self.support is not None:
            line += f";mem:support {literals.text(self.support)}"
        line += f";mem:code {literals.text(self.code)};core:description {literals.text(self.description)}"
        return line

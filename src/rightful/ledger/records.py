"""The core records, generated from the ontology and the shapes. Edit those, then `make generate`."""

from __future__ import annotations

from datetime import datetime
from typing import Literal, TypeAlias

from rightful.core import literals
from rightful.core.iris import Iri
from rightful.core.records import Record

ApprovalVerdict: TypeAlias = Literal["approved", "denied"]
TokenAccess: TypeAlias = Literal["reader", "agent", "host", "approver", "admin"]


class Declaration(Record):
    """Something that a person writes in a file to tell a module how to decide, or one part of such a file."""

    type = "core:Declaration"
    prov_type = "prov:Entity"

    _ATTRIBUTES = {}
    _REPEATED = frozenset()


class Withdrawal(Record):
    """A record that another record was wrong or is superseded, so that no later decision may rest on it."""

    type = "core:Withdrawal"
    prov_type = "prov:Entity"

    withdraws: Iri
    description: str
    generated_at_time: datetime
    replaced_by: Iri | None = None
    by: str | None = None

    _ATTRIBUTES = {
        "core:withdraws": "withdraws",
        "core:description": "description",
        "prov:generatedAtTime": "generated_at_time",
        "core:replacedBy": "replaced_by",
        "core:by": "by",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a core:Withdrawal,prov:Entity"
            f";core:withdraws <{self.withdraws.removeprefix(base)}>"
            f";core:description {literals.text(self.description)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.replaced_by is not None:
            line += f";core:replacedBy <{self.replaced_by.removeprefix(base)}>"
        if self.by is not None:
            line += f";core:by {literals.text(self.by)}"
        return line


class Erasure(Record):
    """A record of who had some content removed from the store for good, and why."""

    type = "core:Erasure"
    prov_type = "prov:Entity"

    covers: tuple[str, ...]
    description: str
    was_attributed_to: Iri[Approver]
    generated_at_time: datetime
    by: str
    core_erased: tuple[Iri, ...] = ()

    _ATTRIBUTES = {
        "core:covers": "covers",
        "core:description": "description",
        "prov:wasAttributedTo": "was_attributed_to",
        "prov:generatedAtTime": "generated_at_time",
        "core:by": "by",
        "core:erased": "core_erased",
    }
    _REPEATED = frozenset(["covers", "core_erased"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a core:Erasure,prov:Entity"
        if self.covers:
            line += f";core:covers {literals.any_value(self.covers, base)}"
        line += (
            f";core:description {literals.text(self.description)}"
            f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
            f";core:by {literals.text(self.by)}"
        )
        if self.core_erased:
            line += f";core:erased {literals.references(self.core_erased, base)}"
        return line


class ErasureNotice(Record):
    """A note, left on a subject that remains, that an erasure removed some of its entries."""

    type = "core:ErasureNotice"
    prov_type = "prov:Entity"

    was_derived_from: tuple[Iri[Erasure], ...]
    generated_at_time: datetime

    _ATTRIBUTES = {"prov:wasDerivedFrom": "was_derived_from", "prov:generatedAtTime": "generated_at_time"}
    _REPEATED = frozenset(["was_derived_from"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a core:ErasureNotice,prov:Entity"
        if self.was_derived_from:
            line += f";prov:wasDerivedFrom {literals.references(self.was_derived_from, base)}"
        line += f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        return line


class Approval(Record):
    """An approver's signed yes or no to one request."""

    type = "core:Approval"
    prov_type = "prov:Entity"

    answers: Iri
    verdict: ApprovalVerdict
    statement: str
    signature: str
    via_token: str | None = None
    was_attributed_to: Iri[Approver]
    generated_at_time: datetime
    description: str | None = None

    _ATTRIBUTES = {
        "core:answers": "answers",
        "core:verdict": "verdict",
        "core:statement": "statement",
        "core:signature": "signature",
        "core:viaToken": "via_token",
        "prov:wasAttributedTo": "was_attributed_to",
        "prov:generatedAtTime": "generated_at_time",
        "core:description": "description",
    }
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a core:Approval,prov:Entity"
            f";core:answers <{self.answers.removeprefix(base)}>"
            f";core:verdict {literals.text(self.verdict)}"
            f";core:statement {literals.text(self.statement)}"
            f";core:signature {literals.text(self.signature)}"
        )
        if self.via_token is not None:
            line += f";core:viaToken {literals.text(self.via_token)}"
        line += (
            f";prov:wasAttributedTo <{self.was_attributed_to.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        if self.description is not None:
            line += f";core:description {literals.text(self.description)}"
        return line


class Token(Record):
    """A credential that lets a principal use the server, until it is withdrawn. Its secret is not in the graph."""

    type = "core:Token"
    prov_type = "prov:Entity"

    name: str
    access: TokenAccess
    generated_at_time: datetime

    _ATTRIBUTES = {"core:name": "name", "core:access": "access", "prov:generatedAtTime": "generated_at_time"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a core:Token,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";core:access {literals.text(self.access)}"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Load(Record):
    """One version of a graph, or of a set of shapes, that a user loaded into the store."""

    type = "core:Load"
    prov_type = "prov:Entity"

    name: str
    version: str
    source: tuple[str, ...]
    by: str
    holds_shapes: bool
    triples: int
    digest: str
    replaces: Iri[Load] | None = None
    generated_at_time: datetime

    _ATTRIBUTES = {
        "core:name": "name",
        "core:version": "version",
        "core:source": "source",
        "core:by": "by",
        "core:holdsShapes": "holds_shapes",
        "core:triples": "triples",
        "core:digest": "digest",
        "core:replaces": "replaces",
        "prov:generatedAtTime": "generated_at_time",
    }
    _REPEATED = frozenset(["source"])

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a core:Load,prov:Entity"
            f";core:name {literals.text(self.name)}"
            f";core:version {literals.text(self.version)}"
        )
        if self.source:
            line += f";core:source {literals.any_value(self.source, base)}"
        line += (
            f";core:by {literals.text(self.by)}"
            f";core:holdsShapes {literals.boolean(self.holds_shapes)}"
            f";core:triples {self.triples:d}"
            f";core:digest {literals.text(self.digest)}"
        )
        if self.replaces is not None:
            line += f";core:replaces <{self.replaces.removeprefix(base)}>"
        line += f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        return line


class LoadPart(Record):
    """A record for one journal entry that holds some of a load's triples."""

    type = "core:LoadPart"
    prov_type = "prov:Entity"

    generated_at_time: datetime

    _ATTRIBUTES = {"prov:generatedAtTime": "generated_at_time"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a core:LoadPart,prov:Entity"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class LoadListing(Record):
    """A record that a name was used for a load for the first time."""

    type = "core:LoadListing"
    prov_type = "prov:Entity"

    lists: Iri[Load]
    generated_at_time: datetime

    _ATTRIBUTES = {"core:lists": "lists", "prov:generatedAtTime": "generated_at_time"}
    _REPEATED = frozenset()

    def _write(self, base: str) -> str:
        line = (
            f"<{self.iri.removeprefix(base)}> a core:LoadListing,prov:Entity"
            f";core:lists <{self.lists.removeprefix(base)}>"
            f";prov:generatedAtTime {literals.instant(self.generated_at_time)}"
        )
        return line


class Approver(Record):
    """A person or program that is enrolled with a public key and some roles, and signs in those roles."""

    type = "core:Approver"
    prov_type = "prov:Agent"

    name: str
    holds_role: tuple[str, ...] = ()
    public_key: str

    _ATTRIBUTES = {"core:name": "name", "core:holdsRole": "holds_role", "core:publicKey": "public_key"}
    _REPEATED = frozenset(["holds_role"])

    def _write(self, base: str) -> str:
        line = f"<{self.iri.removeprefix(base)}> a core:Approver,prov:Agent;core:name {literals.text(self.name)}"
        if self.holds_role:
            line += f";core:holdsRole {literals.any_value(self.holds_role, base)}"
        line += f";core:publicKey {literals.text(self.public_key)}"
        return line

"""Publishing, expanding and evolving the catalogue."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from rightful.connectors.skills import SkillFile, read_skills
from rightful.contracts.artifacts import SCHEMA, Artifact, Skill
from rightful.contracts.catalogue import CATALOGUE, SCOPES, STATUSES, Catalogue, Listing
from rightful.contracts.identity import content_of
from rightful.contracts.lifecycle import PUBLISHER, VERIFIER
from rightful.contracts.loading import artifacts_in, check_artifact, load_catalogue
from rightful.core.errors import BadInput, one_of
from rightful.core.paths import File
from rightful.core.records import Record
from rightful.ledger import signing
from rightful.ledger.command import Command, received_at
from rightful.ledger.declarations.table import Source
from rightful.ledger.declarations.trees import tree_of
from rightful.ledger.ids import locate
from rightful.ledger.reasons import checked_reason, checked_text
from rightful.ledger.session import Session, user
from rightful.ledger.writer import Receipt

CAUSES = ("knowledge", "search", "binding", "environment", "authorization")


@dataclass(frozen=True)
class Step:
    name: str
    by: str
    time: datetime
    passed: bool | None
    kind: str | None
    text: str | None
    findings: dict[str, Any]


@dataclass(frozen=True)
class Version:
    """An artifact's core fields. `governance` is the latest step of its way in; `lacking` is the evidence it needs."""

    id: str
    type: str
    version: str
    digest: str
    schema: str
    status: str
    governance: str
    scope: str | None
    within: str | None
    producer: str | None
    profile: list[str]
    lacking: list[str]
    created: datetime
    content: dict[str, Any]
    steps: list[Step]


@dataclass(frozen=True)
class Changes:
    """The versions that a command added, the snapshot after it, and any files that it could not read."""

    added: list[str]
    snapshot: int
    skipped: list[str] = field(default_factory=list)


def _version(catalogue: Catalogue, listing: Listing) -> Version:
    artifact, (scope, within) = listing.artifact, listing.scope or (None, None)
    steps = [
        Step(
            *(each["core:name"], each["core:by"], each["prov:endedAtTime"]),
            *(each.get("con:passed"), each.get("con:kind"), each.get("core:description")),
            json.loads(each.get("con:findings") or "{}"),
        )
        for each in listing.steps
    ]
    governance = [step.name for step in steps if step.name not in ("evidence", *STATUSES)][-1]
    identity = (listing.reference, type(artifact).__name__, str(artifact.version), listing.digest, SCHEMA)
    standing = (listing.status, governance, scope, within, artifact.producer)
    evidence = (list(catalogue.profile(artifact.KIND, artifact.risk).kinds), catalogue.lacking(listing))
    created = listing.record["prov:generatedAtTime"]
    return Version(*identity, *standing, *evidence, created, content_of(listing.record), steps)


class Governance:
    """`by` is an enrolled name, by default your user name, and `key` its key file if that is not in the store."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def _record(self, id: str, type: str) -> Record:
        records, named = locate(self._session.journal(), id)
        found = [record for record in ([named] if named else records) if record.type == type]
        if len(found) != 1:
            raise BadInput("unknown-id", f"{id} is not the id of one {type.partition(':')[2].lower()}.")
        return found[0]

    def _changes(self, receipts: Iterable[Receipt], skipped: Iterable[str] = ()) -> Changes:
        added = [
            each["con:reference"] for receipt in receipts for each in receipt.records if each.type == "con:Listing"
        ]
        return Changes(added, Catalogue(self._session.view()).snapshot, list(skipped))

    def _unsigned(self, kind: str, contents: Iterable[dict[str, Any]], by: str | None) -> list[Receipt]:
        """Anybody may submit: nothing that is submitted is trusted."""
        receipt = received_at(self._session.now())
        commands = [Command(kind, CATALOGUE, {**content, "by": user(by)}, None, receipt) for content in contents]
        return self._session.writer(create=True).submit(commands)

    def _certify(self, kind: str, role: str, by: str | None, key: File | None, /, **content: Any) -> Version:
        self._session.submit_signed(kind, CATALOGUE, [content], role, by, key)
        return self.show(content["reference"])

    def publish(self, *files: File, by: str | None = None, key: File | None = None) -> Changes:
        """Publish the new lines and the evidence profiles of catalogue files: all of them, or none."""
        loaded, name = [load_catalogue(file) for file in files], user(by)
        artifacts = sorted((each for file in loaded for each in artifacts_in(file)), key=lambda each: each.line)
        contents: list[tuple[str, dict[str, Any]]] = [
            ("set-profile", {"name": p.name, "profile": tree_of(p)}) for f in loaded for p in f.profiles.values()
        ]
        for _, versions in groupby(artifacts, lambda each: each.line):
            listed = [{"content": each.content(), "evidence": tree_of(each)["evidence"]} for each in versions]
            contents.append(("publish", {"artifacts": listed}))
        private, receipt = self._session.signing_key(name, PUBLISHER, key), received_at(self._session.now())
        commands = [Command(kind, CATALOGUE, {**content, "by": name}, None, receipt) for kind, content in contents]
        return self._changes(self._session.writer().submit([signing.signed(each, private) for each in commands]))

    def import_skills(self, folder: File, *, namespace: str = "imported", by: str | None = None) -> Changes:
        """Bring a folder's SKILL.md files into quarantine. Once reviewed, they serve the tasks of one namespace."""
        contents, skipped, seen = [], [], set()
        for file in read_skills(Path(folder)):
            try:
                if file.problem:
                    raise BadInput("bad-skill", file.problem)
                skill = check_artifact(_skill(file, namespace))
                if skill.line in seen:
                    raise BadInput("bad-skill", f"{file.path}: another file is already named {skill.line}.")
            except BadInput as error:
                skipped.append(error.message)
                continue
            seen.add(skill.line)
            contents.append(
                {"artifacts": [skill.content()], "gap": None, "scope": "namespace-local", "namespace": namespace}
            )
        return self._changes(self._unsigned("acquire", contents, by), skipped)

    def expand(self, file: File, gap: str, *, scope: str = "task-local", by: str | None = None) -> Changes:
        """Bring artifacts that would close a gap into quarantine. Evidence in their file counts for nothing."""
        found = self._record(gap, "con:Gap")
        receipt = (
            None if found["con:kind"] == "BindingProvider" else self._record(found.iri.transaction, "con:Receipt").iri
        )
        content = {"gap": found.iri, "receipt": receipt, "scope": one_of("scope", scope, SCOPES), "namespace": None}
        artifacts = [each.content() for each in artifacts_in(load_catalogue(file))]
        return self._changes(self._unsigned("acquire", [{"artifacts": artifacts, **content}], by))

    def evolve(
        self,
        successor: File,
        *,
        observed: str,
        deficiency: str,
        cause: str = "knowledge",
        decision: str | None = None,
        by: str | None = None,
    ) -> Version:
        """Propose the one artifact in a file as a successor or, given a version of bounded scope, its promotion."""
        catalogue = Catalogue(self._session.view())
        listed = None if Path(successor).exists() else catalogue.find(str(successor))
        artifacts = [listed.artifact] if listed else artifacts_in(load_catalogue(successor))
        if len(artifacts) != 1:
            raise BadInput("one-artifact", f"{successor} has {len(artifacts)} artifacts. A proposal has one.")
        content = {
            "artifact": artifacts[0].content(),
            "observed": checked_reason(observed),
            "deficiency": checked_reason(deficiency),
            "cause": one_of("cause", cause, CAUSES),
            "decision": decision and self._record(decision, "con:Decision").iri,
        }
        self._unsigned("propose-successor", [content], by)
        return self.show(artifacts[0].reference)

    def attest(
        self,
        reference: str,
        kind: str,
        *,
        passed: bool = True,
        text: str = "",
        by: str | None = None,
        key: File | None = None,
    ) -> Version:
        """As a verifier, record evidence of one kind. A failure stands until its verifier reverses it."""
        return self._certify(
            "attest",
            VERIFIER,
            by,
            key,
            reference=reference,
            kind=checked_text(kind),
            passed=passed,
            text=text and checked_reason(text),
        )

    def check(self, reference: str, *, by: str | None = None, key: File | None = None) -> Version:
        """As a verifier, check a waiting version's evidence and, for a successor, its effect on blueprints."""
        return self._certify("check", VERIFIER, by, key, reference=reference)

    def review(
        self, reference: str, *, approve: bool = True, reason: str = "", by: str | None = None, key: File | None = None
    ) -> Version:
        """As a publisher, approve a checked version, which publishes it, or reject it."""
        return self._certify(
            "review", PUBLISHER, by, key, reference=reference, approve=approve, text=reason and checked_reason(reason)
        )

    def mark(
        self,
        reference: str,
        status: Literal["deprecated", "superseded", "revoked"],
        reason: str,
        *,
        by: str | None = None,
        key: File | None = None,
    ) -> Version:
        """As a publisher, deprecate, supersede or revoke a version. A revocation is final."""
        content = {"status": one_of("status", status, STATUSES), "text": checked_reason(reason)}
        return self._certify("mark", PUBLISHER, by, key, reference=reference, **content)

    def show(self, reference: str, snapshot: int | None = None) -> Version:
        with self._session.journal().reading():
            catalogue = Catalogue(self._session.view(), snapshot)
            return _version(catalogue, catalogue.require(reference))

    def catalogue(self, prefix: str = "", snapshot: int | None = None) -> list[Version]:
        """The versions whose lines start with a prefix, now or as of an earlier snapshot."""
        with self._session.journal().reading():
            catalogue = Catalogue(self._session.view(), snapshot)
            lines = (line for line in catalogue.lines() if line.startswith(prefix))
            return [_version(catalogue, each) for line in lines for each in catalogue.versions(line)]


def _skill(file: SkillFile, namespace: str) -> Artifact:
    """Its version is a pre-release named by its digest, so a changed file is another version."""
    numbers = re.match(r"v?(\d{1,9})(?:\.(\d{1,9}))?(?:\.(\d{1,9}))?", file.version or "0") or [0, 0, 0, 0]
    version = f"{'.'.join(str(int(numbers[n] or 0)) for n in (1, 2, 3))}-sha{file.digest[:12]}"
    return Skill(
        name=f"{namespace}/{'-'.join(file.name.lower().split())}@{version}",
        description=file.description,
        compatibility=file.compatibility,
        strategy=file.body or None,
        producer="unknown",
        source=f"sha256:{file.digest}",
        written_in=Source(file.path, {}),
    )

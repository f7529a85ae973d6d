"""Propose and Verify: finds the candidates that a task reaches within its bounds, and gives each its verdict.

Nothing becomes a commitment here. A proposal from outside is a candidate like any other, whatever its confidence.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from rightful.contracts.artifacts import LINE, Artifact, Blueprint, Edge, Task, matches_any
from rightful.contracts.catalogue.snapshot import Catalogue, ListedVersion, overridden_lines
from rightful.contracts.contents import BoundName, RejectionCode
from rightful.contracts.identity import identity, identity_of_text
from rightful.contracts.loading import artifact_of, check_artifact
from rightful.contracts.resolver.formula import TASK, Need
from rightful.core.errors import BadInput
from rightful.ledger.declarations.rdf import check_shapes

_REFERENCE = re.compile(rf"{LINE.pattern}@[A-Za-z0-9.+-]+")
_MAX_REFERENCE_LENGTH = 256


@dataclass(frozen=True)
class Candidate:
    """A version that the resolver considered."""

    reference: str
    digest: str
    fault: RejectionCode | None
    """Why it failed verification, or None if it passed."""
    artifact: Artifact | None = None
    """None for a proposal that brought no well-formed artifact, and is not in the catalogue."""
    listed: ListedVersion | None = None
    """None for what is not in the catalogue."""


class _OpenEdge(NamedTuple):
    """A mandatory edge that the search has yet to follow."""

    owner: str
    relation: str
    edge: Edge


class Closure:
    """All that a task reaches. The search runs as this is made, level by level from the task.

    Attributes:
        candidates: Every version that was considered, by its reference and digest.
        verified: The versions that passed verification and meet some need, by reference.
        needs: The mandatory edges of the task and of those versions.
        governing: The policies and constraints that apply to the task's actions, and are not overridden.
        forbidden: The patterns of the actions and effects that the task, or one of those, rules out.
        exhausted: The bound that stopped the search, if one did. Proposals count towards no bound.
    """

    def __init__(self, catalogue: Catalogue, task: Task, proposals: Iterable[Mapping[str, Any]]) -> None:
        self.task = task
        self.candidates: dict[tuple[str, str], Candidate] = {}
        self.verified: dict[str, ListedVersion] = {}
        self.needs: list[Need] = []
        self.exhausted: BoundName | None = None

        self._catalogue = catalogue
        self._offers_by_line: dict[str, list[Candidate]] = {}
        self._proposed_by_line: dict[str, list[Candidate]] = defaultdict(list)
        self._options_by_range: dict[tuple[str, str], tuple[str, ...]] = {}
        self._visited: set[str] = set()
        self._needed_blueprints = [edge.name for edge in task.needs.values() if edge.name.startswith("blueprint:")]

        rules = catalogue.governing(task.actions, task)
        self._overridden = overridden_lines(rules)
        self.governing = [rule for rule in rules if rule.artifact.line not in self._overridden]
        self.forbidden = list(task.excludes)
        for rule in self.governing:
            self.forbidden += rule.artifact.listed("forbids")

        for proposal in proposals:
            candidate = self._verify_proposal(proposal)
            self.candidates.setdefault((candidate.reference, candidate.digest), candidate)
        self._search(self._first_level(rules))

    # Searching

    def _first_level(self, rules: list[ListedVersion]) -> list[_OpenEdge]:
        """List what the task needs: its own edges, and one to each rule that governs it."""
        level = [_OpenEdge(owner=TASK, relation="needs", edge=edge) for edge in self.task.needs.values()]
        for rule in rules:
            line = rule.artifact.line
            if line in self._overridden:
                # Nothing needs it. It is visited so that the receipt says why it was left out.
                self.offers(line)
            else:
                level.append(_OpenEdge(owner=TASK, relation="is-subject-to", edge=Edge(name=line)))
        return level

    def _search(self, level: list[_OpenEdge]) -> None:
        depth = 1
        while level and not self.exhausted:
            if depth > self.task.bounds.depth:
                self.exhausted = "depth"
                return
            reached = self._follow(level)
            if self.exhausted:
                return
            self.verified |= reached
            level = []
            for reference in sorted(reached):
                for relation, edge in reached[reference].artifact.obligations():
                    level.append(_OpenEdge(reference, relation, edge))
            depth += 1

    def _follow(self, level: list[_OpenEdge]) -> dict[str, ListedVersion]:
        """Add a need for each edge of a level, and return the verified versions that are reached for the first time."""
        reached = {}
        for owner, relation, edge in level:
            wanted = (edge.name, edge.versions)
            if wanted not in self._options_by_range:
                options = self._versions_meeting(edge)
                if self.exhausted:
                    break
                self._options_by_range[wanted] = tuple(sorted(options))
                for reference, listed in options.items():
                    if reference not in self.verified:
                        reached[reference] = listed
            need = Need(
                owner=owner,
                relation=relation,
                target=edge.name,
                versions=edge.versions,
                options=self._options_by_range[wanted],
                iterative=edge.iterate is not None,
            )
            self.needs.append(need)
        return reached

    def _versions_meeting(self, edge: Edge) -> dict[str, ListedVersion]:
        meeting = {}
        for candidate in self.offers(edge.name):
            listed = candidate.listed
            if listed and not candidate.fault and listed.artifact.meets(edge):
                meeting[listed.reference] = listed
        other_lines = {listed.artifact.line for listed in meeting.values()} - {edge.name}
        if len(other_lines) > self.task.bounds.providers and not self.exhausted:
            self.exhausted = "providers"
        return meeting

    def offers(self, line: str) -> list[Candidate]:
        """List the candidates for a line: its versions and its providers, in the catalogue or proposed."""
        if line not in self._offers_by_line:
            in_catalogue = [*self._catalogue.versions(line), *self._catalogue.providers(line)]
            distinct = {listed.reference: listed for listed in in_catalogue}
            self._offers_by_line[line] = self._visit(distinct.values()) + self._proposed_by_line[line]
        return self._offers_by_line[line]

    def _visit(self, versions: Iterable[ListedVersion]) -> list[Candidate]:
        """Verify versions and make them candidates, as far as the bound on nodes allows."""
        candidates = []
        for listed in versions:
            if listed.reference not in self._visited and len(self._visited) >= self.task.bounds.nodes:
                self.exhausted = "nodes"
                break
            self._visited.add(listed.reference)
            candidate = self._verify(listed)
            self.candidates[listed.reference, listed.digest] = candidate
            candidates.append(candidate)
        return candidates

    # Verifying

    def _verify(self, listed: ListedVersion) -> Candidate:
        return Candidate(
            reference=listed.reference,
            digest=listed.digest,
            fault=self._first_fault(listed),
            artifact=listed.artifact,
            listed=listed,
        )

    def _first_fault(self, listed: ListedVersion) -> RejectionCode | None:
        if identity_of_text(listed.record.content) != listed.digest:
            return "DIGEST_MISMATCH"
        if listed.status == "revoked":
            return "REVOKED"
        if listed.status == "rejected":
            return "REJECTED"
        if listed.publication and not listed.is_visible_to(self.task):
            return "SCOPE_MISMATCH"
        if self._misfits_task(listed.artifact):
            return "EFFECT_MISMATCH"
        if self._catalogue.lacking_evidence(listed, self.task.risk):
            return "EVIDENCE_INSUFFICIENT"
        if not listed.publication:
            return "QUARANTINED"
        if listed.artifact.line in self._overridden:
            return "SUPERSEDED_BY_APPLICABLE_POLICY"
        return None

    def _misfits_task(self, artifact: Artifact) -> bool:
        """Say whether it has a forbidden effect or, as the task's only blueprint, lacks one of the task's actions."""
        if any(matches_any(self.forbidden, effect) for effect in artifact.listed("effects")):
            return True
        if not isinstance(artifact, Blueprint) or len(self._needed_blueprints) != 1:
            return False
        if self._needed_blueprints[0] not in artifact.lines_offered():
            return False
        return not set(self.task.actions) <= set(artifact.actions)

    def _verify_proposal(self, proposal: Mapping[str, Any]) -> Candidate:
        """Verify a proposal. It has an `id`, and may claim a `digest` and bring the `artifact` itself."""
        reference = _proposed_reference(proposal)
        claimed_digest = proposal.get("digest")
        body = proposal.get("artifact")
        artifact = None
        digest = claimed_digest
        if body is not None:
            parsed = _parse_proposed(body, reference)
            if not isinstance(parsed, Artifact):
                return Candidate(reference=reference, digest=identity(body), fault=parsed)
            artifact = parsed
            digest = identity(artifact.content())

        listed = self._catalogue.find(reference)
        listed_digest = listed.digest if listed else None
        agreed_digest = digest or listed_digest
        if any(given not in (None, agreed_digest) for given in (claimed_digest, digest, listed_digest)):
            # The prefix keeps a forgery from taking the place of the version that it imitates.
            forged_digest = f"claimed:{claimed_digest or digest}"
            return Candidate(reference=reference, digest=forged_digest, fault="DIGEST_MISMATCH", artifact=artifact)
        if listed:
            return self._verify(listed)
        if artifact is None:
            return Candidate(reference=reference, digest=digest or "", fault="NOT_FOUND")
        return self._offer_unlisted(artifact, reference=reference, digest=str(digest))

    def _offer_unlisted(self, artifact: Artifact, *, reference: str, digest: str) -> Candidate:
        """Make a candidate of an artifact that is not in the catalogue. It can explain a gap, and never fill one."""
        # Its only evidence is what the proposer says of it.
        fault: RejectionCode = "EVIDENCE_INSUFFICIENT"
        if self._misfits_task(artifact):
            fault = "EFFECT_MISMATCH"
        candidate = Candidate(reference=reference, digest=digest, fault=fault, artifact=artifact)
        for line in artifact.lines_offered():
            self._proposed_by_line[line].append(candidate)
        return candidate


def _proposed_reference(proposal: Mapping[str, Any]) -> str:
    """Return a proposal's id. A malformed one is escaped, so that it cannot pass for a verdict in the explanation."""
    given = str(proposal.get("id"))[:_MAX_REFERENCE_LENGTH]
    if _REFERENCE.fullmatch(given):
        return given
    escaped = quote(given, safe=":/ ").strip()
    return escaped[:_MAX_REFERENCE_LENGTH] or "unnamed"


def _parse_proposed(body: object, reference: str) -> Artifact | RejectionCode:
    """Build and check the artifact that a proposal brought, or else say what is wrong with it."""
    if not isinstance(body, dict):
        return "SCHEMA_INVALID"
    try:
        artifact = artifact_of({**body, "id": reference})
        if not artifact.producer:
            return "PROVENANCE_MISSING"
        check_shapes(check_artifact(artifact))
    except BadInput:
        return "SCHEMA_INVALID"
    return artifact

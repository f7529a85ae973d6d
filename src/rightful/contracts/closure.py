"""Propose and Verify: the candidates that a task reaches within its bounds, each with its verdict.

Nothing becomes a commitment here. A proposal from outside is a candidate like any other, whatever its confidence.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from rightful.contracts.artifacts import LINE, Artifact, Blueprint, Edge, Task, matches_any
from rightful.contracts.catalogue import Catalogue, Listing, overridden
from rightful.contracts.identity import identity, identity_of_text
from rightful.contracts.loading import artifact_of, check_artifact
from rightful.contracts.selection import Need
from rightful.core.errors import BadInput
from rightful.ledger.declarations.rdf import check_shapes

OVERRIDDEN = "SUPERSEDED_BY_APPLICABLE_POLICY"
_REFERENCE = re.compile(rf"{LINE.pattern}@[A-Za-z0-9.+-]+")


@dataclass(frozen=True)
class Candidate:
    """`fault` is Verify's reason code, or None if it passed. What is not in the catalogue has no listing."""

    reference: str
    digest: str
    fault: str | None
    artifact: Artifact | None = None
    listing: Listing | None = None


class Closure:
    """`exhausted` names the bound that stopped the search, if one did. Proposals count towards no bound."""

    def __init__(self, catalogue: Catalogue, task: Task, proposals: Iterable[Mapping[str, Any]]) -> None:
        self.catalogue, self.task = catalogue, task
        self.candidates: dict[tuple[str, str], Candidate] = {}
        self.verified: dict[str, Listing] = {}
        self.needs: list[Need] = []
        self.exhausted: str | None = None
        self._offers: dict[str, list[Candidate]] = {}
        self._options: dict[tuple[str, str], tuple[str, ...]] = {}
        self._reached: set[str] = set()
        self._outside: dict[str, list[Candidate]] = defaultdict(list)
        governing = catalogue.governing(task.actions, task)
        self._overridden = overridden(governing)
        self.governing = [each for each in governing if each.artifact.line not in self._overridden]
        self.forbidden = [*task.excludes, *(n for each in self.governing for n in each.artifact.listed("forbids"))]
        self._blueprints = [edge for edge in task.needs.values() if edge.name.startswith("blueprint:")]
        for candidate in map(self._proposed, proposals):
            self.candidates.setdefault((candidate.reference, candidate.digest), candidate)
        seeds = [("needs", edge) for edge in task.needs.values()]
        for each in governing:
            if each.artifact.line in self._overridden:
                self.offers(each.artifact.line)
            else:
                seeds.append(("is-subject-to", Edge(name=each.artifact.line)))
        self._search(seeds)

    def _search(self, seeds: list[tuple[str, Edge]]) -> None:
        bounds, depth = self.task.bounds, 1
        level = [("", relation, edge) for relation, edge in seeds]
        while level and not self.exhausted:
            if depth > bounds.depth:
                self.exhausted = "depth"
                return
            reached: dict[str, Listing] = {}
            for owner, relation, edge in level:
                if (options := self._options.get((edge.name, edge.versions))) is None:
                    fitting = self._fitting(edge)
                    if self.exhausted:
                        return
                    options = self._options[edge.name, edge.versions] = tuple(sorted(fitting))
                    reached |= {name: each for name, each in fitting.items() if name not in self.verified}
                self.needs.append(Need(owner, relation, edge.name, edge.versions, options, edge.iterate is not None))
            self.verified |= reached
            level = [(name, *edge) for name in sorted(reached) for edge in reached[name].artifact.obligations()]
            depth += 1

    def _fitting(self, edge: Edge) -> dict[str, Listing]:
        passed = (each.listing for each in self.offers(edge.name) if each.listing and not each.fault)
        fitting = {each.reference: each for each in passed if each.artifact.meets(edge)}
        if len({each.artifact.line for each in fitting.values()} - {edge.name}) > self.task.bounds.providers:
            self.exhausted = self.exhausted or "providers"
        return fitting

    def offers(self, line: str) -> list[Candidate]:
        """The line's versions and its providers, in the catalogue or proposed."""
        if line not in self._offers:
            listings = {
                each.reference: each for each in [*self.catalogue.versions(line), *self.catalogue.providers(line)]
            }
            self._offers[line] = [*self._admitted(listings.values()), *self._outside[line]]
        return self._offers[line]

    def _admitted(self, listings: Iterable[Listing]) -> Iterator[Candidate]:
        for listing in listings:
            if listing.reference not in self._reached and len(self._reached) >= self.task.bounds.nodes:
                self.exhausted = "nodes"
                return
            self._reached.add(listing.reference)
            candidate = self.candidates[listing.reference, listing.digest] = self._verify(listing)
            yield candidate

    def _verify(self, listing: Listing) -> Candidate:
        artifact, task, fault = listing.artifact, self.task, None
        if identity_of_text(listing.record["con:content"]) != listing.digest:
            fault = "DIGEST_MISMATCH"
        elif listing.status in ("revoked", "rejected"):
            fault = listing.status.upper()
        elif listing.scope and not listing.visible_to(task):
            fault = "SCOPE_MISMATCH"
        elif self._misfit(artifact):
            fault = "EFFECT_MISMATCH"
        elif self.catalogue.lacking(listing, task.risk):
            fault = "EVIDENCE_INSUFFICIENT"
        elif not listing.scope:
            fault = "QUARANTINED"
        elif artifact.line in self._overridden:
            fault = OVERRIDDEN
        return Candidate(listing.reference, listing.digest, fault, artifact, listing)

    def _misfit(self, artifact: Artifact) -> bool:
        """Whether it does what the task excludes or, as the task's one blueprint, fails to do what the task is for."""
        if any(matches_any(self.forbidden, effect) for effect in artifact.listed("effects")):
            return True
        if not isinstance(artifact, Blueprint) or len(self._blueprints) != 1:
            return False
        wanted = self._blueprints[0].name
        return (wanted == artifact.line or wanted in artifact.provides) and not {*self.task.actions} <= {
            *artifact.actions
        }

    def _proposed(self, proposal: Mapping[str, Any]) -> Candidate:
        """A proposal has an `id`, and may claim a `digest` and bring the `artifact` itself."""
        reference, claimed, body = str(proposal.get("id"))[:256], proposal.get("digest"), proposal.get("artifact")
        if not _REFERENCE.fullmatch(reference):  # Escaped, it cannot pass for a verdict in the explanation.
            reference = quote(reference, safe=":/ ").strip()[:256] or "unnamed"
        artifact, fault = None, "SCHEMA_INVALID" if body is not None else None
        if isinstance(body, dict):
            with suppress(BadInput):
                parsed = artifact_of({**body, "id": reference})
                fault = fault if parsed.producer else "PROVENANCE_MISSING"
                check_shapes(check_artifact(parsed))
                artifact, fault = parsed, None
        digest = identity(artifact.content()) if artifact else identity(body) if fault else claimed
        listing = self.catalogue.find(reference)
        if not fault and {claimed, digest, listing and listing.digest} - {None, digest or (listing and listing.digest)}:
            fault, digest = "DIGEST_MISMATCH", claimed or digest
        if not fault and listing:
            return self._verify(listing)
        if not fault:  # Outside the catalogue, evidence is only what the proposer says of itself.
            fault = (
                "NOT_FOUND"
                if artifact is None
                else "EFFECT_MISMATCH"
                if self._misfit(artifact)
                else "EVIDENCE_INSUFFICIENT"
            )
        # A forgery must not take the place of the version that it imitates.
        candidate = Candidate(
            reference, f"claimed:{digest}" if fault == "DIGEST_MISMATCH" else digest or "", fault, artifact
        )
        for line in (artifact.line, *artifact.provides) if artifact and fault != "DIGEST_MISMATCH" else ():
            self._outside[line].append(candidate)
        return candidate

"""The catalogue as of one snapshot. A version's bytes never change; its standing is the sum of later steps.

A snapshot is the catalogue's version number. Every record carries the one that added it, so each stays readable.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from rightful.contracts.artifacts import RISKS, Artifact, EvidenceProfile, Task, matches_any
from rightful.contracts.identity import content_of
from rightful.contracts.loading import artifact_of
from rightful.core.errors import BadInput, suggest
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.declarations.rdf import stored
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View

CATALOGUE = "catalogue"
GLOBAL = "globally-reusable"
SCOPES = ("task-local", "lineage-local", "namespace-local", GLOBAL)
STATUSES = ("deprecated", "superseded", "revoked")
_DEFAULT_KINDS = {"low": (), "medium": ("review",), "high": ("review", "tests"), "critical": ("review", "tests")}


@dataclass(frozen=True)
class Listing:
    """One version, and the steps taken on it so far. With `assumed`, it is treated as published everywhere."""

    record: Record
    artifact: Artifact
    steps: list[Record]
    assumed: bool = False

    @property
    def reference(self) -> str:
        return self.artifact.reference

    @property
    def digest(self) -> str:
        return str(self.record["con:identity"])

    def taken(self, *names: str) -> list[Record]:
        return [step for step in self.steps if step["core:name"] in names]

    @cached_property
    def scope(self) -> tuple[str, str | None] | None:
        """Where it is published: a scope, and the task or namespace that bounds it."""
        if self.assumed:
            return GLOBAL, None
        return next(((s["con:scope"], s.get("con:within")) for s in reversed(self.taken("publication"))), None)

    @cached_property
    def status(self) -> str:
        """A revocation is final, and outranks the rest."""
        for status in ("revoked", "deprecated", "superseded"):
            if self.taken(status):
                return status
        if self.scope:
            return "approved"
        refused = any(not step["con:passed"] for step in self.taken("governance-review", "governance-approval"))
        return "rejected" if refused else "quarantined"

    @property
    def in_force(self) -> bool:
        return self.scope is not None and self.status != "revoked"

    @cached_property
    def producers(self) -> set[str]:
        """Whoever made it or brought it in. None of them can certify it."""
        submitters = (step["core:by"] for step in self.taken("acquisition", "versioned-proposal"))
        return {str(self.artifact.producer), *submitters}

    def visible_to(self, task: Task) -> bool:
        scope, within = self.scope or ("", None)
        return {
            GLOBAL: True,
            "task-local": within == task.name,
            "lineage-local": within in (task.name, *task.lineage),
            "namespace-local": within == task.namespace,
        }.get(scope, False)


class Catalogue:
    """Reading it costs what is asked for, whatever its size."""

    def __init__(self, source: Transaction | View, snapshot: int | None = None, assume: Iterable[str] = ()) -> None:
        source.state(CATALOGUE)  # a run commits only if the catalogue has not moved
        self._view = view_of(source)
        self._assumed = set(assume)
        writing = isinstance(source, Transaction) and source.subject.name == CATALOGUE
        latest = self._view.subject(CATALOGUE).version + writing
        if snapshot is not None and not 0 <= snapshot <= latest:
            raise BadInput("unknown-snapshot", f"The catalogue's snapshots are 0 to {latest}, not {snapshot}.")
        self.snapshot = latest if snapshot is None else snapshot

    def _records(self, group: str) -> list[Record]:
        records = self._view.records(iri for _, iri in sorted(self._view.state(CATALOGUE, group).items()))
        return [record for record in records if record["con:snapshot"] <= self.snapshot]

    def listing(self, record: Record) -> Listing:
        artifact = self._view.cache.get((Artifact, record.iri), lambda _: artifact_of(content_of(record)))
        steps = self._records(f"steps/{artifact.reference}")
        return Listing(record, artifact, steps, artifact.reference in self._assumed)

    def _listings(self, group: str) -> list[Listing]:
        found = map(self.listing, self._records(group))
        return sorted(found, key=lambda each: (each.artifact.line, each.artifact.version, each.reference))

    def versions(self, line: str) -> list[Listing]:
        """A line's versions, oldest first."""
        return self._listings(f"versions/{line}")

    def providers(self, line: str) -> list[Listing]:
        return self._listings(f"providers/{line}")

    def dependants(self, line: str) -> list[Listing]:
        return self._listings(f"dependants/{line}")

    def lines(self, group: str = "lines") -> list[str]:
        return sorted(self._view.state(CATALOGUE, group))

    def find(self, reference: str) -> Listing | None:
        iri = self._view.state(CATALOGUE, f"versions/{reference.partition('@')[0]}").get(reference)
        record = self._view.record(iri) if iri else None
        return self.listing(record) if record and record["con:snapshot"] <= self.snapshot else None

    def require(self, reference: str) -> Listing:
        if listing := self.find(reference):
            return listing
        known = [each.reference for each in self.versions(reference.partition("@")[0])] or self.lines()
        raise BadInput("unknown-artifact", f"{reference!r} is not in the catalogue.{suggest(reference, known)}")

    def current(self, line: str, task: Task | None = None) -> Listing | None:
        """The newest version in force: everywhere or, given a task, for it."""
        for each in reversed(self.versions(line)):
            if each.in_force and (each.visible_to(task) if task else each.scope == (GLOBAL, None)):
                return each
        return None

    def withdrawn_rules(self, action: str, task: Task | None = None) -> list[str]:
        """The rules for this action that were revoked and have no later version."""
        newest = []
        for line in self.lines("governing"):
            seen = [e for e in self.versions(line) if (e.visible_to(task) if task else e.scope == (GLOBAL, None))]
            newest += seen[-1:]
        revoked = [each for each in newest if each.status == "revoked"]
        return [each.reference for each in revoked if matches_any(each.artifact.listed("applies_to"), action)]

    def governing(self, actions: Iterable[str], task: Task | None = None) -> list[Listing]:
        """The current policies and constraints that apply to any of these actions."""
        current, names = filter(None, (self.current(line, task) for line in self.lines("governing"))), list(actions)
        return [each for each in current if any(matches_any(each.artifact.listed("applies_to"), n) for n in names)]

    def profile(self, kind: str, risk: str) -> EvidenceProfile:
        """What evidence this type needs at this risk. A higher risk never needs less than a lower."""
        kinds: set[str] = set()
        verifiers = 1
        for level in RISKS[: RISKS.index(risk) + 1]:
            records = self._records(f"profiles/{kind}/{level}") or self._records(f"profiles/*/{level}")
            declared = stored(EvidenceProfile, Iri(records[-1]["prov:used"]), self._view) if records else None
            kinds.update(declared.kinds if declared else _DEFAULT_KINDS[level])
            verifiers = max(verifiers, declared.verifiers if declared else 1)
        return EvidenceProfile(name=f"{kind}/{risk}", kinds=tuple(sorted(kinds)), verifiers=verifiers)

    def lacking(self, listing: Listing, risk: str = "low") -> list[str]:
        """The kinds of evidence that it lacks, at its own risk or a task's if higher. A standing failure is a lack."""
        artifact = listing.artifact
        profile = self.profile(artifact.KIND, max(risk, artifact.risk, key=RISKS.index))
        latest = {(step["con:kind"], step["core:by"]): step["con:passed"] for step in listing.taken("evidence")}
        passed = [kind for (kind, by), good in latest.items() if good and by not in listing.producers]
        failed = {kind for (kind, _), good in latest.items() if not good}
        return sorted(failed | {kind for kind in profile.kinds if passed.count(kind) < profile.verifiers})


def overridden(listings: Iterable[Listing]) -> set[str]:
    """The lines, among those that apply, that conflict with one of higher precedence."""
    artifacts = [each.artifact for each in listings]
    return {
        low.line for low in artifacts for high in artifacts if high.precedence > low.precedence and clash(low, high)
    }


def clash(one: Artifact, other: Artifact) -> bool:
    pairs = ((one, other), (other, one))
    return one != other and any(b.meets(edge) for a, b in pairs for edge in a.conflicts_with.values())

"""Criteria, witnesses, assessments and candidate revisions, and the path by which an effect comes back."""

from collections.abc import Iterable, Mapping
from typing import Any

import pyoxigraph as ox

from rightful.core.paths import File
from rightful.core.records import Record
from rightful.graph.sparql import frame, library
from rightful.graph.turtle import value_of
from rightful.memory.branches import Branch
from rightful.memory.results import (
    Assessment,
    OperationResult,
    ReturnPath,
    Witness,
)
from rightful.memory.service.recording import Recording

_ON_PATHS = ("Effect", "Observation", "WitnessCheck", "Assessment", "Revision", "Belief", "Reply")


def _witness(branch: Branch, record: Record) -> Witness:
    view, candidate = branch.view, record.get("mem:candidate")
    return Witness(
        record["mem:id"],
        view.record(record["mem:reference"])["core:name"],
        record["mem:referenceVersion"],
        view.record(candidate)["mem:id"] if candidate else None,
        sorted(record.all("mem:kept")),
        sorted(record.all("mem:lost")),
        sorted(record.all("mem:knownLoss")),
        {check["core:name"]: check["mem:result"] for check in view.records(record.grounds)},
    )


def _assessment(branch: Branch, record: Record) -> Assessment:
    criterion, witness = (branch.view.record(record[term]) for term in ("mem:criterion", "mem:witness"))
    verdict = record["mem:outcome"], sorted(record.all("mem:shortfall"))
    under = criterion["core:name"], criterion["mem:number"]
    return Assessment(record["mem:id"], *under, *verdict, _witness(branch, witness), record.iri)


class Witnessing(Recording):
    def criterion(
        self, name: str, reason: str, *, by: str | None = None, key: File | None = None, **fields: Any
    ) -> OperationResult:
        """Adopt a criterion or, with `previous`, its next version, on a steward's signature.

        It takes `requires`, `keeps`, `tolerance`, `perspective` and `reopen`. Nothing carries over between versions.
        """
        return self.apply([{"op": "criterion", "name": name, "reason": reason, **fields}], by=by, key=key)

    def _afresh(self, operation: dict[str, Any]) -> OperationResult:
        """The same words about a later state are another record, so the default id holds the branch's version."""
        return self.apply([operation | {"id": operation["id"] or f"{operation['op']}-at-{self._next_number()}"}])

    def _next_number(self) -> int:
        return sum(segment.until for segment in self._branch().lineage) + 1

    def witness(
        self,
        reason: str,
        *,
        reference: str | None = None,
        at: int | None = None,
        candidate: str | None = None,
        checks: Mapping[str, tuple[str, str]] | None = None,
        losses: Iterable[str] = (),
        id: str | None = None,
    ) -> OperationResult:
        """Record what this branch has kept and lost of a reference branch at a version, and what was checked.

        `checks` gives for each name `passed` or `failed`, and the id of the observation or testimony that shows it.
        """
        told = {"checks": checks, "losses": losses if isinstance(losses, str) else list(losses)}
        about = {"from": reference, "at": at, "candidate": candidate}
        return self._afresh({"op": "witness", "id": id, "reason": reason, **about, **told})

    def assess(
        self, witness: str, criterion: str, *, version: int | None = None, id: str | None = None
    ) -> OperationResult:
        """Judge a witness under a criterion: its latest version, or any other. `assessment` reads the outcome."""
        return self._afresh({"op": "assess", "id": id, "witness": witness, "criterion": criterion, "version": version})

    def assessment(self, id: str) -> Assessment:
        with self._session.journal().reading():
            branch = self._branch()
            return _assessment(branch, branch.named(id, "mem:Assessment"))

    def assessments(self) -> list[Assessment]:
        """Every assessment, oldest first, as it was made."""
        with self._session.journal().reading():
            branch = self._branch()
            return [_assessment(branch, branch.view.record(iri)) for iri in branch.log() if iri.kind == "Assessment"]

    def propose(self, revises: str, text: str, *, criterion: str, reason: str, **fields: Any) -> OperationResult:
        """Put forward a revision of a claim, to be tested under a criterion. It takes `status`, `grounds` and `id`."""
        claim = self.record(revises)
        key = {"topic": claim.get("mem:topic") or revises, "scope": claim.get("mem:scope") or revises}
        return self.event("propose", text, revises=revises, criterion=criterion, reason=reason, **key | fields)

    def accept(self, candidate: str, assessment: str | None = None, *, id: str | None = None) -> OperationResult:
        """Make a candidate the current claim, under `id`. It is refused as `untested`, `not-satisfied` or `stale`."""
        return self.apply([{"op": "accept", "id": id, "candidate": candidate, "assessment": assessment}])

    def reject(self, candidate: str, reason: str, assessment: str | None = None) -> OperationResult:
        """Close a candidate. It stays in the history, with its tests."""
        return self.apply([{"op": "reject", "candidate": candidate, "reason": reason, "assessment": assessment}])

    def return_paths(self) -> list[ReturnPath]:
        """The library's query `return-path`, on what this branch sees and nothing else."""
        store = ox.Store()
        with self._session.journal().reading():
            branch = self._branch()
            records = list(branch.view.records(iri for iri in branch.log() if iri.kind in _ON_PATHS))
            store.extend(frame.triples([*records, *branch.view.records({each["mem:branch"] for each in records})]))
        rows: Any = store.query(library.find("return-path").text)
        columns = ("effect", "observation", "assessment", "revision", "decision", "missing")
        cells: list[list[Any]] = [[row[name] and value_of(row[name]) for name in columns] for row in rows]
        return [ReturnPath(*each) for each in cells]

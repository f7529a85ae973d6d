"""Reading a branch's assessments, and the paths by which its effects came back to its decisions. Nothing is written."""

import pyoxigraph as ox

from rightful.graph.sparql import frame, library
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.memory import records
from rightful.memory.branches import Branch
from rightful.memory.results import Assessment, ReturnPath, Witness

_KINDS_ON_PATHS = ("Effect", "Observation", "WitnessCheck", "Assessment", "Revision", "Belief", "Reply")
"""The classes of record that the query `return-path` reads, apart from branches."""


def next_id(session: Session, branch_name: str, operation_name: str) -> str:
    """Make the default id of a witness or an assessment.

    The same words about a later state are another record, so the id comes from the branch's length and not its content.
    """
    branch = Branch(session.view(), branch_name)
    entries = sum(segment.until for segment in branch.lineage)
    return f"{operation_name}-at-{entries + 1}"


def assessment_with_id(session: Session, branch_name: str, id: str) -> Assessment:
    """Read one assessment."""
    with session.journal().reading():
        branch = Branch(session.view(), branch_name)
        return _describe_assessment(branch.view, branch.named(id, records.Assessment))


def all_assessments(session: Session, branch_name: str) -> list[Assessment]:
    """Read every assessment, oldest first."""
    with session.journal().reading():
        branch = Branch(session.view(), branch_name)
        return [_describe_assessment(branch.view, record) for record in branch.history(records.Assessment)]


def _describe_assessment(view: View, assessment: records.Assessment) -> Assessment:
    criterion = view.record(assessment.criterion)
    return Assessment(
        id=assessment.id,
        criterion=criterion.name,
        version=criterion.number,
        outcome=assessment.outcome,
        shortfalls=sorted(assessment.shortfall),
        witness=_describe_witness(view, view.record(assessment.witness)),
        record=assessment.iri,
    )


def _describe_witness(view: View, witness: records.Witness) -> Witness:
    candidate = None
    if witness.candidate:
        candidate = view.record(witness.candidate).id
    return Witness(
        id=witness.id,
        reference=view.record(witness.reference).name,
        version=witness.reference_version,
        candidate=candidate,
        kept=sorted(witness.kept),
        lost=sorted(witness.lost),
        losses=sorted(witness.known_loss),
        checks={check.name: check.result for check in view.records(witness.was_derived_from)},
    )


def return_paths(session: Session, branch_name: str) -> list[ReturnPath]:
    """Run the library's query `return-path` on what one branch sees, and on nothing else."""
    store = ox.Store()
    with session.journal().reading():
        branch = Branch(session.view(), branch_name)
        iris = [iri for iri in branch.log() if iri.kind in _KINDS_ON_PATHS]
        on_paths: list[records.BranchRecord] = branch.view.records(iris)
        their_branches = branch.view.records({record.branch for record in on_paths})
        store.extend(frame.triples([*on_paths, *their_branches]))
    rows = store.query(library.find("return-path").text)
    assert isinstance(rows, ox.QuerySolutions)
    return [_return_path(row) for row in rows]


def _return_path(row: ox.QuerySolution) -> ReturnPath:
    def link(column: str) -> str | None:
        term = row[column]
        if term is None:
            return None
        return str(term.value)

    return ReturnPath(
        effect=row["effect"].value,
        observation=link("observation"),
        assessment=link("assessment"),
        revision=link("revision"),
        decision=link("decision"),
        missing=row["missing"].value,
    )

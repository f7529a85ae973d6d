"""Records the steps that are taken on a version, and says which of the two processes of approval it is in."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from rightful.contracts import records, state
from rightful.contracts.catalogue.snapshot import ListedVersion
from rightful.contracts.identity import canonical_text
from rightful.contracts.records import StepName, StepScope
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.ledger.transaction import Transaction

PUBLISHER = "publisher"
VERIFIER = "verifier"


class Process(NamedTuple):
    """The names of the steps by which a submitted version is approved, in their order."""

    submission: StepName
    """The last step that the submitter takes."""
    check: StepName
    review: StepName
    after_publication: tuple[StepName, ...]


EXPANSION = Process(
    submission="quarantine",
    check="verification",
    review="governance-review",
    after_publication=("resolver-eligibility",),
)
EVOLUTION = Process(
    submission="versioned-proposal",
    check="validation",
    review="governance-approval",
    after_publication=("catalogue-update", "resolver-adoption"),
)


def pending_process(listed: ListedVersion) -> Process | None:
    """Return the process whose review a version waits for. A review or a revocation ends the wait."""
    for step in reversed(listed.steps):
        if step.name in (EXPANSION.review, EVOLUTION.review, "revoked"):
            return None
        if step.name == EXPANSION.submission:
            return EXPANSION
        if step.name == EVOLUTION.submission:
            return EVOLUTION
    return None


def refuse_self_certification(reference: str, *, certifier: str, producers: Container[str | None]) -> None:
    """Raise BadInput if somebody would certify a version that they produced."""
    if certifier in producers:
        message = f"{certifier} produced {reference}, and cannot certify it. Another must."
        raise BadInput("self-certification", message)


def record_step(
    transaction: Transaction,
    listing: records.Listing,
    name: StepName,
    *,
    by: str | None = None,
    text: str | None = None,
    passed: bool | None = None,
    kind: str | None = None,
    scope: StepScope | None = None,
    within: str | None = None,
    cites: Iri[records.Gap | records.Listing | records.Decision] | None = None,
    findings: Mapping[str, object] | None = None,
) -> None:
    """Mint a step, and append it to those of a version. By default it is taken by whoever gave the command."""
    step = records.Step(
        name=name,
        used=listing.iri,
        by=by or transaction.command.content["by"],
        ended_at_time=transaction.received,
        snapshot=transaction.sequence,
        description=text or None,
        passed=passed,
        kind=kind,
        scope=scope,
        within=within,
        cites=cites,
        findings=canonical_text(findings) if findings else None,
    )
    state.add_step(transaction, listing.reference, transaction.mint(step))

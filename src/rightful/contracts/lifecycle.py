"""How a version enters the catalogue, and what happens to it there. Each step is a record; none changes its bytes.

There are three ways in. A publisher seeds a new line. Expansion closes a gap, within a bounded scope. Evolution is the
only way to a successor, or to a wider scope. By none of them can a producer certify its own artifact.
"""

from collections.abc import Mapping
from typing import Any

from rightful.contracts.artifacts import Artifact, Edge, EvidenceProfile, Task
from rightful.contracts.bundles import differences
from rightful.contracts.catalogue import GLOBAL, Catalogue, Listing
from rightful.contracts.identity import canonical_text, content_of, identity_of_text
from rightful.contracts.loading import artifact_of
from rightful.contracts.regression import regression
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import ACTIVITY, Properties, Record
from rightful.ledger import signing
from rightful.ledger.declarations import rdf
from rightful.ledger.declarations.table import Source
from rightful.ledger.declarations.trees import build, tree_of
from rightful.ledger.transaction import Transaction

PUBLISHER, VERIFIER = "publisher", "verifier"
# For each process: the step that ends a submission, the check that follows, and the steps of an approval.
_PROCESSES = {
    "quarantine": ("verification", ("governance-review", "publication", "resolver-eligibility")),
    "versioned-proposal": (
        "validation",
        ("governance-approval", "publication", "catalogue-update", "resolver-adoption"),
    ),
}


def _step(run: Transaction, about: Record, name: str, by: str | None = None, group: str = "", **more: Any) -> None:
    properties = {
        "core:name": name,
        "prov:used": about.iri,
        "core:by": by or run.command.content["by"],
        "prov:endedAtTime": run.received,
        "con:snapshot": run.sequence,
        "core:description": more.pop("text", None) or None,
        "con:passed": more.pop("passed", None),
        "con:kind": more.pop("kind", None),
        "con:scope": more.pop("scope", None),
        "con:within": more.pop("within", None),
        "con:cites": more.pop("cites", None),
        "con:findings": canonical_text(more) if more else None,
    }
    group = group or f"steps/{about['con:reference']}"
    run.set_state(f"{len(run.state(group=group)):08}", run.mint_properties("con:Step", properties, ACTIVITY).iri, group)


def _list(run: Transaction, artifact: Artifact) -> Record:
    text, name = canonical_text(artifact.content()), artifact.reference
    properties: Properties = {
        "con:reference": name,
        "con:artifact": rdf.mint(run, artifact).iri,
        "con:identity": identity_of_text(text),
        "con:content": text,
        "con:snapshot": run.sequence,
        "prov:generatedAtTime": run.received,
    }
    listing = run.mint_properties("con:Listing", properties)
    groups = [f"versions/{artifact.line}", *(f"providers/{line}" for line in artifact.provides)]
    for group in [*groups, *(f"dependants/{edge.name}" for _, edge in artifact.obligations())]:
        run.set_state(name, listing.iri, group)
    for group in ("lines", "governing") if artifact.listed("applies_to") else ("lines",):
        run.set_state(artifact.line, listing.iri, group)
    return listing


def _known(catalogue: Catalogue, artifact: Artifact) -> Listing | None:
    """The listing of this very version. Other bytes under its number, or an equal number, are refused."""
    if (listing := catalogue.find(artifact.reference)) and listing.artifact == artifact:
        return listing
    build_only = "+" in artifact.name and any(
        e.artifact.version == artifact.version for e in catalogue.versions(artifact.line)
    )
    if listing or build_only:
        raise BadInput(
            "changed-artifact", f"{artifact.reference} is already listed with other content. Give it a new version."
        )
    return None


def _not_its_own(listing: Listing | Artifact, by: str) -> None:
    producers = listing.producers if isinstance(listing, Listing) else {listing.producer}
    if by in producers:
        raise BadInput("self-certification", f"{by} produced {listing.reference}, and cannot certify it. Another must.")


def publish(run: Transaction) -> None:
    """Seed one line, with any number of versions. The publisher vouches for the evidence that the file lists."""
    content, catalogue = run.command.content, Catalogue(run)
    by = signing.signer(run, PUBLISHER)["core:name"]
    artifacts = [(artifact_of(each["content"]), each["evidence"]) for each in content["artifacts"]]
    seeded = any(each.scope == (GLOBAL, None) for each in catalogue.versions(artifacts[0][0].line))
    for artifact, evidence in artifacts:
        if known := _known(catalogue, artifact):
            if known.scope != (GLOBAL, None):
                raise BadInput(
                    "under-review",
                    f"{artifact.reference} is {known.status}, and came by another way. See `contract show`.",
                )
            continue
        if seeded:
            advice = "A successor comes through `rightful contract evolve`."
            raise BadInput("needs-evolution", f"{artifact.reference} is a new version of a published line. {advice}")
        _not_its_own(artifact, by)
        listing = _list(run, artifact)
        for kind, attested in sorted(evidence.items()):
            for verifier in attested["by"]:
                _step(run, listing, "evidence", verifier, kind=kind, passed=True, text=attested.get("reference"))
        _step(run, listing, "publication", scope=GLOBAL)


def set_profile(run: Transaction) -> None:
    content = run.command.content
    signing.signer(run, PUBLISHER)
    profile, group = (
        build(EvidenceProfile, content["profile"], Source(content["name"], {})),
        f"profiles/{content['name']}",
    )
    steps = [run.record(iri) for _, iri in sorted(run.state(group=group).items())]
    if not steps or tree_of(rdf.stored(EvidenceProfile, steps[-1]["prov:used"], run.view)) != tree_of(profile):
        _step(run, rdf.mint(run, profile), "profile", group=group, text=content["name"])


def acquire(run: Transaction) -> None:
    """Expansion, up to quarantine. An import has no gap, and is local to a namespace."""
    content, catalogue = run.command.content, Catalogue(run)
    artifacts = [artifact_of(each) for each in content["artifacts"]]
    gap = run.record(Iri(content["gap"])) if content["gap"] else None
    scope, within = content["scope"], content["namespace"]
    if gap:
        if gap["con:kind"] == "BindingProvider":
            raise BadInput("binding-gap", "A binding gap needs a provider, not new knowledge. It starts no expansion.")
        if not any(_closes(each, gap) for each in artifacts):
            raise BadInput("other-gap", f"Nothing here is, or provides, {gap['con:target']} {gap['con:versions']}.")
        task = rdf.stored(Task, run.record(Iri(content["receipt"]))["con:task"], run.view)
        within = task.namespace if scope == "namespace-local" else task.name
    if not within:
        raise BadInput("no-namespace", "A namespace-local artifact needs a task with a `namespace`.")
    for artifact in artifacts:
        if not _known(catalogue, artifact):
            listing = _list(run, artifact)
            if gap:
                _step(run, listing, "gap-detection", cites=gap.iri)
            _step(run, listing, "acquisition", scope=scope, within=within)
            _step(run, listing, "quarantine")


def _closes(artifact: Artifact, gap: Record) -> bool:
    kind, _, action = gap["con:target"].partition(":")
    edge = Edge(name=gap["con:target"], versions=gap["con:versions"])
    return action in artifact.listed("actions") if kind == "action" else artifact.meets(edge)


def propose_successor(run: Transaction) -> None:
    """Evolution, up to the versioned proposal. A version of bounded scope, proposed again, is a promotion."""
    content, catalogue = run.command.content, Catalogue(run)
    artifact = artifact_of(content["artifact"])
    if content["cause"] != "knowledge":
        message = f"A failure of {content['cause']} is mended there. Only a defect of knowledge makes a new version."
        raise BadInput("other-cause", message)
    known = _known(catalogue, artifact)
    if known and not (known.in_force and known.scope != (GLOBAL, None) and _process(known) is None):
        raise BadInput(
            "not-evolvable", f"{artifact.reference} is already listed, and is {known.status}. Give it a new version."
        )
    before = known or _predecessor(catalogue, artifact)
    decision = run.record(Iri(content["decision"])) if content["decision"] else None
    if decision and before.record.iri not in run.record(decision["con:contract"]).all("con:pins"):
        raise BadInput("other-decision", f"The contract of that decision does not pin {before.reference}.")
    listing = known.record if known else _list(run, artifact)
    _step(run, listing, "execution-evidence", text=content["observed"], cites=decision and decision.iri)
    _step(run, listing, "deficiency", text=content["deficiency"], cites=before.record.iri)
    _step(run, listing, "root-cause", text=content["cause"])
    _step(run, listing, "versioned-proposal", diff=differences(content_of(before.record), content_of(listing)))


def _predecessor(catalogue: Catalogue, artifact: Artifact) -> Listing:
    edge = artifact.supersedes.get(artifact.line)
    before = catalogue.require(f"{artifact.line}@{edge.versions}") if edge else None
    if not (before and before.scope and before.artifact.version < artifact.version):
        advice = f"Add `supersedes: {{{artifact.line}: VERSION}}`, naming an earlier version that was published."
        raise BadInput("no-predecessor", f"{artifact.reference} succeeds nothing. {advice}")
    return before


def _process(listing: Listing) -> tuple[str, tuple[str, ...]] | None:
    """The check and the approval that the version waits for, if it waits."""
    marks = listing.taken(*_PROCESSES, *(steps[0] for _, steps in _PROCESSES.values()), "revoked")
    return _PROCESSES.get(marks[-1]["core:name"]) if marks else None


def _certifying(run: Transaction, role: str) -> tuple[Catalogue, Listing, Mapping[str, Any]]:
    catalogue, content = Catalogue(run), run.command.content
    listing = catalogue.require(content["reference"])
    _not_its_own(listing, signing.signer(run, role)["core:name"])
    return catalogue, listing, content


def _waiting(listing: Listing) -> tuple[str, tuple[str, ...]]:
    if process := _process(listing):
        return process
    raise BadInput("not-waiting", f"{listing.reference} is {listing.status}, and waits for no check or review.")


def attest(run: Transaction) -> None:
    _, listing, content = _certifying(run, VERIFIER)
    _step(run, listing.record, "evidence", kind=content["kind"], passed=content["passed"], text=content["text"])


def _findings(run: Transaction, catalogue: Catalogue, listing: Listing, check: str) -> tuple[bool, dict[str, Any]]:
    gaps = [run.record(step["con:cites"]) for step in listing.taken("gap-detection")]
    lacking = catalogue.lacking(listing, gaps[0]["con:risk"] if gaps else "low")
    blueprints = regression(run, listing) if check == "validation" else []
    passed = not lacking and not any(each["effect"] == "breaks" for each in blueprints)
    return passed, {"lacking": lacking, "blueprints": blueprints}


def check(run: Transaction) -> None:
    """Verification, or validation with its effect on each blueprint that depends on the line."""
    catalogue, listing, _ = _certifying(run, VERIFIER)
    name, _ = _waiting(listing)
    passed, findings = _findings(run, catalogue, listing, name)
    _step(run, listing.record, name, passed=passed, **findings)


def review(run: Transaction) -> None:
    catalogue, listing, content = _certifying(run, PUBLISHER)
    name, (decision, *consequences) = _waiting(listing)
    if not content["approve"]:
        _step(run, listing.record, decision, passed=False, text=content["text"])
        return
    latest = listing.taken(name, *_PROCESSES)[-1]
    if not (latest.get("con:passed") and _findings(run, catalogue, listing, name)[0]):
        raise BadInput(
            "not-checked", f"{listing.reference} has no {name} that still holds. Run `rightful contract check`."
        )
    scope, within = GLOBAL, None
    if name == "verification":  # A global scope that was asked for comes only with promotion.
        asked = listing.taken("acquisition")[-1]
        scope, within = "task-local" if asked["con:scope"] == GLOBAL else asked["con:scope"], asked["con:within"]
    _step(run, listing.record, decision, passed=True, text=content["text"])
    _step(run, listing.record, consequences[0], scope=scope, within=within)
    for step in consequences[1:]:
        _step(run, listing.record, step)
    edge = listing.artifact.supersedes.get(listing.artifact.line) if name == "validation" else None
    if edge and (before := catalogue.find(f"{edge.name}@{edge.versions}")):
        _step(run, before.record, "superseded", cites=listing.record.iri)


def mark(run: Transaction) -> None:
    """Deprecate, supersede or revoke. Contracts that pin the version keep their bytes."""
    content = run.command.content
    listing = Catalogue(run).require(content["reference"])
    signing.signer(run, PUBLISHER)
    if not listing.taken(content["status"]):
        _step(run, listing.record, content["status"], text=content["text"])

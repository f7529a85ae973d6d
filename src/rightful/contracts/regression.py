"""What a proposed version would do to the blueprints that depend on its line."""

from rightful.contracts.artifacts import Blueprint, Edge, Task
from rightful.contracts.catalogue import Catalogue, Listing
from rightful.contracts.resolution import CLOSED, resolve
from rightful.ledger.transaction import Transaction


def regression(run: Transaction, proposed: Listing) -> list[dict[str, str]]:
    """Each blueprint in force is resolved without the version and with it. It `adopts`, `keeps` or `breaks`."""
    now, then = Catalogue(run), Catalogue(run, assume=[proposed.reference])
    effects = []
    for blueprint in _affected(now, proposed):
        edge = Edge(name=blueprint.line, versions=str(blueprint.version))
        task = Task(name="regression", needs={edge.name: edge}, actions=blueprint.actions)
        before, after = resolve(now, task), resolve(then, task)
        effect = "adopts" if any(each.reference == proposed.reference for each in after.cut) else "keeps"
        # A successor is there to be resolved, so it must resolve itself.
        if after.core["state"] != CLOSED and (before.core["state"] == CLOSED or blueprint == proposed.artifact):
            effect = "breaks"
        effects.append({"blueprint": blueprint.reference, "effect": effect, "state": after.core["state"]})
    return effects


def _affected(catalogue: Catalogue, proposed: Listing) -> list[Blueprint]:
    found = {proposed.reference: proposed}
    if proposed.artifact.listed("applies_to"):  # It reaches blueprints by their actions, and not by an edge.
        lines = (line for line in catalogue.lines() if line.startswith("blueprint:"))
        found |= {each.reference: each for line in lines for each in catalogue.versions(line) if each.in_force}
    seen: set[str] = set()
    pending = [proposed]
    while pending:
        artifact = pending.pop().artifact
        for line in {artifact.line, *artifact.provides} - seen:
            seen.add(line)
            dependants = [each for each in catalogue.dependants(line) if each.in_force]
            found |= {each.reference: each for each in dependants}
            pending += dependants
    return [each.artifact for _, each in sorted(found.items()) if isinstance(each.artifact, Blueprint)]

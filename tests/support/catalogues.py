"""Catalogues for tests and benchmarks, each a mapping from `TYPE:NAME@VERSION` to that artifact's keys."""

import json
from itertools import count

from rightful.contracts.resolver.narrative import divergences

SECTIONS = {
    "role": "roles",
    "skill": "skills",
    "blueprint": "blueprints",
    "constraint": "constraints",
    "policy": "policies",
    "success": "criteria",
    "capability": "capabilities",
}
CEDAR = {
    "cedar": "permit (principal, action, resource);",
    "cedar-schema": 'entity Principal, Resource; action "act" appliesTo {principal: Principal, resource: Resource};',
}


class Shelf:
    """A ledger's catalogue, written and resolved through files. `gov` publishes, `qa` verifies, `maker` produces."""

    def __init__(self, ledger, folder):
        self.ledger, self.contracts, self._folder, self._numbers = ledger, ledger.contracts, folder, count()
        ledger.approvals.enrol("gov", ["publisher", "issuer"])
        ledger.approvals.enrol("qa", ["verifier", "issuer"])

    def _write(self, tree):
        path = self._folder / f"file-{next(self._numbers)}.yaml"
        path.write_text(json.dumps(tree, indent=0), "utf-8")
        return path

    def file(self, artifacts):
        tree = {"producer": "maker"}
        for reference, keys in artifacts.items():
            kind, _, name = reference.partition(":")
            tree.setdefault(SECTIONS[kind], {})[name] = CEDAR | keys if kind == "policy" else keys
        return self._write(tree)

    def publish(self, *catalogues):
        self.contracts.publish(*map(self.file, catalogues), by="gov")
        return self

    def mark(self, reference, status):
        self.contracts.mark(reference, status, "For the test", by="gov")

    def task(self, needs, **keys):
        return self._write({"task": "t", "needs": needs} | ({"resources": "*"} if "actions" in keys else {}) | keys)

    def resolve(self, needs, proposals=(), snapshot=None, **keys):
        """Resolve, and check what holds of every resolution."""
        found = self.contracts.resolve(self.task(needs, **keys), proposals=proposals, snapshot=snapshot)
        assert divergences(found.core, found.text) == []
        assert (found.state == "Closed") == (found.contract is not None)
        assert (found.state == "Search-Incomplete") == found.core["search_incomplete"] == bool(found.core["exhausted"])
        assert found.state == "Closed" or not found.selected
        assert found.state != "Closed" or len(found.selected) + len(found.rejected) == len(found.core["candidates"])
        return found


def chain(lines, versions, name="chain", ring=False):
    """Each line requires the next. In a ring the last requires the first, which makes versions ** lines cycles."""
    return {
        f"skill:{name}{n}@1.{v}.0": {"requires": {f"skill:{name}{(n + 1) % lines}": "^1"}}
        if ring or n + 1 < lines
        else {}
        for n in range(lines)
        for v in range(versions)
    }


def pigeons(holes, name="pigeon"):
    """One line more than there are holes, and no two in one hole: a SAT solver needs exponential time to refuse it."""
    lines = [f"skill:{name}{n}" for n in range(holes + 1)]
    placed = {
        f"{line}@{hole}.0.0": {"requires": {f"skill:{name}-hole{hole}": f"{n}.0.0"}}
        for n, line in enumerate(lines)
        for hole in range(holes)
    }
    taken = {f"skill:{name}-hole{hole}@{n}.0.0": {} for hole in range(holes) for n in range(holes + 1)}
    return {f"skill:{name}@1.0.0": {"requires": dict.fromkeys(lines, "*")}} | placed | taken

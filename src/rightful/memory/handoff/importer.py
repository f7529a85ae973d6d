"""Receiving a handoff, one step a command. A file can describe only a new actor, and can approve nothing.

A local steward signs every step. That signature is the only approval that a copy carries: the name that the file gave
is kept as `mem:originallyBy`, and proves nothing.
"""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.ledger import signing
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.memory.branches import KEYS, MAX_FORKS, Branch, written_by
from rightful.memory.handoff.export import VALUES
from rightful.memory.operations import Inadmissible
from rightful.memory.transitions import STEWARD, open_branch
from rightful.provenance.withdrawals import withdraw


def malformed(problem: str) -> BadInput:
    return BadInput("bad-handoff", f"This is not a handoff that can be imported: {problem}. Nothing was written.")


def copy_of(view: View, subject: str, origin: str) -> Iri | None:
    """The record that an import minted on a subject, for one that was first written as `origin`."""
    return view.state(subject, f"copy/{Iri(origin).transaction}").get(Iri(origin).local)


class _Step:
    def __init__(self, run: Transaction) -> None:
        self.run, self.content = run, run.command.content
        self.name = written_by(run)
        self.actor = self.name.partition("/")[0]
        steward = signing.signer(run, STEWARD)
        if steward["core:name"] == self.actor:
            raise BadInput("own-request", f"{self.actor} cannot approve its own import. Another steward must.")
        self.approval = {
            "core:by": steward["core:name"],
            "core:signature": run.command.receipt["signature"],
            "prov:wasAttributedTo": steward.iri,
        }
        self.items = list(self.content["records"])
        self.branch = self._open() if self.content["opens"] else Branch(run, self.name)
        self.handoff = run.state()["handoff"]

    def _take(self, type: str) -> str:
        if not self.items or self.items[0]["type"] != type:
            raise malformed(f"{self.name} does not start with its {type}")
        return str(self.items.pop(0)["origin"])

    def _file(self, origin: str, iri: Iri) -> None:
        self.run.set_state(Iri(origin).local, iri, f"copy/{Iri(origin).transaction}")

    def _open(self) -> Branch:
        run, content = self.run, self.content
        if run.subject.version:
            raise Inadmissible("conflict", f"The branch {self.name} already exists. Import it under another name.")
        if content["parent"]:
            parent = Branch(run, content["parent"])
            if len(parent.lineage) > MAX_FORKS:
                raise malformed(f"its forks go more than {MAX_FORKS} deep")
            place = {"mem:actor": parent.record["mem:actor"], "mem:forkOf": parent.record.iri}
            place |= {"mem:forkedAt": parent.version}
        else:
            origin = self._take("mem:Actor")
            actor = run.mint_properties("mem:Actor", {"core:name": self.actor, "mem:origin": origin}, "prov:Agent")
            self._file(origin, actor.iri)
            place = {"mem:actor": actor.iri}
        origin = self._take("mem:Branch")
        branch = open_branch(run, place | {"mem:digest": content["sha256"], "mem:origin": origin})
        self._file(origin, branch.record.iri)
        sent = {"mem:fileHash": content["sha256"], "mem:exportedFrom": content["from"]}
        handoff = branch.add("mem:Handoff", sent | self.approval)
        run.set_state("handoff", handoff.iri)
        run.index(handoff)
        return branch

    def _copy(self, origin: str) -> Iri | None:
        return next(filter(None, (copy_of(self.run.view, each.subject, origin) for each in self.branch.lineage)), None)

    def _value(self, kind: str, texts: list[str]) -> Any:
        values = [self._copy(text) if kind == "record" else VALUES[kind][1](text) for text in texts]
        if None in values:
            raise malformed("a record cites one that does not come before it")
        return values[0] if len(values) == 1 else tuple(values)

    def _check(self, type: str, properties: Mapping[str, Any]) -> None:
        """The parts of the transition contract that no shape can see."""
        if type in ("mem:Actor", "mem:Handoff"):
            raise malformed(f"a {type} is out of place")
        if "mem:id" in properties and self.branch.latest("id", properties["mem:id"]):
            raise malformed(f"the id {properties['mem:id']!r} is used twice")
        if type in ("mem:Belief", "mem:Orientation", "mem:Criterion"):
            current = self.branch.latest(type, *(properties[term] for term in KEYS[type]))
            place = (current.iri, current["mem:number"] + 1) if current else (None, 1)
            if (properties.get("mem:revises"), properties.get("mem:number")) != place:
                raise malformed(f"a {type} does not revise the one that is current")

    def _mention(self, origin: str, name: str) -> None:
        """A branch that stayed behind. The colon keeps its name from being that of any real branch."""
        name = f"{self.actor}/outside:{name.rpartition(':')[2].replace('/', '.')}"
        same = {term: self.branch.record[term] for term in ("mem:actor", "mem:digest", "prov:generatedAtTime")}
        self._file(
            origin, self.run.mint_properties("mem:Branch", {"core:name": name, "mem:origin": origin, **same}).iri
        )

    def add(self, item: Mapping[str, Any]) -> None:
        if self._copy(item["origin"]):
            raise malformed(f"{item['origin']} comes twice")
        properties = {term: self._value(*value) for term, value in sorted(item["properties"].items())}
        if item["type"] == "mem:Branch":
            self._mention(item["origin"], str(properties["core:name"]))
            return
        self._check(item["type"], properties)
        if by := properties.get("core:by"):
            own = by == self.content["from"].partition("/")[0] and not item["approved"]
            steward = {"core:by": self.approval["core:by"], "mem:originallyBy": properties.get("mem:originallyBy", by)}
            properties |= {"core:by": self.actor} if own else steward
        properties |= self.approval if item["approved"] else {}
        properties |= {"mem:origin": item["origin"], "mem:handoff": self.handoff}
        record = self.branch.add(item["type"], properties, role=item["role"])
        self._file(item["origin"], record.iri)
        if withdrawn := item["withdrawn"]:
            withdraw(self.run, record.iri, withdrawn["reason"], datetime.fromisoformat(withdrawn["time"]))


def receive(run: Transaction) -> None:
    step = _Step(run)
    for item in step.items:
        step.add(item)
    if not step.branch.latest("mem:Orientation"):
        raise malformed("it does not start with an orientation")

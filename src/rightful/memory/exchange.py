"""What passes between branches passes as testimony. It never becomes the recipient's own observation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.ledger.transaction import Transaction
from rightful.memory import operations as ops
from rightful.memory.branches import Branch, full_name, written_by
from rightful.memory.operations import Inadmissible
from rightful.memory.transitions import GROUNDS, approval, believe, event_properties
from rightful.memory.validity import standing


def _told(teller: Branch, record: Record) -> dict[str, Any]:
    status = (
        f" ({record['mem:status']}, on {record['mem:topic']} in {record['mem:scope']})"
        if record.get("mem:status")
        else ""
    )
    return {
        "mem:text": record["mem:text"] + status,
        "mem:happenedAt": record.get("mem:happenedAt"),
        "mem:teller": teller.name,
        "prov:wasDerivedFrom": record.iri,
    }


def hear(branch: Branch, operation: ops.Testimony) -> None:
    if bool(operation.text) == bool(operation.record):
        raise BadInput(
            "bad-operation", "Testimony has either its `text`, or the id of a `record` on the teller's branch."
        )
    properties = event_properties(branch, operation) | {"mem:teller": operation.teller}
    if operation.record:
        teller = Branch(branch.run, full_name(operation.teller))
        record = teller.named(operation.record, *GROUNDS)
        if not standing(teller, record).sound:
            raise Inadmissible(
                "missing-grounds", f"On {teller.name}, {operation.record!r} is withdrawn or needs review."
            )
        properties |= _told(teller, record)
    branch.add("mem:Testimony", properties, operation)


@dataclass(frozen=True)
class Difference:
    """A claim of the other branch that this one has not seen. It conflicts if this one changed the same key too."""

    ours: Record | None
    theirs: Record
    conflict: bool
    sound: bool


def differences(branch: Branch, other: Branch) -> list[Difference]:
    if branch.actor != other.actor or branch.name == other.name:
        raise BadInput(
            "bad-merge", "A merge joins two branches of one actor. Another actor's claims come as testimony."
        )
    added = branch.view.records(iri for iri in other.log(since=branch) if iri.kind == "Belief")
    found = []
    for key in sorted({(each["mem:topic"], each["mem:scope"]) for each in added}):
        ours, theirs = branch.latest("mem:Belief", *key), other.latest("mem:Belief", *key)
        assert theirs
        echo = theirs.get("mem:takenFrom") and branch.sees(branch.view.record(theirs["mem:takenFrom"]))
        if not (echo or branch.sees(theirs) or branch.latest("mem:Choice", theirs.iri)):
            conflict = ours is not None and not _knew(other, ours)
            found.append(Difference(ours, theirs, conflict, standing(other, theirs).sound))
    return found


def _knew(other: Branch, ours: Record) -> bool:
    """Whether the other branch wrote its claim knowing ours: by inheritance, by taking it, or as its own."""
    taken, origin = other.latest("mem:Choice", ours.iri), ours.get("mem:takenFrom")
    return (
        other.sees(ours)
        or bool(taken and taken["mem:took"] == "theirs")
        or bool(origin and other.sees(other.view.record(origin)))
    )


def merge(run: Transaction) -> None:
    """`choices` maps the IRI of each of their conflicting claims to the IRI of ours that was seen, and to a side."""
    content = run.command.content
    branch, other = Branch(run, written_by(run)), Branch(run, content["from"])
    choices: Mapping[str, list[str]] = content["choices"]
    approved, found = approval(branch), [each for each in differences(branch, other) if each.sound]
    for each in found:
        seen = choices.get(each.theirs.iri, [None])[0]
        if each.conflict and each.ours and seen != each.ours.iri:
            key = f"{each.theirs['mem:topic']} in {each.theirs['mem:scope']}"
            raise Inadmissible("stale" if seen else "conflict", f"Both branches changed {key}. Choose ours or theirs.")
    if not found:
        return
    made = branch.add("mem:Merge", {"mem:mergedFrom": other.record.iri, "mem:reason": content["reason"], **approved})
    for each in found:
        theirs, side = each.theirs, choices[each.theirs.iri][1] if each.conflict else "theirs"
        key_terms = {term: theirs[term] for term in ("mem:topic", "mem:scope")}
        sides = {"mem:ours": each.ours.iri if each.ours else None, "mem:theirs": theirs.iri, "mem:took": side}
        branch.add(
            "mem:Choice",
            {
                "mem:merge": made.iri,
                "mem:contested": each.conflict,
                "core:by": approved["core:by"],
                **key_terms,
                **sides,
            },
        )
        if side == "theirs":
            name = f"{other.name.partition('/')[2]}:{theirs['mem:id']}"
            if branch.latest("id", name) or branch.latest("id", f"told-{name}"):
                raise Inadmissible(
                    "conflict", f"The id {name!r}, which the merge would use, is already in {branch.name}."
                )
            told = branch.add("mem:Testimony", {"mem:id": f"told-{name}", **_told(other, theirs)})
            kept = {term: theirs[term] for term in ("mem:text", "mem:status", "mem:application")}
            links = {"mem:id": name, "mem:takenFrom": theirs.iri, "prov:wasDerivedFrom": told.iri}
            believe(
                branch,
                kept | key_terms | links,
                each.ours,
                {"mem:reason": content["reason"], "core:by": approved["core:by"]},
            )

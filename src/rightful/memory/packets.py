"""A context packet: what a branch holds on one topic in one scope, within a budget, with all that it leaves out.

`basis` is the digest of what the packet depends on, and `hash` that of the whole. An unrelated change to the branch
alters its version, and so its hash, but never its basis.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from itertools import islice
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.ledger.command import canonical
from rightful.memory.branches import Branch
from rightful.memory.transitions import orientation_of
from rightful.memory.validity import MAX_GROUNDS, standing, withdrawal_on

SCHEMA = "rightful.packet/1"
_ENVELOPE = 320  # bytes kept for the version, the counts and the two digests, so that they cannot change what fits
_SHOWN = {
    **{"mem:text": "text", "mem:topic": "topic", "mem:scope": "scope", "mem:status": "status"},
    **{
        "mem:source": "source",
        "mem:teller": "told_by",
        "mem:happenedAt": "happened",
        "prov:generatedAtTime": "recorded",
    },
    **{"mem:choice": "choice", "mem:consequence": "consequence", "mem:limit": "limit"},
    **{"mem:author": "author", "mem:reopen": "reopen_if"},
}


@dataclass(frozen=True)
class Request:
    """`budget` is in bytes of the packet's JSON. `history` bounds revisions and dissents, and `bound` the grounds."""

    topic: str
    scope: str
    budget: int = 32_768
    history: int = 32
    bound: int = MAX_GROUNDS


def digest(value: Any) -> str:
    return sha256(canonical(value).encode()).hexdigest()


def id_of(record: Record) -> str:
    return str(record.get("mem:id") or record.iri)


def described(branch: Branch, record: Record) -> dict[str, Any]:
    values = {key: record.get(term) for term, key in _SHOWN.items()}
    if record.type == "alg:Evidence":
        values |= {"happened": record["alg:time"], "text": canonical({record["core:name"]: record.under("field:")})}
    else:
        values |= {"branch": branch.view.record(record["mem:branch"])["core:name"]}
        values |= {"participants": list(record.all("mem:participant"))}
        if record.type != "mem:Testimony":
            values |= {"grounds": [id_of(each) for each in branch.view.records(record.grounds)]}
    kind = "claim" if record.type == "mem:Belief" else record.iri.kind.lower()
    plain = {key: value.isoformat() if isinstance(value, datetime) else value for key, value in values.items() if value}
    return {"id": id_of(record), "type": kind, **plain}


def orientation(record: Record) -> dict[str, Any]:
    voice = {"attention": "mem:attention", "uncertainty": "mem:uncertainty", "disagreement": "mem:disagreement"}
    return {
        "version": record["mem:number"],
        "purpose": record["mem:purpose"],
        "commitments": list(record.all("mem:commitment")),
        "voice": {key: record[term] for key, term in voice.items() if record.get(term)},
    }


def _chain(branch: Branch, record: Record | None, link: str) -> Iterator[Record]:
    while record:
        yield record
        record = branch.view.record(record[link]) if record.get(link) else None


def build_packet(
    branch: Branch, request: Request, version: int | None = None
) -> tuple[dict[str, Any], dict[str, Record]]:
    """The packet, and by id the records in it. With `version`, it is stamped as built then."""
    belief = branch.latest("mem:Belief", request.topic, request.scope)
    state = standing(branch, belief, request.bound) if belief else None
    revisions = list(islice(_chain(branch, belief, "mem:revises"), 1, request.history + 1))
    dissents = list(
        islice(
            _chain(branch, branch.latest("mem:Dissent", request.topic, request.scope), "mem:follows"), request.history
        )
    )
    grounds = state.grounds if state else []
    doubts = {"doubt": state.doubts[belief.iri]} if state and belief and belief.iri in state.doubts else {}
    content: dict[str, Any] = {
        "schema": SCHEMA,
        "branch": branch.name,
        "topic": request.topic,
        "scope": request.scope,
        "orientation": orientation(orientation_of(branch)),
        "status": belief["mem:status"] if belief else "unknown",
        "application": state.application(belief) if state and belief else "none",
        "claim": described(branch, belief) | doubts if belief else None,
        "grounds": [
            described(branch, each) | ({"doubt": state.doubts[each.iri]} if state and each.iri in state.doubts else {})
            for each in grounds
        ],
        "revisions": [described(branch, each) for each in revisions],
        "dissent": [described(branch, each) for each in dissents],
        "earlier_grounds": [],
        "complete": state is None or state.complete,
    }
    omitted = {
        "revisions": belief["mem:number"] - 1 - len(revisions) if belief else 0,
        "dissent": (dissents[0]["mem:number"] if dissents else 0) - len(dissents),
    }
    room = request.budget - _ENVELOPE - len(canonical(content))
    if room < 0:
        message = f"The required context takes {request.budget - room:,} bytes. Raise the budget, or lower `history`."
        raise BadInput("required-context-exceeds-budget", message, needed=request.budget - room)
    held = {id_of(each): each for each in (*filter(None, [belief]), *grounds, *revisions)}
    shown = {each.iri for each in held.values()}
    optional = list(dict.fromkeys(iri for each in revisions for iri in each.grounds if iri not in shown))
    for record in map(branch.view.record, optional[: request.bound]):
        withdrawal = withdrawal_on(branch, record.iri)
        item = described(branch, record) | (
            {"doubt": f"withdrawn: {withdrawal['core:description']}"} if withdrawal else {}
        )
        if (size := len(canonical(item)) + 1) <= room:
            content["earlier_grounds"].append(item)
            held[item["id"]], room = record, room - size
    omitted["earlier_grounds"] = len(optional) - len(content["earlier_grounds"])
    version = branch.version if version is None else version
    entries = version + sum(segment.until for segment in branch.lineage[1:])
    packet = content | {
        "basis": digest([content, omitted]),
        "version": version,
        "omitted": omitted | {"history_entries": entries},
    }
    return packet | {"hash": digest(packet)}, held

"""What a handoff holds: a branch and its ancestors as steps, one a version, of records that cite only earlier ones.

Nothing of another branch leaves with it. Testimony keeps its text and any retraction behind it, the algebra's evidence
becomes testimony, another branch is only named, and any other record that needs something outside becomes a memorandum.
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

from rightful.core.iris import SCHEME, Iri
from rightful.core.records import Record
from rightful.ledger.command import canonical
from rightful.ledger.view import View
from rightful.memory.branches import MEMORY, Branch
from rightful.memory.packets import described
from rightful.memory.transitions import GROUNDS
from rightful.memory.validity import REPORTED
from rightful.provenance.validity import Validity

Step = dict[str, Any]
VALUES: dict[str, tuple[type, Callable[[str], Any]]] = {
    "text": (str, str),
    "record": (Iri, Iri),
    "integer": (int, int),
    "boolean": (bool, {"True": True, "False": False}.__getitem__),
    "double": (float, float),
    "decimal": (Decimal, Decimal),
    "time": (datetime, datetime.fromisoformat),
}
"""Each kind of value, by its name in a file: its type, and how it is read from text."""
LOCAL = ("mem:branch", "mem:sequence", "mem:handoff", "mem:origin", "prov:wasAttributedTo", "core:signature")
"""The properties that only the receiving store may set."""
_KINDS = {kind: name for name, (kind, _) in VALUES.items()}
_DERIVED = "prov:wasDerivedFrom"


def origin_of(record: Record) -> str:
    """The IRI that a record had in the store where it was first written. It is the record's name in a file."""
    return str(record.get("mem:origin") or record.iri)


def _beside(record: Record, prefix: str) -> str:
    """A name for something that the export makes up, next to a record."""
    return f"{SCHEME}{record.iri.transaction}/{prefix}{record.iri.local}"


def _own_retraction(view: View, iri: Iri) -> Record | None:
    """Return the retraction of this very record. A retirement binds only some branches, so it does not count."""
    if ending := Validity(view).ending_of(iri):
        return ending.record
    return None


def _behind(view: View, record: Record, stops: Callable[[Record], bool]) -> tuple[Record | None, list[Record]]:
    """The first retraction of a record or in its cone, and the records at which the walk was told to stop."""
    retraction, pending, seen, stopped = None, [record], {record.iri}, list[Record]()
    for each in pending:
        retraction = retraction or _own_retraction(view, each.iri)
        for ground in view.records(iri for iri in each.grounds if iri not in seen):
            seen.add(ground.iri)
            (stopped if stops(ground) else pending).append(ground)
    return retraction, stopped


def retraction_of(view: View, record: Record) -> Record | None:
    """The retraction that a copy of this record must carry: its own, or one in the grounds that stay behind."""
    if record.type in REPORTED:
        endings = Validity(view).endings_in_cone(record)
        return next((ending.record for ending in endings.values()), None)
    return _own_retraction(view, record.iri)


def stamped(withdrawal: Record | None) -> dict[str, str] | None:
    if withdrawal is None:
        return None
    return {"reason": withdrawal["core:description"], "time": withdrawal["prov:generatedAtTime"].isoformat()}


_BINDING = ("mem:Criterion", "mem:Ruling", "mem:Revision")
"""Records that govern later operations, so they travel whole even if a link of theirs leads outside."""


class _Packer:
    def __init__(self, branch: Branch) -> None:
        self.branch, self.view = branch, branch.view
        self.names: dict[Iri, str] = {}
        self.noted: set[Iri] = set()
        self.items: list[dict[str, Any]] = []
        self._emitted: dict[str, dict[str, Any]] = {}

    def _emit(self, record: Record, retraction: Record | None = None) -> None:
        name = self.names[record.iri] = origin_of(record)
        properties = {
            term: [_KINDS[type(values[0])], [self.names[v] if isinstance(v, Iri) else str(v) for v in values]]
            for term in record.properties
            if term not in LOCAL and (values := record.all(term))
        }
        item: dict[str, Any] = {"origin": name, "type": record.type, "role": record.prov_type, "properties": properties}
        item |= {"approved": bool(record.get("core:signature")), "withdrawn": stamped(retraction)}
        if (first := self._emitted.setdefault(name, item)) is item:
            self.items.append(item)
        else:  # Evidence that came by a handoff, and whose original is cited too.
            first["withdrawn"] = first["withdrawn"] or item["withdrawn"]

    def _stand_in(self, record: Record) -> None:
        """Evidence as testimony, and another branch as its bare name."""
        if record.type == "mem:Branch":
            named = {"core:name": record["core:name"], "mem:origin": _beside(record, "Outside")}
            return self._emit(Record.of(record.iri, record.type, named))
        told = {
            "mem:id": f"evidence-{record.iri.transaction[:10]}-{record.iri.local.removeprefix('Evidence')}",
            "mem:text": described(self.branch, record)["text"],
            "mem:teller": "the algebra of another store",
            "mem:happenedAt": record["alg:time"],
            "prov:generatedAtTime": record.get("prov:generatedAtTime") or record["alg:time"],
        }
        return self._emit(Record.of(record.iri, "mem:Testimony", told), retraction_of(self.view, record))

    def _include(self, iris: Iterable[Iri]) -> None:
        for iri in iris:
            if iri.kind in ("Evidence", "Branch") and iri not in self.names:
                self._stand_in(self.view.record(iri))

    def _testimony(self, record: Record) -> None:
        """What the teller relied on may be this branch's own too, and may yet be withdrawn from it."""
        retraction, stopped = _behind(self.view, record, lambda r: r.iri in self.names or r.type == "alg:Evidence")
        self._include(shared := tuple([each.iri for each in stopped]))
        if len(shared) > 1:  # Testimony reports one record.
            iri = Iri(_beside(record, "Shared"))
            bridge = {
                "mem:id": f"behind-{iri.transaction[:10]}-{iri.local}",
                "mem:text": f"What was behind {record['mem:id']}?",
                "mem:choice": "The teller's own records were not handed over",
                "mem:consequence": "It rests on the grounds that the teller shared with this branch",
                "mem:limit": "The teller may have had others",
                "prov:generatedAtTime": record["prov:generatedAtTime"],
            }
            self._emit(Record.of(iri, "mem:Episode", {**bridge, _DERIVED: shared}))
            shared = (iri,)
        self._emit(record.with_properties({**record.properties, _DERIVED: shared}), retraction)

    def add(self, record: Record) -> None:
        if record.type == "mem:Testimony":
            return self._testimony(record)
        values = {term: record.all(term) for term in record.properties if term not in LOCAL}
        cited = [value for each in values.values() for value in each if isinstance(value, Iri)]
        self._include(cited)
        outside = {iri for iri in cited if iri not in self.names or iri in self.noted}
        if record.type in (*GROUNDS, *_BINDING) or not (outside or record.type in ("core:Withdrawal", "mem:Handoff")):
            inside = {term: tuple([v for v in each if v not in outside]) for term, each in values.items()}
            kept = record.with_properties({**record.properties, **inside})
            return self._emit(kept, _own_retraction(self.view, record.iri))
        said = canonical({record.type: {term: list(map(self._said, each)) for term, each in values.items()}})
        same = {term: record.get(term) for term in ("mem:id", "mem:digest", "mem:origin", "prov:generatedAtTime")}
        self.noted.add(record.iri)
        return self._emit(Record.of(record.iri, "mem:Memorandum", same | {"mem:text": said}))

    def _said(self, value: Any) -> str:
        cited = self.view.record(value) if isinstance(value, Iri) else None
        return str((cited and (cited.get("mem:id") or cited.get("core:name"))) or value)


def pack(branch: Branch, records_at: Callable[[str, int], list[Record]]) -> Iterator[Step]:
    """The steps of a branch, oldest first. `records_at` gives what one version of a subject minted."""
    packer = _Packer(branch)
    for subject, until in reversed(branch.lineage):
        for version in range(1, until + 1):
            packer.items = []
            for record in records_at(subject, version):
                packer.add(record)
            yield {"branch": subject.removeprefix(MEMORY).partition("/")[2], "records": packer.items}

"""Everything that was decided: calls at the gate, actions taken or not, and authorizations."""

import json
import sys
import threading
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

from rightful.algebra.outcomes import OUTCOMES as RESULTS
from rightful.client import Ledger
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.resources import QUERIES
from rightful.journal.entries import Cut
from rightful.ledger.rdf.query import Rows
from rightful.provenance.retractions import Conclusion
from rightful.web.browsing.minted import minted_in

OUTCOMES = ("allow", "emitted", "ask", "queued", "proposed", "held", "withheld", "indeterminate", "deny")
KINDS = ("call", "action", "authorization")
_ACTIONS = {
    "alg:Action": "emitted",
    "alg:QueueEntry": "queued",
    "alg:Proposal": "proposed",
    "alg:Block": "withheld",
    "alg:Deferral": "withheld",
    "alg:Hold": "held",
}
_CLASSES = ("Judgement", "Decision", "Authorization", *(each.removeprefix("alg:") for each in _ACTIONS))


class Decided(NamedTuple):
    """Just enough to count and to sort. The time is in UTC."""

    time: datetime
    id: Iri
    kind: str
    outcome: str


@dataclass(frozen=True)
class Particulars:
    """`who` is a principal, or an action's entity."""

    who: str
    what: str
    arguments: dict[str, Any]
    reason: str
    shadow: bool = False


def _decided(record: Record) -> Decided | None:
    if record.type == "gate:Judgement":
        kind, outcome = "call", record["gate:outcome"]
    elif record.type in ("con:Decision", "con:Authorization"):
        kind, outcome = "authorization", record["con:outcome"].lower()
    elif record.type == "alg:Hold" and record["alg:reason"] not in ("conflict", "no-weight"):
        return None  # A window that is empty, or still filling, has held nothing back.
    elif record.type == "alg:Deferral" and not record.get("core:name"):
        return None  # No action's rule was true.
    elif record.type in _ACTIONS:
        kind, outcome = "action", _ACTIONS[record.type]
    else:
        return None
    return Decided(record["prov:generatedAtTime"].astimezone(UTC), record.iri, kind, sys.intern(outcome))


class Decisions:
    """It follows the journal, so that a visit reads only what is new, and only a search waits for the index."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._mutex = ledger, threading.Lock()
        self._done, self._known, self._edition = Cut({}), list[Decided](), ""

    def _all(self) -> list[Decided]:
        journal = self._ledger.session.journal()
        with self._mutex, journal.reading():
            now, edition = journal.cut(), journal.edition()
            still = edition == self._edition and journal.holds(self._done)
            done, known = (self._done, self._known) if still else (Cut({}), [])
            new = filter(None, map(_decided, minted_in(journal.between(done, now), *_CLASSES)))
            self._known, self._done, self._edition = sorted([*new, *known], reverse=True), now, edition
            return self._known

    def mentioning(self, text: str, timeout: float) -> list[Decided]:
        """Newest first. An empty text is in everything."""
        if not text:
            return self._all()
        rows = self._ledger.query(QUERIES / "explorer" / "mentions.rq", {"text": text}, timeout)
        assert isinstance(rows, Rows)
        found = {row["id"] for row in rows}
        return [each for each in self._all() if each.id in found]


def particulars(ledger: Ledger, each: Decided) -> Particulars:
    view = ledger.session.view()
    record = view.record(each.id)
    if each.kind == "call":
        intent, clauses = view.record(record["gate:intent"]), view.records(record.grounds)
        said = [one["core:description"] for one in clauses if one.get("gate:state") in ("fail", "unknown", "ask")]
        call = intent["gate:principal"], intent["gate:tool"], json.loads(intent["gate:arguments"])
        return Particulars(*call, " ".join(said) or "Every required clause passed.", record["gate:shadow"])
    if each.kind == "authorization":
        asked = record["con:principal"], record["con:action"], {"resource": record["con:resource"]}
        return Particulars(*asked, record["core:description"])
    about, state = Conclusion.of(record, view), record.get("alg:approvalState")
    reason = state.replace("-", " ") if state else record.get("core:description") or RESULTS[record.type]
    return Particulars(about.entity, about.name or "any action", about.values, reason)

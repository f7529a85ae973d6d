"""The links between a call and its result, for the modules that may rest on a result but do not import the gate.

The gate's records are read by their terms.
"""

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.ledger.view import View
from rightful.provenance.describers import line_of, links_of, with_id
from rightful.provenance.explanation import Explanation

FACT = "gate:Fact"
CALLS = ("gate:Judgement", "gate:Attempt")
"""The types of record by which people know a call."""


def call_behind(view: View, result: Record) -> list[Explanation]:
    """Give the line of the decision that let a tool run. A person's words come from no call."""
    reports = [result, *view.records(result.grounds)]
    attempts = [attempt for report in reports for attempt in links_of(report, "gate:attempt")]
    lines = []
    for attempt in view.records(attempts[:1]):
        for judgement in view.records(links_of(attempt, "prov:used")):
            outcome, text = line_of(view, judgement)
            lines.append(Explanation(label="call", text=with_id(f"{outcome} {text}", judgement), id=judgement.iri))
    return lines


def facts_from(view: View, call: Record) -> list[Iri]:
    """List the facts that hold a call's result: one for each kind of evidence that it is, if it is any.

    This reads the call's conversation from the call up to its outcome, which is mostly the next entry.
    """
    journal = view.journal
    assert journal
    decided = journal.entry(call.iri.transaction)
    assert decided
    subject = view.subject(view.subject_of(call.iri))
    for version in range(decided.header.version + 1, subject.version + 1):
        entry = journal.entry_by_version(subject.key, version)
        if entry is None:
            continue
        attempt = turtle.first_link(entry.body.turtle, "prov:wasGeneratedBy")
        if attempt is None or Iri(attempt).transaction != call.iri.transaction:
            continue
        minted = turtle.read(entry.header.transaction, entry.body.turtle)
        if facts := [record.iri for record in minted if record.type == FACT]:
            return facts
    return []

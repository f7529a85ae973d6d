"""Picks the decisions out of the journal's entries: calls at the gate, actions taken or not, and authorizations.

A first visit reads every entry. So this takes values straight from the stored lines, which is ten times as fast as
making records of them. `particulars.py` reads the records, for the few rows that are on the page.
"""

import json
import re
import sys
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Literal, NamedTuple, TypeAlias

from rightful.algebra.outcomes import OUTCOMES as RESULT_WORDS
from rightful.algebra.registry import CASES
from rightful.core.iris import SCHEME, Iri
from rightful.gate.timelines.places import name_of
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.web.browsing.particulars import ALL_PASSED, ANY_ACTION, OBJECTING
from rightful.web.browsing.search import searchable, texts_in

Kind: TypeAlias = Literal["call", "action", "authorization"]
KINDS = ("call", "action", "authorization")
OUTCOMES = ("allow", "emitted", "ask", "queued", "proposed", "held", "withheld", "indeterminate", "deny")
"""In the order in which a chart stacks them."""

_ACTION_OUTCOMES = {
    "Action": "emitted",
    "QueueEntry": "queued",
    "Proposal": "proposed",
    "Block": "withheld",
    "Deferral": "withheld",
    "Hold": "held",
}
# The line of a deciding record. It captures the record's name, its class, and the rest.
_DECIDING_LINE = re.compile(rf"\n<((Judgement|Decision|Authorization|{'|'.join(_ACTION_OUTCOMES)})\d+)> (.*)")
_ANSWER_LINE = re.compile(r"<Approval\d+> .*")
_CLAUSE_LINE = re.compile(r"\n<Clause\d+> .*")


class Decided(NamedTuple):
    """Just enough of a decision to count it, sort it and find it. The time is in UTC."""

    time: datetime
    id: Iri
    kind: Kind
    outcome: str
    conversation: str | None
    request: str
    """The first ask, for a call that asked again. Otherwise its own id."""
    text: str | None
    """The words of its row, in the form in which they are searched. It is None if they were too long to keep."""


def decided_in(entry: Entry, subject: str) -> Iterator[Decided]:
    """Yield the decisions of an entry, which is on the subject of that name."""
    for name, record_class, line in _DECIDING_LINE.findall("\n" + entry.body.turtle):
        values = turtle.values_on(line)
        kind: Kind
        conversation = None
        if record_class == "Judgement":
            kind = "call"
            outcome = _plain(values, "gate:outcome")
            conversation = name_of(subject)
            words = [conversation or "", *_words_of_call(entry, values)]
        elif record_class not in _ACTION_OUTCOMES:
            kind = "authorization"
            outcome = _plain(values, "con:outcome").lower()
            terms = ("con:principal", "con:action", "con:resource", "core:description")
            words = ["resource", *[_plain(values, term) for term in terms]]
        elif _decides_nothing(record_class, values):
            continue
        else:
            kind = "action"
            outcome = _ACTION_OUTCOMES[record_class]
            words = _words_of_action(record_class, values, subject)

        iri: Iri = Iri(f"{SCHEME}{entry.header.transaction}/{name}")
        # Every decision of the store is kept in memory, so equal texts are shared.
        yield Decided(
            time=datetime.fromisoformat(_plain(values, "prov:generatedAtTime")).astimezone(UTC),
            id=iri,
            kind=kind,
            outcome=sys.intern(outcome),
            conversation=conversation and sys.intern(conversation),
            request=_plain(values, "gate:repeats") or iri,
            text=sys.intern(searchable(" ".join([kind, outcome, *words]))),
        )


def answer_in(entry: Entry) -> tuple[str, str] | None:
    """Return the request that an entry answers, and the words of the answer in the form in which they are searched."""
    line = _ANSWER_LINE.match(entry.body.turtle)  # An answer is always the first record of its transaction.
    if line is None:
        return None
    statement = json.loads(_plain(turtle.values_on(line[0]), "core:statement"))
    return statement["request"], searchable(f"{statement['verdict']} by {statement['by']} {statement['reason']}")


def _decides_nothing(record_class: str, values: dict[str, str]) -> bool:
    if record_class == "Hold":
        # A window that is empty, or still filling, has held nothing back.
        return _plain(values, "alg:reason") not in ("conflict", "no-weight")
    return record_class == "Deferral" and "core:name" not in values  # No action's rule was true.


def _words_of_call(entry: Entry, judgement: dict[str, str]) -> list[str]:
    body = entry.body.turtle
    intent_iri: Iri = Iri(f"{SCHEME}{entry.header.transaction}/{_plain(judgement, 'gate:intent')}")
    intent = turtle.values_on(turtle.line_of(intent_iri, body) or "")
    objections = []
    for line in _CLAUSE_LINE.findall("\n" + body):
        if 'gate:state "pass"' in line or "core:description" not in line:
            continue
        clause = turtle.values_on(line)
        if _plain(clause, "gate:state") in OBJECTING:
            objections.append(_plain(clause, "core:description"))
    return [
        _plain(intent, "gate:principal"),
        _plain(intent, "gate:tool"),
        *texts_in(json.loads(_plain(intent, "gate:arguments"))),
        *(objections or [ALL_PASSED]),
        "not enforced" if _plain(judgement, "gate:shadow") == "true" else "",
    ]


def _words_of_action(record_class: str, values: dict[str, str], subject: str) -> list[str]:
    _, _, entity = subject.removeprefix(CASES).partition("/")
    words = [entity, _plain(values, "core:name") or ANY_ACTION]
    for term in values:
        if term.startswith("arg:"):
            words += [term.removeprefix("arg:"), _plain(values, term)]
    reason = _plain(values, "alg:approvalState").replace("-", " ") or _plain(values, "core:description")
    return [*words, reason or RESULT_WORDS[f"alg:{record_class}"]]


def _plain(values: dict[str, str], term: str) -> str:
    """Give a property's one value as text, or an empty text if there is none."""
    return turtle.plain(values.get(term, ""))

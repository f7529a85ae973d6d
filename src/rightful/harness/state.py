"""The harness's subjects and slots. Their names are stored, and no other file spells them.

A conversation's steps are on the gate's subject for it, though release 0.1.0 gave them a subject of their own.
A transcript that was imported from a file is one subject, and so is a trace that is sent span by span.
A function whose name starts with `set_`, `add_` or `close_` writes to the transaction's own subject.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rightful.core.iris import Iri
from rightful.harness import records
from rightful.journal.journal import Journal
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import LIVE, View

# The prefixes of subjects.
_CONVERSATION = "conversation/"
_IMPORTED = "recorded-run/"
_TRACE = "sent-trace/"
TRANSCRIPTS = (_IMPORTED, _TRACE)

# The groups of a conversation's slots.
_TOOL_RULES = "tools"
_SIGHTS = "scopes"
_OPEN_CALLS = "calls"
_ANSWERED = "answered/"  # Each answered call has a group of its own, so that a step never reads them all.

# The groups of a trace's slots.
_SPANS = "spans"
_UNRECORDED = "all/open-trace"


def _slots(view: View, subject: str, group: str = LIVE) -> Mapping[str, Iri[Any]]:
    """Read a group of slots. Each accessor says which class of record they hold."""
    return view.state(subject, group)


# Subjects


def first_revision_subject(name: str) -> str:
    """Name the subject on which release 0.1.0 kept a conversation's steps."""
    return _CONVERSATION + name


def imported_subject(digest: str) -> str:
    """Name the subject of an imported transcript, from the digest of all that is kept of it."""
    return _IMPORTED + digest


def trace_subject(sender: str, trace_id: str) -> str:
    """Name the subject of a trace. A sender's name holds no slash, so each sender has traces of its own."""
    return f"{_TRACE}{sender}/{trace_id}"


def name_in(subject: str) -> str:
    """Return what follows a subject's prefix: a conversation's name, a transcript's digest, or SENDER/TRACE."""
    return subject.partition("/")[2]


def sender_of(subject: str) -> str:
    """Return the name of whoever sent a trace."""
    return name_in(subject).rpartition("/")[0]


def is_conversation(subject: str) -> bool:
    """Say whether a subject has the steps of a conversation that release 0.1.0 opened."""
    return subject.startswith(_CONVERSATION)


def is_transcript(subject: str) -> bool:
    """Say whether a subject is a transcript, whether it was imported or sent."""
    return subject.startswith(TRANSCRIPTS)


def first_revision_subjects(journal: Journal) -> list[str]:
    """List the subjects of the conversations that release 0.1.0 opened."""
    return [subject.name for subject in journal.subjects(_CONVERSATION)]


def transcript_heads(journal: Journal) -> dict[str, str]:
    """Map the subject of each transcript to its latest transaction."""
    heads = {}
    for prefix in TRANSCRIPTS:
        for subject in journal.subjects(prefix):
            heads[subject.name] = subject.head
    return heads


# Conversations


def is_opened(view: View, subject: str) -> bool:
    """Say whether a conversation has been opened."""
    return "conversation" in _slots(view, subject)


def conversation(view: View, subject: str) -> Iri[records.Conversation]:
    """Return the record with which a conversation was opened."""
    return _slots(view, subject)["conversation"]


def set_conversation(transaction: Transaction, opened: records.Conversation) -> None:
    """Keep the record with which the conversation is opened."""
    transaction.set_state("conversation", opened.iri)


def last_step(view: View, subject: str) -> Iri[records.HarnessStep]:
    """Return the latest step of a conversation that has been opened."""
    return _slots(view, subject)["step"]


def set_last_step(transaction: Transaction, step: records.HarnessStep) -> None:
    """Make a step the latest."""
    transaction.set_state("step", step.iri)


def last_message(view: View, subject: str) -> Iri[records.Message] | None:
    """Return the latest message, from which the whole log can be followed back."""
    return _slots(view, subject).get("message")


def set_last_message(transaction: Transaction, message: records.Message) -> None:
    """Make a message the latest."""
    transaction.set_state("message", message.iri)


def last_fixed_message(view: View, subject: str) -> Iri[records.Message] | None:
    """Return the last of the messages that compaction keeps: the system prompt and the instructions."""
    return _slots(view, subject).get("fixed")


def set_last_fixed_message(transaction: Transaction, message: records.Message) -> None:
    """Make a message the last of those that compaction keeps."""
    transaction.set_state("fixed", message.iri)


def tool_rules(view: View, subject: str) -> Mapping[str, Iri[records.ToolRule]]:
    """Return the rule that release 0.1.0 left in force for each granted tool, by the tool's name."""
    return _slots(view, subject, _TOOL_RULES)


def sights(view: View, subject: str) -> Mapping[str, Iri[records.Sight]]:
    """Return what each role sees, for the roles whose scope has been set."""
    return _slots(view, subject, _SIGHTS)


def set_sight(transaction: Transaction, sight: records.Sight) -> None:
    """Set what a role sees."""
    transaction.set_state(sight.actor, sight.iri, _SIGHTS)


def open_calls(view: View, subject: str) -> Mapping[str, Iri[records.Move]]:
    """Return the latest move of each call that is not yet answered, by the call's id."""
    return _slots(view, subject, _OPEN_CALLS)


def is_answered(view: View, subject: str, call_id: str) -> bool:
    """Say whether a call with this id has been answered."""
    return bool(_slots(view, subject, _ANSWERED + call_id))


def set_last_move(transaction: Transaction, move: records.Move) -> None:
    """Make a move its call's latest. An answer takes the call from the open ones to the answered ones."""
    if isinstance(move, records.CallAnswered):
        transaction.set_state(move.call_id, None, _OPEN_CALLS)
        transaction.set_state("answer", move.iri, _ANSWERED + move.call_id)
    else:
        transaction.set_state(move.call_id, move.iri, _OPEN_CALLS)


# Transcripts and traces


def transcript(view: View, subject: str) -> Iri[records.RecordedRun] | None:
    """Return the transcript that a subject holds. For a trace, it is the latest that was made of its spans."""
    return _slots(view, subject).get("run")


def set_transcript(transaction: Transaction, recorded: records.RecordedRun) -> None:
    """Make a transcript the one that the subject holds."""
    transaction.set_state("run", recorded.iri)


class StoredSpan(NamedTuple):
    """A span's place in its trace. The name of its slot holds this, so that no record need be read to find a gap."""

    id: str
    parent_id: str
    """Empty for the root."""
    parent_is_remote: bool
    record: Iri[records.ReceivedSpan]


def spans(view: View, subject: str) -> list[StoredSpan]:
    """List the spans of a trace that have been stored."""
    stored = []
    for slot, iri in _slots(view, subject, _SPANS).items():
        span_id, parent_id, location = slot.split(" ")
        stored.append(StoredSpan(id=span_id, parent_id=parent_id, parent_is_remote=location == "remote", record=iri))
    return stored


def add_span(transaction: Transaction, span: StoredSpan) -> None:
    """Add a span to the trace, whose transcript then lacks it until `close_trace`."""
    location = "remote" if span.parent_is_remote else "local"
    transaction.set_state(f"{span.id} {span.parent_id} {location}", span.record, _SPANS)
    transaction.set_state("last", span.record, _UNRECORDED)


def is_trace_open(view: View, subject: str) -> bool:
    """Say whether a trace has spans that its transcript lacks."""
    return bool(_slots(view, subject, _UNRECORDED))


def open_traces(journal: Journal) -> list[tuple[str, Iri]]:
    """List the subject and the latest span of each trace that has spans that its transcript lacks."""
    return list(journal.state_everywhere(_UNRECORDED))


def close_trace(transaction: Transaction) -> None:
    """Note that the trace's transcript has all its spans."""
    transaction.set_state("last", None, _UNRECORDED)

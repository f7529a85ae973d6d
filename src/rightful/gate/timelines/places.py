"""Which conversation a record is in, and which subjects a conversation has."""

from rightful.core.iris import Iri
from rightful.gate import state
from rightful.gate.conversations import is_unnamed
from rightful.harness import state as turns
from rightful.ledger.view import View

PREFIXES = (state.CONVERSATIONS, turns.first_revision_subject(""), *turns.TRANSCRIPTS)
"""How the names of the subjects that hold conversations start."""


def name_of(subject: str) -> str | None:
    """Name the conversation that a subject holds, or return None if it holds none.

    A recorded transcript has no name of its own, so it goes by its subject's.
    """
    if turns.is_transcript(subject):
        return subject
    if turns.is_conversation(subject):
        return turns.name_in(subject)
    if not subject.startswith(state.CONVERSATIONS):
        return None
    name = state.conversation_name(subject)
    return None if is_unnamed(name) else name


def conversation_of(view: View, record: str) -> str | None:
    """Name the conversation of a call, or of any other record. It is None if there is none, or if that was erased."""
    return name_of(view.subject_of(Iri(record)))
